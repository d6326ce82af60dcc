"""What the judge concluded."""

from typing import NamedTuple

from harness.model.facts import Transcript
from harness.model.problem import Problem, Submission
from harness.model.programs import Words
from harness.model.tests import CaseRef
from harness.model.verdict import Verdict


class Ruling(NamedTuple):
    """A verdict with its reason. A jury program's own ruling is AC, WA or JE."""

    verdict: Verdict
    message: str = ""
    score: float | None = None
    fraction: float | None = None
    jury_stderr: str = ""
    line: int = 0  # of the output, where a comparison failed


class Evidence(NamedTuple):
    """What shows why a case failed. Every part is cut to a size that can be kept for all failures."""

    input: str = ""
    expected: str = ""
    output: str = ""
    stderr: str = ""
    jury_stderr: str = ""
    transcripts: tuple[Transcript, ...] = ()  # one for each pass
    explicit_input: str = ""  # the interactor's spelling-out of the input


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
    unchecked: bool = False  # it ran cleanly, and so is AC, but there is no answer to hold its output to
    kept: str = ""  # a folder with its whole files, for --keep


class GroupScore(NamedTuple):
    """What a submission earned in one group."""

    name: str
    verdict: Verdict
    score: float
    maximum: float | None


class Trial(NamedTuple):
    """One solution on one problem."""

    submission: Submission
    verdict: Verdict
    message: str
    score: float | None  # None after a judge error, which is never a zero score
    max_score: float | None
    cases: tuple[tuple[CaseRef, CaseResult], ...] = ()
    groups: tuple[GroupScore, ...] = ()
    unexpected: str = ""  # how it missed its expectation
    finished: bool = True

    @property
    def judge_error(self) -> bool:
        return self.verdict is Verdict.JE or self.jury_failure is not None

    @property
    def jury_failure(self) -> tuple[CaseRef, CaseResult] | None:
        return next((pair for pair in self.cases if pair[1].verdict is Verdict.JE), None)

    @property
    def first_failure(self) -> tuple[CaseRef, CaseResult] | None:
        return next((pair for pair in self.cases if pair[1].verdict is not Verdict.AC), None)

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
        return (max(r.cpu_s for r in results), max(r.wall_s for r in results), max(r.memory_mb for r in results))


class Standings(NamedTuple):
    """Every submission's result on one problem."""

    problem: Problem
    trials: tuple[Trial, ...]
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
        missing = [f" Not active: {', '.join(names)} ({reason})." for reason, names in reasons.items()]
        return f"Protections: {', '.join(self.active) or 'none'}." + "".join(missing)


class Report(NamedTuple):
    """All that one `run` or `check` found."""

    standings: tuple[Standings, ...]
    protections: Protections
    interrupted: bool = False

    @property
    def trials(self) -> list[Trial]:
        return [trial for standings in self.standings for trial in standings.trials]
