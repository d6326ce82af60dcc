"""Builds and runs solutions on this machine's workers."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from harness.build.builder import BuildOutcome, BuildSettings
from harness.errors import MachineFault
from harness.judging.backend import Judging, JudgingRequest, RecentProblems
from harness.judging.collector import ResultCollector
from harness.judging.late_syntax_check import LateCheckRule
from harness.judging.problem_setup import ProblemSetup, jury_sources
from harness.judging.schedule import (
    JobSource,
    ReadyProblem,
    ScheduledSubmission,
    give_each_a_worker,
    use_spare_workers,
)
from harness.judging.session import Session
from harness.judging.solution_builds import HeldBuild, SolutionBuilds
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Program
from harness.model.results import CaseResult
from harness.model.test_set import TestSet
from harness.model.verdict import Verdict

if TYPE_CHECKING:
    from harness.workers.side_tasks import SideTask, SideTasks

# How many judgings are held for each worker: always, and at most, which is only
# when workers would be idle because all of them wait for the same few builds.
_USUAL_PER_WORKER = 4
_MOST_PER_WORKER = 64


class LocalWork(Protocol):
    """Something that takes its turn at the workers, such as a judging."""

    def advance(self) -> bool:
        """Takes the next step if it can. Returns whether the work is finished."""

    def job_sources(self) -> list[JobSource]:
        """Whatever has its jobs at present."""

    def close(self) -> None:
        """Cancels the jobs that it has left, and lets go of its build."""


class LocalBackend:
    """See `Backend`, and `Pipeline` for the arguments."""

    def __init__(
        self, session: Session, long_lived: bool, side_tasks: "SideTasks | None" = None
    ) -> None:
        self.builds = SolutionBuilds(session, long_lived)
        self._session = session
        self._executor = session.executor
        self._side_tasks = side_tasks
        self._late_check_rule: LateCheckRule | None = None
        if long_lived:
            self._late_check_rule = LateCheckRule(session)
        self._setups = RecentProblems(partial(ProblemSetup, session))
        # Each with the side task that takes its steps, if it has one.
        self._unfinished_setups: dict[ProblemSetup, SideTask | None] = {}
        self._active: dict[LocalWork, None] = {}  # the oldest first
        self._judgings: dict[Judging, _LocalJudging] = {}

    @property
    def has_room(self) -> bool:
        """Whether another judging would help to keep the workers busy."""
        per_worker = len(self._active) / self._executor.size
        if per_worker < _USUAL_PER_WORKER:
            return True
        return per_worker < _MOST_PER_WORKER and self._executor.has_room()

    def build_ahead(
        self, problem: Problem, tests: TestSet, submissions: Sequence[Submission]
    ) -> dict[Submission, BuildFailure]:
        """Queues all builds at once, so that the longest can start first."""
        solution_policy = self._session.read_rules.policy()
        jury_policy = self._session.read_rules.policy(for_jury=True)
        solutions = [(submission.source, solution_policy) for submission in submissions]
        jury = [(source, jury_policy) for source in jury_sources(problem, tests)]
        builds = self._session.programs.builder.request([*solutions, *jury])
        return {
            submission: build.outcome
            for submission, build in zip(submissions, builds, strict=False)
            if isinstance(build.outcome, BuildFailure)
        }

    def start(self, judging: Judging) -> None:
        """Queues the solution's build, and its problem's if that is new."""
        setup = self._setups.for_request(judging.request)
        checks_late = self._may_check_late(judging.request)
        work = _LocalJudging(self._session, judging, setup, self.builds, checks_late)
        self._judgings[judging] = work
        self.add(work)
        if not setup.finished and setup not in self._unfinished_setups:
            self._unfinished_setups[setup] = self._start_side_task(setup)

    def add(self, work: LocalWork) -> None:
        """Takes on some work, which gets its turn after all that came before it."""
        self._active[work] = None

    def cancel(self, judging: Judging) -> None:
        """Forgets a judging, and has the executor cancel its jobs."""
        work = self._judgings.get(judging)
        if work is None:
            return
        self.remove(work)
        is_shared = any(other.setup is work.setup for other in self._judgings.values())
        if not work.setup.finished and not is_shared:
            self._abandon(work.setup)

    def remove(self, work: LocalWork) -> None:
        """Ends some work, whether it is finished or not."""
        if work not in self._active:
            return
        del self._active[work]
        if isinstance(work, _LocalJudging):
            del self._judgings[work.judging]
        work.close()

    def wait(self, readable: Sequence[int], timeout: float | None) -> None:
        """Keeps the workers busy until something happens."""
        if self._advance():
            return
        if timeout != 0:
            # The caller has nothing more for now, so no newcomer needs these workers.
            sources = self._job_sources()
            use_spare_workers(self._executor, sources)
            if sources and not any(source.running for source in sources):
                self._session.programs.show_status()  # only builds are left to wait for
        self._executor.wait(readable, timeout)
        self._advance()

    def close(self) -> None:
        """Lets go of the last builds, once no work is active."""
        self.builds.close()

    def _may_check_late(self, request: JudgingRequest) -> bool:
        rule = self._late_check_rule
        return rule is not None and rule.applies_to(request)

    def _advance(self) -> bool:
        """Acts on the jobs that have ended. Returns whether some work finished."""
        self._advance_setups()
        finished = [work for work in self._active if work.advance()]
        for work in finished:
            self.remove(work)
        give_each_a_worker(self._executor, self._job_sources())
        return bool(finished)

    def _advance_setups(self) -> None:
        # A step of a setup may wait for a worker, and other jobs may end meanwhile. So
        # this goes on until none of them has a step to take.
        setups = [setup for setup, task in self._unfinished_setups.items() if not task]
        while any(setup.advance() for setup in setups):
            pass
        for setup in list(self._unfinished_setups):
            if setup.finished:
                del self._unfinished_setups[setup]
            if isinstance(setup.error, MachineFault):
                self._setups.forget(setup)  # so that the next judging tries again

    def _start_side_task(self, setup: ProblemSetup) -> "SideTask | None":
        """Screening a jury waits for its runs, which must hold back no other work."""
        if self._side_tasks is None or not setup.problem.task_type.programs:
            return None

        def take_all_steps() -> None:
            while not setup.finished:
                if not setup.advance():
                    self._executor.wait()

        return self._side_tasks.start(take_all_steps)

    def _abandon(self, setup: ProblemSetup) -> None:
        side_task = self._unfinished_setups.pop(setup, None)
        if side_task and self._side_tasks:
            self._side_tasks.abort(side_task)
        self._executor.cancel(setup)
        self._setups.forget(setup)

    def _job_sources(self) -> list[JobSource]:
        sources = [source for work in self._active for source in work.job_sources()]
        return list(dict.fromkeys(sources))


class _LocalJudging:
    """Takes one judging from its build to its runs. It is a `LocalWork`."""

    def __init__(
        self,
        session: Session,
        judging: Judging,
        setup: ProblemSetup,
        builds: SolutionBuilds,
        checks_late: bool,
    ) -> None:
        self.judging = judging
        self.setup = setup
        self._session = session
        self._scheduled: ScheduledSubmission | None = None  # once its cases can run
        self._builds = builds
        self._source = judging.request.submission.source
        settings = BuildSettings(checks_syntax=not checks_late)
        self._build = builds.request(self._source, settings)
        self._is_unchecked = checks_late
        self._late_check: HeldBuild | None = None

    def job_sources(self) -> list[JobSource]:
        sources: list[JobSource] = []
        if not self.setup.finished:
            sources.append(self.setup)
        if self._build.outcome is None:
            sources.append(self._build)
        elif self._late_check and self._late_check.outcome is None:
            sources.append(self._late_check)
        elif self._scheduled and not self._has_failed_late_check:
            sources.append(self._scheduled)
        return sources

    def close(self) -> None:
        if self._scheduled:
            self._session.executor.cancel(self._scheduled)
        self._build.release()
        if self._late_check:
            self._late_check.release()

    def advance(self) -> bool:
        """Takes the next step if it can. Returns whether the judging finished."""
        judging = self.judging
        if self.setup.error:
            judging.fail(self.setup.error, by_problem=True)
            return True
        built = self._build_outcome()
        if self.setup.ready is None or built is None:
            return False
        judging.problem = self.setup.problem
        if isinstance(built, Exception):
            judging.fail(built)
            return True
        if isinstance(built, BuildFailure):
            judging.build_failure = built
            judging.finish()
            return True

        if self._scheduled is None:
            self._scheduled = self._schedule(self.setup.ready, built)
        if not self._scheduled.finished:
            return False
        if self._scheduled.error:
            judging.fail(self._scheduled.error)
        else:
            judging.finish()
        return True

    def _build_outcome(self) -> BuildOutcome | None:
        """That of the build, unless a late check of the syntax is due or has failed."""
        collector = self.judging.collector
        if self._is_unchecked and collector and collector.results:
            self._is_unchecked = False
            if not _has_clean_run(collector.results.values()):
                self._late_check = self._builds.request(self._source, BuildSettings())
        if self._late_check is None:
            return self._build.outcome
        if self._has_failed_late_check and self._scheduled and self._scheduled.running:
            return None  # those runs end at once, and to cancel them costs a worker
        return self._late_check.outcome

    @property
    def _has_failed_late_check(self) -> bool:
        if self._late_check is None:
            return False
        return isinstance(self._late_check.outcome, BuildFailure | Exception)

    def _schedule(self, problem: ReadyProblem, built: Program) -> ScheduledSubmission:
        judging = self.judging
        collector = ResultCollector(judging.stop_rule, problem.order)
        for case, result in judging.earlier_results.items():
            collector.add(case, result)
        judging.collector = collector

        progress = self._session.progress
        label = judging.request.label or judging.problem.name
        return ScheduledSubmission(
            self._session.executor,
            problem,
            self._session.programs.as_solution(built),
            collector,
            on_job_sent=lambda: progress.status(f"{label}  {collector.progress}"),
        )


def _has_clean_run(results: Iterable[CaseResult]) -> bool:
    """Whether a batch run has ended with status 0. Only then is its output judged."""
    return any(result.verdict in (Verdict.AC, Verdict.WA) for result in results)
