"""Writes a Kattis package on which every solution keeps its verdict and its score."""

import math
import os
import uuid
from collections.abc import Iterator

from harness import files
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.export import legacy_grading, subtasks
from harness.export.cases import CaseWriter
from harness.export.checks import require_sound_tests, require_working_without_fifos
from harness.export.current import CurrentPackageWriter
from harness.export.entries import (
    LEGACY,
    Entry,
    NotExportable,
    under,
    write_entries,
    yaml_entry,
)
from harness.export.included import included_entries
from harness.export.input_validators import InputValidators
from harness.export.legacy import LegacyPackageWriter
from harness.export.output_validator import OutputValidator
from harness.export.programs import pack
from harness.export.runs import ExportRuns, run_for_export
from harness.export.statement import Statement
from harness.export.submissions import submission_entries
from harness.export.task_types import require_expressible, uses_fifos
from harness.judging.session import Session
from harness.model.problem import PackageOrigin, Problem
from harness.model.test_set import LegacyGrading

# What judges grant a validator unless a package asks for more.
_USUAL_VALIDATION_S = 60
_USUAL_VALIDATION_MB = 2048


def export(
    session: Session,
    problem: Problem,
    folder: str,
    version: str = LEGACY,
    force: bool = False,
) -> None:
    """Exports a problem to a folder, which appears whole or not at all.

    `force` writes it although its answers or its tests may be wrong.
    """
    require_expressible(problem, version)
    folder = os.path.realpath(folder)
    if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise UsageError(
            f"{files.display_path(folder)} exists and is not an empty folder; "
            "nothing was written"
        )
    runs = run_for_export(session, problem)
    if not force:
        require_sound_tests(session, runs)
    write_package(session, runs, folder, version)


def write_package(
    session: Session, runs: ExportRuns, folder: str, version: str
) -> None:
    """Writes the package of a problem whose submissions have been judged."""
    entries = _package_entries(session, runs, version)
    with Transaction() as transaction:
        draft = transaction.draft_folder(folder)
        write_entries(draft, entries)
        require_working_without_fifos(session, runs, draft)


def _package_entries(session: Session, runs: ExportRuns, version: str) -> list[Entry]:
    problem = runs.problem
    input_validators = InputValidators(session, problem)
    output_validator = OutputValidator(session, problem, runs.submission_results)
    cases = CaseWriter(runs)
    statement = Statement(problem, version, session.progress.note)

    entries: list[Entry] = []
    writer: LegacyPackageWriter | CurrentPackageWriter
    if version == LEGACY:
        layout = None
        if not isinstance(problem.tests.root.scoring, LegacyGrading):
            layout = _subtask_layout(runs, output_validator.gives_scores)
        writer = LegacyPackageWriter(
            problem, layout, input_validators, output_validator
        )
        grader = None
        if problem.scoring.legacy_grader:
            grader = pack(session, problem.scoring.legacy_grader)
        entries += writer.entries(cases, grader)
        entries += submission_entries(session, runs, version, group_folders={})
    else:
        layout = _subtask_layout(runs, output_validator.gives_scores)
        writer = CurrentPackageWriter(runs, layout, input_validators, output_validator)
        entries += writer.entries(cases)
        entries += submission_entries(session, runs, version, writer.group_folders())

    settings = _problem_settings(problem, writer, statement.language)
    entries.append(yaml_entry("problem.yaml", settings))
    entries += statement.entries()
    entries += under("input_validators", input_validators.entries())
    entries += included_entries(session, problem.overlay, version)
    for note in (*problem.notes, *_notes_on_losses(problem, version, cases.order)):
        session.progress.note(note)
    return entries


def _subtask_layout(runs: ExportRuns, partial_scores: bool) -> subtasks.SubtaskLayout:
    problem = runs.problem
    root = problem.tests.root
    if isinstance(root.scoring, LegacyGrading):
        layout = legacy_grading.layout_by_grading(problem, partial_scores)
    elif problem.scoring.minimise:
        raise NotExportable("its objective is the lowest score")
    elif problem.scoring.scored:
        layout = subtasks.layout_by_points(root, partial_scores)
    else:
        layout = subtasks.unscored_layout(root)
    if runs.shows_samples:
        return subtasks.with_samples(layout, problem.tests)
    return layout


def _problem_settings(
    problem: Problem,
    writer: LegacyPackageWriter | CurrentPackageWriter,
    statement_language: str,
) -> dict[str, object]:
    """Returns the content of problem.yaml."""
    limits = writer.limits()
    limits["memory"] = problem.limits.memory_mb
    limits["output"] = problem.limits.output_mb
    if problem.limits.jury_time_s > _USUAL_VALIDATION_S:
        limits["validation_time"] = math.ceil(problem.limits.jury_time_s)
    if problem.limits.jury_memory_mb > _USUAL_VALIDATION_MB:
        limits["validation_memory"] = problem.limits.jury_memory_mb

    settings = writer.settings()
    if isinstance(writer, CurrentPackageWriter) and statement_language != "en":
        settings["name"] = {statement_language: problem.title}
    else:
        settings["name"] = problem.title
    identity = uuid.uuid5(uuid.NAMESPACE_OID, f"adversarial-judge {problem.name}")
    settings["uuid"] = str(identity)
    settings["limits"] = limits
    return settings


def _notes_on_losses(
    problem: Problem, version: str, case_order: list[str]
) -> Iterator[str]:
    """Yields a note for each thing that the package leaves out or does differently."""
    original_order = list(dict.fromkeys(ref.case for ref in problem.tests.refs()))
    if case_order != original_order:
        yield (
            "the package judges the samples first, "
            "so a solution that fails in two ways may get the other verdict"
        )
    if version == LEGACY and problem.tools.invalid_inputs:
        yield "the invalid inputs are left out: a legacy package has no place for them"
    if problem.tools.valid_inputs or problem.tools.checker_tests:
        yield (
            "the tests of the checker, and those that the validator must accept, "
            "are left out"
        )
    if uses_fifos(problem.task_type):
        yield (
            "a solution is given /dev/stdin and /dev/stdout for its FIFOs, "
            "so the judge must let it open those"
        )
        yield (
            "what a solution prints itself now goes to the manager, "
            "where it was ignored before"
        )
    languages = [grader.language for grader in problem.overlay.graders if grader.entry]
    if languages:
        yield (
            f"there are graders only for {', '.join(languages)}; "
            "allow no other language where the package is used"
        )
    if isinstance(problem.origin, PackageOrigin):
        yield (
            "credits, the licence, attachments, editorials and statements "
            "in further languages are not carried over"
        )
