"""Writes several files, all of them or none."""

import os
import signal
from collections.abc import Iterable
from contextlib import suppress

from harness import files

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Transaction:
    """Files that appear together, and only if the `with` block raises nothing.

    Until then each is a draft, in a hidden staging folder beside its place.
    """

    def __init__(self) -> None:
        self._staging_name = files.unique_name(".draft-")
        self._target_folders: list[str] = []  # those that hold a staging folder
        self._created_folders: list[str] = []

    def __enter__(self) -> "Transaction":
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        try:
            if error is None:
                self._commit()
                self._created_folders.clear()
            elif isinstance(error, OSError) and isinstance(error.filename, str):
                target = error.filename.replace(f"/{self._staging_name}", "")
                error.filename = files.display_path(target)
        finally:
            self._clean_up()
            signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)

    def write(self, path: str, data: bytes | Iterable[bytes]) -> None:
        """Writes a file.

        What goes to a pipe or a device cannot be taken back, so write that last.
        """
        try:
            if files.is_stream(path):
                files.write(path, data)
            else:
                files.write(self.draft(path), data)
        except OSError as error:
            error.filename = error.filename or path
            raise

    def draft(self, path: str) -> str:
        """Returns where to write a file. What is written beside it is moved in too."""
        folder, name = os.path.split(os.path.realpath(path))
        return f"{self._staging_folder(folder)}/{name}"

    def draft_folder(self, path: str) -> str:
        """Returns where to write what a folder is to gain.

        A new folder appears in one step, even if the judge is killed.
        """
        if os.path.isdir(path):
            return self._staging_folder(os.path.realpath(path))
        return self.draft(path)

    def make_folder(self, path: str) -> None:
        """Makes a folder and its parents, which a failure removes again."""
        path = os.path.realpath(path)
        if not os.path.isdir(path):
            self.make_folder(os.path.dirname(path))
            self._created_folders.append(path)
            os.makedirs(path, exist_ok=True)

    def _staging_folder(self, folder: str) -> str:
        staging = f"{folder}/{self._staging_name}"
        if not os.path.isdir(staging):
            self.make_folder(folder)
            self._target_folders.append(folder)
            os.mkdir(staging)
        return staging

    def _commit(self) -> None:
        drafts = {}  # by target
        for folder in self._target_folders:
            staging = f"{folder}/{self._staging_name}"
            for name in sorted(os.listdir(staging)):
                drafts[os.path.join(folder, name)] = f"{staging}/{name}"

        def order(target: str) -> tuple[bool, bool]:
            # Folders go first, since of two judges only one can place the same folder.
            # Replacements go last: they need no space, and cannot be undone.
            return os.path.isfile(target), not os.path.isdir(drafts[target])

        created = []
        try:
            for target in sorted(drafts, key=order):
                is_replacement = os.path.isfile(target)
                if is_replacement:
                    os.chmod(drafts[target], os.stat(target).st_mode)
                os.replace(drafts[target], target)
                if not is_replacement:
                    created.append(target)
        except OSError as error:
            error.filename = files.display_path(target)
            for path in created:
                with suppress(OSError):
                    os.rename(path, drafts[path])
            raise

    def _clean_up(self) -> None:
        for folder in self._target_folders:
            files.remove_folder(f"{folder}/{self._staging_name}")
        for folder in reversed(self._created_folders):
            with suppress(OSError):  # another judge may be using it by now
                os.rmdir(folder)
