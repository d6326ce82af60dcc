"""Audits a problem: its inputs, generators, jury programs and contestants."""

from collections.abc import Iterator, Sequence

from harness.authoring.verify import jury
from harness.authoring.verify.cases import (
    answers_hold,
    distinctness,
    repeatability,
    validity,
)
from harness.authoring.verify.findings import Audit, Finding, finding
from harness.authoring.verify.jury import probe_jury, self_tests
from harness.errors import UsageError
from harness.judging import cases as inputs
from harness.judging.schedule import judge
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.time_limit import with_time_limit
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Program
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.task_types import CommunicationTask, InteractiveTask
from harness.model.test_set import Points
from harness.model.verdict import Verdict
from harness.text import plural

TIMEOUTS_AWAITED = 3


def catchers(submission_result: SubmissionResult) -> tuple[str, ...]:
    """The cases that it fails, or loses points on."""
    return tuple(
        case.name
        for case, r in submission_result.distinct_cases
        if r.share < 1 and r.verdict is not Verdict.JE
    )


def audit(session: Session, problem: Problem) -> Audit:
    cases = list(problem.tests.cases.values())
    if not cases:
        raise UsageError(f"nothing to verify: {problem.name} has no cases")
    session.progress.stage(f"{problem.name}: auditing {plural(len(cases), 'case')}")
    findings = list(validity(session, problem, cases))
    if not isinstance(problem.origin, PackageOrigin) and any(
        each.level in ("failed", "judge error") for each in findings
    ):
        return Audit(problem, tuple(findings))
    ready = inputs.prepare(session, problem, cases)
    findings += [
        distinctness(problem, ready),
        *repeatability(session, problem, cases, ready),
    ]
    findings += [*self_tests(session, problem), *_idle_groups(problem)]
    inferred, problem = bool(problem.inference), with_time_limit(session, problem)
    problem_results = judge(
        session,
        problem,
        problem.tests,
        problem.submissions,
        StopRule(timeouts=TIMEOUTS_AWAITED),
    )
    if session.interrupted:
        raise KeyboardInterrupt
    right = [
        submission_result
        for submission_result in problem_results.submission_results
        if submission_result.submission.name.startswith("accepted/")
    ]
    wrong = [
        submission_result
        for submission_result in problem_results.submission_results
        if submission_result not in right
    ]
    built = [
        p
        for p in session.build(t.submission.source for t in right if t.passed)
        if isinstance(p, Program)
    ]
    role = _role(problem)
    tried, faults = probe_jury(session, problem, ready, built[0] if built else None)
    findings += [
        _accepted(problem, right),
        *answers_hold(session, problem, ready, problem_results.submission_results),
        *jury.below_limit(problem, problem_results.submission_results, inferred),
        finding(
            f"the {role} rejects {tried} empty, cut and junk outputs",
            f"the {role} mishandles wrong output",
            faults,
        ),
        *_wrong(problem_results, wrong),
        *jury.above_limit(session, problem, wrong),
    ]
    return Audit(
        problem,
        tuple(findings),
        tuple((t.submission.name, catchers(t)) for t in wrong if t.cases),
    )


def _idle_groups(problem: Problem) -> Iterator[Finding]:
    """A group with no case is left out of every score, and of the maximum."""
    groups = (
        group
        for group in problem.tests.root.groups()
        if group.name and not group.members
    )
    if idle := [
        group.name
        for group in groups
        if isinstance(group.scoring, Points) and group.scoring.maximum
    ]:
        yield Finding("warning", "no case earns the points of these groups", idle)


def _role(problem: Problem) -> str:
    if isinstance(problem.task_type, InteractiveTask):
        return "interactor"
    if isinstance(problem.task_type, CommunicationTask):
        return "manager"
    return "checker" if problem.task_type.checkers else "comparison"


def _describe(submission_result: SubmissionResult, with_traceback: bool = False) -> str:
    expectation = submission_result.submission.expectation
    if (
        submission_result.unexpected
        and not submission_result.judge_error
        and expectation
        and expectation.requirements
    ):
        return f"{submission_result.submission.name}: {submission_result.unexpected}"  # its first failure may be one that is meant
    failure = submission_result.jury_failure or submission_result.first_failure
    headline = (failure[1].message if failure else submission_result.message).partition(
        "\n"
    )[0]
    where = f" on {failure[0].name}" if failure else ""
    text = (
        f"{submission_result.submission.name}: {submission_result.unexpected or 'judge error'}{where}"
        + f": {headline}" * bool(headline)
    )
    evidence = (
        submission_result.jury_failure[1].evidence
        if submission_result.jury_failure
        else None
    )
    return (
        f"{text}\n{evidence.jury_stderr}".strip()
        if evidence and with_traceback
        else text
    )


def _accepted(
    problem: Problem, submission_results: Sequence[SubmissionResult]
) -> Finding:
    if not submission_results:
        return Finding("failed", "no accepted solution was judged")
    faults = [
        _describe(submission_result)
        for submission_result in submission_results
        if not submission_result.passed
    ]
    if faults and problem.tools.reference_by_default:
        faults += problem.notes
    return finding(
        f"the accepted solutions agree ({len(submission_results)} judged)",
        "the accepted solutions disagree",
        faults,
    )


def _wrong(
    problem_results: ProblemResults, submission_results: Sequence[SubmissionResult]
) -> Iterator[Finding]:
    broken = [
        submission_result
        for submission_result in problem_results.submission_results
        if submission_result.judge_error
    ]
    if errors := [
        _describe(submission_result, with_traceback=submission_result is broken[0])
        for submission_result in broken
    ]:
        yield Finding("judge error", "the jury failed", errors)
    if submission_results:
        faults = [
            _describe(submission_result)
            for submission_result in submission_results
            if submission_result.unexpected
        ]
        yield finding(
            f"every wrong contestant is caught ({len(submission_results)} judged)",
            "some contestants are not caught as expected",
            faults,
        )
    else:
        yield Finding("warning", "there is no wrong contestant to test the cases with")
    if lone := [
        f"{t.submission.name}: {catchers(t)[0]}"
        for t in submission_results
        if len(catchers(t)) == 1
    ]:
        yield Finding("warning", "only one case catches each of these", lone)
    if problem_results.skipped:
        yield Finding(
            "warning",
            "some contestants were skipped",
            [f"{name}: {why}" for name, why in problem_results.skipped],
        )
