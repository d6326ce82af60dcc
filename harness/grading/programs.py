"""Finds, among one person's files, the program for each problem."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import NamedTuple

from harness.build import languages
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import SnapshotFile, as_compiled, stamp, with_helpers
from harness.grading.marks import FileNote
from harness.grading.names import NameReader
from harness.grading.owners import CopiedFile, OwnedFile, copy_files, write_copy
from harness.model.problem import Problem
from harness.model.programs import Language, Source
from harness.model.task_types import OutputOnlyTask
from harness.store.digests import key_of

_MOST_LISTED = 5
_HEADERS = (".h", ".hh", ".hpp", ".hxx")
_SCRIPTS = (
    "build",
    "run",
)  # a folder with one of these may read whatever program it names
_ARCHIVES = (".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz")
# It goes on the page of each person who may be the owner, so it names neither the file nor the others.
_DISPUTED = "a file was left out because its name fits more than one person; put it in a folder named after its owner"


class PersonSolution(NamedTuple):
    """A person's solution to one problem."""

    source: Source
    file: str  # its path within the class
    digest: str  # equal for solutions that differ at most in their names and line ends


class PersonFiles(NamedTuple):
    """All that one person handed in."""

    entries: dict[str, PersonSolution]  # by problem
    unclear: dict[
        str, str
    ]  # why there is no entry, although there seems to be a solution
    unplaced: dict[
        str, str
    ]  # the same, where that is a source whose name does not tell
    notes: tuple[FileNote, ...]


def work_of(
    own: Sequence[OwnedFile],
    problems: Sequence[Problem],
    names: NameReader,
    known: Sequence[Language],
    folder: str,
) -> PersonFiles:
    """`folder` is new, and gets the copies."""
    certain = [each for each in own if not each.disputed]
    takes_outputs = any(
        isinstance(problem.task_type, OutputOnlyTask) for problem in problems
    )
    copies = copy_files(certain, f"{folder}/all", names, everything=takes_outputs)
    finder = _Finder(copies, names, known, folder)
    for problem in problems:
        finder.find(problem, is_sole=len(problems) == 1)
    graded = [problem.name for problem in problems]
    spellings = list(dict.fromkeys(each.person for each in certain))
    if finder.may_be_two_people:
        reason = (
            f"{' and '.join(spellings)} may be different people, since each has a program for the same problem; "
            "rename one, or keep one program"
        )
        return PersonFiles({}, dict.fromkeys(graded, reason), {}, ())
    unplaced = finder.unplaced(graded)
    notes = finder.notes + finder.left_over(graded)
    if len(spellings) > 1:
        notes.append(
            FileNote("", f"{' and '.join(spellings)} are taken for one person")
        )
    if any(each.late for each in certain):
        notes.append(FileNote("", "Canvas marks the work as late"))
    disputed = {
        each.problem for each in own if each.disputed
    }  # "" stands for any problem
    unclear = {
        name: _DISPUTED
        for name in graded
        if name not in finder.entries and disputed & {name, ""}
    }
    return PersonFiles(finder.entries, unclear | finder.unclear, unplaced, tuple(notes))


def _listed(copies: Sequence[CopiedFile]) -> str:
    return ", ".join(
        [
            *(copy.shown for copy in copies[:_MOST_LISTED]),
            *["..."] * (len(copies) > _MOST_LISTED),
        ]
    )


class _Finder:
    def __init__(
        self,
        copies: Sequence[CopiedFile],
        names: NameReader,
        known: Sequence[Language],
        folder: str,
    ) -> None:
        self.entries: dict[str, PersonSolution] = {}
        self.unclear: dict[str, str] = {}
        self.notes: list[FileNote] = []
        self.may_be_two_people = False
        self._names, self._known, self._folder, self._all = (
            names,
            known,
            folder,
            f"{folder}/all",
        )
        self._copies = {
            copy.name if copy.data is not None else f"/{n}": copy
            for n, copy in enumerate(copies)
        }
        self._problems = {copy: self._problems_of(copy) for copy in copies}
        self._accounted: set[CopiedFile] = set()
        self._needs: dict[CopiedFile, list[CopiedFile]] = {}

    def _problems_of(self, copy: CopiedFile) -> list[str]:
        """The innermost name that has a problem's in it decides."""
        *folders, name = copy.owned.parts
        if copy.owned.problem:
            return [copy.owned.problem]
        return next(
            filter(
                None,
                map(
                    self._names.problems_in,
                    (self._names.stem(name), *reversed(folders)),
                ),
            ),
            [],
        )

    def find(self, problem: Problem, is_sole: bool) -> None:
        name = problem.name
        named = [
            copy for copy, problems in self._problems.items() if problems == [name]
        ]
        unnamed = [copy for copy, problems in self._problems.items() if not problems]
        meant = named + unnamed * is_sole
        graders = {
            file for grader in problem.overlay.graders for file, _ in grader.files
        }
        sources = [copy for copy in meant if copy.is_source]
        sources = [
            copy for copy in sources if os.path.basename(copy.name) not in graders
        ] or sources
        # Whatever could not be opened may hold a solution to any problem.
        closed = [
            copy
            for copy in unnamed
            if not copy.is_source and (copy.fault or copy.name.endswith(_ARCHIVES))
        ]
        if sources:
            self._choose(problem, sources)
        elif isinstance(problem.task_type, OutputOnlyTask) and any(
            copy.data is not None for copy in meant
        ):
            outputs = [copy for copy in meant if copy.data is not None]
            self._enter(
                problem,
                Source(self._gathered(outputs)),
                os.path.dirname(outputs[0].shown),
                outputs,
            )
        elif others := meant or closed:
            fault = others[0].fault or "config.yaml has no language for it"
            self._give_up(problem, others, f"{others[0].shown}: {fault}")

    def _choose(self, problem: Problem, sources: list[CopiedFile]) -> None:
        helpers = {helper for copy in sources for helper in self._needed_by(copy)}
        starts = [copy for copy in sources if copy.fault or self._can_start(copy)]
        programs = [copy for copy in starts if copy not in helpers] or starts or sources
        if (
            len({copy.owned.person for copy in programs}) > 1
        ):  # as with the folders Li and li
            self.may_be_two_people = True
        chosen = [
            copy for copy in programs if self._is_called_so(copy, problem)
        ] or programs
        if len(chosen) > 1:
            return self._give_up(
                problem,
                sources,
                f"{len(chosen)} programs could be the solution: {_listed(chosen)}",
            )
        (main,) = chosen
        if main.fault:
            return self._give_up(problem, sources, f"{main.shown}: {main.fault}")
        language = self._language(main)
        units = self._units(main, language, sources)
        used = list(
            dict.fromkeys(
                each for unit in units for each in (unit, *self._needed_by(unit))
            )
        )
        if len(units) == 1:
            source = Source(f"{self._all}/{main.name}", only=self._all)
        else:
            entry = (
                languages.java_classes(main.name, self._text(main))[1]
                if _has_classes(language)
                else ""
            )
            source = Source(self._gathered(used), language=language.name, entry=entry)
        if passed_over := [copy for copy in sources if copy not in used]:
            self.notes.append(
                FileNote(
                    problem.name, f"judged {main.shown}, and not {_listed(passed_over)}"
                )
            )
        if (
            not main.owned.parts[-1]
            .lower()
            .endswith(os.path.splitext(main.name)[1].lower())
        ):
            self.notes.append(
                FileNote(problem.name, f"judged {main.shown} as {language.name}")
            )
        self._accounted.update(sources)
        return self._enter(problem, source, main.shown, used)

    def _is_called_so(self, copy: CopiedFile, problem: Problem) -> bool:
        stem = self._names.stem(copy.owned.parts[-1])
        return stem.lower() in (
            "main",
            "__main__",
        ) or problem.name in self._names.problems_in(stem)

    def _units(
        self, main: CopiedFile, language: Language, sources: list[CopiedFile]
    ) -> list[CopiedFile]:
        """The sources that a compiler must be given: the main one, and those that it would not find by itself."""
        units = [main]
        if "{sources}" not in language.build or languages.is_interpreted(language):
            return units
        others = [
            copy
            for copy in self._copies.values()
            if copy.is_source
            and not copy.fault
            and copy.name.endswith(language.extensions)
            if copy in sources or not self._problems[copy]
        ]
        is_project = self._names.stem(main.owned.parts[-1]).lower() == "main"
        for unit in units:
            included = [each for known in units for each in self._needed_by(known)]
            text = b"\n".join(map(self._text, (unit, *self._needed_by(unit))))
            for copy in (
                copy for copy in others if copy not in units and copy not in included
            ):
                stem = os.fsencode(self._names.stem(os.path.basename(copy.name)))
                is_named = re.search(rb"\b%s\b" % re.escape(stem), text)
                is_beside = is_project and os.path.dirname(
                    copy.name
                ) == os.path.dirname(main.name)
                if self._can_start(
                    copy
                ):  # a class may have a main of its own, to test it
                    units += (
                        [copy]
                        if is_named
                        and _has_classes(language)
                        and stem.lower() != b"main"
                        else []
                    )
                elif is_named or is_beside:
                    units.append(copy)
        return units

    def _needed_by(self, copy: CopiedFile) -> list[CopiedFile]:
        """The headers and modules of a source."""
        if copy not in self._needs:
            read_policy = ReadPolicy(confined=True, only=self._all)
            paths = (
                []
                if copy.data is None
                else with_helpers(f"{self._all}/{copy.name}", read_policy)[1:]
            )
            found = (
                self._copies.get(os.path.relpath(path, self._all)) for path in paths
            )
            self._needs[copy] = [each for each in found if each and each != copy]
        return self._needs[copy]

    def _text(self, copy: CopiedFile) -> bytes:
        path = f"{self._all}/{copy.name}"
        return as_compiled(
            SnapshotFile(path, copy.data or b"", stamp(path)),
            path,
            languages.extensions(self._known),
            (),
        )

    def _language(self, copy: CopiedFile) -> Language:
        return next(
            language
            for language in self._known
            if copy.name.endswith(language.extensions)
        )

    def _can_start(self, copy: CopiedFile) -> bool:
        return bool(
            languages.separate_programs({copy.name: self._text(copy)}, self._known)
        )

    def _gathered(self, used: Sequence[CopiedFile]) -> str:
        """A folder with these files alone."""
        folder = f"{self._folder}/{len(self.entries)}"
        top = os.path.commonpath([os.path.dirname(copy.name) for copy in used])
        for copy in used:
            if (name := os.path.relpath(copy.name, top)) not in _SCRIPTS:
                write_copy(folder, copy._replace(name=name))
        return folder

    def _enter(
        self, problem: Problem, source: Source, file: str, used: Sequence[CopiedFile]
    ) -> None:
        texts = (self._text(copy).removeprefix(BOM_UTF8).rstrip() for copy in used)
        digest = key_of(
            sorted([line.rstrip() for line in text.splitlines()] for text in texts)
        )
        source = source._replace(
            overlay=problem.overlay, only=source.only or source.path
        )
        self.entries[problem.name] = PersonSolution(source, file, digest)
        self._accounted.update(used)

    def _give_up(
        self, problem: Problem, copies: Sequence[CopiedFile], reason: str
    ) -> None:
        self.unclear[problem.name] = reason
        self._accounted.update(copies)

    def unplaced(self, graded: Sequence[str]) -> dict[str, str]:
        """Whoever handed in tile_gmae.py, or nothing but homework.py, has not left the problem out."""
        lacking = [
            name
            for name in graded
            if name not in self.entries and name not in self.unclear
        ]
        spare = [
            copy
            for copy in self._problems
            if copy.is_source and copy not in self._accounted
        ]
        meant = {
            copy: self._problems[copy] or self._misspelt_by(copy) for copy in spare
        }
        if len(lacking) == len(graded) and not any(meant.values()):
            meant = dict.fromkeys(spare, lacking)
        reasons = {}
        for name in lacking:
            if copies := [copy for copy in spare if name in meant[copy]]:
                reasons[name] = (
                    f"{_listed(copies)} may be for it; if so, name the file after the problem"
                )
                self._accounted.update(copies)
        return reasons

    def _misspelt_by(self, copy: CopiedFile) -> list[str]:
        *folders, name = copy.owned.parts
        return [
            problem
            for part in (self._names.stem(name), *folders)
            for problem in self._names.misspelt_in(part)
        ]

    def left_over(self, graded: Sequence[str]) -> list[FileNote]:
        """Of the files that are no part of a solution, those that a teacher would want to hear of."""
        is_short = len(self.entries) < len(graded)
        reasons: dict[str, list[CopiedFile]] = {}
        for copy, problems in self._problems.items():
            if copy in self._accounted or (
                problems and not set(problems) & set(graded)
            ):
                continue
            if copy.fault:
                reasons.setdefault(copy.fault, []).append(copy)
            elif copy.is_source:
                reason = (
                    f"the name fits {' and '.join(problems)}"
                    if problems
                    else "the name fits no problem"
                )
                reasons.setdefault(reason, []).append(copy)
            elif is_short and not problems and not copy.name.endswith(_HEADERS):
                reasons.setdefault("no source file", []).append(copy)
        return [
            FileNote("", f"left out {_listed(copies)}: {reason}")
            for reason, copies in reasons.items()
        ]


def _has_classes(language: Language) -> bool:
    """Any of its files may have a main function."""
    return any("{class}" in word for word in language.run)
