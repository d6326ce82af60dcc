"""Collects one solution's results as they come, and says which cases are still worth running."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.model.problem import Submission
from harness.model.results import CaseResult
from harness.model.tests import CaseRef, Group
from harness.model.verdict import Verdict


class StopRule(NamedTuple):
    """When to give up on a solution. By default, never."""

    fail_fast: bool = False
    skip_lost_groups: bool = False
    timeouts: int | None = None


class Tally:
    def __init__(self, submission: Submission, stop_rule: StopRule, stakes: Mapping[str, Group]) -> None:
        self.submission = submission
        self.results: dict[int, CaseResult] = {}
        self.all_sent = False
        self.sent = 0
        self._stop_rule, self._stakes = stop_rule, stakes
        self._timeouts = 0
        self._lost_after: dict[str | None, int] = {}  # by group; None stands for all

    @property
    def finished(self) -> bool:
        return self.all_sent and self.sent == len(self.results)

    def add(self, index: int, case: CaseRef, result: CaseResult) -> None:
        self.results[index] = result
        if result.verdict is Verdict.AC:
            return
        self._timeouts += result.verdict is Verdict.TLE
        lost: list[str | None] = []
        if self._stop_rule.fail_fast or self._timeouts == self._stop_rule.timeouts:
            lost = [None]
        elif self._stop_rule.skip_lost_groups and case.group in self._stakes:
            lost = [group.name for group in self._stakes[case.group].groups()]
        for name in lost:
            self._lost_after[name] = min(index, self._lost_after.get(name, index))

    def wants(self, index: int, case: CaseRef) -> bool:
        return index <= min(self._lost_after.get(None, index), self._lost_after.get(case.group, index))

    def counted(self, cases: list[CaseRef]) -> tuple[tuple[CaseRef, CaseResult], ...]:
        """Leaves out cases that ran only because they had started early, so that --jobs changes nothing."""
        return tuple(
            (cases[index], result)
            for index, result in sorted(self.results.items())
            if self.wants(index, cases[index]) or result.verdict is Verdict.JE
        )
