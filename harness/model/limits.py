"""A problem's limits, and those that are the same for every problem."""

from typing import NamedTuple

from harness.errors import UsageError
from harness.files import MB

MAX_PROCESSES = 64
MAX_THREADS = 1024
SCRATCH_MB = 256
SCRATCH_FILES = 10_000
MAX_CASES = 100_000
MAX_INPUT_MB = 1024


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

    def for_jury(self) -> "Limits":
        return Limits(self.jury_time_s, self.jury_memory_mb, MAX_INPUT_MB)


def check_size(size: int, name: str) -> None:
    if size > MAX_INPUT_MB * MB:
        raise UsageError(f"{name} is larger than the limit of {MAX_INPUT_MB} MB for one input")
