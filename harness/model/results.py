"""What the judge concluded, from one case up to a whole command."""

from enum import StrEnum
from typing import TYPE_CHECKING

from harness.model.facts import Transcript
from harness.model.programs import Strings
from harness.model.verdict import Verdict
from harness.records import NamedTuple

# An exported adapter imports this module on every case, and has no use for these.
if TYPE_CHECKING:
    from harness.model.problem import Problem, Submission
    from harness.model.test_set import CaseRef

ROUNDING = 1e-6  # scores that differ by no more are the same


class Difference(NamedTuple):
    """Where an output first departs from the answer, as an offset into each."""

    output: int
    answer: int


class Ruling(NamedTuple):
    """A verdict with its reason. A jury program's own ruling is AC, WA or JE."""

    verdict: Verdict
    message: str = ""
    score: float | None = None  # the points that a jury program gave
    fraction: float | None = None  # or else the part of the points, from 0 to 1
    jury_stderr: str = ""
    difference: Difference | None = None  # in bytes, if a comparison failed


class Evidence(NamedTuple):
    """What shows why a case failed.

    Every part is cut to a size that can be kept for all failures.
    """

    input: str = ""
    expected: str = ""
    output: str = ""
    stderr: str = ""
    jury_stderr: str = ""
    transcripts: tuple[Transcript, ...] = ()  # one for each pass
    explicit_input: str = ""  # the input as the interactor spelled it out
    difference: Difference | None = None  # in characters of `output` and `expected`
    # Whether each of the first three texts is only a part of the whole.
    input_is_cut: bool = False
    expected_is_cut: bool = False
    output_is_cut: bool = False


class Control(StrEnum):
    """What a jury that failed on a solution's output is then tried on, in its place."""

    ANSWER = "answer"  # the jury's own, which it must accept
    SOLUTION = "solution"  # the jury's own, which it must accept
    EMPTY_OUTPUT = "empty output"  # which it must reject


class CaseResult(NamedTuple):
    """The result of one submission on one test case."""

    verdict: Verdict
    message: str = ""
    cpu_s: float = 0
    wall_s: float = 0
    memory_mb: float = 0
    score: float | None = None  # as the jury reported it; see `Ruling`
    fraction: float | None = None
    evidence: Evidence | None = None
    # Which texts of the problem's `message:` rules the jury's whole message holds.
    matched_messages: Strings = ()
    warning: str = ""  # of what did not decide the verdict, such as undefined behaviour
    # It ran cleanly, and so is AC, but nothing says that its output is right.
    unchecked: bool = False
    # It is unchecked although a testing tool saw it, which may have meant to reject it.
    unconfirmed: bool = False
    dialogue_digest: str = ""  # a digest of the dialogue, if the case is a repeated run
    kept_folder: str = ""  # a folder with its whole files, for --keep
    # What `score` or `fraction` is worth in one group, once that is scored.
    points: float | None = None
    max_points: float | None = None
    worker: str = ""  # of a cluster
    machine_fault: bool = False  # it is a JE that the machine caused, as by a full disk
    # Under --repeat this is the worst of a case's runs. Without it, these stay 0.
    runs: int = 0
    failed_runs: int = 0
    scores_differ: bool = False  # among the runs that passed
    jury_handles: Control | None = None  # after a JE: what the jury does not fail on

    @property
    def share(self) -> float:
        """How much of its points it earned, from 0 to 1.

        A score with no known maximum counts as full.
        """
        if self.verdict is not Verdict.AC:
            return 0
        if self.score is not None and self.max_points:
            if self.score < self.max_points - ROUNDING:
                return self.score / self.max_points
            return 1
        if self.fraction is None:
            return 1
        return self.fraction

    @property
    def partial(self) -> bool:
        """Whether it was accepted for only a part of its points."""
        return self.verdict is Verdict.AC and self.share < 1

    @property
    def failed_on_output(self) -> bool:
        """Whether the jury failed here, though it accepts its own answer."""
        return self.jury_handles in (Control.ANSWER, Control.SOLUTION)


JudgedCase = tuple["CaseRef", CaseResult]


class GroupScore(NamedTuple):
    """What a submission earned in one group."""

    name: str
    verdict: Verdict
    score: float
    maximum: float | None
    blocked_by: Strings = ()  # failed groups that it requires; it then scores nothing


class SubmissionResult(NamedTuple):
    """The result of one submission on one problem."""

    submission: "Submission"
    verdict: Verdict
    message: str
    score: float | None  # None after a judge error, which is never a zero score
    max_score: float | None
    cases: tuple[JudgedCase, ...] = ()  # a case is here once for each of its groups
    groups: tuple[GroupScore, ...] = ()  # each after its subgroups, so the root is last
    unexpected: str = ""  # how it missed its expectation
    finished: bool = True  # otherwise an interrupt cut it short
    partial: bool = False  # no case failed, and yet it lacks some of the points
    # Of a cluster: the one that ran its first failure, or its first case, or its build.
    worker: str = ""

    @property
    def distinct_cases(self) -> list[JudgedCase]:
        """Each case once, as in its first group, or in the first where it is a JE."""
        by_name: dict[str, JudgedCase] = {}
        for case, result in self.cases:
            _, earlier = by_name.setdefault(case.name, (case, result))
            if result.verdict is Verdict.JE and earlier.verdict is not Verdict.JE:
                by_name[case.name] = (case, result)
        return list(by_name.values())

    @property
    def first_failure(self) -> JudgedCase | None:
        """The first case that was not accepted."""
        for case, result in self.cases:
            if result.verdict is not Verdict.AC:
                return case, result
        return None

    @property
    def jury_failure(self) -> JudgedCase | None:
        """The first case that met a judge error."""
        for case, result in self.cases:
            if result.verdict is Verdict.JE:
                return case, result
        return None

    @property
    def costliest_partial(self) -> JudgedCase | None:
        """Of the cases with a partial score, the one that lost most."""

        def loss(judged: JudgedCase) -> tuple[float, float]:
            _, result = judged
            lost_share = 1 - result.share
            max_points = result.max_points or 0
            return lost_share * max_points, lost_share

        partial = [(case, result) for case, result in self.cases if result.partial]
        return max(partial, key=loss, default=None)

    @property
    def judge_error(self) -> bool:
        """Whether the jury or the harness failed, on any case or before them."""
        return self.verdict is Verdict.JE or self.jury_failure is not None

    @property
    def jury_handles(self) -> Control | None:
        """The weakest control that the jury passed, if it did at each judge error."""
        controls = [
            result.jury_handles
            for _, result in self.cases
            if result.verdict is Verdict.JE
        ]
        if not controls or None in controls:
            return None
        if Control.EMPTY_OUTPUT in controls:
            return Control.EMPTY_OUTPUT
        return controls[0]

    @property
    def failed_on_output(self) -> bool:
        """Whether it met judge errors, and only where the jury accepts its answer."""
        return self.jury_handles in (Control.ANSWER, Control.SOLUTION)

    @property
    def cases_passed(self) -> int:
        """How many cases were checked, and earned all their points."""
        return sum(
            result.share == 1 and not result.unchecked
            for _, result in self.distinct_cases
        )

    @property
    def only_ran(self) -> bool:
        """Whether it failed nothing, and yet has earned no verdict.

        Beside checked cases, an input with no answer counts neither way.
        """
        if self.verdict is not Verdict.AC or not self.cases:
            return False
        if any(result.unconfirmed for _, result in self.cases):
            return True
        return all(result.unchecked for _, result in self.cases)

    @property
    def as_expected(self) -> bool | None:
        """Whether it met its expectation. None if it has none, or is unfinished."""
        if self.submission.expectation is None or not self.finished:
            return None
        return not self.unexpected and not self.judge_error

    @property
    def passed(self) -> bool:
        """Whether it met its expectation or, if it has none, was accepted."""
        if self.submission.expectation is None:
            return self.verdict is Verdict.AC
        return bool(self.as_expected)

    @property
    def dialogue_digests(self) -> list[str]:
        """The digests of the dialogues of its repeated runs."""
        return [
            result.dialogue_digest for _, result in self.cases if result.dialogue_digest
        ]

    @property
    def peak(self) -> tuple[float, float, float]:
        """The most CPU time, wall time and memory that any case took."""
        results = [result for _, result in self.cases]
        return (
            max((result.cpu_s for result in results), default=0),
            max((result.wall_s for result in results), default=0),
            max((result.memory_mb for result in results), default=0),
        )


class ProblemResults(NamedTuple):
    """Every submission's result on one problem."""

    problem: "Problem"
    submission_results: tuple[SubmissionResult, ...]
    # The name of each submission that this machine cannot run, and why.
    skipped: tuple[tuple[str, str], ...] = ()
    ran_all_cases: bool = True  # no case was left out by a selection

    def cases_total(self, result: SubmissionResult) -> int:
        """How many cases a submission had to pass, whether or not they ran."""
        unchecked = sum(judged.unchecked for _, judged in result.distinct_cases)
        return len(self.problem.tests.distinct_refs()) - unchecked

    def mean_share(self, result: SubmissionResult) -> float | None:
        """The mean of the cases' shares, in which one that did not run has 0.

        Like the score, it is None after a judge error or if nothing was checked.
        """
        total = self.cases_total(result)
        if result.score is None or result.only_ran or not total:
            return None
        checked = [
            judged for _, judged in result.distinct_cases if not judged.unchecked
        ]
        return sum(judged.share for judged in checked) / total


class Protections(NamedTuple):
    """Which parts of the sandbox were in force while solutions ran."""

    active: tuple[str, ...]
    inactive: tuple[tuple[str, str], ...]  # the name of each other one, and why

    def __str__(self) -> str:
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in self.inactive:
            names_by_reason.setdefault(reason, []).append(name)
        sentences = [f"Protections: {', '.join(self.active) or 'none'}."]
        for reason, names in names_by_reason.items():
            sentences.append(f"Not active: {', '.join(names)} ({reason}).")
        return " ".join(sentences)


class Report(NamedTuple):
    """All that one `run` or `check` found."""

    problem_results: tuple[ProblemResults, ...]
    protections: Protections
    interrupted: bool = False

    @property
    def submission_results(self) -> list[SubmissionResult]:
        """The results of all problems in one list."""
        return [
            result
            for problem in self.problem_results
            for result in problem.submission_results
        ]
