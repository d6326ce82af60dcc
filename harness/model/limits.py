"""A problem's limits, and those that are the same for every problem."""

from harness.errors import UsageError
from harness.files import MB
from harness.records import NamedTuple

# Of a running solution.
MAX_PROCESSES = 64
MAX_MANAGED_PROCESSES = 64  # its processes that one manager talks to
MAX_THREADS = 1024
SCRATCH_MB = 256  # in its working folder
SCRATCH_FILES = 10_000
MAX_OPEN_FILES = 1024  # of one process
MAX_DELETED_FILES = 500  # that it holds open; the worker needs a descriptor for each

# Of what the judge is given.
MAX_CASES = 100_000
MAX_INPUT_MB = 1024
MAX_PROGRAM_FILES = 10_000
MAX_PROGRAM_MB = 256

# Under a sanitizer, endless recursion should overflow the stack before it exceeds the
# memory limit.
_MAX_DEBUG_STACK_MB = 960
_MIN_JURY_STACK_MB = 1024


class ResourceLimits(NamedTuple):
    """What one process, with its descendants, may use."""

    cpu_s: float
    wall_s: float
    memory_mb: int
    output_mb: int
    stack_mb: int
    # For a solution: its processes and scratch files are limited too, and its usage is
    # checked once more when it exits.
    strict: bool = False


class Limits(NamedTuple):
    """A problem's limits for one case, as its settings give them."""

    time_s: float = 1.0  # of CPU time
    memory_mb: int = 256
    output_mb: int = 64
    jury_time_s: float = 10.0
    jury_memory_mb: int = 2048
    untrusted_jury: bool = False  # its programs are a stranger's, as solutions are

    @property
    def wall_s(self) -> float:
        """A solution's limit on elapsed time."""
        return 2 * self.time_s + 1

    def relaxed(self) -> "Limits":
        """Returns limits with room for the run-time checks of a debugging build."""
        return self._replace(
            time_s=10 * self.time_s, memory_mb=4 * self.memory_mb + 1024
        )

    def for_solution(self, debug: bool = False) -> ResourceLimits:
        """Returns what a solution may use."""
        stack_mb = self.memory_mb
        if debug:
            stack_mb = min(stack_mb, _MAX_DEBUG_STACK_MB)
        return ResourceLimits(
            cpu_s=self.time_s,
            wall_s=self.wall_s,
            memory_mb=self.memory_mb,
            output_mb=self.output_mb,
            stack_mb=stack_mb,
            strict=True,
        )

    def for_jury(self) -> ResourceLimits:
        """Returns what a checker or an interactor may use.

        It is never less memory or stack than a solution has, since a solution may serve
        as the reference.
        """
        limits = ResourceLimits(
            cpu_s=self.jury_time_s,
            wall_s=self.jury_time_s,
            memory_mb=max(self.jury_memory_mb, self.memory_mb),
            output_mb=MAX_INPUT_MB,
            stack_mb=max(_MIN_JURY_STACK_MB, self.memory_mb),
        )
        if self.untrusted_jury:
            return limits._replace(output_mb=self.output_mb, strict=True)
        return limits

    def for_tools(self) -> ResourceLimits:
        """Returns what a generator, a validator or the reference solution may use."""
        time_s = max(self.jury_time_s, 5 * self.time_s)
        return self._replace(jury_time_s=time_s).for_jury()


def check_size(size: int, name: str) -> None:
    """Raises UsageError if an input of this many bytes is too large."""
    if size > MAX_INPUT_MB * MB:
        raise UsageError(
            f"{name} is larger than the limit of {MAX_INPUT_MB} MB for one input"
        )
