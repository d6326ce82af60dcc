"""Finds the files that a jury program may read as it runs.

What a jury program makes is cached, and must not be used after such a file has changed.
So those files count in the program's key. There are two searches:

- `live_files` finds those that a program's text names outright. It is done for every
  jury program, and a change to one of them during a run stops the run.
- `DataLocations` finds all that a generator, validator or reference could reach. A
  program starts in a folder of its own, so it reaches the user's files only from its
  own path or by an absolute one. It can put the rest of a name together in any way, so
  all files below such a start count. One too many only costs making a case again.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from harness import files
from harness.build import scan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import KIT, SourceCollector, contents, stamp, with_helpers
from harness.model.programs import SYSTEM_FOLDERS, FileStamp, Program, Source, Strings
from harness.records import NamedTuple
from harness.store.digests import digest, key_of

MAX_WATCHED = 20_000
# With more files than that, a program gets a key that no other command will have.
_UNIQUE_TO_THIS_COMMAND = files.unique_name("")
_MAX_SCANNED_BYTES = 4 * files.MB
_MAX_FILES_OF_NAMED_FOLDER = 1000
_LEVELS_ABOVE_TOP = 2

_UNQUOTED_PATH = r"(?<![\w./])(?:~|\$\{?\w+\}?)?/[\w.][\w./+-]*"
_IMPORTS_BY_NAME = r"importlib|__import__|runpy"
_PLACEHOLDER_START = r"[{%*?$]"
_SETTINGS_FILES = ("config.yaml", "tests.yaml", "statement.md")
_REPORT_EXTENSIONS = (
    ".json", ".jsonl", ".xml", ".html", ".csv", ".xlsx", ".log", ".md", ".pdf",
)  # fmt: skip
# A folder with one of these is a problem, an exported package or a virtual environment.
_PROJECT_MARKERS = {"tests.yaml", "problem.yaml", "pyvenv.cfg"}
# Even a file that a program names is no data if it is in one of these.
_NEVER_DATA_FOLDERS = ("/dev", "/proc", "/sys", "/usr", "/bin", "/etc")
# These are not searched. People keep their own data below /opt, so that is.
_UNSEARCHED_FOLDERS = ("/dev", *(path for path in SYSTEM_FOLDERS if path != "/opt"))


def live_files(
    collector: SourceCollector, read_policy: ReadPolicy, in_place: bool
) -> tuple[str, tuple[FileStamp, ...]]:
    """Finds the code and the data that a program reads from outside its snapshot.

    Returns a key for them, and the stamps that must still hold when it has run.
    """
    code = list(collector.outside.values())
    if in_place:
        code += collector.inside.values()
    named: list[str] = []
    if read_policy.for_jury:
        for file in collector.all_files:
            # Where it may write files, a file that it names can be its log.
            if read_policy.confined or not scan.writes_files(file.text):
                named += data_files(file.path, file.text, in_place)
    code_paths = {file.path for file in code}
    data = [stamp(path) for path in dict.fromkeys(named) if path not in code_paths]

    stamps = [file.stamp for file in code]
    if read_policy.confined:  # otherwise it may be the one that changes its data
        stamps += data
    return key_of([digest([file.data]) for file in code], data), tuple(stamps)


def data_files(source: str, text: str, in_place: bool) -> Iterator[str]:
    """Yields the files that a source's text names, and those in folders it names."""
    folder = os.path.dirname(os.path.realpath(source))
    literals = scan.literals(text)
    names = [literal for literal in literals if literal.startswith("/")]
    if in_place:  # the rest of a path may be joined to its own folder in any way
        names += map(_relative_part, literals)
    for name in filter(_is_more_than_dots, names):
        path = os.path.normpath(os.path.join(folder, name))
        if os.path.isfile(path):
            if not files.is_within_any(path, _NEVER_DATA_FOLDERS):
                yield path
        elif _is_deep_folder(path) and not files.is_within(folder, path):
            inside = filter(os.path.isfile, files.listing(path))
            yield from islice(inside, _MAX_FILES_OF_NAMED_FOLDER)


def also_reading(program: Program, paths: Iterable[str]) -> Program:
    """Returns a program that is known to read some more files."""
    stamps = tuple(map(stamp, paths))
    program = program._replace(key=key_of(program.key, stamps))
    if not program.access:  # an unconfined program may be the one that changes them
        return program
    return program._replace(live_files=program.live_files + stamps)


class DataLocations(NamedTuple):
    """Where one problem's programs may keep their data."""

    top: str  # its workspace or package
    folder: str  # its own folder, within that
    # Its cases and solutions, which count only if a program names them.
    not_data: frozenset[str]
    internal: Strings  # the judge's own folders
    source_extensions: Strings

    def watching(self, program: Program, source: Source) -> Program:
        """Gives a program a key that changes with any file that it could reach."""
        return _with_files_in_key(program, self._reachable(program, source))

    def watching_arguments(self, program: Program, args: Iterable[str]) -> Program:
        """Gives a program a key that changes with any file that its arguments name."""
        return _with_files_in_key(program, self._named_by_arguments(args))

    def _named_by_arguments(self, arguments: Iterable[str]) -> Iterator[str]:
        for argument in arguments:
            for part in {argument, *re.split(r"[=,:]", argument)}:
                without_option = re.sub(r"^-\w(?=/)", "", part)
                name = os.path.expanduser(without_option)
                if os.path.isabs(name):
                    yield from self._starting_with(name)
                elif re.search(r"[A-Za-z]", name) and re.search(r"[./]", name):
                    for base in (f"{self.folder}/generators", self.folder, self.top):
                        yield from self._files_at(os.path.join(base, name))

    def _reachable(self, program: Program, source: Source) -> Iterator[str]:
        in_place = _files_run_in_place(program, source)
        if source.path:
            texts = _read_texts(_code_files(source, self.source_extensions))
        else:
            texts = _read_texts(in_place)
        texts.append(" ".join(source.command[1:]))
        literals = [literal for text in texts for literal in scan.literals(text)]
        if any(re.search(_IMPORTS_BY_NAME, text) for text in texts):
            literals.append(".py")

        # The folders from which it could go on to other files.
        starts = []
        if in_place:
            starts = self._folders_above(in_place[0])
            # Its own folder may lie outside the workspace, or among the contestants.
            own_folder = os.path.dirname(os.path.realpath(in_place[0]))
            yield from self._data_below(own_folder, literals)
        for name in _absolute_names(texts, literals):
            yield from self._starting_with(name)
            if os.path.isdir(name) and not _is_unsearched(name):
                starts.append(os.path.normpath(name))
        yield from self._reachable_from(starts, literals)

    def _reachable_from(self, starts: list[str], literals: list[str]) -> Iterator[str]:
        names = list(filter(_is_more_than_dots, map(_relative_part, literals)))
        for start in dict.fromkeys(starts):
            for name in names:
                yield from self._files_at(os.path.join(start, name))
        if any(
            files.is_within(self.folder, start) and _is_deep(start) for start in starts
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

    def _starting_with(self, prefix: str) -> Iterator[str]:
        """A program may add an extension or a number to a name."""
        if os.path.isdir(prefix):
            yield from self._files_at(prefix)
        elif _is_deep(prefix.rstrip("/")) and not _is_unsearched(prefix):
            folder, start = os.path.split(prefix)
            try:
                names = os.listdir(folder)
            except (OSError, ValueError):
                return
            for name in names:
                if name.startswith(start):
                    yield from self._files_at(os.path.join(folder, name))

    def _files_at(self, path: str) -> Iterator[str]:
        """Yields a file, or what is below a folder that does not hold the problem."""
        path = os.path.normpath(path)
        if _is_unsearched(path) and not files.is_within(path, self.top):
            return
        if os.path.isfile(path):
            yield path
        elif _is_deep_folder(path) and not files.is_within(self.folder, path):
            yield from self._walk(path)

    def _data_below(self, folder: str, literals: list[str]) -> Iterator[str]:
        """Yields what looks like data below a folder.

        Sources and reports change all the time, so they count only for a program that
        spells out their extension.
        """
        if folder != self.top and not _is_deep(folder):
            return
        ignored = tuple(
            extension
            for extension in (*self.source_extensions, *_REPORT_EXTENSIONS)
            if not _spells_extension(literals, extension)
        )
        for path in self._walk(folder, skip_others=True):
            if path in self.not_data or os.path.basename(path) in _SETTINGS_FILES:
                continue
            if not path.endswith(ignored) or self._is_own_table(path):
                yield path

    def _is_own_table(self, path: str) -> bool:
        """In the problem's own folder, a file such as a .json is data and no report."""
        in_own_folder = self.folder != self.top and files.is_within(path, self.folder)
        return in_own_folder and path.endswith(_REPORT_EXTENSIONS)

    def _walk(self, top: str, skip_others: bool = False) -> Iterator[str]:
        """Yields the files below a folder, if asked without other problems and tests.

        It yields folders too, so that MAX_WATCHED also ends a walk with few files.
        """
        for folder, subfolders, names in os.walk(top, followlinks=True):
            is_skipped = files.is_within_any(folder, self.internal) or (
                skip_others and self._holds_no_own_data(folder, names)
            )
            if is_skipped:
                subfolders.clear()
                continue
            subfolders[:] = filter(files.is_visible, subfolders)
            yield folder
            for name in names:
                if not name.startswith("."):
                    yield os.path.join(folder, name)

    def _holds_no_own_data(self, folder: str, names: list[str]) -> bool:
        if folder in self.not_data:
            return True
        is_project = not _PROJECT_MARKERS.isdisjoint(names)
        return is_project and not files.is_within(self.folder, folder)


def _with_files_in_key(program: Program, paths: Iterator[str]) -> Program:
    found = list(islice(paths, MAX_WATCHED + 1))
    if len(found) > MAX_WATCHED:
        return program._replace(key=key_of(program.key, _UNIQUE_TO_THIS_COMMAND))
    stamps = [stamp(path) for path in sorted(set(found)) if os.path.isfile(path)]
    if not stamps:
        return program
    return program._replace(key=key_of(program.key, stamps))


def _files_run_in_place(program: Program, source: Source) -> list[str]:
    """Returns a program's own files, if it runs where it lies and not from a copy.

    A command's own files are those that it names.
    """
    paths = [file.path for file in program.live_files]
    if not source.path:
        return paths
    return [path for path in paths if files.is_within(path, source.path)]


def _code_files(source: Source, extensions: Strings) -> list[str]:
    """Returns a source's files and helpers, less the libraries that name no data."""
    is_source_file = os.path.isfile(source.path) and source.path.endswith(extensions)
    if is_source_file and not source.command:
        paths = with_helpers(source.path, ReadPolicy(), source.helper_folder)
    else:
        paths = list(contents(source.path).values())
    return [
        path for path in paths if path != KIT and os.path.basename(path) != "testlib.h"
    ]


def _read_texts(paths: list[str]) -> list[str]:
    return [os.fsdecode(files.read(path, _MAX_SCANNED_BYTES)) for path in paths]


def _absolute_names(texts: list[str], literals: list[str]) -> list[str]:
    """Returns the absolute paths in some code, each up to where a value is filled in.

    The name of an environment variable stands for its value.
    """
    candidates = list(literals)
    for text in texts:
        candidates += re.findall(_UNQUOTED_PATH, text)
    candidates += [os.environ[name] for name in literals if name in os.environ]
    if any("home()" in text for text in texts):
        candidates.append("~")
    names = []
    for candidate in candidates:
        expanded = os.path.expanduser(os.path.expandvars(candidate))
        name = re.split(_PLACEHOLDER_START, expanded)[0]
        if name.startswith("/") and _is_more_than_dots(name):
            names.append(name)
    return list(dict.fromkeys(names))


def _relative_part(literal: str) -> str:
    """Returns "data/a.txt" for a string such as "{here}/data/a.txt"."""
    return literal.rpartition("}")[2].lstrip("/")


def _is_more_than_dots(name: str) -> bool:
    return bool(name.strip("./"))


def _spells_extension(literals: list[str], extension: str) -> bool:
    return any(
        literal.endswith(extension) or literal == extension[1:] for literal in literals
    )


def _is_deep(path: str) -> bool:
    """A folder as near the root as /tmp holds too much to be one program's data."""
    return path.count("/") > 1


def _is_deep_folder(path: str) -> bool:
    return _is_deep(path) and os.path.isdir(path)


def _is_unsearched(path: str) -> bool:
    return files.is_within_any(path, _UNSEARCHED_FOLDERS)
