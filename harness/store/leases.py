"""Lets a store be pruned while other judges are using it.

A judge lists each item in its lease before it looks at the item, under a shared lock on
`leases/`. Pruning holds that lock alone while it reads the leases and takes items away.
A lease ends with its judge, however that ends.
"""

import fcntl
import os
from contextlib import suppress

from harness import files


class Lease:
    """One judge's claim on the items that it uses: a locked file of their names."""

    def __init__(self, root: str) -> None:
        """Raises OSError if the store cannot take a write."""
        self._root = root
        self._path = f"{root}/leases/{files.unique_name('')}.lease"
        self._claimed: set[str] = set()
        with files.locked(f"{root}/leases"):
            self._file = open(self._path, "xb", buffering=0)  # noqa: SIM115
            fcntl.flock(self._file, fcntl.LOCK_EX)
        self._store_lock = os.open(f"{root}/leases", os.O_RDONLY)
        try:
            self._file.write(b"\0")  # a full disk shows only on a write
        except OSError:
            self.close()
            raise

    def claim(self, item: str) -> None:
        """Protects an item from pruning, and marks it as the most recently used."""
        if item in self._claimed:
            return
        self._claimed.add(item)
        fcntl.flock(self._store_lock, fcntl.LOCK_SH)
        try:
            self._file.write(os.fsencode(item) + b"\0")
        finally:
            fcntl.flock(self._store_lock, fcntl.LOCK_UN)
        with suppress(OSError):  # it may not exist yet
            os.utime(f"{self._root}/{item}")

    def close(self) -> None:
        """Gives up all claims."""
        with suppress(OSError):
            os.unlink(self._path)
        self._file.close()
        os.close(self._store_lock)


def claimed_items(root: str) -> set[str]:
    """Returns the items that running judges use. The caller holds the store's lock."""
    items: set[str] = set()
    for path in files.listing(f"{root}/leases"):
        if not path.endswith(".lease"):
            continue
        with suppress(FileNotFoundError), open(path, "rb") as lease:
            try:
                fcntl.flock(lease, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                items.update(os.fsdecode(lease.read()).split("\0"))
            else:
                os.unlink(path)  # its judge was killed
    return items - {""}
