"""Feeds a problem's checker, interactor or manager outputs that cannot be right."""

import os
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from harness import files
from harness.authoring.verify.findings import Finding, finding
from harness.errors import JudgeError
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_build import assemble
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import scopes_from_above, scopes_from_below
from harness.judging.tools import BuiltTools, InvalidInput, gather_tools, validate
from harness.model.problem import Problem
from harness.model.programs import Program, Source
from harness.model.results import CaseResult, SubmissionResult
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
    TwoStepsTask,
)
from harness.model.test_set import Case, StoredData
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.rules.expectations import glob_matches
from harness.text import number, plural

_CASES_PROBED = 20
_PRINTS = 'cat "$1"'
# Which of its two FIFOs a process writes to depends on the task.
_WRITES_TO_FIFOS = 'cat "$3" 1<>"$1" & cat "$3" 1<>"$2"; wait'


def probe_jury(
    session: Session,
    problem: Problem,
    ready: Mapping[str, CaseFiles],
    accepted: Program | None,
) -> tuple[int, list[str]]:
    """The number of outputs tried, and what went wrong with them."""
    task_type = _on_standard_streams(problem.task_type)
    cases = list(problem.tests.cases.values())
    cases = cases[:: max(1, len(cases) // _CASES_PROBED)]
    jury = assemble(session, problem._replace(task_type=task_type))._replace(pty=False)
    script = (
        _WRITES_TO_FIFOS
        if isinstance(task_type, CommunicationTask) and not task_type.standard_streams
        else _PRINTS
    )
    os.makedirs(folder := f"{session.folder}/probes", exist_ok=True)
    printer = session.jury_program(
        Source("", command=("sh", "-c", script, "sh")), reads=(folder,)
    )
    labels: list[tuple[str, str]] = []
    jobs: list[CaseJob] = []
    for case, right in zip(
        cases, _right_outputs(session, problem, cases, ready, accepted), strict=True
    ):
        for kind, output in _wrong_outputs(right, Random(case.name)):
            files.write(path := f"{folder}/{len(jobs)}", output)
            labels.append((kind, f"{kind} output on case {case.name}"))
            jobs.append(
                CaseJob.of(
                    jury,
                    printer,
                    case._replace(solution_args=(path,)),
                    ready[case.name],
                )
            )
    faults = []
    for (kind, label), result in zip(labels, session.executor.map(jobs), strict=True):
        if _is_too_kind(problem, kind, result):
            faults.append(f"it accepts {label}")
        elif result.verdict is Verdict.JE:
            # The same traceback, for output after output, would bury the rest.
            said = result.evidence.jury_stderr if result.evidence else ""
            shown = (
                said
                if not any("\n" in fault for fault in faults)
                else said.rpartition("\n")[2]
            )
            faults.append(
                f"given {label}, {result.message}"
                + (":\n" if "\n" in shown else ": ") * bool(said)
                + shown
            )
    return len(jobs), faults


def _is_too_kind(problem: Problem, kind: str, result: CaseResult) -> bool:
    """To accept for no points is to reject, and an output that is right up to its last token may earn a part."""
    if result.score == 0 and not problem.scoring.minimise:
        return False
    return result.share == 1 if kind in ("cut", "garbled") else result.share > 0


def _on_standard_streams(task_type: TaskType) -> TaskType:
    """An output that is not where it should be would be rejected before the checker saw it."""
    if isinstance(task_type, TwoStepsTask | OutputOnlyTask):
        return BatchTask(task_type.checkers, task_type.compare)
    return (
        task_type._replace(files=("", ""))
        if isinstance(task_type, BatchTask | RunTwiceTask)
        else task_type
    )


def _right_outputs(
    session: Session,
    problem: Problem,
    cases: Sequence[Case],
    ready: Mapping[str, CaseFiles],
    accepted: Program | None,
) -> list[bytes]:
    task_type = problem.task_type
    if isinstance(task_type, BatchTask | TwoStepsTask | OutputOnlyTask):
        return [
            files.read(ready[case.name].answer, 8 * files.MB)
            if task_type.passes == 1
            else b""
            for case in cases
        ]
    if accepted is None or (
        isinstance(task_type, CommunicationTask) and task_type.processes > 1
    ):
        return [b""] * len(cases)
    jury, solution = (
        assemble(session, problem)._replace(record=True),
        session.as_solution(accepted),
    )
    results = session.executor.map(
        CaseJob.of(jury, solution, case, ready[case.name]) for case in cases
    )
    return [
        r.evidence.transcripts[0].solution_start
        if r.evidence and r.evidence.transcripts
        else b""
        for r in results
    ]


def _wrong_outputs(right: bytes, rng: Random) -> Iterator[tuple[str, bytes]]:
    tokens = right.split()
    if tokens:
        yield "empty", b""
    if len(tokens) > 1:
        yield "cut", right.rstrip()[: -len(tokens[-1])]
        yield "garbled", b" ".join(tokens[:-1]) + b" \xff\x00?\n"
    yield "junk", rng.randbytes(200)
    yield "a huge number as", b"-" + b"9" * 5000 + b"\n"


# Holds a package's checker and validators to the tests that came with them.


class _AcceptanceJob(NamedTuple):
    """Why the validators refuse an input, or ""."""

    case: Case
    tools: BuiltTools

    def run(self, worker: Worker) -> str:
        try:
            validate(worker, self.case, self.tools, _path(self.case.input))
        except (InvalidInput, JudgeError) as error:
            return f"{self.case.name}: {error}"
        return ""


def self_tests(session: Session, problem: Problem) -> Iterator[Finding]:
    if valid := problem.tools.valid_inputs:
        tools = gather_tools(session, problem, [])
        faults = list(
            filter(
                None,
                session.executor.map(_AcceptanceJob(case, tools) for case in valid),
            )
        )
        good = f"the validators accept {plural(len(valid), 'valid input')} of their own tests"
        yield finding(good, "the validators reject some valid inputs", faults)
    if tests := problem.tools.checker_tests:
        good = f"the checker passes {plural(len(tests), 'test')} of its own"
        yield finding(
            good,
            "the checker fails some of its own tests",
            list(_checker_faults(session, problem)),
        )


def _checker_faults(session: Session, problem: Problem) -> Iterator[str]:
    """Whatever the shape of the task, the checker alone is asked."""
    tests = problem.tools.checker_tests
    jury = assemble(
        session, problem._replace(task_type=BatchTask(problem.task_type.checkers))
    )._replace(pty=False)
    printer = session.jury_program(
        Source("", command=("cat",)), reads=tuple(test.output for test in tests)
    )
    jobs = (
        CaseJob.of(
            jury,
            printer,
            case._replace(solution_args=(output,)),
            CaseFiles(_path(case.input), _path(case.answer)),
        )
        for case, output, _ in tests
    )
    for test, result in zip(tests, session.executor.map(jobs), strict=True):
        if result.verdict is not test.verdict:
            said = result.message.partition("\n")[0]
            yield (
                f"{test.case.name}: expected {test.verdict}, got {result.verdict}"
                + f": {said}" * bool(said)
            )


def _path(data: object) -> str:
    assert isinstance(data, StoredData)
    return data.path


# Audits how far from the time limit the jury's own submissions stay.


def below_limit(
    problem: Problem, submission_results: Sequence[SubmissionResult], inferred: bool
) -> Iterator[Finding]:
    """An inferred limit has its margin by construction, so a miss is then only noise between two timings."""
    times = {
        submission_result.submission.name: max(counted)
        for submission_result in submission_results
        if (
            counted := [
                r.cpu_s
                for ref, r in submission_result.cases
                if _within(scopes_from_below(submission_result.submission), ref.name)
            ]
        )
    }
    if not times:
        return
    limit, margin = problem.limits.time_s, problem.margins.accepted
    share = f"{'half' if margin == 2 else f'1/{number(margin)}'} of the {number(limit)} s limit"
    slow = [
        f"{name} takes {cpu_s:.2f} s"
        for name, cpu_s in times.items()
        if cpu_s * margin > limit
    ]
    found = finding(
        f"the slowest takes {max(times.values()):.2f} s, within {share}",
        f"too little margin: over {share}",
        slow,
    )
    yield found._replace(level="warning") if slow and inferred else found


def above_limit(
    session: Session, problem: Problem, submission_results: Sequence[SubmissionResult]
) -> Iterator[Finding]:
    """Runs each submission that should be too slow again, with the limit raised by the margin."""
    margin = problem.margins.too_slow
    raised = problem._replace(
        limits=problem.limits._replace(time_s=problem.limits.time_s * margin)
    )
    slow = [
        submission_result
        for submission_result in submission_results
        if margin > 1
        and submission_result.passed
        and scopes_from_above(submission_result.submission)
    ]
    faults = []
    for submission_result in slow:
        fast_enough = {
            ref.name
            for ref, result in submission_result.cases
            if result.verdict.kattis is not Verdict.TLE
        }
        for scope in scopes_from_above(submission_result.submission):
            tests = problem.tests.keeping(
                lambda ref: (
                    glob_matches(scope, ref.name) and ref.name not in fast_enough
                )
            )  # noqa: B023
            for again in judge(
                session,
                raised,
                tests,
                [submission_result.submission],
                StopRule(timeouts=1),
            ).submission_results:
                if all(
                    result.verdict.kattis is not Verdict.TLE
                    for _, result in again.cases
                ):
                    faults.append(
                        f"{submission_result.submission.name} takes only {again.peak[0]:.2f} s"
                    )
            if session.interrupted:
                raise KeyboardInterrupt
    if slow:
        bound = f"{number(margin)} times the {number(problem.limits.time_s)} s limit"
        yield finding(
            f"the slow submissions take over {bound}",
            f"too little margin: under {bound}",
            faults,
        )


def _within(scopes: Sequence[str], case: str) -> bool:
    return any(glob_matches(scope, case) for scope in scopes)
