"""The folders in which a program may write: its working folder, and its private /tmp."""

import os
import shutil
import stat
from collections.abc import Iterator, Sequence

from harness import files
from harness.model.limits import SCRATCH_FILES, SCRATCH_MB
from harness.model.programs import Pairs

# Any new name then shows in a folder's time, however coarse the clock, and only listing it does not.
_ACCESSED_S, _MODIFIED_S = 2**31 - 1, 0
_AS_HANDLE = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


class Scratch:
    """A folder that a program has changed is replaced, since its size, times and attributes could carry a message."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.temporary = f"{path}.tmp"
        self.generation = (
            0  # a sandbox is tied to the folders themselves, so it lasts only for one
        )
        self._provided_bytes = 0
        self._links: Pairs = ()
        self._sealed_state: list[object] | None = None
        self._make_folders()
        self._seal()

    def reset(self, links: Pairs, provided: str = "", fifos: Pairs = ()) -> None:
        """Leaves it with just these: links and FIFOs by their names, and a copy of the files in `provided`."""
        has_files = bool(provided or fifos)
        if self._sealed_state != self._state():
            self._replace_folders()
        elif links == self._links and not has_files:
            return
        else:
            files.empty_folder(self.path)
        self._fill(links, provided, fifos)
        self._seal()
        # A change to those files, or within a subfolder, would not show in the folder's own state.
        if has_files or any("/" in name for name, _ in links):
            self._sealed_state = None

    def _replace_folders(self) -> None:
        for folder in (self.path, self.temporary):
            files.remove_folder(folder)
        self._make_folders()
        self.generation += 1

    def _make_folders(self) -> None:
        os.mkdir(self.path, 0o700)
        os.mkdir(self.temporary, 0o700)

    def _fill(self, links: Pairs, provided: str, fifos: Pairs) -> None:
        self._links, self._provided_bytes = links, 0
        if provided:
            shutil.copytree(
                provided, self.path, dirs_exist_ok=True, copy_function=shutil.copyfile
            )
            os.chmod(self.path, 0o700)
            self._provided_bytes = sum(map(os.path.getsize, files.walk(self.path)))
        for name, target in links:
            link = f"{self.path}/{name}"
            if not os.path.lexists(link):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                os.symlink(target, link)
        for name, fifo in fifos:
            os.link(fifo, f"{self.path}/{name}")

    def _seal(self) -> None:
        for folder in (self.path, self.temporary):
            os.utime(folder, (_ACCESSED_S, _MODIFIED_S))
        self._sealed_state = self._state()

    def _state(self) -> list[object]:
        try:
            both = [os.lstat(self.path), os.lstat(self.temporary)]
        except FileNotFoundError:
            return []
        return [
            (status, status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns)
            for status in both
        ]

    def disk_is_full(self) -> bool:
        try:
            return os.statvfs(self.path).f_bavail == 0
        except OSError:
            return False

    def overfull(self, deleted_sizes: Sequence[int] = ()) -> bool:
        """Whether its files pass the limit, together with deleted ones of these sizes that are still open."""
        size, count = sum(deleted_sizes) - self._provided_bytes, len(deleted_sizes)
        if self._sealed_state != self._state():
            try:
                for file_size in _sizes_below(self.path, self.temporary):
                    size += file_size
                    count += 1
                    if count > SCRATCH_FILES:
                        return True
            except _TooTangled:
                return True
        return size > SCRATCH_MB * files.MB


class _TooTangled(Exception):
    """A tree has too many long branches to be measured."""


def _sizes_below(*roots: str) -> Iterator[int]:
    """It goes by descriptors, since a program can nest folders deeper than a path can name, or close them to us."""
    pending: list[tuple[int | None, list[str]]] = [
        (None, list(roots))
    ]  # open folders, and their unvisited subfolders
    try:
        while pending:
            parent, names = pending[-1]
            folder = _open_folder(names.pop(), parent)
            if not names:
                pending.pop()
                if parent is not None:
                    os.close(parent)
            if folder is None:
                continue
            pending.append((folder, []))
            yield from _sizes_in(folder, subfolders=pending[-1][1])
            if not pending[-1][1]:
                os.close(folder)
                pending.pop()
            if len(pending) > files.MAX_DEPTH:
                raise _TooTangled
    finally:
        for parent, _ in pending:
            if parent is not None:
                os.close(parent)


def _sizes_in(folder: int, subfolders: list[str]) -> Iterator[int]:
    for name in os.listdir(folder):
        try:
            status = os.lstat(name, dir_fd=folder)
        except OSError:  # the program has just removed it, or closed the folder again
            continue
        if stat.S_ISDIR(status.st_mode):
            subfolders.append(name)
        yield status.st_size


def _open_folder(name: str, parent: int | None) -> int | None:
    """None if it is gone."""
    try:
        handle = os.open(name, _AS_HANDLE, dir_fd=parent)
    except OSError:
        return None
    try:
        mode = os.fstat(handle).st_mode
        if mode & 0o500 != 0o500:
            os.chmod(f"/proc/self/fd/{handle}", mode | 0o500)
        return os.open(".", os.O_RDONLY, dir_fd=handle)
    except OSError:
        return None
    finally:
        os.close(handle)
