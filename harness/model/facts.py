"""What the process layer observed."""

import signal
from enum import Enum, auto
from typing import NamedTuple


class StopReason(Enum):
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


class UpperBound(float):
    """A figure for memory that was too little to be measured. The program used less than this."""


class RunResult(NamedTuple):
    """How one program ended, and what it used."""

    status: int  # the exit status, or minus the signal
    stop: StopReason | None
    cpu_s: float
    wall_s: float
    memory_mb: float
    stderr: bytes = b""
    short_stack_mb: int | None = (
        None  # its stack's limit, if the system would not grant all that it was due
    )

    @property
    def clean(self) -> bool:
        return self.status == 0 and self.stop is None


NO_RUN = RunResult(status=0, stop=None, cpu_s=0, wall_s=0, memory_mb=0)


def ending_of(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    try:
        return f"died of {signal.Signals(-status).name}"
    except ValueError:
        return f"died of signal {-status}"


# Whether the solution wrote it, when, and the bytes. A plain tuple, since the relay makes one for each message.
Chunk = tuple[bool, float, bytes]


class Transcript(NamedTuple):
    """The start and the end of what two programs said."""

    head: tuple[Chunk, ...] = ()
    omitted_bytes: int = 0
    tail: tuple[Chunk, ...] = ()
    started_s: float = 0  # on the clock of the chunks
    stderr: "Transcript | None" = (
        None  # what the solution printed there meanwhile, on the same clock
    )
    process: int | None = None  # which of the solution's, if a manager talked to it
    decisive: bool = False  # that is the process which the verdict is about

    @property
    def solution_start(self) -> bytes:
        return b"".join(data for by_solution, _, data in self.head if by_solution)


class UnflushedOutput(NamedTuple):
    """The output that a deadlocked program had not flushed. It is empty if there was none."""

    output: bytes
    certain: bool  # otherwise the program may have written it only after the deadlock


class Deadlock(NamedTuple):
    """What each side held back; None where that could not be told."""

    solution: UnflushedOutput | None = None
    interactor: UnflushedOutput | None = None


class DialogueResult(NamedTuple):
    """How a solution and an interactor ended."""

    solution: RunResult
    interactor: RunResult
    transcript: Transcript
    gave_end_of_input: bool = False
    backlog: bool = False  # the solution wrote far more than the interactor had taken
    deadlock: Deadlock | None = None
    heard: bool = (
        True  # the interactor had read some of what the solution wrote when it ended
    )
