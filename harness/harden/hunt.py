"""Looks for inputs that kill the survivors.

Each round gets some probed inputs from `supply`, which is cheap. The most promising are
then tried on the survivors, which is not. No choice depends on a clock or on which
worker ends first, so a seed gives the same inputs again.
"""

import math
from collections import Counter
from itertools import chain

from harness.harden.coverage import (
    CoverageGuide,
    affordable,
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
from harness.harden.pool import FULL_TEST_SET, InputPool
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.supply import InputSupply
from harness.harden.traits import Trait
from harness.search.deadline import Deadline
from harness.search.maker import discard

_MAX_IDLE_ROUNDS = 20
_FIRST_ROUND_WITH_NEW_CAPS = 32
_TRYING_PER_MAKING = 1  # how the work is shared
_MIN_TRYING_PER_MAKING = 0.1
_MAX_WAITING_INPUTS = 48
_BACKLOG_PER_ROUND = 32


class SurvivorSearch:
    """Makes new inputs, and tries them on the programs that the test set passes."""

    def __init__(self, state: HardeningState, seed: int) -> None:
        self._state = state
        self._guide = CoverageGuide(state)
        self._queues = [
            _InputQueue(state, self._guide, file) for file in state.mutated_files
        ]
        self._backlog: list[CandidateInput] = []  # made before there were mutants
        # By a file, and the position of one of its hidden bounds.
        self._highest_caps: dict[tuple[MutatedFile, int], int] = {}
        self._known_traits: set[Trait] = set()
        self._round = 0
        self._idle_rounds = 0
        self._round_of_last_kill = 0
        self.supply = InputSupply(state, self._guide, seed)
        self.pool = InputPool(state)
        self.generator_coverage = GeneratorCoverage(state, self.supply.templates)

    def catch_named(self, deadline: Deadline) -> None:
        """Makes inputs for the named solutions alone, until each is caught."""
        while self._state.uncaught_named and self._goes_on(deadline):
            self._backlog += self._make_inputs(deadline)

    def run(self, deadline: Deadline) -> None:
        """Hunts round after round, until time runs out or nothing new turns up."""
        while self._backlog and not deadline.expired:
            self._try_inputs(self._backlog[:_BACKLOG_PER_ROUND], deadline)
            del self._backlog[:_BACKLOG_PER_ROUND]
        self._idle_rounds = 0
        while self._goes_on(deadline):
            self._round += 1
            self._try_inputs(self._make_inputs(deadline), deadline)
            is_power_of_two = self._round.bit_count() == 1
            if self._round >= _FIRST_ROUND_WITH_NEW_CAPS and is_power_of_two:
                self.add_caps_below_records(deadline)

    def explore(self, deadline: Deadline) -> None:
        """Makes more inputs for the pool, and tries no mutant on them."""
        while self._goes_on(deadline):
            self._make_inputs(deadline)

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

    def _goes_on(self, deadline: Deadline) -> bool:
        if deadline.expired or self.supply.is_exhausted:
            return False
        return self._idle_rounds < _MAX_IDLE_ROUNDS

    def _make_inputs(self, deadline: Deadline) -> list[CandidateInput]:
        """Makes one round's inputs, and shows them to all that may keep them."""
        state = self._state
        state.session.progress.status(
            f"hunting: {len(state.survivors)} alive after {self.supply.inputs_made} "
            f"inputs, {deadline.left_s:.0f} s left"
        )
        fresh = self.supply.next_round(deadline)
        novelties = list(map(self._observe, fresh))
        self._idle_rounds += 1
        if any(novelties) or (fresh and state.survivors):
            self._idle_rounds = 0
        dropped = self.pool.add(fresh)
        self._discard_unneeded(set(dropped).difference(fresh))
        return fresh

    def _observe(self, candidate: CandidateInput) -> bool:
        """Returns whether a new input does, or has, anything that none has before."""
        assert candidate.profile
        self.generator_coverage.observe(candidate)
        is_novel = self._guide.observe(candidate)
        has_new_trait = not candidate.profile.traits <= self._known_traits
        self._known_traits |= candidate.profile.traits
        if has_new_trait or self._had_any_effect(candidate):
            self._guide.keep(candidate)
        return is_novel or has_new_trait

    def _try_inputs(self, fresh: list[CandidateInput], deadline: Deadline) -> None:
        """Gives each queue an equal share of the work, and drops what is not needed."""
        held_before = self._waiting_inputs().union(fresh)
        # With nothing fresh, there is time for all that wait.
        budget_ms = math.inf
        if fresh:
            budget_ms = self._trying_per_making * sum(map(cost_of_making, fresh))
        survivors_before = len(self._state.survivors)
        active_queues = [queue for queue in self._queues if queue.alive]
        for queue in active_queues:
            tried = queue.advance(fresh, budget_ms / len(active_queues), deadline)
            for candidate in tried:
                self._guide.observe(candidate)  # it may have been probed further
                if self._had_any_effect(candidate):
                    self._guide.keep(candidate)
        if len(self._state.survivors) < survivors_before:
            self._round_of_last_kill = self._round
        self._discard_unneeded(held_before)

    @property
    def _trying_per_making(self) -> float:
        """The mutants that outlive round after round are mostly right programs.

        A test set that has room gains more from new inputs than from trying those.
        """
        if len(self._state.cases) >= FULL_TEST_SET:
            return _TRYING_PER_MAKING
        rounds_since_kill = max(1, self._round - self._round_of_last_kill)
        return max(_MIN_TRYING_PER_MAKING, _TRYING_PER_MAKING / rounds_since_kill)

    def _had_any_effect(self, candidate: CandidateInput) -> bool:
        if candidate.kills or candidate.caused_timeout:
            return True
        programs = self._state.wrong_programs
        return any(program.jury_failed_on is candidate.test for program in programs)

    def _waiting_inputs(self) -> set[CandidateInput]:
        return {candidate for queue in self._queues for candidate in queue.waiting}

    def _discard_unneeded(self, candidates: set[CandidateInput]) -> None:
        needed = self._waiting_inputs().union(self._backlog)
        needed.update(self.generator_coverage.candidates)
        needed.update(dispute.candidate for dispute in self._state.disputes.values())
        for candidate in candidates - needed:
            if not (candidate in self.pool or self._guide.keeps(candidate)):
                self._guide.forget(candidate)
                discard(candidate.test.files)


class _InputQueue:
    """The inputs that wait to be tried on one file's mutants.

    Queues get equal work, so mutants that run quickly see more inputs than slow ones.
    """

    def __init__(
        self, state: HardeningState, guide: CoverageGuide, file: MutatedFile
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
            programs = affordable(candidate, self.alive)
            if programs:
                self._state.try_to_kill(candidate, programs, deadline)
                self._balance_ms -= cost_of_trying(candidate, programs)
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
