"""What judging asks of whatever runs its jobs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from harness.process.watch.worker import Worker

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

    def stream(self, jobs: Iterable[tuple[Tag, Job[Result]]]) -> Iterator[tuple[Tag, Result]]:
        """Results as they come. A job is drawn only when a worker is ready for it."""

    def dismiss(self) -> None:
        """No more jobs will come, so the workers may end while the caller goes on."""

    def close(self) -> None:
        """Returns when no program is left."""
