"""Starts deliveries in the Dask client's thread, and hands their outcomes to ours."""

import asyncio
import os
import re
import select
import socket
from collections import deque
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar, cast

from distributed import Client

from harness.cluster.blobs import BlobSender
from harness.cluster.delivery import ClusterState, Delivery, Outcome
from harness.cluster.messages import ClusterTask
from harness.cluster.registry import POLL_S, ClusterWorker, WorkerRegistry
from harness.errors import UsageError
from harness.judging.options import Progress

Owner = TypeVar("Owner")
Result = TypeVar("Result")

_DEFAULT_WAIT_S = 600
# Dask holds back what is more than two, for whichever worker is free first.
_TASKS_PER_SLOT = 3


class Dispatcher(Generic[Owner]):
    """Has tasks done on the cluster. Each has an owner, which gets its outcome."""

    def __init__(self, client: Client, progress: Progress, sandbox: bool) -> None:
        self._client = client
        self._progress = progress
        self._registry = WorkerRegistry(client)
        self._cluster = ClusterState(client, self._registry, sandbox, _worker_wait_s())
        self._start(self._registry.open()).result()
        self._watching = self._start(self._registry.watch())
        self._running: dict[Future[Outcome], Owner] = {}
        self._finished: deque[Future[Outcome]] = deque()
        # Dask's thread writes a byte for each finished delivery, to wake ours.
        self._wakeups, self._waker = socket.socketpair()
        self._waker.setblocking(False)
        self._notes_shown: set[str] = set()

    @property
    def slots(self) -> int:
        """How many tasks the cluster can do at once."""
        return max(1, self._registry.slots)

    @property
    def has_room(self) -> bool:
        """Whether another task would help to keep the workers busy."""
        most = _TASKS_PER_SLOT * self.slots
        without_worker = self._cluster.waiting_for_worker
        on_workers = len(self._running) - without_worker - self._cluster.in_doubt
        return on_workers < most and without_worker < most

    def send(
        self,
        owner: Owner,
        task: ClusterTask,
        senders: Sequence[BlobSender],
        barred: Mapping[ClusterWorker, str],
    ) -> None:
        """Starts a task. `barred` are the workers that must not get it, and why."""
        self._raise_if_lost()
        future = self._start(Delivery(self._cluster, task, senders, barred).run())
        self._running[future] = owner
        future.add_done_callback(self._on_done)

    def collect(
        self, readable: Sequence[int], timeout: float | None
    ) -> Iterator[tuple[Owner, Outcome]]:
        """Waits a moment for a task to end, or for a descriptor, and yields outcomes.

        Raises once the scheduler is gone, or no worker is of any use.
        """
        self._raise_if_lost()
        self._show_notes()
        if not self._finished:
            self._sleep(readable, POLL_S if timeout is None else min(timeout, POLL_S))
        while self._finished:
            future = self._finished.popleft()
            if future in self._running:  # and so not cancelled
                yield self._running.pop(future), future.result()

    def has_tasks_of(self, owner: Owner) -> bool:
        """Whether any of an owner's tasks is still to give its outcome."""
        return owner in self._running.values()

    def cancel(self, owner: Owner) -> None:
        """Withdraws all of an owner's tasks."""
        for future, task_owner in list(self._running.items()):
            if task_owner is owner:
                del self._running[future]
                future.cancel()

    def close(self) -> None:
        """Withdraws all tasks, and stops watching the workers."""
        while self._running:
            future, _ = self._running.popitem()
            future.cancel()
        self._watching.cancel()
        self._waker.close()
        self._wakeups.close()

    def _start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        loop = cast(Any, self._client.loop).asyncio_loop
        return asyncio.run_coroutine_threadsafe(work, loop)

    def _on_done(self, future: Future[Outcome]) -> None:
        self._finished.append(future)
        with suppress(OSError):  # it is full of wake-ups already, or closed
            self._waker.send(b"\0")

    def _sleep(self, readable: Sequence[int], seconds: float) -> None:
        poller = select.poll()
        for descriptor in (self._wakeups.fileno(), *readable):
            poller.register(descriptor, select.POLLIN)
        poller.poll(1000 * seconds)
        with suppress(BlockingIOError):
            self._wakeups.recv(4096, socket.MSG_DONTWAIT)

    def _raise_if_lost(self) -> None:
        if self._watching.done():
            self._watching.result()
        if self._cluster.fatal_error:
            raise self._cluster.fatal_error

    def _show_notes(self) -> None:
        for note in self._notes():
            if note not in self._notes_shown:
                self._notes_shown.add(note)
                self._progress.note(note)

    def _notes(self) -> Iterator[str]:
        for worker in self._registry.present:
            if worker.unfit:
                yield f"the worker {worker.name} is left out: {worker.unfit}"
            # A copy, since Dask's thread adds to it.
            for reason in tuple(worker.unmet_needs.values()):
                yield f"the worker {worker.name} is left out of some work: {reason}"
        if self._cluster.waiting_for_worker:
            wait_s = self._cluster.wait_s
            yield f"waiting up to {wait_s:g} s for a worker to join the cluster"


def _worker_wait_s() -> float:
    """How long to wait for a worker to join."""
    given = os.environ.get("JUDGE_CLUSTER_WAIT") or str(_DEFAULT_WAIT_S)
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given):
        raise UsageError(
            f"JUDGE_CLUSTER_WAIT must be a number of seconds, not '{given}'"
        )
    return float(given)
