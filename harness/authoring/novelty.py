"""Tells whether a new case catches anything that the others do not."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.errors import JudgeError
from harness.judging.schedule import judge
from harness.judging.score import Scorer
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.model.problem import Problem, Submission
from harness.model.results import CaseResult, Standings, Trial
from harness.model.test_set import Points, TestSet
from harness.model.verdict import Verdict

_FULL = 1


class Change(NamedTuple):
    """One contestant on the whole test set, without the case and with it."""

    before: Trial
    after: Trial
    is_catch: bool  # otherwise the case only changes the shares of a per-case group

    @property
    def breaks_expectation(self) -> bool:
        return bool(self.after.unexpected) and not self.before.unexpected


def changes(session: Session, problem: Problem, grown: TestSet, name: str, alone: Standings) -> list[Change]:
    """`grown` has the case `name`, which `problem` lacks, and `alone` is how the contestants do on it."""
    holders = {ref.group for ref in grown.refs() if ref.name == name}
    judged = (trial for trial in alone.trials if trial.cases and not trial.judge_error)
    on_case = {trial.submission: min((result for _, result in trial.cases), key=_rank) for trial in judged}
    beaten = [submission for submission, result in on_case.items() if _rank(result) < _FULL]
    # Most contestants already fail each group that takes the case, which is quick to see.
    beside = _judged(session, problem, problem.tests.keeping(lambda ref: ref.group in holders), beaten)
    least = _least_by_group(beside)
    caught = [s for s in beaten if any(_rank(on_case[s]) < least.get((s.name, group), _FULL) for group in holders)]
    reshares = any(
        isinstance(group.scoring, Points) and group.scoring.mode == "sum" and group.name in holders
        for group in grown.groups()
    )
    affected = [s for s in on_case if s in caught or (reshares and s.expectation and s.expectation.requirements)]
    olds = {trial.submission: trial for trial in _judged(session, problem, problem.tests, affected)}
    found = []
    for submission in affected:
        untried = Trial(submission=submission, verdict=Verdict.AC, message="", score=0, max_score=None)
        before = olds.get(submission, untried)  # the problem may have had no case
        after = _rescored(session, problem._replace(tests=grown), before, name, on_case[submission])
        newly_fails = before.verdict is Verdict.AC and after.verdict is not Verdict.AC
        is_worse = newly_fails or (after.score or 0) < (before.score or 0) or after.partial > before.partial
        change = Change(before, after, is_catch=is_worse and submission in caught)
        if change.is_catch or change.breaks_expectation:
            found.append(change)
    return found


def _rank(result: CaseResult) -> float:
    """A failure is worse than an accepted output that earns nothing, since it fails the groups that need its own."""
    return result.share if result.verdict is Verdict.AC else -1


def _judged(session: Session, problem: Problem, tests: TestSet, submissions: Sequence[Submission]) -> Sequence[Trial]:
    if not (tests.cases and submissions):
        return ()
    trials = judge(session, problem, tests, submissions, StopRule(skip_lost_groups=True)).trials
    if session.interrupted:
        raise KeyboardInterrupt
    if broken := next((trial for trial in trials if trial.judge_error), None):
        raise JudgeError(f"the jury fails with {broken.submission.name} on another case")
    return trials


def _least_by_group(trials: Sequence[Trial]) -> dict[tuple[str, str], float]:
    """By contestant and group."""
    least: dict[tuple[str, str], float] = {}
    for trial in trials:
        for case, result in trial.cases:
            key = (trial.submission.name, case.group)
            least[key] = min(least.get(key, _FULL), _rank(result))
    return least


def _rescored(session: Session, problem: Problem, trial: Trial, name: str, result: CaseResult) -> Trial:
    """With one more result. Nothing runs again, so that noise in a solution is never put down to the case."""
    results = {case.name: each for case, each in trial.cases} | {name: result}
    cases = tuple((ref, results[ref.name]) for ref in problem.tests.refs() if ref.name in results)
    return Scorer(session, problem, problem.tests).conclude(trial._replace(cases=cases))
