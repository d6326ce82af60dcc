"""A problem, whichever format it came from."""

from harness.model.limits import Limits
from harness.model.programs import Overlay, Source, StringPairs, Strings
from harness.model.task_types import (
    JuryProgram,
    TaskType,
)
from harness.model.test_set import Case, GeneratedData, TestSet
from harness.model.verdict import Verdict
from harness.records import NamedTuple

_ONLY_AC = frozenset([Verdict.AC])
GENERATED_TOOL = "generated"  # a testing tool that is made from the interactor


class Requirement(NamedTuple):
    """One rule that a submission must meet on some of the test cases."""

    scope: str = ""  # a glob of cases or groups; "" stands for all
    permitted: frozenset[Verdict] | None = None  # every case gets one of these
    required: frozenset[Verdict] | None = None  # some case gets one of these
    score: tuple[float, float] | None = None  # the lowest and the highest
    message: str = ""  # some judge message contains this
    sets_time_limit: bool = False  # an inferred limit must lie above these runs
    fault: str = ""  # why no submission can meet the rule
    caps_time_limit: bool = False  # an inferred limit must lie below these runs
    group: str = ""  # in place of a scope, the cases that this group refers to
    full: bool | None = None  # whether every case earns all its points
    partial: bool = False  # the worst case earns some of its points, but not all


class Expectation(NamedTuple):
    """What one of the jury's own submissions should earn."""

    label: str
    verdicts: frozenset[Verdict] | None = None  # of the submission as a whole
    partial: bool = False
    requirements: tuple[Requirement, ...] = ()
    kattis: bool = False  # verdicts are read as the Kattis package format has them


class Submission(NamedTuple):
    """A solution to be judged. One that the user names has no expectation."""

    name: str
    source: Source
    expectation: Expectation | None = None

    @property
    def is_accepted(self) -> bool:
        """Whether the jury states that it gets AC on every test case.

        That is what the folder `accepted` means, and what a package may also say
        with a tag or in submissions.yaml.
        """
        expectation = self.expectation
        if expectation is None or expectation.partial:
            return False
        if expectation.verdicts == _ONLY_AC:
            return True
        return any(
            rule.permitted == _ONLY_AC and not rule.scope and not rule.group
            for rule in expectation.requirements
        )


class CheckerTest(NamedTuple):
    """An output, and the verdict that the checker must give it."""

    case: Case
    output: str  # its path
    verdict: Verdict


class Tools(NamedTuple):
    """The programs that make, validate and shrink inputs, and the tests of the jury."""

    validators: tuple[JuryProgram, ...] = ()
    generators: tuple[tuple[str, Source], ...] = ()  # each with its name
    # Makes the answers that test cases lack. For new inputs, see Problem.reference.
    reference: Source | None = None
    # Nobody chose the reference: it is the first of the accepted submissions.
    reference_by_default: bool = False
    stress: tuple[GeneratedData, ...] = ()  # generator calls with ranges
    exhaustive: tuple[GeneratedData, ...] = ()  # calls to walk through in full
    shrinker: Source | None = None
    invalid_inputs: tuple[Case, ...] = ()  # the validators must reject these
    valid_inputs: tuple[Case, ...] = ()  # and accept these, which are not judged
    checker_tests: tuple[CheckerTest, ...] = ()


class Scoring(NamedTuple):
    """How the scores of the groups add up to that of a submission."""

    scored: bool = True  # otherwise a submission gets all or nothing
    minimise: bool = False
    legacy_grader: Source | None = None  # the program behind `grading: custom`


class TimeLimitInference(NamedTuple):
    """How to derive a time limit that a package does not state."""

    multiplier: float
    resolution: float


class TimeMargins(NamedTuple):
    """How far from the time limit the jury's own submissions should stay."""

    # The limit is at least this many times what a fast enough submission takes.
    accepted: float = 2
    # A submission that should be too slow takes at least this many limits.
    too_slow: float = 1.5
    # The problem or its format states them. Otherwise `too_slow` is only advice.
    is_stated: bool = False


class Credits(NamedTuple):
    """Who made a problem, and on what terms. The fields are keys of Kattis's."""

    author: str = ""  # several are separated by commas
    source: str = ""  # the contest
    source_url: str = ""
    license: str = ""
    rights_owner: str = ""


class WorkspaceOrigin(NamedTuple):
    """Where a workspace keeps a problem, which the judge may edit."""

    tests_file: str
    folder: str


class PackageOrigin(NamedTuple):
    """Where a problem package is. The judge never writes to one."""

    path: str  # the folder or zip that the user named


class FolderOrigin(NamedTuple):
    """The loose files and the flags that a problem was made of."""

    folder: str  # of its samples, or "" if it has none
    flags: Strings = ()  # the command-line flags that make the same problem again


class Problem(NamedTuple):
    """A problem's limits, task type, test cases, submissions and tools."""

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
    # The tests and the jury's files, which are hidden from solutions and compilers.
    private: Strings = ()
    notes: Strings = ()
    # A file in Markdown, LaTeX, HTML or PDF, with its images beside it.
    statement: str = ""
    # Why its cases cannot stand for the whole problem, if they cannot.
    missing_cases: str = ""
    credits: Credits = Credits()
    constants: StringPairs = ()  # the values of {{name}} in its statement
    attachments: Strings = ()  # the files for teams, or folders that hold them
    testing_tool: str = ""  # the path of the tool for teams, or GENERATED_TOOL

    @property
    def accepted_submissions(self) -> list[Submission]:
        """The jury's submissions that should get AC on every test case."""
        return [submission for submission in self.submissions if submission.is_accepted]

    @property
    def reference(self) -> Source | None:
        """The solution that makes the answer for a new input, if there is one.

        A package with ready answers may name none. Its first accepted submission
        then serves, provided that what a solution prints is an answer.
        """
        if self.tools.reference:
            return self.tools.reference
        accepted = self.accepted_submissions
        if accepted and self.task_type.traits.solutions_make_answers:
            return accepted[0].source
        return None

    def with_reference(self) -> "Problem":
        """The same problem, set to make missing answers with `reference`."""
        return self._replace(tools=self.tools._replace(reference=self.reference))
