"""How often repeated runs failed, and how far that figure can be trusted.

The interval is Clopper and Pearson's. It holds the true rate at least 95 times in 100,
however few the runs or the failures, provided that the runs are independent.
"""

import math
from functools import lru_cache

from harness.model.results import CaseResult, SubmissionResult
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import plural

_CHANCE_OF_EACH_TAIL = 0.025
_BISECTIONS = 50
_NEGLIGIBLE = 1e-12


class FailureRate(NamedTuple):
    """The share of runs that failed, with its 95% confidence interval."""

    runs: int
    failures: int
    rate: float
    low: float
    high: float


@lru_cache(maxsize=1024)  # most cases of a report have the same counts
def failure_rate(failures: int, runs: int) -> FailureRate:
    """Returns the rate and the interval for this many failures in one run or more."""
    return FailureRate(
        runs=runs,
        failures=failures,
        rate=failures / runs,
        low=1 - _upper_bound(runs - failures, runs),
        high=_upper_bound(failures, runs),
    )


def rate_of_case(result: CaseResult) -> FailureRate | None:
    """Returns a case's rate, or None if it was not repeated or the jury failed."""
    if not result.runs or result.verdict is Verdict.JE:
        return None
    return failure_rate(result.failed_runs, result.runs)


def rate_of_submission(result: SubmissionResult) -> FailureRate | None:
    """Returns the rate over all runs of all cases, or None as `rate_of_case` does."""
    if result.judge_error:
        return None
    # A case that several groups hold has only one set of runs, under whatever names.
    by_case = {ref.case: case_result for ref, case_result in result.cases}
    runs = sum(case_result.runs for case_result in by_case.values())
    if not runs:
        return None
    failures = sum(case_result.failed_runs for case_result in by_case.values())
    return failure_rate(failures, runs)


def rates_by_case(result: SubmissionResult) -> list[tuple[CaseRef, FailureRate]]:
    """Returns each case that has a rate, with that rate."""
    rates = []
    for case, case_result in result.distinct_cases:
        rate = rate_of_case(case_result)
        if rate:
            rates.append((case, rate))
    return rates


def describe(rate: FailureRate) -> str:
    """Returns a phrase such as "failed 3 of 20 runs: 15% (95% confidence ...)"."""
    return (
        f"failed {rate.failures} of {plural(rate.runs, 'run')}: {percent(rate.rate)} "
        f"(95% confidence interval {interval(rate)})"
    )


def interval(rate: FailureRate) -> str:
    """Returns the confidence interval, such as "3.2% to 38%"."""
    return f"{percent(rate.low)} to {percent(rate.high)}"


def percent(share: float) -> str:
    """Returns a percentage that shows two digits of its distance from 0% or 100%."""
    percentage = 100 * share
    distance = min(percentage, 100 - percentage)
    decimals = 0
    while 0 < distance * 10**decimals < 10:
        decimals += 1
    text = f"{percentage:.{decimals}f}"
    if decimals:
        text = text.rstrip("0").removesuffix(".")
    return f"{text}%"


def _upper_bound(events: int, runs: int) -> float:
    """Returns the highest chance of an event under which so few are plausible."""
    low = events / runs
    high = 1.0
    if events == runs:
        return high
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if _chance_of_at_most(events, runs, middle) > _CHANCE_OF_EACH_TAIL:
            low = middle
        else:
            high = middle
    return high


def _chance_of_at_most(events: int, runs: int, chance: float) -> float:
    """Sums the binomial distribution up to `events`, which is below its mean."""
    log_ways = (
        math.lgamma(runs + 1) - math.lgamma(events + 1) - math.lgamma(runs - events + 1)
    )
    log_each_way = events * math.log(chance) + (runs - events) * math.log1p(-chance)
    term = math.exp(log_ways + log_each_way)
    total = 0.0
    for count in range(events, -1, -1):
        total += term
        if term < _NEGLIGIBLE:  # the terms only shrink from here
            break
        term *= count / (runs - count + 1) * (1 - chance) / chance
    return total
