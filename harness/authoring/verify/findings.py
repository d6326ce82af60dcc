"""What an audit reports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.model.problem import Problem


class Finding(NamedTuple):
    """The outcome of one check."""

    level: Literal["ok", "warning", "failed", "judge error"]
    text: str
    details: Sequence[str] = ()


class Audit(NamedTuple):
    """All that `verify` found of one problem."""

    problem: Problem
    findings: tuple[Finding, ...]
    catches: tuple[
        tuple[str, tuple[str, ...]], ...
    ] = ()  # a wrong contestant, and the cases that catch it


def finding(good: str, bad: str, faults: Sequence[str]) -> Finding:
    return Finding("failed", bad, faults) if faults else Finding("ok", good)
