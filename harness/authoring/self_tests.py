"""Holds a package's checker and validators to the tests that came with them."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.authoring.findings import Finding, finding
from harness.errors import JudgeError
from harness.judging.assembly import assemble
from harness.judging.case import CaseFiles, CaseJob
from harness.judging.session import Session
from harness.judging.tools import InvalidInput, Toolbox, gather_tools, validate
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.protocol import Batch
from harness.model.tests import Case, Stored
from harness.process.watch.worker import Worker
from harness.text import plural


class _AcceptanceJob(NamedTuple):
    """Why the validators refuse an input, or ""."""

    case: Case
    tools: Toolbox

    def run(self, worker: Worker) -> str:
        try:
            validate(worker, self.case, self.tools, _path(self.case.input))
        except (InvalidInput, JudgeError) as error:
            return f"{self.case.name}: {error}"
        return ""


def self_tests(session: Session, problem: Problem) -> Iterator[Finding]:
    if valid := problem.tools.valid_inputs:
        tools = gather_tools(session, problem, [])
        faults = list(filter(None, session.executor.map(_AcceptanceJob(case, tools) for case in valid)))
        good = f"the validators accept {plural(len(valid), 'valid input')} of their own tests"
        yield finding(good, "the validators reject some valid inputs", faults)
    if tests := problem.tools.checker_tests:
        good = f"the checker passes {plural(len(tests), 'test')} of its own"
        yield finding(good, "the checker fails some of its own tests", list(_checker_faults(session, problem)))


def _checker_faults(session: Session, problem: Problem) -> Iterator[str]:
    """Whatever the shape of the task, the checker alone is asked."""
    tests = problem.tools.checker_tests
    jury = assemble(session, problem._replace(protocol=Batch(problem.protocol.checkers)))._replace(pty=False)
    printer = session.jury_program(Source("", command=("cat",)), reads=tuple(test.output for test in tests))
    jobs = (
        CaseJob.of(
            jury, printer, case._replace(solution_args=(output,)), CaseFiles(_path(case.input), _path(case.answer))
        )
        for case, output, _ in tests
    )
    for test, result in zip(tests, session.executor.map(jobs), strict=True):
        if result.verdict is not test.verdict:
            said = result.message.partition("\n")[0]
            yield f"{test.case.name}: expected {test.verdict}, got {result.verdict}" + f": {said}" * bool(said)


def _path(data: object) -> str:
    assert isinstance(data, Stored)
    return data.path
