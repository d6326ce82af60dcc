"""What the judge concluded."""

from typing import NamedTuple

from harness.model.facts import Transcript
from harness.model.problem import Problem, Submission
from harness.model.programs import Words
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict

ROUNDING = 1e-6  # scores that differ by no more are the same


class Difference(NamedTuple):
    """Where an output first departs from the answer, as an offset into each."""

    output: int
    answer: int


class Ruling(NamedTuple):
    """A verdict with its reason. A jury program's own ruling is AC, WA or JE."""

    verdict: Verdict
    message: str = ""
    score: float | None = None
    fraction: float | None = None
    jury_stderr: str = ""
    difference: Difference | None = None  # in bytes, if a comparison failed


class Evidence(NamedTuple):
    """What shows why a case failed. Every part is cut to a size that can be kept for all failures."""

    input: str = ""
    expected: str = ""
    output: str = ""
    stderr: str = ""
    jury_stderr: str = ""
    transcripts: tuple[Transcript, ...] = ()  # one for each pass
    explicit_input: str = ""  # the interactor's spelling-out of the input
    difference: Difference | None = None  # in characters of `output` and `expected`


class CaseResult(NamedTuple):
    """One submission on one case."""

    verdict: Verdict
    message: str = ""
    cpu_s: float = 0
    wall_s: float = 0
    memory_mb: float = 0
    score: float | None = None
    fraction: float | None = None
    evidence: Evidence | None = None
    phrases: Words = ()  # those of the problem's `message:` rules that the jury's whole message holds
    warning: str = ""  # of what did not decide the verdict, such as undefined behaviour
    unchecked: bool = (
        False  # it ran cleanly, and so is AC, but nothing says that its output is right
    )
    unconfirmed: bool = False  # it is unchecked although a testing tool saw it, which may have meant to reject it
    dialogue: str = (
        ""  # a digest of what was said, if the case only repeats a jury program
    )
    kept: str = ""  # a folder with its whole files, for --keep
    # `score` and `fraction` are what the jury reported. These are what that is worth in one group, once it is scored.
    points: float | None = None
    max_points: float | None = None
    worker: str = ""  # of a cluster
    machine_fault: bool = (
        False  # it is a judge error that the machine caused, as a full disk does
    )

    @property
    def share(self) -> float:
        """How much of its points it earned, from 0 to 1. A score with no known maximum counts as full."""
        if self.verdict is not Verdict.AC:
            return 0
        if self.score is not None and self.max_points:
            return (
                self.score / self.max_points
                if self.score < self.max_points - ROUNDING
                else 1
            )
        return 1 if self.fraction is None else self.fraction

    @property
    def partial(self) -> bool:
        return self.verdict is Verdict.AC and self.share < 1


class GroupScore(NamedTuple):
    """What a submission earned in one group."""

    name: str
    verdict: Verdict
    score: float
    maximum: float | None
    blocked_by: Words = ()  # the failed groups that it needs, for which it scores nothing


class SubmissionResult(NamedTuple):
    """One solution on one problem."""

    submission: Submission
    verdict: Verdict
    message: str
    score: float | None  # None after a judge error, which is never a zero score
    max_score: float | None
    cases: tuple[
        tuple[CaseRef, CaseResult], ...
    ] = ()  # a case is here once for each group that holds it
    groups: tuple[GroupScore, ...] = ()
    unexpected: str = ""  # how it missed its expectation
    finished: bool = True
    partial: bool = False  # no case failed, and yet it lacks some of the points
    worker: str = ""  # of a cluster: the one that ran its first failure, or else its first case, or its build

    @property
    def distinct_cases(self) -> list[tuple[CaseRef, CaseResult]]:
        """Each name once: in the first group that holds it, unless the jury is at fault in another."""
        found: dict[str, tuple[CaseRef, CaseResult]] = {}
        for case, result in self.cases:
            _, first = found.setdefault(case.name, (case, result))
            if result.verdict is Verdict.JE and first.verdict is not Verdict.JE:
                found[case.name] = case, result
        return list(found.values())

    @property
    def costliest_partial(self) -> tuple[CaseRef, CaseResult] | None:
        """Of the cases that were accepted for a part of their points, the one that lost most."""
        partial = (pair for pair in self.cases if pair[1].partial)

        def loss(pair: tuple[CaseRef, CaseResult]) -> tuple[float, float]:
            lost_share = 1 - pair[1].share
            return lost_share * (pair[1].max_points or 0), lost_share

        return max(partial, key=loss, default=None)

    @property
    def only_ran(self) -> bool:
        """It failed nothing, and yet has earned no verdict. An input with no answer counts neither way."""
        results = [result for _, result in self.cases]
        if self.verdict is not Verdict.AC or not results:
            return False
        return all(result.unchecked for result in results) or any(
            result.unconfirmed for result in results
        )

    @property
    def dialogues(self) -> list[str]:
        """The digests of its repeated runs."""
        return [result.dialogue for _, result in self.cases if result.dialogue]

    @property
    def judge_error(self) -> bool:
        return self.verdict is Verdict.JE or self.jury_failure is not None

    @property
    def jury_failure(self) -> tuple[CaseRef, CaseResult] | None:
        return next(
            (pair for pair in self.cases if pair[1].verdict is Verdict.JE), None
        )

    @property
    def first_failure(self) -> tuple[CaseRef, CaseResult] | None:
        return next(
            (pair for pair in self.cases if pair[1].verdict is not Verdict.AC), None
        )

    @property
    def as_expected(self) -> bool | None:
        if self.submission.expectation is None or not self.finished:
            return None
        return not self.unexpected and not self.judge_error

    @property
    def passed(self) -> bool:
        if self.submission.expectation is None:
            return self.verdict is Verdict.AC
        return bool(self.as_expected)

    @property
    def peak(self) -> tuple[float, float, float]:
        """The most CPU time, wall time and memory that any case took."""
        results = [result for _, result in self.cases] or [CaseResult(self.verdict)]
        return (
            max(r.cpu_s for r in results),
            max(r.wall_s for r in results),
            max(r.memory_mb for r in results),
        )


class ProblemResults(NamedTuple):
    """Every submission's result on one problem."""

    problem: Problem
    submission_results: tuple[SubmissionResult, ...]
    skipped: tuple[tuple[str, str], ...] = ()  # solution and reason
    whole: bool = True  # no case was left out by a selection


class Protections(NamedTuple):
    """What was in force while solutions ran."""

    active: tuple[str, ...]
    lacking: tuple[tuple[str, str], ...]  # protection and reason

    def __str__(self) -> str:
        reasons: dict[str, list[str]] = {}
        for name, reason in self.lacking:
            reasons.setdefault(reason, []).append(name)
        missing = [
            f" Not active: {', '.join(names)} ({reason})."
            for reason, names in reasons.items()
        ]
        return f"Protections: {', '.join(self.active) or 'none'}." + "".join(missing)


class Report(NamedTuple):
    """All that one `run` or `check` found."""

    problem_results: tuple[ProblemResults, ...]
    protections: Protections
    interrupted: bool = False

    @property
    def submission_results(self) -> list[SubmissionResult]:
        return [
            submission_result
            for problem_results in self.problem_results
            for submission_result in problem_results.submission_results
        ]
