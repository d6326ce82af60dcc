"""The task types: the ways in which a solution meets the jury on one case.

Each has `checkers`; `passes`, which is 1 unless the jury may ask for more by leaving
nextpass.in; `programs`, all the jury programs that it needs; and `traits`.
docs/internals/architecture.md says how to add one.
"""

from harness.model.programs import Source, Strings
from harness.records import NamedTuple

# A convention says which arguments a jury program takes, and how it gives its verdict.
# These are the ones that users may name; `judging/conventions.py` implements them.
CONVENTION_NAMES = ("kattis", "testlib", "cms", "plain")
AUTO_DETECT = "recognised"  # stands for whichever the built program shows signs of
# Under these, named or not, an interactor writes a file for the checker.
CONVENTIONS_WITH_INTERACTOR_FILE = (
    "testlib",
    "cms",
    "strict cms",
    "Frontier-CS",
    "Hydro",
    "testlib.h",
    "IOI testlib.h",
)


class JuryProgram(NamedTuple):
    """A validator, checker, interactor or manager, and how it is called."""

    source: Source
    convention: str = "kattis"
    args: Strings = ()
    full_points: float = 1  # what a testlib program reports for a perfect output
    # `args` is its whole call, in which {input}, {answer} and {seed} are filled in.
    args_are_complete: bool = False
    cwd: str = ""  # where the user would have started it
    # What a testlib program reports is the case's score, and not a share of it.
    absolute_points: bool = False
    # A validator that runs only for those of a case's `validations` that have its path.
    on_request: bool = False


class TaskTraits(NamedTuple):
    """What the rest of the judge must know of a task type."""

    name: str  # in a problem's heading, where an ordinary task has none
    # The solution has several runs or processes on a case, which must be kept apart.
    runs_more_than_once: bool
    # The reference makes an answer by being judged, and not by running alone.
    reference_needs_jury: bool
    # Any accepted submission can stand in for a reference that a package lacks.
    solutions_make_answers: bool
    uses_answers: bool = True  # otherwise none is made


class BatchTask(NamedTuple):
    """The solution reads the input and writes an output.

    Each checker must accept that. With no checker, it is compared with the answer.
    """

    checkers: tuple[JuryProgram, ...] = ()
    compare: Strings = ()  # flags of the built-in comparison
    passes: int = 1
    # The names of its input and its output file; "" is the standard stream.
    files: tuple[str, str] = ("", "")

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return self.checkers

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="",
            runs_more_than_once=self.passes > 1,
            reference_needs_jury=False,
            solutions_make_answers=self.passes == 1,
        )


class InteractiveTask(NamedTuple):
    """The interactor reads the input and talks to the solution.

    Any checker then reads the file that the interactor wrote.
    """

    interactor: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return (self.interactor, *self.checkers)

    @property
    def answers_by_dialogue(self) -> bool:
        """Whether a case's answer is the interactor's file from the reference's run."""
        if not self.checkers:
            return False
        return self.interactor.convention in CONVENTIONS_WITH_INTERACTOR_FILE

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="interactive",
            runs_more_than_once=self.passes > 1,
            reference_needs_jury=self.answers_by_dialogue,
            solutions_make_answers=self.answers_by_dialogue,
        )


class TestingToolTask(NamedTuple):
    """A testing tool starts the solution itself, and talks to it.

    The solution's command follows the tool's own arguments. The tool's exit status 0 is
    an acceptance only with `accepts` or `rejects_by_status`.
    """

    tool: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()  # always empty: the tool alone decides
    passes: int = 1  # the tool runs any further ones itself
    accepts: str = ""  # a regular expression for what it prints when it accepts
    rejects_by_status: bool = False  # it has been seen to reject by its exit status

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return (self.tool,)

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="interactive",
            runs_more_than_once=self.passes > 1,
            reference_needs_jury=False,
            solutions_make_answers=False,
        )


class CommunicationTask(NamedTuple):
    """A manager talks to one or more processes of the solution over FIFOs, as in CMS.

    The manager reads the input and prints a score. If there is a checker, that reads
    what the manager printed instead.
    """

    manager: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()
    processes: int = 1
    standard_streams: bool = False  # a process has its FIFOs as those, and not by name
    always_numbered: bool = False  # a process gets its number even if it is alone
    with_log: bool = False  # after the FIFOs, the manager gets a file to log to
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return (self.manager, *self.checkers)

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="communication",
            runs_more_than_once=True,
            reference_needs_jury=True,
            solutions_make_answers=False,
            uses_answers=bool(self.checkers),
        )


class RunTwiceTask(NamedTuple):
    """The solution runs twice, and the jury makes the second input from the first run.

    That input is the file that the interactor writes, or else what the checker prints.
    """

    checkers: tuple[JuryProgram, ...]
    interactor: JuryProgram | None = None
    talks_twice: bool = False  # the second run meets the interactor too
    files: tuple[str, str] = ("", "")  # as in `BatchTask`
    passes: int = 1  # no jury program may ask for more

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        if self.interactor:
            return (self.interactor, *self.checkers)
        return self.checkers

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="run-twice",
            runs_more_than_once=True,
            reference_needs_jury=True,
            solutions_make_answers=False,
        )


class TwoStepsTask(NamedTuple):
    """The solution runs twice, and passes a file from one run to the other, as in CMS.

    `PROGRAM 0 FILE` reads the input, and `PROGRAM 1 FILE` prints the output.
    """

    checkers: tuple[JuryProgram, ...] = ()
    compare: Strings = ()  # as in `BatchTask`
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return self.checkers

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="two steps",
            runs_more_than_once=True,
            reference_needs_jury=True,
            solutions_make_answers=False,
        )


class OutputOnlyTask(NamedTuple):
    """A submission is a folder or a zip with an output for each case.

    If it is a program instead, that is run to make the outputs.
    """

    checkers: tuple[JuryProgram, ...] = ()
    compare: Strings = ()  # as in `BatchTask`
    passes: int = 1
    # The files that a program may use in place of its standard streams.
    files: tuple[str, str] = ("", "")

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        """All its jury programs."""
        return self.checkers

    @property
    def traits(self) -> TaskTraits:
        """What the rest of the judge must know of it."""
        return TaskTraits(
            name="output-only",
            runs_more_than_once=self.passes > 1,
            reference_needs_jury=False,
            solutions_make_answers=self.passes == 1,
        )


TaskType = (
    BatchTask
    | InteractiveTask
    | TestingToolTask
    | CommunicationTask
    | RunTwiceTask
    | TwoStepsTask
    | OutputOnlyTask
)
