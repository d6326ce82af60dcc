"""Tells whether a new case catches anything that the others do not."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.errors import JudgeError
from harness.judging.schedule import judge
from harness.judging.score import Scorer
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.model.problem import Problem, Submission
from harness.model.results import CaseResult, ProblemResults, SubmissionResult
from harness.model.test_set import Points, TestSet
from harness.model.verdict import Verdict

_FULL = 1


class ResultChange(NamedTuple):
    """One contestant on the whole test set, without the case and with it."""

    before: SubmissionResult
    after: SubmissionResult
    is_catch: bool  # otherwise the case only changes the shares of a per-case group

    @property
    def breaks_expectation(self) -> bool:
        return bool(self.after.unexpected) and not self.before.unexpected


def changes(
    session: Session, problem: Problem, grown: TestSet, name: str, alone: ProblemResults
) -> list[ResultChange]:
    """`grown` has the case `name`, which `problem` lacks, and `alone` is how the contestants do on it."""
    holders = {ref.group for ref in grown.refs() if ref.name == name}
    judged = (
        submission_result
        for submission_result in alone.submission_results
        if submission_result.cases and not submission_result.judge_error
    )
    on_case = {
        submission_result.submission: min(
            (result for _, result in submission_result.cases), key=_rank
        )
        for submission_result in judged
    }
    beaten = [
        submission for submission, result in on_case.items() if _rank(result) < _FULL
    ]
    # Most contestants already fail each group that takes the case, which is quick to see.
    beside = _judged(
        session,
        problem,
        problem.tests.keeping(lambda ref: ref.group in holders),
        beaten,
    )
    least = _least_by_group(beside)
    caught = [
        s
        for s in beaten
        if any(
            _rank(on_case[s]) < least.get((s.name, group), _FULL) for group in holders
        )
    ]
    reshares = any(
        isinstance(group.scoring, Points)
        and group.scoring.mode == "sum"
        and group.name in holders
        for group in grown.groups()
    )
    affected = [
        s
        for s in on_case
        if s in caught or (reshares and s.expectation and s.expectation.requirements)
    ]
    olds = {
        submission_result.submission: submission_result
        for submission_result in _judged(session, problem, problem.tests, affected)
    }
    found = []
    for submission in affected:
        untried = SubmissionResult(
            submission=submission,
            verdict=Verdict.AC,
            message="",
            score=0,
            max_score=None,
        )
        before = olds.get(submission, untried)  # the problem may have had no case
        after = _rescored(
            session, problem._replace(tests=grown), before, name, on_case[submission]
        )
        newly_fails = before.verdict is Verdict.AC and after.verdict is not Verdict.AC
        is_worse = (
            newly_fails
            or (after.score or 0) < (before.score or 0)
            or after.partial > before.partial
        )
        change = ResultChange(before, after, is_catch=is_worse and submission in caught)
        if change.is_catch or change.breaks_expectation:
            found.append(change)
    return found


def _rank(result: CaseResult) -> float:
    """A failure is worse than an accepted output that earns nothing, since it fails the groups that need its own."""
    return result.share if result.verdict is Verdict.AC else -1


def _judged(
    session: Session,
    problem: Problem,
    tests: TestSet,
    submissions: Sequence[Submission],
) -> Sequence[SubmissionResult]:
    if not (tests.cases and submissions):
        return ()
    submission_results = judge(
        session, problem, tests, submissions, StopRule(skip_lost_groups=True)
    ).submission_results
    if session.interrupted:
        raise KeyboardInterrupt
    if broken := next(
        (
            submission_result
            for submission_result in submission_results
            if submission_result.judge_error
        ),
        None,
    ):
        raise JudgeError(
            f"the jury fails with {broken.submission.name} on another case"
        )
    return submission_results


def _least_by_group(
    submission_results: Sequence[SubmissionResult],
) -> dict[tuple[str, str], float]:
    """By contestant and group."""
    least: dict[tuple[str, str], float] = {}
    for submission_result in submission_results:
        for case, result in submission_result.cases:
            key = (submission_result.submission.name, case.group)
            least[key] = min(least.get(key, _FULL), _rank(result))
    return least


def _rescored(
    session: Session,
    problem: Problem,
    submission_result: SubmissionResult,
    name: str,
    result: CaseResult,
) -> SubmissionResult:
    """With one more result. Nothing runs again, so that noise in a solution is never put down to the case."""
    results = {case.name: each for case, each in submission_result.cases} | {
        name: result
    }
    cases = tuple(
        (ref, results[ref.name]) for ref in problem.tests.refs() if ref.name in results
    )
    return Scorer(session, problem, problem.tests).conclude(
        submission_result._replace(cases=cases)
    )
