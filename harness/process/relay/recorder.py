"""Keeps the start and the end of a dialogue, in bounded memory."""

from bisect import bisect_left
from itertools import accumulate
from operator import itemgetter
from time import monotonic

from harness.model.facts import Chunk, Transcript

TAIL_BYTES = 32 * 1024
# The start of the solution's stderr gets this many times less room than the dialogue's.
_STDERR_DIVISOR = 4
_data_of = itemgetter(2)


class Recorder:
    """Builds the transcript of one dialogue.

    A channel appends to `entries` itself, since a call for each message would slow it
    down, and calls `trim` now and then.
    """

    def __init__(self, head_bytes: int) -> None:
        self.entries: list[Chunk] = []
        self.stderr_bytes = 0
        self._started_s = monotonic()
        self._head: list[Chunk] = []
        self._head_bytes = head_bytes
        self._room_in_head = head_bytes
        self._has_gap = False
        # Stderr has a bound of its own, so that no amount of it pushes a message out.
        self._stderr: Recorder | None = None

    def add_stderr(self, data: bytes, may_be_late: bool = False) -> None:
        """Record what the solution printed to its standard error.

        If it `may_be_late`, it is put before a message that the solution has just sent.
        """
        if self._stderr is None:
            self._stderr = Recorder(self._head_bytes // _STDERR_DIVISOR)

        time_s = monotonic()
        messages = self.entries or self._head
        if may_be_late and messages:
            by_solution, last_message_s, _ = messages[-1]
            if by_solution:
                time_s = last_message_s
        self._stderr.entries.append((True, time_s, data))

        tails_before = self.stderr_bytes // TAIL_BYTES
        self.stderr_bytes += len(data)
        if self.stderr_bytes // TAIL_BYTES > tails_before:
            self._stderr.trim()

    def add_gap(self) -> None:
        """Note that messages will now pass unseen. The head ends here."""
        self.trim()
        self.entries.clear()
        self._room_in_head = 0
        self._has_gap = True

    def trim(self) -> None:
        """Move the first entries to the head, and drop all others but the tail."""
        if self._room_in_head:
            first, rest = _split(self.entries, self._room_in_head)
            self._head += first
            self._room_in_head -= _size(first)
            self.entries[:] = rest
        self.entries[:] = _tail(self.entries)

    def transcript(self, total_bytes: int) -> Transcript:
        """Return the transcript of a dialogue in which so many bytes were sent."""
        self.trim()
        stderr = None
        if self._stderr:
            stderr = self._stderr.transcript(self.stderr_bytes)

        omitted_bytes = total_bytes - _size(self._head) - _size(self.entries)
        if omitted_bytes <= 0:
            whole = (*self._head, *self.entries)
            return Transcript(whole, started_s=self._started_s, stderr=stderr)
        return Transcript(
            head=tuple(self._head),
            omitted_bytes=omitted_bytes,
            tail=tuple(self.entries),
            started_s=self._started_s,
            stderr=stderr,
            was_bypassed=self._has_gap,
        )


def shorten(transcript: Transcript, head_bytes: int) -> Transcript:
    """Return a transcript as if it had been recorded with less room for its head."""
    if transcript.stderr:
        stderr = shorten(transcript.stderr, head_bytes // _STDERR_DIVISOR)
        transcript = transcript._replace(stderr=stderr)

    head, rest = _split(list(transcript.head), head_bytes)
    omitted_bytes = transcript.omitted_bytes + _size(rest)
    tail = list(transcript.tail)
    if not tail:
        tail = _tail(rest)
        omitted_bytes -= _size(tail)
    if not omitted_bytes:
        return transcript
    return transcript._replace(
        head=tuple(head), omitted_bytes=omitted_bytes, tail=tuple(tail)
    )


def _size(chunks: list[Chunk]) -> int:
    return sum(map(len, map(_data_of, chunks)))


def _tail(chunks: list[Chunk]) -> list[Chunk]:
    excess = _size(chunks) - TAIL_BYTES
    if excess <= 0:
        return chunks
    _, tail = _split(chunks, excess)
    return tail


def _split(chunks: list[Chunk], offset: int) -> tuple[list[Chunk], list[Chunk]]:
    """Return the chunks before a byte offset, and those from it on."""
    ends = list(accumulate(map(len, map(_data_of, chunks))))
    index = bisect_left(ends, offset)
    if index == len(chunks) or ends[index] == offset:
        return chunks[: index + 1], chunks[index + 1 :]

    by_solution, time_s, data = chunks[index]
    bytes_beyond = ends[index] - offset
    left = (by_solution, time_s, data[:-bytes_beyond])
    right = (by_solution, time_s, data[-bytes_beyond:])
    return [*chunks[:index], left], [right, *chunks[index + 1 :]]
