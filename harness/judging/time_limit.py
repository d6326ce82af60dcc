"""Infers a package's time limit from the submissions that must not run out of time."""

import math

from harness.build.snapshot import changed, stamp
from harness.judging.schedule import build_all, judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.model.problem import Problem, Submission, TimeLimitInference
from harness.model.programs import Program
from harness.model.test_set import StoredData
from harness.model.verdict import Verdict
from harness.rules.expectations import glob_matches
from harness.store.digests import key_of
from harness.text import number

_CEILING_S = 30
_WITHOUT_EVIDENCE_S = 10


def with_time_limit(session: Session, problem: Problem) -> Problem:
    if problem.inference is None:
        return problem
    bounding = [
        submission
        for submission in problem.submissions
        if scopes_from_below(submission)
    ]
    built = build_all(session, problem, problem.tests, bounding)
    stamps = [
        stamp(case.input.path)
        for case in problem.tests.cases.values()
        if isinstance(case.input, StoredData)
    ]
    jury = [
        session.programs.jury_program(each.source)
        for each in problem.task_type.programs
    ]
    stamps += [
        each
        for program in (*built, *jury)
        if isinstance(program, Program)
        for each in program.live
    ]
    key = key_of(
        "time limit",
        problem.inference,
        [
            (program.key, scopes_from_below(each))
            for each, program in zip(bounding, built, strict=True)
            if isinstance(program, Program)
        ],
        [program.key for program in jury],
        [
            (case.solution_args, case.checker_args)
            for case in problem.tests.cases.values()
        ],
        problem.limits,
        session.options.cluster,  # its machines have their own speed
        stamps,
    )
    if (known := session.store.recall(key)) is None:
        known, reliable = _measure(session, problem, problem.inference, bounding)
        if reliable and not changed(stamps):
            session.store.remember(key, known)
    seconds, _, reason = known.decode(errors="replace").partition(" ")
    note = f"the time limit of {seconds} s is {reason}; --time-limit sets another"
    limits = problem.limits._replace(time_s=float(seconds))
    if session.options.debug:
        limits = limits._replace(time_s=limits.relaxed().time_s)
    return problem._replace(limits=limits, inference=None, notes=(*problem.notes, note))


def scopes_from_below(submission: Submission) -> list[str]:
    """The globs of the cases on which a submission bounds the limit from below."""
    expectation = submission.expectation
    if expectation is None or expectation.verdicts == frozenset([Verdict.AC]):
        return [""] if expectation else []
    return [
        requirement.scope
        for requirement in expectation.requirements
        if requirement.sets_time_limit
    ]


def scopes_from_above(submission: Submission) -> list[str]:
    """The globs of the cases among which a submission must be too slow."""
    expectation = submission.expectation
    if expectation is None or expectation.verdicts == frozenset([Verdict.TLE]):
        return [""] if expectation else []
    return [
        requirement.scope
        for requirement in expectation.requirements
        if requirement.caps_time_limit
    ]


def _measure(
    session: Session,
    problem: Problem,
    rule: TimeLimitInference,
    bounding: list[Submission],
) -> tuple[bytes, bool]:
    session.progress.stage(
        f"{problem.name}: the package states no time limit, so its submissions are timed first"
    )
    generous = problem._replace(limits=problem.limits._replace(time_s=_CEILING_S))
    times, reliable = [], True
    for scopes in dict.fromkeys(
        tuple(scopes_from_below(submission)) for submission in bounding
    ):
        tests = problem.tests.keeping(
            lambda case: any(glob_matches(scope, case.name) for scope in scopes)
        )  # noqa: B023
        alike = [
            submission
            for submission in bounding
            if tuple(scopes_from_below(submission)) == scopes
        ]
        submission_results = judge(
            session, generous, tests, alike, StopRule(timeouts=1)
        ).submission_results
        if session.interrupted:
            raise KeyboardInterrupt
        for submission_result in submission_results:
            session.earlier_results[problem.name, submission_result.submission] = {
                ref.case: result for ref, result in submission_result.cases
            }
        reliable = reliable and not any(
            submission_result.judge_error for submission_result in submission_results
        )
        times += [
            (r.cpu_s, t.submission.name)
            for t in submission_results
            for _, r in t.cases
            if r.verdict is not Verdict.TLE
        ]
    if not times:
        return (
            f"{_WITHOUT_EVIDENCE_S} a default, as no accepted submission could be timed".encode(),
            False,
        )
    slowest, name = max(times)
    seconds = (
        max(1, math.ceil(slowest * rule.multiplier / rule.resolution)) * rule.resolution
    )
    reason = f"inferred from {name} ({slowest:.2f} s, times {number(rule.multiplier)}, rounded up)"
    return f"{number(seconds)} {reason}".encode(errors="replace"), reliable
