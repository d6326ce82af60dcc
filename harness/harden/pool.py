"""Holds the hunt's inputs, and at the end turns the most diverse ones into cases."""

from collections.abc import Hashable, Sequence
from itertools import islice, pairwise

from harness import files
from harness.harden.diversity import DescribedInput, choose_diverse
from harness.harden.runs import ProfileJob
from harness.harden.state import CandidateInput, HardeningState
from harness.search.deadline import Deadline

FULL_TEST_SET = 60  # cases; past this many, only records earn a place
_MAX_RECORDS_ADDED = 10  # to a full test set
_MAX_INPUTS_HELD = 4000
_MAX_BYTES_HELD = 256 * files.MB
_INPUTS_KEPT_BY_PRUNING = 300
_MAX_EXACT_COUNT = 2
_STEPS = "number of steps"


class InputPool:
    """The new inputs from which diverse cases are chosen."""

    def __init__(self, state: HardeningState) -> None:
        self._state = state
        self._inputs: dict[CandidateInput, None] = {}  # in the order of their coming

    def __contains__(self, candidate: CandidateInput) -> bool:
        return candidate in self._inputs

    def add(self, fresh: Sequence[CandidateInput]) -> list[CandidateInput]:
        """Takes in new inputs, and returns those that it drops to make room."""
        self._inputs |= dict.fromkeys(fresh)
        held = list(self._inputs)
        total_size = sum(candidate.size for candidate in held)
        if len(held) <= _MAX_INPUTS_HELD and total_size <= _MAX_BYTES_HELD:
            return []
        described = [describe(self._state, candidate) for candidate in held]
        choices = choose_diverse([], described)
        kept = islice(choices, _INPUTS_KEPT_BY_PRUNING)
        self._inputs = {held[choice.position]: None for choice in kept}
        return [candidate for candidate in held if candidate not in self._inputs]

    def add_diverse_cases(
        self, finds: Sequence[CandidateInput], deadline: Deadline
    ) -> None:
        """Fills the test set, beyond its cases and these finds."""
        state = self._state
        chosen = [*state.cases, *finds]
        state.session.progress.status("choosing diverse cases")
        if not self._inputs or not self._take_profiles(chosen, deadline):
            return
        room = FULL_TEST_SET - len(chosen)
        only_records = len(state.cases) >= FULL_TEST_SET
        if only_records:
            room = _MAX_RECORDS_ADDED

        digests = {candidate.digest for candidate in chosen}
        offered = [
            candidate
            for candidate in self._inputs
            if not candidate.disputed and candidate.digest not in digests
        ]
        choices = choose_diverse(
            [describe(state, candidate) for candidate in chosen],
            [describe(state, candidate) for candidate in offered],
            only_records,
        )
        # The time that choosing takes must not leave none to confirm the choice.
        left_s = deadline.left_s
        batch = list(islice(choices, max(0, room)))
        deadline = Deadline.after(left_s)
        while batch and not deadline.expired:
            candidates = [offered[choice.position] for choice in batch]
            passing = state.passed_by_all_originals(candidates, deadline)
            for choice, candidate in zip(batch, candidates, strict=True):
                if candidate in passing:
                    state.diverse[candidate] = choice
            # An input that an accepted solution fails gives its place to the next.
            batch = list(islice(choices, room - len(state.diverse)))

    def _take_profiles(
        self, candidates: Sequence[CandidateInput], deadline: Deadline
    ) -> bool:
        """Profiles those that the hunt has not, and says whether there was time."""
        state = self._state
        original = state.originals[0].program
        jobs = (
            (candidate, ProfileJob(state.criteria, original, candidate.test))
            for candidate in candidates
            if candidate.profile is None and not deadline.expired
        )
        for candidate, profile in state.session.executor.stream(jobs):
            candidate.profile = profile
        return all(candidate.profile for candidate in candidates)


def describe(state: HardeningState, candidate: CandidateInput) -> DescribedInput:
    """What the choice of diverse inputs needs to know of one that is profiled."""
    assert candidate.profile
    paths: set[Hashable] = set()
    readings = {_STEPS: 0}
    statements = 0
    # Only these are probed on every input.
    for number, file in enumerate(state.always_probed):
        runs = candidate.reach.get(file, ())[: len(file.parsed.sites)]
        readings[_STEPS] += sum(runs)
        statements += sum(count > 1 for count in runs)
        for site, (before, count) in enumerate(pairwise((0, *runs))):
            paths.add((number, site, _class_of_count(count, before)))
        for bound, reading in enumerate(candidate.bound_readings(file)):
            readings[file.describe_bound(bound)] = reading
    return DescribedInput(
        candidate.profile, candidate.size, frozenset(paths), statements, readings
    )


def _class_of_count(count: int, before: int) -> object:
    """How often a statement has run: seldom, or else beside the one before it."""
    if count <= _MAX_EXACT_COUNT:
        return count
    if count >= before:
        return "as often", count == before
    return "less often", min(3, before // count), before - count == 1
