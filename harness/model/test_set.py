"""A test set: test cases by name, and a tree of groups that refer to them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from harness.model.programs import Words

# Arguments by the name of the validator that gets them; "" stands for every validator.
ValidatorArgs = tuple[tuple[str, Words], ...]
SAMPLE_GROUPS = ("sample", "samples")


class InlineData(NamedTuple):
    """Data that is written out in a YAML file."""

    text: str


class FileData(NamedTuple):
    """A file that is tidied and validated before it is used."""

    path: str


class StoredData(NamedTuple):
    """A finished file of a package, which is used where it lies."""

    path: str


class GeneratedData(NamedTuple):
    """What a call of a generator prints."""

    generator: str
    args: Words
    word_for_word: bool = False  # no seed is added to the call
    writes: str = ""  # the file in its working folder that is the input, if it makes several at once
    tidied: bool = False  # the ends of its lines are mended, as those of a file are

    def __str__(self) -> str:
        return " ".join((self.generator, *self.args))


def seeded(call: GeneratedData, seed: int) -> GeneratedData:
    """A call that names its own seed, or is passed word for word, stays as it is."""
    if call.word_for_word or any(arg.startswith("seed=") for arg in call.args):
        return call
    return call._replace(args=(*call.args, f"seed={seed}"))


class Case(NamedTuple):
    """What a solution is run on. It runs once, however many groups refer to it."""

    name: str
    input: InlineData | FileData | StoredData | GeneratedData
    answer: InlineData | FileData | StoredData | None = None
    origin: str = ""  # file and line, for messages
    seed: int = 1
    verbatim: bool = False
    keeps_blanks: bool = (
        False  # only its encoding and its line ends are mended, as for a sample
    )
    solution_args: Words = ()
    checker: str = (
        ""  # the name of the only checker that judges it, where a package picks one
    )
    checker_args: Words = ()
    validations: tuple[ValidatorArgs, ...] = (
        (),
    )  # each group that holds the case may validate it differently
    files: str = ""  # a folder to copy beside the solution
    answer_optional: bool = False  # with none, it is run and its output is shown
    run: int | None = (
        None  # its number, if it only repeats a jury program that draws its own secrets
    )
    sample: bool = (
        False  # contestants may see it, although its group is not that of the samples
    )
    frame: tuple[str, str] = ("", "")  # text that goes before and after the input


class CaseRef(NamedTuple):
    """A case as one group holds it, and as reports list it."""

    name: str
    group: str
    case: str  # its name in `TestSet.cases`
    why: str = ""
    points: float | None = (
        None  # the most that it can earn here, in place of its group's `per_case`
    )


class Points(NamedTuple):
    """How a workspace or a 2025-09 package scores a group."""

    maximum: float | None
    mode: Literal["pass-fail", "min", "sum", "product"]
    requires: Words = ()  # earlier groups that must be passed
    per_case: float | None = None  # the most that one of its cases can earn
    # What a part of the points in a required group does. It "caps" each case here at the least share there.
    partial_requirement: Literal["passes", "caps", "fails"] = "passes"


class LegacyGrading(NamedTuple):
    """How a legacy package scores a group."""

    stop_on_reject: bool = True
    custom: bool = False
    flags: Words = ()
    accept_score: float = 1
    reject_score: float = 0
    highest: float = float("inf")
    lowest: float = float("-inf")
    needs_score: bool = False  # the validator must score each output that it accepts


class Group(NamedTuple):
    """A subtask, or a set of them. The root's name is empty."""

    name: str
    scoring: Points | LegacyGrading
    members: tuple["Group | CaseRef", ...]
    # In a workspace, what a new case of the group would get.
    checker_args: Words = ()
    validator_args: ValidatorArgs = ()
    includes: Words = ()  # the groups whose cases are among its members too, directly or not, in test-set order

    def refs(self) -> Iterator[CaseRef]:
        for member in self.members:
            if isinstance(member, CaseRef):
                yield member
            else:
                yield from member.refs()

    def groups(self) -> Iterator["Group"]:
        yield self
        for member in self.members:
            if isinstance(member, Group):
                yield from member.groups()


class TestSet(NamedTuple):
    """Every case of a problem, and the groups that score them."""

    cases: Mapping[str, Case]
    root: Group

    def refs(self) -> list[CaseRef]:
        """In test-set order."""
        return list(self.root.refs())

    def distinct_refs(self) -> list[CaseRef]:
        """A case that several groups hold under one name is listed only in the first."""
        first: dict[str, CaseRef] = {}
        for ref in self.root.refs():
            first.setdefault(ref.name, ref)
        return list(first.values())

    def is_sample(self, ref: CaseRef) -> bool:
        """Whether contestants may see it."""
        return (
            self.cases[ref.case].sample or ref.group.partition("/")[0] in SAMPLE_GROUPS
        )

    def keeping(self, wanted: Callable[[CaseRef], bool]) -> "TestSet":
        """Only some of the cases. A group that this leaves empty stays, since others may require it."""

        def kept(group: Group) -> Group:
            members = (m for m in group.members if isinstance(m, Group) or wanted(m))
            return group._replace(
                members=tuple(kept(m) if isinstance(m, Group) else m for m in members)
            )

        root = kept(self.root)
        return TestSet({ref.case: self.cases[ref.case] for ref in root.refs()}, root)

    def groups(self) -> list[Group]:
        """Those that hold a case, each before its members."""
        return [group for group in self.root.groups() if any(group.refs())]
