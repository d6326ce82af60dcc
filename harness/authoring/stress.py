"""Hunts for an input on which a solution fails."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from harness.authoring.attempts import Attempt, Tester, inline
from harness.authoring.draws import draw_calls, templates_of
from harness.errors import JudgeError, UsageError
from harness.judging.assembly import assemble
from harness.judging.session import Session
from harness.judging.tools import gather_tools
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.tests import Case, Generated
from harness.model.verdict import Verdict

REPEATS = 6


class Hunt(NamedTuple):
    passed: int
    failure: Attempt | None


def tester_for(session: Session, problem: Problem, solution: Program, case: Case) -> Tester:
    if not problem.tools.generators:
        raise UsageError(
            f"{problem.name} has no generators to hunt with; they are a workspace's testdata/NAME/generators/"
        )
    every = [case._replace(input=Generated(name, ())) for name, _ in problem.tools.generators]
    tools = gather_tools(session, problem, every)
    return Tester(
        session=session, case=case, tools=tools, jury=assemble(session, problem), solution=session.as_solution(solution)
    )


def hunt(tester: Tester, problem: Problem, seconds: float, seed: int) -> Hunt:
    templates = templates_of(problem)
    guessed = {template.call.generator for template in templates if template.guessed}
    started, passed = monotonic(), 0
    refusal: Attempt | None = None

    def calls() -> Iterator[Generated]:
        for drawn, call in enumerate(draw_calls(templates, seed)):
            elapsed = monotonic() - started
            if drawn and elapsed > seconds:
                return
            tester.session.progress.status(f"{elapsed:.0f}/{seconds:.0f} s, {passed} passed: {call}")
            yield call

    def fails(attempt: Attempt) -> bool:
        nonlocal passed, refusal
        if attempt.unusable and isinstance(attempt.source, Generated) and attempt.source.generator in guessed:
            refusal = attempt
            return False
        passed += attempt.result.verdict is Verdict.AC
        return attempt.result.verdict is not Verdict.AC

    found = tester.first(calls(), fails)
    failure = found[1] if found else None if passed else refusal
    if failure and failure.unusable:
        raise JudgeError(f"the generator call '{failure.source}' gave no usable input: {failure.result.message}")
    return Hunt(found[0] if found else passed, failure)


def repeats_of(tester: Tester, failure: Attempt) -> int:
    """In how many of REPEATS more runs the failure comes again."""
    verdicts: list[Verdict] = []

    def note(attempt: Attempt) -> bool:
        verdicts.append(attempt.result.verdict)
        return False

    tester.first([failure.source if isinstance(failure.source, Generated) else inline(failure.data)] * REPEATS, note)
    return verdicts.count(failure.result.verdict)
