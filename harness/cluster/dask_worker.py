"""What runs inside a Dask worker: it hands each task to a helper process.

Tasks and replies pass through as bytes, and the scheduler never opens them.
"""

import asyncio
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from time import monotonic

from distributed import Status, get_worker
from distributed import Worker as DaskWorker

from harness import __version__, files
from harness.cluster.messages import BlobChunk
from harness.model.facts import describe_status
from harness.process.launcher import messages
from harness.process.monitor.cores import available_cores
from harness.records import NamedTuple
from harness.store.digests import digest
from harness.store.store import Store

_PACKAGE = os.path.abspath(f"{__file__}/../..")
_LONGEST_IDLE_S = 60
# A helper's lease keeps all that it has used, and it prunes the cache only as it ends.
_TASKS_PER_HELPER = 1000
_CANCEL_CHECK_MS = 200

_idle_helpers: list["_Helper"] = []
_idle_helpers_lock = threading.Lock()
_free_cores = threading.Semaphore(available_cores())


class HelperResult(NamedTuple):
    """What a Dask task returns: a helper's reply, or else how the helper died."""

    address: str  # of the Dask worker
    reply: bytes = b""
    helper_death: str = ""


def run_task(task: bytes, sandbox: bool) -> HelperResult:
    """The function that is submitted to Dask, with a pickled `ClusterTask`."""
    worker = get_worker()
    key = worker.get_current_task()

    def is_wanted() -> bool:
        # Dask cannot stop a thread, so a cancelled task would run to its end.
        if worker.status in (Status.closing, Status.closed):
            return False
        state = worker.state.tasks.get(key)
        return state is not None and state.state != "cancelled"

    with _free_cores:
        helper = _take_idle_helper(sandbox) or _Helper(sandbox)
        try:
            reply = helper.ask(task, is_wanted)
        except ChildProcessError as error:
            return HelperResult(worker.address, helper_death=str(error))
        except BaseException:
            helper.close()
            raise
        with _idle_helpers_lock:
            _idle_helpers.append(helper)
    return HelperResult(worker.address, reply)


def introduce(dask_worker: DaskWorker) -> tuple[tuple[str, ...], str, int]:
    """A worker's versions, its name, and how many tasks it can do at once.

    Every release must answer in this form.
    """
    slots = min(dask_worker.state.nthreads, available_cores())
    return versions(), str(dask_worker.name), slots


def versions() -> tuple[str, str, str]:
    """What must be the same on both ends: the judge, Python and Dask.

    Python counts because it runs the Python solutions, and Dask because its messages
    change.
    """
    python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    return _release(), python, f"Dask {version('distributed')}"


async def receive_blobs(root: str, transfer: str, chunks: Sequence[BlobChunk]) -> None:
    """Adds to the blobs of a store. `transfer` is a name that no other sender has.

    A helper checks each blob against its digest before it uses it.
    """
    await asyncio.to_thread(_write_chunks, Store(root), transfer, chunks)


def close_helpers() -> None:
    """Ends all helpers, waiting for the busy ones.

    It is for a worker that ran in the submitter's process, once that worker is closed.
    """
    cores = available_cores()
    for _ in range(cores):
        _free_cores.acquire()
    while _idle_helpers:
        _idle_helpers.pop().close()
    _free_cores.release(cores)


class _Helper:
    """A process that does tasks, one at a time. See `harness.cluster.helper`."""

    def __init__(self, sandbox: bool) -> None:
        self.sandbox = sandbox
        self._tasks_done = 0
        self._used_at = monotonic()
        self._channel, their_channel = socket.socketpair()
        code = (
            f"import sys; sys.path.append({os.path.dirname(_PACKAGE)!r}); "
            "from harness.cluster.helper import serve; "
            f"serve({their_channel.fileno()}, {sandbox}, {2 * _LONGEST_IDLE_S})"
        )
        with their_channel:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                stdin=subprocess.PIPE,
                pass_fds=[their_channel.fileno()],
                start_new_session=True,
            )

    @property
    def is_usable(self) -> bool:
        return (
            self._tasks_done < _TASKS_PER_HELPER
            and monotonic() - self._used_at < _LONGEST_IDLE_S
            and self._process.poll() is None
        )

    def ask(self, task: bytes, is_wanted: Callable[[], bool]) -> bytes:
        """Returns its reply to a task. Raises ChildProcessError if it dies."""
        poller = select.poll()
        poller.register(self._channel, select.POLLIN)
        try:
            messages.send(self._channel, task)
            while not poller.poll(_CANCEL_CHECK_MS):
                if not is_wanted():
                    raise InterruptedError("the task was cancelled")
            reply = messages.receive(self._channel)[0]
        except (EOFError, ConnectionError):
            raise ChildProcessError(
                f"its helper {describe_status(self.close())}"
            ) from None
        self._tasks_done += 1
        self._used_at = monotonic()
        return reply

    def close(self) -> int:
        """Ends it, and returns its exit status once no program of its is left."""
        assert self._process.stdin
        self._process.stdin.close()
        self._channel.close()
        return self._process.wait()


def _take_idle_helper(sandbox: bool) -> _Helper | None:
    """The last used helper that fits, if any. It also ends the worn-out ones."""
    found = None
    with _idle_helpers_lock:
        worn_out = [helper for helper in _idle_helpers if not helper.is_usable]
        for helper in worn_out:
            _idle_helpers.remove(helper)
        fitting = [helper for helper in _idle_helpers if helper.sandbox == sandbox]
        if fitting:
            found = fitting[-1]
            _idle_helpers.remove(found)
    for helper in worn_out:
        helper.close()
    return found


def _write_chunks(store: Store, transfer: str, chunks: Sequence[BlobChunk]) -> None:
    for chunk in chunks:
        draft = store.blob(f".draft-{transfer}-{chunk.digest}")
        with open(draft, "wb" if chunk.is_first else "ab") as file:
            file.write(chunk.data)
        if chunk.is_last:
            path = store.blob(chunk.digest)
            os.replace(draft, path)
            store.count(path)


@cache
def _release() -> str:
    """The version, with a digest of the code.

    Records are pickled by position, and rules change, so both ends must run the very
    same code.
    """
    sources = [
        path
        for path in files.walk(_PACKAGE)
        if path.endswith(".py") and not path.startswith(f"{_PACKAGE}/bundle/")
    ]
    code_digest = digest(map(files.read, sources))
    return f"adversarial-judge {__version__} ({code_digest[:8]})"
