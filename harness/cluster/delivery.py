"""Submits one task until a fit worker has done it. It runs in the Dask client's thread.

Dask chooses among the fit workers, and itself runs again what a dead worker held.
"""

import asyncio
import pickle
from collections import Counter
from collections.abc import Awaitable, Mapping, Sequence
from time import monotonic
from typing import Any, TypeVar

from distributed import Client

from harness import files, log
from harness.cluster import dask_worker
from harness.cluster.blobs import BlobSender
from harness.cluster.messages import (
    BlobsMissing,
    ClusterTask,
    Reply,
    TaskDeclined,
    TaskDone,
    TaskFailed,
)
from harness.cluster.needs import key_of_need
from harness.cluster.registry import POLL_S, ClusterWorker, WorkerRegistry, explain
from harness.errors import JudgeError, UsageError
from harness.model.verdict import Verdict
from harness.records import NamedTuple

Result = TypeVar("Result")

_MOST_FAILURES = 3
# One worker may miss the problem, its files, the solution's, and any that were pruned.
_MOST_MISSES = 5
# A machine that shuts down ends its processes one by one, so a worker may outlive a
# program and report its crash. This includes the time that the registry takes to
# notice.
_SHUTDOWN_S = 1.5
_LOSES_FILES = TaskFailed("its cache loses the files that it is sent", by_machine=True)
_LEFT = TaskFailed("it left the cluster while it judged this", by_machine=True)


class TaskAnswer(NamedTuple):
    """A task's results, and the worker that gave them."""

    worker: ClusterWorker
    done: TaskDone


Outcome = TaskAnswer | TaskDeclined | TaskFailed


class ClusterState:
    """What all deliveries share. Only Dask's thread changes it."""

    def __init__(
        self, client: Client, registry: WorkerRegistry, sandbox: bool, wait_s: float
    ) -> None:
        self.client = client
        self.registry = registry
        self.sandbox = sandbox
        self.wait_s = wait_s  # for a worker to join
        self.waiting_for_worker = 0  # how many deliveries have no worker to go to
        self.in_doubt = 0  # how many wait to see whether their worker stays
        self.fatal_error: JudgeError | None = None


class _WorkersLeft(Exception):
    """Every worker that something was meant for has left."""


class Delivery:
    """The attempts to have one task done."""

    def __init__(
        self,
        cluster: ClusterState,
        task: ClusterTask,
        senders: Sequence[BlobSender],
        barred: Mapping[ClusterWorker, str],
    ) -> None:
        self._cluster = cluster
        self._registry = cluster.registry
        self._payload = pickle.dumps(task)
        self._needs = list(map(key_of_need, task.needs))
        self._confines_signals = "signals" in task.protections
        self._senders = senders
        self._declined = dict(barred)  # the workers that cannot do it, and why
        self._failed_on: list[ClusterWorker | None] = []
        self._misses: Counter[ClusterWorker] = Counter()
        self._just_supplied: ClusterWorker | None = None

    async def run(self) -> Outcome:
        """Returns the task's outcome. Raises UsageError if no worker is of any use."""
        while True:
            fit_workers = await self._fit_workers()
            if not fit_workers:
                return self._declined_by_all()
            try:
                worker, reply = await self._attempt(self._preferred(fit_workers))
            except _WorkersLeft:
                continue
            if worker and _may_be_a_shutdown(reply) and await self._leaves_soon(worker):
                reply = _LEFT
            outcome = self._outcome_of(worker, reply)
            if outcome is not None:
                return outcome

    def _outcome_of(self, worker: ClusterWorker | None, reply: Reply) -> Outcome | None:
        """None if the task is to be tried again."""
        if isinstance(reply, TaskFailed):
            return self._after_failure(worker, reply)
        assert worker
        if isinstance(reply, TaskDone):
            return TaskAnswer(worker, reply)
        if isinstance(reply, TaskDeclined):
            worker.remember(reply)
            self._declined[worker] = reply.reason
            return None
        if self._misses[worker] > _MOST_MISSES:
            return self._after_failure(worker, _LOSES_FILES)
        self._just_supplied = worker
        return None

    def _after_failure(
        self, worker: ClusterWorker | None, failure: TaskFailed
    ) -> TaskFailed | None:
        name = worker and worker.name
        log.debug("cluster: a task failed on %s: %s", name, failure.message)
        self._failed_on.append(worker)
        if not failure.may_be_the_solution and len(self._failed_on) < _MOST_FAILURES:
            return None
        if worker is None:
            return failure
        return failure._replace(message=f"on the worker {name}: {failure.message}")

    def _declined_by_all(self) -> TaskDeclined:
        reasons = {worker: self._objection(worker) for worker in self._registry.present}
        if all(worker.unfit for worker in reasons):
            raise UsageError(f"no worker of the cluster can judge ({explain(reasons)})")
        return TaskDeclined(f"no worker can judge it ({explain(reasons)})")

    # Choosing workers.

    def _objection(self, worker: ClusterWorker) -> str:
        return self._declined.get(worker) or worker.objection(self._needs)

    def _is_fit(self, worker: ClusterWorker) -> bool:
        return worker not in self._declined and not worker.objection(self._needs)

    async def _fit_workers(self) -> list[ClusterWorker]:
        """The workers that may do the task. It waits while one may yet come."""
        cluster = self._cluster
        deadline = monotonic() + cluster.wait_s
        has_no_worker = False
        try:
            while True:
                fit = list(filter(self._is_fit, self._registry.present))
                introduced = [worker for worker in fit if worker.slots]
                if introduced:
                    return introduced
                if not fit and not self._may_get_fit_worker():
                    return []
                if not fit and not has_no_worker:
                    has_no_worker = True
                    cluster.waiting_for_worker += 1
                if monotonic() > deadline and not self._registry.slots:
                    cluster.fatal_error = JudgeError(
                        f"no worker joined the cluster in {cluster.wait_s:g} s; "
                        "JUDGE_CLUSTER_WAIT sets that time"
                    )
                await asyncio.wait([self._registry.next_change()], timeout=POLL_S)
        finally:
            if has_no_worker:
                cluster.waiting_for_worker -= 1

    def _may_get_fit_worker(self) -> bool:
        """True while there are no workers, or a fit one that left may be restarted."""
        if not self._registry.present:
            return True
        recently = monotonic() - self._cluster.wait_s
        return any(
            worker.left_at and worker.left_at >= recently and self._is_fit(worker)
            for worker in self._registry.known.values()
        )

    def _preferred(self, fit_workers: list[ClusterWorker]) -> list[ClusterWorker]:
        """The one that just got the files, or else those where it has not failed."""
        supplied = self._just_supplied
        self._just_supplied = None
        if supplied and supplied in fit_workers:
            return [supplied]
        untried = [worker for worker in fit_workers if worker not in self._failed_on]
        return untried or fit_workers

    # Talking to them.

    async def _attempt(
        self, workers: list[ClusterWorker]
    ) -> tuple[ClusterWorker | None, Reply]:
        """Submits the task once, and sends any blobs that its worker lacks."""
        asked_at = monotonic()
        try:
            worker, reply = await self._submit(workers)
        except _WorkersLeft:
            raise
        except Exception as error:
            # If the scheduler is lost, the registry finds out, and no task is blamed.
            await asyncio.sleep(POLL_S)
            message = (
                f"a task was lost on the cluster again and again, at last to {error!r}"
            )
            return None, TaskFailed(message, by_machine=True)
        if isinstance(reply, BlobsMissing):
            self._misses[worker] += 1
            if self._misses[worker] <= _MOST_MISSES:
                reply = await self._send_blobs(worker, reply, asked_at)
        return worker, reply

    async def _submit(
        self, workers: list[ClusterWorker]
    ) -> tuple[ClusterWorker, Reply]:
        addresses = None  # a list of workers costs the scheduler a look at each
        if len(workers) < len(self._registry.present):
            addresses = [worker.address for worker in workers]
        future = self._cluster.client.submit(
            dask_worker.run_task,
            self._payload,
            self._cluster.sandbox,
            key=f"judge-{files.unique_name('')}",
            workers=addresses,
        )
        try:
            result: dask_worker.HelperResult = await self._while_present(
                future, workers
            )
        finally:
            future.release()

        worker = await self._registry.worker_at(result.address)
        if worker is None:
            raise _WorkersLeft
        if worker.unfit:
            # One that joined while the task was queued may have taken it, fit or not.
            return worker, TaskDeclined(worker.unfit)
        if result.helper_death:
            # A solution can have ended the helper only if it may send signals.
            return worker, TaskFailed(
                result.helper_death,
                by_machine=self._confines_signals,
                may_be_the_solution=not self._confines_signals,
            )
        return worker, pickle.loads(result.reply)

    async def _send_blobs(
        self, worker: ClusterWorker, missing: BlobsMissing, asked_at: float
    ) -> BlobsMissing | TaskFailed:
        try:
            for sender in self._senders:
                sending = sender.send(self._cluster.client, worker, missing, asked_at)
                await self._while_present(sending, [worker])
        except _WorkersLeft:
            raise
        except JudgeError as error:
            return TaskFailed(str(error))
        except Exception as error:
            return TaskFailed(f"files cannot be sent to it: {error!r}", by_machine=True)
        return missing

    async def _while_present(
        self, work: Awaitable[Result], workers: list[ClusterWorker]
    ) -> Result:
        """Awaits work, unless all the workers that could do it leave.

        Dask would wait for ever for a worker of the same address.
        """
        running = asyncio.ensure_future(work)
        try:
            while not running.done():
                if all(worker.left_at for worker in workers):
                    raise _WorkersLeft
                events: list[asyncio.Future[Any]] = [
                    running,
                    self._registry.next_change(),
                ]
                await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)
            return running.result()
        finally:
            running.cancel()

    async def _leaves_soon(self, worker: ClusterWorker) -> bool:
        """Whether a worker is gone within the time that a shutdown takes."""
        self._cluster.in_doubt += 1
        try:
            return await self._registry.leaves_within(worker, _SHUTDOWN_S)
        finally:
            self._cluster.in_doubt -= 1


def _may_be_a_shutdown(reply: Reply) -> bool:
    """Whether a program ended as it would if it were killed.

    A solution can fake that, so it is no evidence by itself.
    """
    if isinstance(reply, TaskFailed):
        return reply.may_be_the_solution
    if not isinstance(reply, TaskDone):
        return False
    if reply.failure:
        return True
    verdicts = {result.verdict for result in reply.results.values()}
    return Verdict.RE in verdicts or Verdict.JE in verdicts
