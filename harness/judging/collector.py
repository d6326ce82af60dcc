"""Collects one solution's results, and says which cases are still worth running."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from harness.model.problem import Requirement, Submission
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef, Points, TestSet
from harness.model.verdict import Verdict
from harness.rules import scoring

_ALL_GROUPS = None


class StopRule(NamedTuple):
    """When to give up on a solution. By default, never."""

    fail_fast: bool = False  # at its first failure
    skip_lost_groups: bool = False  # on a group, once that can earn nothing more
    timeouts: int | None = None  # after this many cases with TLE
    keeps_score: bool = False  # after those timeouts, only on the groups that are lost

    def for_submission(self, submission: Submission) -> "StopRule":
        """The rule, relaxed so that the submission's expectation can be checked.

        A requirement on every case can only be checked by running every case, and a
        score by running every group.
        """
        expectation = submission.expectation
        if expectation is None:
            return self
        requirements = expectation.requirements
        on_cases = [rule for rule in requirements if not _is_only_about_score(rule)]
        expects_score = any(rule.score for rule in requirements)

        relaxed = self._replace(keeps_score=expectation.partial or expects_score)
        if on_cases:
            relaxed = relaxed._replace(skip_lost_groups=False)
        if any(rule.group for rule in on_cases):
            relaxed = relaxed._replace(timeouts=None)
        return relaxed


def _is_only_about_score(rule: Requirement) -> bool:
    return rule == Requirement(score=rule.score, group=rule.group)


class CaseOrder:
    """The order in which a test set's cases are judged. All submissions share it.

    A position is an index into `refs`. A case that several groups hold has several.
    """

    def __init__(self, tests: TestSet) -> None:
        self.refs = tests.refs()
        # By group: the group that is lost as a whole when a case fails in it.
        self.stakes = scoring.groups_lost_on_failure(tests.root)
        self.scoring_rules = {group.name: group.scoring for group in tests.groups()}
        self.positions: dict[str, list[int]] = {}  # by case
        for position, ref in enumerate(self.refs):
            self.positions.setdefault(ref.case, []).append(position)
        self.first_positions = [found[0] for found in self.positions.values()]


class ResultCollector:
    """One submission's results so far, which may arrive in any order."""

    def __init__(self, stop_rule: StopRule, order: CaseOrder) -> None:
        self.results: dict[int, CaseResult] = {}  # by position
        self._stop_rule = stop_rule
        self._order = order
        self._running: set[str] = set()
        self._next_position = 0  # the positions before it need nothing more to be sent
        self._timeouts = 0
        # By group: the position of the failure after which its cases are skipped.
        self._skip_after: dict[str | None, int] = {}

    def cases_to_run(self) -> Iterator[str]:
        """Yields each case at most once, at the first position that still needs it."""
        for position, ref in enumerate(self._order.refs):
            self._next_position = position + 1
            if self._lacks_result(position) and ref.case not in self._running:
                self._running.add(ref.case)
                yield ref.case

    def add(self, case: str, result: CaseResult) -> None:
        """Counts a case's result in every group that holds the case."""
        self._running.discard(case)
        if result.verdict is Verdict.TLE:
            self._timeouts += 1
        for position in self._order.positions[case]:
            ref = self._order.refs[position]
            result_in_group = self._with_score_checked(ref, result)
            self.results[position] = result_in_group
            if result_in_group.verdict is not Verdict.AC:
                for group in self._groups_to_skip(ref.group):
                    earlier = self._skip_after.get(group, position)
                    self._skip_after[group] = min(position, earlier)

    def is_needed(self, case: str) -> bool:
        """Whether any group still counts a case's result."""
        return any(map(self._counts, self._order.positions[case]))

    def skip(self, case: str) -> None:
        """Stops waiting for a case that was handed out to run, and has not run."""
        self._running.remove(case)

    @property
    def finished(self) -> bool:
        """True as soon as the last result that counts has been added."""
        if self._running:
            return False
        remaining = range(self._next_position, len(self._order.refs))
        return not any(map(self._lacks_result, remaining))

    @property
    def unsent(self) -> int:
        """At most this many cases are still to be sent."""
        return len(self._order.refs) - self._next_position

    @property
    def progress(self) -> str:
        """How many of the cases have been sent or skipped, as in `3/10`."""
        first_positions = self._order.first_positions
        done = bisect_left(first_positions, self._next_position)
        return f"{done}/{len(first_positions)}"

    def counted(self) -> tuple[tuple[CaseRef, CaseResult], ...]:
        """The results that count, in the order of the test set.

        It leaves out cases that ran only because they had started before an earlier one
        failed, so that --jobs changes nothing. A judge error is never left out.
        """
        return tuple(
            (self._order.refs[position], result)
            for position, result in sorted(self.results.items())
            if self._counts(position) or result.verdict is Verdict.JE
        )

    def _lacks_result(self, position: int) -> bool:
        return position not in self.results and self._counts(position)

    def _counts(self, position: int) -> bool:
        if not self._skip_after:
            return True
        group = self._order.refs[position].group
        last_of_all = self._skip_after.get(_ALL_GROUPS, position)
        last_of_group = self._skip_after.get(group, position)
        return position <= min(last_of_all, last_of_group)

    def _with_score_checked(self, ref: CaseRef, result: CaseResult) -> CaseResult:
        """The result, or JE if the jury gave a score that this group does not allow."""
        rules = self._order.scoring_rules[ref.group]
        if ref.points is not None and isinstance(rules, Points):
            rules = rules._replace(per_case=ref.points)
        fault = scoring.score_fault(result, rules)
        if not fault:
            return result
        return result._replace(verdict=Verdict.JE, message=f"the jury program {fault}")

    def _groups_to_skip(self, failed_group: str) -> list[str | None]:
        """The groups whose later cases the stop rule skips after a failure."""
        rule = self._stop_rule
        timed_out = rule.timeouts is not None and self._timeouts >= rule.timeouts
        if rule.fail_fast or (timed_out and not rule.keeps_score):
            return [_ALL_GROUPS]
        if (rule.skip_lost_groups or timed_out) and failed_group in self._order.stakes:
            return [group.name for group in self._order.stakes[failed_group].groups()]
        return []
