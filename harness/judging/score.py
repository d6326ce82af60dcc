"""Gives a trial its verdict and score, running the package's grader if it has one."""

from collections.abc import Sequence
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.session import Session
from harness.judging.tools import run_tool
from harness.model.limits import Limits
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.model.results import ROUNDING, SubmissionResult
from harness.model.test_set import LegacyGrading, Points, TestSet
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.rules import expectations, scoring
from harness.rules.compare import to_float
from harness.rules.scoring import Graded
from harness.text import quote

_PASS_FAIL_POINTS = 100


class Scorer:
    def __init__(self, session: Session, problem: Problem, tests: TestSet) -> None:
        self._session, self._problem, self._tests = session, problem, tests
        self.whole = len(tests.refs()) == len(problem.tests.refs())

    def conclude(self, submission_result: SubmissionResult) -> SubmissionResult:
        if failure := submission_result.first_failure:
            submission_result = submission_result._replace(
                verdict=failure[1].verdict, message=failure[1].message
            )
        try:
            _require_several_secrets(submission_result)
            submission_result = self._scored(submission_result)
        except JudgeError as error:
            if not self._session.interrupted:
                return submission_result._replace(
                    verdict=Verdict.JE, message=str(error), score=None
                )
            return submission_result._replace(score=None, finished=False)
        expectation = submission_result.submission.expectation
        if expectation is None or not submission_result.finished:
            return submission_result
        # After --fail-fast, the cases that would have met a requirement may not have run.
        whole = self.whole and not (
            self._session.options.fail_fast
            and (expectation.requirements or expectation.partial)
        )
        top = self._tests.root.scoring
        lowest = top.lowest if isinstance(top, LegacyGrading) else None
        minimise = self._problem.scoring.minimise
        return submission_result._replace(
            unexpected=expectations.unexpected(
                expectation, submission_result, whole, minimise, lowest
            )
        )

    def _scored(self, submission_result: SubmissionResult) -> SubmissionResult:
        results = {case.name: result for case, result in submission_result.cases}
        groups = scoring.score_groups(
            self._tests.root, results, self._grade, self.whole
        )
        scored, minimise = self._problem.scoring.scored, self._problem.scoring.minimise
        holders = {group.name: group for group in self._tests.root.groups()}
        cases = []
        for case, result in submission_result.cases:
            holder = holders[case.group]
            has_points = scored or isinstance(holder.scoring, Points)
            cases.append(
                (
                    case,
                    scoring.with_points(case, holder, result, minimise)
                    if has_points
                    else result,
                )
            )
        score, maximum = groups[-1].score, groups[-1].maximum
        if not scored:
            # With no points of its own, a problem is worth as much as its weakest accepted case.
            least_share = min(
                (result.share for _, result in cases if result.verdict is Verdict.AC),
                default=1,
            )
            score = (
                scoring.rounded(_PASS_FAIL_POINTS * least_share)
                if groups[-1].verdict is Verdict.AC
                else 0
            )
            maximum = _PASS_FAIL_POINTS
        if (
            submission_result.verdict is Verdict.CE
        ):  # a forgiving grader would give it points
            score = 0
        submission_result = submission_result._replace(
            score=None if submission_result.judge_error else score,
            max_score=maximum,
            groups=tuple(groups),
            cases=tuple(cases),
        )
        return submission_result._replace(
            partial=not minimise and self._is_partial(submission_result)
        )

    def _is_partial(self, submission_result: SubmissionResult) -> bool:
        if submission_result.only_ran:
            return False
        if (
            submission_result.verdict is not Verdict.AC
            or not submission_result.finished
            or submission_result.score is None
            or submission_result.max_score is None
        ):
            return False
        # A legacy package's maximum stays that of the whole set, whatever is selected.
        return submission_result.score < submission_result.max_score - ROUNDING and (
            self.whole or submission_result.costliest_partial is not None
        )

    def _grade(
        self, results: Sequence[scoring.Graded], flags: Sequence[str]
    ) -> scoring.Graded:
        if self._session.interrupted or self._problem.scoring.legacy_grader is None:
            raise JudgeError("the grader did not run")
        pass

        return run_grader(
            self._session,
            self._problem.scoring.legacy_grader,
            self._problem.limits,
            results,
            flags,
        )


def _require_several_secrets(submission_result: SubmissionResult) -> None:
    """A program that is seeded from the clock, or by a constant, draws the same secret in run after run."""
    runs = submission_result.dialogues
    if (
        submission_result.verdict is Verdict.AC
        and submission_result.finished
        and len(runs) > 1
        and len(set(runs)) == 1
    ):
        raise JudgeError(
            f"the {len(runs)} runs had only 1 distinct dialogue, so the same secret was tested each time.\n"
            "Seed the jury's program from the variable JUDGE_SEED, or from {seed} in its arguments."
        )


# Runs the program with which a legacy package turns a group's results into its verdict and score.


def run_grader(
    session: Session,
    grader: Source,
    limits: Limits,
    results: Sequence[Graded],
    flags: Sequence[str],
) -> Graded:
    spawn = Spawn(
        session.programs.jury_program(grader), limits.for_jury(), tuple(flags)
    )
    return session.executor.map([_GraderJob(spawn, tuple(results))])[0]


class _GraderJob(NamedTuple):
    spawn: Spawn
    results: tuple[Graded, ...]

    def run(self, worker: Worker) -> Graded:
        path = f"{worker.folder}/results"
        lines = (
            f"{verdict.kattis.replace('RE', 'RTE')} {score}\n".encode()
            for verdict, score in self.results
        )
        files.write(path, lines)
        said = run_tool(worker, "grader", self.spawn, path).read()
        words = said.replace(b"RTE", b"RE").split()
        score = to_float(words[1]) if len(words) == 2 else None
        if score is None or words[0] not in (
            b"AC",
            b"WA",
            b"TLE",
            b"RE",
            b"MLE",
            b"OLE",
        ):
            raise JudgeError(
                f"the grader printed {quote(said)}, which is not a solution's verdict and score"
            )
        return Verdict(words[0].decode()), score
