"""What was observed of a program's run. `harness.rules` turns this into a verdict."""

import signal
from enum import Enum, auto

from harness.records import NamedTuple


class StopReason(Enum):
    """Why the harness ended a program."""

    CPU = auto()
    MEMORY = auto()
    OUTPUT = auto()
    FLOOD = auto()  # it kept writing while replies piled up unread
    SCRATCH = auto()  # it filled its working folder
    PROCESSES = auto()
    WALL = auto()
    DEADLOCK = auto()
    DISMISSED = auto()  # the other side of its dialogue had decided the case


class UpperBound(float):
    """A figure for memory that was too little to measure. The program used less."""


class RunResult(NamedTuple):
    """How one program ended, and what it used."""

    status: int  # the exit status, or minus the signal
    stop: StopReason | None  # None if it ended by itself
    cpu_s: float
    wall_s: float
    memory_mb: float
    stderr: bytes = b""  # only its end is kept
    # Its stack's limit, if the system would not grant all that it was due.
    short_stack_mb: int | None = None

    @property
    def clean(self) -> bool:
        """Whether it exited by itself, with status 0."""
        return self.status == 0 and self.stop is None


# For a case on which no program ran.
NO_RUN = RunResult(status=0, stop=None, cpu_s=0, wall_s=0, memory_mb=0)


def describe_status(status: int) -> str:
    """Words a `RunResult.status`, as in "exited with status 1" or "died of SIGSEGV"."""
    if status >= 0:
        return f"exited with status {status}"
    try:
        return f"died of {signal.Signals(-status).name}"
    except ValueError:
        return f"died of signal {-status}"


# One write in a dialogue: whether the solution made it, its time, and its bytes. It is
# a plain tuple for speed, since the relay makes one for each message.
Chunk = tuple[bool, float, bytes]


class Transcript(NamedTuple):
    """The start and the end of the dialogue between a solution and an interactor."""

    head: tuple[Chunk, ...] = ()
    omitted_bytes: int = 0  # between the head and the tail
    tail: tuple[Chunk, ...] = ()
    started_s: float = 0  # on the clock of the chunks
    stderr: "Transcript | None" = None  # the solution's, on the same clock
    process: int | None = None  # which of the solution's, if a manager talked to it
    decisive: bool = False  # the verdict is about this process
    # Some messages went past the relay unseen, so the head or the tail may be missing.
    was_bypassed: bool = False

    @property
    def solution_start(self) -> bytes:
        """What the solution wrote within the head."""
        return b"".join(data for by_solution, _, data in self.head if by_solution)


class UnflushedOutput(NamedTuple):
    """The output that a deadlocked program still held in its buffer."""

    output: bytes  # empty if it is known to have held none
    certain: bool  # otherwise the program may have written it only after the deadlock


class Deadlock(NamedTuple):
    """Both sides waited to read. A side is None if its buffer could not be seen."""

    solution: UnflushedOutput | None = None
    interactor: UnflushedOutput | None = None


class DialogueResult(NamedTuple):
    """How the dialogue between a solution and an interactor ended."""

    solution: RunResult
    interactor: RunResult
    transcript: Transcript
    # The solution ended first, and the interactor's input was then closed.
    gave_end_of_input: bool = False
    backlog: bool = False  # the solution wrote far more than the interactor had read
    deadlock: Deadlock | None = None
    interactor_read_output: bool = (
        True  # the interactor read some of the solution's output
    )
