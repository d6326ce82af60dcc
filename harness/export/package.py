"""Lists the files of a package on which every solution keeps its verdict and score."""

import math
import uuid
from collections.abc import Iterator
from contextlib import suppress

from harness.export import for_teams, legacy_grading, subtasks
from harness.export.cases import CaseWriter
from harness.export.current import CurrentPackageWriter
from harness.export.entries import (
    LEGACY,
    Entry,
    ExportTarget,
    NotExportable,
    NotForDomjudge,
    under,
    yaml_entry,
)
from harness.export.included import included_entries
from harness.export.input_validators import InputValidators
from harness.export.legacy import LegacyPackageWriter
from harness.export.output_validator import OutputValidator
from harness.export.programs import pack
from harness.export.runs import ExportRuns
from harness.export.statement import Statement
from harness.export.submissions import submission_entries
from harness.export.task_types import is_interactive, shows_sample_cases, uses_fifos
from harness.judging.session import Session
from harness.model.problem import PackageOrigin, Problem
from harness.model.test_set import LegacyGrading
from harness.statements.source import title_of
from harness.text import number

# What judges grant a validator unless a package asks for more.
_USUAL_VALIDATION_S = 60
_USUAL_VALIDATION_MB = 2048


def package_entries(
    session: Session, runs: ExportRuns, target: ExportTarget
) -> list[Entry]:
    """Returns the package of a problem whose submissions have been judged."""
    problem = runs.problem
    version = target.version
    note = session.progress.note
    input_validators = InputValidators(session, problem)
    output_validator = OutputValidator(session, runs, target)
    partial_scores = output_validator.gives_scores
    if target.for_domjudge and problem.scoring.scored and partial_scores:
        raise NotForDomjudge("its jury may give a case a part of its points")
    cases = CaseWriter(runs)
    statement = Statement(problem, version, note)

    entries: list[Entry] = []
    writer: LegacyPackageWriter | CurrentPackageWriter
    if version == LEGACY:
        legacy_layout = _legacy_layout(runs, partial_scores)
        writer = LegacyPackageWriter(
            problem, legacy_layout, input_validators, output_validator
        )
        grader = None
        if problem.scoring.legacy_grader:
            grader = pack(session, problem.scoring.legacy_grader)
        entries += writer.entries(cases, grader)
        entries += submission_entries(session, runs, version, group_folders={})
    else:
        layout = _subtask_layout(runs, partial_scores)
        writer = CurrentPackageWriter(
            problem, target, layout, input_validators, output_validator
        )
        entries += writer.entries(cases)
        entries += submission_entries(session, runs, version, writer.group_folders())
    if version == LEGACY or target.for_domjudge:
        entries.append(
            Entry(".timelimit", f"{number(problem.limits.time_s)}\n".encode())
        )

    settings = _problem_settings(problem, writer, statement.language)
    entries.append(yaml_entry("problem.yaml", settings))
    entries += statement.entries()
    entries += for_teams.pdf_entries(session, problem, statement.language, target)
    entries += for_teams.attachment_entries(runs.attachments, note)
    entries += for_teams.sample_dialogue_entries(session, runs, version)
    entries += under("input_validators", input_validators.entries())
    entries += included_entries(session, problem.overlay, version)
    for text in (*problem.notes, *_notes_on_losses(problem, target, cases.order)):
        note(text)
    return entries


def _legacy_layout(
    runs: ExportRuns, partial_scores: bool
) -> subtasks.SubtaskLayout | None:
    """Returns None if a legacy package's own groups go along as they are."""
    problem = runs.problem
    if runs.has_lost_points or not isinstance(
        problem.tests.root.scoring, LegacyGrading
    ):
        return _subtask_layout(runs, partial_scores)
    has_samples = any(problem.tests.is_sample(ref) for ref in problem.tests.refs())
    if has_samples and not shows_sample_cases(problem):
        # They can move to data/secret unless the package's grading is unusual.
        with suppress(NotExportable):
            return _subtask_layout(runs, partial_scores)
    return None


def _subtask_layout(runs: ExportRuns, partial_scores: bool) -> subtasks.SubtaskLayout:
    problem = runs.problem
    root = problem.tests.root
    if isinstance(root.scoring, LegacyGrading) and not runs.has_lost_points:
        layout = legacy_grading.layout_by_grading(problem, partial_scores)
    elif problem.scoring.minimise:
        raise NotExportable("its objective is the lowest score")
    elif problem.scoring.scored:
        layout = subtasks.layout_by_points(root, partial_scores)
    else:
        layout = subtasks.unscored_layout(root)
    if shows_sample_cases(problem):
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
        settings["name"] = {statement_language: title_of(problem)}
    else:
        settings["name"] = title_of(problem)
    identity = uuid.uuid5(uuid.NAMESPACE_OID, f"adversarial-judge {problem.name}")
    settings["uuid"] = str(identity)
    settings["limits"] = limits
    return settings


def _notes_on_losses(
    problem: Problem, target: ExportTarget, case_order: list[str]
) -> Iterator[str]:
    """Yields a note for each thing that the package leaves out or does differently."""
    original_order = list(dict.fromkeys(ref.case for ref in problem.tests.refs()))
    if case_order != original_order:
        yield (
            "the package judges the samples first, "
            "so a solution that fails in two ways may get the other verdict"
        )
    is_legacy = target.version == LEGACY
    if is_legacy and problem.tools.invalid_inputs:
        yield "the invalid inputs are left out: a legacy package has no place for them"
    if problem.tools.checker_tests and (is_legacy or is_interactive(problem.task_type)):
        yield "the tests of the checker are left out"
    if problem.tools.valid_inputs:
        yield "the inputs that only test the validator are left out"
    if target.for_domjudge and problem.scoring.scored:
        yield (
            "DOMjudge 9.0 gives no points for groups, and only passes or fails "
            "a solution; --pass-fail writes a package that says so"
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
            "editorials, statements in further languages, and credits other than "
            "the authors are not carried over"
        )
