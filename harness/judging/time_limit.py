"""Infers a package's time limit from the submissions that must not run out of time."""

import math
from collections.abc import Sequence

from harness.build.snapshot import first_changed, stamp
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.problem_setup import jury_sources
from harness.judging.session import Session
from harness.model.problem import Problem, Submission, TimeLimitInference
from harness.model.programs import FileStamp, Program
from harness.model.results import SubmissionResult
from harness.model.test_set import StoredData, TestSet
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.expectations import glob_matches
from harness.store.digests import key_of
from harness.text import number

_LIMIT_WHILE_TIMING_S = 30
_DEFAULT_LIMIT_S = 10
_ALL_CASES = ""


class _Inferred(NamedTuple):
    """A time limit, and where it comes from."""

    seconds: str  # as it is shown
    reason: str
    is_reliable: bool = True  # enough to be kept for later commands

    def encoded(self) -> bytes:
        return f"{self.seconds} {self.reason}".encode(errors="replace")

    @staticmethod
    def decoded(data: bytes) -> "_Inferred":
        seconds, _, reason = data.decode(errors="replace").partition(" ")
        return _Inferred(seconds, reason)


def with_time_limit(session: Session, problem: Problem) -> Problem:
    """The problem with a time limit, which is inferred if its package states none."""
    if problem.inference is None:
        return problem
    submissions = list(filter(scopes_that_must_finish, problem.submissions))
    key, stamps = _cache_key(session, problem, submissions)
    stored = session.store.read_note(key)
    if stored is None:
        measured = _measure(session, problem, problem.inference, submissions)
        stored = measured.encoded()
        if measured.is_reliable and not first_changed(stamps):
            session.store.write_note(key, stored)
    inferred = _Inferred.decoded(stored)

    limits = problem.limits._replace(time_s=float(inferred.seconds))
    if session.options.debug:
        limits = limits._replace(time_s=limits.relaxed().time_s)
    note = (
        f"the time limit of {inferred.seconds} s is {inferred.reason}; "
        "--time-limit sets another"
    )
    return problem._replace(limits=limits, inference=None, notes=(*problem.notes, note))


def scopes_that_must_finish(submission: Submission) -> list[str]:
    """The globs of the cases that a submission must finish within the limit."""
    expectation = submission.expectation
    if expectation is None:
        return []
    if expectation.verdicts == frozenset([Verdict.AC]):
        return [_ALL_CASES]
    return [rule.scope for rule in expectation.requirements if rule.sets_time_limit]


def scopes_that_must_time_out(submission: Submission) -> list[str]:
    """The globs of the cases among which a submission must be too slow."""
    expectation = submission.expectation
    if expectation is None:
        return []
    if expectation.verdicts == frozenset([Verdict.TLE]):
        return [_ALL_CASES]
    return [rule.scope for rule in expectation.requirements if rule.caps_time_limit]


def _cache_key(
    session: Session, problem: Problem, submissions: Sequence[Submission]
) -> tuple[str, list[FileStamp]]:
    """The key of all that the limit depends on, and the stamps of the files in it."""
    built = session.programs.build(
        [submission.source for submission in submissions],
        jury=jury_sources(problem, problem.tests),
    )
    jury = [
        session.programs.jury_program(program.source)
        for program in problem.task_type.programs
    ]
    cases = problem.tests.cases.values()

    stamps = [
        stamp(case.input.path) for case in cases if isinstance(case.input, StoredData)
    ]
    timed_programs = []
    for submission, program in zip(submissions, built, strict=True):
        if isinstance(program, Program):
            stamps += program.live_files
            timed_programs.append((program.key, scopes_that_must_finish(submission)))
    for program in jury:
        stamps += program.live_files

    key = key_of(
        "time limit",
        problem.inference,
        timed_programs,
        [program.key for program in jury],
        [(case.solution_args, case.checker_args) for case in cases],
        problem.limits,
        session.options.cluster,  # its machines have their own speed
        stamps,
    )
    return key, stamps


def _measure(
    session: Session,
    problem: Problem,
    rule: TimeLimitInference,
    submissions: Sequence[Submission],
) -> _Inferred:
    session.progress.stage(
        f"{problem.name}: the package states no time limit, "
        "so its submissions are timed first"
    )
    results = _time_submissions(session, problem, submissions)
    times = [
        (case_result.cpu_s, result.submission.name)
        for result in results
        for _, case_result in result.cases
        if case_result.verdict is not Verdict.TLE
    ]
    if not times:
        reason = "a default, as no accepted submission could be timed"
        return _Inferred(str(_DEFAULT_LIMIT_S), reason, is_reliable=False)

    slowest_s, slowest_name = max(times)
    steps = max(1, math.ceil(slowest_s * rule.multiplier / rule.resolution))
    return _Inferred(
        seconds=number(steps * rule.resolution),
        reason=(
            f"inferred from {slowest_name} "
            f"({slowest_s:.2f} s, times {number(rule.multiplier)}, rounded up)"
        ),
        is_reliable=not any(result.judge_error for result in results),
    )


def _time_submissions(
    session: Session, problem: Problem, submissions: Sequence[Submission]
) -> list[SubmissionResult]:
    """Judges each submission, with ample time, on the cases that it must finish."""
    limits = problem.limits._replace(time_s=_LIMIT_WHILE_TIMING_S)
    generous = problem._replace(limits=limits)
    by_scopes: dict[tuple[str, ...], list[Submission]] = {}
    for submission in submissions:
        scopes = tuple(scopes_that_must_finish(submission))
        by_scopes.setdefault(scopes, []).append(submission)

    results: list[SubmissionResult] = []
    for scopes, alike in by_scopes.items():
        tests = _cases_in(problem.tests, scopes)
        judged = judge_submissions(
            session, generous, tests, alike, StopRule(timeouts=1)
        )
        if session.interrupted:
            raise KeyboardInterrupt
        results += judged.submission_results
    for result in results:
        by_case = {ref.case: case_result for ref, case_result in result.cases}
        session.earlier_results[problem.name, result.submission] = by_case
    return results


def _cases_in(tests: TestSet, scopes: Sequence[str]) -> TestSet:
    return tests.filtered(
        lambda ref: any(glob_matches(scope, ref.name) for scope in scopes)
    )
