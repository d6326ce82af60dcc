"""Tells from the probes which inputs are worth mutating, and what a run will cost."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from random import Random

from harness.harden.faults.syntax import Dialect
from harness.harden.mutants import Cap, WrongProgram, mutated_file_of
from harness.harden.originals import MutatedFile
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.traits import ANSWER, PARAMETER_NAMES, QUERIES
from harness.records import NamedTuple
from harness.search.candidates import EditParents, GeneratorCall

_MAX_EXACT_COUNT = 4  # higher ones are told apart only by their order of magnitude
_MAX_EDITED_BYTES = 256 * 1024
_CLIMBED_MEASURES = (PARAMETER_NAMES[0], ANSWER, QUERIES)

Features = frozenset[object]  # what an input makes the accepted solutions do


class _RunCost(NamedTuple):
    start_ms: float
    step_ms: float


# Costs are rough estimates. Measured times would make a hunt differ from run to run.
_RUN_COSTS = {
    Dialect.C: _RunCost(3, 1e-6),
    Dialect.CPP: _RunCost(3, 1e-6),
    Dialect.PYTHON: _RunCost(7, 5e-4),
    Dialect.JAVA: _RunCost(80, 2e-6),
}
_NAMED_SOLUTION_MS = 20
_READING_MS_PER_BYTE = 5e-5
_QUERY_MS = 0.04
_COSTLY_MS = 120  # to make an input
_MAX_TRYING_MS = 2000  # of one costly input
_MAKING_MS = 25
_MAKING_MS_PER_BYTE = 8e-4


class _Record(NamedTuple):
    """The highest reading of a hidden bound so far, and the input that gave it."""

    reading: int
    holder: CandidateInput


class RecordCap(NamedTuple):
    """A cap that no case exceeds, and an input of the hunt that does."""

    file: MutatedFile
    cap: Cap
    holder: CandidateInput


class CoverageGuide:
    """The hunt's `Corpus`: the inputs that did something new, or hold a record."""

    def __init__(self, state: HardeningState) -> None:
        self.allows_costly = False  # as parents
        self._kept = set(state.cases)
        self._parents = list(state.cases)
        self._features = {case: _features_of(case) for case in state.cases}
        self._known_features = set().union(*self._features.values())
        # Both are by a file, and the position of one of its hidden bounds.
        self._readings_of_cases: dict[tuple[MutatedFile, int], int] = {}
        self._records: dict[tuple[MutatedFile, int], _Record] = {}
        self._highest_measures: dict[str, _Record] = {}
        # The new input with the largest first number, then second, and so on.
        self.largest: CandidateInput | None = None
        self._largest_parameters: tuple[int, ...] = ()
        for file in state.mutated_files:
            for bound, reading in enumerate(state.highest_readings(file)):
                self._readings_of_cases[file, bound] = reading
        for case in state.cases:
            self._update_records(case)

    @property
    def has_bounds(self) -> bool:
        """Whether there is any hidden bound for which to set records."""
        return bool(self._readings_of_cases)

    def observe(self, candidate: CandidateInput) -> bool:
        """Takes in an input's probes. If it does anything new, keeps it and says so."""
        features = _features_of(candidate)
        self._features[candidate] = features
        breaks_record = self._update_records(candidate)
        self._update_measures(candidate)
        is_novel = breaks_record or not features <= self._known_features
        self._known_features |= features
        if is_novel:
            self.keep(candidate)
        return is_novel

    def keep(self, candidate: CandidateInput) -> None:
        """Makes an input a parent for later mutations."""
        self._kept.add(candidate)
        self._parents.append(candidate)

    def keeps(self, candidate: CandidateInput) -> bool:
        """Whether it may still need an input's files."""
        return candidate in self._kept

    def features(self, candidate: CandidateInput) -> Features:
        """The features of a case, or of an input that it has observed."""
        return self._features[candidate]

    def forget(self, candidate: CandidateInput) -> None:
        """Drops what it knows of an input that it does not keep."""
        del self._features[candidate]

    def caps_beyond_the_cases(self) -> Iterator[RecordCap]:
        """The cap just below each record, if no case of the test set exceeds it."""
        for (file, bound), record in self._records.items():
            limit = file.parsed.bounds[bound].cap_below(record.reading)
            needed_by_cases = self._readings_of_cases.get((file, bound), record.reading)
            if limit and limit >= needed_by_cases:
                yield RecordCap(file, Cap(bound, limit), record.holder)

    def pick_call(self, rng: Random) -> GeneratorCall | None:
        """Picks a call to vary, if any parent was generated."""
        parent = self._pick_parent(rng, lambda candidate: candidate.origin is not None)
        if parent is None:
            return None
        return parent.origin

    def pick_text(self, rng: Random) -> EditParents | None:
        """Picks an input to edit and one donor, if any parent is small enough."""
        parent = self._pick_parent(rng, _is_editable)
        donor = self._pick_parent(rng, _is_editable)
        if parent is None or donor is None:
            return None
        return EditParents(parent.read(), donors=[donor.read()])

    def _pick_parent(
        self, rng: Random, fits: Callable[[CandidateInput], bool]
    ) -> CandidateInput | None:
        """The holder of a record, or the smaller of two that did something new."""

        def is_allowed(candidate: CandidateInput) -> bool:
            return fits(candidate) and (self.allows_costly or not is_costly(candidate))

        records = [*self._records.values(), *self._highest_measures.values()]
        all_holders = dict.fromkeys(record.holder for record in records)
        holders = list(filter(is_allowed, all_holders))
        if holders and rng.random() < 0.4:
            return rng.choice(holders)
        parents = list(filter(is_allowed, self._parents))
        if not parents:
            return None
        return min(rng.choices(parents, k=2), key=lambda parent: parent.size)

    def _update_measures(self, candidate: CandidateInput) -> None:
        if candidate.profile is None:
            return
        if candidate.profile.parameters > self._largest_parameters:
            self._largest_parameters = candidate.profile.parameters
            self.largest = candidate
            self._kept.add(candidate)
        for name in _CLIMBED_MEASURES:
            value = candidate.profile.measures.get(name)
            record = self._highest_measures.get(name)
            if value is not None and (record is None or value > record.reading):
                self._highest_measures[name] = _Record(value, candidate)
                self._kept.add(candidate)

    def _update_records(self, candidate: CandidateInput) -> bool:
        """Returns whether an input breaks any record."""
        breaks_record = False
        for file in candidate.reach:
            for bound, reading in enumerate(candidate.bound_readings(file)):
                record = self._records.get((file, bound), _Record(0, candidate))
                is_higher = reading > record.reading
                # A tie takes the record over, so that a climb can cross a plateau.
                is_tie = reading > 0 and reading == record.reading
                if is_higher or (is_tie and candidate.size <= record.holder.size):
                    self._records[file, bound] = _Record(reading, candidate)
                    self._kept.add(candidate)
                    breaks_record |= is_higher
        return breaks_record


def _is_editable(candidate: CandidateInput) -> bool:
    return candidate.size <= _MAX_EDITED_BYTES


def _features_of(candidate: CandidateInput) -> Features:
    """An input's size and each number of its probes, by their orders of magnitude."""
    features: set[object] = {candidate.size.bit_length()}
    for file, reach in candidate.reach.items():
        for slot, value in enumerate(reach):
            if value <= _MAX_EXACT_COUNT:
                features.add((file, slot, value))
            else:
                # The sign keeps a magnitude apart from an exact count.
                features.add((file, slot, -value.bit_length()))
    return frozenset(features)


def cheapest_to_probe(mutated_files: Sequence[MutatedFile]) -> list[MutatedFile]:
    """The files in the quickest language."""
    costs = {file: _RUN_COSTS[file.parsed.dialect] for file in mutated_files}
    lowest = min(costs.values(), default=None)
    return [file for file, cost in costs.items() if cost == lowest]


def cost_of_making(candidate: CandidateInput) -> float:
    """About how many milliseconds it took to make and probe an input."""
    probing_ms = sum(_cost_of_run(candidate, file) for file in candidate.reach)
    return _MAKING_MS + probing_ms + _MAKING_MS_PER_BYTE * candidate.size


def is_costly(candidate: CandidateInput) -> bool:
    """Whether an input takes as long as several small ones."""
    return cost_of_making(candidate) > _COSTLY_MS


def affordable(
    candidate: CandidateInput, programs: Sequence[WrongProgram]
) -> list[WrongProgram]:
    """Those that an input may reach; for a costly one, only the few least tried."""
    reached = list(filter(candidate.may_reach, programs))
    if not is_costly(candidate):
        return reached
    chosen: list[WrongProgram] = []
    for program in sorted(reached, key=lambda program: program.tries):
        if len(chosen) > 1 and cost_of_trying(candidate, chosen) > _MAX_TRYING_MS:
            break
        chosen.append(program)
    return chosen


def cost_of_trying(
    candidate: CandidateInput, programs: Sequence[WrongProgram]
) -> float:
    """About how many milliseconds the programs that an input reaches take on it."""
    reached = filter(candidate.may_reach, programs)
    runs_by_file = Counter(map(mutated_file_of, reached))
    return 1 + sum(
        runs * _cost_of_run(candidate, file) for file, runs in runs_by_file.items()
    )


def _cost_of_run(candidate: CandidateInput, file: MutatedFile | None) -> float:
    """Of one run of a file's solution, or with None, of a named solution."""
    if file is None:
        return _NAMED_SOLUTION_MS
    if file in candidate.reach:
        steps = _steps_in(candidate, file)
    else:
        # It is taken to do no more than those that have been probed.
        steps = min(
            (_steps_in(candidate, other) for other in candidate.reach), default=0
        )
    cost = _RUN_COSTS[file.parsed.dialect]
    talking_ms = 0.0
    if candidate.profile:
        talking_ms = _QUERY_MS * candidate.profile.measures.get(QUERIES, 0)
    reading_ms = _READING_MS_PER_BYTE * candidate.size
    return cost.start_ms + cost.step_ms * steps + reading_ms + talking_ms


def _steps_in(candidate: CandidateInput, file: MutatedFile) -> int:
    return sum(candidate.reach[file][: len(file.parsed.sites)])
