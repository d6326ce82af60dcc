"""The interface between judging and whatever runs its jobs."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Generic, Protocol, TypeVar

from harness.errors import JudgeError, UsageError
from harness.process.monitor.worker import Worker

Tag = TypeVar("Tag")
Value = TypeVar("Value")
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)


class Job(Protocol[Result_co]):
    """A piece of work that can be pickled, and sent to a worker."""

    def run(self, worker: Worker, /) -> Result_co:
        """Does the work, in the worker's process."""


class Executor(Protocol):
    """Runs jobs in parallel.

    `submit`, `has_room` and `wait` are the basis. `map`, `stream` and `start` wait only
    for their own jobs, and raise a job's UsageError or JudgeError where its result is
    due. The callbacks of other jobs are called meanwhile.

    A job's `owner` is any object that stands for a sequence of like jobs, such as the
    cases of one submission. A job may queue on a worker only behind one of the same
    owner, since another's may take long.
    """

    size: int  # how many jobs run at once

    def submit(
        self,
        job: Job[Result],
        on_done: Callable[[Result | UsageError | JudgeError], None],
        owner: object = None,
    ) -> None:
        """Sends a job to a worker, or queues it if none has room. It never waits."""

    def cancel(self, owner: object) -> None:
        """Drops an owner's queued jobs, whose `on_done` is then never called.

        Those that have started may be ended too, or else left to finish.
        """

    def has_room(self, owner: object = None) -> bool:
        """Whether a worker is ready for another job of this owner."""

    def wait(self, readable: Sequence[int] = (), timeout: float | None = None) -> None:
        """Waits until a job has ended, and calls the `on_done` of each that has.

        It also returns when one of the descriptors can be read, after `timeout`
        seconds, and at once if there is nothing to wait for. Raises WorkerLost.
        """

    def map(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        """Returns all results in order, or raises the error of the first that fails."""

    def stream(
        self, jobs: Iterable[tuple[Tag, Job[Result]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """Yields results as they come. It draws a job only when a worker has room."""

    def start(self, job: Job[Result]) -> Callable[[], Result]:
        """Starts a short job that takes no room. Returns a function that awaits it."""

    def warm_up(self, workers: int) -> None:
        """Hints that about this many workers will soon be needed."""

    def close(self) -> None:
        """Ends the workers, and returns when no program is left."""


class Shared(Generic[Value]):
    """A value that many jobs hold. It is pickled once, and unpickled once a worker."""

    def __init__(self, value: Value) -> None:
        self.value = value

    @cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps(self.value)

    def __reduce__(self) -> tuple[Callable[[bytes], "Shared[Any]"], tuple[bytes]]:
        return _unpickle_shared, (self._pickled,)


@lru_cache(maxsize=4)
def _unpickle_shared(data: bytes) -> Shared[Any]:
    return Shared(pickle.loads(data))
