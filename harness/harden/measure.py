"""Judges mutants on the test set. They are taken in random order, so any part of them is a fair sample."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from harness.errors import JudgeError
from harness.harden.faults.fault import FaultKind
from harness.harden.faults.syntax import Dialect
from harness.harden.mutants import Mutant, MutantStatus, WrongProgram, capped, mutant_of
from harness.harden.originals import MutatedFile, OriginalSolution
from harness.harden.runs import (
    Deadline,
    HardeningInput,
    JudgeCasesJob,
    OriginalJob,
    par_of,
)
from harness.harden.state import HardeningState
from harness.model.task_types import BatchTask
from harness.model.verdict import Verdict
from harness.workers.executor import Shared

_FIRST_WAVE = 16  # mutants of each file
_WAVE_GROWTH = 4
_START_S = 0.003  # about what it costs to start any program


def take_baselines(bench: HardeningState, deadline: Deadline) -> None:
    """Runs each original that is to be mutated on every case. There is always time for one."""
    for original in [
        each for each in bench.originals if each.subjects
    ] or bench.originals[:1]:
        if deadline.passed and bench.subjects:
            bench.notes.append(
                f"{original.name} is not mutated: time ran out, and --solution or --seconds gives it some"
            )
        elif reason := _baseline(bench, original):
            bench.notes.append(f"{original.name} is left out: {reason}")
            bench.originals.remove(original)
        else:
            bench.subjects += original.subjects
    if not bench.originals or not all(case.pars for case in bench.cases):
        raise JudgeError(
            "\n".join(["no accepted solution passes the test set", *bench.notes])
        )


def _baseline(bench: HardeningState, original: OriginalSolution) -> str:
    """Says why, if it fails."""
    bench.session.progress.status(f"running {original.name}")
    bench.forge.add_probes(original.subjects)
    probes = [subject.probe for subject in original.subjects]
    outcomes = bench.session.executor.map(
        OriginalJob(bench.referee, original.program, case.given, probes)
        for case in bench.cases
    )
    for case, (result, _) in zip(bench.cases, outcomes, strict=True):
        if result.verdict is not Verdict.AC:
            return f"it gets {result.verdict} on case {case.given.case.name}: {result.message}"
    for case, (result, reports) in zip(bench.cases, outcomes, strict=True):
        case.pars[original] = par_of(result)
        case.note_reach(original.subjects, reports)
    return ""


def highest_readings(bench: HardeningState, subject: MutatedFile) -> list[int]:
    """How far the test set takes each gauge. There are none unless every case has been probed."""
    nothing = (0,) * len(subject.listing.gauges)
    return [
        max(column)
        for column in zip(
            nothing, *(case.readings(subject) for case in bench.cases), strict=False
        )
    ]


def make_mutants(bench: HardeningState, rng: Random) -> list[Mutant]:
    mutants = []
    # Where nothing waits for the output, a program flushes as it ends. Java does not.
    flush_is_idle = isinstance(bench.problem.task_type, BatchTask)
    for subject in bench.subjects:
        listing = subject.listing
        idle = (
            FaultKind.FLUSH
            if flush_is_idle and listing.dialect is not Dialect.JAVA
            else None
        )
        mutants += [
            mutant_of(subject, fault)
            for fault in listing.faults()
            if fault.kind is not idle
        ]
        for number, (gauge, reach) in enumerate(
            zip(listing.gauges, highest_readings(bench, subject), strict=False)
        ):
            if cap := gauge.cap_below(reach):
                mutants.append(capped(subject, number, cap, extra=False))
            mutants += [
                capped(subject, number, rung, extra=True)
                for rung in gauge.ladder
                if rung != cap
            ]
    rng.shuffle(mutants)
    return mutants


class MutationTester:
    def __init__(self, bench: HardeningState) -> None:
        self._bench = bench
        self._inputs: Shared[Sequence[HardeningInput]] = Shared(
            [case.given for case in bench.cases]
        )
        self._kills: Counter[object] = Counter()  # by case, and by case and site

    def run(self, mutants: Sequence[Mutant], deadline: Deadline) -> None:
        """In waves that grow, so that a short run does not spend all its time on builds."""
        done, size = 0, _FIRST_WAVE * len(self._bench.subjects)
        while done < len(mutants) and not deadline.passed:
            wave = mutants[done : done + size]
            self._bench.session.progress.status(
                f"building mutants {done + 1} to {done + len(wave)} of {len(mutants)}"
            )
            self._bench.forge.build(wave, deadline.share(0.7))
            self.judge(wave, deadline)
            done, size = done + size, size * _WAVE_GROWTH

    def judge(self, suspects: Sequence[WrongProgram], deadline: Deadline) -> None:
        bench = self._bench

        def jobs() -> Iterator[tuple[WrongProgram, JudgeCasesJob]]:
            for suspect in suspects:
                if suspect.runnable and not deadline.passed:
                    order = [
                        (index, bench.par(bench.cases[index], suspect))
                        for index in self._order(suspect)
                    ]
                    yield (
                        suspect,
                        JudgeCasesJob(
                            referee=bench.referee,
                            cases=self._inputs,
                            suspect=suspect.runnable,
                            order=order,
                            scaled=isinstance(suspect, Mutant),
                            deadline=deadline,
                        ),
                    )

        for suspect, walk in bench.session.executor.stream(jobs()):
            if walk.failure:
                suspect.fate = (
                    MutantStatus.KILLED
                    if walk.failure.kills
                    else MutantStatus.JURY_FAILED
                )
                suspect.case, suspect.failure = (
                    bench.cases[walk.case].given.case.name,
                    walk.failure,
                )
                self._kills.update([walk.case, (walk.case, _place(suspect))])
            elif walk.finished:
                suspect.fate = MutantStatus.ALIVE
            fates = Counter(each.fate for each in bench.suspects if not each.extra)
            bench.session.progress.status(
                f"measuring: {fates[MutantStatus.KILLED]} killed, {fates[MutantStatus.ALIVE]} alive, {fates[MutantStatus.UNJUDGED]} to go"
            )

    def _order(self, suspect: WrongProgram) -> list[int]:
        """The cases that reach it: first those that have killed the most, and the nearest, for their time."""
        cases, place = self._bench.cases, _place(suspect)
        reaching = [
            index for index, case in enumerate(cases) if case.may_reach(suspect)
        ]
        if isinstance(suspect, Mutant) and suspect.site is not None:
            is_known = any(suspect.subject in cases[index].reach for index in reaching)
            suspect.reached = bool(reaching) if is_known or not reaching else None

        def promise(index: int) -> float:
            kills = 1 + self._kills[index] ** 0.5 + 10 * self._kills[index, place]
            return float(
                kills / (_START_S + self._bench.par(cases[index], suspect).cpu_s)
            )

        return sorted(reaching, key=promise, reverse=True)


def _place(suspect: WrongProgram) -> object:
    return (suspect.subject, suspect.site) if isinstance(suspect, Mutant) else None
