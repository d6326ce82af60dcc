"""Keeps the start and the end of a dialogue in bounded memory."""

from bisect import bisect_left
from itertools import accumulate
from operator import itemgetter
from time import monotonic

from harness.model.facts import Chunk, Transcript

TAIL_BYTES = 32 * 1024
_STDERR_SHARE = 4  # the start of stderr gets this much less room than that of the dialogue
_data = itemgetter(2)


class Recorder:
    """The relay appends to `entries` itself, since a call for each message would slow it down."""

    def __init__(self, head_bytes: int) -> None:
        self.entries: list[Chunk] = []
        self._started = monotonic()
        self._head: list[Chunk] = []
        self._room = self._head_bytes = head_bytes
        self._stderr: Recorder | None = None
        self.stderr_bytes = 0

    def add_stderr(self, data: bytes, may_be_late: bool = False) -> None:
        """It has a bound of its own, so that no amount of it pushes a message out."""
        self._stderr = self._stderr or Recorder(self._head_bytes // _STDERR_SHARE)
        by_solution, last_s, _ = (self.entries or self._head or [(False, 0, b"")])[-1]
        self._stderr.entries.append((True, last_s if may_be_late and by_solution else monotonic(), data))
        before, self.stderr_bytes = self.stderr_bytes, self.stderr_bytes + len(data)
        if self.stderr_bytes // TAIL_BYTES > before // TAIL_BYTES:
            self._stderr.trim()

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
        stderr = self._stderr.transcript(self.stderr_bytes) if self._stderr else None
        if omitted := total_bytes - _size(self._head) - _size(self.entries):
            return Transcript(head=head, omitted_bytes=omitted, tail=tail, started_s=self._started, stderr=stderr)
        return Transcript(head + tail, started_s=self._started, stderr=stderr)


def shortened(transcript: Transcript, head_bytes: int) -> Transcript:
    """As if it had been recorded with less room. One that has a gap already loses only from its start."""
    chunks = list(transcript.head)
    head, rest = _cut(chunks, head_bytes)
    tail = list(transcript.tail) or _cut(rest, max(0, _size(rest) - TAIL_BYTES))[1]
    omitted = transcript.omitted_bytes + _size(rest) - (0 if transcript.tail else _size(tail))
    stderr = transcript.stderr and shortened(transcript.stderr, head_bytes // _STDERR_SHARE)
    if not omitted:
        return transcript._replace(stderr=stderr)
    return transcript._replace(head=tuple(head), omitted_bytes=omitted, tail=tuple(tail), stderr=stderr)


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
