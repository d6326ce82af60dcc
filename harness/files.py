"""Small file operations."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

CHUNK = 1 << 18
MB = 1 << 20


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


def write(path: str, data: bytes | Iterable[bytes]) -> None:
    """Replaces a file whole or not at all. Its mode, and any link to it, stay as they were."""
    pieces = [data] if isinstance(data, bytes) else data
    if os.path.exists(path) and not os.path.isfile(path):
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
    return [f"{folder}/{name}" for name in names if name[0] != "." and name != "__pycache__"]


def walk(path: str, ancestors: tuple[str, ...] = ()) -> list[str]:
    """The visible files at or below a path."""
    if not os.path.isdir(path):
        return [path] if os.path.isfile(path) else []
    real = os.path.realpath(path)
    if real in ancestors:
        return []
    return [file for child in listing(path) for file in walk(child, (*ancestors, real))]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def shown(path: str) -> str:
    """A path as a user would type it."""
    return os.path.relpath(path) if is_within(path, os.getcwd()) else path
