"""Tells from the originals' coverage which inputs are worth editing further, and which are worth trying."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random

from harness.harden.faults.syntax import Dialect
from harness.harden.measure import highest_readings
from harness.harden.mutants import Mutant, WrongProgram
from harness.harden.originals import MutatedFile
from harness.harden.state import CandidateInput, HardeningState

GaugeKey = tuple[MutatedFile, int]
# Rough milliseconds for a start and for a step. A measured time would make the hunt differ from run to run.
_COSTS = {
    Dialect.C: (3, 1e-6),
    Dialect.CPP: (3, 1e-6),
    Dialect.PYTHON: (7, 5e-4),
    Dialect.JAVA: (80, 2e-6),
}
_NAMED_COST, _BYTE_COST = 20, 5e-5
_MAKING_COST, _MAKING_BYTE_COST = 25, 8e-4
_EXACT_COUNTS = 4


def _run_cost(specimen: CandidateInput, subject: MutatedFile) -> float:
    """One that has not been probed is taken to do no more than the others."""
    start, step = _COSTS[subject.listing.dialect]
    known = [subject] if subject in specimen.reach else specimen.reach
    steps = min(
        (sum(specimen.reach[each][: len(each.listing.sites)]) for each in known),
        default=0,
    )
    return start + step * steps + _BYTE_COST * specimen.size


def guiding(subjects: Sequence[MutatedFile]) -> list[MutatedFile]:
    """Those that are probed on every new input: the quickest kind. The others are probed on those that are tried."""
    quickest = min((_COSTS[each.listing.dialect] for each in subjects), default=None)
    return [each for each in subjects if _COSTS[each.listing.dialect] == quickest]


def making_cost(specimen: CandidateInput) -> float:
    probing = sum(_run_cost(specimen, subject) for subject in specimen.reach)
    return _MAKING_COST + probing + _MAKING_BYTE_COST * specimen.size


def cost_of(specimen: CandidateInput, suspects: Sequence[WrongProgram]) -> float:
    reached = Counter(
        each.subject if isinstance(each, Mutant) else None
        for each in suspects
        if specimen.may_reach(each)
    )
    return 1 + sum(
        runs * (_run_cost(specimen, subject) if subject else _NAMED_COST)
        for subject, runs in reached.items()
    )


def _traits(specimen: CandidateInput) -> frozenset[object]:
    """What it reaches, with each count cut down to its order of magnitude."""
    return frozenset(
        (subject, slot, value if value <= _EXACT_COUNTS else -value.bit_length())
        for subject, reach in specimen.reach.items()
        for slot, value in enumerate(reach)
    ) | {specimen.size.bit_length()}


class CoverageGuide:
    def __init__(self, bench: HardeningState) -> None:
        self._kept = dict.fromkeys(bench.cases)
        self._parents = list(bench.cases)
        self._traits = {case: _traits(case) for case in bench.cases}
        self._met = set().union(*self._traits.values())
        self._of_cases = {
            (subject, gauge): reach
            for subject in bench.subjects
            for gauge, reach in enumerate(highest_readings(bench, subject))
        }
        self._records: dict[GaugeKey, tuple[int, CandidateInput]] = {}
        for case in bench.cases:
            self._note_records(case)

    @property
    def has_gauges(self) -> bool:
        return bool(self._of_cases)

    def meet(self, specimen: CandidateInput) -> bool:
        """Returns whether it does anything that no input has done."""
        self._traits[specimen] = traits = _traits(specimen)
        is_new = self._note_records(specimen) or not traits <= self._met
        self._met |= traits
        if is_new:
            self.keep(specimen)
        return is_new

    def _note_records(self, specimen: CandidateInput) -> bool:
        """Returns whether it breaks one. An equal takes a record over, so that a climb can cross level ground."""
        broken = False
        for subject in specimen.reach:
            for gauge, reach in enumerate(specimen.readings(subject)):
                best, holder = self._records.get((subject, gauge), (0, specimen))
                if reach > best or (reach == best > 0 and specimen.size <= holder.size):
                    self._records[subject, gauge] = reach, specimen
                    self._kept[specimen] = None
                    broken |= reach > best
        return broken

    def keep(self, specimen: CandidateInput) -> None:
        self._kept[specimen] = None
        self._parents.append(specimen)

    def keeps(self, specimen: CandidateInput) -> bool:
        return specimen in self._kept

    def parent(
        self, rng: Random, fits: Callable[[CandidateInput], bool]
    ) -> CandidateInput | None:
        """One that holds a record, or the smaller of two that did something new."""
        holders = [holder for _, holder in self._records.values() if fits(holder)]
        if holders and rng.random() < 0.4:
            return rng.choice(list(dict.fromkeys(holders)))
        parents = list(filter(fits, self._parents))
        return (
            min(rng.choices(parents, k=2), key=lambda each: each.size)
            if parents
            else None
        )

    def traits(self, specimen: CandidateInput) -> frozenset[object]:
        return self._traits[specimen]

    def forget(self, specimen: CandidateInput) -> None:
        del self._traits[specimen]

    def caps_past_the_cases(self) -> Iterator[tuple[GaugeKey, int, CandidateInput]]:
        """The caps that no case passes and a record does, each with the input that holds the record."""
        for (subject, gauge), (reach, holder) in self._records.items():
            cap = subject.listing.gauges[gauge].cap_below(reach)
            if cap and cap >= self._of_cases.get((subject, gauge), reach):
                yield (subject, gauge), cap, holder
