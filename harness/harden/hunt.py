"""Looks for inputs that kill the survivors.

Each round makes some inputs and probes them, which is cheap. The most promising are
then tried on the survivors, which is not. No choice depends on a clock or on which
worker ends first, so a seed gives the same inputs again.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from harness.harden.coverage import (
    CoverageGuide,
    cheapest_to_probe,
    cost_of_making,
    cost_of_trying,
)
from harness.harden.generator_coverage import GeneratorCoverage
from harness.harden.mutants import (
    Mutant,
    MutantStatus,
    WrongProgram,
    mutant_with_cap,
    mutated_file_of,
)
from harness.harden.originals import MutatedFile
from harness.harden.runs import HardeningInput, KillCriteria, Reach, Runnable
from harness.harden.state import CandidateInput, HardeningState
from harness.process.monitor.worker import Worker
from harness.search.candidates import CandidateSource, EditStyle, Strategy
from harness.search.deadline import Deadline
from harness.search.maker import MadeInput, UnmadeInput, discard
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_DRAWS_PER_ROUND = {
    Strategy.SMALL_CALL: 5,
    Strategy.ANY_CALL: 2,  # the small calls grow slowly, and may never get large
    Strategy.VARIED_CALL: 3,
    Strategy.EDITED_INPUT: 8,
}
_EDIT_STYLE = EditStyle(counts=(1, 1, 1, 2, 2, 4, 8), tidy=True)
# These rounds draw no large call. They kill most of the survivors, on all of which a
# large input would have to be tried.
_SMALL_ROUNDS = 4
_MAX_IDLE_ROUNDS = 20
_FIRST_ROUND_WITH_NEW_CAPS = 32
_TRYING_PER_MAKING = 2  # how the work is shared
_MAX_WAITING_INPUTS = 48


class SurvivorSearch:
    """Makes new inputs, and tries them on the programs that the test set passes."""

    def __init__(self, state: HardeningState, seed: int) -> None:
        self._state = state
        self._guide = CoverageGuide(state)
        self._seen_digests = {case.digest for case in state.cases}
        self._source = CandidateSource(
            state.problem,
            self._guide,
            seed=seed,
            edit_style=_EDIT_STYLE,
            case_calls=[case.call for case in state.cases if case.call],
            case_digests=self._seen_digests,
        )
        self._queues = [
            _InputQueue(state, self._guide, file)
            for file in (None, *state.mutated_files)
        ]
        # By a file, and the position of one of its hidden bounds.
        self._highest_caps: dict[tuple[MutatedFile, int], int] = {}
        self._round = 0
        self.generator_coverage = GeneratorCoverage(state, self._source.templates)
        self.inputs_made = 0
        self.refusals: Counter[str] = Counter()  # why proposals gave no input

    def run(self, deadline: Deadline) -> bool:
        """Hunts round after round, and returns whether there may be more to find."""
        state = self._state
        idle_rounds = 0
        while not deadline.expired and idle_rounds < _MAX_IDLE_ROUNDS:
            if not (state.survivors or self._guide.has_bounds):
                break
            self._round += 1
            fresh = self._make_inputs(deadline)
            novelties = [self._guide.observe(candidate) for candidate in fresh]
            if any(novelties) or (fresh and state.survivors):
                idle_rounds = 0
            else:
                idle_rounds += 1
            self._try_inputs(fresh, deadline)
            is_power_of_two = self._round.bit_count() == 1
            if self._round >= _FIRST_ROUND_WITH_NEW_CAPS and is_power_of_two:
                self.add_caps_below_records(deadline)
        return deadline.expired

    def add_caps_below_records(self, deadline: Deadline) -> None:
        """Turns the inputs that take a bound further than any case into kills.

        For each such record it adds a mutant that has room for one less.
        """
        state = self._state
        new_mutants: dict[CandidateInput, list[Mutant]] = {}
        for file, cap, holder in self._guide.caps_beyond_the_cases():
            if cap.limit <= self._highest_caps.get((file, cap.bound), 0):
                continue
            self._highest_caps[file, cap.bound] = cap.limit
            mutant = mutant_with_cap(file, cap, extra=True)
            mutant.reached = False
            new_mutants.setdefault(holder, []).append(mutant)
            state.wrong_programs.append(mutant)
        state.builder.build(list(chain(*new_mutants.values())), deadline)
        for holder, mutants in new_mutants.items():
            if not deadline.expired:
                state.try_to_kill(holder, mutants, deadline)

    def _make_inputs(self, deadline: Deadline) -> list[CandidateInput]:
        """Makes and probes one round's inputs, and returns the valid, new ones."""
        state = self._state
        draws = dict(_DRAWS_PER_ROUND)
        if self._round <= _SMALL_ROUNDS:
            del draws[Strategy.ANY_CALL]
        probed_files = cheapest_to_probe(state.mutated_files)
        test = _ProbeTest(state.criteria, [file.probe for file in probed_files])
        outcomes = state.session.executor.map(
            state.maker.job(proposal.source, test)
            for proposal in self._source.fixed_mix(draws)
            if not deadline.expired
        )

        fresh = []
        for outcome in outcomes:
            if isinstance(outcome, _Refusal):
                self.refusals[outcome.reason] += 1
            elif outcome.digest in self._seen_digests:
                discard(outcome.made.files)
            else:
                self._seen_digests.add(outcome.digest)
                candidate = CandidateInput.of(outcome.made)
                candidate.note_reaches(probed_files, outcome.reaches)
                self.generator_coverage.observe(candidate)
                fresh.append(candidate)
        self.inputs_made += len(fresh)
        return fresh

    def _try_inputs(self, fresh: list[CandidateInput], deadline: Deadline) -> None:
        """Gives each queue an equal share of the work, and drops what is not needed."""
        state = self._state
        held_before = self._waiting_inputs().union(fresh)
        # With nothing fresh, there is time for all that wait.
        budget_ms = math.inf
        if fresh:
            budget_ms = _TRYING_PER_MAKING * sum(map(cost_of_making, fresh))
        active_queues = [queue for queue in self._queues if queue.alive]
        for queue in active_queues:
            state.session.progress.status(
                f"hunting: {len(state.survivors)} alive after {self.inputs_made} "
                f"inputs, {deadline.left_s:.0f} s left"
            )
            tried = queue.advance(fresh, budget_ms / len(active_queues), deadline)
            for candidate in tried:
                self._guide.observe(candidate)  # it may have been probed further
                if self._had_any_effect(candidate):
                    self._guide.keep(candidate)
        self._discard_unneeded(held_before)

    def _had_any_effect(self, candidate: CandidateInput) -> bool:
        if candidate.kills or candidate.caused_timeout:
            return True
        programs = self._state.wrong_programs
        return any(program.jury_failed_on is candidate.test for program in programs)

    def _waiting_inputs(self) -> set[CandidateInput]:
        return {candidate for queue in self._queues for candidate in queue.waiting}

    def _discard_unneeded(self, candidates: set[CandidateInput]) -> None:
        needed = self._waiting_inputs()
        needed.update(self.generator_coverage.candidates)
        needed.update(dispute.candidate for dispute in self._state.disputes.values())
        for candidate in candidates - needed:
            if not self._guide.keeps(candidate):
                self._guide.forget(candidate)
                discard(candidate.test.files)


class _InputQueue:
    """The inputs that wait to be tried on one file's mutants, or the named solutions.

    Queues get equal work, so mutants that run quickly see more inputs than slow ones.
    """

    def __init__(
        self, state: HardeningState, guide: CoverageGuide, file: MutatedFile | None
    ) -> None:
        self._state = state
        self._guide = guide
        self._file = file
        self._tries_by_feature: Counter[object] = Counter()
        for case in state.cases:
            self._tries_by_feature.update(guide.features(case))
        self._balance_ms = 0.0
        self.waiting: list[CandidateInput] = []

    @property
    def alive(self) -> list[WrongProgram]:
        """Its programs that are still to be caught."""
        alive = self._state.with_status(MutantStatus.ALIVE)
        return [program for program in alive if mutated_file_of(program) is self._file]

    def advance(
        self, fresh: list[CandidateInput], budget_ms: float, deadline: Deadline
    ) -> list[CandidateInput]:
        """Tries the most promising inputs within the budget, and returns them."""
        self._balance_ms += budget_ms
        self.waiting += fresh
        alive = self.alive
        self.waiting.sort(
            key=lambda waiting: self._priority(waiting, alive), reverse=True
        )
        tried = []
        while self.waiting and self._balance_ms > 0 and not deadline.expired:
            candidate = self.waiting.pop(0)
            alive = self.alive
            if any(map(candidate.may_reach, alive)):
                self._state.try_to_kill(candidate, alive, deadline)
                self._balance_ms -= cost_of_trying(candidate, alive)
                self._tries_by_feature.update(self._guide.features(candidate))
                tried.append(candidate)
        del self.waiting[_MAX_WAITING_INPUTS:]
        # A debt is carried into the next round, but not what is left over.
        self._balance_ms = min(self._balance_ms, 0)
        return tried

    def _priority(
        self, candidate: CandidateInput, alive: list[WrongProgram]
    ) -> tuple[bool, float]:
        """Highest for an input that has killed in another queue.

        Then for one that does what few tried inputs have done, reaches survivors
        that few have reached, and is cheap.
        """
        features = self._guide.features(candidate)
        rarity = sum(
            (1 + self._tries_by_feature[feature]) ** -2 for feature in features
        )
        # The order of a set, and so the last digits of its sum, differ between runs.
        rarity = round(rarity, 9)
        reached = list(filter(candidate.may_reach, alive))
        need = sum(1 / (1 + program.tries) for program in reached)
        cost = cost_of_trying(candidate, reached)
        return bool(candidate.kills), rarity * need / math.sqrt(cost)


class _ProbedInput(NamedTuple):
    made: MadeInput
    digest: str
    reaches: list[Reach | None]  # one for each probe


class _Refusal(NamedTuple):
    reason: str


class _ProbeTest(NamedTuple):
    """The `InputTest` that asks the probes what a new input reaches."""

    criteria: Shared[KillCriteria]
    probes: Sequence[Runnable | None]

    def on_input(self, worker: Worker, made: MadeInput) -> _ProbedInput | _Refusal:
        test = HardeningInput(made.setting.case, made.files)
        reaches = [
            self.criteria.value.reach(worker, probe, test) for probe in self.probes
        ]
        return _ProbedInput(made, file_digest(made.files.input), reaches)

    def on_error(self, unmade: UnmadeInput) -> _ProbedInput | _Refusal:
        return _Refusal(str(unmade.error))
