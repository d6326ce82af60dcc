"""Worker processes that run picklable jobs.

`concurrent.futures` would take longer to import than a small check takes to run, and its workers do not
clean up after a judge that was killed.
"""

import _thread
import gc
import os
import pickle
import select
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, NoReturn, Protocol, TypeVar

from harness import files
from harness.errors import JudgeError, UsageError, describe_os_error
from harness.process import wire
from harness.process.cores import available_cores
from harness.process.station import Station

Tag = TypeVar("Tag")
Result = TypeVar("Result")
Result_co = TypeVar("Result_co", covariant=True)

# A worker whose jobs are this short gets its next one early. A small job always fits the socket's buffer.
_SHORT_JOB_S = 0.02
_SMALL_JOB_BYTES = 4096
_ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


class Job(Protocol[Result_co]):
    def run(self, station: Station, /) -> Result_co: ...


class _Worker:
    def __init__(self, pid: int, socket: wire.Socket) -> None:
        self.pid, self.socket = pid, socket
        self.tags: deque[Any] = deque()
        self.busy_since = 0.0
        self.quick = False


class Pool:
    def __init__(self, size: int, folder: str) -> None:
        self.size = size
        self._folder = folder
        self._workers: dict[int, _Worker] = {}
        self._poller = select.poll()
        # Only this process holds the writing end, so workers see it close however the judge ends.
        self._lifeline, self._lifeline_held = os.pipe()

    def warm_up(self, workers: int) -> None:
        """Lets launchers start while the caller is still reading its configuration, and still small to fork."""
        while len(self._workers) < min(workers, self.size):
            self._start_worker()

    def close(self) -> None:
        """Returns when no program is left."""
        os.close(self._lifeline)
        os.close(self._lifeline_held)
        for worker in self._workers.values():
            worker.socket.close()
        for worker in self._workers.values():
            with suppress(ChildProcessError):
                os.waitpid(worker.pid, 0)

    def map(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        """All results in order. If jobs fail, the error is that of the first of them."""
        outcomes = dict(self._outcomes(enumerate(jobs)))
        return [_unwrap(outcomes[index]) for index in range(len(outcomes))]

    def stream(self, jobs: Iterable[tuple[Tag, Job[Result]]]) -> Iterator[tuple[Tag, Result]]:
        """Results as they come. A job is drawn only when a worker is ready for it."""
        for tag, outcome in self._outcomes(jobs):
            yield tag, _unwrap(outcome)

    def _outcomes(self, jobs: Iterable[tuple[Tag, Job[Any]]]) -> Iterator[tuple[Tag, Any]]:
        while any(worker.tags for worker in self._workers.values()):  # left by a stream that was abandoned
            self._collect()
        queue = ((tag, pickle.dumps(job)) for tag, job in jobs)
        held: tuple[Tag, bytes] | None = None
        while True:
            while self._has_room(0) and (held := held or next(queue, None)) and self._has_room(len(held[1])):
                self._send(*held)
                held = None
            if not any(worker.tags for worker in self._workers.values()):
                return
            yield from self._collect()

    def _has_room(self, job_bytes: int) -> bool:
        early = job_bytes < _SMALL_JOB_BYTES
        return len(self._workers) < self.size or any(
            len(worker.tags) <= (early and worker.quick) for worker in self._workers.values()
        )

    def _send(self, tag: object, job: bytes) -> None:
        worker = min(self._workers.values(), key=lambda w: (len(w.tags), not w.quick), default=None)
        if worker is None or (worker.tags and len(self._workers) < self.size):
            worker = self._start_worker()
        if not worker.tags:
            worker.busy_since = monotonic()
        worker.tags.append(tag)
        with suppress(ConnectionError):  # reported when its result is due
            wire.send(worker.socket, job)

    def _collect(self) -> list[tuple[Any, Any]]:
        finished = []
        for descriptor, _ in self._poller.poll():
            worker = self._workers[descriptor]
            try:
                outcome = pickle.loads(wire.receive(worker.socket)[0])
            except EOFError:
                raise JudgeError("a worker process of the judge ended unexpectedly") from None
            now = monotonic()
            worker.quick, worker.busy_since = now - worker.busy_since < _SHORT_JOB_S, now
            finished.append((worker.tags.popleft(), outcome))
        return finished

    def _start_worker(self) -> _Worker:
        ours, theirs = wire.pair()
        # Until the worker has its own handlers, a signal would send it back into the caller's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        try:
            pid = os.fork()
            if pid == 0:
                crowding = max(1.0, self.size / available_cores())
                _work(theirs, self._lifeline, self._folder, len(self._workers), crowding)
            theirs.close()
            self._workers[ours.fileno()] = worker = _Worker(pid, ours)
            self._poller.register(ours, select.POLLIN)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return worker


def _unwrap(outcome: Any) -> Any:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _work(socket: wire.Socket, lifeline: int, folder: str, index: int, crowding: float) -> NoReturn:
    station = None
    try:
        try:
            _detach(keep=sorted((socket.fileno(), lifeline)))
            station = Station(f"{folder}/worker-{index}", index, crowding)
            _end_with_judge(lifeline)
            _ = station.solutions
            while True:
                outcome = _attempt(pickle.loads(wire.receive(socket)[0]), station)
                wire.send(socket, pickle.dumps(outcome))
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    finally:
        try:
            if station:
                station.end_all()
                files.remove_folder(station.folder)
            if select.select([lifeline], [], [], 0)[0]:
                _tidy_for_dead_judge(folder)
        finally:
            os._exit(0)


def _tidy_for_dead_judge(folder: str) -> None:
    if not any(name.startswith("worker-") for name in os.listdir(folder)):
        files.remove_folder(folder)


def _detach(keep: list[int]) -> None:
    """Leaves the judge's terminal, and lets go of its descriptors."""
    os.setsid()
    gc.freeze()
    gc.set_threshold(2000)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2} - {*keep, nothing}:
        os.dup2(nothing, descriptor)
    for low, high in zip([2, *keep], [*keep, os.sysconf("SC_OPEN_MAX")], strict=True):
        os.closerange(max(3, low + 1), high)


def _end_with_judge(lifeline: int) -> None:
    def leave(*_: object) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        for number in _ENDING_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise SystemExit

    def watch(main_thread: int) -> None:
        os.read(lifeline, 1)
        signal.pthread_kill(main_thread, signal.SIGTERM)

    for number in _ENDING_SIGNALS:
        signal.signal(number, leave)
    _thread.start_new_thread(watch, (_thread.get_ident(),))
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _attempt(job: Job[object], station: Station) -> object:
    try:
        return job.run(station)
    except Exception as error:
        station.end_all()
        if isinstance(error, UsageError | JudgeError):
            return error
        if isinstance(error, OSError):
            return JudgeError(describe_os_error(error))
        return JudgeError(f"internal error: {error!r}")
