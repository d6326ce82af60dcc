"""Files that travel by digest, and are laid out again on another machine.

They keep their places relative to each other, so whatever one file finds from its own
path is found there too. The model's values are searched for paths without knowledge of
their fields, so that a new task type travels as it is.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from harness import files
from harness.model.programs import StringPairs
from harness.records import NamedTuple
from harness.store.store import Store, Tree

Value = TypeVar("Value")

# An absolute path, alone or joined to an option: /lib, -I/lib, --data=/lib.
PATH_WORD = re.compile(r"(?s)(?P<option>-[\w-]+[=:]?)?(?P<path>/[^\0]*)")


class FileBundle(NamedTuple):
    """Files and links, named by the submitter's real paths less the first slash."""

    tree: Tree
    links: StringPairs  # a name, and the name that it leads to
    cwd: str  # the submitter's

    @property
    def digests(self) -> list[str]:
        """The digests of the blobs that hold its files."""
        return [entry.digest for entry in self.tree.entries]

    def write(self, store: Store, root: str) -> None:
        """Lays the files out below `root`. The store must hold their blobs."""
        self.tree.write(store, root)
        for name, target in self.links:
            relative_target = os.path.relpath(f"/{target}", os.path.dirname(f"/{name}"))
            os.symlink(relative_target, f"{root}/{name}")


class UnpackedBundle:
    """A bundle that lies below `root`. It translates paths between the two machines."""

    def __init__(self, bundle: FileBundle, root: str) -> None:
        self.root = root
        self.cwd = self.path_of(bundle.cwd)

    def path_of(self, path: str) -> str:
        """Where one of the submitter's paths lies here."""
        return self.root + path.rstrip("/")

    def with_local_paths(self, value: Value) -> Value:
        """A copy of a value, with the paths that its files have here."""
        return _map_leaves(value, self._to_local)

    def with_submitter_paths(self, value: Value) -> Value:
        """A copy of a value, with the submitter's paths, within messages too."""
        return _map_leaves(value, self._to_submitter)

    def _to_local(self, leaf: object) -> object:
        if type(leaf) is not str:
            return leaf
        word = PATH_WORD.fullmatch(leaf)
        if word and word["path"].strip("/") and self._holds(word["path"]):
            return f"{word['option'] or ''}{self.root}{word['path']}"
        return leaf

    def _to_submitter(self, leaf: object) -> object:
        if type(leaf) is bytes:
            return leaf.replace(os.fsencode(self.root), b"")
        if type(leaf) is str:
            return leaf.replace(self.root, "")
        return leaf

    def _holds(self, path: str) -> bool:
        local_path = self.root + path
        if not os.path.exists(local_path):
            return False
        return files.is_within(os.path.normpath(local_path), self.root)


def leaves(value: object, whole: tuple[type, ...] = ()) -> Iterator[object]:
    """All that a value holds in its dictionaries, lists and records.

    A record of a type in `whole` is not opened.
    """
    if isinstance(value, dict):
        yield from leaves(list(value.items()), whole)
    elif isinstance(value, tuple | list) and not isinstance(value, whole):
        for part in value:
            yield from leaves(part, whole)
    else:
        yield value


def _map_leaves(value: Value, change: Callable[[Any], object]) -> Value:
    """A copy of a value in which each leaf has been changed."""
    if isinstance(value, dict):
        return cast(Value, dict(_map_leaves(list(value.items()), change)))
    if isinstance(value, tuple | list):
        make = getattr(value, "_make", type(value))  # a named tuple has `_make`
        return cast(Value, make(_map_leaves(part, change) for part in value))
    return cast(Value, change(value))
