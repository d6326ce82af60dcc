"""Makes the hunt's inputs round by round, and probes them.

Named solutions run on each at once, in the worker that has made it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from random import Random

from harness.harden.coverage import CoverageGuide, cost_of_making, is_costly
from harness.harden.diversity import DescribedInput, choose_diverse
from harness.harden.mutants import WrongProgram
from harness.harden.pool import describe
from harness.harden.runs import HardeningInput, KillCriteria, Reach, Runnable
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.traits import InputProfile
from harness.model.programs import Program
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.search.candidates import CandidateSource, EditStyle, Proposal, Strategy
from harness.search.choices import SteeredCall
from harness.search.deadline import Deadline
from harness.search.maker import MadeInput, UnmadeInput, discard
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_SMALL_DRAWS = {
    Strategy.SMALL_STEERED_CALL: 16,
    Strategy.MODERATE_CORNER: 12,
    Strategy.LEAST_CORNER: 4,
    Strategy.SMALL_CALL: 5,
    Strategy.VARIED_CALL: 5,
    Strategy.EDITED_INPUT: 6,
    Strategy.PINNED_SECRET: 6,
}
# A budget of queries is tight only there.
_PINS_OF_THE_LARGEST = 6
_END_POSITIONS = (0, 1, -2, -1)
# The first inputs whose first number is no larger get each of their few secrets.
_TINY_SIZE = 3
_MAX_TINY_INPUTS_PINNED = 6
_EDIT_STYLE = EditStyle(counts=(1, 1, 1, 2, 2, 4, 8), tidy=True)
# These rounds draw no large call. They kill most of the survivors, on all of which a
# large input would have to be tried.
_SMALL_ROUNDS = 3
# Fewer at a time would leave a core waiting.
_MIN_LARGE_DRAWS = 2
_MAX_LARGE_DRAWS = 24
_MIN_REPEATS_TO_END = 50
_LARGE_STRATEGIES = (Strategy.LARGE_STEERED_CALL, Strategy.ANY_CALL)
_SHARE_OF_CORNERS = 2 / 3  # among the large calls
# A test set needs about this many large inputs, so they are charged at half their cost.
_DISCOUNTED_LARGE_CALLS = 24
_MIN_CORNERS_PICKED = 4  # at a time
_MAX_CORNERS_WAITING = 400


class InputSupply:
    """A source of valid, new inputs. Large ones get at least half of the time."""

    def __init__(self, state: HardeningState, guide: CoverageGuide, seed: int) -> None:
        self._state = state
        self._guide = guide
        self._seen_digests = {case.digest for case in state.cases}
        self._source = CandidateSource(
            state.problem,
            guide,
            seed=seed,
            edit_style=_EDIT_STYLE,
            case_calls=[case.call for case in state.cases if case.call],
            case_digests=self._seen_digests,
            python_generators=state.maker.python_generators,
        )
        self._rng = Random(seed)
        self._corners = _CornerQueue()
        self._tiny_inputs_pinned = 0
        self._tiny_pins: list[Proposal] = []  # for the next round
        self._rounds = 0
        self._repeats_in_a_row = 0
        self._credit_ms = 0.0  # what small inputs have cost, less what large ones have
        self._large_calls = 0
        self._large_calls_ms = 0.0
        self.templates = self._source.templates
        self.inputs_made = 0
        self.refusals: Counter[str] = Counter()  # why proposals gave no input

    @property
    def is_exhausted(self) -> bool:
        """Whether the problem seems to have few inputs, which have all been made."""
        return self._repeats_in_a_row > _MIN_REPEATS_TO_END + 3 * self.inputs_made

    def next_round(self, deadline: Deadline) -> list[CandidateInput]:
        """Makes some inputs, and records which of them catch a named solution."""
        state = self._state
        named = state.uncaught_named
        test = _ProbeTest(
            criteria=state.criteria,
            probes=[file.probe for file in state.always_probed],
            original=state.originals[0].program,
            named=[program.runnable.exact for program in named if program.runnable],
        )
        proposals = self._next_proposals() + self._pins_of_the_largest()
        proposals += self._tiny_pins
        self._tiny_pins = []
        outcomes = state.session.executor.map(
            state.maker.job(proposal.source, test)
            for proposal in proposals
            if not deadline.expired
        )

        fresh = []
        for proposal, outcome in zip(proposals, outcomes, strict=False):
            if isinstance(outcome, _Refusal):
                self.refusals[outcome.reason] += 1
                if proposal.strategy in _LARGE_STRATEGIES:
                    self._credit_ms -= self._mean_large_ms
                continue
            candidate = CandidateInput.of(outcome.made)
            candidate.note_reaches(state.always_probed, outcome.reaches)
            candidate.profile = outcome.profile
            self._charge(candidate, proposal.strategy, outcome.wasted_s)
            if outcome.digest in self._seen_digests:
                discard(outcome.made.files)
                self._repeats_in_a_row += 1
                continue
            self._repeats_in_a_row = 0
            self._seen_digests.add(outcome.digest)
            self._note_steering(candidate, proposal.strategy)
            if proposal.strategy is not Strategy.PINNED_SECRET:
                self._pin_if_tiny(candidate, outcome.profile)
            self._record_named(candidate, named, outcome.named_failed)
            fresh.append(candidate)
        self.inputs_made += len(fresh)
        return fresh

    @property
    def _mean_large_ms(self) -> float:
        return self._large_calls_ms / max(1, self._large_calls)

    def _next_proposals(self) -> list[Proposal]:
        self._rounds += 1
        affordable = _MIN_LARGE_DRAWS
        if self._large_calls:
            calls = int(self._credit_ms / self._mean_large_ms)
            affordable = min(_MAX_LARGE_DRAWS, calls)
        is_due = self._rounds > _SMALL_ROUNDS and affordable >= _MIN_LARGE_DRAWS
        self._guide.allows_costly = is_due and self._rounds % 3 == 0
        if not is_due:
            return list(self._source.fixed_mix(_SMALL_DRAWS))

        # The large ones go first, so that the small ones fill the other cores.
        corners = self._corners.take(math.ceil(_SHARE_OF_CORNERS * affordable))
        proposals = [Proposal(call, Strategy.LARGE_STEERED_CALL) for call in corners]
        large_draws = {
            Strategy.LARGE_STEERED_CALL: affordable - len(corners),
            Strategy.ANY_CALL: _MIN_LARGE_DRAWS,
        }
        return [*proposals, *self._source.fixed_mix(large_draws | _SMALL_DRAWS)]

    def _pins_of_the_largest(self) -> list[Proposal]:
        largest = self._guide.largest
        if not (self._source.has_secret and largest) or self._rounds <= _SMALL_ROUNDS:
            return []
        data = largest.read()
        draws = _PINS_OF_THE_LARGEST
        if is_costly(largest):
            draws = _MIN_LARGE_DRAWS
        assert largest.profile
        positions = _landmark_positions(largest.profile.parameters)
        # A position wraps around, so these lie anywhere among the secrets.
        positions += [self._rng.getrandbits(64) for _ in range(draws // 2)]
        pinned = [self._source.pinned_at(data, position) for position in positions]
        pinned += [self._source.pinned(data) for _ in range(draws // 2)]
        return [Proposal(source, Strategy.PINNED_SECRET) for source in pinned if source]

    def _pin_if_tiny(self, candidate: CandidateInput, profile: InputProfile) -> None:
        if not (self._source.has_secret and profile.parameters):
            return
        size = profile.parameters[0]
        if size > _TINY_SIZE or self._tiny_inputs_pinned == _MAX_TINY_INPUTS_PINNED:
            return
        self._tiny_inputs_pinned += 1
        for position in range(size + 1):
            source = self._source.pinned_at(candidate.read(), position)
            if source:
                self._tiny_pins.append(Proposal(source, Strategy.PINNED_SECRET))

    def _note_steering(self, candidate: CandidateInput, strategy: Strategy) -> None:
        if not isinstance(candidate.origin, SteeredCall):
            return
        planner = self._source.corners
        planner.note_sites(candidate.origin)
        if strategy is Strategy.MODERATE_CORNER:
            enlarged = planner.enlarged(candidate.origin)
            if enlarged:
                self._corners.offer(enlarged, describe(self._state, candidate))

    def _charge(
        self, candidate: CandidateInput, strategy: Strategy, wasted_s: float
    ) -> None:
        cost_ms = cost_of_making(candidate) + 1000 * wasted_s
        is_large_call = strategy in _LARGE_STRATEGIES
        if is_large_call:
            if self._large_calls < _DISCOUNTED_LARGE_CALLS:
                cost_ms /= 2
            self._large_calls += 1
            self._large_calls_ms += cost_ms
        if is_large_call or is_costly(candidate) or wasted_s:
            self._credit_ms -= cost_ms
        else:
            self._credit_ms += cost_ms

    def _record_named(
        self, candidate: CandidateInput, named: list[WrongProgram], failed: list[bool]
    ) -> None:
        state = self._state
        for program, has_failed in zip(named, failed, strict=True):
            if program not in state.uncaught_named:
                continue
            if has_failed:
                state.try_to_kill(candidate, [program], Deadline(math.inf))
            else:
                program.note_try(timed_out=False)
                state.tried_digests.add(candidate.digest)


def _landmark_positions(parameters: Sequence[int]) -> list[int]:
    """The ends and the middle of a list of secrets, and the corners of a table."""
    positions = list(_END_POSITIONS)
    for size in parameters:
        positions += [(size - 1) // 2, size // 2, size - 1, -size]
    return positions


class _CornerQueue:
    """Picks the corners to make in full, by what they were like at a moderate size.

    There may be time for only a dozen large inputs, so they should differ the most.
    """

    def __init__(self) -> None:
        self._waiting: dict[SteeredCall, DescribedInput] = {}
        self._picked: list[DescribedInput] = []
        self._next: list[SteeredCall] = []

    def offer(self, enlarged: SteeredCall, moderate: DescribedInput) -> None:
        """Adds a corner, and forgets the oldest if there are too many."""
        self._waiting[enlarged] = moderate
        if len(self._waiting) > _MAX_CORNERS_WAITING:
            del self._waiting[next(iter(self._waiting))]

    def take(self, count: int) -> list[SteeredCall]:
        """Up to so many corners, of those that have anything new."""
        if len(self._next) < count and self._waiting:
            wanted = max(count, _MIN_CORNERS_PICKED)
            calls = list(self._waiting)
            choices = choose_diverse(
                self._picked,
                list(self._waiting.values()),
                max_intricate=max(1, wanted // 4),
            )
            for choice in list(islice(choices, wanted)):
                self._next.append(calls[choice.position])
                self._picked.append(self._waiting.pop(calls[choice.position]))
        taken = self._next[:count]
        del self._next[:count]
        return taken


class _ProbedInput(NamedTuple):
    made: MadeInput
    digest: str
    reaches: list[Reach | None]  # one for each probe
    wasted_s: float  # by probes that ran out of time
    profile: InputProfile
    named_failed: list[bool]


class _Refusal(NamedTuple):
    reason: str


class _ProbeTest(NamedTuple):
    """The `InputTest` that runs the probes and the named solutions on a new input."""

    criteria: Shared[KillCriteria]
    probes: Sequence[Runnable | None]
    original: Program
    named: Sequence[Program]

    def on_input(self, worker: Worker, made: MadeInput) -> _ProbedInput | _Refusal:
        criteria = self.criteria.value
        test = HardeningInput(made.setting.case, made.files)
        reports = [criteria.probe(worker, probe, test) for probe in self.probes]
        dialogue = next((report.dialogue for report in reports), None)
        return _ProbedInput(
            made=made,
            digest=file_digest(made.files.input),
            reaches=[report.reach for report in reports],
            wasted_s=sum(report.wasted_s for report in reports),
            profile=criteria.profile(worker, self.original, test, dialogue),
            named_failed=[
                criteria.seems_to_fail(worker, program, self.original, test)
                for program in self.named
            ],
        )

    def on_error(self, unmade: UnmadeInput) -> _ProbedInput | _Refusal:
        return _Refusal(str(unmade.error))
