"""Reads a program's files, and those that they name, once.

Everything later is decided from those bytes, so a file that is saved meanwhile changes
nothing. A file that cannot be copied is stamped instead, so that a change is noticed.
"""

import os
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from harness import files
from harness.build import scan
from harness.build.read_policy import ReadPolicy
from harness.errors import JudgeError, UsageError
from harness.model.limits import MAX_PROGRAM_FILES, MAX_PROGRAM_MB
from harness.model.programs import SYSTEM_FOLDERS, FileStamp, StringPairs, Strings
from harness.records import NamedTuple
from harness.store.digests import digest
from harness.store.store import Tree, TreeEntry
from harness.text import with_constants

KIT = os.path.abspath(f"{__file__}/../../kit.py")
MISSING = "missing"  # the state of a file that is not there

_MAX_SCANNED_BYTES = 4 * files.MB
_UTF16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)
_HEADER_EXTENSIONS = (".h", ".hpp", ".hh")
_EXECUTABLE_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa")  # a script, Linux and macOS


class Snapshot(NamedTuple):
    """A program's files as they were at one moment, and as its build will see them."""

    folder: str  # the user's folder that holds them all
    files: Mapping[str, bytes]  # by name within that folder
    tree: Tree


class SnapshotFile(NamedTuple):
    """One file, as it was when it was read."""

    path: str
    data: bytes
    stamp: FileStamp

    @property
    def text(self) -> str:
        """Its start as text, in which to look for the names of other files."""
        encoding = "utf-16" if self.data.startswith(_UTF16_MARKS) else "utf-8-sig"
        return self.data[:_MAX_SCANNED_BYTES].decode(encoding, "replace")


class _Folder(NamedTuple):
    """A folder in which a name is looked up."""

    location: str | None  # None if the source reaches it by an absolute path
    path: str


class _Reference(NamedTuple):
    """A file that a source may need. There may be no such file."""

    folder: _Folder
    name: str


class SourceCollector:
    """Gathers the files of one source.

    A file's location is where it lies as seen from the source. That differs from its
    path if a link or an overlay is involved.
    """

    def __init__(self, source: str, read_policy: ReadPolicy, home: str = "") -> None:
        """If `home` is given, Python modules are also sought anywhere below it."""
        self.inside: dict[str, SnapshotFile] = {}  # to be copied; by location
        # Those found by absolute paths, which a copy would not change; by real path.
        self.outside: dict[str, SnapshotFile] = {}
        self.denied: list[str] = []  # those that it names, and may not have
        self.crossed_folders: set[str] = set()  # by a name with .. in it
        self.python_libraries: dict[str, scan.PythonLibrary] = {}  # that it uses
        self._source = source
        self._read_policy = read_policy
        self._home = home
        self._total_bytes = 0

    @property
    def all_files(self) -> list[SnapshotFile]:
        """The files inside the snapshot, and then those outside it."""
        return [*self.inside.values(), *self.outside.values()]

    def add(self, location: str, path: str) -> None:
        """Reads a file into the snapshot."""
        self.inside[location] = self._read(path)

    def add_referenced(self, main: str) -> None:
        """Adds all that the files so far name, and all that those name, and so on.

        `main` is the location of the file that is run.
        """
        main_path = os.path.realpath(self.inside[main].path)
        main_folder = _Folder(os.path.dirname(main), os.path.dirname(main_path))
        queue: deque[tuple[str | None, SnapshotFile]] = deque(self.inside.items())
        while queue:
            location, file = queue.popleft()
            references = self._references(location, file, main_folder)
            for reference in dict.fromkeys(references):
                added = self._add_reference(reference)
                if added:
                    queue.append(added)

    def take_snapshot(self, contents: Mapping[str, bytes], folder: str) -> Snapshot:
        """Makes a snapshot of the bytes for each location. `folder` is the source's."""
        folders = [folder, *map(os.path.dirname, contents), *self.crossed_folders]
        root = os.path.commonpath(folders)
        by_name = {
            os.path.relpath(location, root): data for location, data in contents.items()
        }
        entries = []
        for name, data in by_name.items():
            # Zips and Windows checkouts lose the executable bit, so it is inferred.
            runnable = data.startswith(_EXECUTABLE_STARTS) or name in ("build", "run")
            entries.append(TreeEntry(name, digest([data]), runnable))
        crossed = [os.path.relpath(path, root) for path in self.crossed_folders]
        tree = Tree(entries=tuple(sorted(entries)), folders=tuple(sorted(crossed)))
        return Snapshot(root, by_name, tree)

    def _read(self, path: str) -> SnapshotFile:
        max_bytes = MAX_PROGRAM_MB * files.MB
        stamp_before = stamp(path)
        data = files.read(path, max_bytes - self._total_bytes + 1)
        self._total_bytes += len(data)
        file_count = len(self.inside) + len(self.outside) + 1
        if self._total_bytes > max_bytes or file_count > MAX_PROGRAM_FILES:
            raise UsageError(
                f"{files.display_path(self._source)} is larger than the limit of "
                f"{MAX_PROGRAM_MB} MB or {MAX_PROGRAM_FILES:,} files for one program"
            )
        return SnapshotFile(path, data, stamp_before)

    def _add_reference(
        self, reference: _Reference
    ) -> tuple[str | None, SnapshotFile] | None:
        """Reads a file if it is new and allowed, and returns it with its location."""
        folder, name = reference
        path = os.path.join(folder.path, name)
        location = None
        if folder.location is not None and not name.startswith("/"):
            location = os.path.normpath(f"{folder.location}/{name}")
        if location in self.inside or not os.path.isfile(path):
            return None
        real_path = os.path.realpath(path)
        if real_path in self.outside:
            return None
        if path != KIT and not self._read_policy.admits(
            path, self._source, by_absolute_name=location is None
        ):
            if not self._read_policy.for_clients:
                self.denied.append(real_path)
            return None
        if not os.access(path, os.R_OK):
            return None

        file = self._read(path)
        if folder.location is None or location is None:
            self.outside[real_path] = file
        else:
            self.inside[location] = file
            self.crossed_folders.update(_folders_crossed(folder.location, name))
        return location, file

    def _references(
        self, location: str | None, file: SnapshotFile, main_folder: _Folder
    ) -> Iterator[_Reference]:
        name = location or file.path
        has_python_shebang = file.data.startswith(b"#!") and b"python" in file.data[:40]
        is_python = scan.is_python(name) or has_python_shebang
        path = file.path
        if is_python or scan.follows_links(name):
            path = os.path.realpath(path)
        own_folder = _Folder(
            location=os.path.dirname(location) if location else None,
            path=os.path.dirname(path),
        )
        if is_python:
            yield from self._python_references(file.text, own_folder, main_folder)
            return
        for named in scan.named_files(name, file.text):
            yield _Reference(own_folder, named)

    def _python_references(
        self, text: str, own_folder: _Folder, main_folder: _Folder
    ) -> Iterator[_Reference]:
        for dots, module in scan.python_modules(text):
            up = "../" * max(0, dots - 1)
            nearby = [
                _Reference(folder, up + name)
                for folder in (own_folder, main_folder)
                for name in _module_files(f"{folder.path}/{up}", module)
            ]
            yield from nearby
            if nearby or dots or module[0] in sys.stdlib_module_names:
                continue
            if module[0] == "harness":
                if self._read_policy.for_jury:
                    yield _Reference(_Folder(None, "/"), KIT)
            elif self._home:
                yield from self._module_below_home(module, text)
            else:
                yield from self._module_in_library(module, text, main_folder.path)

    def _module_below_home(self, module: list[str], text: str) -> Iterator[_Reference]:
        """Also looks on PYTHONPATH, and in each absolute path that the text names."""
        named = [literal for literal in scan.literals(text) if literal.startswith("/")]
        python_path = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
        for folder in (*named, *python_path, *self._folders_below_home):
            for name in _module_files(folder, module):
                yield _Reference(_Folder(None, folder), name)

    def _module_in_library(
        self, module: list[str], text: str, program_folder: str
    ) -> Iterator[_Reference]:
        for library in scan.python_libraries(text, program_folder):
            if self._read_policy.for_clients and self._is_closed(library.folder):
                continue
            names = _module_files(library.folder, module)
            if not names:
                continue
            self.python_libraries.setdefault(library.folder, library)
            if self._must_gather(library.folder):
                for name in names:
                    yield _Reference(_Folder(None, library.folder), name)
            return

    def _is_closed(self, library: str) -> bool:
        if files.is_within_any(library, SYSTEM_FOLDERS):
            return False
        return self._read_policy.forbids(library, self._source)

    def _must_gather(self, library: str) -> bool:
        """A library that the program may read anyway can be as large as NumPy."""
        if files.is_within_any(library, SYSTEM_FOLDERS):
            return False
        # What a jury program makes is cached, so its libraries must count in its key.
        return self._read_policy.for_jury or not self._read_policy.allows(library)

    @cached_property
    def _folders_below_home(self) -> list[str]:
        folders = []
        for folder, subfolders, names in os.walk(self._home):
            folders.append(folder)
            if "pyvenv.cfg" in names:
                subfolders.clear()
            subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        return folders


def _module_files(folder: str, module: list[str]) -> list[str]:
    """Returns the files in a folder that importing a Python module may load."""
    package = f"{folder}/{module[0]}"
    if module[0] == "harness":
        if os.path.isdir(f"{package}/process"):  # it is the judge itself
            return []
    elif os.path.isfile(f"{package}/__init__.py"):
        # Its __init__ may import any of its modules, by any means.
        paths = [path for path in files.walk(package) if path.endswith(".py")]
        return [os.path.relpath(path, folder) for path in paths]
    names = []
    for depth in range(1, len(module) + 1):
        stem = "/".join(module[:depth])
        names += [f"{stem}.py", f"{stem}/__init__.py"]
    return [name for name in names if os.path.isfile(f"{folder}/{name}")]


def _folders_crossed(base: str, name: str) -> list[str]:
    """Returns the folders that must exist for a name such as a/../b.h to be found."""
    steps = name.split("/")[:-1]
    if ".." not in steps:
        return []
    return [
        os.path.normpath("/".join([base, *steps[:count]]))
        for count in range(len(steps) + 1)
    ]


def with_helpers(path: str, read_policy: ReadPolicy, home: str = "") -> list[str]:
    """Returns the path of a source file, and then those of all that it needs."""
    collector = SourceCollector(path, read_policy, home)
    collector.add(path, path)
    collector.add_referenced(path)
    return [os.path.normpath(file.path) for file in collector.all_files]


def contents(path: str) -> dict[str, str]:
    """Returns the paths of the files of a file or folder, by their names within it."""
    root = path if os.path.isdir(path) else os.path.dirname(path)
    return {os.path.relpath(file, root): file for file in files.walk(path)}


def as_compiled(
    part: SnapshotFile, name: str, extensions: Strings, constants: StringPairs
) -> bytes:
    """Returns a file's bytes as a compiler gets them, with constants filled in.

    A source that was saved as UTF-16, or with a byte-order mark, becomes plain UTF-8.
    """
    data = part.data
    if name.endswith((*extensions, *_HEADER_EXTENSIONS)):
        if data.startswith(_UTF16_MARKS):
            with suppress(UnicodeError):
                data = data.decode("utf-16").encode()
        elif not scan.is_python(name):  # Python 2 takes the mark for a declaration
            data = data.removeprefix(BOM_UTF8)
    return with_constants(data, constants)


def stamp(path: str) -> FileStamp:
    """Returns a file's present state. Take it before reading the file.

    No edit, not even one that is undone, leaves the time of change as it was.
    """
    try:
        status = os.stat(path)
    except OSError:
        return FileStamp(path, MISSING)
    times = f"{status.st_ctime_ns} {status.st_mtime_ns}"
    return FileStamp(path, f"{times} {status.st_size} {status.st_ino}")


def first_changed(stamps: Iterable[FileStamp]) -> str | None:
    """Returns the first file that has changed since it was stamped, if any has."""
    for old in stamps:
        if stamp(old.path) != old:
            return old.path
    return None


def require_unchanged(stamps: Iterable[FileStamp]) -> None:
    """Raises JudgeError if a file has changed since it was stamped."""
    path = first_changed(stamps)
    if path:
        raise JudgeError(
            f"{files.display_path(path)} changed while the judge was using it; "
            "run the command again"
        )
