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
from harness.model.problem import InFolder, Problem
from harness.model.programs import Program
from harness.model.protocol import Batch
from harness.model.tests import Case, Generated
from harness.model.verdict import Verdict
from harness.text import plural

REPEATS = 6
_ENOUGH_ALIKE = 200


class Hunt(NamedTuple):
    """What a hunt found."""

    passed: int
    distinct: int  # of the inputs that it passed
    failure: Attempt | None


def tester_for(session: Session, problem: Problem, solution: Program, case: Case) -> Tester:
    if isinstance(problem.origin, InFolder):
        _require_gen_and_judge(problem)
    if not problem.tools.generators:
        raise UsageError(
            f"{problem.name} has no generators to hunt with; they are a workspace's testdata/NAME/generators/"
        )
    every = [case._replace(input=Generated(name, ())) for name, _ in problem.tools.generators]
    tools = gather_tools(session, problem, every)
    return Tester(
        session=session, case=case, tools=tools, jury=assemble(session, problem), solution=session.as_solution(solution)
    )


def _require_gen_and_judge(problem: Problem) -> None:
    if not problem.tools.generators:
        repeat = "; 'judge test --runs N' repeats an interactor that draws its own" * (
            not isinstance(problem.protocol, Batch)
        )
        raise UsageError(f"name a generator with --gen, to make the inputs{repeat}")
    if not (problem.protocol.programs or problem.tools.reference):
        raise UsageError("name what tells a wrong output: --brute, --checker, --interactor or --tool")


def hunt(tester: Tester, problem: Problem, seconds: float, seed: int) -> Hunt:
    templates = templates_of(problem)
    guessed = {template.call.generator for template in templates if template.guessed}
    started, passed = monotonic(), 0
    refusal: Attempt | None = None
    seen: set[str] = set()

    def calls() -> Iterator[Generated]:
        for drawn, call in enumerate(draw_calls(templates, seed)):
            elapsed = monotonic() - started
            if (drawn > 1 and elapsed > seconds) or (passed >= _ENOUGH_ALIKE and len(seen) == 1):
                return
            tester.session.progress.status(f"{elapsed:.0f}/{seconds:.0f} s, {passed} passed: {call}")
            yield call

    def fails(attempt: Attempt) -> bool:
        nonlocal passed, refusal
        if attempt.unusable and isinstance(attempt.source, Generated) and attempt.source.generator in guessed:
            refusal = attempt
            return False
        if attempt.result.verdict is Verdict.AC:
            passed += 1
            seen.add(attempt.digest)
        return attempt.result.verdict is not Verdict.AC

    found = tester.first(calls(), fails)
    failure = found[1] if found else None if passed else refusal
    if failure and failure.unusable:
        call, why = f"the generator call '{failure.source}'", failure.result.message
        raise JudgeError(why if why.startswith(call) else f"{call} gave no usable input: {why}")
    if failure is None and len(seen) < 2:
        raise JudgeError(
            f"the generator gave only one distinct input in {plural(passed, 'call')}, so nothing was tested. "
            f"It must use its seed: it is called as '{next(draw_calls(templates, seed))}'"
        )
    return Hunt(found[0] if found else passed, len(seen), failure)


def repeats_of(tester: Tester, failure: Attempt) -> int:
    """In how many of REPEATS more runs the failure comes again."""
    verdicts: list[Verdict] = []

    def note(attempt: Attempt) -> bool:
        verdicts.append(attempt.result.verdict)
        return False

    tester.first([inline(failure.data)] * REPEATS, note)
    return verdicts.count(failure.result.verdict)
