"""A problem, whichever format it came from."""

from typing import NamedTuple

from harness.model.limits import Limits
from harness.model.programs import Overlay, Source, Words
from harness.model.task_types import JuryProgram, TaskType
from harness.model.test_set import Case, GeneratedData, TestSet
from harness.model.verdict import Verdict


class Requirement(NamedTuple):
    """One rule that a submission must meet on some of the cases."""

    scope: str = ""  # a glob of cases or groups; "" stands for all
    permitted: frozenset[Verdict] | None = None
    required: frozenset[Verdict] | None = None
    score: tuple[float, float] | None = None
    message: str = ""
    sets_time_limit: bool = False
    fault: str = ""  # why no submission can meet it
    caps_time_limit: bool = False
    group: str = ""  # in place of a scope, the cases that this group refers to
    full: bool | None = None  # whether every case earns all its points
    partial: bool = False  # the least case earns some of its points, and not all


class Expectation(NamedTuple):
    """What one of the jury's own submissions should earn."""

    label: str
    verdicts: frozenset[Verdict] | None = None  # of the submission as a whole
    partial: bool = False
    requirements: tuple[Requirement, ...] = ()
    kattis: bool = False  # verdicts are read as the package format has them


class Submission(NamedTuple):
    """A solution to be judged. One that the user names has no expectation."""

    name: str
    source: Source
    expectation: Expectation | None = None


class CheckerTest(NamedTuple):
    """An output, and the verdict that the checker must give it."""

    case: Case
    output: str  # its path
    verdict: Verdict


class Tools(NamedTuple):
    """The programs that make, validate and shrink inputs."""

    validators: tuple[JuryProgram, ...] = ()
    generators: tuple[tuple[str, Source], ...] = ()
    reference: Source | None = None  # gives the answers that cases lack
    reference_by_default: bool = (
        False  # nobody chose it: it is the first of the accepted solutions
    )
    stress: tuple[GeneratedData, ...] = ()  # generator calls with ranges
    shrinker: Source | None = None
    invalid_inputs: tuple[Case, ...] = ()  # which the validators must reject
    valid_inputs: tuple[
        Case, ...
    ] = ()  # which they must accept, although they are no cases
    checker_tests: tuple[CheckerTest, ...] = ()


class Scoring(NamedTuple):
    """What the groups' scores add up to."""

    scored: bool = True  # otherwise a submission gets all or nothing
    minimise: bool = False
    legacy_grader: Source | None = None  # the program behind `grading: custom`


class TimeLimitInference(NamedTuple):
    """How to derive a time limit that a package does not state."""

    multiplier: float
    resolution: float


class TimeMargins(NamedTuple):
    """How far from the time limit the jury's own submissions should stay."""

    accepted: float = (
        2  # the limit is at least this many times what a fast enough submission takes
    )
    too_slow: float = (
        1  # a submission that should be too slow takes at least this many limits
    )


class WorkspaceOrigin(NamedTuple):
    """The origin of a problem that the judge may edit."""

    tests_file: str
    folder: str


class PackageOrigin(NamedTuple):
    """The origin of a problem that is never written to."""

    path: str  # the folder or zip that the user named


class FolderOrigin(NamedTuple):
    """The origin of a problem that is made of loose files and flags."""

    folder: str  # of its samples, or "" if it has none
    flags: Words = ()  # those that make it again


class Problem(NamedTuple):
    """All that a loader finds."""

    name: str
    title: str
    origin: WorkspaceOrigin | PackageOrigin | FolderOrigin
    limits: Limits
    task_type: TaskType
    tests: TestSet
    submissions: tuple[Submission, ...] = ()
    overlay: Overlay = Overlay()  # what is added to every solution
    tools: Tools = Tools()
    scoring: Scoring = Scoring()
    inference: TimeLimitInference | None = None
    margins: TimeMargins = TimeMargins()
    private: Words = ()  # the tests and the jury's files, which are hidden from solutions and their builds
    notes: Words = ()
    statement: str = (
        ""  # a file in Markdown, LaTeX, HTML or PDF, with its images beside it
    )
    missing_cases: str = (
        ""  # why its cases cannot stand for the problem, if they cannot
    )
