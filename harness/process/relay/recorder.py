"""Keeps the start and the end of a dialogue in bounded memory."""

from bisect import bisect_left
from itertools import accumulate
from operator import itemgetter
from time import monotonic

from harness.model.facts import Chunk, Transcript

TAIL_BYTES = 32 * 1024
_data = itemgetter(2)


class Recorder:
    """The relay appends to `entries` itself, since a call for each message would slow it down."""

    def __init__(self, head_bytes: int) -> None:
        self.entries: list[Chunk] = []
        self._started = monotonic()
        self._head: list[Chunk] = []
        self._room = head_bytes

    def trim(self) -> None:
        if self._room:
            start, self.entries[:] = _cut(self.entries, self._room)
            self._head += start
            self._room -= _size(start)
        if (excess := _size(self.entries) - TAIL_BYTES) > 0:
            self.entries[:] = _cut(self.entries, excess)[1]

    def transcript(self, total_bytes: int) -> Transcript:
        self.trim()
        head, tail = tuple(self._head), tuple(self.entries)
        if omitted := total_bytes - _size(self._head) - _size(self.entries):
            return Transcript(head, omitted, tail, self._started)
        return Transcript(head + tail, started_s=self._started)


def _size(chunks: list[Chunk]) -> int:
    return sum(map(len, map(_data, chunks)))


def _cut(chunks: list[Chunk], offset: int) -> tuple[list[Chunk], list[Chunk]]:
    """The chunks before a byte offset, and those from it on."""
    ends = list(accumulate(map(len, map(_data, chunks))))
    index = bisect_left(ends, offset)
    if index == len(chunks) or ends[index] == offset:
        return chunks[: index + 1], chunks[index + 1 :]
    (side, time, data), beyond = chunks[index], ends[index] - offset
    return [*chunks[:index], (side, time, data[:-beyond])], [(side, time, data[-beyond:]), *chunks[index + 1 :]]
