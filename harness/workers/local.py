"""The executor whose workers are forks of the judge.

`concurrent.futures` does not fit: its workers do not clean up after a judge that was
killed, and it draws all jobs at once.
"""

import os
import pickle
import select
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any, cast

from harness import log
from harness.errors import JudgeError, UsageError, WorkerLost
from harness.model.facts import describe_status
from harness.process.launcher import messages
from harness.process.monitor.cores import available_cores, current_core
from harness.process.monitor.launcher_client import ending_signals_blocked
from harness.records import NamedTuple
from harness.workers.executor import Job, Result, Tag
from harness.workers.worker_main import LogLine, WorkerDied, WorkerSetup, run_worker

# A worker whose last job was this short gets the next before it has finished one.
_SHORT_JOB_S = 0.2
# That job must fit the socket's buffer, or sending it would block.
_SMALL_JOB_BYTES = 4096 if os.uname().sysname == "Darwin" else 32768


class WorkerTask(NamedTuple):
    """A job that has been submitted."""

    pickled_job: bytes
    on_done: Callable[[Any], None]
    owner: object = None
    takes_room: bool = True
    is_retry: bool = False  # a worker has died with it


class WorkerHandle:
    """The judge's end of one worker."""

    def __init__(self, pid: int, socket: messages.Socket, setup: WorkerSetup) -> None:
        self.pid = pid
        self.socket = socket
        self.setup = setup
        self.tasks: deque[WorkerTask] = deque()  # in the order in which it runs them
        self.load = 0  # how many of them take room
        self.is_quick = False
        self.cancelled_owner: object = None  # for whose sake it was told to end
        self._busy_since = 0.0

    def send(self, task: WorkerTask) -> None:
        """Gives it a task."""
        self.tasks.append(task)
        if task.takes_room:
            if not self.load:
                self._busy_since = monotonic()
            self.load += 1
        with suppress(ConnectionError):  # reported when its result is due
            messages.send(self.socket, task.pickled_job)

    def can_queue_for(self, owner: object) -> bool:
        """Whether a job of this owner may wait behind the one that it is running."""
        if owner is None or self.load != 1 or not self.is_quick:
            return False
        return self.tasks[-1].owner is owner

    def receive(self) -> object:
        """Reads its next message, which is WorkerDied if it has died."""
        try:
            payload, _ = messages.receive(self.socket)
        except EOFError:
            return WorkerDied(self.reap())
        return pickle.loads(payload)

    def reap(self) -> str:
        """Waits until it has exited, and says how it did."""
        try:
            _, status = os.waitpid(self.pid, 0)
        except ChildProcessError:
            return "it is gone"
        return f"it {describe_status(os.waitstatus_to_exitcode(status))}"

    def pop_finished_task(self) -> WorkerTask:
        """Removes the task whose result has come."""
        task = self.tasks.popleft()
        if task.takes_room:
            now = monotonic()
            self.load -= 1
            self.is_quick = now - self._busy_since < _SHORT_JOB_S
            self._busy_since = now
        return task


class LocalExecutor:
    """An `Executor` on this machine. It forks its workers when they are needed."""

    def __init__(self, size: int, folder: str, confined: bool) -> None:
        self.size = size
        self._folder = folder
        self._confined = confined
        self._workers: dict[int, WorkerHandle] = {}  # by their sockets' descriptors
        self._queue: deque[WorkerTask] = (
            deque()
        )  # those that no worker has room for yet
        self._due_callbacks: deque[Callable[[], None]] = deque()
        # Only this process holds the writing end, so the workers see it close however
        # the judge ends.
        self._lifeline, self._lifeline_write_end = os.pipe()

    def submit(
        self,
        job: Job[Result],
        on_done: Callable[[Result | UsageError | JudgeError], None],
        owner: object = None,
    ) -> None:
        """See `Executor.submit`."""
        self._queue.append(WorkerTask(pickle.dumps(job), on_done, owner))
        self._send_queued_tasks()

    def cancel(self, owner: object) -> None:
        """See `Executor.cancel`. Jobs that have started are left to finish."""
        self._queue = deque(task for task in self._queue if task.owner is not owner)

    def has_room(self, owner: object = None) -> bool:
        """See `Executor.has_room`."""
        if self._queue:
            return False
        if len(self._workers) < self.size:
            return True
        return any(
            not worker.load or worker.can_queue_for(owner)
            for worker in self._workers.values()
        )

    def wait(self, readable: Sequence[int] = (), timeout: float | None = None) -> None:
        """See `Executor.wait`."""
        if readable or any(worker.tasks for worker in self._workers.values()):
            self._receive_results(readable, timeout)
            self._send_queued_tasks()
        # Callbacks come last, so that one may use this executor in any way.
        while self._due_callbacks:
            callback = self._due_callbacks.popleft()
            callback()

    def map(self, jobs: Iterable[Job[Result]]) -> list[Result]:
        """See `Executor.map`."""
        results = dict(self._results_or_errors(enumerate(jobs)))
        return [_raise_if_error(results[index]) for index in range(len(results))]

    def stream(
        self, jobs: Iterable[tuple[Tag, Job[Result]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """See `Executor.stream`."""
        for tag, result in self._results_or_errors(jobs):
            yield tag, _raise_if_error(result)

    def start(self, job: Job[Result]) -> Callable[[], Result]:
        """See `Executor.start`."""
        self.warm_up(1)
        results: list[object] = []
        worker = min(self._workers.values(), key=lambda worker: worker.load)
        worker.send(WorkerTask(pickle.dumps(job), results.append, takes_room=False))

        def wait_for_result() -> Result:
            while not results:
                self.wait()
            return cast(Result, _raise_if_error(results[0]))

        return wait_for_result

    def warm_up(self, workers: int) -> None:
        """Starts workers now, so their launchers get ready while the problem is read.

        The judge is also still small, and so is quick to fork.
        """
        while len(self._workers) < min(workers, self.size):
            self._start_worker()

    def close(self) -> None:
        """See `Executor.close`."""
        os.close(self._lifeline)
        os.close(self._lifeline_write_end)
        for worker in self._workers.values():
            worker.socket.close()
        for worker in self._workers.values():
            worker.reap()

    def _results_or_errors(
        self, jobs: Iterable[tuple[Tag, Job[Any]]]
    ) -> Iterator[tuple[Tag, Any]]:
        owner = object()
        undrawn = iter(jobs)
        is_exhausted = False
        unreported = 0
        finished: deque[tuple[Tag, Any]] = deque()

        def on_done(tag: Tag, result: object) -> None:
            finished.append((tag, result))

        try:
            while unreported or not is_exhausted:
                # Results go first, since they may decide what the next job is.
                if finished:
                    unreported -= 1
                    yield finished.popleft()
                elif is_exhausted or not self.has_room(owner):
                    self.wait()
                elif drawn := next(undrawn, None):
                    tag, job = drawn
                    self.submit(job, partial(on_done, tag), owner)
                    unreported += 1
                else:
                    is_exhausted = True
        finally:
            # If the caller has left early, the jobs that have not started never do.
            self.cancel(owner)

    def _send_queued_tasks(self) -> None:
        while self._queue:
            worker = self._worker_for(self._queue[0])
            if worker is None:
                return
            worker.send(self._queue.popleft())

    def _worker_for(self, task: WorkerTask) -> WorkerHandle | None:
        idle = [worker for worker in self._workers.values() if not worker.load]
        if idle:
            # A worker with no load may still have a short job, such as the probe.
            return min(
                idle, key=lambda worker: (len(worker.tasks), not worker.is_quick)
            )
        if len(self._workers) < self.size:
            return self._start_worker()
        if len(task.pickled_job) < _SMALL_JOB_BYTES:
            for worker in self._workers.values():
                if worker.can_queue_for(task.owner):
                    return worker
        return None

    def _receive_results(self, readable: Sequence[int], timeout: float | None) -> None:
        """Reads until a callback is due, a descriptor is readable or the time is up."""
        poller = select.poll()
        for descriptor in (*self._workers, *readable):
            poller.register(descriptor, select.POLLIN)
        started = monotonic()
        while not self._due_callbacks:
            timeout_ms = None
            if timeout is not None:
                timeout_ms = max(0, 1000 * (started + timeout - monotonic()))
            ready = {descriptor for descriptor, _ in poller.poll(timeout_ms)}
            for descriptor in ready & self._workers.keys():
                self._receive_from(self._workers[descriptor])
            if not ready or not ready.isdisjoint(readable):
                return

    def _receive_from(self, worker: WorkerHandle) -> None:
        message = worker.receive()
        if isinstance(message, LogLine):
            log.debug("%s", message.text)
        elif isinstance(message, WorkerDied):
            self._on_death(worker, message.cause)
        else:
            task = worker.pop_finished_task()
            self._due_callbacks.append(partial(task.on_done, message))

    def _on_death(self, worker: WorkerHandle, cause: str) -> None:
        raise WorkerLost(f"a worker process of the judge ended unexpectedly: {cause}")

    def _setup_of_next_worker(self) -> WorkerSetup:
        taken = {worker.setup.number for worker in self._workers.values()}
        number = min(set(range(self.size)) - taken)
        return WorkerSetup(
            number=number,
            serial=number,
            pool_folder=self._folder,
            confined=self._confined,
            jobs_per_core=max(1.0, self.size / available_cores()),
            judge_core=current_core(),
        )

    def _start_worker(self) -> WorkerHandle:
        setup = self._setup_of_next_worker()
        our_socket, its_socket = messages.pair()
        # Until the worker has its own handlers, a signal would send it back into the
        # caller's code.
        with ending_signals_blocked():
            pid = os.fork()
            if pid == 0:
                run_worker(its_socket, self._lifeline, setup)
            its_socket.close()
            worker = WorkerHandle(pid, our_socket, setup)
            self._workers[our_socket.fileno()] = worker
        return worker


def _raise_if_error(result: Any) -> Any:
    if isinstance(result, Exception):
        raise result
    return result
