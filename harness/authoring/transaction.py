"""Writes several files, all of them or none."""

import os
import signal
from collections.abc import Iterable
from contextlib import suppress

from harness import files

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Transaction:
    """Drafts gather in hidden folders beside their places, and are moved in only if the `with` block ends well."""

    def __init__(self) -> None:
        self._stage_name = files.unique_name(".draft-")
        self._staged: list[str] = []  # the folders that hold a stage
        self._made: list[str] = []

    def __enter__(self) -> "Transaction":
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        try:
            if error is None:
                self._commit()
                self._made.clear()
            elif isinstance(error, OSError) and isinstance(error.filename, str):
                error.filename = files.shown(
                    error.filename.replace(f"/{self._stage_name}", "")
                )
        finally:
            for folder in self._staged:
                files.remove_folder(f"{folder}/{self._stage_name}")
            for folder in reversed(self._made):
                with suppress(OSError):  # another judge may be using it by now
                    os.rmdir(folder)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def write(self, path: str, data: bytes | Iterable[bytes]) -> None:
        """What goes to a pipe or a device cannot be taken back, so write that last."""
        try:
            files.write(path if files.is_stream(path) else self.draft(path), data)
        except OSError as error:
            error.filename = error.filename or path
            raise

    def draft(self, path: str) -> str:
        """Where to write a file. Whatever is written beside the draft is moved in with it."""
        folder, name = os.path.split(os.path.realpath(path))
        return f"{self._stage(folder)}/{name}"

    def draft_folder(self, path: str) -> str:
        """Where to write what a folder is to gain. A new folder appears in one step, even if the judge is killed."""
        return (
            self._stage(os.path.realpath(path))
            if os.path.isdir(path)
            else self.draft(path)
        )

    def make_folder(self, path: str) -> None:
        path = os.path.realpath(path)
        if not os.path.isdir(path):
            self.make_folder(os.path.dirname(path))
            self._made.append(path)
            os.makedirs(path, exist_ok=True)

    def _stage(self, folder: str) -> str:
        stage = f"{folder}/{self._stage_name}"
        if not os.path.isdir(stage):
            self.make_folder(folder)
            self._staged.append(folder)
            os.mkdir(stage)
        return stage

    def _commit(self) -> None:
        moves = [
            (f"{folder}/{self._stage_name}/{name}", os.path.join(folder, name))
            for folder in self._staged
            for name in sorted(os.listdir(f"{folder}/{self._stage_name}"))
        ]
        # Folders go first, since of two judges only one can place the same folder. Replacements go last: they
        # need no space, and cannot be undone.
        moves.sort(
            key=lambda move: (os.path.isfile(move[1]), not os.path.isdir(move[0]))
        )
        placed = []
        try:
            for draft, target in moves:
                if replaces := os.path.isfile(target):
                    os.chmod(draft, os.stat(target).st_mode)
                os.replace(draft, target)
                if not replaces:
                    placed.append((draft, target))
        except OSError as error:
            error.filename = files.shown(target)
            for draft, target in placed:
                with suppress(OSError):
                    os.rename(target, draft)
            raise
