"""Moves the bytes of one direction of a dialogue.

    writer --> writer_end | source --> queue --> sink | reader_end --> reader

A channel never blocks, and neither program ever gets SIGPIPE from it. It applies no
rule: the reader gets end of input only when the relay calls `close`.

While it is bypassed, the writer writes straight into the reader's pipe.
"""

import os
import sys
from collections.abc import Callable
from time import monotonic

from harness.model.facts import Chunk
from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.phases import DirectionState
from harness.process.relay.recorder import Recorder

UNLIMITED = sys.maxsize
_READ_BYTES = 1 << 16
_TRIM_EVERY_BYTES = 1 << 16


class Channel:
    """Two pipes, with a queue between them for what the reader is not ready for."""

    def __init__(
        self,
        loop: EventLoop,
        recorder: Recorder,
        *,
        by_solution: bool,
        on_change: Callable[[], None] = lambda: None,
        queue_limit: int = UNLIMITED,
        output_limit: int = UNLIMITED,
        terminal: bool = False,
    ) -> None:
        """`on_change` is called when the output ends, and when the queue has drained.

        With `terminal`, the writer gets a terminal in place of a pipe.
        """
        self._loop = loop
        self._recorder = recorder
        self._by_solution = by_solution
        self._on_change = on_change
        self._queue_limit = queue_limit
        self._output_limit = output_limit
        self._record: Callable[[Chunk], None] = recorder.entries.append
        self._read: Callable[[int, int], bytes] = os.read
        self._queue = bytearray()
        self._discarding = False
        self._bytes_to_skip = 0
        self._next_trim = min(_TRIM_EVERY_BYTES, output_limit)

        self.bytes_written = 0
        self.message_count = 0
        self.is_bypassed = False
        self.ended = False  # the writer will write no more
        self.closed = False  # the reader has been given end of input
        self.writer_fifo: int | None = None  # its inode, if the writer opens one
        # Called when a message has been read, and before it is passed on.
        self.before_message: Callable[[], object] | None = None
        # `on_alarm` is called when more output waits after this many messages.
        self.alarm_count = UNLIMITED
        self.on_alarm: Callable[[], None] = lambda: None

        if terminal:
            self.source, self.writer_end = self._open_terminal()
        else:
            self.source, self.writer_end = loop.pipe()
        # The reader's end stays open here too, to show how much it has yet to read.
        self.reader_end, self.sink = loop.pipe()
        os.set_blocking(self.source, False)
        os.set_blocking(self.sink, False)
        loop.watch(self.source, self.pump)

    def pump(self) -> bool:
        """Pass on what the writer has written. Return False if there was nothing.

        This runs for every message, so it is one function with few calls.
        """
        if self.message_count >= self.alarm_count:
            self.alarm_count = UNLIMITED
            self.on_alarm()
            if self.is_bypassed:
                return False
        try:
            data = self._read(self.source, _READ_BYTES)
        except BlockingIOError:
            return False
        if not data:
            self._end()
            return False

        if self.before_message:
            self.before_message()
        if self._queue or self._discarding:
            self._enqueue(data)
        else:
            try:
                sent = os.write(self.sink, data)
            except BlockingIOError:
                sent = 0
            if sent < len(data):
                self._enqueue(data[sent:])

        self.message_count += 1
        self._record((self._by_solution, monotonic(), data))
        self.bytes_written += len(data)
        if self.bytes_written > self._next_trim:
            self._trim_and_check_limit()
        return True

    def pump_all(self) -> None:
        """Pass on all that a writer has written, while that stands still."""
        while not self.ended and self.pump():
            pass

    def drain(self) -> None:
        """Take the last output of a writer that is dead."""
        self.pump_all()
        self._end()

    def end_if_empty(self) -> None:
        """End the output of a writer that is dead, once all of it has been taken."""
        if not self.ended and not unread_bytes(self.source):
            self._end()

    def close(self) -> None:
        """Give the reader end of input."""
        if not self.closed:
            self.discard()
            self.closed = True
            self._loop.close(self.sink)

    def discard(self) -> None:
        """Go on recording the writer's output, but pass no more of it on."""
        self._discarding = True
        self._queue.clear()
        if not self.closed:
            self._loop.forget(self.sink)
        self._resume_reading()

    def begin_bypass(self) -> None:
        """Stop reading, since the writer now writes to `sink`."""
        self.is_bypassed = True
        self._loop.forget(self.source)
        self._recorder.add_gap()

    def end_bypass(self) -> None:
        """Read again, once `bytes_written` counts what has gone past."""
        self.is_bypassed = False
        self._resume_reading()
        self._trim_and_check_limit()

    def skip_repeat(self, count: int) -> None:
        """Ignore so many of the next bytes of a writer that now stands still."""
        if not self.is_bypassed:
            self.pump_all()
        self._bytes_to_skip += count
        self._read = self._read_after_skipping

    def divert_record(self, listener: Callable[[bytes], None]) -> None:
        """From now on, give each message to a listener in place of the recorder."""
        self._record = lambda chunk: listener(chunk[2])

    def read_from(self, path: str) -> None:
        """Take the writer's output from a pipe that someone else has made."""
        self._loop.close(self.writer_end)
        _reopen(self.source, path, os.O_RDONLY)

    def read_from_fifo(self, path: str) -> None:
        """Take the writer's output from a FIFO that the writer opens by name."""
        self.read_from(path)
        self.writer_fifo = os.fstat(self.source).st_ino

    def write_to(self, path: str) -> None:
        """Pass the output on to a pipe or a FIFO that someone else has made."""
        _reopen(self.reader_end, path, os.O_RDONLY)
        _reopen(self.sink, path, os.O_WRONLY)

    @property
    def state(self) -> DirectionState:
        """What `phases.step` needs to know of this direction."""
        return DirectionState(
            ended=self.ended,
            queued=len(self._queue),
            full=self.full,
            overflowed=self.overflowed,
        )

    @property
    def full(self) -> bool:
        """Whether the writer must wait until the reader catches up."""
        return len(self._queue) >= self._queue_limit

    @property
    def overflowed(self) -> bool:
        """Whether the writer has exceeded its output limit."""
        return self.bytes_written > self._output_limit

    @property
    def is_flowing(self) -> bool:
        """Whether a message would now go straight on to the reader."""
        return not (
            self._queue or self._bytes_to_skip or self._discarding or self.ended
        )

    def is_far_past_limit(self, byte_count: int) -> bool:
        """Whether this is more than the channel itself would ever pass on."""
        return byte_count > self._output_limit + _READ_BYTES

    @property
    def in_flight(self) -> bool:
        """Whether anything that was written has yet to be read."""
        if self._queue or unread_bytes(self.reader_end):
            return True
        return not self.ended and unread_bytes(self.source) > 0

    @property
    def bytes_read(self) -> int:
        """How much the reader has read. It holds only until `discard` is called."""
        return self.bytes_written - len(self._queue) - unread_bytes(self.reader_end)

    @property
    def writer_inode(self) -> int:
        """The inode of the pipe that the channel reads."""
        return os.fstat(self.source).st_ino

    @property
    def reader_inode(self) -> int:
        """The inode of the reader's pipe, by which /proc shows a wait for it."""
        return os.fstat(self.reader_end).st_ino

    def _read_after_skipping(self, descriptor: int, size: int) -> bytes:
        while self._bytes_to_skip:
            skipped = os.read(descriptor, min(size, self._bytes_to_skip))
            if not skipped:
                return b""
            self._bytes_to_skip -= len(skipped)
        self._read = os.read
        return os.read(descriptor, size)

    def _trim_and_check_limit(self) -> None:
        self._recorder.trim()
        next_trim = self.bytes_written + _TRIM_EVERY_BYTES
        self._next_trim = min(next_trim, self._output_limit)
        if self.overflowed:
            self._end()

    def _enqueue(self, data: bytes) -> None:
        if self._discarding:
            return
        if not self._queue:
            self._loop.watch(self.sink, self._flush_queue, writable=True)
        self._queue += data
        if self.full:
            self._loop.forget(self.source)

    def _flush_queue(self) -> None:
        try:
            sent = os.write(self.sink, self._queue)
        except BlockingIOError:
            return
        del self._queue[:sent]
        self._resume_reading()
        if not self._queue:
            self._loop.forget(self.sink)
            self._on_change()

    def _resume_reading(self) -> None:
        if not self.ended and not self.full:
            self._loop.watch(self.source, self.pump)

    def _end(self) -> None:
        if not self.ended:
            self.ended = True
            self._loop.forget(self.source)
            self._on_change()

    def _open_terminal(self) -> tuple[int, int]:
        """Return the two ends of a new terminal, and read from it from now on."""
        from harness.process.relay import terminal  # noqa: PLC0415 - pexpect is slow

        ours, theirs = map(self._loop.own, os.openpty())
        self._read = terminal.raw_reader(ours, theirs)
        return ours, theirs


def _reopen(descriptor: int, path: str, mode: int) -> None:
    """Make a descriptor stand for another pipe, so that the loop need not know."""
    opened = os.open(path, mode | os.O_NONBLOCK)
    os.dup2(opened, descriptor, inheritable=False)
    os.close(opened)
