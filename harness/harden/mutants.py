"""The programs that a test set should catch, and what has become of each."""

from dataclasses import dataclass
from enum import StrEnum

from harness.harden.faults.fault import Fault
from harness.harden.originals import MutatedFile
from harness.harden.runs import HardeningInput, Kill, Runnable
from harness.records import NamedTuple

_BACKOFF_FACTOR = 12


class MutantStatus(StrEnum):
    """What has become of a wrong program, in the words of the reports."""

    UNJUDGED = "not judged"
    BROKEN = "does not build"
    SAME = "same code"
    KILLED = "killed"  # by the test set as it was
    ALIVE = "not told apart"
    UNTRIED = "not hunted"  # in reports only: alive, and run on no new input
    CAUGHT = "caught"  # by an input that the hunt found
    LEFT_OUT = "no room"  # caught, by an input that is one too many for this run
    JURY_FAILED = "jury failed"


class Cap(NamedTuple):
    """The limit that a mutant puts on one of its file's hidden bounds."""

    bound: int  # its position in `ParsedSource.bounds`
    limit: int


@dataclass(eq=False, kw_only=True)
class WrongProgram:
    """A program to catch: a mutant, or else a wrong solution that the user named."""

    name: str
    runnable: Runnable | None = None
    status: MutantStatus = MutantStatus.UNJUDGED
    case: str = ""  # on which it failed
    failure: Kill | None = None
    jury_failed_on: HardeningInput | None = None  # an input of the hunt
    # An extra cap is there to draw the hunt to extremes, and is not measured.
    extra: bool = False
    tries: int = 0  # on inputs of the hunt
    timeouts: int = 0  # the tries on which it exceeded the scaled time limit
    inputs_to_skip: int = 0

    def takes_turn(self) -> bool:
        """Counts off one input, and returns whether the program is to run on it."""
        self.inputs_to_skip -= 1
        return self.inputs_to_skip < 0

    def note_try(self, timed_out: bool) -> None:
        """Counts a run. Timeouts are costly, so each makes it skip more inputs."""
        self.tries += 1
        self.inputs_to_skip = 0
        if timed_out:
            self.timeouts += 1
            self.inputs_to_skip = _BACKOFF_FACTOR**self.timeouts


@dataclass(eq=False, kw_only=True)
class Mutant(WrongProgram):
    """An accepted solution with one fault."""

    file: MutatedFile
    fault: Fault
    site: int | None  # that must run for the fault to matter
    cap: Cap | None = None
    reached: bool | None = None  # by some case of the test set, where that is known


def mutant_with_fault(file: MutatedFile, fault: Fault) -> Mutant:
    """The mutant that has a fault in a file. It is not built yet."""
    site = file.parsed.site_of(fault)
    return Mutant(name=file.original.name, file=file, fault=fault, site=site)


def mutant_with_cap(file: MutatedFile, cap: Cap, extra: bool) -> Mutant:
    """The mutant that caps one of a file's hidden bounds. It is not built yet."""
    mutant = mutant_with_fault(file, file.parsed.bounds[cap.bound].filled(cap.limit))
    mutant.cap = cap
    mutant.extra = extra
    return mutant


def mutated_file_of(program: WrongProgram) -> MutatedFile | None:
    """The file that holds a mutant's fault, or None for a named solution."""
    if isinstance(program, Mutant):
        return program.file
    return None
