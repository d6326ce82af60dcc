"""Shares the time among the stages of hardening, and gathers what they found."""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from random import Random
from time import monotonic

from harness.errors import UsageError
from harness.harden import selection
from harness.harden.faults.fault import diff_of
from harness.harden.hunt import SurvivorSearch
from harness.harden.measure import MutationTester, make_mutants, take_baselines
from harness.harden.mutants import Mutant, MutantBuilder, MutantStatus, WrongProgram
from harness.harden.originals import load_originals
from harness.harden.results import (
    AcceptedFailure,
    FoundCase,
    HardeningResult,
    JudgedProgram,
    MutantChange,
)
from harness.harden.runs import Deadline, HardeningInput, KillCriteria, Runnable
from harness.harden.state import CandidateInput, HardeningState
from harness.harden.supply import InputMaker
from harness.judging.cases import prepare, with_seed
from harness.judging.check import build_outside
from harness.judging.jury_build import assemble
from harness.judging.options import nothing_selected, select
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure
from harness.model.test_set import FileData, GeneratedData
from harness.text import clip, plural
from harness.workers.executor import Shared

_LONGEST_QUOTED = 60


class Campaign:
    def __init__(
        self,
        session: Session,
        problem: Problem,
        named: Sequence[Submission],
        only: Sequence[str],
    ) -> None:
        """Builds the problem's programs and makes its cases, which takes as long as it does for any command."""
        session.progress.if_slow("reading the accepted solutions")
        notes = list(problem.notes)
        originals = load_originals(session, problem, only, notes)
        if not named and not any(original.subjects for original in originals):
            raise UsageError(
                "\n".join(
                    [
                        f"{problem.name} has nothing to mutate; name a wrong solution to catch",
                        *notes,
                    ]
                )
            )
        referee = Shared(
            KillCriteria(assemble(session, problem), problem.scoring.minimise)
        )
        self._bench = HardeningState(
            session=session,
            problem=problem,
            referee=referee,
            forge=MutantBuilder(session),
            originals=originals,
            suspects=list(_named_suspects(session, named)),
            cases=list(_cases_of(session, problem)),
            notes=notes,
        )
        self._supply = InputMaker(session, problem, referee)
        self._hunt: SurvivorSearch | None = None
        self._measuring_s = 0.0

    def run(self, seconds: float, seed: int, taken: Collection[str]) -> HardeningResult:
        """No find gets a name that is taken."""
        interrupted = False
        try:
            self._work(Deadline.after(seconds), seed)
        except KeyboardInterrupt:
            interrupted = True
        return self._outcome(
            seed, {*taken, *self._bench.problem.tests.cases}, interrupted
        )

    def _work(self, end: Deadline, seed: int) -> None:
        bench, supply = self._bench, self._supply
        take_baselines(bench, end.share(0.15))
        measure = MutationTester(bench)
        measure.judge(
            bench.suspects, Deadline(float("inf"))
        )  # the exit status needs all of a named solution's cases
        mutants = make_mutants(bench, Random(seed))
        bench.suspects += mutants
        started = monotonic()
        try:
            measure.run(mutants, end.share(0.9 if supply.is_barren else 0.55))
        finally:
            self._measuring_s = monotonic() - started
        if supply.is_barren:
            bench.notes.append(
                "there is no generator and no validator, so no new input can be made"
            )
        else:
            self._hunt = hunt = SurvivorSearch(bench, supply, seed)
            if hunt.run(end.share(0.62)) and not bench.finds:
                hunt.run(end.share(0.5))
            hunt.cap_records(end.share(0.4))
            bench.settle_extras()
            hunt.breadth.add_finds(end.share(0.45))
            selection.cross(bench, end.share(0.35))
            selection.shrink(bench, supply, end.share(0.6))
            selection.settle_timeouts(bench, end.share(0.8))
            if not hunt.made and hunt.refusals:
                bench.notes.append(
                    f"no new input could be made: {hunt.refusals.most_common(1)[0][0]}"
                )
        for few in bench.forge.built_alone(
            [each for each in bench.survivors if isinstance(each, Mutant)], end
        ):
            measure.judge(few, end)

    def _outcome(
        self, seed: int, taken: Collection[str], interrupted: bool
    ) -> HardeningResult:
        bench, finds = self._bench, []
        bench.settle_extras()
        names = (
            name for number in count(1) if (name := f"harden-{number}") not in taken
        )
        for specimen, name in zip(selection.cover(bench.finds), names, strict=False):
            own = [
                each
                for each in bench.suspects
                if each in specimen.kills and not each.case
            ]
            for suspect in own:
                suspect.case, suspect.failure = name, specimen.kills[suspect]
            finds.append(
                FoundCase(
                    name=name,
                    group=specimen.group,
                    why=_why(
                        [_judged(each) for each in own or specimen.kills],
                        specimen.first_with,
                    ),
                    given=specimen.given,
                    call=specimen.call,
                    size=specimen.size,
                    kills=len(own or specimen.kills),
                )
            )
        mutants = [each for each in bench.suspects if isinstance(each, Mutant)]
        mutants.sort(
            key=lambda each: (
                bench.subjects.index(each.subject),
                each.fault.span,
                each.fault,
            )
        )
        return HardeningResult(
            problem=bench.problem,
            cases=len(bench.cases),
            only_groups=bench.session.options.groups,
            only_cases=bench.session.options.cases,
            seed=seed,
            mutants=tuple(map(_judged, mutants)),
            named=tuple(
                _judged(each) for each in bench.suspects if not isinstance(each, Mutant)
            ),
            finds=tuple(finds),
            disputes=tuple(
                AcceptedFailure(name, why, each.given, each.call)
                for name, (each, why) in bench.disputes.items()
            ),
            inputs_made=self._hunt.made if self._hunt else 0,
            inputs_tried=len(bench.inputs_tried),
            measuring_s=self._measuring_s,
            notes=tuple(bench.notes),
            protections=bench.session.protections,
            interrupted=interrupted,
        )


def _named_suspects(
    session: Session, named: Sequence[Submission]
) -> Iterator[WrongProgram]:
    for submission, built in zip(named, build_outside(session, named), strict=True):
        if isinstance(built, BuildFailure):
            raise UsageError(
                f"{submission.name} does not build, so no case can catch it:\n{built.message}"
            )
        yield WrongProgram(
            name=submission.name, runnable=Runnable(session.as_solution(built))
        )


def _cases_of(session: Session, problem: Problem) -> Iterator[CandidateInput]:
    cases = list(select(problem, session.options).cases.values())
    if not cases:
        raise nothing_selected([problem], session.options)
    ready = prepare(session, problem, cases)
    for case in cases:
        call = with_seed(case, session.options.seed).input
        yield CandidateInput(
            given=HardeningInput(
                case._replace(input=FileData(""), answer=None), ready[case.name]
            ),
            size=os.path.getsize(ready[case.name].input),
            call=call if isinstance(call, GeneratedData) else None,
        )


def _judged(suspect: WrongProgram) -> JudgedProgram:
    change = None
    if isinstance(suspect, Mutant):
        listing, gauge = suspect.subject.listing, suspect.gauge
        change = MutantChange(
            path=suspect.subject.path,
            kind=suspect.fault.kind,
            diff=diff_of(listing.source, suspect.fault),
            room=listing.gauges[gauge[0]].amount(gauge[1]) if gauge else "",
            reached=suspect.reached,
            extra=suspect.extra,
        )
    is_untried = suspect.fate is MutantStatus.ALIVE and not suspect.tries
    return JudgedProgram(
        solution=suspect.name,
        fate=MutantStatus.UNTRIED if is_untried else suspect.fate,
        tries=suspect.tries,
        case=suspect.case,
        failure=suspect.failure,
        change=change,
        jury_failed_on=suspect.jury_failed_on,
    )


def _why(killed: list[JudgedProgram], first_with: Sequence[str]) -> str:
    first = killed[0]
    what = first.solution
    if change := first.change:
        written = "" if change.room else f": {clip(change.diff.after, _LONGEST_QUOTED)}"
        what = f"{os.path.basename(change.path)} with a fault in line {change.diff.line} ({change.summary}{written})"
    others = (
        f", and {plural(len(killed) - 1, 'other program')}" if len(killed) > 1 else ""
    )
    breadth = (
        f"; no earlier case's call has {' or '.join(map(repr, first_with))}"
        if first_with
        else ""
    )
    return " ".join(f"catches {what}{others}{breadth}".split())
