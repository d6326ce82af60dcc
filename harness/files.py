"""Small file operations."""

import errno
import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter

CHUNK = 1 << 18
MB = 1 << 20
MAX_DEPTH = 100
# Folders that each link to the next one twice make a tree that doubles at every level.
_MAX_REPEATS = 3000
_FILES_PER_REPEAT = 100


def read(path: str, limit: int = -1) -> bytes:
    with open(path, "rb") as file:
        return file.read(limit)


def chunks(path: str) -> Iterator[bytes]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        while data := os.read(descriptor, CHUNK):
            yield data
    finally:
        os.close(descriptor)


def unique_name(prefix: str) -> str:
    return prefix + os.urandom(6).hex()


def is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


def write(path: str, data: bytes | Iterable[bytes]) -> None:
    """Replaces a file whole or not at all. Its mode, and any link to it, stay as they were."""
    pieces = [data] if isinstance(data, bytes) else data
    if is_stream(path):
        with open(path, "wb") as device:
            device.writelines(pieces)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), unique_name(".draft-"))
    try:
        with open(draft, "xb") as file:
            file.writelines(pieces)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(target).st_mode)
        os.replace(draft, target)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename in (None, draft):
            error.filename = path
        raise


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Waits for any other judge that holds the same folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def empty_folder(path: str) -> None:
    """Deletes a folder's contents. A solution can leave permissions, or a depth, that `shutil.rmtree` fails on."""
    os.chmod(path, 0o700)
    while entries := list(os.scandir(path)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, 0o700)
            # Hoisting keeps every path short, even in a tree too deep to name.
            for child in list(os.scandir(entry.path)):
                if child.is_dir(follow_symlinks=False):
                    os.chmod(child.path, 0o700)
                    os.rename(child.path, os.path.join(path, unique_name("")))
                else:
                    os.unlink(child.path)
            os.rmdir(entry.path)


def remove_folder(path: str) -> None:
    with suppress(OSError):
        empty_folder(path)
        os.rmdir(path)


def listing(folder: str) -> list[str]:
    """The paths in a folder, in order, without hidden ones. A missing folder has none."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [f"{folder}/{name}" for name in names if _is_visible(name)]


def walk(path: str) -> list[str]:
    """The visible files at or below a path. Raises OSError for a tree that is too deep, or that links multiply."""
    seen: set[tuple[int, int]] = set()
    repeats = 0

    def below(folder: str, ancestors: tuple[tuple[int, int], ...]) -> list[str]:
        nonlocal repeats
        status = os.stat(folder)
        if (inode := (status.st_dev, status.st_ino)) in ancestors:
            return []
        if len(ancestors) > MAX_DEPTH:
            raise OSError(
                errno.ELOOP, f"its folders are nested more than {MAX_DEPTH} deep", path
            )
        entries = sorted(
            filter(lambda entry: _is_visible(entry.name), os.scandir(folder)),
            key=attrgetter("name"),
        )
        repeats += 1 + len(entries) // _FILES_PER_REPEAT if inode in seen else 0
        if repeats > _MAX_REPEATS:
            raise OSError(
                errno.ELOOP, "its links lead to the same folders too many times", path
            )
        seen.add(inode)
        found = []
        for entry in entries:
            if is_file(entry):
                found.append(entry.path)
            elif os.path.isdir(entry):
                found += below(entry.path, (*ancestors, inode))
        return found

    return (
        below(path, ())
        if os.path.isdir(path)
        else [path]
        if os.path.isfile(path)
        else []
    )


def is_plain_file(path: str) -> bool:
    """For what a confined program has left. A link could lead the judge to a file that the program may not read."""
    return os.path.isfile(path) and not os.path.islink(path)


def is_file(entry: os.DirEntry[str]) -> bool:
    """Costs a system call only for a link, and takes one that leads nowhere, or to itself, for no file."""
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _is_visible(name: str) -> bool:
    return name[0] != "." and name != "__pycache__"


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def shown(path: str) -> str:
    """A path as a user would type it."""
    return os.path.relpath(path) if is_within(path, os.getcwd()) else path
