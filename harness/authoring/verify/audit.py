"""Verifies a problem: its inputs, generators, jury programs and contestants."""

from collections.abc import Iterator, Mapping, Sequence

from harness.authoring.verify import flakiness, inputs, jury, time_margins
from harness.authoring.verify.answers import check_answers
from harness.authoring.verify.findings import Audit, Finding, ok_or_failed
from harness.errors import UsageError
from harness.judging.cases import prepare_cases
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Program
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.test_set import Points
from harness.model.verdict import Verdict
from harness.rules.failure_rate import describe, rate_of_submission
from harness.text import plural

MAX_TIMEOUTS = 3


def audit(session: Session, problem: Problem) -> Audit:
    """Runs every check on a problem, and returns the findings."""
    cases = list(problem.tests.cases.values())
    if not cases:
        raise UsageError(f"nothing to verify: {problem.name} has no cases")
    session.progress.stage(f"{problem.name}: auditing {plural(len(cases), 'case')}")

    findings = list(inputs.check_validity(session, problem, cases))
    has_failed = any(found.level in ("failed", "judge error") for found in findings)
    # Only a package has its cases' files although they are invalid.
    if has_failed and not isinstance(problem.origin, PackageOrigin):
        return Audit(problem, tuple(findings))

    case_files = prepare_cases(session, problem, cases)
    findings.append(inputs.check_distinct(problem, case_files))
    findings += inputs.check_generators_repeat(session, problem, cases, case_files)
    findings += inputs.check_valid_examples(session, problem)
    findings += jury.check_checker_tests(session, problem)
    findings += _check_empty_groups(problem)

    of_contestants = _audit_contestants(session, problem, case_files)
    return of_contestants._replace(findings=(*findings, *of_contestants.findings))


def _audit_contestants(
    session: Session, problem: Problem, case_files: Mapping[str, CaseFiles]
) -> Audit:
    """Runs the checks that need the contestants' results."""
    limit_is_inferred = bool(problem.inference)
    problem = with_time_limit(session, problem)
    judged = _judge_contestants(session, problem)
    results = judged.submission_results
    accepted = [result for result in results if result.submission.is_accepted]
    wrong = [result for result in results if not result.submission.is_accepted]

    solution = _build_passing_solution(session, accepted)
    rejection = jury.check_rejects_wrong_output(session, problem, case_files, solution)
    findings = [
        _check_accepted(problem, accepted),
        *flakiness.check_accepted_runs(accepted),
        *check_answers(session, problem, case_files, results),
        *time_margins.check_fast_enough(problem, results, limit_is_inferred),
        rejection,
        *_check_judge_errors(results),
        *_check_wrong(wrong),
        *flakiness.check_caught_every_time(wrong),
        *_check_skipped(judged.skipped),
        *time_margins.check_slow_enough(session, problem, wrong),
    ]
    catches = [
        (result.submission.name, _catching_cases(result))
        for result in wrong
        if result.cases
    ]
    return Audit(problem, tuple(findings), tuple(catches))


def _judge_contestants(session: Session, problem: Problem) -> ProblemResults:
    """Without --repeat, only the accepted solutions may run a case more than once."""
    repeat = session.options.repeat
    stop_rule = StopRule(timeouts=MAX_TIMEOUTS).repeating(repeat or 1, problem)
    judged = judge_submissions(
        session, problem, problem.tests, problem.submissions, stop_rule
    )
    if session.interrupted:
        raise KeyboardInterrupt
    if repeat:
        return judged

    results = []
    for result in judged.submission_results:
        if result.submission.is_accepted:
            results.append(
                flakiness.with_enough_runs(session, problem, stop_rule, result)
            )
        else:
            results.append(result)
    return judged._replace(submission_results=tuple(results))


def _build_passing_solution(
    session: Session, accepted: Sequence[SubmissionResult]
) -> Program | None:
    sources = [result.submission.source for result in accepted if result.passed]
    for built in session.programs.build(sources):
        if isinstance(built, Program):
            return built
    return None


def _check_empty_groups(problem: Problem) -> Iterator[Finding]:
    """A group with no case is left out of every score, and of the maximum."""
    empty = []
    for group in problem.tests.root.groups():
        has_points = isinstance(group.scoring, Points) and group.scoring.maximum
        if group.name and has_points and not group.members:
            empty.append(group.name)
    if empty:
        yield Finding("warning", "no case earns the points of these groups", empty)


def _check_accepted(problem: Problem, accepted: Sequence[SubmissionResult]) -> Finding:
    if not accepted:
        return Finding("failed", "no accepted solution was judged")
    failing = [result for result in accepted if not result.passed]
    if not failing:
        return Finding("ok", f"the accepted solutions agree ({len(accepted)} judged)")
    outcomes = dict.fromkeys(_how_it_fails(result) for result in failing)
    details = [_describe(result) + _how_often(result) for result in failing]
    if problem.tools.reference_by_default:
        details += problem.notes
    text = f"some accepted solutions {' or '.join(outcomes)}"
    return Finding("failed", text, details)


def _how_it_fails(result: SubmissionResult) -> str:
    if result.judge_error:
        return "meet a judge error"
    if result.verdict is not Verdict.AC:
        return f"get {result.verdict}"
    if result.partial:
        return "lose points"
    return "miss what is expected of them"


def _how_often(result: SubmissionResult) -> str:
    rate = rate_of_submission(result)
    if rate is None or not rate.failures:
        return ""
    return f"\nIt {describe(rate)}."


def _check_judge_errors(results: Sequence[SubmissionResult]) -> Iterator[Finding]:
    broken = [result for result in results if result.judge_error]
    if not broken:
        return
    details = [_describe(result) for result in broken]
    # One traceback is enough.
    if broken[0].jury_failure:
        _, case_result = broken[0].jury_failure
        if case_result.evidence:
            details[0] = f"{details[0]}\n{case_result.evidence.jury_stderr}".strip()
    yield Finding("judge error", "the jury failed", details)


def _check_wrong(wrong: Sequence[SubmissionResult]) -> Iterator[Finding]:
    if not wrong:
        yield Finding("warning", "there is no wrong contestant to test the cases with")
        return
    yield ok_or_failed(
        [_describe(result) for result in wrong if result.unexpected],
        ok=f"every wrong contestant is caught ({len(wrong)} judged)",
        failed="some contestants are not caught as expected",
    )
    barely_caught = []
    for result in wrong:
        cases = _catching_cases(result)
        if len(cases) == 1:
            barely_caught.append(f"{result.submission.name}: {cases[0]}")
    if barely_caught:
        yield Finding("warning", "only one case catches each of these", barely_caught)


def _check_skipped(skipped: Sequence[tuple[str, str]]) -> Iterator[Finding]:
    if skipped:
        details = [f"{name}: {reason}" for name, reason in skipped]
        yield Finding("warning", "some contestants were skipped", details)


def _catching_cases(result: SubmissionResult) -> tuple[str, ...]:
    """Returns the cases that it fails, or loses points on."""
    return tuple(
        ref.name
        for ref, case_result in result.distinct_cases
        if case_result.share < 1 and case_result.verdict is not Verdict.JE
    )


def _describe(result: SubmissionResult) -> str:
    """Says in one line how a contestant missed its expectation."""
    text = f"{result.submission.name}: {result.unexpected or 'judge error'}"
    expectation = result.submission.expectation
    has_requirements = expectation and expectation.requirements
    if has_requirements and result.unexpected and not result.judge_error:
        return text  # its first failure may be one that is meant

    message = result.message
    failure = result.jury_failure or result.first_failure
    if failure:
        ref, case_result = failure
        text += f" on {ref.name}"
        message = case_result.message
    first_line = message.partition("\n")[0]
    if first_line:
        text += f": {first_line}"
    return text
