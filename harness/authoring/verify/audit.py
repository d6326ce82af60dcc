"""Verifies a problem: its inputs, generators, jury programs and contestants."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from harness.authoring.verify import (
    bounds,
    dialogues,
    flakiness,
    inputs,
    jury,
    time_margins,
    validators,
)
from harness.authoring.verify.answers import check_answers
from harness.authoring.verify.findings import MAX_TIMEOUTS, Audit, Finding, ok_or_failed
from harness.authoring.verify.testing_tool import check_testing_tool
from harness.authoring.verify.unused_files import check_unused_files
from harness.errors import UsageError
from harness.judging.collector import StopRule
from harness.judging.evaluate import CaseFiles
from harness.judging.pipeline import judge_submissions
from harness.judging.session import Session
from harness.judging.time_limit import with_time_limit
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.test_set import Points
from harness.model.verdict import Verdict
from harness.rules.failure_rate import describe, rate_of_submission
from harness.store.digests import file_digest
from harness.text import plural


def audit(session: Session, problem: Problem) -> Audit:
    """Runs every check on a problem, and returns the findings."""
    if not problem.tests.cases:
        raise UsageError(f"nothing to verify: {problem.name} has no cases")
    count = plural(len(problem.tests.cases), "case")
    session.progress.stage(f"{problem.name}: auditing {count}")

    tools = inputs.runnable_tools(session, problem)
    validity, case_files = inputs.prepare_inputs(session, problem, tools)
    findings = _named(
        valid_inputs=validity,
        validator_tests=[
            *validators.check_invalid_examples(session, problem, tools),
            *validators.check_valid_examples(session, problem, tools),
        ],
        unused_files=check_unused_files(session, problem),
    )
    if case_files is None:
        return Audit(problem, findings)

    session.progress.status(f"{problem.name}: trying the validators")
    digests = {name: file_digest(paths.input) for name, paths in case_files.items()}
    measured = bounds.measure_bounds(session, problem, tools, case_files, digests)
    unreached = bounds.unreached_bounds(problem.tests, measured.by_group)
    findings += _named(
        spoilt_inputs=validators.check_spoilt_copies(
            session, problem, tools, case_files
        ),
        bounds=bounds.check_bounds(measured, unreached),
        distinct_inputs=[inputs.check_distinct(problem, digests)],
        generators=inputs.check_generators_repeat(
            session, problem, case_files, digests
        ),
        checker_tests=jury.check_checker_tests(session, problem),
        groups=_check_empty_groups(problem),
    )

    of_contestants = _audit_contestants(session, problem, case_files)
    return of_contestants._replace(
        findings=findings + of_contestants.findings, unreached_bounds=tuple(unreached)
    )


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
    gap = time_margins.measure_gap(session, problem, case_files, results)
    findings = _named(
        accepted=[_check_accepted(problem, accepted)],
        flakiness=flakiness.check_accepted_runs(accepted),
        answers=check_answers(session, problem, case_files, results),
        wrong_outputs=[
            jury.check_rejects_wrong_output(session, problem, case_files, solution)
        ],
        dialogues=dialogues.check_dialogues(session, problem, case_files),
        testing_tool=check_testing_tool(session, problem, case_files, accepted),
        judge_errors=_check_judge_errors(results),
        wrong_contestants=[
            *_check_wrong(wrong),
            *flakiness.check_caught_every_time(wrong),
        ],
        skipped=_check_skipped(judged.skipped),
        time_limit=time_margins.check_time_limit(problem, gap, limit_is_inferred),
    )
    catches = [
        (result.submission.name, _catching_cases(result))
        for result in wrong
        if result.cases
    ]
    return Audit(problem, findings, tuple(catches), time_gap=gap)


def _named(**checks: Iterable[Finding]) -> tuple[Finding, ...]:
    """Returns the findings of several checks, each with the name that reports show."""
    return tuple(
        finding._replace(check=name)
        for name, findings in checks.items()
        for finding in findings
    )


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
