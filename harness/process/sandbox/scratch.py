"""The folders in which a program may write: its working folder and its private /tmp."""

import os
import stat
from collections.abc import Iterator, Sequence

from harness import files
from harness.model.limits import SCRATCH_FILES, SCRATCH_MB
from harness.model.programs import StringPairs
from harness.records import NamedTuple

# A prepared folder gets these times of access and modification. Any new name in it then
# shows in its times, however coarse the clock is, and merely listing it does not.
_SEALED_TIMES = (2**31 - 1, 0)
_OPEN_AS_HANDLE = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_READ_AND_SEARCH = stat.S_IRUSR | stat.S_IXUSR


class Scratch:
    """A working folder and a private /tmp, which are used for one run after another.

    If a program has changed either, both are replaced and not merely emptied: a
    folder's size, times and attributes could carry a message to the next run.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.temporary = f"{path}.tmp"
        # How often they have been replaced. A sandbox is tied to the folders
        # themselves, and so lasts for one generation only.
        self.generation = 0
        self._provided_bytes = 0
        self._links: StringPairs = ()
        self._sealed_state: list[object] | None = None
        self._make_folders()
        self._seal()

    def reset(
        self, links: StringPairs, provided: str = "", fifos: StringPairs = ()
    ) -> None:
        """Leaves just these in it: links, FIFOs and a copy of the folder `provided`."""
        has_files = bool(provided or fifos)
        if self._may_have_changed():
            self._replace_folders()
        elif links == self._links and not has_files:
            return
        else:
            files.empty_folder(self.path)
        self._fill(links, provided, fifos)
        self._seal()
        has_subfolders = any("/" in name for name, _ in links)
        if has_files or has_subfolders:
            # A change within those would not show in the folder's own state.
            self._sealed_state = None

    def disk_is_full(self) -> bool:
        """Whether the file system that it lies on has no space left."""
        try:
            return os.statvfs(self.path).f_bavail == 0
        except OSError:
            return False

    def exceeds_limit(self, deleted_sizes: Sequence[int] = ()) -> bool:
        """Whether its files are too large or too many.

        `deleted_sizes` are those of the deleted files that are still open.
        """
        total_bytes = sum(deleted_sizes) - self._provided_bytes
        file_count = len(deleted_sizes)
        if self._may_have_changed():
            try:
                for size in _sizes_below([self.path, self.temporary]):
                    total_bytes += size
                    file_count += 1
                    if file_count > SCRATCH_FILES:
                        return True
            except _TooTangled:
                return True
        return total_bytes > SCRATCH_MB * files.MB

    def _replace_folders(self) -> None:
        files.remove_folder(self.path)
        files.remove_folder(self.temporary)
        self._make_folders()
        self.generation += 1

    def _make_folders(self) -> None:
        os.mkdir(self.path, 0o700)
        os.mkdir(self.temporary, 0o700)

    def _fill(self, links: StringPairs, provided: str, fifos: StringPairs) -> None:
        self._links = links
        self._provided_bytes = 0
        if provided:
            import shutil  # noqa: PLC0415  # slow to import, and seldom needed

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
        os.utime(self.path, _SEALED_TIMES)
        os.utime(self.temporary, _SEALED_TIMES)
        self._sealed_state = self._state()

    def _may_have_changed(self) -> bool:
        return self._sealed_state != self._state()

    def _state(self) -> list[object]:
        try:
            statuses = [os.lstat(self.path), os.lstat(self.temporary)]
        except FileNotFoundError:
            return []
        return [
            (status, status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns)
            for status in statuses
        ]


class _TooTangled(Exception):
    """A tree has too many long branches to be measured."""


class _FolderInWalk(NamedTuple):
    """A folder that stays open until its last subfolder has been opened."""

    descriptor: int | None  # None stands for the current folder
    unvisited: list[str]

    def close(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)


def _sizes_below(roots: list[str]) -> Iterator[int]:
    """Yields the size of everything in these folders.

    It goes by descriptors, since a program can nest folders deeper than a path can
    name, or close them to us.
    """
    stack = [_FolderInWalk(None, roots)]
    try:
        while stack:
            parent = stack[-1]
            descriptor = _open_folder(parent.unvisited.pop(), parent.descriptor)
            if not parent.unvisited:
                stack.pop().close()
            if descriptor is None:
                continue
            folder = _FolderInWalk(descriptor, [])
            stack.append(folder)
            for name, status in _entries(descriptor):
                if stat.S_ISDIR(status.st_mode):
                    folder.unvisited.append(name)
                yield status.st_size
            if not folder.unvisited:
                stack.pop().close()
            if len(stack) > files.MAX_DEPTH:
                raise _TooTangled
    finally:
        for folder in stack:
            folder.close()


def _entries(folder: int) -> Iterator[tuple[str, os.stat_result]]:
    for name in os.listdir(folder):
        try:
            status = os.lstat(name, dir_fd=folder)
        except OSError:  # the program has just removed it, or closed the folder again
            continue
        yield name, status


def _open_folder(name: str, parent: int | None) -> int | None:
    """Opens a folder for listing, whatever its mode is. Returns None if it is gone."""
    try:
        handle = os.open(name, _OPEN_AS_HANDLE, dir_fd=parent)
    except OSError:
        return None
    try:
        mode = os.fstat(handle).st_mode
        if mode & _READ_AND_SEARCH != _READ_AND_SEARCH:
            os.chmod(f"/proc/self/fd/{handle}", mode | _READ_AND_SEARCH)
        return os.open(".", os.O_RDONLY, dir_fd=handle)
    except OSError:
        return None
    finally:
        os.close(handle)
