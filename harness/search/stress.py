"""Hunts for an input on which a solution fails."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from harness.errors import JudgeError, UsageError
from harness.judging.jury_build import assemble
from harness.judging.screening import screened
from harness.judging.session import Session
from harness.judging.tools import gather_tools
from harness.model.problem import FolderOrigin, PackageOrigin, Problem, WorkspaceOrigin
from harness.model.programs import Program
from harness.model.task_types import BatchTask
from harness.model.test_set import Case, GeneratedData
from harness.search.generator_calls import draw_calls, templates_of
from harness.search.group_settings import settings_of
from harness.search.inputs import Attempt, InputTester, inline
from harness.text import plural

REPEATS = 6
_ENOUGH_ALIKE = 200


class StressResult(NamedTuple):
    """What a hunt found."""

    passed: int
    distinct: int  # of the inputs that it passed
    failure: Attempt | None
    unchecked: int = 0  # of the inputs that it passed, those that only ran
    first_unchecked: Attempt | None = None


def tester_for(
    session: Session, problem: Problem, solution: Program, group: str | None
) -> InputTester:
    """It takes the inputs that meet the constraints of the group, or with none, of any group."""
    settings = settings_of(problem, group)
    if isinstance(
        problem.origin, FolderOrigin
    ):  # what it finds becomes a sample, so it is judged as one
        settings = tuple(
            each._replace(case=each.case._replace(keeps_blanks=True))
            for each in settings
        )
    blank = settings[0].case
    every = [
        blank,
        *(
            blank._replace(input=GeneratedData(name, ()))
            for name, _ in problem.tools.generators
        ),
    ]
    return InputTester(
        session=session,
        settings=settings,
        tools=gather_tools(session, _with_reference(problem), every)._replace(
            needs_answer=False
        ),
        jury=assemble(session, problem),
        solution=session.as_solution(solution),
    )


def screened_for_hunt(session: Session, problem: Problem) -> Problem:
    """There may be no samples, so its jury is tried on generated inputs."""
    calls = draw_calls(templates_of(problem), seed=0)
    return screened(
        session,
        problem,
        (Case(str(call), call, answer_optional=True) for call in calls),
    )


def _with_reference(problem: Problem) -> Problem:
    """A package with ready answers may name no program to make more."""
    is_batch = (
        isinstance(problem.task_type, BatchTask) and problem.task_type.passes == 1
    )
    if problem.tools.reference or not (
        is_batch and isinstance(problem.origin, PackageOrigin)
    ):
        return problem
    accepted = (
        each.source for each in problem.submissions if each.name.startswith("accepted/")
    )
    return problem._replace(
        tools=problem.tools._replace(reference=next(accepted, None))
    )


def require_means(problem: Problem, climbing: bool) -> None:
    """A climb can do with edits of the cases in place of generators, and needs no way to tell a wrong output."""
    if climbing and (
        problem.tools.generators or (problem.tools.validators and problem.tests.cases)
    ):
        return
    if isinstance(problem.origin, FolderOrigin):
        _require_gen_and_judge(problem)
    if not problem.tools.generators:
        where = "; they are a workspace's testdata/NAME/generators/" * isinstance(
            problem.origin, WorkspaceOrigin
        )
        raise UsageError(f"{problem.name} has no generators to hunt with{where}")
    if not (problem.task_type.programs or _with_reference(problem).tools.reference):
        where = "; name a 'reference:' in config.yaml" * isinstance(
            problem.origin, WorkspaceOrigin
        )
        raise UsageError(
            f"{problem.name} has no reference solution to give the answers{where}"
        )


def _require_gen_and_judge(problem: Problem) -> None:
    if not problem.tools.generators:
        repeat = "; 'judge test --runs N' repeats an interactor that draws its own" * (
            not isinstance(problem.task_type, BatchTask)
        )
        raise UsageError(f"name a generator with --gen, to make the inputs{repeat}")
    if not (problem.task_type.programs or problem.tools.reference):
        raise UsageError(
            "name what tells a wrong output: --brute, --checker, --interactor or --tool"
        )


def hunt(
    tester: InputTester, problem: Problem, seconds: float, seed: int, in_one_group: bool
) -> StressResult:
    templates = templates_of(problem)
    # These make inputs that the validator may well refuse.
    guessed = {
        template.call.generator
        for template in templates
        if template.guessed or in_one_group
    }
    started, passed = monotonic(), 0
    refusal: Attempt | None = None
    first_unchecked: Attempt | None = None
    unchecked: set[str] = set()
    seen: set[str] = set()

    def calls() -> Iterator[GeneratedData]:
        for drawn, call in enumerate(draw_calls(templates, seed)):
            elapsed = monotonic() - started
            if (drawn > 1 and elapsed > seconds) or (
                passed >= _ENOUGH_ALIKE and len(seen) == 1
            ):
                return
            tester.session.progress.status(
                f"{elapsed:.0f}/{seconds:.0f} s, {passed} tried: {call}"
            )
            yield call

    def fails(attempt: Attempt) -> bool:
        nonlocal passed, refusal, first_unchecked
        if (
            attempt.unusable
            and isinstance(attempt.source, GeneratedData)
            and attempt.source.generator in guessed
        ):
            refusal = attempt
            return False
        if attempt.passed:
            passed += 1
            seen.add(attempt.digest)
        if attempt.result.unchecked:
            unchecked.add(attempt.digest)
            first_unchecked = first_unchecked or attempt
        return not attempt.passed

    found = tester.first(calls(), fails)
    failure = found[1] if found else None if passed else refusal
    if failure and failure.unusable:
        call, why = f"the generator call '{failure.source}'", failure.result.message
        raise JudgeError(
            why if why.startswith(call) else f"{call} gave no usable input: {why}"
        )
    if failure is None and len(seen) < 2:
        raise JudgeError(
            f"the generator gave only one distinct input in {plural(passed, 'call')}, so nothing was tested. "
            f"It must use its seed: it is called as '{next(draw_calls(templates, seed))}'"
        )
    return StressResult(
        found[0] if found else passed,
        len(seen),
        failure,
        len(unchecked),
        first_unchecked,
    )


def repeats_of(tester: InputTester, failure: Attempt) -> int:
    """In how many of REPEATS more runs the failure comes again."""
    alike: list[bool] = []

    def note(attempt: Attempt) -> bool:
        alike.append(
            not attempt.passed and attempt.result.verdict is failure.result.verdict
        )
        return False

    tester.first([inline(failure.data)] * REPEATS, note)
    return sum(alike)
