"""Runs what must be run before a package can be written, in either format."""

from collections.abc import Mapping

from harness.authoring.attachments import files_for_teams
from harness.export.entries import ExportTarget, NotExportable
from harness.export.subtasks import has_points
from harness.judging.cases import prepare_cases
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem, Scoring
from harness.model.results import SubmissionResult
from harness.model.task_types import BatchTask
from harness.model.test_set import LegacyGrading
from harness.records import NamedTuple


class ExportRuns(NamedTuple):
    """A problem, with its cases made and its own submissions judged."""

    problem: Problem  # with its time limit
    case_files: Mapping[str, CaseFiles]
    # A submission's folder in the package depends on what it earns.
    submission_results: tuple[SubmissionResult, ...]
    skipped: tuple[tuple[str, str], ...]  # submission and reason
    attachments: Mapping[str, bytes]  # by path, with any testing tool
    has_lost_points: bool = False  # it was scored, and has been made pass-fail

    def for_target(self, target: ExportTarget) -> "ExportRuns":
        """Makes the problem pass-fail if that is wanted, or if it has no points."""
        problem = self.problem
        if not problem.scoring.scored:
            return self
        is_legacy = isinstance(problem.tests.root.scoring, LegacyGrading)
        if not target.pass_fail and (is_legacy or has_points(problem.tests)):
            return self
        for result in self.submission_results:
            for ref, case_result in result.cases:
                if case_result.partial or case_result.score is not None:
                    raise NotExportable(
                        f"{result.submission.name} gets a score on case {ref.name}, "
                        "and a pass-fail package can only accept or reject it"
                    )
        problem = problem._replace(scoring=Scoring(scored=False))
        return self._replace(problem=problem, has_lost_points=True)


def run_for_export(session: Session, problem: Problem) -> ExportRuns:
    """Makes the cases and the files for teams, and judges the submissions."""
    problem = with_time_limit(session, problem)
    attachments = files_for_teams(problem)
    case_files = prepare_cases(session, problem, list(problem.tests.cases.values()))
    if isinstance(problem.task_type, BatchTask) and not problem.task_type.checkers:
        _require_answers(case_files)

    stop_rule = StopRule(skip_lost_groups=True)
    judged = judge_submissions(
        session, problem, problem.tests, problem.submissions, stop_rule
    )
    if session.interrupted:
        raise KeyboardInterrupt

    return ExportRuns(
        problem=problem,
        case_files=case_files,
        submission_results=judged.submission_results,
        skipped=judged.skipped,
        attachments=attachments,
    )


def _require_answers(case_files: Mapping[str, CaseFiles]) -> None:
    for name, paths in case_files.items():
        if not paths.has_answer:
            raise NotExportable(f"case {name} has no answer to compare an output with")
