"""What each person earned, and the order that this puts people in."""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import groupby

from harness.model.problem import Problem
from harness.model.programs import Strings
from harness.model.results import Report, SubmissionResult
from harness.model.verdict import Verdict
from harness.records import NamedTuple

_DECIMALS = 4  # as many as are shown, so that totals that look equal share a rank


class MarkState(StrEnum):
    """What became of one person's work on one problem. Reports show these words."""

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
    """The outcome for one person on one problem."""

    state: MarkState
    file: str = ""  # the solution's path within the class
    submission_result: SubmissionResult | None = None
    reason: str = ""  # why it was not judged
    same_as: Strings = ()  # all who handed in this program, if there are several

    @property
    def final_result(self) -> SubmissionResult | None:
        """Its result, if it was judged to the end and without a judge error."""
        if self.state is MarkState.JUDGED:
            return self.submission_result
        return None

    @property
    def score(self) -> float | None:
        """Its score, if it has a final one."""
        if self.final_result:
            return self.final_result.score
        return None

    @property
    def is_open(self) -> bool:
        """Whether its score is yet to be found."""
        return self.state not in (MarkState.JUDGED, MarkState.MISSING)


class Person(NamedTuple):
    """One line of the standings."""

    name: str
    marks: Mapping[str, Mark]  # by problem
    notes: tuple[FileNote, ...] = ()
    rank: int = 0

    @property
    def total(self) -> float:
        """The sum of the scores that are known."""
        scores = [mark.score or 0 for mark in self.marks.values()]
        return round(math.fsum(scores), _DECIMALS)

    @property
    def is_open(self) -> bool:
        """Whether the total lacks a score that is yet to be found."""
        return any(mark.is_open for mark in self.marks.values())


class Grades(NamedTuple):
    """All that one `grade` found."""

    problems: tuple[Problem, ...]
    people: tuple[Person, ...]  # best first
    strays: Strings  # the files that are nobody's
    report: Report
    isolated: bool  # no program could read a secret case or another person's file
    # By problem. None if its score has no bound, or a lower one is better.
    max_scores: Mapping[str, float | None]

    @property
    def max_total(self) -> float | None:
        """The best total that anyone could have, if every problem has a maximum."""
        maxima = [score for score in self.max_scores.values() if score is not None]
        if len(maxima) < len(self.problems):
            return None
        return round(math.fsum(maxima), _DECIMALS)

    def count(self, *states: MarkState) -> int:
        """Counts everyone's marks that are in one of the states."""
        return sum(
            mark.state in states
            for person in self.people
            for mark in person.marks.values()
        )


def ranked(people: Sequence[Person], minimise: bool) -> tuple[Person, ...]:
    """Sorts people best first, and gives them ranks. Ties share one: 1, 2, 2, 4."""

    def standing(person: Person) -> tuple[int, float]:
        if not minimise:
            return 0, -person.total
        # Where less is better, handing in nothing must not come first.
        return -_accepted_count(person), person.total

    by_name = sorted(people, key=lambda person: person.name.casefold())
    result: list[Person] = []
    for _, tied in groupby(sorted(by_name, key=standing), key=standing):
        rank = len(result) + 1
        result += [person._replace(rank=rank) for person in tied]
    return tuple(result)


def _accepted_count(person: Person) -> int:
    results = filter(None, (mark.final_result for mark in person.marks.values()))
    return sum(result.verdict is Verdict.AC for result in results)
