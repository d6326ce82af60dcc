"""Builds and runs solutions on this machine's workers."""

from collections.abc import Sequence
from functools import partial

from harness.build.builder import Builder
from harness.judging.backend import Judging, RecentProblems
from harness.judging.collector import ResultCollector
from harness.judging.problem_setup import ProblemSetup, jury_sources
from harness.judging.schedule import (
    JobSource,
    ReadyProblem,
    ScheduledSubmission,
    give_each_a_worker,
    use_spare_workers,
)
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Program
from harness.model.test_set import TestSet
from harness.store.store import Store

# How many judgings are held for each worker: always, and at most, which is only
# when workers would be idle because all of them wait for the same few builds.
_USUAL_PER_WORKER = 4
_MOST_PER_WORKER = 64
_BUILDS_PER_LEASE_PER_WORKER = 16


class LocalBackend:
    """See `Backend`. With `releases_builds`, a solution's build is let go after use."""

    def __init__(self, session: Session, releases_builds: bool) -> None:
        self._session = session
        self._executor = session.executor
        self._releases_builds = releases_builds
        self._lease: _BuildLease | None = None  # the one that takes new solutions
        self._setups = RecentProblems(partial(ProblemSetup, session))
        self._active: dict[Judging, _LocalJudging] = {}  # the oldest first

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
        lease = self._lease_for_next_build()
        builder = lease.builder if lease else self._session.programs.builder
        self._active[judging] = _LocalJudging(
            self._session, judging, setup, builder, lease
        )
        if lease:
            lease.acquire()

    def cancel(self, judging: Judging) -> None:
        """Forgets a judging. What it has running is left to end."""
        if judging in self._active:
            self._remove(judging)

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

    def _advance(self) -> bool:
        """Acts on the jobs that have ended. Returns whether a judging finished."""
        # A step of a setup may wait for a worker, and other jobs may end meanwhile. So
        # the setups come first, until none of them has a step to take.
        setups = dict.fromkeys(work.setup for work in self._active.values())
        while any(setup.advance() for setup in setups):
            pass
        finished = [judging for judging, work in self._active.items() if work.advance()]
        for judging in finished:
            self._remove(judging)
        give_each_a_worker(self._executor, self._job_sources())
        return bool(finished)

    def _job_sources(self) -> list[JobSource]:
        sources: dict[JobSource, None] = {}
        for work in self._active.values():
            if not work.setup.finished:
                sources[work.setup] = None
            if work.scheduled:
                sources[work.scheduled] = None
            elif work.is_building:
                sources[work] = None
        return list(sources)

    def _lease_for_next_build(self) -> "_BuildLease | None":
        if not self._releases_builds:
            return None
        if self._lease is None or not self._lease.takes_more:
            capacity = _BUILDS_PER_LEASE_PER_WORKER * self._executor.size
            self._lease = _BuildLease(self._session, capacity)
        return self._lease

    def _remove(self, judging: Judging) -> None:
        lease = self._active.pop(judging).lease
        if lease:
            lease.release()

    def close(self) -> None:
        """Lets go of the last builds, once no judging is active."""
        if self._lease and self._lease.takes_more:
            self._lease.close()


class _LocalJudging:
    """Takes one judging from its build to its runs.

    Until it is built, it is the `JobSource` of that build.
    """

    running = 0  # the builder keeps count of its own jobs

    def __init__(
        self,
        session: Session,
        judging: Judging,
        setup: ProblemSetup,
        builder: Builder,
        lease: "_BuildLease | None",
    ) -> None:
        self.setup = setup
        self.lease = lease
        self.scheduled: ScheduledSubmission | None = None  # once its cases can run
        self._session = session
        self._judging = judging
        self._builder = builder
        source = judging.request.submission.source
        (self._build,) = builder.request([(source, session.read_rules.policy())])

    @property
    def is_building(self) -> bool:
        return self._build.outcome is None

    def send_job(self) -> bool:
        self._builder.dispatch()
        return False

    def advance(self) -> bool:
        """Takes the next step if it can. Returns whether the judging finished."""
        judging = self._judging
        if self.setup.error:
            judging.fail(self.setup.error, by_problem=True)
            return True
        built = self._build.outcome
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

        if self.scheduled is None:
            self.scheduled = self._schedule(self.setup.ready, built)
        if not self.scheduled.finished:
            return False
        if self.scheduled.error:
            judging.fail(self.scheduled.error)
        else:
            judging.finish()
        return True

    def _schedule(self, problem: ReadyProblem, built: Program) -> ScheduledSubmission:
        judging = self._judging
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


class _BuildLease:
    """A builder for a limited number of solutions, with its own lease on the store.

    It closes after the last of them. Their builds then take no memory, and may be
    pruned.
    """

    def __init__(self, session: Session, capacity: int) -> None:
        self._cache = session.cache
        self._store = Store.open(session.store.root)
        self.builder = session.programs.new_builder(self._store)
        self._places_left = capacity
        self._users = 0

    @property
    def takes_more(self) -> bool:
        return self._places_left > 0

    def acquire(self) -> None:
        self._places_left -= 1
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if self._users == 0 and not self.takes_more:
            self.close()

    def close(self) -> None:
        self.builder.cancel_all()
        self._store.close()
        self._cache.prune()
