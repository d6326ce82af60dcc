"""Reads and writes a store that several judges can share.

Everything in it is checked whenever it is used, and made again if it is damaged.
"""

import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from harness import files, log
from harness.records import NamedTuple
from harness.store.digests import DIGEST_LENGTH, digest, file_digest, key_of
from harness.store.leases import Lease

ITEM_FOLDERS = ("blobs", "entries", "notes", "shared")
SIZES_FILE = "sizes"
_SEAL_FILE = ".seal"
# Hashing a precompiled header on each use would take back a fifth of what it saves. So
# larger files than this are sealed by their size and time.
_MAX_HASHED_BYTES = 8 * files.MB
_BLOCK_BYTES = 512


class Store:
    """The cache in one folder.

    The judge's own `Store` holds a lease. A worker's copy has none, and uses only what
    the judge has looked up.
    """

    def __init__(self, root: str, lease: Lease | None = None) -> None:
        self.root = root
        self._lease = lease

    @classmethod
    def open(cls, root: str) -> "Store":
        """Opens or creates a store. Raises OSError if it cannot be written."""
        root = os.path.realpath(root)
        for name in (*ITEM_FOLDERS, "leases"):
            os.makedirs(f"{root}/{name}", mode=0o700, exist_ok=True)
        return cls(root, Lease(root))

    def close(self) -> None:
        """Lets the items that were used be pruned again."""
        if self._lease:
            self._lease.close()

    def __reduce__(self) -> tuple[type["Store"], tuple[str]]:
        return Store, (self.root,)

    def use(self, item: str) -> str:
        """Returns the path of an item, which is then not pruned until `close`."""
        if self._lease:
            self._lease.claim(item)
        return f"{self.root}/{item}"

    def find(self, key: str) -> str | None:
        """Returns the folder of an entry, if it is there and undamaged."""
        folder = self.use(f"entries/{key}")
        with suppress(OSError):
            if files.read(f"{folder}/{_SEAL_FILE}") == _seal_of(folder):
                return folder
        return None

    def make(self, key: str, fill: Callable[[str], None]) -> str:
        """Has `fill` write an entry's folder, unless another judge does so first.

        The folder is filled where it will stay, since a build may write its own path
        into what it makes.
        """
        folder = self.use(f"entries/{key}")
        with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
            os.unlink(folder)  # damage may have left a file in its place
        os.makedirs(folder, exist_ok=True)
        with files.locked(folder):
            if self.find(key):
                return folder
            if os.listdir(folder):
                log.debug(
                    "store: entry %s is damaged or unfinished, and is made again", key
                )
            files.empty_folder(folder)
            try:
                fill(folder)
                _sync_large_files(folder)
                files.write(f"{folder}/{_SEAL_FILE}", _seal_of(folder))
            except BaseException:
                with suppress(OSError):
                    files.empty_folder(folder)
                raise
            finally:
                self.count(folder)
        return folder

    def is_being_made(self, key: str) -> bool:
        """Tells whether some judge is in `make` for a key."""
        try:
            descriptor = os.open(f"{self.root}/entries/{key}", os.O_RDONLY)
        except FileNotFoundError:
            return False
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
        return False

    def blob(self, name: str) -> str:
        """Returns the path of the blob with a digest, which may not exist."""
        return self.use(f"blobs/{name}")

    def add_blob(self, data: bytes) -> None:
        """Stores some bytes under their digest."""
        path = self.blob(digest([data]))
        with suppress(OSError):
            if files.read(path) == data:
                return
        files.write(path, data)
        self.count(path)

    def read_note(self, key: str) -> bytes | None:
        """Returns the note under a key, if it is there and undamaged."""
        try:
            data = files.read(self.use(f"notes/{key}"))
        except OSError:
            return None
        value = data[DIGEST_LENGTH:]
        if data[:DIGEST_LENGTH] != _seal_of_note(key, value):
            return None
        return value

    def write_note(self, key: str, value: bytes) -> None:
        """Stores a note. That only saves time, so a full disk is no error."""
        with suppress(OSError):
            path = self.use(f"notes/{key}")
            files.write(path, [_seal_of_note(key, value), value])
            self.count(path)

    def shared_folder(self, key: str) -> str:
        """Returns a folder that a toolchain keeps in order itself.

        It has no seal, and is pruned whole.
        """
        folder = self.use(f"shared/{key}")
        os.makedirs(folder, exist_ok=True)
        return folder

    def count(self, path: str) -> None:
        """Adds a new file or folder to the store's recorded size."""
        with suppress(OSError):
            self._add_size(disk_usage(path))

    @contextmanager
    def counting_growth(self, folder: str) -> Iterator[None]:
        """Counts what is added to a folder meanwhile. The caller holds its lock."""
        size_before = disk_usage(folder)
        try:
            yield
        finally:
            with suppress(OSError):
                self._add_size(disk_usage(folder) - size_before)

    def _add_size(self, size: int) -> None:
        # A missing record is not created: pruning makes one, from a full scan.
        descriptor = os.open(f"{self.root}/{SIZES_FILE}", os.O_WRONLY | os.O_APPEND)
        with open(descriptor, "wb") as sizes:
            sizes.write(b"%d\n" % size)


class TreeEntry(NamedTuple):
    """One file of a `Tree`."""

    name: str  # its path within the tree
    digest: str
    runnable: bool


class Tree(NamedTuple):
    """A folder of files, given by their digests. It holds no path of this machine."""

    entries: tuple[TreeEntry, ...]
    folders: tuple[str, ...] = ()  # that must exist even if empty

    def write(self, store: Store, folder: str) -> None:
        """Writes the files into a folder, from the store's blobs."""
        parents = [os.path.dirname(entry.name) for entry in self.entries]
        for name in ("", *self.folders, *parents):
            os.makedirs(f"{folder}/{name}", exist_ok=True)
        for entry in self.entries:
            path = f"{folder}/{entry.name}"
            files.write(path, files.chunks(store.blob(entry.digest)))
            if entry.runnable:
                os.chmod(path, 0o755)


def default_location() -> str:
    """Returns the user's cache folder. Raises OSError if there is none."""
    if os.environ.get("JUDGE_CACHE"):
        return os.environ["JUDGE_CACHE"]
    # Importing platformdirs for this would add a tenth to the time of a small check.
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
        base = os.path.expanduser(usual)
    if not os.path.isabs(base):
        raise OSError("there is no home folder")
    return f"{base}/adversarial-judge"


def disk_usage(path: str) -> int:
    """Returns the bytes that a file, or a folder with its contents, takes on disk."""
    blocks = os.lstat(path).st_blocks
    if os.path.isdir(path):
        for entry in _entries_below(path):
            blocks += entry.stat(follow_symlinks=False).st_blocks
    return blocks * _BLOCK_BYTES


def _entries_below(top: str) -> Iterator[os.DirEntry[str]]:
    """Yields everything below a folder, without following links."""
    unvisited = [top]
    while unvisited:
        for entry in os.scandir(unvisited.pop()):
            yield entry
            # An unconfined Python may leave bytecode by its sources. That is no damage.
            if entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
                unvisited.append(entry.path)


def _seal_of(folder: str) -> bytes:
    """Returns a digest of the names, run bits and contents of a folder's files."""
    states = []
    for entry in _entries_below(folder):
        if entry.is_file(follow_symlinks=False) and entry.name != _SEAL_FILE:
            name = entry.path.removeprefix(folder)
            states.append((name, os.access(entry.path, os.X_OK), _fingerprint(entry)))
    return key_of(sorted(states)).encode()


def _seal_of_note(key: str, value: bytes) -> bytes:
    return digest([key.encode(), value]).encode()


def _fingerprint(file: os.DirEntry[str]) -> object:
    if _is_large_file(file):
        return file.stat().st_size, file.stat().st_mtime_ns
    return file_digest(file.path)


def _is_large_file(entry: os.DirEntry[str]) -> bool:
    is_file = entry.is_file(follow_symlinks=False)
    return is_file and entry.stat().st_size > _MAX_HASHED_BYTES


def _sync_large_files(folder: str) -> None:
    """A power cut could leave one with the right size and time, and wrong content."""
    for entry in filter(_is_large_file, _entries_below(folder)):
        with open(entry, "rb") as file:
            os.fsync(file.fileno())
