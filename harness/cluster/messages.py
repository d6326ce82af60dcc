"""The messages between the submitter and a worker's helper."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from harness import files
from harness.cluster.needs import Need
from harness.judging.evaluate import CaseFiles
from harness.judging.options import Options
from harness.judging.tally import StopRule
from harness.model.problem import Problem
from harness.model.programs import BuildFailure, Language, Pairs, Source, Words
from harness.model.results import CaseResult, Protections
from harness.store.store import Store, Tree

# Walks the model's values without knowing their fields, so that a new shape of task travels as it is.

Value = TypeVar("Value")


def leaves(value: object, whole: type | tuple[type, ...] = ()) -> Iterator[object]:
    """All that a value holds. A record of a type in `whole` is not opened."""
    if isinstance(value, dict):
        yield from leaves(list(value.items()), whole)
    elif isinstance(value, tuple | list) and not isinstance(value, whole):
        for part in value:
            yield from leaves(part, whole)
    else:
        yield value


def mapped(value: Value, change: Callable[[Any], object]) -> Value:
    """A copy in which each leaf has been changed."""
    if isinstance(value, dict):
        return cast(Value, dict(mapped(list(value.items()), change)))
    if isinstance(value, tuple | list):
        make = getattr(value, "_make", type(value))
        return cast(Value, make(mapped(part, change) for part in value))
    return cast(Value, change(value))


# Files that travel by digest, and are laid out again below a folder of another machine.
#
# They keep their places relative to each other, so whatever one file finds from its own path is found there too.

# A path, alone or joined to an option: -I/lib, --data=/lib.
PATH_WORD = re.compile(r"(?s)(-[\w-]+[=:]?)?(/[^\0]*)")


class FileBundle(NamedTuple):
    """Its names are the submitter's real paths, less the first slash."""

    tree: Tree
    links: Pairs  # a name, and the name that it leads to
    cwd: str

    def write(self, store: Store, root: str) -> None:
        """The store must hold its blobs."""
        self.tree.write(store, root)
        for name, target in self.links:
            os.symlink(
                os.path.relpath(f"/{target}", os.path.dirname(f"/{name}")),
                f"{root}/{name}",
            )


class UnpackedBundle:
    """A parcel as it lies below `root`."""

    def __init__(self, parcel: FileBundle, root: str) -> None:
        self.parcel, self.root = parcel, root
        self.cwd = self.path_of(parcel.cwd)

    def path_of(self, path: str) -> str:
        return self.root + path.rstrip("/")

    def moved(self, value: Value) -> Value:
        """With the paths that its files have here."""

        def move(leaf: object) -> object:
            word = PATH_WORD.fullmatch(leaf) if type(leaf) is str else None
            if word and word[2].strip("/") and self._holds(word[2]):
                return f"{word[1] or ''}{self.root}{word[2]}"
            return leaf

        return mapped(value, move)

    def restored(self, value: Value) -> Value:
        """With the paths that the submitter knows, in every message."""

        def restore(leaf: object) -> object:
            if type(leaf) is bytes:
                return leaf.replace(self._encoded_root, b"")
            return leaf.replace(self.root, "") if type(leaf) is str else leaf

        return mapped(value, restore)

    def _holds(self, path: str) -> bool:
        return os.path.exists(here := self.root + path) and files.is_within(
            os.path.normpath(here), self.root
        )

    @cached_property
    def _encoded_root(self) -> bytes:
        return os.fsencode(self.root)


# For each program that reads code by a path that no copy changes: the paths and digests of all its files.
Reads = Mapping[Source, Mapping[str, str]]


class ProblemSetup(NamedTuple):
    """What all tasks on one problem share. It travels as a blob, and so once for each worker."""

    problem: Problem
    ready: Mapping[str, CaseFiles]
    options: Options
    languages: tuple[Language, ...]
    parcel: FileBundle
    reads: Reads


class ClusterTask(NamedTuple):
    """One solution on a problem, or on a run of its cases."""

    setup: str  # its digest
    source: Source
    parcel: FileBundle
    reads: Reads
    cases: frozenset[str] | None  # None stands for all
    stop_rule: StopRule
    private: Words  # on the submitter's machine, which may be the worker's too
    needs: tuple[Need, ...]
    protections: Words  # that must be active
    enclosed: tuple[bytes, ...] = ()  # blobs that are too small to be worth asking for


class TaskDone(NamedTuple):
    """It leaves out the cases that the stop rule made pointless."""

    failure: BuildFailure | None
    results: Mapping[str, CaseResult]
    protections: Protections
    kept: Mapping[str, Mapping[str, bytes]]  # for --keep: by case, its files by name


class BlobsMissing(NamedTuple):
    """The worker's cache lacks these blobs."""

    digests: Words
    store: str


class TaskDeclined(NamedTuple):
    """The worker cannot do this task, and has run no solution."""

    reason: str
    need: str = ""  # the key of a need, if it cannot do any task that has it
    always: bool = False  # it can do no task of this submitter


class TaskFailed(NamedTuple):
    """The harness or the jury failed, here at least."""

    message: str
    by_machine: bool = False  # such as a full disk
    may_be_the_solution: bool = False  # it had started, so it may have caused this


Reply = TaskDone | BlobsMissing | TaskDeclined | TaskFailed
