"""A program's files as they were at one moment, and as its build will see them."""

import os
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from harness import files
from harness.build import scan
from harness.build import scan as libraries
from harness.build.read_policy import ReadPolicy
from harness.errors import JudgeError, UsageError
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.programs import SYSTEM_FOLDERS, FileStamp, Pairs, Words
from harness.store.digests import digest
from harness.store.store import Tree, TreeEntry
from harness.text import with_constants

# Notices a change to a file that is read where it lies.

MISSING = "missing"


def stamp(path: str) -> FileStamp:
    """Take it before reading the file. No edit, not even one that is undone, leaves the time of change as it was."""
    try:
        status = os.stat(path)
    except OSError:
        return FileStamp(path, MISSING)
    return FileStamp(
        path,
        f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}",
    )


def changed(stamps: Iterable[FileStamp]) -> str | None:
    return next((each.path for each in stamps if stamp(each.path) != each), None)


def require_unchanged(stamps: Iterable[FileStamp]) -> None:
    if path := changed(stamps):
        raise JudgeError(
            f"{files.shown(path)} changed while the judge was using it; run the command again"
        )


# Reads a program's files, and those that they name, once.

KIT = os.path.abspath(f"{__file__}/../../kit.py")
_LONGEST_SCANNED = 4 << 20
_BYTE_ORDER_MARKS = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}


class SnapshotFile(NamedTuple):
    """One file, as it was when it was read."""

    path: str
    data: bytes
    stamp: FileStamp

    @property
    def text(self) -> str:
        encoding = _BYTE_ORDER_MARKS.get(self.data[:2], "utf-8-sig")
        return self.data[:_LONGEST_SCANNED].decode(encoding, "replace")


class SourceCollector:
    """The files of one source.

    A file's place is where it lies as seen from the source, which is not its path if a link or an overlay is involved.
    """

    def __init__(self, source: str, read_policy: ReadPolicy, home: str = "") -> None:
        """Python modules that are not beside the source are sought on PYTHONPATH and below `home`, if given."""
        self.parts: dict[str, SnapshotFile] = {}  # by place
        self.outside: dict[
            str, SnapshotFile
        ] = {}  # found by absolute paths, which a copy would not change
        self.crossed: set[str] = (
            set()
        )  # folders that a name with .. in it passes through
        self.denied: list[str] = []
        self.libraries: dict[
            str, libraries.ModuleFolder
        ] = {}  # the Python libraries that modules were found in
        self._source, self._permit, self._home = source, read_policy, home
        self._bytes = 0

    def add(self, place: str, path: str) -> None:
        self.parts[place] = self._read(path)

    def follow(self, main: str) -> None:
        """Adds all that the parts name, and so on. `main` is the place of the file that is run."""
        root = (
            os.path.dirname(main),
            os.path.dirname(os.path.realpath(self.parts[main].path)),
        )
        queue: list[tuple[str | None, SnapshotFile]] = list(self.parts.items())
        for place, part in queue:
            for base, folder, name in dict.fromkeys(
                self._references(place, part, root)
            ):
                path = os.path.join(folder, name)
                found = (
                    None
                    if base is None or name.startswith("/")
                    else os.path.normpath(f"{base}/{name}")
                )
                if (
                    found in self.parts
                    or not os.path.isfile(path)
                    or os.path.realpath(path) in self.outside
                ):
                    continue
                if path != KIT and not self._permit.admits(
                    path, self._source, by_absolute_name=found is None
                ):
                    self.denied.append(os.path.realpath(path))
                elif os.access(path, os.R_OK):
                    queue.append((found, self._read(path)))
                    if base is None or found is None:
                        self.outside[os.path.realpath(path)] = queue[-1][1]
                    else:
                        self.parts[found] = queue[-1][1]
                        self.crossed.update(_folders_crossed(base, name))

    def _read(self, path: str) -> SnapshotFile:
        before = stamp(path)
        data = files.read(path, MAX_PROGRAM_MB * files.MB - self._bytes + 1)
        self._bytes += len(data)
        if (
            self._bytes > MAX_PROGRAM_MB * files.MB
            or len(self.parts) + len(self.outside) >= MAX_PROGRAM_FILES
        ):
            limit = f"{MAX_PROGRAM_MB} MB or {MAX_PROGRAM_FILES:,} files"
            raise UsageError(
                f"{files.shown(self._source)} is larger than the limit of {limit} for one program"
            )
        return SnapshotFile(path, data, before)

    def _references(
        self, place: str | None, part: SnapshotFile, root: tuple[str, str]
    ) -> Iterator[tuple[str | None, str, str]]:
        """The place and the path of a folder, and a name in it."""
        name = place or part.path
        is_python = scan.is_python(name) or (
            part.data.startswith(b"#!") and b"python" in part.data[:40]
        )
        beside = (
            os.path.realpath(part.path)
            if is_python or scan.follows_links(name)
            else part.path
        )
        here = (os.path.dirname(place) if place else None, os.path.dirname(beside))
        if not is_python:
            yield from ((*here, named) for named in scan.named_files(name, part.text))
            return
        for dots, module in scan.python_modules(part.text):
            up = "../" * max(0, dots - 1)
            near = [
                (*base, up + name)
                for base in (here, root)
                for name in _module_files(f"{base[1]}/{up}", module)
            ]
            yield from near
            if near or dots or module[0] in sys.stdlib_module_names:
                continue
            if module[0] == "harness":
                yield from [(None, "/", KIT)] if self._permit.for_jury else []
            elif self._home:
                named = [
                    text for text in scan.literals(part.text) if text.startswith("/")
                ]
                folders = (
                    *named,
                    *os.environ.get("PYTHONPATH", "").split(":"),
                    *self._folders_below_home,
                )
                yield from (
                    (None, far, name)
                    for far in folders
                    if far
                    for name in _module_files(far, module)
                )
            else:
                yield from self._in_library(
                    module, libraries.named_by(part.text, root[1])
                )

    def _in_library(
        self, module: list[str], known: list[libraries.ModuleFolder]
    ) -> Iterator[tuple[None, str, str]]:
        for library in known:
            if names := _module_files(library.folder, module):
                self.libraries.setdefault(library.folder, library)
                # What it may read anyway need not be gathered, and can be as large as NumPy.
                # But what a jury program makes is cached, so its libraries must count in its key.
                readable = any(
                    files.is_within(library.folder, tree) for tree in SYSTEM_FOLDERS
                )
                if not (
                    readable
                    or (
                        self._permit.allows(library.folder)
                        and not self._permit.for_jury
                    )
                ):
                    yield from ((None, library.folder, name) for name in names)
                return

    @cached_property
    def _folders_below_home(self) -> list[str]:
        folders = []
        for folder, children, names in os.walk(self._home):
            children[:] = (
                []
                if "pyvenv.cfg" in names
                else sorted(child for child in children if child[0] != ".")
            )
            folders.append(folder)
        return folders


def _module_files(folder: str, module: list[str]) -> list[str]:
    """Of a package, all its modules, since its __init__ may import them by any means."""
    if os.path.isfile(f"{folder}/{module[0]}/__init__.py") and module[0] != "harness":
        return [
            os.path.relpath(path, folder)
            for path in files.walk(f"{folder}/{module[0]}")
            if path.endswith(".py")
        ]
    stems = ["/".join(module[:depth]) for depth in range(1, len(module) + 1)]
    names = (name for stem in stems for name in (f"{stem}.py", f"{stem}/__init__.py"))
    found = [name for name in names if os.path.isfile(f"{folder}/{name}")]
    return (
        found
        if module[0] != "harness" or not os.path.isdir(f"{folder}/harness/process")
        else []
    )


def _folders_crossed(base: str, name: str) -> Iterator[str]:
    steps = name.split("/")[:-1]
    if ".." in steps:
        yield from (
            os.path.normpath("/".join([base, *steps[:count]]))
            for count in range(len(steps) + 1)
        )


def with_helpers(path: str, read_policy: ReadPolicy, home: str = "") -> list[str]:
    """A source file, and then the paths of all that it needs."""
    gathering = SourceCollector(path, read_policy, home)
    gathering.add(path, path)
    gathering.follow(path)
    return [
        os.path.normpath(part.path)
        for part in (*gathering.parts.values(), *gathering.outside.values())
    ]


def contents(path: str) -> dict[str, str]:
    """The files of a program, by their names within it."""
    root = path if os.path.isdir(path) else os.path.dirname(path)
    return {os.path.relpath(file, root): file for file in files.walk(path)}


_HEADERS = (".h", ".hpp", ".hh")


class Snapshot(NamedTuple):
    """Everything later is decided from these bytes, so a file that is saved meanwhile changes nothing."""

    folder: str  # the user's folder that holds every part
    files: Mapping[str, bytes]  # by name within it
    tree: Tree


def as_compiled(
    part: SnapshotFile, name: str, extensions: Words, constants: Pairs
) -> bytes:
    """A source file that was saved as UTF-16, or with a byte-order mark, becomes plain UTF-8."""
    data = part.data
    if name.endswith((*extensions, *_HEADERS)):
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            with suppress(UnicodeError):
                data = data.decode("utf-16").encode()
        elif not scan.is_python(name):  # Python 2 takes the mark for a declaration
            data = data.removeprefix(BOM_UTF8)
    return with_constants(data, constants)


def take(
    gathering: SourceCollector, data: Mapping[str, bytes], folder: str
) -> Snapshot:
    """`data` has each part's bytes by its place, and `folder` is the source's."""
    root = os.path.commonpath([folder, *map(os.path.dirname, data), *gathering.crossed])
    names = {place: os.path.relpath(place, root) for place in data}

    def runnable(place: str) -> bool:
        # Zips and Windows checkouts lose the executable bit, so it is told from the content.
        return data[place].startswith((b"#!", b"\x7fELF", b"\xcf\xfa")) or names[
            place
        ] in ("build", "run")

    entries = sorted(
        TreeEntry(name, digest([data[place]]), runnable(place))
        for place, name in names.items()
    )
    folders = sorted(os.path.relpath(crossed, root) for crossed in gathering.crossed)
    return Snapshot(
        root,
        {name: data[place] for place, name in names.items()},
        Tree(tuple(entries), tuple(folders)),
    )
