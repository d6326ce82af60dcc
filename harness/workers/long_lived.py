"""The executor of a judge that stays up."""

import os
import pickle
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count

from harness import files, log
from harness.errors import MachineFault
from harness.process.launcher import messages
from harness.process.monitor.launcher_client import ENDING_SIGNALS
from harness.workers.local import LocalExecutor, WorkerHandle, WorkerTask
from harness.workers.side_tasks import SideTasks, pause_if_side_task
from harness.workers.worker_main import WorkerSetup

_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../..")
_BOOT_CODE = """import sys
sys.path[:] = sys.argv[1:]
import harness.judging.evaluate
from harness.workers.worker_main import run_spawned_worker
run_spawned_worker()
"""
_TRACING_CODE = """import logging
logging.getLogger("harness").setLevel(logging.DEBUG)
"""


class LongLivedExecutor(LocalExecutor):
    """A `LocalExecutor` for a caller that has threads, and runs for days.

    - Its workers are new Pythons. A fork would inherit the locks that other threads
      hold, and keep a copy of all the caller's memory.
    - A worker that dies is replaced, and its jobs are tried once more.
    - A cancelled job ends with its worker.
    - Code that waits for it can run as one of its `side_tasks`.
    """

    def __init__(self, size: int, folder: str, confined: bool) -> None:
        super().__init__(size, folder, confined)
        self.side_tasks = SideTasks()
        self._serials = count()

    @property
    def busy_workers(self) -> int:
        """How many workers have a job. Any thread may ask."""
        return sum(1 for worker in list(self._workers.values()) if worker.load)

    def cancel(self, owner: object) -> None:
        """Drops an owner's jobs, and ends the programs of those that have started."""
        super().cancel(owner)
        for worker in self._workers.values():
            if any(task.owner is owner for task in worker.tasks):
                # It keeps its place until it has exited, and its programs with it.
                worker.cancelled_owner = owner
                _tell_to_end(worker)

    def wait(self, readable: Sequence[int] = (), timeout: float | None = None) -> None:
        """See `Executor.wait`. A side task leaves the waiting to the driving thread."""
        if pause_if_side_task():
            return
        super().wait(readable, timeout)
        # They come first, or the caller would take every worker that is free.
        self.side_tasks.resume_all()

    def close(self) -> None:
        """See `Executor.close`."""
        self.side_tasks.abort_all()
        # A fork of the caller may hold the lifeline and the sockets open.
        for worker in self._workers.values():
            _tell_to_end(worker)
        super().close()

    def _setup_of_next_worker(self) -> WorkerSetup:
        setup = super()._setup_of_next_worker()
        return setup._replace(serial=next(self._serials))

    def _start_worker(self) -> WorkerHandle:
        setup = self._setup_of_next_worker()
        code = _BOOT_CODE
        if log.enabled():
            code = _TRACING_CODE + code
        our_socket, its_socket = messages.pair()
        try:
            pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-c", code, *sys.path, _IMPORT_ROOT],
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, its_socket.fileno(), 0)],
                setsigmask=ENDING_SIGNALS,  # until it has its own handlers
            )
        finally:
            its_socket.close()
        worker = WorkerHandle(pid, our_socket, setup)
        self._workers[our_socket.fileno()] = worker
        with suppress(ConnectionError):  # reported when a result is due
            messages.send(our_socket, pickle.dumps(setup), (self._lifeline,))
        return worker

    def _receive_from(self, worker: WorkerHandle) -> None:
        if worker.cancelled_owner is None:
            super()._receive_from(worker)
        elif not _discard_input(worker):
            self._on_death(worker, "its job was cancelled")

    def _on_death(self, worker: WorkerHandle, cause: str) -> None:
        worker.reap()
        del self._workers[worker.socket.fileno()]
        worker.socket.close()
        files.remove_folder(worker.setup.folder)
        log.debug("worker %d has ended: %s", worker.setup.number, cause)

        for task in reversed(worker.tasks):
            if worker.cancelled_owner is None:
                self._retry(task, cause)
            elif task.owner is not worker.cancelled_owner:
                self._queue.appendleft(task)
        self._due_callbacks.append(lambda: None)  # there is room, so `wait` must return

    def _retry(self, task: WorkerTask, cause: str) -> None:
        if not task.is_retry:
            self._queue.appendleft(task._replace(is_retry=True))
            return
        fault = MachineFault(f"two workers of the judge ended unexpectedly: {cause}")
        self._due_callbacks.append(partial(task.on_done, fault))


def _tell_to_end(worker: WorkerHandle) -> None:
    with suppress(ProcessLookupError):
        os.kill(worker.pid, signal.SIGTERM)
    with suppress(OSError):
        worker.socket.shutdown(socket.SHUT_WR)


def _discard_input(worker: WorkerHandle) -> bool:
    """Reads what an ending worker sent, which may be cut short. False at its end."""
    try:
        return bool(worker.socket.recv(files.CHUNK))
    except ConnectionError:
        return False
