"""Measures the gap between right and slow contestants, and finds a limit within it."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from harness.authoring.verify.findings import (
    Finding,
    SolutionTiming,
    TimeGap,
    ok_or_failed,
)
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import (
    scopes_that_must_finish,
    scopes_that_must_time_out,
)
from harness.model.problem import Problem, TimeMargins
from harness.model.results import CaseResult, JudgedCase, SubmissionResult
from harness.model.task_types import OutputOnlyTask
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.expectations import glob_matches
from harness.text import number

# A contestant that has timed out runs again, for this many limits.
_LIMITS_FOR_SLOW = 3
_LIMITS_FOR_RIGHT = 10
_LARGEST_CASES_TRIED = 10
# A contestant that is neither right nor slow keeps its verdict with this much room.
_OTHER_MARGIN = 1.2
_ROUND_STEPS_S = (1, 0.5, 0.1, 0.05, 0.01)


class _Scope(NamedTuple):
    """Some of the cases: those of a group, or else those that a glob matches."""

    glob: str = ""
    group: str = ""

    def holds(self, ref: CaseRef) -> bool:
        if self.group:
            return ref.group == self.group
        return glob_matches(self.glob, ref.name)


def measure_gap(
    session: Session,
    problem: Problem,
    case_files: Mapping[str, CaseFiles],
    results: Sequence[SubmissionResult],
) -> TimeGap | None:
    """Times the contestants, the slow ones past the limit. None if none is right."""
    if isinstance(problem.task_type, OutputOnlyTask):
        return None
    timer = _Timer(session, problem, case_files)
    limit = problem.limits.time_s
    timings: list[SolutionTiming] = []
    slow = []
    for result in results:
        right_cases = _cases_that_must_fit(result)
        scopes = _slow_scopes(result)
        slow += [(result, scope) for scope in scopes]
        other_cases = _cases_that_keep_its_verdict(result, scopes)
        if any(judged.verdict is Verdict.TLE for _, judged in right_cases):
            timings += timer.of_right(result, _LIMITS_FOR_RIGHT * limit)
        elif right_cases:
            timings.append(_timing(result, "right", right_cases))
        elif other_cases:
            timings.append(_timing(result, "other", other_cases))
    right = [timing for timing in timings if timing.role == "right"]
    if not right:
        return None

    # It must also be seen whether a higher limit would still be too little for them.
    margins = problem.margins
    finished = [timing.seconds for timing in right if not timing.is_lower_bound]
    needed = max(finished, default=0) * margins.accepted
    needed = math.ceil(needed) if needed > limit else limit
    patience_s = max(_LIMITS_FOR_SLOW * limit, needed * margins.too_slow)
    for result, scope in slow:
        timings += timer.of_slow(result, scope, patience_s, needed * margins.too_slow)
    return gap_between(timings, margins, limit)


def gap_between(
    timings: Sequence[SolutionTiming], margins: TimeMargins, limit_s: float
) -> TimeGap:
    """Finds the limits that keep both margins. The present one stays if it does."""
    by_time = sorted(timings, key=lambda timing: timing.seconds)
    right = [timing for timing in by_time if timing.role == "right"]
    slow = [timing for timing in by_time if timing.role == "slow"]
    lowest = right[-1].seconds * margins.accepted
    for timing in timings:
        if timing.role == "other":
            lowest = max(lowest, min(limit_s, timing.seconds * _OTHER_MARGIN))
    fastest_slow = None
    highest = None
    if slow:
        fastest_slow = slow[0]
        highest = fastest_slow.seconds / max(1, margins.too_slow)

    proposed: float | None = limit_s
    if any(timing.is_lower_bound for timing in right):
        proposed = None
    elif limit_s < lowest or (highest is not None and limit_s > highest):
        proposed = round_limit(lowest, highest)
    return TimeGap(tuple(by_time), right[-1], fastest_slow, lowest, highest, proposed)


def round_limit(lowest: float, highest: float | None) -> float | None:
    """Returns the roundest limit in a range, and of those the nearest to its middle."""
    for step in _ROUND_STEPS_S:
        first = max(1, math.ceil(round(lowest / step, 6)))
        if highest is None:
            return first * step
        last = math.floor(round(highest / step, 6))
        if first <= last:
            middle = round(math.sqrt(lowest * highest) / step)
            return round(min(max(middle, first), last) * step, 2)
    return None


def check_time_limit(
    problem: Problem, gap: TimeGap | None, limit_is_inferred: bool
) -> Iterator[Finding]:
    """Checks the margins on both sides of the limit, and says which limit has them."""
    if gap is None:
        return
    yield _check_fast_enough(problem, gap, limit_is_inferred)
    yield from _check_slow_enough(problem, gap)

    limit = problem.limits.time_s
    details = [f"the slowest right: {describe_timing(gap.slowest_right)}"]
    if gap.fastest_slow:
        details.append(f"the fastest slow: {describe_timing(gap.fastest_slow)}")
    else:
        details.append("no contestant is meant to be too slow")
    if gap.proposed_limit_s is None:
        details.append("add harder cases, or make the right solutions faster")
        yield Finding("warning", "no time limit keeps both margins", details)
        return
    details.append(f"limits {describe_range(gap)} keep the margins")
    if gap.proposed_limit_s == limit:
        yield Finding("ok", f"proposed time limit: {number(limit)} s, as now", details)
    else:
        proposed = number(gap.proposed_limit_s)
        text = f"proposed time limit: {proposed} s, in place of {number(limit)} s"
        yield Finding("warning", text, details)


def describe_seconds(timing: SolutionTiming) -> str:
    """Returns a contestant's time, as in "0.42 s" or "at least 3.00 s"."""
    if timing.is_lower_bound:
        return f"at least {timing.seconds:.2f} s"
    return f"{timing.seconds:.2f} s"


def describe_timing(timing: SolutionTiming) -> str:
    """Returns a contestant's name, its time and its slowest case."""
    return f"{timing.solution}, {describe_seconds(timing)} on {timing.case}"


def describe_range(gap: TimeGap) -> str:
    """Returns the range of limits that keep the margins, as in "from 0.4 to 2 s"."""
    lowest = number(max(1, math.ceil(round(100 * gap.lowest_limit_s, 6))) / 100)
    if gap.highest_limit_s is None:
        return f"from {lowest} s up"
    highest = number(math.floor(round(100 * gap.highest_limit_s, 6)) / 100)
    return f"from {lowest} to {highest} s"


def _check_fast_enough(
    problem: Problem, gap: TimeGap, limit_is_inferred: bool
) -> Finding:
    limit = problem.limits.time_s
    margin = problem.margins.accepted
    share = "half" if margin == 2 else f"1/{number(margin)}"
    bound = f"{share} of the {number(limit)} s limit"
    too_slow = [
        f"{timing.solution} takes {describe_seconds(timing)}"
        for timing in gap.timings
        if timing.role == "right" and timing.seconds * margin > limit
    ]
    finding = ok_or_failed(
        too_slow,
        ok=f"the slowest takes {gap.slowest_right.seconds:.2f} s, within {bound}",
        failed=f"too little margin: over {bound}",
    )
    if too_slow and limit_is_inferred:
        # Such a limit has its margin by construction, so this is noise in the timings.
        return finding._replace(level="warning")
    return finding


def _check_slow_enough(problem: Problem, gap: TimeGap) -> Iterator[Finding]:
    margin = problem.margins.too_slow
    if margin <= 1 or gap.fastest_slow is None:
        return
    limit = problem.limits.time_s
    bound = f"{number(margin)} times the {number(limit)} s limit"
    too_fast = [
        timing
        for timing in gap.timings
        if timing.role == "slow" and timing.seconds < margin * limit
    ]
    if not too_fast:
        yield Finding("ok", f"the slow submissions take over {bound}")
        return

    details = [
        f"{timing.solution} takes only {timing.seconds:.2f} s on {timing.case}"
        for timing in too_fast
    ]
    must_time_out = {
        submission.name
        for submission in problem.submissions
        if scopes_that_must_time_out(submission)
    }
    breaks_rule = any(timing.solution in must_time_out for timing in too_fast)
    text = f"too little margin: under {bound}"
    if problem.margins.is_stated and breaks_rule:
        yield Finding("failed", text, details)
    else:
        yield Finding("warning", text, details)


def _cases_that_must_fit(result: SubmissionResult) -> list[JudgedCase]:
    scopes = scopes_that_must_finish(result.submission)
    return [
        (ref, case_result)
        for ref, case_result in result.cases
        if any(glob_matches(scope, ref.name) for scope in scopes)
    ]


def _slow_scopes(result: SubmissionResult) -> list[_Scope]:
    """Returns each set of cases on one of which a contestant should be too slow."""
    expectation = result.submission.expectation
    if expectation is None or result.judge_error:
        return []
    scopes = [_Scope(glob) for glob in scopes_that_must_time_out(result.submission)]
    for rule in expectation.requirements:
        if rule.group and rule.required == frozenset([Verdict.TLE]):
            scopes.append(_Scope(group=rule.group))
    if scopes or not expectation.partial:
        return scopes
    # Its score rests on the groups that it is too slow for, and the first is closest.
    for group in dict.fromkeys(ref.group for ref, _ in result.cases):
        verdicts = {
            judged.verdict for ref, judged in result.cases if ref.group == group
        }
        if verdicts - {Verdict.AC} == {Verdict.TLE}:
            return [_Scope(group=group)]
    return []


def _cases_that_keep_its_verdict(
    result: SubmissionResult, slow_scopes: Sequence[_Scope]
) -> list[JudgedCase]:
    """Returns the cases of the groups that a contestant gets through in time."""
    lost_groups = {ref.group for ref, judged in result.cases if _timed_out(judged)}
    return [
        (ref, judged)
        for ref, judged in result.cases
        if ref.group not in lost_groups
        and not any(scope.holds(ref) for scope in slow_scopes)
    ]


def _timing(
    result: SubmissionResult,
    role: Literal["right", "slow", "other"],
    cases: Sequence[JudgedCase],
) -> SolutionTiming:
    seconds = {ref.name: judged.cpu_s for ref, judged in cases}
    slowest = max(seconds, key=lambda name: seconds[name])
    return SolutionTiming(
        solution=result.submission.name,
        role=role,
        scope="",
        seconds=seconds[slowest],
        case=slowest,
        case_seconds=tuple(seconds.values()),
        is_lower_bound=False,
    )


class _Timer(NamedTuple):
    """Times the contestants that have timed out, by giving them more time."""

    session: Session
    problem: Problem
    case_files: Mapping[str, CaseFiles]

    def of_right(
        self, result: SubmissionResult, patience_s: float
    ) -> Iterator[SolutionTiming]:
        """Runs every case that it must finish, unless one uses up the patience."""
        scopes = [_Scope(glob) for glob in scopes_that_must_finish(result.submission)]
        runs = _LongerRuns(self, result, scopes, patience_s)
        runs.run_until(enough_s=patience_s)
        return runs.timing("right", scope="")

    def of_slow(
        self,
        result: SubmissionResult,
        scope: _Scope,
        patience_s: float,
        enough_s: float,
    ) -> Iterator[SolutionTiming]:
        """Yields nothing for one that fails in another way, and is never too slow."""
        verdicts = {
            judged.verdict.kattis for ref, judged in result.cases if scope.holds(ref)
        }
        if Verdict.TLE in verdicts or verdicts == {Verdict.AC}:
            runs = _LongerRuns(self, result, [scope], patience_s)
            runs.run_until(enough_s)
            yield from runs.timing("slow", scope.group or scope.glob)


class _LongerRuns:
    """One contestant's results on some cases, under a higher time limit."""

    def __init__(
        self,
        timer: _Timer,
        result: SubmissionResult,
        scopes: Sequence[_Scope],
        patience_s: float,
    ) -> None:
        self._session, problem, self._case_files = timer
        limits = problem.limits._replace(time_s=patience_s)
        self._problem = problem._replace(limits=limits)
        self._patience_s = patience_s
        # An expectation could keep it running after its first timeout.
        self._submission = result.submission._replace(expectation=None)
        self._refs = {
            ref.case: ref
            for ref in problem.tests.refs()
            if any(scope.holds(ref) for scope in scopes)
        }
        earlier = {ref.case: run for ref, run in result.cases if ref.case in self._refs}
        self._timeouts = [case for case in earlier if _timed_out(earlier[case])]
        self._results = {
            case: run for case, run in earlier.items() if not _timed_out(run)
        }

    def run_until(self, enough_s: float) -> None:
        """Runs the likeliest cases, and then the rest if none has taken long enough."""
        timeouts = sorted(self._timeouts, key=self._size, reverse=True)
        # Most slow contestants use up all their time on one case, and need no second.
        self._run(timeouts[:1])
        if self._longest_s() < self._patience_s:
            largest = sorted(self._untimed(), key=self._size, reverse=True)
            self._run(timeouts[1:] + largest[:_LARGEST_CASES_TRIED])
        if self._longest_s() < enough_s:
            self._run(self._untimed())

    def timing(
        self, role: Literal["right", "slow"], scope: str
    ) -> Iterator[SolutionTiming]:
        """Yields what the runs have shown, if there were any."""
        if not self._results:
            return
        slowest = max(self._results, key=self._seconds)
        was_stopped = _timed_out(self._results[slowest])
        yield SolutionTiming(
            solution=self._submission.name,
            role=role,
            scope=scope,
            seconds=self._seconds(slowest),
            case=self._refs[slowest].name,
            case_seconds=tuple(map(self._seconds, self._results)),
            is_lower_bound=was_stopped or bool(self._untimed()),
        )

    def _size(self, case: str) -> int:
        return os.path.getsize(self._case_files[case].input)

    def _untimed(self) -> list[str]:
        return [case for case in self._refs if case not in self._results]

    def _seconds(self, case: str) -> float:
        """Returns the least time limit that a run fits, by the clock too."""
        result = self._results[case]
        if _timed_out(result):
            return self._patience_s
        return max(result.cpu_s, (result.wall_s - 1) / 2)

    def _longest_s(self) -> float:
        return max(map(self._seconds, self._results), default=0)

    def _run(self, cases: Sequence[str]) -> None:
        if not cases:
            return
        wanted = {self._refs[case] for case in cases}
        tests = self._problem.tests.filtered(lambda ref: ref in wanted)
        judged = judge_submissions(
            self._session,
            self._problem,
            tests,
            [self._submission],
            StopRule(timeouts=1),
        )
        if self._session.interrupted:
            raise KeyboardInterrupt
        for rerun in judged.submission_results:
            for ref, case_result in rerun.cases:
                self._results[ref.case] = case_result


def _timed_out(result: CaseResult) -> bool:
    return result.verdict.kattis is Verdict.TLE
