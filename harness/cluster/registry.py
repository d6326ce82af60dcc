"""Which workers a cluster has, and what each lacks. It runs in Dask's thread."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from time import monotonic

from distributed import Client

from harness.cluster import dask_worker
from harness.cluster.messages import TaskDeclined
from harness.errors import JudgeError
from harness.text import plural

POLL_S = 0.5  # between two looks at the scheduler's workers
_FIRST_GREETINGS_S = 2
_LONGEST_SILENCE_S = 60
_MOST_NAMES_LISTED = 3


class ClusterWorker:
    """One Dask worker, as the submitter knows it."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.name = address
        self.slots = 0  # until it has introduced itself
        self.unfit = ""  # why it can do no task
        self.unmet_needs: dict[str, str] = {}  # reasons, by the key of a need
        self.left_at: float | None = None
        self.introduced = asyncio.Event()
        self.receiving_blobs = asyncio.Lock()

    def objection(self, needs: Iterable[str]) -> str:
        """Why it cannot do a task with these needs, or "" if it may."""
        if self.unfit:
            return self.unfit
        for need in needs:
            if need in self.unmet_needs:
                return self.unmet_needs[need]
        return ""

    def remember(self, declined: TaskDeclined) -> None:
        """Keeps what its declining one task says about other tasks."""
        if declined.always:
            self.unfit = declined.reason
        elif declined.need:
            self.unmet_needs[declined.need] = declined.reason


class WorkerRegistry:
    """Follows the workers as they join and leave."""

    def __init__(self, client: Client) -> None:
        self.known: dict[str, ClusterWorker] = {}  # by address, with those that left
        self.present: list[ClusterWorker] = []
        self._client = client
        self._next_change: asyncio.Future[None] | None = None
        self._greetings: set[asyncio.Task[None]] = set()

    @property
    def slots(self) -> int:
        """How many tasks the fit workers can do at once."""
        return sum(worker.slots for worker in self.present if not worker.unfit)

    async def open(self) -> None:
        """Returns when it knows the workers that answer promptly."""
        await self._refresh()
        if self._greetings:
            await asyncio.wait(self._greetings, timeout=_FIRST_GREETINGS_S)

    async def watch(self) -> None:
        """Keeps the registry up to date. It ends only by raising JudgeError."""
        while True:
            await asyncio.sleep(POLL_S)
            await self._refresh()

    def next_change(self) -> "asyncio.Future[None]":
        """A future that is done when a worker next comes or goes."""
        if self._next_change is None or self._next_change.done():
            self._next_change = asyncio.get_running_loop().create_future()
        return self._next_change

    async def worker_at(self, address: str) -> ClusterWorker | None:
        """The worker that has just answered a task, which may be a new one.

        It is None if the worker left before it could introduce itself.
        """
        if address not in self.known:
            await self._refresh()
        worker = self.known.get(address)
        if worker:
            await worker.introduced.wait()
        return worker

    async def leaves_within(self, worker: ClusterWorker, seconds: float) -> bool:
        """Waits to see whether a worker leaves."""
        deadline = monotonic() + seconds
        while not worker.left_at and monotonic() < deadline:
            await asyncio.wait([self.next_change()], timeout=deadline - monotonic())
        return bool(worker.left_at)

    async def _refresh(self) -> None:
        try:
            addresses = await asyncio.wait_for(
                self._client.nthreads(), _LONGEST_SILENCE_S
            )
        except Exception as error:
            # A client that has lost its scheduler raises a bare Exception.
            raise JudgeError("the Dask scheduler no longer answers") from error
        before = {worker.address for worker in self.present}
        if addresses.keys() == before:
            return
        for address in before - addresses.keys():
            self.known[address].left_at = monotonic()
        for address in addresses.keys() - before:
            self.known[address] = ClusterWorker(address)
            greeting = asyncio.create_task(self._greet(self.known[address]))
            self._greetings.add(greeting)
            greeting.add_done_callback(self._greetings.discard)
        self.present = [self.known[address] for address in addresses]
        self.next_change().set_result(None)

    async def _greet(self, worker: ClusterWorker) -> None:
        try:
            answers = await self._client.run(
                dask_worker.introduce, workers=[worker.address]
            )
            versions, worker.name, worker.slots = answers[worker.address]
            worker.unfit = version_mismatch(versions)
        except OSError as error:
            # One that has only just died is then seen to have left, and not to be
            # unfit.
            with suppress(JudgeError):
                await self._refresh()
            worker.unfit = f"the scheduler cannot reach it ({error})"
        except Exception as error:
            worker.unfit = f"it cannot run adversarial-judge ({error!r})"
        worker.introduced.set()
        self.next_change().set_result(None)


def version_mismatch(theirs: Sequence[str]) -> str:
    """Names the first of another machine's versions that is not ours, if any."""
    for there, here in zip(theirs, dask_worker.versions(), strict=False):
        if there != here:
            return f"it has {there}, and this machine has {here}"
    return ""


def explain(reasons: Mapping[ClusterWorker, str]) -> str:
    """Lists each reason once, with the workers that gave it."""
    names_by_reason = defaultdict(list)
    for worker, reason in reasons.items():
        names_by_reason[reason].append(worker.name)
    return "; ".join(
        f"{_listed(names)}: {reason}" for reason, names in names_by_reason.items()
    )


def _listed(names: Collection[str]) -> str:
    if len(names) <= _MOST_NAMES_LISTED:
        return ", ".join(sorted(names))
    return f"{plural(len(names), 'worker')}, such as {min(names)}"
