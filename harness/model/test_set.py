"""A test set: test cases by name, and a tree of groups that refer to them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from harness.model.programs import Strings
from harness.records import NamedTuple

# Arguments by the name of the validator that gets them; "" stands for every validator.
ValidatorArgs = tuple[tuple[str, Strings], ...]
SAMPLE_GROUPS = ("sample", "samples")


class InlineData(NamedTuple):
    """An input or an answer that is written out in a YAML file."""

    text: str


class FileData(NamedTuple):
    """An input or an answer in a file, which is tidied and validated before use."""

    path: str


class StoredData(NamedTuple):
    """An input or an answer in a package's finished file, which is used as it lies."""

    path: str


class GeneratedData(NamedTuple):
    """An input that a call of a generator prints."""

    generator: str
    args: Strings
    word_for_word: bool = False  # no seed is added to the arguments
    writes: str = ""  # the file that is the input, if the call writes several files
    tidied: bool = False  # the ends of its lines are mended, as those of a file are

    def __str__(self) -> str:
        return " ".join((self.generator, *self.args))


def seeded_call(call: GeneratedData, seed: int) -> GeneratedData:
    """Adds a seed to a generator call, unless it has its own or takes none."""
    if call.word_for_word or any(arg.startswith("seed=") for arg in call.args):
        return call
    return call._replace(args=(*call.args, f"seed={seed}"))


class Case(NamedTuple):
    """A test case. A solution runs on it once, however many groups refer to it."""

    name: str
    input: InlineData | FileData | StoredData | GeneratedData
    # Without one, the reference solution makes it, if the task needs one.
    answer: InlineData | FileData | StoredData | None = None
    origin: str = ""  # the file and line that define it, for messages
    seed: int = 1
    verbatim: bool = False  # its text is not tidied at all
    keeps_blanks: bool = False  # only its encoding and its line ends are tidied
    solution_args: Strings = ()
    checker: str = ""  # the name of the only checker for it, where a package picks one
    checker_args: Strings = ()
    # It is validated once for each, since its groups may have different constraints.
    validations: tuple[ValidatorArgs, ...] = ((),)
    files: str = ""  # a folder to copy beside the solution
    answer_optional: bool = False  # with no answer, it is run and its output is shown
    # Its number, if it only repeats a jury program that draws its own secrets.
    run: int | None = None
    sample: bool = False  # contestants may see it, although it is in no sample group
    frame: tuple[str, str] = ("", "")  # text that goes before and after the input
    # The dialogue that the statement shows for this sample, as its author wrote it.
    interaction: InlineData | FileData | None = None


class CaseRef(NamedTuple):
    """A case as one group holds it, and as reports list it."""

    name: str
    group: str
    case: str  # its name in `TestSet.cases`
    why: str = ""  # the author's reason for having it
    points: float | None = None  # its maximum here, in place of the group's `per_case`


class Points(NamedTuple):
    """How a group is scored in every format but Kattis's legacy one."""

    maximum: float | None
    mode: Literal["pass-fail", "min", "sum", "product"]  # how its members combine
    requires: Strings = ()  # earlier groups that must be passed
    per_case: float | None = None  # the most that one of its cases can earn
    # What a partial score in a required group does. With "caps", no case here earns a
    # larger share than the least one there.
    partial_requirement: Literal["passes", "caps", "fails"] = "passes"


class LegacyGrading(NamedTuple):
    """How a group is scored in a legacy Kattis package, as its testdata.yaml says."""

    stop_on_reject: bool = True
    custom: bool = False  # the package's own grader scores it
    flags: Strings = ()  # for the grader
    accept_score: float = 1
    reject_score: float = 0
    highest: float = float("inf")  # the range that its score must lie in
    lowest: float = float("-inf")
    needs_score: bool = False  # the validator must score each output that it accepts


class Group(NamedTuple):
    """A subtask, or a set of them. The root's name is empty."""

    name: str
    scoring: Points | LegacyGrading
    members: tuple["Group | CaseRef", ...]
    # In a workspace, what a new case of the group would get.
    checker_args: Strings = ()
    validator_args: ValidatorArgs = ()
    # The groups whose cases are its members too, directly or not, in test-set order.
    includes: Strings = ()

    def refs(self) -> Iterator[CaseRef]:
        """Yields its cases and those of the groups below it, in order."""
        for member in self.members:
            if isinstance(member, CaseRef):
                yield member
            else:
                yield from member.refs()

    def groups(self) -> Iterator["Group"]:
        """Yields itself and all groups below it, each before its members."""
        yield self
        for member in self.members:
            if isinstance(member, Group):
                yield from member.groups()


class TestSet(NamedTuple):
    """Every case of a problem, and the groups that score them."""

    cases: Mapping[str, Case]
    root: Group

    def refs(self) -> list[CaseRef]:
        """Returns every group's cases, in test-set order."""
        return list(self.root.refs())

    def distinct_refs(self) -> list[CaseRef]:
        """Like `refs`, but a name that several groups hold is only in the first."""
        first: dict[str, CaseRef] = {}
        for ref in self.root.refs():
            first.setdefault(ref.name, ref)
        return list(first.values())

    def groups(self) -> list[Group]:
        """Returns the groups that hold a case, each before its members."""
        return [group for group in self.root.groups() if any(group.refs())]

    def is_sample(self, ref: CaseRef) -> bool:
        """Tells whether contestants may see a case."""
        top_group = ref.group.partition("/")[0]
        return self.cases[ref.case].sample or top_group in SAMPLE_GROUPS

    def filtered(self, wanted: Callable[[CaseRef], bool]) -> "TestSet":
        """Returns a test set with only the wanted cases.

        A group that this leaves empty stays, since others may require it.
        """
        root = _filter_group(self.root, wanted)
        return TestSet({ref.case: self.cases[ref.case] for ref in root.refs()}, root)


def _filter_group(group: Group, wanted: Callable[[CaseRef], bool]) -> Group:
    members: list[Group | CaseRef] = []
    for member in group.members:
        if isinstance(member, Group):
            members.append(_filter_group(member, wanted))
        elif wanted(member):
            members.append(member)
    return group._replace(members=tuple(members))
