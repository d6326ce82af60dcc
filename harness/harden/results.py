"""What `judge harden` found, as plain values for the reports."""

from collections import Counter

from harness import files
from harness.harden.faults.fault import FaultDiff, FaultKind
from harness.harden.mutants import MutantStatus
from harness.harden.runs import HardeningInput, Kill
from harness.model.problem import Problem
from harness.model.results import Protections
from harness.model.test_set import GeneratedData
from harness.records import NamedTuple

_SURVIVING = (MutantStatus.ALIVE, MutantStatus.UNTRIED, MutantStatus.LEFT_OUT)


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
        """The file and the line."""
        return f"{files.display_path(self.path)}:{self.diff.line}"

    @property
    def summary(self) -> str:
        """The kind of the fault, with its cap if it has one."""
        if self.room:
            return f"{self.kind}, with room for {self.room}"
        return str(self.kind)


class JudgedProgram(NamedTuple):
    """A mutant, or a wrong solution that the user named."""

    solution: str
    status: MutantStatus
    tries: int  # the new inputs that it was run on
    case: str  # on which it failed
    failure: Kill | None
    change: MutantChange | None  # if it is a mutant
    jury_failed_on: HardeningInput | None  # an input of the hunt

    @property
    def survived(self) -> bool:
        """Whether it passes the test set, and no new case catches it."""
        return self.status in _SURVIVING


class FoundCase(NamedTuple):
    """A case that the test set lacks."""

    name: str
    group: str
    why: str
    test: HardeningInput
    call: GeneratedData | None  # that makes it
    size: int
    kills: int  # 0 if it is there for diversity
    holds_record: bool  # it is there for diversity, as an extreme


class AcceptedFailure(NamedTuple):
    """A valid input that an accepted solution fails."""

    solution: str
    message: str
    test: HardeningInput
    call: GeneratedData | None  # that makes it


class MutantCounts(NamedTuple):
    """How many mutants met each end. The names are those of the JSON report."""

    killed: int  # by the test set
    caught: int  # by the hunt
    alive: int
    not_hunted: int  # of those alive
    dropped: int  # they do not build, or are the same code
    unjudged: int
    jury_failed: int

    @property
    def judged(self) -> int:
        """How many are known to pass the test set, or to fail it."""
        return self.killed + self.caught + self.alive

    @property
    def share(self) -> float | None:
        """The share that the test set kills. It is unknown until all are judged."""
        if self.unjudged or not self.judged:
            return None
        return self.killed / self.judged


class HardeningResult(NamedTuple):
    """All that one run of `judge harden` found."""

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

    def counts(self, solution: str | None = None) -> MutantCounts:
        """Counts the mutants of one solution or of all, without the extra caps."""
        statuses: Counter[MutantStatus] = Counter()
        for mutant in self.mutants:
            is_measured = mutant.change and not mutant.change.extra
            if is_measured and solution in (None, mutant.solution):
                statuses[mutant.status] += 1
        return MutantCounts(
            killed=statuses[MutantStatus.KILLED],
            caught=statuses[MutantStatus.CAUGHT],
            alive=sum(statuses[status] for status in _SURVIVING),
            not_hunted=statuses[MutantStatus.UNTRIED],
            dropped=statuses[MutantStatus.BROKEN] + statuses[MutantStatus.SAME],
            unjudged=statuses[MutantStatus.UNJUDGED],
            jury_failed=statuses[MutantStatus.JURY_FAILED],
        )

    def mutants_with(self, status: MutantStatus) -> list[JudgedProgram]:
        """The mutants that have a status."""
        return [mutant for mutant in self.mutants if mutant.status is status]

    @property
    def killing_finds(self) -> list[FoundCase]:
        """The new cases that are there to catch a program."""
        return [find for find in self.finds if find.kills]

    @property
    def diverse_finds(self) -> list[FoundCase]:
        """The new cases that are there for diversity."""
        return [find for find in self.finds if not find.kills]

    @property
    def is_partial(self) -> bool:
        """Whether some cases of the test set were left out."""
        return self.cases < len(self.problem.tests.cases)

    @property
    def solutions(self) -> list[str]:
        """The names of the solutions that were mutated."""
        return list(dict.fromkeys(mutant.solution for mutant in self.mutants))

    @property
    def uncaught_solutions(self) -> list[JudgedProgram]:
        """The named solutions that no case catches, old or new."""
        return [solution for solution in self.named if solution.survived]

    @property
    def jury_faults(self) -> list[JudgedProgram]:
        """The programs on whose output the checker or the interactor failed."""
        return [
            program
            for program in (*self.named, *self.mutants)
            if program.status is MutantStatus.JURY_FAILED
        ]
