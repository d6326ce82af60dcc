"""Verifies a problem's checker, interactor or manager, by giving it known outputs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from harness import files
from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.authoring.verify.inputs import stored_path
from harness.judging.cases import given_bytes
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.problem import Problem, WorkspaceOrigin
from harness.model.programs import Program, Source
from harness.model.results import CaseResult
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    InteractiveTask,
    OutputOnlyTask,
    RunTwiceTask,
    TaskType,
    TwoStepsTask,
)
from harness.model.test_set import Case, FileData
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.text import plural

_CASES_PROBED = 20
_MAX_ANSWER_BYTES = 8 * files.MB
# Shell scripts that stand in for a solution, and output a given file.
_WRITE_TO_STDOUT = 'cat "$1"'
# Which of its two FIFOs a process writes to depends on the task.
_WRITE_TO_FIFOS = 'cat "$3" 1<>"$1" & cat "$3" 1<>"$2"; wait'


class _WrongOutput(NamedTuple):
    """An output that cannot be right."""

    kind: str  # as in "empty output"
    data: bytes
    is_nearly_right: bool = False  # up to its last token, so it may earn some points


def check_rejects_wrong_output(
    session: Session,
    problem: Problem,
    case_files: Mapping[str, CaseFiles],
    solution: Program | None,
) -> Finding:
    """Checks that the jury rejects empty, cut and junk outputs, and survives them.

    `solution` is an accepted one, which shows what a right dialogue looks like.
    """
    cases = list(problem.tests.cases.values())
    cases = cases[:: max(1, len(cases) // _CASES_PROBED)]
    right_outputs = _right_outputs(session, problem, cases, case_files, solution)
    probes = [
        (case, wrong)
        for case, right in zip(cases, right_outputs, strict=True)
        for wrong in _wrong_outputs(right, Random(case.name))
    ]
    results = _judge_outputs(session, problem, case_files, probes)

    faults: list[str] = []
    for (case, wrong), result in zip(probes, results, strict=True):
        label = f"{wrong.kind} output on case {case.name}"
        if _earns_too_much(problem, wrong, result):
            faults.append(f"it accepts {label}")
        elif result.verdict is Verdict.JE:
            # The same traceback, for output after output, would bury the rest.
            has_traceback = any("\n" in fault for fault in faults)
            faults.append(f"given {label}, {_describe_crash(result, has_traceback)}")
    role = _role(problem.task_type)
    return ok_or_failed(
        faults,
        ok=f"the {role} rejects {len(probes)} empty, cut and junk outputs",
        failed=f"the {role} mishandles wrong output",
    )


def check_checker_tests(session: Session, problem: Problem) -> Iterator[Finding]:
    """Checks that the checker gives the verdicts that its own tests state."""
    tests = problem.tools.checker_tests
    if not tests:
        return
    task_type = _judge_of_outputs(problem.task_type)
    jury = build_jury(session, problem._replace(task_type=task_type))._replace(
        pty=False
    )
    outputs = tuple(test.output for test in tests)
    printer = session.programs.jury_program(Source("", command=("cat",)), reads=outputs)
    jobs = []
    for number, test in enumerate(tests):
        case = test.case._replace(solution_args=(test.output,))
        case_files = CaseFiles(stored_path(case.input), stored_path(case.answer))
        if isinstance(problem.origin, WorkspaceOrigin):
            case_files = _tidied(case_files, f"{session.folder}/checker-test-{number}")
        jobs.append(CaseJob.of(jury, printer, case, case_files))

    faults = []
    for test, result in zip(tests, session.executor.map(jobs), strict=True):
        if result.verdict is not test.verdict:
            fault = f"{test.case.name}: expected {test.verdict}, got {result.verdict}"
            first_line = result.message.partition("\n")[0]
            if first_line:
                fault += f": {first_line}"
            faults.append(fault)
    yield ok_or_failed(
        faults,
        ok=f"the {_role(task_type)} passes {plural(len(tests), 'test')} of its own",
        failed=f"the {_role(task_type)} fails some of its own tests",
    )


def _judge_of_outputs(task_type: TaskType) -> TaskType:
    """Returns a task in which only the checker, or what stands for it, sees output."""
    if isinstance(task_type, BatchTask | TwoStepsTask | OutputOnlyTask):
        return BatchTask(task_type.checkers, task_type.compare)
    if isinstance(task_type, InteractiveTask) and not task_type.checkers:
        return task_type
    return BatchTask(task_type.checkers)


def _tidied(given: CaseFiles, stem: str) -> CaseFiles:
    """Copies an input and an answer, and tidies them as those of a case would be."""
    copies = CaseFiles(f"{stem}.in", f"{stem}.ans")
    files.write(copies.input, given_bytes(FileData(given.input), verbatim=False))
    files.write(copies.answer, given_bytes(FileData(given.answer), verbatim=False))
    return copies


def _right_outputs(
    session: Session,
    problem: Problem,
    cases: Sequence[Case],
    case_files: Mapping[str, CaseFiles],
    solution: Program | None,
) -> list[bytes]:
    """Returns the start of a right output for each case, or b"" if none is known."""
    task_type = problem.task_type
    unknown = [b""] * len(cases)
    if isinstance(task_type, BatchTask | TwoStepsTask | OutputOnlyTask):
        if task_type.passes > 1:
            return unknown
        answers = [case_files[case.name].answer for case in cases]
        return [files.read(answer, _MAX_ANSWER_BYTES) for answer in answers]
    if solution is None:
        return unknown
    if isinstance(task_type, CommunicationTask) and task_type.processes > 1:
        return unknown

    jury = build_jury(session, problem)._replace(record=True)
    program = session.programs.as_solution(solution)
    jobs = [CaseJob.of(jury, program, case, case_files[case.name]) for case in cases]
    outputs = []
    for result in session.executor.map(jobs):
        if result.evidence and result.evidence.transcripts:
            outputs.append(result.evidence.transcripts[0].solution_start)
        else:
            outputs.append(b"")
    return outputs


def _wrong_outputs(right: bytes, rng: Random) -> Iterator[_WrongOutput]:
    tokens = right.split()
    if tokens:
        yield _WrongOutput("empty", b"")
    if len(tokens) > 1:
        cut = right.rstrip().removesuffix(tokens[-1])
        yield _WrongOutput("cut", cut, is_nearly_right=True)
        garbled = b" ".join(tokens[:-1]) + b" \xff\x00?\n"
        yield _WrongOutput("garbled", garbled, is_nearly_right=True)
    yield _WrongOutput("junk", rng.randbytes(200))
    yield _WrongOutput("a huge number as", b"-" + b"9" * 5000 + b"\n")


def _judge_outputs(
    session: Session,
    problem: Problem,
    case_files: Mapping[str, CaseFiles],
    probes: Sequence[tuple[Case, _WrongOutput]],
) -> list[CaseResult]:
    """Judges a program that only prints the given output, on each case."""
    task_type = _on_standard_streams(problem.task_type)
    jury = build_jury(session, problem._replace(task_type=task_type))._replace(
        pty=False
    )
    script = _WRITE_TO_STDOUT
    if isinstance(task_type, CommunicationTask) and not task_type.standard_streams:
        script = _WRITE_TO_FIFOS
    folder = f"{session.folder}/probes"
    os.makedirs(folder, exist_ok=True)
    source = Source("", command=("sh", "-c", script, "sh"))
    printer = session.programs.jury_program(source, reads=(folder,))

    jobs = []
    for number, (case, wrong) in enumerate(probes):
        path = f"{folder}/{number}"
        files.write(path, wrong.data)
        with_output = case._replace(solution_args=(path,))
        jobs.append(CaseJob.of(jury, printer, with_output, case_files[case.name]))
    return list(session.executor.map(jobs))


def _on_standard_streams(task_type: TaskType) -> TaskType:
    """An output in the wrong place would be rejected before the checker saw it."""
    if isinstance(task_type, TwoStepsTask | OutputOnlyTask):
        return BatchTask(task_type.checkers, task_type.compare)
    if isinstance(task_type, BatchTask | RunTwiceTask):
        return task_type._replace(files=("", ""))
    return task_type


def _earns_too_much(problem: Problem, wrong: _WrongOutput, result: CaseResult) -> bool:
    if result.score == 0 and not problem.scoring.minimise:
        return False  # to accept for no points is to reject
    if wrong.is_nearly_right:
        return result.share == 1
    return result.share > 0


def _describe_crash(result: CaseResult, last_line_only: bool) -> str:
    if not result.evidence or not result.evidence.jury_stderr:
        return result.message
    stderr = result.evidence.jury_stderr
    if last_line_only:
        stderr = stderr.rpartition("\n")[2]
    if "\n" in stderr:
        return f"{result.message}:\n{stderr}"
    return f"{result.message}: {stderr}"


def _role(task_type: TaskType) -> str:
    if isinstance(task_type, InteractiveTask):
        return "interactor"
    if isinstance(task_type, CommunicationTask):
        return "manager"
    if task_type.checkers:
        return "checker"
    return "comparison"
