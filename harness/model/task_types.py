"""The shapes of task: how a solution meets the jury on one case."""

from typing import NamedTuple

from harness.model.programs import Source, Words

CONVENTION_NAMES = ("kattis", "testlib", "cms", "plain")
RECOGNISED = (
    "recognised"  # stands for the convention that the built program shows signs of
)


class JuryProgram(NamedTuple):
    """A validator, checker or interactor, and how it is called."""

    source: Source
    convention: str = "kattis"
    args: Words = ()
    full_points: float = 1  # what a testlib program reports for a perfect output
    exact: bool = False  # `args` is its whole call, in which {input}, {answer} and {seed} are filled in
    cwd: str = ""  # where the user would have started it
    absolute_points: bool = (
        False  # what a testlib program reports is the case's score, and no share of it
    )
    on_request: bool = False  # a validator that runs once for each entry of a case's validations that has its path


class BatchTask(NamedTuple):
    """The solution reads the input and writes an output. Each checker must accept that; with none, it is compared."""

    checkers: tuple[JuryProgram, ...] = ()
    compare: Words = ()  # flags of the built-in comparison
    passes: int = 1
    files: tuple[str, str] = (
        "",
        "",
    )  # the names under which it reads and writes; "" is the standard stream

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return self.checkers


class InteractiveTask(NamedTuple):
    """The interactor reads the input and talks to the solution. Any checker then reads the interactor's file."""

    interactor: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return (self.interactor, *self.checkers)

    @property
    def answers_by_dialogue(self) -> bool:
        """The checker compares two of the interactor's files: one from the solution, one from the reference."""
        return bool(self.checkers) and self.interactor.convention in ("testlib", "cms")


class TestingToolTask(NamedTuple):
    """A testing tool starts the solution itself, from the command that follows its arguments, and talks to it."""

    tool: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()  # it has none: the tool alone rules
    passes: int = 1  # the tool runs any further ones itself
    # Without one of these two, its exit status 0 is no acceptance.
    accepts: str = ""  # a regular expression for what it prints when it accepts
    rejects_by_status: bool = False  # it has been seen to

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return (self.tool,)


class CommunicationTask(NamedTuple):
    """A manager reads the input, and talks to one or several processes of the solution over FIFOs.

    It prints a score, as a checker for CMS does. If there is a checker, that reads what the manager printed instead.
    """

    manager: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()
    processes: int = 1
    standard_streams: bool = (
        False  # a process has its FIFOs as those, and is not given their names
    )
    always_numbered: bool = (
        False  # a process is given its number even if it is the only one
    )
    with_log: bool = (
        False  # the manager is given the name of a file to log to, after the FIFOs
    )
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return (self.manager, *self.checkers)


class RunTwiceTask(NamedTuple):
    """The solution runs twice, and a jury program makes the second run's input from the first run.

    That is the interactor, by the file that it writes, or else the checker, by what it prints.
    """

    checkers: tuple[JuryProgram, ...]
    interactor: JuryProgram | None = None
    talks_twice: bool = False  # the second run meets the interactor too
    files: tuple[str, str] = ("", "")
    passes: int = 1  # no jury program may ask for more

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return (*filter(None, [self.interactor]), *self.checkers)


class TwoStepsTask(NamedTuple):
    """The solution runs as `PROGRAM 0 FILE` on the input, and then as `PROGRAM 1 FILE` to print the output."""

    checkers: tuple[JuryProgram, ...] = ()
    compare: Words = ()
    passes: int = 1

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return self.checkers


class OutputOnlyTask(NamedTuple):
    """A submission is a folder or a zip with an output for each case. A program is run to make them."""

    checkers: tuple[JuryProgram, ...] = ()
    compare: Words = ()
    passes: int = 1
    files: tuple[str, str] = (
        "",
        "",
    )  # those that a program may use in place of its standard streams

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return self.checkers


TaskType = (
    BatchTask
    | InteractiveTask
    | TestingToolTask
    | CommunicationTask
    | RunTwiceTask
    | TwoStepsTask
    | OutputOnlyTask
)
