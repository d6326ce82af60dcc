"""Reads, writes, lists and deletes files, in the ways that every layer needs."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

CHUNK = 1 << 18  # the bytes read at a time
MB = 1 << 20
MAX_DEPTH = 100  # of nested folders
# Folders that each link to the next one twice make a tree that doubles at every level.
# So a walk visits folders again only this often, and a large folder counts for more.
_MAX_REVISITS = 3000
_FILES_PER_REVISIT = 100


def read(path: str, limit: int = -1) -> bytes:
    """Returns a file's content, or its first `limit` bytes."""
    with open(path, "rb") as file:
        return file.read(limit)


def chunks(path: str) -> Iterator[bytes]:
    """Yields a file's content in pieces of at most CHUNK bytes."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        while data := os.read(descriptor, CHUNK):
            yield data
    finally:
        os.close(descriptor)


def write(path: str, data: bytes | Iterable[bytes]) -> None:
    """Replaces a file whole or not at all. Its mode, and any link to it, stay."""
    if isinstance(data, bytes):
        data = [data]
    if is_stream(path):
        with open(path, "wb") as stream:
            stream.writelines(data)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), unique_name(".draft-"))
    try:
        with open(draft, "xb") as file:
            file.writelines(data)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename in (None, draft):
            error.filename = path  # the user knows nothing of the draft
        raise


def find_command(name: str) -> str | None:
    """Returns the absolute path of the program that a shell would start, if any.

    `shutil.which` is slow to import, and slow on the thousands of words in a version
    manager's scripts.
    """
    candidates = [name]
    if "/" not in name:
        folders = os.environ.get("PATH", os.defpath).split(":")
        candidates = [f"{folder or '.'}/{name}" for folder in folders]
    for path in candidates:
        if os.access(path, os.X_OK) and not os.path.isdir(path):
            return os.path.abspath(path)
    return None


def unique_name(prefix: str) -> str:
    """Returns the prefix with twelve random hexadecimal digits."""
    return prefix + os.urandom(6).hex()


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Holds a folder's lock, after waiting for any other judge that holds it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def empty_folder(path: str) -> None:
    """Deletes a folder's contents.

    A solution can leave permissions, or a depth, that `shutil.rmtree` fails on.
    """
    os.chmod(path, 0o700)
    while entries := list(os.scandir(path)):
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                _dissolve_folder(entry.path, path)
            else:
                os.unlink(entry.path)


def _dissolve_folder(folder: str, parent: str) -> None:
    """Deletes a folder and its files, and moves its subfolders up to its parent.

    That keeps every path short, even in a tree too deep to name.
    """
    os.chmod(folder, 0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, 0o700)
            os.rename(entry.path, os.path.join(parent, unique_name("")))
        else:
            os.unlink(entry.path)
    os.rmdir(folder)


def remove_folder(path: str) -> None:
    """Deletes a folder with its contents, as far as it can. It never fails."""
    with suppress(OSError):
        empty_folder(path)
        os.rmdir(path)


def listing(folder: str) -> list[str]:
    """Returns the visible paths in a folder, in order. A missing folder has none."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [f"{folder}/{name}" for name in names if is_visible(name)]


def walk(path: str) -> list[str]:
    """Returns the visible files at or below a path, in order, following links.

    Raises OSError for a tree that is too deep, or that its links multiply.
    """
    if os.path.isdir(path):
        return _Walk(path).files_below(path, ancestors=())
    if os.path.isfile(path):
        return [path]
    return []


class _Walk:
    """Keeps count of the folders that one walk has visited."""

    def __init__(self, top: str) -> None:
        self._top = top
        self._visited: set[tuple[int, int]] = set()
        self._revisits = 0

    def files_below(
        self, folder: str, ancestors: tuple[tuple[int, int], ...]
    ) -> list[str]:
        """Returns a folder's files. `ancestors` are the inodes of those above it."""
        status = os.stat(folder)
        inode = (status.st_dev, status.st_ino)
        if inode in ancestors:
            return []
        if len(ancestors) > MAX_DEPTH:
            message = f"its folders are nested more than {MAX_DEPTH} deep"
            raise OSError(errno.ELOOP, message, self._top)
        entries = [entry for entry in os.scandir(folder) if is_visible(entry.name)]
        entries.sort(key=lambda entry: entry.name)
        if inode in self._visited:
            self._revisits += 1 + len(entries) // _FILES_PER_REVISIT
        if self._revisits > _MAX_REVISITS:
            message = "its links lead to the same folders too many times"
            raise OSError(errno.ELOOP, message, self._top)
        self._visited.add(inode)

        found = []
        for entry in entries:
            if is_file(entry):
                found.append(entry.path)
            elif os.path.isdir(entry):
                found += self.files_below(entry.path, (*ancestors, inode))
        return found


def is_stream(path: str) -> bool:
    """Tells whether a path exists and is no regular file, like a pipe or a device."""
    return os.path.exists(path) and not os.path.isfile(path)


def is_plain_file(path: str) -> bool:
    """Tells whether a path is a regular file, and no link to one.

    Use it on what a confined program has left. A link could lead the judge to a file
    that the program may not read.
    """
    return os.path.isfile(path) and not os.path.islink(path)


def is_file(entry: os.DirEntry[str]) -> bool:
    """Tells whether an entry is a file, with a system call only if it is a link.

    A link that leads nowhere, or to itself, is no file.
    """
    if entry.is_symlink():
        return os.path.isfile(entry)
    return entry.is_file()


def is_visible(name: str) -> bool:
    """Tells whether a name is neither hidden nor Python's bytecode folder."""
    return name[0] != "." and name != "__pycache__"


def is_within(path: str, folder: str) -> bool:
    """Tells, from the two names alone, whether a path is a folder or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    """Tells whether a path is within one of several folders."""
    return any(is_within(path, folder) for folder in folders)


def display_path(path: str) -> str:
    """Returns a path as a user would type it: relative, if it is below this folder."""
    if is_within(path, os.getcwd()):
        return os.path.relpath(path)
    return path
