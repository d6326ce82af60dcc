"""A problem, whichever format it came from."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from harness.model.limits import Limits
from harness.model.programs import Source, Words
from harness.model.verdict import Verdict


class Inline(NamedTuple):
    text: str


class File(NamedTuple):
    path: str


class Generated(NamedTuple):
    generator: str
    args: Words

    def __str__(self) -> str:
        return " ".join((self.generator, *self.args))


class Case(NamedTuple):
    name: str
    group: str
    input: Inline | File | Generated
    answer: Inline | File | None = None
    why: str = ""
    origin: str = ""  # file and line, for messages
    seed: int = 1
    verbatim: bool = False
    solution_args: Words = ()
    checker_args: Words = ()
    validator_args: tuple[tuple[str, Words], ...] = ()  # by validator name; "" stands for all
    files: str = ""  # a folder to copy beside the solution


class Points(NamedTuple):
    """How a workspace or a 2025-09 package scores a group."""

    maximum: float | None
    mode: Literal["pass-fail", "min", "sum"]
    requires: Words = ()
    per_case: float | None = None  # the most that one of its cases can earn


class Grading(NamedTuple):
    """How a legacy package scores a group."""

    stop_on_reject: bool = True
    custom: bool = False
    flags: Words = ()
    accept_score: float = 1
    reject_score: float = 0
    highest: float = float("inf")


class Group(NamedTuple):
    name: str
    scoring: Points | Grading
    members: tuple["Group | Case", ...]
    # In a workspace, what a new case of the group would get.
    checker_args: Words = ()
    validator_args: tuple[tuple[str, Words], ...] = ()

    def cases(self) -> Iterator[Case]:
        for member in self.members:
            if isinstance(member, Case):
                yield member
            else:
                yield from member.cases()

    def groups(self) -> Iterator["Group"]:
        yield self
        for member in self.members:
            if isinstance(member, Group):
                yield from member.groups()

    def keeping(self, wanted: Callable[[Case], bool]) -> "Group":
        """The same tree with only some of its cases, and without the groups that this leaves empty."""
        pruned = (m.keeping(wanted) if isinstance(m, Group) else m for m in self.members)
        kept = tuple(m for m in pruned if (m.members if isinstance(m, Group) else wanted(m)))
        return self._replace(members=kept)


class Requirement(NamedTuple):
    """One rule of a package's submissions.yaml."""

    scope: str = ""  # a glob of cases or groups; "" stands for all
    permitted: frozenset[Verdict] | None = None
    required: frozenset[Verdict] | None = None
    score: tuple[float, float] | None = None
    message: str = ""
    sets_time_limit: bool = False


class Expectation(NamedTuple):
    label: str
    verdicts: frozenset[Verdict] | None = None  # of the solution as a whole
    partial: bool = False
    requirements: tuple[Requirement, ...] = ()
    kattis: bool = False


class Contestant(NamedTuple):
    name: str
    source: Source
    expectation: Expectation | None = None


class JuryProgram(NamedTuple):
    source: Source
    convention: str = "kattis"
    args: Words = ()
    full_points: float = 1  # what a testlib program reports for a perfect output


class Inference(NamedTuple):
    """How to derive a time limit that a package does not state."""

    multiplier: float
    resolution: float


class Problem(NamedTuple):
    name: str
    title: str
    folder: str
    limits: Limits
    tests: Group
    contestants: tuple[Contestant, ...] = ()
    validators: tuple[JuryProgram, ...] = ()
    checkers: tuple[JuryProgram, ...] = ()
    interactor: JuryProgram | None = None
    compare: Words = ()  # flags of the built-in comparison
    passes: int = 1
    reference: Source | None = None
    generators: tuple[tuple[str, Source], ...] = ()
    stress: tuple[Generated, ...] = ()
    shrinker: Source | None = None
    grader: Source | None = None
    scored: bool = True
    minimise: bool = False
    inference: Inference | None = None
    submission: Source = Source("")  # what a package adds to every solution
    tests_file: str = ""  # of a workspace problem
    package: str = ""  # the folder or zip that the user named
    hidden: Words = ()  # what no solution may read
    notes: Words = ()
