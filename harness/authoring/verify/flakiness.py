"""Verifies that the contestants get the same verdicts from run to run."""

import math
from collections.abc import Iterator, Sequence

from harness.authoring.verify.findings import Finding
from harness.judging.clock_seeds import is_seeded_by_the_second
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.results import SubmissionResult
from harness.rules.failure_rate import (
    describe,
    interval,
    percent,
    rate_of_submission,
    rates_by_case,
)
from harness.text import plural

# A solution that fails 1 run in 20 passes this many less than once in 1,000 times.
_LEAST_RUNS = 135
_MOST_SECONDS = 30  # for those runs of one solution


def with_enough_runs(
    session: Session, problem: Problem, stop_rule: StopRule, result: SubmissionResult
) -> SubmissionResult:
    """Repeats the cases of a solution that has run once, if they are too few."""
    by_case = {ref.case: case_result for ref, case_result in result.cases}
    if not by_case or result.judge_error:
        return result
    repeat = math.ceil(_LEAST_RUNS / len(problem.tests.cases))
    seconds = sum(case_result.wall_s for case_result in by_case.values())
    if repeat * seconds > _MOST_SECONDS:
        repeat = math.floor(_MOST_SECONDS / seconds)
    if repeat <= 1:
        return result

    session.earlier_results[problem.name, result.submission] = by_case
    stop_rule = stop_rule.repeating(repeat, problem)
    judged = judge_submissions(
        session, problem, problem.tests, [result.submission], stop_rule
    )
    if session.interrupted:
        raise KeyboardInterrupt
    (repeated,) = judged.submission_results
    return repeated


def check_accepted_runs(accepted: Sequence[SubmissionResult]) -> Iterator[Finding]:
    """Says how rare a failure must be to have escaped the accepted solutions' runs."""
    rates = []
    case_rates = []
    for result in accepted:
        rate = rate_of_submission(result)
        if rate is None or rate.failures or not result.passed:
            return  # the other checks report that
        rates.append(rate)
        case_rates += [rate for _, rate in rates_by_case(result)]
    if not rates:
        return

    weakest = min(rates, key=lambda rate: rate.runs)
    on_one_case = percent(max(rate.high for rate in case_rates))
    runs = plural(weakest.runs, "run")
    if any(rate.runs > weakest.runs for rate in rates):
        runs += " or more"
    worth = (
        f"95% confidence interval of the failure rate: {interval(weakest)}"
        f", and up to {on_one_case} for any one case; --repeat N runs each case N times"
    )
    yield Finding("ok", f"no accepted solution fails in {runs}", [worth])

    by_the_second = [
        result.submission.name
        for result in accepted
        if is_seeded_by_the_second(result.submission)
    ]
    if by_the_second:
        text = "these seem to be seeded by the second, so many of their runs were alike"
        yield Finding("warning", text, by_the_second)


def check_caught_every_time(wrong: Sequence[SubmissionResult]) -> Iterator[Finding]:
    """Warns of the wrong contestants that no case has caught in all of its runs."""
    details = []
    for result in wrong:
        case_rates = rates_by_case(result)
        if not case_rates:
            continue
        case, rate = max(case_rates, key=lambda pair: pair[1].rate)
        if 0 < rate.rate < 1:
            name = result.submission.name
            details.append(f"{name}: on {case.name} it {describe(rate)}")
    if details:
        yield Finding("warning", "no case catches these every time", details)
