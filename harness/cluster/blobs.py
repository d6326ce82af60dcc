"""Sends a worker the blobs that it asks for."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from time import monotonic

from distributed import Client

from harness import files, log
from harness.cluster import dask_worker
from harness.cluster.messages import BlobChunk, BlobsMissing
from harness.cluster.registry import ClusterWorker
from harness.errors import JudgeError

# A blob's bytes, or the path of a file that has them.
Blob = bytes | str

_MESSAGE_BYTES = 4 * files.MB
_MOST_ENCLOSED_BYTES = 64 * 1024


class BlobSender:
    """Holds the blobs of one problem or one solution, by digest."""

    def __init__(self, blobs: Mapping[str, Blob]) -> None:
        self._blobs = blobs
        self._sent_at: dict[tuple[ClusterWorker, str], float] = {}
        self._was_enclosed = False

    def enclosure(self) -> list[bytes]:
        """What to send with a task, to save its worker from asking.

        The first task gets all the blobs if they are small. Other tasks get none.
        """
        if self._was_enclosed:
            return []
        self._was_enclosed = True
        contents = []
        room = _MOST_ENCLOSED_BYTES
        for blob in self._blobs.values():
            content = blob if isinstance(blob, bytes) else files.read(blob, room + 1)
            room -= len(content)
            if room < 0:
                return []
            contents.append(content)
        return contents

    async def send(
        self,
        client: Client,
        worker: ClusterWorker,
        missing: BlobsMissing,
        asked_at: float,
    ) -> None:
        """Sends those of the missing blobs that it holds.

        Several tasks miss a blob at once, so one that was sent after this task was
        submitted, at `asked_at`, is not sent again.
        """
        async with worker.receiving_blobs:
            digests = [
                digest
                for digest in missing.digests
                if digest in self._blobs
                and self._sent_at.get((worker, digest), 0) < asked_at
            ]
            messages = self._messages(digests)
            transfer = files.unique_name("")
            while chunks := await asyncio.to_thread(lambda: next(messages, None)):
                await client.run(
                    dask_worker.receive_blobs,
                    missing.store,
                    transfer,
                    chunks,
                    workers=[worker.address],
                )
            for digest in digests:
                log.debug("cluster: %s was sent to %s", digest, worker.name)
                self._sent_at[worker, digest] = monotonic()

    def _messages(self, digests: Iterable[str]) -> Iterator[list[BlobChunk]]:
        message = []
        size = 0
        for digest in digests:
            for chunk in _chunks_of(digest, self._blobs[digest]):
                message.append(chunk)
                size += len(chunk.data)
                if size >= _MESSAGE_BYTES:
                    yield message
                    message = []
                    size = 0
        yield message


def _chunks_of(digest: str, blob: Blob) -> Iterator[BlobChunk]:
    """Raises JudgeError, before the last chunk, if the blob's file has changed."""
    if isinstance(blob, bytes):
        yield BlobChunk(digest, blob, is_first=True, is_last=True)
        return
    hasher = sha256()
    is_first = True
    try:
        for data in files.chunks(blob):
            hasher.update(data)
            yield BlobChunk(digest, data, is_first=is_first, is_last=False)
            is_first = False
    except OSError as error:
        raise JudgeError(
            f"{files.display_path(blob)} can no longer be read: {error.strerror}"
        ) from None
    if not hasher.hexdigest().startswith(digest):
        raise JudgeError(
            f"{files.display_path(blob)} changed while the judge was using it; "
            "run the command again"
        )
    yield BlobChunk(digest, b"", is_first=is_first, is_last=True)
