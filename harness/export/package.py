"""Writes a problem as a Kattis package on which every solution gets the verdict and the score that it gets here."""

import math
import os
import uuid
from collections.abc import Iterator

from harness import files
from harness.authoring.transaction import Transaction
from harness.authoring.verify.cases import answers_hold
from harness.errors import UsageError
from harness.export import subtasks
from harness.export.current import CurrentPackageWriter
from harness.export.data import CaseWriter
from harness.export.entries import (
    LEGACY,
    Entry,
    NotExportable,
    as_yaml,
    safe,
    under,
    write_all,
)
from harness.export.legacy import LegacyPackageWriter
from harness.export.programs import pack
from harness.export.statement import Statement
from harness.export.submissions import included, submissions
from harness.export.subtasks import by_grading
from harness.export.survey import ExportRuns, process_args, require_expressible, survey
from harness.export.validators import InputValidators, OutputValidator
from harness.formats.packages import load_package
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.model.problem import PackageOrigin, Problem, Submission
from harness.model.task_types import CommunicationTask
from harness.model.test_set import LegacyGrading
from harness.model.verdict import Verdict

# Refuses to export a problem whose answers or whose tests may be wrong.

_MOST_SHOWN = 10


def require_sound(session: Session, surveyed: ExportRuns) -> None:
    problem = surveyed.problem
    doubts = [
        f"{submission_result.submission.name}: {submission_result.unexpected}"
        for submission_result in surveyed.submission_results
        if submission_result.unexpected
    ]
    for found in answers_hold(
        session, problem, surveyed.ready, surveyed.submission_results
    ):
        if found.level != "ok":
            doubts.append(f"{found.text} ({found.details[0]})")
    if not doubts:
        return
    lines = ["it is not exported, since its answers or its tests may be wrong:"]
    lines += [f"  {doubt}" for doubt in doubts[:_MOST_SHOWN]]
    if len(doubts) > _MOST_SHOWN:
        lines.append(f"  and {len(doubts) - _MOST_SHOWN} more")
    if problem.tools.reference_by_default:
        lines += problem.notes
    lines.append(
        "'judge verify' says more, and --force exports it anyway. Nothing was written"
    )
    raise UsageError("\n".join(lines))


# Tries a written package whose solutions get their standard streams in place of two FIFOs.
#
# That works only if the stub prints nothing itself, and uses the FIFOs in the usual order. Only a run can show either.

_CAUSE = (
    "its solutions talk over FIFOs, for which a package has only their standard streams"
)
_JURY_PATIENCE_S = 3  # beyond the solution's own; a manager that opens a FIFO the wrong way round waits for ever


def require_same_results(session: Session, surveyed: ExportRuns, folder: str) -> None:
    task_type = surveyed.problem.task_type
    if not isinstance(task_type, CommunicationTask) or task_type.standard_streams:
        return
    package = load_package(folder, session.store)
    passed = {
        _stem(submission_result.submission)
        for submission_result in surveyed.submission_results
        if submission_result.verdict is Verdict.AC
    }
    # Every one is tried, since each language has its own stub.
    tried = [
        each
        for each in package.submissions
        if each.name.startswith("accepted/") and _stem(each) in passed
    ]
    limits = package.limits._replace(
        jury_time_s=package.limits.wall_s + _JURY_PATIENCE_S
    )
    package = package._replace(limits=limits)
    submission_results = judge(
        session, package, package.tests, tried, StopRule(fail_fast=True)
    ).submission_results
    if session.interrupted:
        raise KeyboardInterrupt
    if not submission_results:
        raise NotExportable(
            f"{_CAUSE}, and it has no accepted solution to show that those will do"
        )
    for submission_result in submission_results:
        if submission_result.verdict is not Verdict.AC:
            said = submission_result.message.partition("\n")[0]
            raise NotExportable(
                f"{_CAUSE}, and with those {submission_result.submission.name} gets {submission_result.verdict} ({said})"
            )


def _stem(submission: Submission) -> str:
    """What its name in the package has in common with its own."""
    return os.path.splitext(safe(os.path.basename(submission.source.path)))[0]


# What judges grant a validator unless a package asks for more.
_USUAL_VALIDATION_S, _USUAL_VALIDATION_MB = 60, 2048


def export(
    session: Session,
    problem: Problem,
    folder: str,
    version: str = LEGACY,
    force: bool = False,
) -> None:
    """The folder appears whole or not at all. `force` writes it although its answers or tests may be wrong."""
    require_expressible(problem, version)
    folder = os.path.realpath(folder)
    if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise UsageError(
            f"{files.shown(folder)} exists and is not an empty folder; nothing was written"
        )
    surveyed = survey(session, problem)
    if not force:
        require_sound(session, surveyed)
    write(session, surveyed, folder, version)


def write(session: Session, surveyed: ExportRuns, folder: str, version: str) -> None:
    entries = list(_entries(session, surveyed, version))
    with Transaction() as transaction:
        draft = transaction.draft_folder(folder)
        write_all(draft, entries)
        require_same_results(session, surveyed, draft)


def _entries(session: Session, surveyed: ExportRuns, version: str) -> Iterator[Entry]:
    problem, note = surveyed.problem, session.progress.note
    inputs, output = (
        InputValidators(session, problem),
        OutputValidator(session, problem, surveyed.submission_results),
    )
    cases, statement = CaseWriter(surveyed), Statement(problem, version, note)
    generation: LegacyPackageWriter | CurrentPackageWriter
    if version == LEGACY:
        is_graded = isinstance(problem.tests.root.scoring, LegacyGrading)
        generation = LegacyPackageWriter(
            problem,
            None if is_graded else _layout(surveyed, output.gives_scores),
            inputs,
            output,
        )
        grader = problem.scoring.legacy_grader
        yield from generation.entries(cases, grader and pack(session, grader))
        yield from submissions(session, surveyed, version, lambda _: [])
    else:
        generation = CurrentPackageWriter(
            surveyed, _layout(surveyed, output.gives_scores), inputs, output
        )
        yield from generation.entries(cases)
        yield from submissions(session, surveyed, version, generation.folders_of)
    yield "problem.yaml", as_yaml(_settings(problem, generation, statement))
    yield from statement.entries()
    yield from under("input_validators", inputs.entries())
    yield from included(session, problem.overlay, version)
    for text in (*problem.notes, *_losses(problem, version, cases.order)):
        note(text)


def _layout(surveyed: ExportRuns, partial: bool) -> subtasks.SubtaskLayout:
    problem, root = surveyed.problem, surveyed.problem.tests.root
    if isinstance(root.scoring, LegacyGrading):
        layout = by_grading(problem, partial)
    elif problem.scoring.minimise:
        raise NotExportable("its objective is the lowest score")
    else:
        layout = (
            subtasks.by_points(root, partial)
            if problem.scoring.scored
            else subtasks.unscored(root)
        )
    return (
        subtasks.with_samples(layout, problem.tests)
        if surveyed.shows_samples
        else layout
    )


def _settings(
    problem: Problem,
    generation: LegacyPackageWriter | CurrentPackageWriter,
    statement: Statement,
) -> dict[str, object]:
    limits = problem.limits
    given = generation.limits() | {
        "memory": limits.memory_mb,
        "output": limits.output_mb,
    }
    if limits.jury_time_s > _USUAL_VALIDATION_S:
        given["validation_time"] = math.ceil(limits.jury_time_s)
    if limits.jury_memory_mb > _USUAL_VALIDATION_MB:
        given["validation_memory"] = limits.jury_memory_mb
    by_language = (
        isinstance(generation, CurrentPackageWriter) and statement.language != "en"
    )
    return {
        **generation.settings(),
        "name": {statement.language: problem.title} if by_language else problem.title,
        "uuid": str(
            uuid.uuid5(uuid.NAMESPACE_OID, f"adversarial-judge {problem.name}")
        ),
        "limits": given,
    }


def _losses(problem: Problem, version: str, order: list[str]) -> Iterator[str]:
    if order != list(dict.fromkeys(ref.case for ref in problem.tests.refs())):
        yield "the package judges the samples first, so a solution that fails in two ways may get the other verdict"
    if version == LEGACY and problem.tools.invalid_inputs:
        yield "the invalid inputs are left out: a legacy package has no place for them"
    if problem.tools.valid_inputs or problem.tools.checker_tests:
        yield "the tests of the checker, and those that the validator must accept, are left out"
    if "/dev/stdin" in process_args(problem.task_type):
        yield "a solution is given /dev/stdin and /dev/stdout for its FIFOs, so the judge must let it open those"
        yield "what a solution prints itself now goes to the manager, where it was ignored before"
    if started := [
        grader.language for grader in problem.overlay.graders if grader.entry
    ]:
        yield f"there are graders only for {', '.join(started)}; allow no other language where the package is used"
    if isinstance(problem.origin, PackageOrigin):
        yield "credits, the licence, attachments, editorials and statements in further languages are not carried over"
