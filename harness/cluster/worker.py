"""What runs in a Dask worker. Tasks and replies pass through it as bytes, and the scheduler never opens them."""

import asyncio
import fcntl
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from time import monotonic
from typing import NamedTuple

from distributed import Status, get_worker
from distributed import Worker as DaskWorker

from harness.cluster.needs import release
from harness.model.facts import ending_of
from harness.process.launcher import messages
from harness.process.monitor.cores import Cores, available_cores, usable_cores
from harness.process.monitor.worker import Worker
from harness.store.store import Store
from harness.workers.executor import Executor

_PACKAGE_HOME = os.path.abspath(f"{__file__}/../../..")
_IDLE_S = 60
_TASKS_PER_HELPER = 1000  # a helper's lease keeps all that it has used, and it prunes the cache only as it ends
_LOOK_S = 0.2


class BlobChunk(NamedTuple):
    """Some of a blob."""

    digest: str
    data: bytes
    is_first: bool
    is_last: bool


class _Helper:
    def __init__(self, sandbox: bool) -> None:
        self.sandbox, self.tasks, self.used_at = sandbox, 0, monotonic()
        self._channel, theirs = socket.socketpair()
        code = (
            f"import sys; sys.path.append({_PACKAGE_HOME!r}); from harness.cluster.task_runner import serve; "
            f"serve({theirs.fileno()}, {sandbox}, {2 * _IDLE_S})"
        )
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    @property
    def is_fresh(self) -> bool:
        return (
            self.tasks < _TASKS_PER_HELPER
            and monotonic() - self.used_at < _IDLE_S
            and self._process.poll() is None
        )

    def ask(self, task: bytes, is_wanted: Callable[[], bool]) -> bytes:
        poller = select.poll()
        poller.register(self._channel, select.POLLIN)
        try:
            messages.send(self._channel, task)
            while not poller.poll(1000 * _LOOK_S):
                if not is_wanted():
                    raise InterruptedError("the task was cancelled")
            reply = messages.receive(self._channel)[0]
        except (EOFError, ConnectionError):
            raise ChildProcessError(f"its helper {ending_of(self.close())}") from None
        self.tasks, self.used_at = self.tasks + 1, monotonic()
        return reply

    def close(self) -> int:
        """Returns when no program is left."""
        assert self._process.stdin
        self._process.stdin.close()
        self._channel.close()
        return self._process.wait()


_idle: list[_Helper] = []
_idle_lock = threading.Lock()
_turns = threading.Semaphore(available_cores())


def perform(task: bytes, sandbox: bool) -> tuple[str, bytes | str]:
    """The Dask task. Returns this worker's address, and the reply, or else the text of how its helper died."""
    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        """Dask cannot stop a thread, so a task that its submitter has left would run to its end."""
        state = worker.state.tasks.get(key)
        return bool(state and state.state != "cancelled") and worker.status not in (
            Status.closing,
            Status.closed,
        )

    with _turns:
        helper = _idle_helper(sandbox) or _Helper(sandbox)
        try:
            reply = helper.ask(task, is_wanted)
        except ChildProcessError as error:
            return worker.address, str(error)
        except BaseException:
            helper.close()
            raise
        with _idle_lock:
            _idle.append(helper)
    return worker.address, reply


def _idle_helper(sandbox: bool) -> _Helper | None:
    with _idle_lock:
        spent = [helper for helper in _idle if not helper.is_fresh]
        found = next(
            (
                each
                for each in reversed(_idle)
                if each.sandbox == sandbox and each not in spent
            ),
            None,
        )
        _idle[:] = [
            helper for helper in _idle if helper is not found and helper not in spent
        ]
    for helper in spent:
        helper.close()
    return found


def close_helpers() -> None:
    """Waits for those that are busy too. For a worker that runs in the submitter's process, once it is closed."""
    cores = available_cores()
    for _ in range(cores):
        _turns.acquire()
    while _idle:
        _idle.pop().close()
    _turns.release(cores)


def versions() -> tuple[str, str, str]:
    """Python's counts because it runs the Python solutions, and Dask's because its messages change."""
    return (
        release(),
        "Python {}.{}".format(*sys.version_info),
        f"Dask {version('distributed')}",
    )


def introduce(dask_worker: DaskWorker) -> tuple[tuple[str, ...], str, int]:
    """Its versions, its name, and how many tasks it can do at once. Every release must answer alike."""
    return (
        versions(),
        str(dask_worker.name),
        min(dask_worker.state.nthreads, available_cores()),
    )


async def receive(root: str, sender: str, pieces: Sequence[BlobChunk]) -> None:
    """Adds to the blobs of a store. A helper checks each against its digest before it uses it."""

    def write() -> None:
        store = Store(root)
        for piece in pieces:
            draft = store.blob(f".draft-{sender}-{piece.digest}")
            with open(draft, "wb" if piece.is_first else "ab") as file:
                file.write(piece.data)
            if piece.is_last:
                os.replace(draft, path := store.blob(piece.digest))
                store.count(path)

    await asyncio.to_thread(write)


# One program at a time for each core, however many Dask workers and threads a machine has been given.

_RETRY_S = 0.02  # no call waits for any one of several locks


class CoreLocks:
    """A lock for each core, which all helpers of this user share, and which ends with its holder."""

    def __init__(self, executor: Executor) -> None:
        os.makedirs(
            folder := f"{tempfile.gettempdir()}/judge-cores-{os.getuid()}",
            mode=0o700,
            exist_ok=True,
        )
        cores = usable_cores() or range(os.cpu_count() or 1)
        self._locks = [
            os.open(f"{folder}/{core}", os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            for core in cores
        ]
        self._executor = executor
        self._last: int | None = None

    @contextmanager
    def taken(self) -> Iterator[None]:
        while (seat := self._take()) is None:
            time.sleep(_RETRY_S)
        try:
            if seat != self._last:
                self._executor.map([_MoveJob(seat)])
                self._last = seat
            yield
        finally:
            fcntl.flock(self._locks[seat], fcntl.LOCK_UN)

    def _take(self) -> int | None:
        for seat in sorted(
            range(len(self._locks)), key=lambda seat: seat != self._last
        ):
            with suppress(BlockingIOError):
                fcntl.flock(self._locks[seat], fcntl.LOCK_EX | fcntl.LOCK_NB)
                return seat
        return None


class _MoveJob(NamedTuple):
    """Gives a worker the seat's core for its brief programs, so that no two helpers choose the same."""

    seat: int

    def run(self, worker: Worker) -> None:
        worker.cores.share_one(False)
        worker.cores = Cores(self.seat - os.getppid())
