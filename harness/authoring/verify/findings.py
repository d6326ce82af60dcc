"""What `judge verify` reports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.model.problem import Problem


class Finding(NamedTuple):
    """The outcome of one check."""

    level: Literal["ok", "warning", "failed", "judge error"]
    text: str
    details: Sequence[str] = ()


class Audit(NamedTuple):
    """All that `judge verify` found of one problem."""

    problem: Problem
    findings: tuple[Finding, ...]
    # Each wrong contestant, and the cases that catch it.
    catches: tuple[tuple[str, tuple[str, ...]], ...] = ()


def ok_or_failed(faults: Sequence[str], *, ok: str, failed: str) -> Finding:
    """Returns the finding of a check that fails if there is any fault."""
    if faults:
        return Finding("failed", failed, faults)
    return Finding("ok", ok)
