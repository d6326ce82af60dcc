"""One program at a time on each core, however many Dask workers a machine has."""

import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harness.process.monitor.cores import Cores, usable_cores
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple
from harness.workers.executor import Executor

_RETRY_S = 0.02  # no system call waits for any one of several locks


class CoreLocks:
    """A file lock for each core, which all helpers of this user share."""

    def __init__(self, executor: Executor) -> None:
        folder = f"{tempfile.gettempdir()}/judge-cores-{os.getuid()}"
        os.makedirs(folder, mode=0o700, exist_ok=True)
        cores = usable_cores() or range(os.cpu_count() or 1)
        flags = os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW
        self._locks = [os.open(f"{folder}/{core}", flags, 0o600) for core in cores]
        self._executor = executor
        self._last_index: int | None = None

    @contextmanager
    def holding_core(self) -> Iterator[None]:
        """Waits for a free core, and has the executor's worker use it."""
        index = self._try_to_lock()
        while index is None:
            time.sleep(_RETRY_S)
            index = self._try_to_lock()
        try:
            if index != self._last_index:
                self._executor.map([_MoveToCoreJob(index)])
                self._last_index = index
            yield
        finally:
            fcntl.flock(self._locks[index], fcntl.LOCK_UN)

    def _try_to_lock(self) -> int | None:
        """Locks a free core, the last one if it can, and returns its index."""
        indexes = list(range(len(self._locks)))
        indexes.sort(key=lambda index: index != self._last_index)
        for index in indexes:
            with suppress(BlockingIOError):
                fcntl.flock(self._locks[index], fcntl.LOCK_EX | fcntl.LOCK_NB)
                return index
        return None


class _MoveToCoreJob(NamedTuple):
    """Gives a worker the locked core for its brief programs."""

    core_index: int

    def run(self, worker: Worker) -> None:
        worker.cores.use_single_core(False)
        worker.cores = Cores(self.core_index - os.getppid())
