"""Checks outside solutions: the work behind `judge check` and the Python API."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence

from harness import files
from harness.errors import UsageError
from harness.judging.options import Options, nothing_selected, select
from harness.judging.schedule import build_all, judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem, Submission
from harness.model.programs import BuildFailure, Overlay, Program, Source
from harness.model.results import ProblemResults


def outside_submissions(
    options: Options, overlay: Overlay, paths: Sequence[str], command: Sequence[str]
) -> list[Submission]:
    names = {path: os.path.basename(os.path.abspath(path)) for path in paths}
    uses = Counter(names.values())
    source = Source(
        "",
        overlay=overlay,
        language=options.language,
        flags=options.flags,
        debug=options.debug,
    )
    submissions = [
        Submission(
            name if uses[name] == 1 else path,
            source._replace(path=os.path.abspath(path)),
        )
        for path, name in names.items()
    ]
    if command:
        submissions.append(
            Submission(
                shlex.join(command),
                Source("", command=tuple(command), flags=options.flags),
            )
        )
    if not submissions:
        raise UsageError(
            "name a solution: a source file, an executable, or a command after --"
        )
    return submissions


def build_outside(
    session: Session, submissions: Sequence[Submission]
) -> list[Program | BuildFailure]:
    """A solution that the user named cannot be skipped, so a missing toolchain is an error."""
    built = session.programs.build(submission.source for submission in submissions)
    for submission, outcome in zip(submissions, built, strict=True):
        if isinstance(outcome, BuildFailure) and outcome.unavailable:
            raise _cannot_run(submission, outcome.message)
    return built


def _cannot_run(submission: Submission, reason: str) -> UsageError:
    name = (
        files.shown(submission.source.path)
        if submission.source.path
        else submission.name
    )
    return UsageError(reason if name in reason else f"{name}: {reason}")


def only_one(
    session: Session, overlay: Overlay, paths: Sequence[str], command: Sequence[str]
) -> tuple[str, Program | BuildFailure]:
    submissions = outside_submissions(session.options, overlay, paths, command)
    if len(submissions) > 1:
        raise UsageError("this command takes one solution")
    return submissions[0].name, build_outside(session, submissions)[0]


def check(
    session: Session, problem: Problem, submissions: Sequence[Submission]
) -> ProblemResults:
    tests = select(problem, session.options)
    if not tests.cases:
        raise nothing_selected([problem], session.options)
    if not session.cluster:
        build_all(session, problem, tests, submissions)
        build_outside(session, submissions)
    judged = judge(
        session,
        with_time_limit(session, problem),
        tests,
        submissions,
        StopRule(session.options.fail_fast),
    )
    for name, reason in judged.skipped:
        raise _cannot_run(
            next(each for each in submissions if each.name == name), reason
        )
    return judged
