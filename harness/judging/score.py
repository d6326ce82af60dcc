"""Gives a submission its verdict and score, running the package's grader if any."""

from collections.abc import Sequence

from harness import files
from harness.errors import JudgeError
from harness.judging.controls import with_controls
from harness.judging.session import Session
from harness.judging.tools import run_tool
from harness.model.problem import Expectation, Problem
from harness.model.results import ROUNDING, CaseResult, SubmissionResult
from harness.model.test_set import CaseRef, LegacyGrading, Points, TestSet
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.records import NamedTuple
from harness.rules import expectations, scoring
from harness.rules.compare import to_float
from harness.rules.scoring import Graded
from harness.text import quote

_PASS_FAIL_POINTS = 100
_GRADER_VERDICTS = (b"AC", b"WA", b"TLE", b"RE", b"MLE", b"OLE")

_CaseResults = tuple[tuple[CaseRef, CaseResult], ...]


def is_whole(problem: Problem, tests: TestSet) -> bool:
    """Whether a selection of a problem's tests has left no case out."""
    return tests is problem.tests or len(tests.refs()) == len(problem.tests.refs())


class Scorer:
    """Scores submissions on `tests`, which may be only a part of the problem's."""

    def __init__(self, session: Session, problem: Problem, tests: TestSet) -> None:
        self._session = session
        self._problem = problem
        self._tests = tests
        self.whole = is_whole(problem, tests)

    def conclude(self, result: SubmissionResult) -> SubmissionResult:
        """Fills in the verdict, the score and any missed expectation from the cases."""
        if result.jury_failure:
            result = with_controls(self._session, self._problem, result)
        first_failure = result.first_failure
        if first_failure:
            _, failure = first_failure
            result = result._replace(verdict=failure.verdict, message=failure.message)
        try:
            _require_several_secrets(result)
            result = self._with_score(result)
        except JudgeError as error:
            if self._session.interrupted:
                return result._replace(score=None, finished=False)
            return result._replace(verdict=Verdict.JE, message=str(error), score=None)

        expectation = result.submission.expectation
        if expectation is None or not result.finished:
            return result
        return result._replace(unexpected=self._how_missed(expectation, result))

    def max_score(self) -> float | None:
        """The most that a submission can earn, if there is a bound."""
        if not self._problem.scoring.scored:
            return _PASS_FAIL_POINTS
        groups = scoring.score_groups(
            self._tests.root, {}, self._run_grader, self.whole
        )
        return groups[-1].maximum

    def _with_score(self, result: SubmissionResult) -> SubmissionResult:
        by_name = {ref.name: case_result for ref, case_result in result.cases}
        groups = scoring.score_groups(
            self._tests.root, by_name, self._run_grader, self.whole
        )
        root = groups[-1]
        cases = self._with_points(result.cases)

        score = root.score
        max_score = root.maximum
        if not self._problem.scoring.scored:
            score = _pass_fail_score(root.verdict, cases)
            max_score = _PASS_FAIL_POINTS
        if result.verdict is Verdict.CE:
            score = 0  # a forgiving grader would give it points

        result = result._replace(
            score=None if result.judge_error else score,
            max_score=max_score,
            groups=tuple(groups),
            cases=cases,
        )
        return result._replace(partial=self._is_partial(result))

    def _with_points(self, cases: _CaseResults) -> _CaseResults:
        """The cases, each with what it earned in its group, if that gives points."""
        settings = self._problem.scoring
        groups = {group.name: group for group in self._tests.root.groups()}
        with_points = []
        for ref, result in cases:
            group = groups[ref.group]
            if settings.scored or isinstance(group.scoring, Points):
                scored = scoring.with_points(ref, group, result, settings.minimise)
                with_points.append((ref, scored))
            else:
                with_points.append((ref, result))
        return tuple(with_points)

    def _is_partial(self, result: SubmissionResult) -> bool:
        """Whether it failed no case, and yet lacks some of the points."""
        if self._problem.scoring.minimise or result.only_ran:
            return False
        if result.verdict is not Verdict.AC or not result.finished:
            return False
        if result.score is None or result.max_score is None:
            return False
        lacks_points = result.score < result.max_score - ROUNDING
        # A legacy package's maximum stays that of the whole set, whatever is selected.
        return lacks_points and (self.whole or result.costliest_partial is not None)

    def _how_missed(self, expectation: Expectation, result: SubmissionResult) -> str:
        ran_all_cases = self.whole
        if self._session.options.fail_fast and (
            expectation.requirements or expectation.partial
        ):
            # The cases that would have met a requirement may not have run.
            ran_all_cases = False
        root_rules = self._tests.root.scoring
        lowest = None
        if isinstance(root_rules, LegacyGrading):
            lowest = root_rules.lowest
        minimise = self._problem.scoring.minimise
        return expectations.describe_miss(
            expectation, result, ran_all_cases, minimise, lowest
        )

    def _run_grader(self, results: Sequence[Graded], flags: Sequence[str]) -> Graded:
        """Has a legacy package's own grader score one group."""
        source = self._problem.scoring.legacy_grader
        if self._session.interrupted or source is None:
            raise JudgeError("the grader did not run")
        grader = self._session.programs.jury_program(source)
        spawn = Spawn(grader, self._problem.limits.for_jury(), tuple(flags))
        (graded,) = self._session.executor.map([_GraderJob(spawn, tuple(results))])
        return graded


def _pass_fail_score(verdict: Verdict, cases: _CaseResults) -> float:
    """With no points of its own, a problem is worth its weakest accepted case."""
    if verdict is not Verdict.AC:
        return 0
    shares = [result.share for _, result in cases if result.verdict is Verdict.AC]
    return scoring.rounded(_PASS_FAIL_POINTS * min(shares, default=1))


def _require_several_secrets(result: SubmissionResult) -> None:
    """Raises JudgeError if an AC rests on repeated runs that were all the same.

    A jury program that is seeded from the clock, or by a constant, draws the same
    secret in run after run.
    """
    if result.verdict is not Verdict.AC or not result.finished:
        return
    dialogues = result.dialogue_digests
    if len(dialogues) > 1 and len(set(dialogues)) == 1:
        raise JudgeError(
            f"the {len(dialogues)} runs had only 1 distinct dialogue, "
            "so the same secret was tested each time.\n"
            "Seed the jury's program from the variable JUDGE_SEED, "
            "or from {seed} in its arguments."
        )


class _GraderJob(NamedTuple):
    """Runs a legacy grader, which gives a group its verdict and score."""

    spawn: Spawn
    results: tuple[Graded, ...]

    def run(self, worker: Worker) -> Graded:
        path = f"{worker.folder}/results"
        lines = [
            f"{verdict.kattis.replace('RE', 'RTE')} {score}\n".encode()
            for verdict, score in self.results
        ]
        files.write(path, lines)
        output = run_tool(worker, "grader", self.spawn, path).read()

        words = output.replace(b"RTE", b"RE").split()
        if len(words) == 2 and words[0] in _GRADER_VERDICTS:
            score = to_float(words[1])
            if score is not None:
                return Verdict(words[0].decode()), score
        raise JudgeError(
            f"the grader printed {quote(output)}, "
            "which is not a solution's verdict and score"
        )
