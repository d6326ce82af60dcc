"""The executor whose workers are forks of the judge.

The workers of `concurrent.futures` do not clean up after a judge that was killed, and it draws all jobs at once.
"""

import os
import pickle
import select
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from harness import log
from harness.errors import WorkerLost
from harness.model.facts import ending_of
from harness.process.launcher import messages
from harness.process.monitor.cores import available_cores, current_core
from harness.process.monitor.launcher_client import ENDING_SIGNALS
from harness.workers.executor import Job, Result, Tag
from harness.workers.worker_main import Died, Logged, work

# A worker whose jobs are this short gets its next one early. A small job always fits the socket's buffer.
_SHORT_JOB_S = 0.2
_SMALL_JOB_BYTES = 4096 if os.uname().sysname == "Darwin" else 32768


class _Future:
    """A short job that runs beside the stream. It does not count as a worker's load."""

    outcome: object = None
    done = False


class _Handle:
    def __init__(self, pid: int, socket: messages.Socket) -> None:
        self.pid, self.socket = pid, socket
        self.futures: deque[_Future] = deque()  # sent before any of the tagged jobs
        self.tags: deque[Any] = deque()
        self.busy_since = 0.0
        self.quick = False

    def start(self, job: Job[object]) -> _Future:
        self.futures.append(future := _Future())
        with suppress(ConnectionError):
            messages.send(self.socket, pickle.dumps(job))
        return future


class LocalExecutor:
    def __init__(self, size: int, folder: str, confined: bool) -> None:
        self.size = size
        self._folder, self._confined = folder, confined
        self._workers: dict[int, _Handle] = {}
        self._poller = select.poll()
        # Only this process holds the writing end, so workers see it close however the judge ends.
        self._lifeline, self._lifeline_held = os.pipe()

    def warm_up(self, workers: int) -> None:
        """Lets launchers start while the caller is still reading its configuration, and still small to fork."""
        while len(self._workers) < min(workers, self.size):
            self._start_worker()

    def dismiss(self) -> None:
        for worker in self._workers.values():
            worker.socket.close()

    def close(self) -> None:
        os.close(self._lifeline)
        os.close(self._lifeline_held)
        self.dismiss()
        for worker in self._workers.values():
            with suppress(ChildProcessError):
                os.waitpid(worker.pid, 0)

    def start(self, job: Job[Result]) -> Callable[[], Result]:
        self._finish_abandoned()
        self.warm_up(1)
        future = next(iter(self._workers.values())).start(job)

        def result() -> Result:
            while not future.done:
                self._collect()
            return cast(Result, _unwrap(future.outcome))

        return result

    def prime(self, job: Job[None]) -> None:
        self._finish_abandoned()
        for worker in self._workers.values():
            worker.start(job)

    def map(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        outcomes = dict(self._outcomes(enumerate(jobs)))
        return [_unwrap(outcomes[index]) for index in range(len(outcomes))]

    def stream(
        self, jobs: Iterable[tuple[Tag, Job[Result]]]
    ) -> Iterator[tuple[Tag, Result]]:
        for tag, outcome in self._outcomes(jobs):
            yield tag, _unwrap(outcome)

    def _outcomes(
        self, jobs: Iterable[tuple[Tag, Job[Any]]]
    ) -> Iterator[tuple[Tag, Any]]:
        self._finish_abandoned()
        queue = ((tag, pickle.dumps(job)) for tag, job in jobs)
        held: tuple[Tag, bytes] | None = None
        while True:
            while (
                self._has_room(0)
                and (held := held or next(queue, None))
                and self._has_room(len(held[1]))
            ):
                self._send(*held)
                held = None
            if not self._streaming:
                return
            yield from self._collect()

    def _finish_abandoned(self) -> None:
        while self._streaming:
            self._collect()

    @property
    def _streaming(self) -> bool:
        return any(worker.tags for worker in self._workers.values())

    def _has_room(self, job_bytes: int) -> bool:
        early = job_bytes < _SMALL_JOB_BYTES
        return len(self._workers) < self.size or any(
            len(worker.tags) <= (early and worker.quick)
            for worker in self._workers.values()
        )

    def _send(self, tag: object, job: bytes) -> None:
        worker = min(
            self._workers.values(),
            key=lambda w: (len(w.tags), not w.quick),
            default=None,
        )
        if worker is None or (worker.tags and len(self._workers) < self.size):
            worker = self._start_worker()
        if not worker.tags:
            worker.busy_since = monotonic()
        worker.tags.append(tag)
        with suppress(ConnectionError):  # reported when its result is due
            messages.send(worker.socket, job)

    def _collect(self) -> list[tuple[Any, Any]]:
        finished = []
        for descriptor, _ in self._poller.poll():
            worker = self._workers[descriptor]
            try:
                outcome = pickle.loads(messages.receive(worker.socket)[0])
            except EOFError:
                outcome = Died(
                    f"it {ending_of(os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1]))}"
                )
            if isinstance(outcome, Died):
                raise WorkerLost(
                    f"a worker process of the judge ended unexpectedly: {outcome.cause}"
                )
            if isinstance(outcome, Logged):
                log.debug("%s", outcome.text)
                continue
            if worker.futures:
                future = worker.futures.popleft()
                future.outcome, future.done = outcome, True
                continue
            now = monotonic()
            worker.quick, worker.busy_since = (
                now - worker.busy_since < _SHORT_JOB_S,
                now,
            )
            finished.append((worker.tags.popleft(), outcome))
        return finished

    def _start_worker(self) -> _Handle:
        ours, theirs = messages.pair()
        core = current_core()
        # Until the worker has its own handlers, a signal would send it back into the caller's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            pid = os.fork()
            if pid == 0:
                crowding = max(1.0, self.size / available_cores())
                work(
                    theirs,
                    self._lifeline,
                    self._folder,
                    self._confined,
                    len(self._workers),
                    crowding,
                    core,
                )
            theirs.close()
            self._workers[ours.fileno()] = worker = _Handle(pid, ours)
            self._poller.register(ours, select.POLLIN)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return worker


def _unwrap(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
