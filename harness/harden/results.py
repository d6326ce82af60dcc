"""What `judge harden` found, as plain values for the reports."""

from collections import Counter
from typing import NamedTuple

from harness import files
from harness.harden.faults.fault import Diff, Kind
from harness.harden.mutants import Fate
from harness.harden.runs import Failure, Input
from harness.model.problem import Problem
from harness.model.results import Protections
from harness.model.test_set import Generated


class Change(NamedTuple):
    """How a mutant differs from its original."""

    path: str
    kind: Kind
    diff: Diff
    room: str  # the most that it has room for, if it is capped
    reached: bool | None  # by some case of the test set, where that is known
    extra: bool  # it was made for the hunt, and is no part of the share killed

    @property
    def place(self) -> str:
        return f"{files.shown(self.path)}:{self.diff.line}"

    @property
    def summary(self) -> str:
        return f"{self.kind}, with room for {self.room}" if self.room else str(self.kind)


class Judged(NamedTuple):
    """A mutant, or a wrong solution that the user named."""

    solution: str
    fate: Fate
    tries: int  # the new inputs that it was run on
    case: str
    failure: Failure | None
    change: Change | None
    jury_failed_on: Input | None  # an input of the hunt


class Find(NamedTuple):
    """A case that the test set lacks."""

    name: str
    group: str
    why: str
    given: Input
    call: Generated | None
    size: int
    kills: int


class Dispute(NamedTuple):
    """A valid input that an accepted solution fails."""

    solution: str
    message: str
    given: Input
    call: Generated | None


class Hardening(NamedTuple):
    problem: Problem
    cases: int  # that were selected
    only_groups: tuple[str, ...]  # by --group
    only_cases: tuple[str, ...]  # and by --case
    seed: int
    mutants: tuple[Judged, ...]
    named: tuple[Judged, ...]
    finds: tuple[Find, ...]
    disputes: tuple[Dispute, ...]
    inputs_made: int
    inputs_tried: int
    measuring_s: float
    notes: tuple[str, ...]
    protections: Protections
    interrupted: bool
    saved: int | None = None  # how many finds --save added to tests.yaml
    folder: str = ""  # that of --out

    def tally(self, solution: str | None = None) -> "Tally":
        measured = (each for each in self.mutants if each.change and not each.change.extra)
        fates = Counter(each.fate for each in measured if solution in (None, each.solution))
        return Tally(
            killed=fates[Fate.KILLED],
            caught=fates[Fate.CAUGHT],
            alive=fates[Fate.ALIVE] + fates[Fate.UNTRIED],
            not_hunted=fates[Fate.UNTRIED],
            dropped=fates[Fate.BROKEN] + fates[Fate.SAME],
            unjudged=fates[Fate.UNJUDGED],
            jury_failed=fates[Fate.JURY_FAILED],
        )

    @property
    def is_partial(self) -> bool:
        """Whether some cases of the test set were left out."""
        return self.cases < len(self.problem.tests.cases)

    @property
    def solutions(self) -> list[str]:
        return list(dict.fromkeys(each.solution for each in self.mutants))

    def with_fate(self, fate: Fate) -> list[Judged]:
        return [each for each in self.mutants if each.fate is fate]

    @property
    def jury_faults(self) -> list[Judged]:
        return [each for each in (*self.named, *self.mutants) if each.fate is Fate.JURY_FAILED]


class Tally(NamedTuple):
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
