"""What the pipeline asks of whatever builds and runs solutions: here, or a cluster."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from harness.errors import JudgeError, UsageError
from harness.judging.collector import ResultCollector, StopRule
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure
from harness.model.results import CaseResult
from harness.model.test_set import TestSet
from harness.records import NamedTuple

Prepared = TypeVar("Prepared")

_PROBLEMS_KEPT = 256


class JudgingRequest(NamedTuple):
    """One solution to be judged on one problem, which has its time limit.

    Requests on one problem hold the same `problem` and `tests`, and not copies, so that
    the problem is prepared once.
    """

    problem: Problem
    tests: TestSet
    submission: Submission
    stop_rule: StopRule
    label: str = ""  # for the status line, if the problem's name is not enough
    batch_size: int | None = (
        None  # how many are judged together, unless that is unknown
    )


class Judging:
    """A request on its way through the pipeline. A backend fills it in."""

    def __init__(
        self,
        request: JudgingRequest,
        earlier_results: Mapping[str, CaseResult],
        on_finished: Callable[["Judging"], None],
    ) -> None:
        self.request = request
        self.stop_rule = request.stop_rule.for_submission(request.submission)
        self.earlier_results = earlier_results  # of cases that must not run again
        self._on_finished = on_finished

        self.problem = request.problem  # later, with what screening its jury has shown
        self.collector: ResultCollector | None = None  # once its cases can run
        self.build_failure: BuildFailure | None = None
        self.error: UsageError | JudgeError | None = None
        self.is_problem_at_fault = False  # for `error`, whatever the solution
        self.worker = ""  # of a cluster: the last to answer

    def finish(self) -> None:
        """Tells the pipeline that nothing more will be filled in."""
        self._on_finished(self)

    def fail(self, error: UsageError | JudgeError, *, by_problem: bool = False) -> None:
        """Finishes with an error in place of a verdict."""
        self.error = error
        self.is_problem_at_fault = by_problem
        self.finish()


class Backend(Protocol):
    """Builds and runs solutions, and finishes each judging that it was given.

    It raises only for what would fail every judging, such as a lost worker process
    or scheduler.
    """

    @property
    def has_room(self) -> bool:
        """Whether another judging would help to keep the workers busy."""

    def build_ahead(
        self, problem: Problem, tests: TestSet, submissions: Sequence[Submission]
    ) -> dict[Submission, BuildFailure]:
        """Queues the builds that these need. Returns the failures known already."""

    def start(self, judging: Judging) -> None:
        """Takes on a judging, without waiting for any worker."""

    def cancel(self, judging: Judging) -> None:
        """Starts nothing more for a judging, and never finishes it."""

    def wait(self, readable: Sequence[int], timeout: float | None) -> None:
        """Keeps the workers busy until something happens. See `Pipeline.wait`."""


class RecentProblems(Generic[Prepared]):
    """Keeps what a backend has prepared for its most recently used problems."""

    def __init__(self, prepare: Callable[[Problem, TestSet], Prepared]) -> None:
        self._prepare = prepare
        # By identity, since a problem is slow to compare. Holding the request keeps
        # the identities from being reused.
        self._kept: OrderedDict[tuple[int, int], tuple[JudgingRequest, Prepared]] = (
            OrderedDict()
        )

    def for_request(self, request: JudgingRequest) -> Prepared:
        """What was prepared for a request's problem, which is done now if need be."""
        key = (id(request.problem), id(request.tests))
        if key not in self._kept:
            self._kept[key] = (request, self._prepare(request.problem, request.tests))
            if len(self._kept) > _PROBLEMS_KEPT:
                self._kept.popitem(last=False)
        self._kept.move_to_end(key)
        _, prepared = self._kept[key]
        return prepared

    def forget(self, prepared: Prepared) -> None:
        """Has the next request on that problem prepare it anew."""
        for key, (_, kept) in list(self._kept.items()):
            if kept is prepared:
                del self._kept[key]
