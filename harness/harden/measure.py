"""Makes the mutants, and judges them on the test set."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from harness.errors import JudgeError
from harness.harden.coverage import cheapest_to_probe
from harness.harden.faults.fault import Fault, FaultKind
from harness.harden.faults.syntax import Dialect
from harness.harden.mutants import (
    Cap,
    Mutant,
    MutantStatus,
    WrongProgram,
    mutant_with_cap,
    mutant_with_fault,
)
from harness.harden.originals import MutatedFile, OriginalSolution
from harness.harden.runs import (
    Baseline,
    HardeningInput,
    JudgeCasesJob,
    Kill,
    OriginalJob,
)
from harness.harden.state import HardeningState
from harness.model.task_types import BatchTask
from harness.model.verdict import Verdict
from harness.search.deadline import Deadline
from harness.workers.executor import Shared

_FIRST_WAVE_PER_FILE = 16
_WAVE_GROWTH = 4
_SMALL_CASE_S = 0.02
_START_UP_S = 0.003  # about what it costs to start any program

_FaultSite = tuple[MutatedFile, int | None]


def take_baselines(state: HardeningState, deadline: Deadline) -> None:
    """Runs each original that is to be mutated on every case.

    There is always time for one. An original that fails a case is left out.
    """
    to_mutate = [original for original in state.originals if original.mutated_files]
    for original in to_mutate or state.originals[:1]:
        if deadline.expired and state.mutated_files:
            state.notes.append(
                f"{original.name} is not mutated: time ran out, "
                "and --solution or --seconds gives it some"
            )
            continue
        failure = _run_original(state, original)
        if failure:
            state.notes.append(f"{original.name} is left out: {failure}")
            state.originals.remove(original)
        else:
            state.mutated_files += original.mutated_files
    if not state.originals or not all(case.baselines for case in state.cases):
        headline = "no accepted solution passes the test set"
        raise JudgeError("\n".join([headline, *state.notes]))
    state.always_probed = cheapest_to_probe(state.mutated_files)


def _run_original(state: HardeningState, original: OriginalSolution) -> str | None:
    """Records an original's baselines and reach, or returns how it fails a case."""
    state.session.progress.status(f"running {original.name}")
    state.builder.build_probes(original.mutated_files)
    probes = [file.probe for file in original.mutated_files]
    outcomes = state.session.executor.map(
        OriginalJob(state.criteria, original.program, case.test, probes)
        for case in state.cases
    )
    for case, (result, _) in zip(state.cases, outcomes, strict=True):
        if result.verdict is not Verdict.AC:
            name = case.test.case.name
            return f"it gets {result.verdict} on case {name}: {result.message}"
    for case, (result, reaches) in zip(state.cases, outcomes, strict=True):
        case.baselines[original] = Baseline.of(result)
        case.note_reaches(original.mutated_files, reaches)
    return None


def make_mutants(state: HardeningState, rng: Random) -> list[Mutant]:
    """All the mutants, in random order, so that any part of them is a fair sample."""
    mutants = []
    for file in state.mutated_files:
        mutants += [mutant_with_fault(file, fault) for fault in _faults_of(state, file)]
        mutants += _capped_mutants(state, file)
    rng.shuffle(mutants)
    return mutants


def _faults_of(state: HardeningState, file: MutatedFile) -> list[Fault]:
    faults = file.parsed.faults()
    # Where nothing waits for the output, a flush is needless, since a program flushes
    # as it ends. Java does not.
    is_batch = isinstance(state.problem.task_type, BatchTask)
    if is_batch and file.parsed.dialect is not Dialect.JAVA:
        return [fault for fault in faults if fault.kind is not FaultKind.FLUSH]
    return faults


def _capped_mutants(state: HardeningState, file: MutatedFile) -> Iterator[Mutant]:
    """For each bound, a cap just below what the cases need, and the extra caps."""
    for number, reading in enumerate(state.highest_readings(file)):
        bound = file.parsed.bounds[number]
        tight_limit = bound.cap_below(reading)
        if tight_limit:
            yield mutant_with_cap(file, Cap(number, tight_limit), extra=False)
        for limit in bound.standard_caps:
            if limit != tight_limit:
                yield mutant_with_cap(file, Cap(number, limit), extra=True)


class MutationTester:
    """Judges wrong programs on the test set, with the likeliest killers first."""

    def __init__(self, state: HardeningState) -> None:
        self._state = state
        self._cases: Shared[Sequence[HardeningInput]] = Shared(
            [case.test for case in state.cases]
        )
        self._all_cases = set(range(len(state.cases)))
        # Both are by the index of a case.
        self._kills: Counter[int] = Counter()
        self._kills_at_site: Counter[tuple[int, _FaultSite | None]] = Counter()

    def build_and_judge(self, mutants: Sequence[Mutant], deadline: Deadline) -> None:
        """Goes in waves that grow, so that a short run does not only build.

        Every mutant meets the small cases before any meets a large one.
        """
        small_cases = self._small_cases()
        passing = []
        done = 0
        wave_size = _FIRST_WAVE_PER_FILE * len(self._state.mutated_files)
        while done < len(mutants) and not deadline.expired:
            wave = mutants[done : done + wave_size]
            self._state.session.progress.status(
                f"building mutants {done + 1} to {done + len(wave)} of {len(mutants)}"
            )
            self._state.builder.build(wave, deadline.share(0.7))
            passing += self._judge_on(small_cases, wave, deadline)
            done += wave_size
            wave_size *= _WAVE_GROWTH
        large_cases = self._all_cases - small_cases
        unjudged = [
            mutant for mutant in passing if mutant.status is MutantStatus.UNJUDGED
        ]
        for mutant in self._judge_on(large_cases, unjudged, deadline):
            mutant.status = MutantStatus.ALIVE

    def judge(self, programs: Sequence[WrongProgram], deadline: Deadline) -> None:
        """Judges the programs that are built, and sets the status of each."""
        self._judge_on(self._all_cases, programs, deadline)

    def _small_cases(self) -> set[int]:
        """Those that take little longer than it takes to start the solution."""
        times = [
            min(baseline.cpu_s for baseline in case.baselines.values())
            for case in self._state.cases
        ]
        limit_s = 2 * min(times) + _SMALL_CASE_S
        return {index for index, cpu_s in enumerate(times) if cpu_s <= limit_s}

    def _judge_on(
        self, indices: set[int], programs: Sequence[WrongProgram], deadline: Deadline
    ) -> list[WrongProgram]:
        """Returns those that pass these cases. If no other reaches one, it is alive."""
        passing = set()
        jobs = self._jobs(indices, programs, deadline)
        for program, outcome in self._state.session.executor.stream(jobs):
            if outcome.failure:
                self._record_failure(program, outcome.failed_case, outcome.failure)
            elif outcome.finished:
                passing.add(program)
                if indices.issuperset(self._reaching_cases(program)):
                    program.status = MutantStatus.ALIVE
            self._show_progress()
        return [program for program in programs if program in passing]

    def _jobs(
        self, indices: set[int], programs: Sequence[WrongProgram], deadline: Deadline
    ) -> Iterator[tuple[WrongProgram, JudgeCasesJob]]:
        for program in programs:
            if program.runnable is None or deadline.expired:
                continue
            reaching = sorted(indices.intersection(self._reaching_cases(program)))
            job = JudgeCasesJob(
                criteria=self._state.criteria,
                cases=self._cases,
                program=program.runnable,
                baselines=self._likeliest_first(program, reaching),
                scaled=isinstance(program, Mutant),
                deadline=deadline,
            )
            yield program, job

    def _reaching_cases(self, program: WrongProgram) -> list[int]:
        """The cases that may reach a fault. It also notes whether any surely does."""
        cases = self._state.cases
        reaching = [
            index for index, case in enumerate(cases) if case.may_reach(program)
        ]
        if isinstance(program, Mutant) and program.site is not None:
            if not reaching:
                program.reached = False
            elif any(program.file in cases[index].reach for index in reaching):
                program.reached = True
        return reaching

    def _likeliest_first(
        self, program: WrongProgram, indices: list[int]
    ) -> dict[int, Baseline]:
        """Orders cases by their kills for their time. Kills at this site count most."""
        state = self._state
        site = _site_of(program)
        baselines = {
            index: state.baseline(state.cases[index], program) for index in indices
        }

        def kills_per_second(index: int) -> float:
            kills = (
                1
                + math.sqrt(self._kills[index])
                + 10 * self._kills_at_site[index, site]
            )
            return kills / (_START_UP_S + baselines[index].cpu_s)

        order = sorted(indices, key=kills_per_second, reverse=True)
        return {index: baselines[index] for index in order}

    def _record_failure(self, program: WrongProgram, index: int, failure: Kill) -> None:
        if failure.is_jury_fault:
            program.status = MutantStatus.JURY_FAILED
        else:
            program.status = MutantStatus.KILLED
        program.case = self._state.cases[index].test.case.name
        program.failure = failure
        self._kills[index] += 1
        self._kills_at_site[index, _site_of(program)] += 1

    def _show_progress(self) -> None:
        programs = self._state.wrong_programs
        counts = Counter(program.status for program in programs if not program.extra)
        self._state.session.progress.status(
            f"measuring: {counts[MutantStatus.KILLED]} killed, "
            f"{counts[MutantStatus.ALIVE]} alive, "
            f"{counts[MutantStatus.UNJUDGED]} to go"
        )


def _site_of(program: WrongProgram) -> _FaultSite | None:
    if isinstance(program, Mutant):
        return program.file, program.site
    return None
