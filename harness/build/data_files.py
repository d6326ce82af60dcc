"""Finds the files that a jury program may read as it runs, so that what it made is not used after one has changed.

A program starts in a folder of its own, so it reaches the user's files only from its own path or by an absolute one.
It can put the rest of a name together in any way, so all files that such a start leads to count. One too many only
costs making a case again.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from harness import files
from harness.build import scan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT, SourceCollector, contents, stamp, with_helpers
from harness.model.programs import SYSTEM_FOLDERS, FileStamp, Program, Source, Words
from harness.store.digests import digest, key_of

MAX_WATCHED = 20_000
_THIS_COMMAND = files.unique_name("")
_LONGEST_SCANNED = 4 * files.MB
_UNQUOTED_PATH = r"(?<![\w./])(?:~|\$\{?\w+\}?)?/[\w.][\w./+-]*"
_IMPORTS_BY_NAME = r"importlib|__import__|runpy"
_PLACEHOLDER = r"[{%*?$]"
_SETTINGS = ("config.yaml", "tests.yaml", "statement.md")
_REPORTS = (".json", ".jsonl", ".xml", ".html", ".csv", ".xlsx", ".log", ".md", ".pdf")
# A folder with one of these holds another problem, an exported package or a virtual environment.
_MARKS_OF_OTHERS = {"tests.yaml", "problem.yaml", "pyvenv.cfg"}
_LEVELS_ABOVE_TOP = 2


class DataLocations(NamedTuple):
    """Where one problem's programs may keep their data."""

    top: str  # its workspace or package
    folder: str  # its own, within that
    not_data: frozenset[
        str
    ]  # its cases and solutions, which count only if a program names them
    internal: Words  # the judge's own folders
    source_endings: Words

    def watching(self, program: Program, source: Source) -> Program:
        """The program, with a key that changes when a file does that it may read."""
        return self._keyed_by(program, self._reachable(program, source))

    def watching_arguments(self, program: Program, args: Iterable[str]) -> Program:
        return self._keyed_by(program, self._named_by_arguments(args))

    def _keyed_by(self, program: Program, paths: Iterator[str]) -> Program:
        found = list(islice(paths, MAX_WATCHED + 1))
        if len(found) > MAX_WATCHED:
            return program._replace(key=key_of(program.key, _THIS_COMMAND))
        stamps = [stamp(path) for path in sorted(set(found)) if os.path.isfile(path)]
        return program._replace(key=key_of(program.key, stamps)) if stamps else program

    def _named_by_arguments(self, args: Iterable[str]) -> Iterator[str]:
        for arg in args:
            for name in {arg, *re.split(r"[=,:]", arg)}:
                name = os.path.expanduser(re.sub(r"^-\w(?=/)", "", name))
                if os.path.isabs(name):
                    yield from self._starting_with(name)
                elif re.search(r"[A-Za-z]", name) and re.search(r"[./]", name):
                    for base in (f"{self.folder}/generators", self.folder, self.top):
                        yield from self._at(os.path.join(base, name))

    def _reachable(self, program: Program, source: Source) -> Iterator[str]:
        in_place = _files_run_in_place(program, source)
        texts = (
            _texts_of(source, self.source_endings) if source.path else _read(in_place)
        )
        texts.append(" ".join(source.command[1:]))
        literals = [literal for text in texts for literal in scan.literals(text)]
        if any(re.search(_IMPORTS_BY_NAME, text) for text in texts):
            literals.append(".py")
        starts = []
        if in_place:
            starts = self._folders_above(in_place[0])
            # It may lie outside the workspace, or among the contestants.
            yield from self._data_below(
                os.path.dirname(os.path.realpath(in_place[0])), literals
            )
        for name in _absolute_names(texts, literals):
            yield from self._starting_with(name)
            if os.path.isdir(name) and not _is_system(name):
                starts.append(os.path.normpath(name))
        for start in dict.fromkeys(starts):
            for literal in literals:
                relative = literal.rpartition("}")[2].lstrip("/")
                if relative.strip("./"):
                    yield from self._at(os.path.join(start, relative))
        if any(
            files.is_within(self.folder, start) and start.count("/") > 1
            for start in starts
        ):
            yield from self._data_below(self.top, literals)

    def _folders_above(self, path: str) -> list[str]:
        highest = os.path.normpath(self.top + "/.." * _LEVELS_ABOVE_TOP)
        folders = [os.path.dirname(os.path.realpath(path)), self.folder]
        folder = os.path.dirname(path)
        while folder != "/" and files.is_within(folder, highest):
            folders.append(folder)
            folder = os.path.dirname(folder)
        return folders

    def _starting_with(self, name: str) -> Iterator[str]:
        """An ending or a number may be added to it."""
        if os.path.isdir(name):
            yield from self._at(name)
        elif name.rstrip("/").count("/") > 1 and not _is_system(name):
            for path in glob.iglob(glob.escape(name) + "*"):
                yield from self._at(path)

    def _at(self, path: str) -> Iterator[str]:
        """A file, or what is in a folder. One that holds the problem, or is as wide as /tmp, is not walked."""
        path = os.path.normpath(path)
        if _is_system(path) and not files.is_within(path, self.top):
            return
        if os.path.isfile(path):
            yield path
        elif (
            os.path.isdir(path)
            and path.count("/") > 1
            and not files.is_within(self.folder, path)
        ):
            yield from self._below(path)

    def _data_below(self, folder: str, literals: list[str]) -> Iterator[str]:
        """Sources and reports change all the time, so they count only for a program that spells their ending."""
        left_out = tuple(
            ending
            for ending in (*self.source_endings, *_REPORTS)
            if not _ends_any(ending, literals)
        )
        if folder != self.top and folder.count("/") < 2:
            return
        for path in self._below(folder, only_own=True):
            if path in self.not_data or os.path.basename(path) in _SETTINGS:
                continue
            is_own_data = (
                files.is_within(path, self.folder)
                and self.folder != self.top
                and path.endswith(_REPORTS)
            )
            if is_own_data or not path.endswith(left_out):
                yield path

    def _below(self, top: str, only_own: bool = False) -> Iterator[str]:
        """Folders are listed too, so that the walk of a tree with few files also comes to an end."""
        for folder, children, names in os.walk(top, followlinks=True):
            is_internal = any(
                files.is_within(folder, internal) for internal in self.internal
            )
            is_anothers = not files.is_within(
                self.folder, folder
            ) and not _MARKS_OF_OTHERS.isdisjoint(names)
            if is_internal or (only_own and (is_anothers or folder in self.not_data)):
                children.clear()
                continue
            children[:] = [
                child
                for child in children
                if child[0] != "." and child != "__pycache__"
            ]
            yield folder
            yield from (os.path.join(folder, name) for name in names if name[0] != ".")


def _ends_any(ending: str, literals: list[str]) -> bool:
    return any(
        literal.endswith(ending) or literal == ending[1:] for literal in literals
    )


def _files_run_in_place(program: Program, source: Source) -> list[str]:
    """Its own files, if it runs where it lies and not from a copy. A command's are those that it names."""
    paths = [each.path for each in program.live]
    return (
        [path for path in paths if files.is_within(path, source.path)]
        if source.path
        else paths
    )


def _texts_of(source: Source, source_endings: Words) -> list[str]:
    """Of its own files and their helpers, less the libraries that hold no names of data."""
    if (
        os.path.isfile(source.path)
        and source.path.endswith(source_endings)
        and not source.command
    ):
        paths = with_helpers(source.path, ReadPolicy(), source.home)
    else:
        paths = list(contents(source.path).values())
    return _read(
        [
            path
            for path in paths
            if path != KIT and os.path.basename(path) != "testlib.h"
        ]
    )


def _read(paths: list[str]) -> list[str]:
    return [os.fsdecode(files.read(path, _LONGEST_SCANNED)) for path in paths]


def _absolute_names(texts: list[str], literals: list[str]) -> list[str]:
    """Each up to where a value is filled in. The name of an environment variable stands for its value."""
    words = [
        *literals,
        *(word for text in texts for word in re.findall(_UNQUOTED_PATH, text)),
    ]
    words += [os.environ[literal] for literal in literals if literal in os.environ]
    if any("home()" in text for text in texts):
        words.append("~")
    expanded = (os.path.expanduser(os.path.expandvars(word)) for word in words)
    names = (re.split(_PLACEHOLDER, word)[0] for word in expanded)
    return list(
        dict.fromkeys(
            name for name in names if name.startswith("/") and name.strip("/.")
        )
    )


def _is_system(path: str) -> bool:
    """People keep their own data below /opt too."""
    return any(
        files.is_within(path, folder)
        for folder in ("/dev", *SYSTEM_FOLDERS)
        if folder != "/opt"
    )


# The files that a program reads where they lie. What a jury program makes is cached, so they count in its key.

_MOST_IN_A_FOLDER = 1000
_NOT_DATA = ("/dev", "/proc", "/sys", "/usr", "/bin", "/etc")


def of_sources(
    gathering: SourceCollector, read_policy: ReadPolicy, in_place: bool
) -> tuple[str, tuple[FileStamp, ...]]:
    """A key for them, and the stamps that must still hold when the program has run."""
    code = [
        *gathering.outside.values(),
        *(gathering.parts.values() if in_place else ()),
    ]
    every = (
        [*gathering.parts.values(), *gathering.outside.values()]
        if read_policy.for_jury
        else []
    )
    # Where it may write files, a file that it names can be its log.
    readers = [
        part
        for part in every
        if read_policy.confined or not scan.writes_files(part.text)
    ]
    named = (
        path for part in readers for path in data_files(part.path, part.text, in_place)
    )
    data = [
        stamp(path)
        for path in dict.fromkeys(named)
        if path not in {part.path for part in code}
    ]
    stamps = (*(part.stamp for part in code), *(data if read_policy.confined else ()))
    return key_of([digest([part.data]) for part in code], data), stamps


def data_files(source: str, text: str, in_place: bool) -> Iterator[str]:
    folder = os.path.dirname(os.path.realpath(source))
    names = [name for name in scan.literals(text) if name.startswith("/")]
    if in_place:  # the rest of a path may be joined to its own folder in any way
        names += (name.rpartition("}")[2].lstrip("/") for name in scan.literals(text))
    for path in (
        os.path.normpath(os.path.join(folder, name))
        for name in names
        if name.strip("./")
    ):
        if os.path.isfile(path) and not any(
            files.is_within(path, system) for system in _NOT_DATA
        ):
            yield path
        elif (
            os.path.isdir(path)
            and not files.is_within(folder, path)
            and path.count("/") > 1
        ):
            yield from islice(
                filter(os.path.isfile, files.listing(path)), _MOST_IN_A_FOLDER
            )


def also_reading(program: Program, paths: Iterable[str]) -> Program:
    stamps = tuple(map(stamp, paths))
    # An unconfined program may be the one that changes them.
    return program._replace(
        key=key_of(program.key, stamps),
        live=program.live + (stamps if program.access else ()),
    )
