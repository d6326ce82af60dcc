"""One direction of a dialogue. It never blocks, and neither program ever gets SIGPIPE from it."""

import os
import sys
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from operator import itemgetter
from time import monotonic

from harness.model.facts import Chunk, Transcript
from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.phases import DirectionState

# Keeps the start and the end of a dialogue in bounded memory.

TAIL_BYTES = 32 * 1024
_STDERR_SHARE = (
    4  # the start of stderr gets this much less room than that of the dialogue
)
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
        self._stderr.entries.append(
            (True, last_s if may_be_late and by_solution else monotonic(), data)
        )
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
            return Transcript(
                head=head,
                omitted_bytes=omitted,
                tail=tail,
                started_s=self._started,
                stderr=stderr,
            )
        return Transcript(head + tail, started_s=self._started, stderr=stderr)


def shortened(transcript: Transcript, head_bytes: int) -> Transcript:
    """As if it had been recorded with less room. One that has a gap already loses only from its start."""
    chunks = list(transcript.head)
    head, rest = _cut(chunks, head_bytes)
    tail = list(transcript.tail) or _cut(rest, max(0, _size(rest) - TAIL_BYTES))[1]
    omitted = (
        transcript.omitted_bytes + _size(rest) - (0 if transcript.tail else _size(tail))
    )
    stderr = transcript.stderr and shortened(
        transcript.stderr, head_bytes // _STDERR_SHARE
    )
    if not omitted:
        return transcript._replace(stderr=stderr)
    return transcript._replace(
        head=tuple(head), omitted_bytes=omitted, tail=tuple(tail), stderr=stderr
    )


def _size(chunks: list[Chunk]) -> int:
    return sum(map(len, map(_data, chunks)))


def _cut(chunks: list[Chunk], offset: int) -> tuple[list[Chunk], list[Chunk]]:
    """The chunks before a byte offset, and those from it on."""
    ends = list(accumulate(map(len, map(_data, chunks))))
    index = bisect_left(ends, offset)
    if index == len(chunks) or ends[index] == offset:
        return chunks[: index + 1], chunks[index + 1 :]
    (side, time, data), beyond = chunks[index], ends[index] - offset
    return [*chunks[:index], (side, time, data[:-beyond])], [
        (side, time, data[-beyond:]),
        *chunks[index + 1 :],
    ]


_READ_SIZE = 1 << 16
_TRIM_EVERY = 1 << 16


def _reopen(descriptor: int, path: str, mode: int) -> None:
    opened = os.open(path, mode | os.O_NONBLOCK)
    os.dup2(opened, descriptor, inheritable=False)
    os.close(opened)


class Channel:
    def __init__(
        self,
        loop: EventLoop,
        recorder: Recorder,
        by_solution: bool,
        on_change: Callable[[], None],
        queue_limit: int = sys.maxsize,
        total_limit: int = sys.maxsize,
        terminal: bool = False,
    ) -> None:
        """`on_change` hears of the end of the output, a passed total, and a queue that has drained."""
        self._loop, self._recorder, self._by_solution, self._on_change = (
            loop,
            recorder,
            by_solution,
            on_change,
        )
        self._queue_limit, self._total_limit = queue_limit, total_limit
        self._record: Callable[[Chunk], None] = recorder.entries.append
        self._read: Callable[[int, int], bytes] = os.read
        self._source, self.writer_end = (
            self._open_terminal() if terminal else loop.pipe()
        )
        # The reader's end stays open here too: it shows how much the reader has yet to take.
        self.reader_end, self._sink = loop.pipe()
        os.set_blocking(self._source, False)
        os.set_blocking(self._sink, False)
        self.queue = bytearray()
        self.total = self.messages = 0
        self.ended = False
        self.closed = False
        self.intercepted = b""
        self.writers_fifo: int | None = (
            None  # its inode, if the writer opens one by name
        )
        self.before_message: Callable[[], object] | None = (
            None  # called once it is read, and before it is passed on
        )
        self._discarding = False
        self._next_trim = min(_TRIM_EVERY, total_limit)
        loop.watch(self._source, self.pump)

    def _open_terminal(self) -> tuple[int, int]:
        import tty

        from pexpect import EOF, TIMEOUT
        from pexpect.fdpexpect import fdspawn

        master, slave = map(self._loop.own, os.openpty())
        # Any other mode turns LF into CRLF and gives control characters a meaning.
        tty.setraw(slave)
        terminal: fdspawn[bytes] = fdspawn(master, use_poll=True)

        def read(_: int, size: int) -> bytes:
            try:
                return terminal.read_nonblocking(size, timeout=0)
            except TIMEOUT:
                raise BlockingIOError from None
            except EOF:
                return b""

        self._read = read
        return master, slave

    def join_writer(self, pipe: str) -> None:
        """Takes its input from a pipe that someone else has made."""
        self._loop.close(self.writer_end)
        _reopen(self._source, pipe, os.O_RDONLY)

    def join_writers_fifo(self, fifo: str) -> None:
        self.join_writer(fifo)
        self.writers_fifo = os.fstat(self._source).st_ino

    def join_reader(self, pipe: str) -> None:
        """Passes its output to a pipe that someone else has made."""
        _reopen(self.reader_end, pipe, os.O_RDONLY)
        _reopen(self._sink, pipe, os.O_WRONLY)

    def pump(self) -> bool:
        """Moves what the writer has written. False if there was nothing."""
        try:
            data = self._read(self._source, _READ_SIZE)
        except BlockingIOError:
            return False
        if not data:
            self._end()
            return False
        if self.before_message:
            self.before_message()
        if self.queue or self._discarding:
            self._enqueue(data)
        else:
            try:
                sent = os.write(self._sink, data)
            except BlockingIOError:
                sent = 0
            if sent < len(data):
                self._enqueue(data[sent:])
        self.messages += 1
        self._record((self._by_solution, monotonic(), data))
        self.total += len(data)
        if self.total > self._next_trim:
            self._recorder.trim()
            self._next_trim = min(self.total + _TRIM_EVERY, self._total_limit)
            if self.overflowed:
                self._end()
        return True

    def drain(self) -> None:
        """Takes the last output of a writer that is dead."""
        while not self.ended and self.pump():
            pass
        self._end()

    def end_if_empty(self) -> None:
        """For a writer that is dead."""
        if not self.ended and not unread_bytes(self._source):
            self._end()

    @property
    def readers_inode(self) -> int:
        return os.fstat(self.reader_end).st_ino

    @property
    def overflowed(self) -> bool:
        return self.total > self._total_limit

    @property
    def full(self) -> bool:
        return len(self.queue) >= self._queue_limit

    @property
    def flow(self) -> DirectionState:
        return DirectionState(
            ended=self.ended,
            queued=len(self.queue),
            full=self.full,
            overflowed=self.overflowed,
        )

    @property
    def in_flight(self) -> bool:
        """Whether anything written has yet to be read by the other side."""
        return bool(
            self.queue
            or unread_bytes(self.reader_end)
            or (not self.ended and unread_bytes(self._source))
        )

    @property
    def taken(self) -> int:
        return self.total - len(self.queue) - unread_bytes(self.reader_end)

    def close(self) -> None:
        """Gives the reader end of input."""
        if not self.closed:
            self.discard()
            self.closed = True
            self._loop.close(self._sink)

    def discard(self) -> None:
        """Goes on taking the writer's output, for a reader that wants no more."""
        self._discarding = True
        self.queue.clear()
        if not self.closed:
            self._loop.forget(self._sink)
        self._resume()

    def divert(self, listener: Callable[[bytes], None]) -> None:
        """From now on, what is passed on goes to a listener in place of the record."""
        self._record = lambda chunk: listener(chunk[2])

    def intercept(self) -> None:
        """From now on, keeps the start of what is written in `intercepted`, and out of the record."""

        def keep(chunk: Chunk) -> None:
            self.intercepted = (self.intercepted + chunk[2])[:_READ_SIZE]

        self._record = keep
        self.discard()

    def _enqueue(self, data: bytes) -> None:
        if self._discarding:
            return
        if not self.queue:
            self._loop.watch(self._sink, self._flush, writable=True)
        self.queue += data
        if self.full:
            self._loop.forget(self._source)

    def _flush(self) -> None:
        try:
            del self.queue[: os.write(self._sink, self.queue)]
        except BlockingIOError:
            return
        self._resume()
        if not self.queue:
            self._loop.forget(self._sink)
            self._on_change()

    def _resume(self) -> None:
        if not self.ended and not self.full:
            self._loop.watch(self._source, self.pump)

    def _end(self) -> None:
        if not self.ended:
            self.ended = True
            self._loop.forget(self._source)
            self._on_change()
