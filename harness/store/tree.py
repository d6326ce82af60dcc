"""A folder of files, named by its content."""

import os
from typing import NamedTuple

from harness import files
from harness.store.store import Store


class Entry(NamedTuple):
    name: str  # its path within the tree
    digest: str
    runnable: bool


class Tree(NamedTuple):
    """Names, digests and run bits. It holds no path of this machine."""

    entries: tuple[Entry, ...]
    folders: tuple[str, ...] = ()  # that must exist even if empty

    def write(self, store: Store, folder: str) -> None:
        """The store must hold its blobs."""
        for name in ("", *self.folders, *(os.path.dirname(entry.name) for entry in self.entries)):
            os.makedirs(f"{folder}/{name}", exist_ok=True)
        for name, digest, runnable in self.entries:
            files.write(f"{folder}/{name}", files.chunks(store.blob(digest)))
            if runnable:
                os.chmod(f"{folder}/{name}", 0o755)
