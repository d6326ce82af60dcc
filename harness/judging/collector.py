"""Collects one solution's results, and says which cases are still worth running."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from functools import partial

from harness import files
from harness.model.problem import Problem, Requirement, Submission
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef, Points, TestSet
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules import scoring

_ALL_GROUPS = None


class StopRule(NamedTuple):
    """When a solution has run enough. By default, after one run of every case."""

    fail_fast: bool = False  # at its first failure
    skip_lost_groups: bool = False  # on a group, once that can earn nothing more
    timeouts: int | None = None  # after this many cases with TLE
    keeps_score: bool = False  # after those timeouts, only on the groups that are lost
    repeat: int | None = None  # the runs of each case, of which the worst counts
    minimise: bool = False  # the worst of those runs is the one with the highest score

    def repeating(self, repeat: int | None, problem: Problem) -> "StopRule":
        """The rule for --repeat on a problem."""
        return self._replace(repeat=repeat, minimise=problem.scoring.minimise)

    def runs_left(self, result: CaseResult | None) -> int:
        """How many more runs a case needs, given its result so far."""
        if result is None:
            return self.repeat or 1
        if self.repeat is None or result.verdict is Verdict.JE:
            return 0
        if self.fail_fast and result.failed_runs:
            return 0
        is_too_slow = result.verdict is Verdict.TLE
        if is_too_slow and self.timeouts and result.failed_runs >= self.timeouts:
            return 0
        return self.repeat - result.runs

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
        self.groups = {group.name: group for group in tests.groups()}
        self.positions: dict[str, list[int]] = {}  # by case
        for position, ref in enumerate(self.refs):
            self.positions.setdefault(ref.case, []).append(position)
        self.first_positions = [found[0] for found in self.positions.values()]


class ResultCollector:
    """One submission's results so far, which may arrive in any order."""

    def __init__(
        self, stop_rule: StopRule, order: CaseOrder, only: Collection[str] | None = None
    ) -> None:
        """With `only`, the other cases are left for someone else to run."""
        self.results: dict[int, CaseResult] = {}  # by position
        self.by_case: dict[str, CaseResult] = {}  # before any group's rules apply
        self._only = only
        self._stop_rule = stop_rule
        self._order = order
        self._running: dict[str, int] = {}  # by case: how many of its runs are out
        self._position = 0  # the positions before it need nothing more to be sent
        self._timeouts: set[str] = set()  # the cases with TLE
        # By group: the position of the failure after which its cases are skipped.
        self._skip_after: dict[str | None, int] = {}

    def cases_to_run(self) -> Iterator[str]:
        """Yields a case for each run, at the first position that still needs it."""
        for position, ref in enumerate(self._order.refs):
            self._position = position
            while self._unsent_runs(position) > 0:
                self._running[ref.case] = self._running.get(ref.case, 0) + 1
                yield ref.case
        self._position = len(self._order.refs)

    def add(self, case: str, result: CaseResult) -> None:
        """Counts a run of a case in every group that holds the case."""
        if case in self._running:
            self.skip(case)
        if self._stop_rule.repeat:
            result = self._with_earlier_runs(case, result)
        self.by_case[case] = result
        if result.verdict is Verdict.TLE:
            self._timeouts.add(case)
        for position in self._order.positions[case]:
            ref = self._order.refs[position]
            result_in_group = self._with_score_checked(ref, result)
            self.results[position] = result_in_group
            if result_in_group.verdict is not Verdict.AC:
                for group in self._groups_to_skip(ref.group):
                    earlier = self._skip_after.get(group, position)
                    self._skip_after[group] = min(position, earlier)

    def is_needed(self, case: str) -> bool:
        """Whether another run of a case would count in any group."""
        if not self._stop_rule.runs_left(self.by_case.get(case)):
            return False
        return any(map(self._counts, self._order.positions[case]))

    def skip(self, case: str) -> None:
        """Stops waiting for one run that `cases_to_run` has handed out."""
        self._running[case] -= 1
        if not self._running[case]:
            del self._running[case]

    @property
    def finished(self) -> bool:
        """True as soon as the last result that counts has been added."""
        if self._running:
            return False
        remaining = range(self._position, len(self._order.refs))
        return not any(map(self._unsent_runs, remaining))

    @property
    def unsent(self) -> int:
        """At most this many runs are still to be sent."""
        later_cases = len(self._order.refs) - self._position - 1
        if later_cases < 0:
            return 0
        later_runs = later_cases * self._stop_rule.runs_left(None)
        return self._unsent_runs(self._position) + later_runs

    @property
    def progress(self) -> str:
        """How many of the cases have been sent or skipped, as in `3/10`."""
        first_positions = self._order.first_positions
        done = bisect_right(first_positions, self._position)
        progress = f"{done}/{len(first_positions)}"
        repeat = self._stop_rule.repeat
        if repeat and self._position < len(self._order.refs):
            progress += f", run {repeat - self._unsent_runs(self._position)}/{repeat}"
        return progress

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

    def _unsent_runs(self, position: int) -> int:
        case = self._order.refs[position].case
        if self._only is not None and case not in self._only:
            return 0
        if not self._counts(position):
            return 0
        runs_left = self._stop_rule.runs_left(self.by_case.get(case))
        return max(0, runs_left - self._running.get(case, 0))

    def _with_earlier_runs(self, case: str, result: CaseResult) -> CaseResult:
        """One result for this run of a repeated case and for those before it."""
        if not result.runs:
            has_failed = result.verdict is not Verdict.AC
            result = result._replace(runs=1, failed_runs=int(has_failed))
        earlier = self.by_case.get(case)
        if earlier is None:
            return result

        # Of two that are equally bad, the earlier stays first.
        badness = partial(self._badness, case)
        worst, other = sorted((earlier, result), key=badness, reverse=True)
        if other.kept_folder:
            files.remove_folder(other.kept_folder)
        return _standing_for_both(worst, other)

    def _badness(self, case: str, result: CaseResult) -> tuple[float, ...]:
        """Ranks a run: a judge error, then a failure, a doubt, and a poor score."""
        refs = [self._order.refs[position] for position in self._order.positions[case]]
        verdicts = [self._with_score_checked(ref, result).verdict for ref in refs]
        has_failed = result.verdict is not Verdict.AC
        loss = sum(self._loss(ref, result) for ref in refs)
        return Verdict.JE in verdicts, has_failed, result.unchecked, loss, -result.share

    def _loss(self, ref: CaseRef, result: CaseResult) -> float:
        """A figure that is higher for a worse score."""
        group = self._order.groups[ref.group]
        points = scoring.with_points(ref, group, result).points or 0
        if self._stop_rule.minimise:
            return points
        return -points

    def _counts(self, position: int) -> bool:
        if not self._skip_after:
            return True
        group = self._order.refs[position].group
        last_of_all = self._skip_after.get(_ALL_GROUPS, position)
        last_of_group = self._skip_after.get(group, position)
        return position <= min(last_of_all, last_of_group)

    def _with_score_checked(self, ref: CaseRef, result: CaseResult) -> CaseResult:
        """The result, or JE if the jury gave a score that this group does not allow."""
        rules = self._order.groups[ref.group].scoring
        if ref.points is not None and isinstance(rules, Points):
            rules = rules._replace(per_case=ref.points)
        fault = scoring.score_fault(result, rules)
        if not fault:
            return result
        return result._replace(verdict=Verdict.JE, message=f"the jury program {fault}")

    def _groups_to_skip(self, failed_group: str) -> list[str | None]:
        """The groups whose later cases the stop rule skips after a failure."""
        rule = self._stop_rule
        timed_out = rule.timeouts is not None and len(self._timeouts) >= rule.timeouts
        if rule.fail_fast or (timed_out and not rule.keeps_score):
            return [_ALL_GROUPS]
        if (rule.skip_lost_groups or timed_out) and failed_group in self._order.stakes:
            return [group.name for group in self._order.stakes[failed_group].groups()]
        return []


def _standing_for_both(worst: CaseResult, other: CaseResult) -> CaseResult:
    """The worse of two results of a case, with the runs of both counted."""
    both = worst._replace(
        runs=worst.runs + other.runs,
        failed_runs=worst.failed_runs + other.failed_runs,
        warning=worst.warning or other.warning,
    )
    if worst.verdict is not Verdict.AC:
        # Its figures are part of the evidence, so they stay its own.
        return both._replace(scores_differ=False)
    differ = (worst.score, worst.fraction) != (other.score, other.fraction)
    return both._replace(
        cpu_s=max(worst.cpu_s, other.cpu_s),
        wall_s=max(worst.wall_s, other.wall_s),
        memory_mb=max(worst.memory_mb, other.memory_mb),
        scores_differ=differ or worst.scores_differ or other.scores_differ,
    )
