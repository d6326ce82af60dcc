"""What `judge verify` reports."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from harness.model.problem import Problem
from harness.model.results import Protections
from harness.records import NamedTuple

MAX_TIMEOUTS = 3  # after which a contestant is run on no more cases

# From best to worst. The last two make the command fail.
Level = Literal["ok", "note", "warning", "failed", "judge error"]


class Finding(NamedTuple):
    """One outcome of a check."""

    level: Level
    text: str
    details: Sequence[str] = ()
    check: str = ""  # its name in reports, which the audit fills in


class UnreachedBound(NamedTuple):
    """A bound of a validator that no case of a group reaches."""

    group: str
    validator: str
    name: str
    side: Literal["minimum", "maximum"]
    bound: float | None  # None if it depends on the input, or is not reported
    closest: float | None  # of the values in the group, if they are reported
    reached_elsewhere: bool  # by a case of another group with the same bound


class SolutionTiming(NamedTuple):
    """The time that a contestant takes on the cases that bear on the time limit."""

    solution: str
    # A right one must be in time by a margin, and a slow one too slow by a margin.
    # Any other must only stay in time, to keep its verdict.
    role: Literal["right", "slow", "other"]
    scope: str  # the group or glob of those cases; "" stands for all
    seconds: float  # on the slowest of them
    case: str
    case_seconds: tuple[float, ...]  # on each that ran
    is_lower_bound: bool  # it was stopped, or some cases did not run


class TimeGap(NamedTuple):
    """The room between the right contestants and the slow ones."""

    timings: tuple[SolutionTiming, ...]
    slowest_right: SolutionTiming
    fastest_slow: SolutionTiming | None
    # The limits that keep both margins. There are none if the first is the greater.
    lowest_limit_s: float
    highest_limit_s: float | None
    proposed_limit_s: float | None


class Audit(NamedTuple):
    """All that `judge verify` found of one problem."""

    problem: Problem
    findings: tuple[Finding, ...]
    # Each wrong contestant, and the cases that catch it.
    catches: tuple[tuple[str, tuple[str, ...]], ...] = ()
    unreached_bounds: tuple[UnreachedBound, ...] = ()
    time_gap: TimeGap | None = None

    @property
    def level(self) -> Level:
        """That of its worst finding."""
        return worst_level(self.findings)


class AuditReport(NamedTuple):
    """All that one `judge verify` found."""

    audits: tuple[Audit, ...]
    protections: Protections


def worst_level(findings: Iterable[Finding]) -> Level:
    """Returns the level of the worst finding."""
    levels = [finding.level for finding in findings]
    return max(levels, key=get_args(Level).index, default="ok")


def ok_or_failed(faults: Sequence[str], *, ok: str, failed: str) -> Finding:
    """Returns the finding of a check that fails if there is any fault."""
    if faults:
        return Finding("failed", failed, faults)
    return Finding("ok", ok)
