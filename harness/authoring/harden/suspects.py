"""The programs that the test set should catch, and what has become of each."""

from dataclasses import dataclass, replace
from enum import StrEnum

from harness.authoring.harden.faults.fault import Fault
from harness.authoring.harden.originals import Subject
from harness.authoring.harden.runs import Failure, Input, Runnable

_REST_GROWTH = 12


class Fate(StrEnum):
    UNJUDGED = "not judged"
    BROKEN = "does not build"
    SAME = "same code"
    KILLED = "killed"  # by the test set as it was
    ALIVE = "not told apart"
    UNTRIED = "not hunted"  # it passes the test set, and was run on no new input; only reports have this fate
    CAUGHT = "caught"  # by an input that the hunt found
    JURY_FAILED = "jury failed"


@dataclass(eq=False, kw_only=True)
class Suspect:
    """As it stands, a wrong solution that the user named."""

    name: str
    runnable: Runnable | None = None
    fate: Fate = Fate.UNJUDGED
    case: str = ""  # on which it failed
    failure: Failure | None = None
    jury_failed_on: Input | None = None  # an input of the hunt
    tries: int = 0  # on inputs of the hunt
    slow_tries: int = 0  # those on which it passed the scaled time limit
    rest: int = 0  # the inputs that it sits out after such a try
    extra: bool = False  # a cap that is there to draw the hunt on, and so no part of the measure

    def takes_turn(self) -> bool:
        self.rest -= 1
        return self.rest < 0

    def note_try(self, slow: bool) -> None:
        self.tries += 1
        self.slow_tries += slow
        self.rest = _REST_GROWTH**self.slow_tries if slow else 0


@dataclass(eq=False, kw_only=True)
class Mutant(Suspect):
    subject: Subject
    fault: Fault
    site: int | None
    gauge: tuple[int, int] | None = None  # the one that it caps, and the cap
    reached: bool | None = None  # by some case of the test set, where that is known


def mutant_of(subject: Subject, fault: Fault) -> Mutant:
    return Mutant(name=subject.original.name, subject=subject, fault=fault, site=subject.listing.site_of(fault))


def capped(subject: Subject, gauge: int, cap: int, extra: bool) -> Mutant:
    mutant = mutant_of(subject, subject.listing.gauges[gauge].filled(cap))
    return replace(mutant, gauge=(gauge, cap), extra=extra)
