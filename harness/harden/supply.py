"""Makes the hunt's inputs round by round, and probes them.

Named solutions run on each at once, in the worker that has made it.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.harden.coverage import CoverageGuide, cost_of_making, is_costly
from harness.harden.mutants import WrongProgram
from harness.harden.runs import HardeningInput, KillCriteria, Reach, Runnable
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.traits import InputProfile
from harness.model.programs import Program
from harness.process.monitor.worker import Worker
from harness.search.candidates import CandidateSource, EditStyle, Strategy
from harness.search.deadline import Deadline
from harness.search.maker import MadeInput, UnmadeInput, discard
from harness.store.digests import file_digest
from harness.workers.executor import Shared

_SMALL_DRAWS = {
    Strategy.SMALL_STEERED_CALL: 18,
    Strategy.SMALL_CALL: 5,
    Strategy.VARIED_CALL: 5,
    Strategy.EDITED_INPUT: 8,
    Strategy.PINNED_SECRET: 8,
}
_EDIT_STYLE = EditStyle(counts=(1, 1, 1, 2, 2, 4, 8), tidy=True)
# These rounds draw no large call. They kill most of the survivors, on all of which a
# large input would have to be tried.
_SMALL_ROUNDS = 3
# Fewer at a time would leave a core waiting.
_MIN_LARGE_DRAWS = 2
_MAX_LARGE_DRAWS = 24
_MIN_REPEATS_TO_END = 100
_LARGE_STRATEGIES = (Strategy.LARGE_STEERED_CALL, Strategy.ANY_CALL)


class InputSupply:
    """A source of valid, new inputs. Large ones get as much time as small ones."""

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
        proposals = list(self._source.fixed_mix(self._next_draws()))
        outcomes = state.session.executor.map(
            state.maker.job(proposal.source, test)
            for proposal in proposals
            if not deadline.expired
        )

        fresh = []
        for proposal, outcome in zip(proposals, outcomes, strict=False):
            if isinstance(outcome, _Refusal):
                self.refusals[outcome.reason] += 1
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
            self._record_named(candidate, named, outcome.named_failed)
            fresh.append(candidate)
        self.inputs_made += len(fresh)
        return fresh

    def _next_draws(self) -> dict[Strategy, int]:
        self._rounds += 1
        affordable = _MIN_LARGE_DRAWS
        if self._large_calls:
            mean_ms = self._large_calls_ms / self._large_calls
            affordable = min(_MAX_LARGE_DRAWS, int(self._credit_ms / mean_ms))
        is_due = self._rounds > _SMALL_ROUNDS and affordable >= _MIN_LARGE_DRAWS
        self._guide.allows_costly = is_due and self._rounds % 3 == 0
        if not is_due:
            return _SMALL_DRAWS
        # The large ones go first, so that the small ones fill the other cores.
        large_draws = {
            Strategy.LARGE_STEERED_CALL: affordable,
            Strategy.ANY_CALL: _MIN_LARGE_DRAWS,
        }
        return large_draws | _SMALL_DRAWS

    def _charge(
        self, candidate: CandidateInput, strategy: Strategy, wasted_s: float
    ) -> None:
        cost_ms = cost_of_making(candidate) + 1000 * wasted_s
        is_large_call = strategy in _LARGE_STRATEGIES
        if is_large_call:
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
