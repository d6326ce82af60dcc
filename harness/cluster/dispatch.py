"""Submits each task until a fit worker has done it. Dask chooses among those, and reruns what a dead worker held."""

import asyncio
import os
import pickle
import re
from collections import Counter
from collections.abc import Awaitable, Coroutine, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Generic, NamedTuple, TypeVar, cast

from distributed import Client

from harness import files, log
from harness.cluster import worker
from harness.cluster.messages import (
    BlobsMissing,
    ClusterTask,
    Reply,
    TaskDeclined,
    TaskDone,
    TaskFailed,
)
from harness.cluster.needs import key_of_need
from harness.cluster.roster import BlobSender, ClusterWorker, WorkerRegistry, explain
from harness.errors import JudgeError, UsageError
from harness.judging.options import Progress
from harness.judging.orders import Tag
from harness.model.verdict import Verdict

Result = TypeVar("Result")

_WAIT_S = 600
_LOOK_S = 0.5
_TASKS_PER_SLOT = (
    3  # Dask holds back what is more than two, for whichever worker is free first
)
_MOST_FAILURES = 3
_MOST_MISSES = 5  # on one worker: the setup, the problem's files, the solution's, and any that were pruned meanwhile
# A machine that shuts down ends its processes one by one, so a worker may outlive a program and report its crash.
_SHUTDOWN_S = 1.5  # with the time that the roster takes to notice
_LOSES_FILES = TaskFailed("its cache loses the files that it is sent", by_machine=True)


class TaskAnswer(NamedTuple):
    """A task's results, and who gave them."""

    member: ClusterWorker
    done: TaskDone


Outcome = TaskAnswer | TaskDeclined | TaskFailed


class _Deserted(Exception):
    """Every worker that something was meant for has left."""


class Dispatcher(Generic[Tag]):
    """Its coroutines run in the Dask client's thread, and its other methods in the caller's."""

    def __init__(self, client: Client, progress: Progress, sandbox: bool) -> None:
        self._client, self._progress, self._sandbox = client, progress, sandbox
        self._wait_s = _patience()
        self._roster = WorkerRegistry(client)
        self._start(self._roster.open()).result()
        self._watching = self._start(self._roster.watch())
        self._running: dict[Future[Outcome], Tag] = {}
        self._finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
        self._starved: set[object] = (
            set()
        )  # the deliveries that wait for a worker to come
        self._held: set[object] = (
            set()
        )  # those that wait to see whether their worker stays
        self._fatal: JudgeError | None = None
        self._noted: set[str] = set()

    @property
    def slots(self) -> int:
        return max(1, self._roster.slots)

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def has_room(self) -> bool:
        most = _TASKS_PER_SLOT * self.slots
        on_workers = len(self._running) - len(self._starved) - len(self._held)
        return on_workers < most and len(self._starved) < most

    def send(
        self,
        tag: Tag,
        task: ClusterTask,
        supplies: Sequence[BlobSender],
        barred: Mapping[ClusterWorker, str],
    ) -> None:
        self._raise_if_lost()
        self._running[
            future := self._start(self._deliver(task, supplies, dict(barred)))
        ] = tag
        future.add_done_callback(self._finished.put)

    def collect(self) -> Iterator[tuple[Tag, Outcome]]:
        """Waits a moment for the next outcome. Raises once the scheduler is gone, or no worker is of any use."""
        self._raise_if_lost()
        self._tell()
        with suppress(Empty):
            if (future := self._finished.get(timeout=_LOOK_S)) in self._running:
                yield self._running.pop(future), future.result()

    def awaits(self, tag: Tag) -> bool:
        return tag in self._running.values()

    def cancel(self, tag: Tag) -> None:
        for future in [future for future, each in self._running.items() if each is tag]:
            del self._running[future]
            future.cancel()

    def cancel_all(self) -> None:
        while self._running:
            self._running.popitem()[0].cancel()

    def close(self) -> None:
        self.cancel_all()
        self._watching.cancel()

    def _start(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(
            work, cast(Any, self._client.loop).asyncio_loop
        )

    def _raise_if_lost(self) -> None:
        if self._watching.done():
            self._watching.result()
        if self._fatal:
            raise self._fatal

    def _tell(self) -> None:
        notes = [
            f"the worker {member.name} is left out{'' if reason == member.unfit else ' of some work'}: {reason}"
            for member in self._roster.present
            for reason in filter(None, (member.unfit, *tuple(member.lacks.values())))
        ]
        if self._starved:
            notes.append(
                f"waiting up to {self._wait_s:g} s for a worker to join the cluster"
            )
        for note in (note for note in notes if note not in self._noted):
            self._noted.add(note)
            self._progress.note(note)

    async def _deliver(
        self,
        task: ClusterTask,
        supplies: Sequence[BlobSender],
        declined: dict[ClusterWorker, str],
    ) -> Outcome:
        payload, needs = pickle.dumps(task), list(map(key_of_need, task.needs))
        suspects: set[ClusterWorker | None] = set()
        misses: Counter[ClusterWorker] = Counter()
        failures, supplied = 0, None
        while True:
            fit = await self._fit_members(needs, declined)
            if not fit:
                reasons = {
                    each: declined.get(each) or each.objection(needs)
                    for each in self._roster.present
                }
                if all(each.unfit for each in reasons):
                    raise UsageError(
                        f"no worker of the cluster can judge ({explain(reasons)})"
                    )
                return TaskDeclined(f"no worker can judge it ({explain(reasons)})")
            chosen = (
                [each for each in fit if each is supplied]
                or [each for each in fit if each not in suspects]
                or fit
            )
            asked_at, supplied = monotonic(), None
            try:
                member, reply = await self._ask(
                    payload, chosen, "signals" in task.protections
                )
                if member and isinstance(reply, BlobsMissing):
                    misses[member] += 1
                    if misses[member] <= _MOST_MISSES:
                        reply = await self._supply(member, reply, supplies, asked_at)
            except _Deserted:
                continue
            if member and _may_be_a_shutdown(reply) and await self._leaves(member):
                reply = TaskFailed(
                    "it left the cluster while it judged this", by_machine=True
                )
            if member and isinstance(reply, TaskDeclined):
                member.learn(reply)
                declined[member] = reply.reason
            elif (
                member
                and isinstance(reply, BlobsMissing)
                and misses[member] <= _MOST_MISSES
            ):
                supplied = member
            elif member and isinstance(reply, TaskDone):
                return TaskAnswer(member, reply)
            else:
                failure = reply if isinstance(reply, TaskFailed) else _LOSES_FILES
                log.debug(
                    "cluster: a task failed on %s: %s",
                    member and member.name,
                    failure.message,
                )
                suspects.add(member)
                failures += 1
                if failure.may_be_the_solution or failures == _MOST_FAILURES:
                    place = f"on the worker {member.name}: " if member else ""
                    return failure._replace(message=place + failure.message)

    async def _leaves(self, member: ClusterWorker) -> bool:
        """Whether a worker is gone within the time that a shutdown takes."""
        token = object()
        self._held.add(token)
        try:
            return await self._roster.leaves_within(member, _SHUTDOWN_S)
        finally:
            self._held.discard(token)

    async def _fit_members(
        self, needs: Sequence[str], declined: dict[ClusterWorker, str]
    ) -> list[ClusterWorker]:
        """It waits while there are no workers, or while one that has left and was fit may be started again."""
        roster, token, since = self._roster, object(), monotonic()

        def is_fit(member: ClusterWorker) -> bool:
            return member not in declined and not member.objection(needs)

        try:
            while not (
                fit := [
                    member
                    for member in roster.present
                    if member.slots and is_fit(member)
                ]
            ):
                if not any(
                    map(is_fit, roster.present)
                ):  # one that is yet to introduce itself may be
                    left = [
                        member.left_at
                        for member in roster.members.values()
                        if member.left_at and is_fit(member)
                    ]
                    if (
                        roster.present
                        and monotonic()
                        > max(left, default=-self._wait_s) + self._wait_s
                    ):
                        return []
                    self._starved.add(token)
                if monotonic() > since + self._wait_s and not roster.slots:
                    waited = f"no worker joined the cluster in {self._wait_s:g} s; JUDGE_CLUSTER_WAIT sets that time"
                    self._fatal = JudgeError(waited)
                await asyncio.wait([roster.change()], timeout=_LOOK_S)
            return fit
        finally:
            self._starved.discard(token)

    async def _ask(
        self, payload: bytes, chosen: list[ClusterWorker], signals_confined: bool
    ) -> tuple[ClusterWorker | None, Reply]:
        # A list of workers costs the scheduler a look at each of them.
        limited = len(chosen) < len(self._roster.present)
        try:
            future = self._client.submit(
                worker.perform,
                payload,
                self._sandbox,
                key=f"judge-{files.unique_name('')}",
                workers=[member.address for member in chosen] if limited else None,
            )
            try:
                address, reply = await self._while_present(future, chosen)
            finally:
                future.release()
            if not (member := await self._roster.member(address)):
                raise _Deserted
            # One that joined while the task was queued may have taken it, fit or not.
            if member.unfit:
                return member, TaskDeclined(member.unfit)
            if isinstance(reply, str):
                # A solution can have ended the helper only if it may send signals.
                return member, TaskFailed(
                    reply,
                    by_machine=signals_confined,
                    may_be_the_solution=not signals_confined,
                )
            return member, pickle.loads(reply)
        except _Deserted:
            raise
        except Exception as error:
            await asyncio.sleep(
                _LOOK_S
            )  # if the scheduler is lost, the roster finds that out, and no task is blamed
            message = (
                f"a task was lost on the cluster again and again, at last to {error!r}"
            )
            return None, TaskFailed(message, by_machine=True)

    async def _supply(
        self,
        member: ClusterWorker,
        missing: BlobsMissing,
        supplies: Sequence[BlobSender],
        asked_at: float,
    ) -> Reply:
        try:
            for supply in supplies:
                sending = supply.send(
                    self._client, member, missing.store, missing.digests, asked_at
                )
                await self._while_present(sending, [member])
        except _Deserted:
            raise
        except Exception as error:
            if isinstance(error, JudgeError):
                return TaskFailed(str(error))
            return TaskFailed(f"files cannot be sent to it: {error!r}", by_machine=True)
        return missing

    async def _while_present(
        self, work: Awaitable[Result], members: list[ClusterWorker]
    ) -> Result:
        """Dask would wait for ever for a worker of the same address."""
        running = asyncio.ensure_future(work)
        try:
            while not running.done():
                if all(member.left_at for member in members):
                    raise _Deserted
                either: list[asyncio.Future[Any]] = [running, self._roster.change()]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            return running.result()
        finally:
            running.cancel()


def _may_be_a_shutdown(reply: Reply) -> bool:
    """Whether a program ended as it would if it were killed. A solution can fake that, so it is no evidence."""
    if isinstance(reply, TaskFailed):
        return reply.may_be_the_solution
    if not isinstance(reply, TaskDone):
        return False
    return bool(reply.failure) or any(
        result.verdict in (Verdict.RE, Verdict.JE) for result in reply.results.values()
    )


def _patience() -> float:
    given = os.environ.get("JUDGE_CLUSTER_WAIT") or str(_WAIT_S)
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", given):
        raise UsageError(
            f"JUDGE_CLUSTER_WAIT must be a number of seconds, not '{given}'"
        )
    return float(given)
