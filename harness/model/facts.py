"""What the process layer observed."""

from enum import Enum, auto
from typing import NamedTuple


class Stop(Enum):
    """Why the harness ended a program."""

    CPU = auto()
    MEMORY = auto()
    OUTPUT = auto()
    FLOOD = auto()  # it kept writing while replies piled up unread
    SCRATCH = auto()
    PROCESSES = auto()
    WALL = auto()
    DEADLOCK = auto()
    DISMISSED = auto()  # the other side had settled the matter


class Run(NamedTuple):
    """How one program ended, and what it used."""

    status: int  # the exit status, or minus the signal
    stop: Stop | None
    cpu_s: float
    wall_s: float
    memory_mb: float
    stderr: bytes = b""

    @property
    def clean(self) -> bool:
        return self.status == 0 and self.stop is None


# Whether the solution wrote it, when, and the bytes. A plain tuple, since the relay makes one for each message.
Chunk = tuple[bool, float, bytes]


class Transcript(NamedTuple):
    """The start and the end of what two programs said."""

    head: tuple[Chunk, ...] = ()
    omitted_bytes: int = 0
    tail: tuple[Chunk, ...] = ()
    started_s: float = 0  # on the clock of the chunks

    @property
    def solution_start(self) -> bytes:
        return b"".join(data for by_solution, _, data in self.head if by_solution)


class Conversation(NamedTuple):
    """How a solution and an interactor ended."""

    solution: Run
    interactor: Run
    transcript: Transcript
    gave_end_of_input: bool
    was_over: bool = False  # the interactor had finished writing when the solution ended
    backlog: bool = False  # the solution wrote far more than the interactor had taken
    # After a deadlock: the output found in the solution's buffer; b"" if there is none; None if unknown.
    held_back: bytes | None = None
