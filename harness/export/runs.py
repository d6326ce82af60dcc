"""Runs what must be run before a package can be written, in either format."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import files
from harness.export.entries import NotExportable
from harness.export.task_types import is_interactive
from harness.formats import transcripts
from harness.judging.cases import prepare_cases
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_builder import build_jury
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import CaseResult, SubmissionResult
from harness.model.task_types import BatchTask
from harness.model.test_set import Case, StoredData
from harness.model.verdict import Verdict


class ExportRuns(NamedTuple):
    """A problem, with its cases made and its own submissions judged."""

    problem: Problem  # with its time limit
    case_files: Mapping[str, CaseFiles]
    # A submission's folder in the package depends on what it earns.
    submission_results: tuple[SubmissionResult, ...]
    skipped: tuple[tuple[str, str], ...]  # submission and reason
    sample_dialogues: Mapping[str, bytes]  # by case

    @property
    def shows_samples(self) -> bool:
        """Whether the package has samples.

        An interactor's input is a secret, so it can be shown only as a dialogue.
        """
        return not is_interactive(self.problem.task_type) or bool(self.sample_dialogues)


def run_for_export(session: Session, problem: Problem) -> ExportRuns:
    """Makes the cases, judges the submissions and records the sample dialogues."""
    problem = with_time_limit(session, problem)
    case_files = prepare_cases(session, problem, list(problem.tests.cases.values()))
    if isinstance(problem.task_type, BatchTask) and not problem.task_type.checkers:
        _require_answers(case_files)

    stop_rule = StopRule(skip_lost_groups=True)
    judged = judge_submissions(
        session, problem, problem.tests, problem.submissions, stop_rule
    )
    if session.interrupted:
        raise KeyboardInterrupt

    runs = ExportRuns(
        problem=problem,
        case_files=case_files,
        submission_results=judged.submission_results,
        skipped=judged.skipped,
        sample_dialogues={},
    )
    if is_interactive(problem.task_type):
        return runs._replace(sample_dialogues=_sample_dialogues(session, runs))
    return runs


def _require_answers(case_files: Mapping[str, CaseFiles]) -> None:
    for name, paths in case_files.items():
        if not paths.has_answer:
            raise NotExportable(f"case {name} has no answer to compare an output with")


def _sample_dialogues(session: Session, runs: ExportRuns) -> dict[str, bytes]:
    """Returns a dialogue for every sample, or for none."""
    tests = runs.problem.tests
    samples = {
        ref.case: tests.cases[ref.case] for ref in tests.refs() if tests.is_sample(ref)
    }
    dialogues = {}
    for name, case in samples.items():
        if isinstance(case.input, StoredData):  # a package may have one already
            path = f"{os.path.splitext(case.input.path)[0]}.interaction"
            if os.path.isfile(path):
                dialogues[name] = files.read(path)

    missing = [case for name, case in samples.items() if name not in dialogues]
    if missing:
        dialogues |= _record_dialogues(session, runs, missing)

    for name in samples:
        if name not in dialogues:
            session.progress.note(
                f"the samples are not shown: {name} has no dialogue of under 1 MB "
                "with an accepted solution"
            )
            return {}
    return dialogues


def _record_dialogues(
    session: Session, runs: ExportRuns, cases: Sequence[Case]
) -> dict[str, bytes]:
    solution = _best_solution(session, runs)
    if solution is None:
        return {}
    jury = build_jury(session, runs.problem)._replace(record=True)
    results = session.executor.map(
        CaseJob.of(jury, solution, case, runs.case_files[case.name]) for case in cases
    )
    dialogues = {}
    for case, result in zip(cases, results, strict=True):
        dialogue = _whole_accepted_dialogue(result)
        if dialogue is not None:
            dialogues[case.name] = dialogue
    return dialogues


def _whole_accepted_dialogue(result: CaseResult) -> bytes | None:
    if result.verdict is not Verdict.AC or result.evidence is None:
        return None
    passes = result.evidence.transcripts
    if not passes or any(transcript.omitted_bytes for transcript in passes):
        return None
    return transcripts.render(transcripts.lines_of(passes))


def _best_solution(session: Session, runs: ExportRuns) -> Program | None:
    """Builds the reference, or else the submission that passes with the most points."""
    sources = []
    if runs.problem.tools.reference:
        sources.append(runs.problem.tools.reference)
    passing = [
        result for result in runs.submission_results if result.verdict is Verdict.AC
    ]
    if passing:
        best = max(passing, key=lambda result: result.score or 0)
        sources.append(best.submission.source)
    for built in session.programs.build(sources):
        if isinstance(built, Program):
            return session.programs.as_solution(built)
    return None
