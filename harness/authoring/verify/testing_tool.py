"""Verifies the testing tool for teams, as they get it."""

import os
from collections.abc import Iterator, Mapping, Sequence

from harness import files
from harness.authoring.attachments import files_for_teams, testing_tool_among
from harness.authoring.verify.findings import Finding, ok_or_failed
from harness.errors import JudgeError, UsageError
from harness.formats.loose.load import usual_tool_arguments
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury import BuiltJury
from harness.judging.jury_builder import build_jury, uses_kit
from harness.judging.session import Session
from harness.model.problem import GENERATED_TOOL, PackageOrigin, Problem
from harness.model.programs import Program, Source
from harness.model.results import SubmissionResult
from harness.model.task_types import JuryProgram, TestingToolTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.text import plural

_NO_OUTPUT = "a program that prints nothing"
_JUNK = {
    "junk": b"qzx junk\n" * 50,
    "a huge number": (b"-" + b"9" * 40 + b"\n") * 50,
    _NO_OUTPUT: b"",
}
_MOST_SAMPLES = 20


def check_testing_tool(
    session: Session,
    problem: Problem,
    case_files: Mapping[str, CaseFiles],
    accepted: Sequence[SubmissionResult],
) -> Iterator[Finding]:
    """Checks that a tool accepts right solutions on the samples, and rejects junk."""
    folder = files.unique_name(f"{session.folder}/for-teams-")
    try:
        jury = _jury_of_tool(session, problem, folder)
    except (UsageError, JudgeError) as error:
        finding = Finding("failed", "the testing tool cannot be used", [str(error)])
    else:
        if jury is None:
            return
        cases = _cases_to_try(problem)
        sources = {
            result.submission.name: result.submission.source
            for result in accepted
            if result.verdict is Verdict.AC
        }
        finding = ok_or_failed(
            [
                *_rejected_solutions(session, jury, sources, cases, case_files),
                *_unrejected_junk(session, jury, cases, case_files),
            ],
            ok=f"the testing tool accepts {plural(len(sources), 'accepted solution')} "
            f"on {plural(len(cases), 'case')}, and rejects junk",
            failed="the testing tool gives wrong verdicts",
        )
    # Another jury's tool may take other arguments or inputs than these.
    if finding.level == "failed" and isinstance(problem.origin, PackageOrigin):
        finding = finding._replace(level="warning")
    yield finding


def _jury_of_tool(session: Session, problem: Problem, folder: str) -> BuiltJury | None:
    """Copies the files for teams away from the jury's, and builds the tool there."""
    attachments = files_for_teams(problem)
    name = testing_tool_among(attachments)
    if not name:
        return None
    for path, data in attachments.items():
        os.makedirs(os.path.dirname(f"{folder}/{path}"), exist_ok=True)
        files.write(f"{folder}/{path}", data)

    source = Source(f"{folder}/{name}")
    args = usual_tool_arguments(source.path)
    if problem.testing_tool == GENERATED_TOOL:
        args = ("-q", "-a", "{answer}", *args)
    elif uses_kit(session.programs.jury_program(source)):
        raise UsageError(f"{name} imports harness.kit, which teams do not have")
    tool = JuryProgram(source, "plain", args=args, args_are_complete=True)
    with_tool = problem._replace(task_type=TestingToolTask(tool))
    return build_jury(session, with_tool)._replace(pty=False)


def _cases_to_try(problem: Problem) -> list[Case]:
    """Returns the samples or, if there are none, the first case."""
    tests = problem.tests
    refs = [ref for ref in tests.refs() if tests.is_sample(ref)] or tests.refs()[:1]
    names = list(dict.fromkeys(ref.case for ref in refs))
    return [tests.cases[name] for name in names[:_MOST_SAMPLES]]


def _rejected_solutions(
    session: Session,
    jury: BuiltJury,
    sources: Mapping[str, Source],
    cases: Sequence[Case],
    case_files: Mapping[str, CaseFiles],
) -> Iterator[str]:
    jobs = {}
    programs = session.programs.build(sources.values())
    for name, program in zip(sources, programs, strict=True):
        if not isinstance(program, Program):
            continue
        solution = session.programs.as_solution(program)
        for case in cases:
            job = CaseJob.of(jury, solution, case, case_files[case.name])
            jobs[f"{name} on case {case.name}"] = job
    for label, result in zip(jobs, session.executor.map(jobs.values()), strict=True):
        if result.verdict is not Verdict.AC:
            yield f"{label} gets {result.verdict}: {result.message}"


def _unrejected_junk(
    session: Session,
    jury: BuiltJury,
    cases: Sequence[Case],
    case_files: Mapping[str, CaseFiles],
) -> Iterator[str]:
    folder = files.unique_name(f"{session.folder}/junk-")
    os.mkdir(folder)
    cat = session.programs.jury_program(Source("", command=("cat",)), reads=(folder,))
    for number, (kind, output) in enumerate(_JUNK.items()):
        path = f"{folder}/{number}"
        files.write(path, output)
        jobs = [
            CaseJob.of(
                jury, cat, case._replace(solution_args=(path,)), case_files[case.name]
            )
            for case in cases
        ]
        unrejected = [
            case.name
            for case, result in zip(cases, session.executor.map(jobs), strict=True)
            if result.verdict is not Verdict.WA
        ]
        # On some case, there may be nothing to say.
        if kind == _NO_OUTPUT and len(unrejected) < len(cases):
            continue
        if unrejected:
            yield f"it does not reject {kind} on case {unrejected[0]}"
