"""Reads and writes a store that several judges can share. Everything in it is checked whenever it is used."""

import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from harness import files, log
from harness.store.digests import DIGEST_LENGTH, digest, file_digest, key_of

# Lets a store be pruned beside running judges.
#
# A judge lists each item in its lease before it looks at the item, under a shared lock on `leases/`. Pruning holds
# that lock alone while it reads the leases and takes items away. A lease ends with its judge, however that ends.


class Lease:
    """One judge's claim on the items that it uses."""

    def __init__(self, root: str) -> None:
        """Raises OSError if the store cannot take a write."""
        self._root, self._path = root, f"{root}/leases/{files.unique_name('')}.lease"
        self._claimed: set[str] = set()
        with files.locked(f"{root}/leases"):
            self._file = open(self._path, "xb", buffering=0)  # noqa: SIM115
            fcntl.flock(self._file, fcntl.LOCK_EX)
        self._store_lock = os.open(f"{root}/leases", os.O_RDONLY)
        try:
            self._file.write(b"\0")
        except OSError:
            self.close()
            raise

    def claim(self, item: str) -> None:
        """Also marks the item, if it is there, as the most recently used."""
        if item in self._claimed:
            return
        self._claimed.add(item)
        fcntl.flock(self._store_lock, fcntl.LOCK_SH)
        try:
            self._file.write(os.fsencode(item) + b"\0")
        finally:
            fcntl.flock(self._store_lock, fcntl.LOCK_UN)
        with suppress(OSError):
            os.utime(f"{self._root}/{item}")

    def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)
        self._file.close()
        os.close(self._store_lock)


def claimed_items(root: str) -> set[str]:
    """What running judges use. The caller holds the lock."""
    items: set[str] = set()
    for path in (
        path for path in files.listing(f"{root}/leases") if path.endswith(".lease")
    ):
        with suppress(FileNotFoundError), open(path, "rb") as lease:
            try:
                fcntl.flock(lease, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                items.update(os.fsdecode(lease.read()).split("\0"))
            else:
                os.unlink(path)  # its judge was killed
    return items - {""}


SIZES = "sizes"
_SEAL = ".seal"
# Hashing a precompiled header on each use would take back a fifth of what it saves. Larger files go by size and time.
_LARGEST_HASHED = 8 * files.MB


class Store:
    """The judge's own copy holds a lease. A worker's has none, and uses only what the judge has looked up."""

    def __init__(self, root: str, lease: Lease | None = None) -> None:
        self.root, self._lease = root, lease

    @classmethod
    def open(cls, root: str) -> "Store":
        """Raises OSError if the place cannot take a write."""
        root = os.path.realpath(root)
        for part in ("blobs", "entries", "notes", "shared", "leases"):
            os.makedirs(f"{root}/{part}", mode=0o700, exist_ok=True)
        return cls(root, Lease(root))

    def close(self) -> None:
        if self._lease:
            self._lease.close()

    def __reduce__(self) -> tuple[type["Store"], tuple[str]]:
        return Store, (self.root,)

    def use(self, item: str) -> str:
        """The path of an item, which will not be pruned while this judge runs."""
        if self._lease:
            self._lease.claim(item)
        return f"{self.root}/{item}"

    def count(self, path: str) -> None:
        """Adds a new file or folder to the store's size. Without a record of sizes, pruning will make one."""
        with suppress(OSError):
            self._add_size(disk_usage(path))

    def _add_size(self, size: int) -> None:
        with (
            suppress(OSError),
            open(
                os.open(f"{self.root}/{SIZES}", os.O_WRONLY | os.O_APPEND), "wb"
            ) as sizes,
        ):
            sizes.write(b"%d\n" % size)

    def shared_folder(self, key: str) -> str:
        """A folder that a toolchain keeps in order itself. It has no seal, and is pruned whole."""
        os.makedirs(folder := self.use(f"shared/{key}"), exist_ok=True)
        return folder

    @contextmanager
    def growing(self, folder: str) -> Iterator[None]:
        """Counts what is added to a folder meanwhile. The caller holds its lock."""
        before = disk_usage(folder)
        try:
            yield
        finally:
            with suppress(OSError):
                self._add_size(disk_usage(folder) - before)

    def recall(self, key: str) -> bytes | None:
        try:
            data = files.read(self.use(f"notes/{key}"))
        except OSError:
            return None
        seal, value = data[:DIGEST_LENGTH], data[DIGEST_LENGTH:]
        return value if seal == digest([key.encode(), value]).encode() else None

    def remember(self, key: str, value: bytes) -> None:
        # A note only saves time, so a full disk need not stop the judge.
        with suppress(OSError):
            files.write(
                path := self.use(f"notes/{key}"),
                [digest([key.encode(), value]).encode(), value],
            )
            self.count(path)

    def blob(self, name: str) -> str:
        return self.use(f"blobs/{name}")

    def add_blob(self, data: bytes) -> None:
        path = self.blob(digest([data]))
        with suppress(OSError):
            if files.read(path) == data:
                return
        files.write(path, data)
        self.count(path)

    def find(self, key: str) -> str | None:
        """The folder stored under a key, if it is there and whole."""
        folder = self.use(f"entries/{key}")
        try:
            return (
                folder if files.read(f"{folder}/{_SEAL}") == _seal_of(folder) else None
            )
        except OSError:
            return None

    def is_being_made(self, key: str) -> bool:
        with suppress(FileNotFoundError):
            descriptor = os.open(f"{self.root}/entries/{key}", os.O_RDONLY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            finally:
                os.close(descriptor)
        return False

    def make(self, key: str, fill: Callable[[str], None]) -> str:
        """Has `fill` write the folder of a key, unless another judge does so first.

        It is filled where it will stay, since a build may write its own path into what it makes.
        """
        folder = self.use(f"entries/{key}")
        with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
            os.unlink(folder)  # damage may have left a file in its place
        os.makedirs(folder, exist_ok=True)
        with files.locked(folder):
            if not self.find(key):
                if os.listdir(folder):
                    log.debug(
                        "store: entry %s is damaged or unfinished, and is made again",
                        key,
                    )
                files.empty_folder(folder)
                try:
                    fill(folder)
                    _write_through(folder)
                    files.write(f"{folder}/{_SEAL}", _seal_of(folder))
                except BaseException:
                    with suppress(OSError):
                        files.empty_folder(folder)
                    raise
                finally:
                    self.count(folder)
        return folder


def _below(folder: str) -> Iterator[os.DirEntry[str]]:
    """Links are not followed."""
    folders = [folder]
    for each in folders:
        for entry in os.scandir(each):
            yield entry
            # An unconfined Python may leave its bytecode beside the sources, which is no damage.
            if entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
                folders.append(entry.path)


def _seal_of(folder: str) -> bytes:
    state = [
        (entry.path[len(folder) :], os.access(entry.path, os.X_OK), _mark_of(entry))
        for entry in _below(folder)
        if entry.is_file(follow_symlinks=False) and entry.name != _SEAL
    ]
    return key_of(sorted(state)).encode()


def _mark_of(entry: os.DirEntry[str]) -> object:
    status = entry.stat()
    return (
        (status.st_size, status.st_mtime_ns)
        if _is_large(entry)
        else file_digest(entry.path)
    )


def _is_large(entry: os.DirEntry[str]) -> bool:
    return (
        entry.is_file(follow_symlinks=False) and entry.stat().st_size > _LARGEST_HASHED
    )


def _write_through(folder: str) -> None:
    """A power cut could otherwise leave a large file with the right size and time, and not its content."""
    for entry in filter(_is_large, _below(folder)):
        with open(entry, "rb") as file:
            os.fsync(file.fileno())


def disk_usage(path: str) -> int:
    inside = _below(path) if os.path.isdir(path) else ()
    return 512 * (
        os.lstat(path).st_blocks
        + sum(entry.stat(follow_symlinks=False).st_blocks for entry in inside)
    )


def default_location() -> str:
    if chosen := os.environ.get("JUDGE_CACHE"):
        return chosen
    # Importing platformdirs for these three lines would add a tenth to the time of a small check.
    usual = os.path.expanduser(
        "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    )
    base = (
        chosen
        if os.path.isabs(chosen := os.environ.get("XDG_CACHE_HOME", ""))
        else usual
    )
    if not os.path.isabs(base):
        raise OSError("there is no home folder")
    return f"{base}/adversarial-judge"


# A folder of files, named by its content.


class TreeEntry(NamedTuple):
    name: str  # its path within the tree
    digest: str
    runnable: bool


class Tree(NamedTuple):
    """Names, digests and run bits. It holds no path of this machine."""

    entries: tuple[TreeEntry, ...]
    folders: tuple[str, ...] = ()  # that must exist even if empty

    def write(self, store: Store, folder: str) -> None:
        """The store must hold its blobs."""
        for name in (
            "",
            *self.folders,
            *(os.path.dirname(entry.name) for entry in self.entries),
        ):
            os.makedirs(f"{folder}/{name}", exist_ok=True)
        for name, digest, runnable in self.entries:
            files.write(f"{folder}/{name}", files.chunks(store.blob(digest)))
            if runnable:
                os.chmod(f"{folder}/{name}", 0o755)
