"""The shapes of task: how a solution meets the jury on one case."""

from typing import NamedTuple

from harness.model.programs import Source, Words

CONVENTION_NAMES = ("kattis", "testlib", "cms", "plain")
RECOGNISED = "recognised"  # stands for the convention that the built program shows signs of


class JuryProgram(NamedTuple):
    """A validator, checker or interactor, and how it is called."""

    source: Source
    convention: str = "kattis"
    args: Words = ()
    full_points: float = 1  # what a testlib program reports for a perfect output
    exact: bool = False  # `args` is its whole call, in which {input}, {answer} and {seed} are filled in
    cwd: str = ""  # where the user would have started it


class Batch(NamedTuple):
    """The solution reads the input and writes an output. Each checker must accept that; with none, it is compared."""

    checkers: tuple[JuryProgram, ...] = ()
    compare: Words = ()  # flags of the built-in comparison
    passes: int = 1
    files: tuple[str, str] = ("", "")  # the names under which it reads and writes; "" is the standard stream

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return self.checkers


class Dialogue(NamedTuple):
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


class Driven(NamedTuple):
    """A testing tool starts the solution itself, from the command that follows its arguments, and talks to it."""

    tool: JuryProgram
    checkers: tuple[JuryProgram, ...] = ()  # it has none: the tool alone rules
    passes: int = 1  # the tool runs any further ones itself

    @property
    def programs(self) -> tuple[JuryProgram, ...]:
        return (self.tool,)


Protocol = Batch | Dialogue | Driven
