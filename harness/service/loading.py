"""Makes problems and sources of what jobs say. What a job writes out becomes files in the session's folder."""

import os
import shutil
import weakref
from functools import lru_cache

from harness import files
from harness.build import languages, scan
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import with_helpers
from harness.errors import JudgeError, UsageError, attempt
from harness.formats import packages
from harness.formats.loose.load import LIMITS, ProblemFlags, load_loose
from harness.formats.loose.samples import samples_in
from harness.judging.options import nothing_selected
from harness.judging.screening import screened
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import FolderOrigin, Problem, Scoring
from harness.model.programs import Source
from harness.model.task_types import (
    RECOGNISED,
    BatchTask,
    InteractiveTask,
    JuryProgram,
    TaskType,
)
from harness.model.test_set import Case, CaseRef, Group, Points, StoredData, TestSet
from harness.service.jobs import InlineProblem, JobProgram
from harness.store.digests import digest, key_of
from harness.text import decode

# Gives a jury program that came as text the files that it would find if it lay beside the jobs.


def copy_headers(
    source: str, text: bytes, home: str, mirror: str, read_policy: ReadPolicy
) -> None:
    """Copies what a source names in `home`, and what that names in turn.

    `mirror` stands for the root folder, so that a name with .. in it leads to its copy too.
    """
    read_policy = read_policy._replace(home=os.path.realpath(home))
    for name in scan.named_files(source, decode(text)):
        path = os.path.normpath(os.path.join(home, name))
        if (
            os.path.isabs(name)
            or not os.path.isfile(path)
            or not read_policy.admits(path, source)
        ):
            continue
        for header in with_helpers(path, read_policy):
            copy = mirror + header
            if not os.path.exists(copy):
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copyfile(header, copy)


_GROUP = "tests"
_INLINE_PROBLEMS_KEPT = 128


class LoadedProblem:
    """A problem, whose files stay for as long as this is held."""

    def __init__(self, problem: Problem, folder: str = "") -> None:
        self.problem = problem
        if folder:
            weakref.finalize(self, files.remove_folder, folder)


class JobLoader:
    def __init__(self, session: Session, home: str) -> None:
        """A relative path is looked for in `home`, and then in the current folder."""
        self._session, self._home = session, home
        self._named: dict[str, LoadedProblem | UsageError | JudgeError] = {}
        self._inline: dict[str, LoadedProblem] = {}  # the least recently used first
        self._key_of = lru_cache(maxsize=1)(
            key_of
        )  # the jobs of one problem tend to come in a row

    def problem(self, given: str | InlineProblem) -> LoadedProblem:
        if isinstance(given, InlineProblem):
            key = self._key_of(given)
            self._inline[key] = loaded = self._inline.pop(
                key, None
            ) or self._written_out(given)
            if len(self._inline) > _INLINE_PROBLEMS_KEPT:
                del self._inline[next(iter(self._inline))]
            return loaded
        if given not in self._named:
            name = self._name_or_path(given)
            if name not in self._named:
                self._named[name] = attempt(self._load, name)
            self._named[given] = self._named[name]
        if isinstance(found := self._named[given], Exception):
            raise type(found)(str(found))
        return found

    def solution(self, code: JobProgram, problem: Problem) -> Source:
        """Text gets a folder of its own, `only`, which is the caller's to remove."""
        folder = f"{self._session.folder}/solutions/{files.unique_name('')}"
        source = self._source(code, folder, "solution")
        return source._replace(
            overlay=problem.overlay, only="" if code.path else folder
        )

    def _find(self, path: str) -> str:
        beside = os.path.join(self._home, os.path.expanduser(path))
        return os.path.abspath(
            path if os.path.exists(path) and not os.path.exists(beside) else beside
        )

    def _name_or_path(self, given: str) -> str:
        path = self._find(given)
        is_path = os.path.exists(path) and (
            packages.detect(path) or not self._session.loader.knows_problem(given)
        )
        return path if is_path else given

    def _load(self, name: str) -> LoadedProblem:
        session = self._session
        if session.loader.holds_samples(name):
            problem = session.loader.adopt(
                load_loose(ProblemFlags(tests=name), samples_in(name, session.store))
            )
        else:
            problem = session.loader.load(name)
        if not problem.tests.cases:
            raise nothing_selected([problem], session.options)
        problem = with_time_limit(session, problem)
        for note in problem.notes:
            session.progress.note(f"{problem.name}: {note}")
        return LoadedProblem(problem)

    def _written_out(self, given: InlineProblem) -> LoadedProblem:
        folder = f"{self._session.folder}/problems/{files.unique_name('')}"
        cases = {
            name: Case(
                name,
                StoredData(f"{folder}/{number}.in"),
                StoredData(f"{folder}/{number}.ans"),
            )
            for number, (name, _, _) in enumerate(given.cases)
        }
        refs = tuple(CaseRef(name=name, group=_GROUP, case=name) for name in cases)
        problem = Problem(
            name=given.name,
            title=given.name,
            origin=FolderOrigin(folder),
            limits=LIMITS._replace(
                time_s=given.time_s or LIMITS.time_s,
                memory_mb=given.memory_mb or LIMITS.memory_mb,
            ),
            task_type=self._protocol(given),
            tests=TestSet(
                cases,
                Group(
                    "",
                    Points(0, "pass-fail"),
                    (Group(_GROUP, Points(0, "pass-fail"), refs),),
                ),
            ),
            scoring=Scoring(scored=False),
            private=tuple(
                self._find(code.path)
                for code in (given.checker, given.interactor)
                if code and code.path
            ),
        )
        os.makedirs(folder)
        for number, case in enumerate(given.cases):
            _write(f"{folder}/{number}.in", _as_lines(case.input))
            _write(f"{folder}/{number}.ans", _as_lines(case.answer))
        loaded = LoadedProblem(self._session.loader.adopt(problem), folder)
        screened(self._session, loaded.problem, cases.values())
        return loaded

    def _protocol(self, given: InlineProblem) -> TaskType:
        def jury_program(code: JobProgram, role: str) -> JuryProgram:
            # Problems that share a program's text share its file, and so its build.
            mirror = f"{self._session.folder}/jury/{digest([code.text])}"
            source = self._source(code, os.path.normpath(mirror + self._home), role)
            if not code.path:
                copy_headers(
                    source.path,
                    code.text,
                    self._home,
                    mirror,
                    self._session.read_rules.policy(for_jury=True),
                )
            return JuryProgram(
                source._replace(home=self._home), given.convention or RECOGNISED
            )

        checkers = (jury_program(given.checker, "checker"),) if given.checker else ()
        if given.interactor:
            return InteractiveTask(
                jury_program(given.interactor, "interactor"), checkers
            )
        tolerance = (
            ()
            if given.tolerance is None
            else ("float_tolerance", repr(given.tolerance))
        )
        return BatchTask(checkers, compare=("case_sensitive", *tolerance))

    def _source(self, code: JobProgram, folder: str, stem: str) -> Source:
        if code.path:
            if not os.path.exists(path := self._find(code.path)):
                raise UsageError(f"{stem}: {files.shown(path)}: no such file")
            return Source(path, language=code.language)
        language = languages.named(code.language, self._session.config.languages)
        path = f"{folder}/{stem}{next(iter(languages.endings(language)), '')}"
        if not os.path.exists(path):
            os.makedirs(folder, exist_ok=True)
            _write(path, code.text)
        return Source(path, language=language.name)


def _as_lines(text: bytes) -> bytes:
    """Blanks and empty lines stay, since nobody leaves them in a string by accident."""
    text = text.replace(b"\r\n", b"\n")
    return text + b"\n" if text and not text.endswith(b"\n") else text


def _write(path: str, data: bytes) -> None:
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        error.filename = path  # so that a full disk can be named
        raise
