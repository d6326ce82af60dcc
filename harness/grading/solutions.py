"""Finds, among one person's files, the solution to each problem."""

import os
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Sequence

from harness.build import languages
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import SnapshotFile, as_compiled, stamp, with_helpers
from harness.grading.copies import CopiedFile, copy_files, write_copy
from harness.grading.marks import FileNote
from harness.grading.names import NameReader
from harness.grading.owners import OwnedFile
from harness.model.problem import Problem
from harness.model.programs import Language, Source
from harness.model.task_types import OutputOnlyTask
from harness.records import NamedTuple
from harness.store.digests import key_of

_MAX_FILES_LISTED = 5
_HEADER_EXTENSIONS = (".h", ".hh", ".hpp", ".hxx")
_ARCHIVE_EXTENSIONS = (".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz")
# These are left out: a folder with one of them may read whatever program it names.
_BUILD_SCRIPTS = ("build", "run")
# It goes on the page of each person who may be the owner, so it names neither the file
# nor the others.
_DISPUTED = (
    "a file was left out because its name fits more than one person; put it in a "
    "folder named after its owner"
)


class PersonSolution(NamedTuple):
    """A person's solution to one problem."""

    source: Source
    file: str  # its path within the class
    digest: str  # equal for solutions that differ at most in names and line ends


class PersonWork(NamedTuple):
    """What was found in one person's files. Each mapping is by problem."""

    solutions: dict[str, PersonSolution]
    unclear: dict[str, str]  # why there is no solution, although files are meant for it
    misnamed: dict[str, str]  # the same, where a source's name does not quite say so
    notes: tuple[FileNote, ...]


def find_solutions(
    own: Sequence[OwnedFile],
    problems: Sequence[Problem],
    names: NameReader,
    known_languages: Sequence[Language],
    folder: str,
) -> PersonWork:
    """Copies a person's files into a new folder, and finds the solutions among them."""
    certain = [owned for owned in own if not owned.disputed]
    takes_outputs = any(
        isinstance(problem.task_type, OutputOnlyTask) for problem in problems
    )
    copies = copy_files(certain, f"{folder}/all", names, everything=takes_outputs)
    finder = _SolutionFinder(copies, names, known_languages, folder)
    for problem in problems:
        finder.find(problem, is_sole_problem=len(problems) == 1)

    graded = [problem.name for problem in problems]
    spellings = list(dict.fromkeys(owned.person for owned in certain))
    if finder.may_be_two_people:
        reason = (
            f"{' and '.join(spellings)} may be different people, since each has a "
            "program for the same problem; rename one, or keep one program"
        )
        unclear = dict.fromkeys(graded, reason)
        return PersonWork(solutions={}, unclear=unclear, misnamed={}, notes=())

    misnamed = finder.find_misnamed(graded)
    notes = finder.notes + finder.notes_on_unused(graded)
    if len(spellings) > 1:
        notes.append(
            FileNote("", f"{' and '.join(spellings)} are taken for one person")
        )
    if any(owned.late for owned in certain):
        notes.append(FileNote("", "Canvas marks the work as late"))

    unclear = dict(finder.unclear)
    disputed = {owned.problem for owned in own if owned.disputed}
    for name in graded:
        # A disputed file with no problem of its own could be for any.
        if name not in finder.solutions and (name in disputed or "" in disputed):
            unclear.setdefault(name, _DISPUTED)
    return PersonWork(finder.solutions, unclear, misnamed, tuple(notes))


class _SolutionFinder:
    """Picks one person's solutions, and keeps track of the files that none uses."""

    def __init__(
        self,
        copies: Sequence[CopiedFile],
        names: NameReader,
        known_languages: Sequence[Language],
        folder: str,
    ) -> None:
        self.solutions: dict[str, PersonSolution] = {}
        self.unclear: dict[str, str] = {}
        self.notes: list[FileNote] = []
        self.may_be_two_people = False
        self._copies = copies
        self._names = names
        self._folder = folder
        self._code = _SourceReader(copies, known_languages, f"{folder}/all")
        self._problems_of = {copy: self._named_problems(copy) for copy in copies}
        # The files that a solution uses, or that a reason or a note has named.
        self._accounted_for: set[CopiedFile] = set()

    def find(self, problem: Problem, is_sole_problem: bool) -> None:
        """Records the solution to a problem, or why it is unclear, or nothing."""
        unnamed = self._named_after([])
        meant = self._named_after([problem.name])
        if is_sole_problem:
            meant += unnamed
        sources = _without_graders([copy for copy in meant if copy.is_source], problem)
        if sources:
            self._choose_program(problem, sources)
            return

        outputs = [copy for copy in meant if copy.data is not None]
        if outputs and isinstance(problem.task_type, OutputOnlyTask):
            folder = self._gather(outputs)
            class_path = os.path.dirname(outputs[0].class_path)
            self._record(
                problem, Source(folder, owner_folder=folder), class_path, outputs
            )
            return

        # Whatever could not be opened may hold a solution to any problem.
        unusable = meant or list(filter(_is_unopened, unnamed))
        if unusable:
            fault = unusable[0].fault or "config.yaml has no language for it"
            self._give_up(problem, unusable, f"{unusable[0].class_path}: {fault}")

    def find_misnamed(self, graded: Sequence[str]) -> dict[str, str]:
        """Finds the problems without a solution that an unused source may be for.

        Whoever handed in tile_gmae.py, or nothing but homework.py, has not left the
        problem out.
        """
        unsolved = [
            name
            for name in graded
            if name not in self.solutions and name not in self.unclear
        ]
        unused = [copy for copy in self._unaccounted() if copy.is_source]
        may_be_for = {
            copy: self._problems_of[copy] or self._misspelt_problems(copy)
            for copy in unused
        }
        if len(unsolved) == len(graded) and not any(may_be_for.values()):
            may_be_for = dict.fromkeys(unused, unsolved)

        reasons = {}
        for name in unsolved:
            candidates = [copy for copy in unused if name in may_be_for[copy]]
            if candidates:
                reasons[name] = (
                    f"{_list_files(candidates)} may be for it; if so, name the file "
                    "after the problem"
                )
                self._accounted_for.update(candidates)
        return reasons

    def notes_on_unused(self, graded: Sequence[str]) -> list[FileNote]:
        """Lists those unused files that a teacher would want to hear of."""
        lacks_solution = len(self.solutions) < len(graded)
        by_reason: dict[str, list[CopiedFile]] = defaultdict(list)
        for copy in self._unaccounted():
            problems = self._problems_of[copy]
            if problems and set(problems).isdisjoint(graded):
                continue
            is_header = copy.name.endswith(_HEADER_EXTENSIONS)
            if copy.fault:
                by_reason[copy.fault].append(copy)
            elif copy.is_source:
                fits = " and ".join(problems) or "no problem"
                by_reason[f"the name fits {fits}"].append(copy)
            elif lacks_solution and not problems and not is_header:
                by_reason["no source file"].append(copy)
        return [
            FileNote("", f"left out {_list_files(copies)}: {reason}")
            for reason, copies in by_reason.items()
        ]

    def _unaccounted(self) -> list[CopiedFile]:
        return [copy for copy in self._copies if copy not in self._accounted_for]

    def _named_after(self, problems: list[str]) -> list[CopiedFile]:
        return [copy for copy in self._copies if self._problems_of[copy] == problems]

    def _stem(self, copy: CopiedFile) -> str:
        return self._names.stem(copy.owned.parts[-1])

    def _named_problems(self, copy: CopiedFile) -> list[str]:
        """The innermost name that has a problem's in it decides."""
        if copy.owned.problem:
            return [copy.owned.problem]
        folders = copy.owned.parts[:-1]
        for name in (self._stem(copy), *reversed(folders)):
            problems = self._names.problems_in(name)
            if problems:
                return problems
        return []

    def _misspelt_problems(self, copy: CopiedFile) -> list[str]:
        problems = []
        for name in (self._stem(copy), *copy.owned.parts[:-1]):
            problems += self._names.problems_resembling(name)
        return problems

    def _choose_program(self, problem: Problem, sources: list[CopiedFile]) -> None:
        programs = self._code.programs_among(sources)
        if len({copy.owned.person for copy in programs}) > 1:
            self.may_be_two_people = True  # as with the folders Li and li
        preferred = [copy for copy in programs if self._has_main_name(copy, problem)]
        candidates = preferred or programs
        main = candidates[0]
        if len(candidates) > 1:
            reason = (
                f"{len(candidates)} programs could be the solution: "
                + _list_files(candidates)
            )
            self._give_up(problem, sources, reason)
        elif main.fault:
            self._give_up(problem, sources, f"{main.class_path}: {main.fault}")
        else:
            self._record_program(problem, main, sources)

    def _has_main_name(self, copy: CopiedFile, problem: Problem) -> bool:
        stem = self._stem(copy)
        if stem.lower() in ("main", "__main__"):
            return True
        return problem.name in self._names.problems_in(stem)

    def _record_program(
        self, problem: Problem, main: CopiedFile, sources: list[CopiedFile]
    ) -> None:
        language = self._code.language_of(main)
        units = self._compilation_units(main, language, sources)
        used = self._code.with_helpers(units)
        if len(units) == 1:
            source = Source(self._code.path_of(main), owner_folder=self._code.folder)
        else:
            entry = ""
            if languages.runs_a_class(language):
                entry = languages.java_classes(main.name, self._code.text(main)).main
            folder = self._gather(used)
            source = Source(
                folder, language=language.name, entry=entry, owner_folder=folder
            )
        self._record(problem, source, main.class_path, used)

        self._accounted_for.update(sources)
        passed_over = [copy for copy in sources if copy not in used]
        if passed_over:
            text = f"judged {main.class_path}, and not {_list_files(passed_over)}"
            self.notes.append(FileNote(problem.name, text))
        extension = os.path.splitext(main.name)[1]
        if not main.owned.parts[-1].lower().endswith(extension.lower()):
            text = f"judged {main.class_path} as {language.name}"
            self.notes.append(FileNote(problem.name, text))

    def _compilation_units(
        self, main: CopiedFile, language: Language, sources: list[CopiedFile]
    ) -> list[CopiedFile]:
        """Returns the main source, and those that a compiler would not find itself."""
        units = [main]
        if "{sources}" not in language.build or languages.is_interpreted(language):
            return units
        candidates = [
            copy
            for copy in self._copies
            if copy.is_source
            and not copy.fault
            and copy.name.endswith(language.extensions)
            and (copy in sources or not self._problems_of[copy])
        ]
        for unit in units:  # the list grows, so that each new unit is searched too
            already_used = self._code.with_helpers(units)
            text = b"\n".join(map(self._code.text, self._code.with_helpers([unit])))
            for copy in candidates:
                if copy in already_used:
                    continue
                if self._belongs_to_program(copy, main, text, language):
                    units.append(copy)
        return units

    def _belongs_to_program(
        self, copy: CopiedFile, main: CopiedFile, text: bytes, language: Language
    ) -> bool:
        """`text` is some of the program's code, which may name the source."""
        stem = os.fsencode(self._names.stem(os.path.basename(copy.name)))
        is_named = bool(re.search(rb"\b%s\b" % re.escape(stem), text))
        if self._code.can_start(copy):
            # A class may have a main method of its own, to test it.
            is_class = languages.runs_a_class(language) and stem.lower() != b"main"
            return is_named and is_class
        is_beside = os.path.dirname(copy.name) == os.path.dirname(main.name)
        return is_named or (is_beside and self._stem(main).lower() == "main")

    def _gather(self, used: Sequence[CopiedFile]) -> str:
        """Makes a folder with only these files."""
        folder = f"{self._folder}/{len(self.solutions)}"
        top = os.path.commonpath([os.path.dirname(copy.name) for copy in used])
        for copy in used:
            name = os.path.relpath(copy.name, top)
            if name not in _BUILD_SCRIPTS:
                write_copy(folder, copy._replace(name=name))
        return folder

    def _record(
        self,
        problem: Problem,
        source: Source,
        class_path: str,
        used: Sequence[CopiedFile],
    ) -> None:
        contents = [_trimmed_lines(self._code.text(copy)) for copy in used]
        self.solutions[problem.name] = PersonSolution(
            source=source._replace(overlay=problem.overlay),
            file=class_path,
            digest=key_of(sorted(contents)),
        )
        self._accounted_for.update(used)

    def _give_up(
        self, problem: Problem, copies: Sequence[CopiedFile], reason: str
    ) -> None:
        self.unclear[problem.name] = reason
        self._accounted_for.update(copies)


class _SourceReader:
    """Answers questions about the code in one person's folder of copies."""

    def __init__(
        self,
        copies: Sequence[CopiedFile],
        known_languages: Sequence[Language],
        folder: str,
    ) -> None:
        self.folder = folder
        self._languages = known_languages
        self._by_name = {copy.name: copy for copy in copies if copy.data is not None}
        self._helpers: dict[CopiedFile, list[CopiedFile]] = {}

    def path_of(self, copy: CopiedFile) -> str:
        """Returns where a copy lies."""
        return f"{self.folder}/{copy.name}"

    def text(self, copy: CopiedFile) -> bytes:
        """Returns a file as a compiler would get it."""
        path = self.path_of(copy)
        file = SnapshotFile(path, copy.data or b"", stamp(path))
        extensions = languages.extensions(self._languages)
        return as_compiled(file, path, extensions, constants=())

    def language_of(self, source: CopiedFile) -> Language:
        """Returns the language that a source's extension stands for."""
        return next(
            language
            for language in self._languages
            if source.name.endswith(language.extensions)
        )

    def can_start(self, source: CopiedFile) -> bool:
        """Tells whether a source is a script, or has a main function."""
        alone = {source.name: self.text(source)}
        return bool(languages.separate_programs(alone, self._languages))

    def programs_among(self, sources: list[CopiedFile]) -> list[CopiedFile]:
        """Returns the sources that could be a program's main file, and never none."""
        helpers = {helper for copy in sources for helper in self._helpers_of(copy)}
        startable = [copy for copy in sources if copy.fault or self.can_start(copy)]
        independent = [copy for copy in startable if copy not in helpers]
        return independent or startable or sources

    def with_helpers(self, sources: Sequence[CopiedFile]) -> list[CopiedFile]:
        """Returns some sources, each followed by its headers and modules."""
        found = []
        for source in sources:
            found += [source, *self._helpers_of(source)]
        return list(dict.fromkeys(found))

    def _helpers_of(self, source: CopiedFile) -> list[CopiedFile]:
        if source.data is None:
            return []
        if source not in self._helpers:
            read_policy = ReadPolicy(confined=True, owner_folder=self.folder)
            paths = with_helpers(self.path_of(source), read_policy)
            names = [os.path.relpath(path, self.folder) for path in paths]
            self._helpers[source] = [
                self._by_name[name]
                for name in names
                if name in self._by_name and name != source.name
            ]
        return self._helpers[source]


def _without_graders(sources: list[CopiedFile], problem: Problem) -> list[CopiedFile]:
    """Drops a person's copies of the problem's graders, unless nothing is left."""
    graders = {name for grader in problem.overlay.graders for name, _ in grader.files}
    own = [copy for copy in sources if os.path.basename(copy.name) not in graders]
    return own or sources


def _is_unopened(copy: CopiedFile) -> bool:
    if copy.is_source:
        return False
    return bool(copy.fault) or copy.name.endswith(_ARCHIVE_EXTENSIONS)


def _trimmed_lines(text: bytes) -> list[bytes]:
    lines = text.removeprefix(BOM_UTF8).rstrip().splitlines()
    return [line.rstrip() for line in lines]


def _list_files(copies: Sequence[CopiedFile]) -> str:
    paths = [copy.class_path for copy in copies[:_MAX_FILES_LISTED]]
    if len(copies) > _MAX_FILES_LISTED:
        paths.append("...")
    return ", ".join(paths)
