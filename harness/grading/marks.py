"""What each person earned, and the order that this puts people in."""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from typing import NamedTuple

from harness.model.problem import Problem
from harness.model.programs import Words
from harness.model.results import Report, SubmissionResult
from harness.model.verdict import Verdict

_DECIMALS = 4  # as many as are shown, so that totals that look equal share a rank


class MarkState(StrEnum):
    JUDGED = "judged"
    MISSING = "missing"
    UNCLEAR = "unclear"  # something was handed in, but not one program
    NOT_JUDGED = "not judged"  # this machine cannot run it
    JUDGE_ERROR = "judge error"
    INTERRUPTED = "interrupted"


class FileNote(NamedTuple):
    """A remark on a person's own files."""

    problem: str  # "" if it is about none in particular
    text: str


class Mark(NamedTuple):
    """One person on one problem."""

    state: MarkState
    file: str = ""  # within the class
    submission_result: SubmissionResult | None = None
    reason: str = ""  # why it was not judged
    same_as: Words = ()  # everyone who handed in this very program, if that is more than one

    @property
    def score(self) -> float | None:
        return (
            self.submission_result.score
            if self.submission_result and self.state is MarkState.JUDGED
            else None
        )

    @property
    def is_open(self) -> bool:
        """Its score is yet to be found."""
        return self.state not in (MarkState.JUDGED, MarkState.MISSING)


class Person(NamedTuple):
    """A line of the standings."""

    name: str
    marks: Mapping[str, Mark]  # by problem
    notes: tuple[FileNote, ...] = ()
    rank: int = 0

    @property
    def total(self) -> float:
        return round(
            math.fsum(mark.score or 0 for mark in self.marks.values()), _DECIMALS
        )

    @property
    def is_open(self) -> bool:
        return any(mark.is_open for mark in self.marks.values())


class Grades(NamedTuple):
    """All that one `grade` found."""

    problems: tuple[Problem, ...]
    people: tuple[Person, ...]  # best first
    strays: Words  # the files that are nobody's
    report: Report
    sealed: bool  # no program could read a secret case or another person's file

    def count(self, *states: MarkState) -> int:
        return sum(
            mark.state in states
            for person in self.people
            for mark in person.marks.values()
        )


def ranked(people: Sequence[Person], minimise: bool) -> tuple[Person, ...]:
    """Equal totals share a rank, and the next is left out. Where less is better, no solution is not the least."""

    def merit(person: Person) -> tuple[int, float]:
        if not minimise:
            return 0, -person.total
        submission_results = (
            mark.submission_result
            for mark in person.marks.values()
            if mark.submission_result and mark.state is MarkState.JUDGED
        )
        return -sum(
            submission_result.verdict is Verdict.AC
            for submission_result in submission_results
        ), person.total

    order: list[Person] = []
    for _, tied in groupby(
        sorted(people, key=lambda person: (merit(person), person.name.casefold())),
        merit,
    ):
        order += [person._replace(rank=len(order) + 1) for person in tied]
    return tuple(order)
