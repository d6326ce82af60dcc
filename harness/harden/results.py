"""What `judge harden` found, as plain values for the reports."""

from collections import Counter
from typing import NamedTuple

from harness import files
from harness.harden.faults.fault import FaultDiff, FaultKind
from harness.harden.mutants import MutantStatus
from harness.harden.runs import HardeningInput, Kill
from harness.model.problem import Problem
from harness.model.results import Protections
from harness.model.test_set import GeneratedData


class MutantChange(NamedTuple):
    """How a mutant differs from its original."""

    path: str
    kind: FaultKind
    diff: FaultDiff
    room: str  # the most that it has room for, if it is capped
    reached: bool | None  # by some case of the test set, where that is known
    extra: bool  # it was made for the hunt, and is no part of the share killed

    @property
    def place(self) -> str:
        return f"{files.shown(self.path)}:{self.diff.line}"

    @property
    def summary(self) -> str:
        return (
            f"{self.kind}, with room for {self.room}" if self.room else str(self.kind)
        )


class JudgedProgram(NamedTuple):
    """A mutant, or a wrong solution that the user named."""

    solution: str
    fate: MutantStatus
    tries: int  # the new inputs that it was run on
    case: str
    failure: Kill | None
    change: MutantChange | None
    jury_failed_on: HardeningInput | None  # an input of the hunt


class FoundCase(NamedTuple):
    """A case that the test set lacks."""

    name: str
    group: str
    why: str
    given: HardeningInput
    call: GeneratedData | None
    size: int
    kills: int


class AcceptedFailure(NamedTuple):
    """A valid input that an accepted solution fails."""

    solution: str
    message: str
    given: HardeningInput
    call: GeneratedData | None


class HardeningResult(NamedTuple):
    problem: Problem
    cases: int  # that were selected
    only_groups: tuple[str, ...]  # by --group
    only_cases: tuple[str, ...]  # and by --case
    seed: int
    mutants: tuple[JudgedProgram, ...]
    named: tuple[JudgedProgram, ...]
    finds: tuple[FoundCase, ...]
    disputes: tuple[AcceptedFailure, ...]
    inputs_made: int
    inputs_tried: int
    measuring_s: float
    notes: tuple[str, ...]
    protections: Protections
    interrupted: bool
    saved: int | None = None  # how many finds --save added to tests.yaml
    folder: str = ""  # that of --out

    def tally(self, solution: str | None = None) -> "MutantCounts":
        measured = (
            each for each in self.mutants if each.change and not each.change.extra
        )
        fates = Counter(
            each.fate for each in measured if solution in (None, each.solution)
        )
        return MutantCounts(
            killed=fates[MutantStatus.KILLED],
            caught=fates[MutantStatus.CAUGHT],
            alive=fates[MutantStatus.ALIVE] + fates[MutantStatus.UNTRIED],
            not_hunted=fates[MutantStatus.UNTRIED],
            dropped=fates[MutantStatus.BROKEN] + fates[MutantStatus.SAME],
            unjudged=fates[MutantStatus.UNJUDGED],
            jury_failed=fates[MutantStatus.JURY_FAILED],
        )

    @property
    def is_partial(self) -> bool:
        """Whether some cases of the test set were left out."""
        return self.cases < len(self.problem.tests.cases)

    @property
    def solutions(self) -> list[str]:
        return list(dict.fromkeys(each.solution for each in self.mutants))

    def with_fate(self, fate: MutantStatus) -> list[JudgedProgram]:
        return [each for each in self.mutants if each.fate is fate]

    @property
    def jury_faults(self) -> list[JudgedProgram]:
        return [
            each
            for each in (*self.named, *self.mutants)
            if each.fate is MutantStatus.JURY_FAILED
        ]


class MutantCounts(NamedTuple):
    killed: int
    caught: int
    alive: int
    not_hunted: int  # of those alive
    dropped: int
    unjudged: int
    jury_failed: int

    @property
    def judged(self) -> int:
        return self.killed + self.caught + self.alive

    @property
    def share(self) -> float | None:
        """Of all the mutants that can be judged, and so unknown until each has been."""
        return self.killed / self.judged if self.judged and not self.unjudged else None
