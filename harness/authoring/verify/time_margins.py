"""Verifies that the jury's own submissions stay clear of the time limit."""

from collections.abc import Iterator, Sequence

from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import (
    scopes_that_must_finish,
    scopes_that_must_time_out,
)
from harness.model.problem import Problem
from harness.model.results import CaseResult, SubmissionResult
from harness.model.verdict import Verdict
from harness.rules.expectations import glob_matches
from harness.text import number


def check_fast_enough(
    problem: Problem, results: Sequence[SubmissionResult], limit_is_inferred: bool
) -> Iterator[Finding]:
    """Checks that those which must be in time are so by the problem's margin."""
    slowest = {}
    for result in results:
        times = _times_that_must_fit(result)
        if times:
            slowest[result.submission.name] = max(times)
    if not slowest:
        return

    limit = problem.limits.time_s
    margin = problem.margins.accepted
    share = "half" if margin == 2 else f"1/{number(margin)}"
    bound = f"{share} of the {number(limit)} s limit"
    too_slow = [
        f"{name} takes {cpu_s:.2f} s"
        for name, cpu_s in slowest.items()
        if cpu_s * margin > limit
    ]
    finding = ok_or_failed(
        too_slow,
        ok=f"the slowest takes {max(slowest.values()):.2f} s, within {bound}",
        failed=f"too little margin: over {bound}",
    )
    if too_slow and limit_is_inferred:
        # Such a limit has its margin by construction, so this is noise in the timings.
        finding = finding._replace(level="warning")
    yield finding


def check_slow_enough(
    session: Session, problem: Problem, results: Sequence[SubmissionResult]
) -> Iterator[Finding]:
    """Checks that those which must be too slow still are if the limit is raised."""
    margin = problem.margins.too_slow
    slow = [
        result
        for result in results
        if result.passed and scopes_that_must_time_out(result.submission)
    ]
    if margin <= 1 or not slow:
        return

    limit = problem.limits.time_s
    raised = problem._replace(limits=problem.limits._replace(time_s=limit * margin))
    faults = []
    for result in slow:
        for scope in scopes_that_must_time_out(result.submission):
            for rerun in _rerun_slow_cases(session, raised, result, scope):
                if not any(_timed_out(case_result) for _, case_result in rerun.cases):
                    cpu_s = rerun.peak[0]
                    faults.append(f"{result.submission.name} takes only {cpu_s:.2f} s")
    bound = f"{number(margin)} times the {number(limit)} s limit"
    yield ok_or_failed(
        faults,
        ok=f"the slow submissions take over {bound}",
        failed=f"too little margin: under {bound}",
    )


def _times_that_must_fit(result: SubmissionResult) -> list[float]:
    scopes = scopes_that_must_finish(result.submission)
    return [
        case_result.cpu_s
        for ref, case_result in result.cases
        if any(glob_matches(scope, ref.name) for scope in scopes)
    ]


def _rerun_slow_cases(
    session: Session, problem: Problem, result: SubmissionResult, scope: str
) -> Sequence[SubmissionResult]:
    """Judges a submission again on the cases of a scope, less those it ran in time."""
    in_time = {
        ref.name for ref, case_result in result.cases if not _timed_out(case_result)
    }
    tests = problem.tests.filtered(
        lambda ref: glob_matches(scope, ref.name) and ref.name not in in_time
    )
    judged = judge_submissions(
        session, problem, tests, [result.submission], StopRule(timeouts=1)
    )
    if session.interrupted:
        raise KeyboardInterrupt
    return judged.submission_results


def _timed_out(result: CaseResult) -> bool:
    return result.verdict.kattis is Verdict.TLE
