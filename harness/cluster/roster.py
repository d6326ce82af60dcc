"""Which workers there are, and what each is known to lack. It lives in the Dask client's event loop."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from time import monotonic

from distributed import Client

from harness import files, log
from harness.cluster import worker
from harness.cluster import worker as hosting
from harness.cluster.messages import TaskDeclined
from harness.cluster.worker import BlobChunk
from harness.errors import JudgeError
from harness.text import plural

_LOOK_S = 0.5
_SILENCE_S = 60


class ClusterWorker:
    """One Dask worker."""

    def __init__(self, address: str) -> None:
        self.address = self.name = address
        self.slots = 0  # until it has introduced itself
        self.unfit = ""  # why it can do no task
        self.lacks: dict[str, str] = {}  # reasons, by the key of a need
        self.left_at: float | None = None
        self.greeted = asyncio.Event()
        self.receiving = asyncio.Lock()

    def objection(self, needs: Iterable[str]) -> str:
        return self.unfit or next(
            (self.lacks[need] for need in needs if need in self.lacks), ""
        )

    def learn(self, declined: TaskDeclined) -> None:
        if declined.always:
            self.unfit = declined.reason
        elif declined.need:
            self.lacks[declined.need] = declined.reason


class WorkerRegistry:
    def __init__(self, client: Client) -> None:
        self.members: dict[
            str, ClusterWorker
        ] = {}  # by address, with those that have left
        self.present: list[ClusterWorker] = []
        self._client = client
        self._change: asyncio.Future[None] | None = None
        self._greetings: set[asyncio.Task[None]] = set()

    @property
    def slots(self) -> int:
        return sum(member.slots for member in self.present if not member.unfit)

    def change(self) -> "asyncio.Future[None]":
        """Is done when a worker next comes or goes."""
        if self._change is None or self._change.done():
            self._change = asyncio.get_running_loop().create_future()
        return self._change

    async def open(self) -> None:
        """Returns when it knows the workers that answer promptly."""
        await self._look()
        if self._greetings:
            await asyncio.wait(self._greetings, timeout=4 * _LOOK_S)

    async def watch(self) -> None:
        """Ends only by raising JudgeError."""
        while True:
            await asyncio.sleep(_LOOK_S)
            await self._look()

    async def member(self, address: str) -> ClusterWorker | None:
        """One that has just answered a task may be new. None if it left before it could introduce itself."""
        if address not in self.members:
            await self._look()
        if member := self.members.get(address):
            await member.greeted.wait()
        return member

    async def leaves_within(self, member: ClusterWorker, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not member.left_at and monotonic() < deadline:
            await asyncio.wait([self.change()], timeout=deadline - monotonic())
        return bool(member.left_at)

    async def _look(self) -> None:
        try:
            addresses = await asyncio.wait_for(self._client.nthreads(), _SILENCE_S)
        except (
            Exception
        ) as error:  # a client that has lost its scheduler raises a bare one
            raise JudgeError("the Dask scheduler no longer answers") from error
        if addresses.keys() == {member.address for member in self.present}:
            return
        for member in self.present:
            if member.address not in addresses:
                member.left_at = monotonic()
        for address in addresses.keys() - {member.address for member in self.present}:
            self.members[address] = member = ClusterWorker(address)
            self._greetings.add(greeting := asyncio.create_task(self._greet(member)))
            greeting.add_done_callback(self._greetings.discard)
        self.present = [self.members[address] for address in addresses]
        self.change().set_result(None)

    async def _greet(self, member: ClusterWorker) -> None:
        try:
            answers = await self._client.run(worker.introduce, workers=[member.address])
            theirs, member.name, member.slots = answers[member.address]
            member.unfit = mismatch(theirs)
        except OSError as error:
            with suppress(JudgeError):
                await (
                    self._look()
                )  # one that has only just died is missed, and not held to be unfit
            member.unfit = f"the scheduler cannot reach it ({error})"
        except Exception as error:
            member.unfit = f"it cannot run adversarial-judge ({error!r})"
        member.greeted.set()
        self.change().set_result(None)


def mismatch(theirs: Sequence[str]) -> str:
    pairs = zip(theirs, worker.versions(), strict=False)
    return next(
        (
            f"it has {there}, and this machine has {here}"
            for there, here in pairs
            if there != here
        ),
        "",
    )


def explain(reasons: Mapping[ClusterWorker, str]) -> str:
    """Each reason once, with the workers that gave it."""
    names = defaultdict(list)
    for member, reason in reasons.items():
        names[reason].append(member.name)
    return "; ".join(f"{_listed(each)}: {reason}" for reason, each in names.items())


def _listed(names: Collection[str]) -> str:
    return (
        ", ".join(sorted(names))
        if len(names) <= 3
        else f"{plural(len(names), 'worker')}, such as {min(names)}"
    )


# Sends a worker the blobs that it asks for.

_MESSAGE_BYTES = 4 * files.MB
_ENCLOSED_BYTES = 64 * 1024


class BlobSender:
    """The blobs of one problem or one solution."""

    def __init__(self, blobs: Mapping[str, bytes | str]) -> None:
        """By digest: the bytes, or the path of a file that has them."""
        self.blobs = blobs
        self._sent_at: dict[tuple[ClusterWorker, str], float] = {}
        self._was_enclosed = False

    def enclosure(self) -> tuple[bytes, ...]:
        """For the first task that needs them: all the blobs if they are small, which saves it asking."""
        if self._was_enclosed:
            return ()
        self._was_enclosed = True
        found, room = [], _ENCLOSED_BYTES
        for blob in self.blobs.values():
            found.append(
                blob if isinstance(blob, bytes) else files.read(blob, room + 1)
            )
            if (room := room - len(found[-1])) < 0:
                return ()
        return tuple(found)

    async def send(
        self,
        client: Client,
        member: ClusterWorker,
        store: str,
        digests: Iterable[str],
        asked_at: float,
    ) -> None:
        """Several tasks miss a blob at once, and only the first of them sends it."""
        async with member.receiving:
            due = [
                name
                for name in digests
                if name in self.blobs
                and self._sent_at.get((member, name), 0) < asked_at
            ]
            messages, sender = self._messages(due), files.unique_name("")
            while pieces := await asyncio.to_thread(lambda: next(messages, None)):
                await client.run(
                    hosting.receive, store, sender, pieces, workers=[member.address]
                )
            for name in due:
                log.debug("cluster: %s was sent to %s", name, member.name)
                self._sent_at[member, name] = monotonic()

    def _messages(self, digests: Iterable[str]) -> Iterator[list[BlobChunk]]:
        pieces, size = [], 0
        for piece in (piece for name in digests for piece in self._pieces(name)):
            pieces.append(piece)
            if (size := size + len(piece.data)) >= _MESSAGE_BYTES:
                yield pieces
                pieces, size = [], 0
        yield pieces

    def _pieces(self, name: str) -> Iterator[BlobChunk]:
        blob = self.blobs[name]
        if isinstance(blob, bytes):
            yield BlobChunk(digest=name, data=blob, is_first=True, is_last=True)
            return
        state, is_first = sha256(), True
        try:
            for data in files.chunks(blob):
                state.update(data)
                yield BlobChunk(
                    digest=name, data=data, is_first=is_first, is_last=False
                )
                is_first = False
        except OSError as error:
            raise JudgeError(
                f"{files.shown(blob)} can no longer be read: {error.strerror}"
            ) from None
        if not state.hexdigest().startswith(name):
            raise JudgeError(
                f"{files.shown(blob)} changed while the judge was using it; run the command again"
            )
        yield BlobChunk(digest=name, data=b"", is_first=is_first, is_last=True)
