"""Gets a problem ready for its solutions, without keeping other work waiting."""

from collections.abc import Iterator
from functools import partial

from harness.errors import JudgeError, UsageError, attempt
from harness.judging.cases import CasePreparation, MakeCaseJob, needs_making
from harness.judging.collector import CaseOrder
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury
from harness.judging.schedule import ReadyProblem
from harness.judging.screening import screen_jury_programs
from harness.judging.session import Session
from harness.judging.tools import tool_sources
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.test_set import TestSet


def jury_sources(problem: Problem, tests: TestSet) -> list[Source]:
    """The sources of all the jury's programs that judging on these tests takes."""
    sources = [program.source for program in problem.task_type.programs]
    to_make = [case for case in tests.cases.values() if needs_making(problem, case)]
    if to_make:
        sources += tool_sources(problem, to_make)
    return sources


def screen_jury(session: Session, problem: Problem, tests: TestSet) -> Problem:
    """Tries the jury on wrong outputs, if its convention was only guessed."""
    # Cases that are not selected come into it too, so that judging one case again does
    # not change whether the jury is trusted.
    unselected = [
        case
        for case in problem.tests.cases.values()
        if case.answer and case.name not in tests.cases
    ]
    return screen_jury_programs(session, problem, [*tests.cases.values(), *unselected])


class ProblemSetup:
    """Builds a problem's jury and tools, and then makes its cases. It is a `JobSource`.

    It ends with either `ready` or `error` set.
    """

    def __init__(self, session: Session, problem: Problem, tests: TestSet) -> None:
        self.problem = problem
        self.ready: ReadyProblem | None = None
        self.error: UsageError | JudgeError | None = None
        self.running = 0
        self._session = session
        self._tests = tests

        policy = session.read_rules.policy(for_jury=True)
        sources = jury_sources(problem, tests)
        self._builds = session.programs.builder.request(
            [(source, policy) for source in sources]
        )
        # These are set once the builds are done.
        self._jury: BuiltJury | None = None
        self._preparation: CasePreparation | None = None
        self._unsent: Iterator[tuple[int, MakeCaseJob]] = iter(())
        self._made: dict[int, str | UsageError | JudgeError] = {}  # by the job's number

    @property
    def finished(self) -> bool:
        """Whether it is ready, or has failed."""
        return self.ready is not None or self.error is not None

    def advance(self) -> bool:
        """Takes the next step if the one before is done, and returns whether it did."""
        if self.finished:
            return False
        if self._preparation is None:
            if any(build.outcome is None for build in self._builds):
                return False
            self.error = attempt(self._look_up_cases)
            return True
        if len(self._made) < len(self._preparation.missing):
            return False
        self._finish(self._preparation)
        return True

    def send_job(self) -> bool:
        """Sends a build or a missing case to a worker."""
        if self._preparation is None:
            self._session.programs.builder.dispatch()
            return False  # the builder keeps count of its own jobs
        numbered_job = next(self._unsent, None)
        if numbered_job is None:
            return False
        number, job = numbered_job
        self.running += 1
        on_done = partial(self._on_case_made, number)
        self._session.executor.submit(job, on_done, owner=self)
        return True

    def _look_up_cases(self) -> None:
        session = self._session
        self.problem = screen_jury(session, self.problem, self._tests)
        self._jury = build_jury(session, self.problem)
        cases = list(self._tests.cases.values())
        self._preparation = CasePreparation(session, self.problem, cases)
        self._unsent = enumerate(self._preparation.jobs())

    def _on_case_made(self, number: int, folder: str | UsageError | JudgeError) -> None:
        self.running -= 1
        self._made[number] = folder

    def _finish(self, preparation: CasePreparation) -> None:
        folders = []
        for _, folder in sorted(self._made.items()):
            if isinstance(folder, Exception):
                self.error = folder  # of the first case that failed, whatever --jobs is
                return
            folders.append(folder)
        assert self._jury
        self.ready = ReadyProblem.of(
            jury=self._jury,
            order=CaseOrder(self._tests),
            cases=self._tests.cases,
            case_files=preparation.case_files(folders),
        )
