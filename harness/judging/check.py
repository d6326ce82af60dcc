"""Judges the solutions that the user names: `judge check` and the Python API."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError
from harness.judging.collector import StopRule
from harness.judging.options import Options, nothing_selected, select_tests
from harness.judging.pipeline import Pipeline, judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Overlay, Program, Source
from harness.model.results import ProblemResults


def check(
    session: Session, problem: Problem, submissions: Sequence[Submission]
) -> ProblemResults:
    """Judges solutions on the selected cases. One that cannot run is a UsageError."""
    tests = select_tests(problem, session.options)
    if not tests.cases:
        raise nothing_selected([problem], session.options)
    # The builds start now, so that a missing compiler is reported before the time limit
    # is inferred. The session keeps them for the pipeline that judges them below.
    failures = Pipeline(session).build_ahead(problem, tests, submissions)
    for submission, failure in failures.items():
        _require_runnable(submission, failure)

    problem = with_time_limit(session, problem)
    stop_rule = StopRule(fail_fast=session.options.fail_fast)
    stop_rule = stop_rule.repeating(session.options.repeat, problem)
    results = judge_submissions(session, problem, tests, submissions, stop_rule)
    if results.skipped:
        name, reason = results.skipped[0]
        names = [submission.name for submission in submissions]
        raise _cannot_run(submissions[names.index(name)], reason)
    return results


def named_submissions(
    options: Options, overlay: Overlay, paths: Sequence[str], command: Sequence[str]
) -> list[Submission]:
    """The submissions for the paths, and the command, that the user names."""
    file_names = {path: os.path.basename(os.path.abspath(path)) for path in paths}
    uses = Counter(file_names.values())
    submissions = []
    for path, file_name in file_names.items():
        source = Source(
            os.path.abspath(path),
            overlay=overlay,
            language=options.language,
            flags=options.flags,
            debug=options.debug,
        )
        name = file_name if uses[file_name] == 1 else path
        submissions.append(Submission(name, source))
    if command:
        source = Source("", command=tuple(command), flags=options.flags)
        submissions.append(Submission(shlex.join(command), source))
    if not submissions:
        raise UsageError(
            "name a solution: a source file, an executable, or a command after --"
        )
    return submissions


def build_named_submissions(
    session: Session, submissions: Sequence[Submission]
) -> list[Program | BuildFailure]:
    """Builds solutions that the user named. A missing toolchain is a UsageError."""
    built = session.programs.build(submission.source for submission in submissions)
    for submission, outcome in zip(submissions, built, strict=True):
        _require_runnable(submission, outcome)
    return built


def build_single_submission(
    session: Session, overlay: Overlay, paths: Sequence[str], command: Sequence[str]
) -> tuple[str, Program | BuildFailure]:
    """Builds the solution of a command that takes one, and returns its name too."""
    submissions = named_submissions(session.options, overlay, paths, command)
    if len(submissions) > 1:
        raise UsageError("this command takes one solution")
    (built,) = build_named_submissions(session, submissions)
    return submissions[0].name, built


def _require_runnable(submission: Submission, built: Program | BuildFailure) -> None:
    """A problem's own solution may be skipped, but not one that the user named."""
    if isinstance(built, BuildFailure) and built.unavailable:
        raise _cannot_run(submission, built.message)


def _cannot_run(submission: Submission, reason: str) -> UsageError:
    name = submission.name
    if submission.source.path:
        name = files.display_path(submission.source.path)
    if name in reason:
        return UsageError(reason)
    return UsageError(f"{name}: {reason}")
