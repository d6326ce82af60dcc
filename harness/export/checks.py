"""Refuses an export whose tests may be wrong, or whose verdicts would change."""

import os
from collections.abc import Iterator

from harness import files
from harness.authoring.verify.answers import check_answers
from harness.authoring.verify.testing_tool import check_testing_tool
from harness.errors import UsageError
from harness.export.entries import NotExportable, safe_name
from harness.export.runs import ExportRuns
from harness.export.task_types import is_interactive, uses_fifos
from harness.formats.packages import load_package
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.model.problem import Submission, WorkspaceOrigin
from harness.model.verdict import Verdict

_MAX_DOUBTS_SHOWN = 10
# Beyond the solution's own time. A manager that opens a FIFO the wrong way round
# waits for ever.
_EXTRA_JURY_TIME_S = 3
_FIFO_CAUSE = (
    "its solutions talk over FIFOs, for which a package has only their standard streams"
)


def require_sound_tests(session: Session, runs: ExportRuns) -> None:
    """Raises UsageError if a submission misses its label, or anything is in doubt."""
    problem = runs.problem
    doubts = [
        f"{result.submission.name}: {result.unexpected}"
        for result in runs.submission_results
        if result.unexpected
    ]
    results = runs.submission_results
    findings = list(check_answers(session, problem, runs.case_files, results))
    if isinstance(problem.origin, WorkspaceOrigin):
        accepted = [result for result in results if result.submission.is_accepted]
        findings += check_testing_tool(session, problem, runs.case_files, accepted)
    for finding in findings:
        if finding.level != "ok":
            doubts.append(f"{finding.text} ({finding.details[0]})")
    doubts += _attached_secrets(runs)
    if not doubts:
        return

    lines = ["it is not exported, since its answers or its tests may be wrong:"]
    lines += [f"  {doubt}" for doubt in doubts[:_MAX_DOUBTS_SHOWN]]
    if len(doubts) > _MAX_DOUBTS_SHOWN:
        lines.append(f"  and {len(doubts) - _MAX_DOUBTS_SHOWN} more")
    if problem.tools.reference_by_default:
        lines += problem.notes
    lines.append(
        "'judge verify' says more, and --force exports it anyway. Nothing was written"
    )
    raise UsageError("\n".join(lines))


def _attached_secrets(runs: ExportRuns) -> Iterator[str]:
    """Names the attachments that are the interactor's input on a secret case."""
    tests = runs.problem.tests
    if not is_interactive(runs.problem.task_type):
        return
    names = {data: name for name, data in runs.attachments.items() if data}
    sizes = {len(data) for data in names}
    samples_first = sorted(tests.refs(), key=lambda ref: not tests.is_sample(ref))
    for ref in samples_first:
        path = runs.case_files[ref.case].input
        if os.path.getsize(path) not in sizes:
            continue
        name = names.pop(files.read(path), "")
        if name and not tests.is_sample(ref):
            yield f"the attachment {name} would show teams the secret case {ref.name}"


def require_working_without_fifos(
    session: Session, runs: ExportRuns, package_folder: str
) -> None:
    """Tries a written package whose solutions get their standard streams for FIFOs.

    That works only if the stub prints nothing itself, and uses the FIFOs in the usual
    order. Only a run can show either.
    """
    if not uses_fifos(runs.problem.task_type):
        return
    package = load_package(package_folder, session.store)
    jury_time_s = min(
        package.limits.wall_s + _EXTRA_JURY_TIME_S, runs.problem.limits.jury_time_s
    )
    package = package._replace(limits=package.limits._replace(jury_time_s=jury_time_s))

    passed_before = {
        _stem_in_package(result.submission)
        for result in runs.submission_results
        if result.verdict is Verdict.AC
    }
    # Every one is tried, since each language has its own stub.
    submissions = [
        submission
        for submission in package.submissions
        if submission.is_accepted and _stem_in_package(submission) in passed_before
    ]
    stop_rule = StopRule(fail_fast=True)
    judged = judge_submissions(session, package, package.tests, submissions, stop_rule)
    if session.interrupted:
        raise KeyboardInterrupt

    if not judged.submission_results:
        raise NotExportable(
            f"{_FIFO_CAUSE}, and it has no accepted solution to show that those will do"
        )
    for result in judged.submission_results:
        if result.verdict is not Verdict.AC:
            first_line = result.message.partition("\n")[0]
            raise NotExportable(
                f"{_FIFO_CAUSE}, and with those {result.submission.name} "
                f"gets {result.verdict} ({first_line})"
            )


def _stem_in_package(submission: Submission) -> str:
    """Returns the part of a submission's name that the export does not change."""
    return os.path.splitext(safe_name(os.path.basename(submission.source.path)))[0]
