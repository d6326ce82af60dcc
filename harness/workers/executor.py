"""What judging asks of whatever runs its jobs."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, Generic, Protocol, TypeVar

from harness.process.monitor.worker import Worker

Tag = TypeVar("Tag")
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Job(Protocol[Result_co]):
    """A picklable piece of work."""

    def run(self, worker: Worker, /) -> Result_co: ...


class Executor(Protocol):
    """Jobs in, results out. A job's UsageError or JudgeError is raised where its result is due."""

    def warm_up(self, workers: int) -> None:
        """A hint that about this many workers will soon be needed."""

    def start(self, job: Job[Result]) -> Callable[[], Result]:
        """Runs a short job, before the next stream. What it returns waits for that job alone."""

    def prime(self, job: Job[None]) -> None:
        """Gives a short job, which only saves time later, to each worker that has started."""

    def map(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        """All results in order. If jobs fail, the error is that of the first of them."""

    def stream(
        self, jobs: Iterable[tuple[Tag, Job[Result]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """Results as they come. A job is drawn only when a worker is ready for it."""

    def dismiss(self) -> None:
        """No more jobs will come, so the workers may end while the caller goes on."""

    def close(self) -> None:
        """Returns when no program is left."""


# A value that many jobs hold.

Value = TypeVar("Value")


class Shared(Generic[Value]):
    """It is pickled once, and a worker unpickles it once for a run of jobs."""

    def __init__(self, value: Value) -> None:
        self.value = value

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.value)

    def __reduce__(self) -> tuple[Callable[[bytes], "Shared[Any]"], tuple[bytes]]:
        return _unpickled, (self._pickled,)


@lru_cache(maxsize=4)
def _unpickled(data: bytes) -> Shared[Any]:
    return Shared(pickle.loads(data))
