"""A problem's limits, and those that are the same for every problem."""

from typing import NamedTuple

from harness.errors import UsageError
from harness.files import MB

MAX_PROCESSES = 64
MAX_MANAGED = 64  # processes of a solution that one manager talks to
MAX_THREADS = 1024
SCRATCH_MB = 256
SCRATCH_FILES = 10_000
MAX_DELETED_FILES = (
    500  # that a solution holds open; the worker needs a descriptor for each
)
MAX_OPEN_FILES = 1024  # of one process
MAX_CASES = 100_000
MAX_INPUT_MB = 1024
MAX_PROGRAM_FILES = 10_000
MAX_PROGRAM_MB = 256
_DEBUG_STACK_MB = 960
_LEAST_JURY_STACK_MB = 1024


class ResourceLimits(NamedTuple):
    """What one process, with its descendants, may use."""

    cpu_s: float
    wall_s: float
    memory_mb: int
    output_mb: int
    stack_mb: int
    strict: bool = False  # its processes and scratch files are limited too, and its figures are checked at its exit


class Limits(NamedTuple):
    """What a solution, and a jury program, may use on one case."""

    time_s: float = 1.0
    memory_mb: int = 256
    output_mb: int = 64
    jury_time_s: float = 10.0
    jury_memory_mb: int = 2048

    @property
    def wall_s(self) -> float:
        return 2 * self.time_s + 1

    def relaxed(self) -> "Limits":
        """Room for the run-time checks of a debugging build."""
        return self._replace(
            time_s=10 * self.time_s, memory_mb=4 * self.memory_mb + 1024
        )

    def for_solution(self, debug: bool = False) -> ResourceLimits:
        """Under a sanitizer, endless recursion should overflow the stack before it passes the memory limit."""
        return ResourceLimits(
            cpu_s=self.time_s,
            wall_s=self.wall_s,
            memory_mb=self.memory_mb,
            output_mb=self.output_mb,
            stack_mb=min(self.memory_mb, _DEBUG_STACK_MB) if debug else self.memory_mb,
            strict=True,
        )

    def for_jury(self) -> ResourceLimits:
        """Never less memory or stack than a solution has, since a solution may serve as the reference."""
        return ResourceLimits(
            cpu_s=self.jury_time_s,
            wall_s=self.jury_time_s,
            memory_mb=max(self.jury_memory_mb, self.memory_mb),
            output_mb=MAX_INPUT_MB,
            stack_mb=max(_LEAST_JURY_STACK_MB, self.memory_mb),
        )

    def for_tools(self) -> ResourceLimits:
        """For generators, validators and the reference."""
        return self._replace(
            jury_time_s=max(self.jury_time_s, 5 * self.time_s)
        ).for_jury()


def check_size(size: int, name: str) -> None:
    if size > MAX_INPUT_MB * MB:
        raise UsageError(
            f"{name} is larger than the limit of {MAX_INPUT_MB} MB for one input"
        )
