"""Makes problems and sources of what jobs say.

What a job writes out inline becomes files in the session's folder.
"""

import os
import shutil
import weakref
from collections import OrderedDict
from collections.abc import Mapping
from functools import lru_cache

from harness import files
from harness.build import languages, scan
from harness.build.snapshot import with_helpers
from harness.errors import JudgeError, MachineFault, UsageError, attempt, suggest
from harness.formats import packages
from harness.formats.loose.load import (
    DEFAULT_LIMITS,
    ProblemFlags,
    compare_flags,
    load_loose,
)
from harness.formats.loose.samples import samples_in
from harness.judging.options import nothing_selected
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import FolderOrigin, Problem, Scoring
from harness.model.programs import Source
from harness.model.task_types import (
    AUTO_DETECT,
    BatchTask,
    InteractiveTask,
    JuryProgram,
    TaskType,
)
from harness.model.test_set import Case, CaseRef, Group, Points, StoredData, TestSet
from harness.service.jobs import InlineProblem, JobProgram
from harness.store.digests import digest, key_of
from harness.text import clip, decode

_GROUP = "tests"
_SHARED_WITH_CLIENTS = "testlib.h"
_INLINE_PROBLEMS_KEPT = 128


class LoadedProblem:
    """A problem whose temporary `folder`, if any, stays for as long as this is held."""

    def __init__(self, problem: Problem, folder: str = "") -> None:
        self.problem = problem
        if folder:
            weakref.finalize(self, files.remove_folder, folder)


class JobLoader:
    """Loads the problems and solutions of jobs. A problem is loaded once for many."""

    def __init__(
        self, session: Session, home: str, served: Mapping[str, str] | None = None
    ) -> None:
        """A relative path is looked for in `home`, and then in the current folder.

        With `served`, the jobs come from a server's clients. They may name only its
        keys, each of which stands for a problem's path or its name in the workspace.
        Their jury programs are confined as solutions are.
        """
        self._session = session
        self._home = home
        self._served = served
        self._named: dict[str, LoadedProblem | UsageError | JudgeError] = {}
        # By content. The least recently used comes first.
        self._inline: OrderedDict[str, LoadedProblem] = OrderedDict()
        # The jobs of one problem tend to come in a row.
        self._key_of = lru_cache(maxsize=1)(key_of)

    def problem(self, given: str | InlineProblem) -> LoadedProblem:
        """The problem that a job names, or writes out."""
        if isinstance(given, InlineProblem):
            return self._inline_problem(given)
        if self._served is None:
            return self._named_problem(given)
        if given not in self._served:
            hint = suggest(given, self._served)
            raise UsageError(f"no problem '{clip(given, 40)}' is served; {hint}")
        return self._named_problem(self._served[given])

    def is_loaded(self, given: str) -> bool:
        """Whether `problem` would answer at once for a problem of this name."""
        if self._served is None:
            return given in self._named
        return given not in self._served or self._served[given] in self._named

    def solution(self, program: JobProgram, problem: Problem) -> Source:
        """The source of a job's solution.

        Text gets a new `Source.owner_folder`, which is the caller's to remove.
        """
        folder = f"{self._session.folder}/solutions/{files.unique_name('')}"
        source = self._source(program, folder, "solution")
        if not program.path:
            source = source._replace(owner_folder=folder)
        return source._replace(overlay=problem.overlay)

    def _named_problem(self, given: str) -> LoadedProblem:
        if given not in self._named:
            name = self._name_or_path(given)
            if name not in self._named:
                outcome = attempt(self._load, name)
                if isinstance(outcome, MachineFault):
                    raise outcome  # the next job may fare better
                self._named[name] = outcome
            self._named[given] = self._named[name]
        loaded = self._named[given]
        if isinstance(loaded, Exception):
            raise type(loaded)(str(loaded))  # a copy, so that no frames pile up in it
        return loaded

    def _name_or_path(self, given: str) -> str:
        """A package's path wins over the workspace's names, and other paths lose."""
        path = self._find(given)
        if not os.path.exists(path):
            return given
        if packages.looks_like_package(path) or not self._session.loader.knows_problem(
            given
        ):
            return path
        return given

    def _load(self, name: str) -> LoadedProblem:
        session = self._session
        if session.loader.holds_samples(name):
            samples = samples_in(name, session.store)
            loose = load_loose(ProblemFlags(tests=name), samples)
            problem = session.loader.adopt(loose)
        else:
            problem = session.loader.load(name)
        if not problem.tests.cases:
            raise nothing_selected([problem], session.options)
        problem = with_time_limit(session, problem)
        for note in problem.notes:
            session.progress.note(f"{problem.name}: {note}")
        return LoadedProblem(problem)

    def _inline_problem(self, given: InlineProblem) -> LoadedProblem:
        key = self._key_of(given)
        if key not in self._inline:
            self._inline[key] = self._write_out(given)
            if len(self._inline) > _INLINE_PROBLEMS_KEPT:
                self._inline.popitem(last=False)
        self._inline.move_to_end(key)
        return self._inline[key]

    def _write_out(self, given: InlineProblem) -> LoadedProblem:
        folder = f"{self._session.folder}/problems/{files.unique_name('')}"
        task_type = self._task_type(given)
        jury_files = [
            self._find(program.path)
            for program in (given.checker, given.interactor)
            if program and program.path
        ]
        problem = Problem(
            name=given.name,
            title=given.name,
            origin=FolderOrigin(folder),
            limits=DEFAULT_LIMITS._replace(
                time_s=given.time_s or DEFAULT_LIMITS.time_s,
                memory_mb=given.memory_mb or DEFAULT_LIMITS.memory_mb,
                untrusted_jury=self._served is not None and bool(task_type.programs),
            ),
            task_type=task_type,
            tests=_write_tests(given, folder),
            scoring=Scoring(scored=False),
            private=tuple(jury_files),
        )
        return LoadedProblem(self._session.loader.adopt(problem), folder)

    def _task_type(self, given: InlineProblem) -> TaskType:
        convention = given.convention or AUTO_DETECT
        checkers: tuple[JuryProgram, ...] = ()
        if given.checker:
            checker = self._jury_source(given.checker, "checker")
            checkers = (JuryProgram(checker, convention),)
        if given.interactor:
            interactor = self._jury_source(given.interactor, "interactor")
            return InteractiveTask(JuryProgram(interactor, convention), checkers)
        compare = compare_flags(given.tolerance, given.ignore_case)
        return BatchTask(checkers, compare=compare, files=given.files)

    def _jury_source(self, program: JobProgram, role: str) -> Source:
        # Problems that share a program's text share its file, and so its build.
        root = f"{self._session.folder}/jury/{digest([program.text])}"
        if self._served is not None:
            return self._clients_jury_source(program, root, role)
        source = self._source(program, os.path.normpath(root + self._home), role)
        if not program.path:
            self._copy_headers(source.path, program.text, root)
        return source._replace(helper_folder=self._home)

    def _clients_jury_source(
        self, program: JobProgram, folder: str, role: str
    ) -> Source:
        """Like a solution's text it has a folder to itself, apart from testlib.h."""
        source = self._source(program, folder, role)
        header = f"{self._home}/{_SHARED_WITH_CLIENTS}"
        copy = f"{folder}/{_SHARED_WITH_CLIENTS}"
        is_wanted = _SHARED_WITH_CLIENTS.encode() in program.text
        if is_wanted and os.path.isfile(header) and not os.path.exists(copy):
            shutil.copyfile(header, copy)
        return source._replace(owner_folder=folder)

    def _copy_headers(self, source: str, text: bytes, root: str) -> None:
        """Gives a jury program's text the files that it would find beside the jobs.

        Those are what it names, and what they name in turn. `root` stands for the root
        folder, so that a name with .. in it leads to its copy too.
        """
        policy = self._session.read_rules.policy(for_jury=True)
        policy = policy._replace(helper_folder=os.path.realpath(self._home))
        for name in scan.named_files(source, decode(text)):
            path = os.path.normpath(os.path.join(self._home, name))
            if os.path.isabs(name) or not os.path.isfile(path):
                continue
            if not policy.admits(path, source):
                continue
            for header in with_helpers(path, policy):
                copy = root + header
                if not os.path.exists(copy):
                    os.makedirs(os.path.dirname(copy), exist_ok=True)
                    shutil.copyfile(header, copy)

    def _source(self, program: JobProgram, folder: str, role: str) -> Source:
        """A program's source. Text is written to a file in `folder`."""
        if program.path:
            path = self._find(program.path)
            if not os.path.exists(path):
                raise UsageError(f"{role}: {files.display_path(path)}: no such file")
            return Source(path, language=program.language)
        language = languages.named(program.language, self._session.config.languages)
        extension = next(iter(languages.source_extensions(language)), "")
        path = f"{folder}/{role}{extension}"
        if not os.path.exists(path):
            os.makedirs(folder, exist_ok=True)
            _write(path, program.text)
        return Source(path, language=program.language)

    def _find(self, path: str) -> str:
        in_home = os.path.join(self._home, os.path.expanduser(path))
        if os.path.exists(path) and not os.path.exists(in_home):
            return os.path.abspath(path)
        return os.path.abspath(in_home)


def _write_tests(given: InlineProblem, folder: str) -> TestSet:
    os.makedirs(folder)
    cases = {}
    for number, case in enumerate(given.cases):
        input_path = f"{folder}/{number}.in"
        answer_path = f"{folder}/{number}.ans"
        _write(input_path, _as_lines(case.input))
        _write(answer_path, _as_lines(case.answer))
        cases[case.name] = Case(
            case.name, StoredData(input_path), StoredData(answer_path)
        )
    refs = tuple(CaseRef(name=name, group=_GROUP, case=name) for name in cases)
    pass_fail = Points(0, "pass-fail")
    return TestSet(cases, Group("", pass_fail, (Group(_GROUP, pass_fail, refs),)))


def _as_lines(text: bytes) -> bytes:
    """The text with Unix line ends, and one after its last line.

    Blanks and empty lines stay, since nobody leaves them in a string by accident.
    """
    text = text.replace(b"\r\n", b"\n")
    if text and not text.endswith(b"\n"):
        text += b"\n"
    return text


def _write(path: str, data: bytes) -> None:
    try:
        with open(path, "wb") as file:
            file.write(data)
    except OSError as error:
        error.filename = path  # so that a full disk can be named
        raise
