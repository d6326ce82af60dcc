"""Tells whether a new test case catches anything that the others do not."""

from collections.abc import Iterator, Mapping, Sequence

from harness.errors import JudgeError
from harness.judging.collector import StopRule
from harness.judging.pipeline import judge_submissions
from harness.judging.score import Scorer
from harness.judging.session import Session
from harness.model.problem import Problem, Submission
from harness.model.results import CaseResult, ProblemResults, SubmissionResult
from harness.model.test_set import Points, TestSet
from harness.model.verdict import Verdict
from harness.records import NamedTuple

_FULL_RANK = 1
_LIKELY_CATCHERS = 25


class ResultChange(NamedTuple):
    """One contestant's result on the whole test set, without the case and with it."""

    before: SubmissionResult
    after: SubmissionResult
    is_catch: bool  # otherwise the case only changes the shares of a per-case group

    @property
    def breaks_expectation(self) -> bool:
        """Whether the case makes the contestant miss what its label says."""
        return bool(self.after.unexpected) and not self.before.unexpected


def result_changes(
    session: Session,
    problem: Problem,
    new_tests: TestSet,
    case_name: str,
    results_on_case: ProblemResults,
) -> list[ResultChange]:
    """Returns the contestants whose results a new case makes worse, or unexpected.

    `new_tests` is the problem's test set with that case added.
    """
    groups = {ref.group for ref in new_tests.refs() if ref.name == case_name}
    case_results = _worst_case_results(results_on_case)
    caught = _newly_caught(session, problem, groups, case_results)

    # A further case in a per-case group changes every score, and so may break a rule.
    changes_shares = any(
        isinstance(group.scoring, Points) and group.scoring.mode == "sum"
        for group in new_tests.groups()
        if group.name in groups
    )
    affected = [
        submission
        for submission in case_results
        if submission in caught or (changes_shares and _has_requirements(submission))
    ]
    old_results = _judge_all(session, problem, problem.tests, affected)

    new_problem = problem._replace(tests=new_tests)
    found = []
    for submission in affected:
        before = old_results.get(submission) or _result_on_no_cases(submission)
        after = _with_case_result(
            session, new_problem, before, case_name, case_results[submission]
        )
        is_catch = submission in caught and _is_worse(after, before)
        change = ResultChange(before, after, is_catch)
        if change.is_catch or change.breaks_expectation:
            found.append(change)
    return found


def _rank(result: CaseResult) -> float:
    """Orders results from worst to best.

    A failure is worse than an accepted output that earns nothing, since it also fails
    the groups that depend on its own.
    """
    if result.verdict is not Verdict.AC:
        return -1
    return result.share


def _worst_case_results(results: ProblemResults) -> dict[Submission, CaseResult]:
    worst = {}
    for result in results.submission_results:
        if result.cases and not result.judge_error:
            case_results = [case_result for _, case_result in result.cases]
            worst[result.submission] = min(case_results, key=_rank)
    return worst


def _newly_caught(
    session: Session,
    problem: Problem,
    groups: set[str],
    case_results: Mapping[Submission, CaseResult],
) -> list[Submission]:
    """Returns those that do worse on the new case than on the rest of some group.

    Most contestants already fail each group that takes the case, which is quick to see.
    """
    beaten = [
        submission
        for submission, result in case_results.items()
        if _rank(result) < _FULL_RANK
    ]
    neighbours = problem.tests.filtered(lambda ref: ref.group in groups)
    for tests in (*_likely_catchers(neighbours), neighbours):
        old_results = _judge_all(session, problem, tests, beaten)
        beaten = [
            submission
            for submission in beaten
            if _is_new_low(
                case_results[submission], old_results.get(submission), groups
            )
        ]
    return beaten


def _likely_catchers(tests: TestSet) -> Iterator[TestSet]:
    """Yields a few cases to try first, if there are many.

    They are one of each of the last entries in tests.yaml, where special cases tend to
    be added.
    """
    if len(tests.cases) <= _LIKELY_CATCHERS:
        return
    by_entry = {case.origin: name for name, case in tests.cases.items()}
    chosen = list(by_entry.values())[-_LIKELY_CATCHERS:]
    yield tests.filtered(lambda ref: ref.case in chosen)


def _is_new_low(
    new_result: CaseResult, old_result: SubmissionResult | None, groups: set[str]
) -> bool:
    worst_ranks: dict[str, float] = dict.fromkeys(groups, _FULL_RANK)
    if old_result:
        for ref, result in old_result.cases:
            worst_ranks[ref.group] = min(worst_ranks[ref.group], _rank(result))
    return any(_rank(new_result) < rank for rank in worst_ranks.values())


def _has_requirements(submission: Submission) -> bool:
    return bool(submission.expectation and submission.expectation.requirements)


def _judge_all(
    session: Session,
    problem: Problem,
    tests: TestSet,
    submissions: Sequence[Submission],
) -> dict[Submission, SubmissionResult]:
    if not tests.cases or not submissions:
        return {}
    stop_rule = StopRule(skip_lost_groups=True)
    results = judge_submissions(
        session, problem, tests, submissions, stop_rule
    ).submission_results
    if session.interrupted:
        raise KeyboardInterrupt
    for result in results:
        if result.judge_error:
            raise JudgeError(
                f"the jury fails with {result.submission.name} on another case"
            )
        # A later call, on more cases, need not run these again.
        by_case = {ref.case: case_result for ref, case_result in result.cases}
        session.earlier_results[problem.name, result.submission] = by_case
    return {result.submission: result for result in results}


def _result_on_no_cases(submission: Submission) -> SubmissionResult:
    return SubmissionResult(
        submission=submission, verdict=Verdict.AC, message="", score=0, max_score=None
    )


def _with_case_result(
    session: Session,
    problem: Problem,
    before: SubmissionResult,
    case_name: str,
    case_result: CaseResult,
) -> SubmissionResult:
    """Scores a submission again, with one more result.

    Nothing runs again, so that noise in a solution is never put down to the case.
    """
    results = {ref.name: result for ref, result in before.cases}
    results[case_name] = case_result
    cases = tuple(
        (ref, results[ref.name]) for ref in problem.tests.refs() if ref.name in results
    )
    scorer = Scorer(session, problem, problem.tests)
    return scorer.conclude(before._replace(cases=cases))


def _is_worse(after: SubmissionResult, before: SubmissionResult) -> bool:
    newly_fails = before.verdict is Verdict.AC and after.verdict is not Verdict.AC
    newly_partial = after.partial and not before.partial
    loses_points = (after.score or 0) < (before.score or 0)
    return newly_fails or newly_partial or loses_points
