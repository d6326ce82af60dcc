"""Collects one solution's results as they come, and says which cases are still worth running."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from harness.model.problem import Submission
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef, Points, TestSet
from harness.model.verdict import Verdict
from harness.rules import scoring


class StopRule(NamedTuple):
    """When to give up on a solution. By default, never."""

    fail_fast: bool = False
    skip_lost_groups: bool = False
    timeouts: int | None = None
    keeps_score: bool = (
        False  # after that many timeouts, it gives up only on the groups that are lost
    )


class CaseOrder:
    """What every submission's tally goes by. A place is an index into the test set's references."""

    def __init__(self, tests: TestSet) -> None:
        self.refs = tests.refs()
        self.stakes = scoring.stakes(tests.root)
        self.rules = {group.name: group.scoring for group in tests.groups()}
        self.places: dict[str, list[int]] = {}  # by case
        for place, ref in enumerate(self.refs):
            self.places.setdefault(ref.case, []).append(place)
        self.first_places = [places[0] for places in self.places.values()]


class ResultCollector:
    def __init__(
        self, submission: Submission, stop_rule: StopRule, schedule: CaseOrder
    ) -> None:
        self.submission = submission
        self.results: dict[int, CaseResult] = {}  # by place
        self._stop_rule, self._schedule = stop_rule, schedule
        self._running: set[str] = set()
        self._passed = 0  # the places before this one need nothing more to be sent
        self._timeouts = 0
        self._lost_after: dict[str | None, int] = {}  # by group; None stands for all

    @property
    def finished(self) -> bool:
        """True as soon as the last result that counts has been added."""
        rest = range(self._passed, len(self._schedule.refs))
        return not self._running and not any(
            place not in self.results and self._wants(place) for place in rest
        )

    def cases_to_run(self) -> Iterator[tuple[int, str]]:
        """Each case at most once, at the first place that still wants it."""
        for place, ref in enumerate(self._schedule.refs):
            self._passed = place + 1
            if (
                place not in self.results
                and ref.case not in self._running
                and self._wants(place)
            ):
                self._running.add(ref.case)
                yield place, ref.case

    def add(self, case: str, result: CaseResult) -> None:
        """It counts in every group that refers to the case."""
        self._running.discard(case)
        self._timeouts += result.verdict is Verdict.TLE
        for place in self._schedule.places[case]:
            ref = self._schedule.refs[place]
            group, rules = ref.group, self._schedule.rules[ref.group]
            if ref.points is not None and isinstance(rules, Points):
                rules = rules._replace(per_case=ref.points)
            fault = scoring.score_fault(result, rules)
            held = (
                result._replace(verdict=Verdict.JE, message=f"the jury program {fault}")
                if fault
                else result
            )
            self.results[place] = held
            for name in () if held.verdict is Verdict.AC else self._lost_with(group):
                self._lost_after[name] = min(place, self._lost_after.get(name, place))

    def keeps(self, case: str) -> bool:
        """For a case that was to run and has not: whether it still should. If not, it is no longer waited for."""
        if not (wanted := any(map(self._wants, self._schedule.places[case]))):
            self._running.remove(case)
        return wanted

    @property
    def unsent(self) -> int:
        """At most this many cases are still to be sent."""
        return len(self._schedule.refs) - self._passed

    @property
    def progress(self) -> str:
        firsts = self._schedule.first_places
        return f"{bisect_left(firsts, self._passed)}/{len(firsts)}"

    def _lost_with(self, group: str) -> list[str | None]:
        rule = self._stop_rule
        has_waited = rule.timeouts is not None and self._timeouts >= rule.timeouts
        if rule.fail_fast or (has_waited and not rule.keeps_score):
            return [None]
        if (rule.skip_lost_groups or has_waited) and group in self._schedule.stakes:
            return [each.name for each in self._schedule.stakes[group].groups()]
        return []

    def _wants(self, place: int) -> bool:
        group = self._schedule.refs[place].group
        return place <= min(
            self._lost_after.get(None, place), self._lost_after.get(group, place)
        )

    def counted(self) -> tuple[tuple[CaseRef, CaseResult], ...]:
        """Leaves out cases that ran only because they had started early, so that --jobs changes nothing."""
        return tuple(
            (self._schedule.refs[place], result)
            for place, result in sorted(self.results.items())
            if self._wants(place) or result.verdict is Verdict.JE
        )
