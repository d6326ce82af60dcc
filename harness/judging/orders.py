"""One solution to be judged on one problem, and what judging asks of a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from harness.errors import JudgeError, UsageError
from harness.judging.tally import StopRule
from harness.model.problem import Problem, Submission
from harness.model.results import ProblemResults, Protections
from harness.model.test_set import TestSet

Tag = TypeVar("Tag")


class JudgingRequest(NamedTuple):
    """The problem has its time limit. Orders on one problem hold the same `problem` and `tests`, not copies."""

    problem: Problem
    tests: TestSet
    submission: Submission
    stop_rule: StopRule


class Cluster(Protocol):
    """Builds and runs solutions on other machines."""

    @property
    def protections(self) -> Protections | None:
        """What was in force on every worker that has judged, if any has."""

    def judge(
        self,
        problem: Problem,
        tests: TestSet,
        submissions: Sequence[Submission],
        stop_rule: StopRule,
    ) -> ProblemResults:
        """As `trials.judge`."""

    def stream(
        self, orders: Iterable[tuple[Tag, JudgingRequest]]
    ) -> Iterator[tuple[Tag, ProblemResults | UsageError | JudgeError]]:
        """Results as they come. It raises only for what would fail every order, such as a lost scheduler."""
