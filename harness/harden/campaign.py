"""Runs the stages of hardening, shares the time among them, and gathers the results."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from random import Random
from time import monotonic

from harness.errors import UsageError
from harness.harden import selection
from harness.harden.builder import MutantBuilder
from harness.harden.faults.fault import diff_of
from harness.harden.hunt import SurvivorSearch
from harness.harden.measure import MutationTester, make_mutants, take_baselines
from harness.harden.mutants import Mutant, MutantStatus, WrongProgram
from harness.harden.originals import load_originals
from harness.harden.results import (
    AcceptedFailure,
    FoundCase,
    HardeningResult,
    JudgedProgram,
    MutantChange,
)
from harness.harden.runs import HardeningInput, KillCriteria, Runnable
from harness.harden.state import CandidateInput, HardeningState
from harness.judging.cases import prepare_cases, with_seed
from harness.judging.check import build_named_submissions
from harness.judging.jury_builder import build_jury
from harness.judging.options import nothing_selected, select_tests
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure
from harness.model.test_set import FileData, GeneratedData
from harness.search.deadline import Deadline
from harness.search.group_settings import settings_of
from harness.search.maker import InputMaker, build_input_tools
from harness.text import clip, plural
from harness.workers.executor import Shared

_MIN_TOOL_TIME_S = 3
_MIN_RESERVED_S = 0.5
_MAX_CASES_OF_A_NEW_SET = 2
_MAX_QUOTED_CHARACTERS = 60


class Campaign:
    """One run of `judge harden` on one problem."""

    def __init__(
        self,
        session: Session,
        problem: Problem,
        named: Sequence[Submission],
        only: Sequence[str],
    ) -> None:
        """Builds the problem's programs and makes its cases, as any command does.

        `named` are the user's wrong solutions. If there are globs in `only`, just
        the accepted solutions that match one are mutated.
        """
        session.progress.if_slow("reading the accepted solutions")
        notes = list(problem.notes)
        originals = load_originals(session, problem, only, notes)
        if not named and not any(original.mutated_files for original in originals):
            headline = (
                f"{problem.name} has nothing to mutate; name a wrong solution to catch"
            )
            raise UsageError("\n".join([headline, *notes]))
        criteria = KillCriteria(build_jury(session, problem), problem.scoring.minimise)
        self._state = HardeningState(
            session=session,
            problem=problem,
            criteria=Shared(criteria),
            builder=MutantBuilder(session),
            originals=originals,
            wrong_programs=_build_named_solutions(session, named),
            cases=_prepare_cases(session, problem),
            maker=_input_maker(session, problem),
            notes=notes,
        )
        self._search: SurvivorSearch | None = None
        self._measuring_s = 0.0

    def run(self, seconds: float, seed: int, taken: Collection[str]) -> HardeningResult:
        """Hardens for up to this long, or until Ctrl-C.

        No new case gets one of the `taken` names, or that of a case of the problem.
        """
        interrupted = False
        try:
            self._run_stages(Deadline.after(seconds), seed)
        except KeyboardInterrupt:
            interrupted = True
        return self._result(
            seed, {*taken, *self._state.problem.tests.cases}, interrupted
        )

    def _run_stages(self, end: Deadline, seed: int) -> None:
        """Each stage gets a share of the time that the earlier ones have left."""
        state = self._state
        take_baselines(state, end.share(0.15))
        tester = MutationTester(state)
        # The exit status needs all of a named solution's cases.
        tester.judge(state.wrong_programs, Deadline(math.inf))

        if state.maker.tools.generators or state.maker.tools.validators:
            self._search = SurvivorSearch(state, seed)
        mutants = make_mutants(state, Random(seed))
        state.wrong_programs += mutants
        if self._search:
            self._search.catch_named(end.share(0.6))
            # Builds must not take most of the time from a set that lacks everything.
            measuring_share = 0.55
            if len(state.cases) <= _MAX_CASES_OF_A_NEW_SET:
                measuring_share = 0.3
            self._measure(tester, mutants, end.share(measuring_share))
            self._find_new_cases(self._search, end)
        else:
            self._measure(tester, mutants, end.share(0.9))
            state.notes.append(
                "there is no generator and no validator, so no new input can be made"
            )

        survivors = [
            program for program in state.survivors if isinstance(program, Mutant)
        ]
        for rebuilt in state.builder.rebuild_alone(survivors, end):
            tester.judge(rebuilt, end)

    def _measure(
        self, tester: MutationTester, mutants: list[Mutant], deadline: Deadline
    ) -> None:
        started = monotonic()
        try:
            tester.build_and_judge(mutants, deadline)
        finally:
            self._measuring_s = monotonic() - started

    def _find_new_cases(self, search: SurvivorSearch, end: Deadline) -> None:
        state = self._state
        # The diverse cases get their time even if an earlier stage overruns.
        reserved_s = max(_MIN_RESERVED_S, 0.1 * end.left_s)
        early = end.share(0.9)
        search.run(early.share(0.7))
        search.add_caps_below_records(early.share(0.3))
        state.drop_needless_extras()
        search.generator_coverage.add_finds(early.share(0.4))
        selection.try_finds_on_earlier_kills(state, early.share(0.35))
        # What these two leave goes to more inputs, which a new set needs the most.
        shrinking_share = 0.4
        settling_share = 0.8
        if len(state.cases) <= _MAX_CASES_OF_A_NEW_SET:
            shrinking_share = 0.2
            settling_share = 0.3
        selection.shrink_finds(state, early.share(shrinking_share))
        selection.settle_timeouts(state, early.share(settling_share))
        search.explore(early)
        selection.limit_finds(state)
        search.pool.add_diverse_cases(
            state.finds, Deadline.after(max(reserved_s, end.left_s))
        )
        if search.supply.refusals and not search.supply.inputs_made:
            commonest_reason, _ = search.supply.refusals.most_common(1)[0]
            state.notes.append(f"no new input could be made: {commonest_reason}")

    def _result(
        self, seed: int, taken: Collection[str], interrupted: bool
    ) -> HardeningResult:
        state = self._state
        state.drop_needless_extras()
        selection.limit_finds(state)  # an interrupt may have come before that
        kept = [*state.finds, *state.diverse]
        chosen = zip(kept, _free_names(taken), strict=False)
        finds = [self._as_new_case(find, name) for find, name in chosen]

        programs = state.wrong_programs
        named = [program for program in programs if not isinstance(program, Mutant)]
        mutants = [program for program in programs if isinstance(program, Mutant)]
        mutants.sort(
            key=lambda mutant: (
                state.mutated_files.index(mutant.file),
                mutant.fault.span,
                mutant.fault,
            )
        )
        disputes = [
            AcceptedFailure(name, message, candidate.test, candidate.call)
            for name, (candidate, message) in state.disputes.items()
        ]
        return HardeningResult(
            problem=state.problem,
            cases=len(state.cases),
            only_groups=state.session.options.groups,
            only_cases=state.session.options.cases,
            seed=seed,
            mutants=tuple(map(_as_judged, mutants)),
            named=tuple(map(_as_judged, named)),
            finds=tuple(finds),
            disputes=tuple(disputes),
            inputs_made=self._search.supply.inputs_made if self._search else 0,
            inputs_tried=len(state.tried_digests),
            measuring_s=self._measuring_s,
            notes=tuple(state.notes),
            protections=state.session.protections,
            interrupted=interrupted,
        )

    def _as_new_case(self, find: CandidateInput, name: str) -> FoundCase:
        """Names a find, and credits it with the kills that no earlier case makes."""
        credited = [
            program
            for program in self._state.wrong_programs
            if program in find.kills and not program.case
        ]
        for program in credited:
            program.case = name
            program.failure = find.kills[program]
        caught = credited or list(find.kills)
        choice = self._state.diverse.get(find)
        if choice:
            caught = []
            why = choice.reason
        else:
            why = _reason_for_case(caught, find.unused_words)
        return FoundCase(
            name=name,
            group=find.group,
            why=why,
            test=find.test,
            call=find.call,
            size=find.size,
            kills=len(caught),
            holds_record=bool(choice and choice.records),
        )


def _build_named_solutions(
    session: Session, named: Sequence[Submission]
) -> list[WrongProgram]:
    programs = []
    for submission, built in zip(
        named, build_named_submissions(session, named), strict=True
    ):
        if isinstance(built, BuildFailure):
            raise UsageError(
                f"{submission.name} does not build, so no case can catch it:\n"
                f"{built.message}"
            )
        runnable = Runnable(session.programs.as_solution(built))
        programs.append(WrongProgram(name=submission.name, runnable=runnable))
    return programs


def _prepare_cases(session: Session, problem: Problem) -> list[CandidateInput]:
    cases = list(select_tests(problem, session.options).cases.values())
    if not cases:
        raise nothing_selected([problem], session.options)
    prepared = prepare_cases(session, problem, cases)
    candidates = []
    for case in cases:
        case_files = prepared[case.name]
        settings = case._replace(input=FileData(""), answer=None)
        candidate = CandidateInput(
            test=HardeningInput(settings, case_files),
            size=os.path.getsize(case_files.input),
        )
        source = with_seed(case, session.options.seed).input
        if isinstance(source, GeneratedData):
            candidate.origin = source
        candidates.append(candidate)
    return candidates


def _input_maker(session: Session, problem: Problem) -> InputMaker:
    tools = build_input_tools(session, problem)
    # Many generators never end on arguments that their author did not foresee.
    limits = tools.resource_limits
    cpu_s = min(limits.cpu_s, max(_MIN_TOOL_TIME_S, 2 * problem.limits.time_s))
    return InputMaker(
        session,
        tools._replace(resource_limits=limits._replace(cpu_s=cpu_s, wall_s=2 * cpu_s)),
        settings_of(problem, None),
        keep_in=f"{session.folder}/inputs",
    )


def _free_names(taken: Collection[str]) -> Iterator[str]:
    for number in count(1):
        name = f"harden-{number}"
        if name not in taken:
            yield name


def _as_judged(program: WrongProgram) -> JudgedProgram:
    status = program.status
    if status is MutantStatus.ALIVE and not program.tries:
        status = MutantStatus.UNTRIED
    return JudgedProgram(
        solution=program.name,
        status=status,
        tries=program.tries,
        case=program.case,
        failure=program.failure,
        change=_change_in(program),
        jury_failed_on=program.jury_failed_on,
    )


def _change_in(program: WrongProgram) -> MutantChange | None:
    if not isinstance(program, Mutant):
        return None
    parsed = program.file.parsed
    room = ""
    if program.cap:
        room = parsed.bounds[program.cap.bound].describe(program.cap.limit)
    return MutantChange(
        path=program.file.path,
        kind=program.fault.kind,
        diff=diff_of(parsed.source, program.fault),
        room=room,
        reached=program.reached,
        extra=program.extra,
    )


def _reason_for_case(caught: list[WrongProgram], unused_words: Sequence[str]) -> str:
    """The `why` of a new case, on one line."""
    reason = f"catches {_describe(caught[0])}"
    if len(caught) > 1:
        reason += f", and {plural(len(caught) - 1, 'other program')}"
    if unused_words:
        reason += f"; no earlier case's call has {' or '.join(map(repr, unused_words))}"
    return " ".join(reason.split())


def _describe(program: WrongProgram) -> str:
    change = _change_in(program)
    if change is None:
        return program.name
    fault = change.summary
    if not change.room:
        fault += f": {clip(change.diff.after, _MAX_QUOTED_CHARACTERS)}"
    file_name = os.path.basename(change.path)
    return f"{file_name} with a fault in line {change.diff.line} ({fault})"
