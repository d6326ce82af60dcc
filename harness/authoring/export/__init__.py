"""Writes a problem as a Kattis package on which every solution gets the verdict and the score that it gets here."""

import math
import os
import uuid
from collections.abc import Iterator

from harness import files
from harness.authoring.export import subtasks
from harness.authoring.export.current import Current
from harness.authoring.export.data import Cases
from harness.authoring.export.doubts import require_sound
from harness.authoring.export.entries import LEGACY, Entry, Inexpressible, as_yaml, under, write_all
from harness.authoring.export.grading import by_grading
from harness.authoring.export.jury import InputValidators, OutputValidator
from harness.authoring.export.legacy import Legacy
from harness.authoring.export.programs import pack
from harness.authoring.export.rehearsal import require_same_results
from harness.authoring.export.shapes import process_args, require_expressible
from harness.authoring.export.statement import Statement
from harness.authoring.export.submissions import included, submissions
from harness.authoring.export.survey import Survey, survey
from harness.authoring.transaction import Transaction
from harness.errors import UsageError
from harness.judging.session import Session
from harness.model.problem import InPackage, Problem
from harness.model.tests import LegacyGrading

# What judges grant a validator unless a package asks for more.
_USUAL_VALIDATION_S, _USUAL_VALIDATION_MB = 60, 2048


def export(session: Session, problem: Problem, folder: str, version: str = LEGACY, force: bool = False) -> None:
    """The folder appears whole or not at all. `force` writes it although its answers or tests may be wrong."""
    require_expressible(problem, version)
    folder = os.path.realpath(folder)
    if os.path.exists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise UsageError(f"{files.shown(folder)} exists and is not an empty folder; nothing was written")
    surveyed = survey(session, problem)
    if not force:
        require_sound(session, surveyed)
    write(session, surveyed, folder, version)


def write(session: Session, surveyed: Survey, folder: str, version: str) -> None:
    entries = list(_entries(session, surveyed, version))
    with Transaction() as transaction:
        draft = transaction.draft_folder(folder)
        write_all(draft, entries)
        require_same_results(session, surveyed, draft)


def _entries(session: Session, surveyed: Survey, version: str) -> Iterator[Entry]:
    problem, note = surveyed.problem, session.progress.note
    inputs, output = InputValidators(session, problem), OutputValidator(session, problem, surveyed.trials)
    cases, statement = Cases(surveyed), Statement(problem, version, note)
    generation: Legacy | Current
    if version == LEGACY:
        is_graded = isinstance(problem.tests.root.scoring, LegacyGrading)
        generation = Legacy(problem, None if is_graded else _layout(surveyed, output.gives_scores), inputs, output)
        grader = problem.scoring.legacy_grader
        yield from generation.entries(cases, grader and pack(session, grader))
        yield from submissions(session, surveyed, version, lambda _: [])
    else:
        generation = Current(surveyed, _layout(surveyed, output.gives_scores), inputs, output)
        yield from generation.entries(cases)
        yield from submissions(session, surveyed, version, generation.folders_of)
    yield "problem.yaml", as_yaml(_settings(problem, generation, statement))
    yield from statement.entries()
    yield from under("input_validators", inputs.entries())
    yield from included(session, problem.overlay, version)
    for text in (*problem.notes, *_losses(problem, version, cases.order)):
        note(text)


def _layout(surveyed: Survey, partial: bool) -> subtasks.Layout:
    problem, root = surveyed.problem, surveyed.problem.tests.root
    if isinstance(root.scoring, LegacyGrading):
        layout = by_grading(problem, partial)
    elif problem.scoring.minimise:
        raise Inexpressible("its objective is the lowest score")
    else:
        layout = subtasks.by_points(root, partial) if problem.scoring.scored else subtasks.unscored(root)
    return subtasks.with_samples(layout, problem.tests) if surveyed.shows_samples else layout


def _settings(problem: Problem, generation: Legacy | Current, statement: Statement) -> dict[str, object]:
    limits = problem.limits
    given = generation.limits() | {"memory": limits.memory_mb, "output": limits.output_mb}
    if limits.jury_time_s > _USUAL_VALIDATION_S:
        given["validation_time"] = math.ceil(limits.jury_time_s)
    if limits.jury_memory_mb > _USUAL_VALIDATION_MB:
        given["validation_memory"] = limits.jury_memory_mb
    by_language = isinstance(generation, Current) and statement.language != "en"
    return {
        **generation.settings(),
        "name": {statement.language: problem.title} if by_language else problem.title,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"adversarial-judge {problem.name}")),
        "limits": given,
    }


def _losses(problem: Problem, version: str, order: list[str]) -> Iterator[str]:
    if order != list(dict.fromkeys(ref.case for ref in problem.tests.refs())):
        yield "the package judges the samples first, so a solution that fails in two ways may get the other verdict"
    if version == LEGACY and problem.tools.invalid_inputs:
        yield "the invalid inputs are left out: a legacy package has no place for them"
    if problem.tools.valid_inputs or problem.tools.checker_tests:
        yield "the tests of the checker, and those that the validator must accept, are left out"
    if "/dev/stdin" in process_args(problem.protocol):
        yield "a solution is given /dev/stdin and /dev/stdout for its FIFOs, so the judge must let it open those"
        yield "what a solution prints itself now goes to the manager, where it was ignored before"
    if started := [grader.language for grader in problem.overlay.graders if grader.entry]:
        yield f"there are graders only for {', '.join(started)}; allow no other language where the package is used"
    if isinstance(problem.origin, InPackage):
        yield "credits, the licence, attachments, editorials and statements in further languages are not carried over"
