"""Picks a few of the inputs that kill, which make all the kills, and shrinks them."""

from collections.abc import Iterable, Sequence

from harness import files
from harness.harden.coverage import affordable, is_costly
from harness.harden.mutants import Mutant, MutantStatus, WrongProgram
from harness.harden.runs import Baseline, HardeningInput, KillAttemptJob, KillCriteria
from harness.harden.state import CandidateInput, HardeningState
from harness.model.programs import Program
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.search.deadline import Deadline
from harness.search.maker import MadeInput, UnmadeInput, discard
from harness.search.shrinker import Shrinker, SourcedInput
from harness.workers.executor import Shared

# With the diverse cases, that makes no more than a full test set.
MAX_KILLING_CASES = 45
_MAX_STEPS_CONFIRMED = 3
_MAX_BYTES_IN_PLACE_OF_A_CALL = 4096


def cover(finds: Sequence[CandidateInput]) -> list[CandidateInput]:
    """A small set of the finds that makes all their kills.

    It picks greedily, and then drops any that the later picks have made needless.
    Those that are there for an unused generator always stay.
    """
    finds = _without_duplicates(finds)
    required = [find for find in finds if find.unused_words]
    uncovered = _killed_by(finds) - _killed_by(required)
    chosen: list[CandidateInput] = []
    while uncovered:
        best = max(
            finds, key=lambda find: (len(uncovered & find.kills.keys()), -find.size)
        )
        chosen.append(best)
        uncovered -= best.kills.keys()
    for find in chosen[::-1]:
        if not _killed_only_by(find, chosen + required):
            chosen.remove(find)
    return chosen + required


def limit_finds(state: HardeningState) -> None:
    """Keeps a cover of the finds, or the part of it that one run may add.

    Those that catch a named solution go first, and then those that kill the most.
    """
    finds = cover(state.finds)
    if len(finds) > MAX_KILLING_CASES:
        finds.sort(key=_kills_only_mutants)
    state.finds = finds[:MAX_KILLING_CASES]
    for program in _killed_by(finds) - _killed_by(state.finds):
        if program.extra:
            state.wrong_programs.remove(program)
        else:
            program.status = MutantStatus.LEFT_OUT


def _kills_only_mutants(find: CandidateInput) -> bool:
    return all(isinstance(program, Mutant) for program in find.kills)


def _without_duplicates(finds: Sequence[CandidateInput]) -> list[CandidateInput]:
    """Merges the finds that have shrunk to the same input."""
    by_digest: dict[str, CandidateInput] = {}
    required_first = sorted(finds, key=lambda find: not find.unused_words)
    for find in required_first:
        by_digest.setdefault(find.digest, find).kills.update(find.kills)
    return list(by_digest.values())


def _killed_by(finds: Iterable[CandidateInput]) -> set[WrongProgram]:
    return {program for find in finds for program in find.kills}


def _killed_only_by(
    find: CandidateInput, finds: Iterable[CandidateInput]
) -> set[WrongProgram]:
    return find.kills.keys() - _killed_by(other for other in finds if other is not find)


def try_finds_on_earlier_kills(state: HardeningState, deadline: Deadline) -> None:
    """Lets later finds take over the kills of earlier ones.

    A find was tried only on what was still alive. The later ones are rarer, and
    often kill what the earlier ones did.
    """
    uncovered = state.with_status(MutantStatus.CAUGHT)
    for find in state.finds[::-1]:
        if deadline.expired or find.kills.keys().isdisjoint(uncovered):
            continue
        state.session.progress.status(
            f"choosing cases: {len(uncovered)} kills to cover"
        )
        others = [program for program in uncovered if program not in find.kills]
        state.try_to_kill(find, affordable(find, others), deadline)
        uncovered = [program for program in others if program not in find.kills]


def shrink_finds(state: HardeningState, deadline: Deadline) -> None:
    """Keeps a cover of the finds, and shrinks each while it makes its own kills."""
    state.finds = cover(state.finds)
    shrinkable = [find for find in state.finds[::-1] if not find.unused_words]
    for done, find in enumerate(shrinkable):
        own_kills = _killed_only_by(find, state.finds)
        if not own_kills:
            state.finds.remove(find)
        elif _may_shrink(find, own_kills) and not deadline.expired:
            programs = [
                program for program in state.wrong_programs if program in own_kills
            ]
            fair_share = deadline.share(1 / (len(shrinkable) - done))
            position = state.finds.index(find)
            state.finds[position] = _shrunk(state, find, programs, fair_share)


def _may_shrink(find: CandidateInput, own_kills: Iterable[WrongProgram]) -> bool:
    """False for a large input that is there to exceed a cap."""
    has_caps = any(isinstance(program, Mutant) and program.cap for program in own_kills)
    return not (has_caps and is_costly(find))


def _shrunk(
    state: HardeningState,
    find: CandidateInput,
    programs: list[WrongProgram],
    deadline: Deadline,
) -> CandidateInput:
    """A smaller input that kills all of the programs, or else the find itself."""
    test = _KillsAllTest(
        criteria=state.criteria,
        attempts=[state.attempt_job(find, program) for program in programs],
        original=state.originals[0].program,
    )
    shrinker = Shrinker(
        state.maker,
        test,
        is_interesting=lambda killer: killer is not None,
        input_of=_input_of,
        start=SourcedInput(find.read(), find.origin),
        deadline=deadline,
    )
    killers = list(shrinker.by_choices(state.problem))
    if state.maker.tools.validators:
        explicit_input = ""
        if not killers:
            explicit_input = find.kills[programs[0]].explicit_input
        killers += shrinker.by_edits(state.problem, explicit_input)
    steps = [CandidateInput.of(killer) for killer in killers if killer]
    if find.call:
        # The call is shorter than any large input that it could be shrunk to.
        steps = [step for step in steps if step.size <= _MAX_BYTES_IN_PLACE_OF_A_CALL]
    for step in reversed(steps[-_MAX_STEPS_CONFIRMED:]):
        if _confirm_kills(state, step, programs):
            return step
    return find


def _input_of(killer: MadeInput | None) -> SourcedInput:
    assert killer
    return SourcedInput(files.read(killer.files.input), killer.source)


def _confirm_kills(
    state: HardeningState, step: CandidateInput, programs: list[WrongProgram]
) -> bool:
    """Makes the full check, which the steps of shrinking are spared."""
    # It is a case already, so a mutant must have failed it by chance.
    if any(step.digest == case.digest for case in state.cases):
        return False
    if not state.all_originals_pass(step):
        return False
    for program, attempt in state.attempts(step, programs):
        if attempt.kill:
            step.kills[program] = attempt.kill
    return len(step.kills) == len(programs)


class _KillsAllTest(NamedTuple):
    """The `InputTest` that gives back an input only if every program fails on it."""

    criteria: Shared[KillCriteria]
    attempts: Sequence[KillAttemptJob]  # on the input that is being shrunk
    original: Program

    def on_input(self, worker: Worker, made: MadeInput) -> MadeInput | None:
        if self._kills_all(worker, HardeningInput(made.setting.case, made.files)):
            return made
        discard(made.files)
        return None

    def on_error(self, unmade: UnmadeInput) -> MadeInput | None:
        return None

    def _kills_all(self, worker: Worker, test: HardeningInput) -> bool:
        # A score depends on the input, so the old baselines will not do.
        baseline = None
        if self._is_scored:
            result = self.criteria.value.run(worker, self.original, test)
            if result.verdict is not Verdict.AC:
                return False
            baseline = Baseline.of(result)
        for attempt in self.attempts:
            job = attempt._replace(test=test, baseline=baseline or attempt.baseline)
            if not job.run_unconfirmed(worker).kill:
                return False
        return True

    @property
    def _is_scored(self) -> bool:
        baselines = (attempt.baseline for attempt in self.attempts)
        return any(old.score is not None or old.share != 1 for old in baselines)


def settle_timeouts(state: HardeningState, deadline: Deadline) -> None:
    """Decides on the mutants that have exceeded only the scaled time limit.

    On a case that is chosen anyway, such a timeout counts, as it does on the test
    set. To earn a case of its own, it must come again under the problem's limit.
    """
    _show_timeouts_left(state)
    for find in state.finds:
        _count_timeouts_on(state, find, deadline)
    for program in _in_doubt(state):
        for candidate in state.timeouts[program]:
            if program.status is not MutantStatus.ALIVE or deadline.expired:
                break
            if state.all_originals_pass(candidate):
                _confirm_timeout(state, candidate, program, deadline)


def _confirm_timeout(
    state: HardeningState,
    candidate: CandidateInput,
    program: WrongProgram,
    deadline: Deadline,
) -> None:
    _show_timeouts_left(state)
    confirmation = state.attempt_job(candidate, program).confirmation
    (failure,) = state.session.executor.map([confirmation])
    state.record_failure(candidate, program, failure)
    if program in candidate.kills:
        _count_timeouts_on(state, candidate, deadline)


def _count_timeouts_on(
    state: HardeningState, find: CandidateInput, deadline: Deadline
) -> None:
    reached = filter(find.may_reach, _in_doubt(state))
    in_time = (program for program in reached if not deadline.expired)
    for program, attempt in state.attempts(find, in_time):
        state.record_failure(find, program, attempt.failure or attempt.timeout)


def _in_doubt(state: HardeningState) -> list[WrongProgram]:
    return [program for program in state.survivors if program in state.timeouts]


def _show_timeouts_left(state: HardeningState) -> None:
    state.session.progress.status(f"confirming timeouts: {len(_in_doubt(state))} to go")
