"""The confidence interval of a failure rate."""

import math

import pytest

from harness.rules.failure_rate import describe, failure_rate, percent


def chance_of(counts, runs, chance):
    return sum(
        math.comb(runs, count) * chance**count * (1 - chance) ** (runs - count)
        for count in counts
    )


@pytest.mark.parametrize(("failures", "runs"), [(1, 2), (1, 20), (7, 9), (40, 300)])
def test_each_end_leaves_two_and_a_half_percent(failures, runs):
    rate = failure_rate(failures, runs)
    assert chance_of(range(failures + 1), runs, rate.high) == pytest.approx(0.025)
    assert chance_of(range(failures, runs + 1), runs, rate.low) == pytest.approx(0.025)


@pytest.mark.parametrize("runs", [1, 20, 10**6])
def test_no_failure_and_no_success(runs):
    edge = 0.025 ** (1 / runs)
    assert failure_rate(0, runs) == (runs, 0, 0, 0, pytest.approx(1 - edge))
    assert failure_rate(runs, runs) == (runs, runs, 1, pytest.approx(edge), 1)


def test_many_runs_agree_with_the_normal_approximation():
    rate = failure_rate(500_000, 10**6)
    assert rate.high - rate.low == pytest.approx(1.96 / 1000, rel=0.001)


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.05, "5%"),
        (0.3789, "38%"),
        (0.03207, "3.2%"),
        (0.0000037, "0.00037%"),
        (0.99963, "99.963%"),
    ],
)
def test_a_rare_event_is_never_rounded_away(share, text):
    assert percent(share) == text


def test_the_phrase():
    assert describe(failure_rate(3, 20)) == (
        "failed 3 of 20 runs: 15% (95% confidence interval 3.2% to 38%)"
    )
