"""Shares the workers among solutions, and sends each solution's cases to them.

Cases go one at a time, or several to a job while they pass quickly.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Protocol

from harness.errors import JudgeError, UsageError
from harness.judging.collector import CaseOrder, ResultCollector
from harness.judging.evaluate import (
    CaseFiles,
    CaseSequenceJob,
    is_brief_success,
    without_data,
)
from harness.judging.jury import BuiltJury
from harness.model.programs import Program
from harness.model.results import CaseResult
from harness.model.test_set import Case
from harness.records import NamedTuple
from harness.workers.executor import Executor, Shared

_MOST_CASES_PER_JOB = 24  # their pipes count against the user's limits
_LONGEST_JOB_S = 0.15  # its results come only at its end
_JOB_GROWTH = 4  # from one job that went well to the next
# Towards the end a job takes at most a third of the cases, so that workers end
# together.
_JOBS_FOR_THE_REST = 3
_SHORTEST_LAST_JOB_S = 0.006


class JobSource(Protocol):
    """Something that has jobs for the workers, such as a solution with cases to run."""

    running: int  # how many of its jobs have been sent, and have not ended

    def send_job(self) -> bool:
        """Sends its next job, and returns whether it had one."""


def give_each_a_worker(executor: Executor, sources: Sequence[JobSource]) -> None:
    """Sends a job of each source that has none running, oldest first.

    This comes before any source gets a second worker, so a slow one holds only one.
    """
    for source in sources:
        if not executor.has_room():
            return
        if not source.running:
            source.send_job()


def use_spare_workers(executor: Executor, sources: Sequence[JobSource]) -> None:
    """Shares the idle workers among the sources, and keeps quick workers supplied."""
    running = [source for source in sources if source.running]
    others_wait = len(running) < len(sources) and not executor.has_room()
    while running and executor.has_room():
        source = min(running, key=lambda source: source.running)
        if not source.send_job():
            running.remove(source)

    # A quick worker gets its next job early. A source that has several workers must
    # let all but one of them run dry if others wait.
    for source in running:
        while executor.has_room(source) and (source.running == 1 or not others_wait):
            if not source.send_job():
                break


class ReadyProblem(NamedTuple):
    """A problem whose jury is built and whose cases are made."""

    jury: BuiltJury
    order: CaseOrder
    cases: Mapping[str, tuple[Case, CaseFiles]]  # by name, as a worker gets them

    @staticmethod
    def of(
        jury: BuiltJury,
        order: CaseOrder,
        cases: Mapping[str, Case],
        case_files: Mapping[str, CaseFiles],
    ) -> "ReadyProblem":
        """Pairs each case with its files."""
        paired = {
            name: (without_data(case), case_files[name]) for name, case in cases.items()
        }
        return ReadyProblem(jury, order, paired)


class ScheduledSubmission:
    """A built solution whose cases are being run. It is a `JobSource`."""

    def __init__(
        self,
        executor: Executor,
        problem: ReadyProblem,
        solution: Program,
        collector: ResultCollector,
        on_job_sent: Callable[[], None] = lambda: None,
    ) -> None:
        self.running = 0
        self.error: UsageError | JudgeError | None = None  # of a job as a whole
        self._executor = executor
        self._cases = problem.cases
        self._jury_and_solution = Shared((problem.jury, solution))
        self._collector = collector
        self._on_job_sent = on_job_sent
        self._unsent = collector.cases_to_run()
        self._returned: deque[str] = (
            deque()
        )  # cases that a job came back without running
        self._cases_per_job = 1
        self._last_case_s = 0.0

    @property
    def finished(self) -> bool:
        """Whether it has every result that counts, or an error."""
        return self.error is not None or self._collector.finished

    def run_alone(self) -> None:
        """Runs all its cases, for a caller with no other work. Raises a job's error."""
        while not self.finished:
            give_each_a_worker(self._executor, [self])
            use_spare_workers(self._executor, [self])
            self._executor.wait()
        if self.error:
            raise self.error

    def send_job(self) -> bool:
        """Sends its next few cases to a worker, and returns whether it had any."""
        names = self._next_cases()
        if not names:
            return False
        cases = tuple([self._cases[name] for name in names])
        job = CaseSequenceJob(self._jury_and_solution, cases, self._last_case_s)
        self.running += 1
        self._executor.submit(job, partial(self._on_job_done, names), owner=self)
        self._on_job_sent()
        return True

    def _next_cases(self) -> list[str]:
        count = self._cases_per_job
        if self._executor.size > 1:
            share_of_the_rest = max(
                1,
                self._cases_in(_SHORTEST_LAST_JOB_S),
                self._collector.unsent // _JOBS_FOR_THE_REST,
            )
            count = min(count, share_of_the_rest)
        names: list[str] = []
        while self._returned and len(names) < count:
            names.append(self._returned.popleft())
        names += islice(self._unsent, count - len(names))
        return names

    def _on_job_done(
        self, names: list[str], results: list[CaseResult] | UsageError | JudgeError
    ) -> None:
        self.running -= 1
        if isinstance(results, Exception):
            self.error = results
            return
        for name, result in zip(names, results, strict=False):
            self._collector.add(name, result)
        not_run = names[len(results) :]

        self._last_case_s = results[-1].wall_s
        if not_run or not is_brief_success(results[-1]):
            self._cases_per_job = 1
        else:
            most = max(2, self._cases_in(_LONGEST_JOB_S))
            self._cases_per_job = min(_JOB_GROWTH * self._cases_per_job, most)

        returned = [*self._returned, *not_run]
        self._returned.clear()
        for name in returned:
            if self._collector.is_needed(name):
                self._returned.append(name)
            else:
                self._collector.skip(name)

    def _cases_in(self, seconds: float) -> int:
        """How many cases would run in this time, up to the most that a job takes."""
        case_s = max(self._last_case_s, seconds / _MOST_CASES_PER_JOB)
        return round(seconds / case_s)
