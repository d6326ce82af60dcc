"""Searches one side of a deadlocked dialogue for output that it never flushed.

Closing a program's input usually brings such output out. But a program that was merely
reading out of turn also writes once its read fails, so the two must be told apart.
Python is interrupted instead, which makes it flush. For any other program, the output
must have been waiting in its memory beforehand.
"""

import os
import re
import signal
import struct
from collections.abc import Iterator
from contextlib import suppress

from harness.files import MB
from harness.model.facts import RunResult, StopReason, UnflushedOutput
from harness.process.launcher import descendants
from harness.process.launcher.messages import FLUSH_AND_EXIT_SIGNAL
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.waiting import pipe_behind

_PATIENCE_S = 0.15  # on the program's own clock, so that a busy machine changes nothing
_OUTPUT_KEPT = 1 << 16
_LARGEST_SNAPSHOT = 64 * MB
_COMPARED_BYTES = 64
_MOST_MATCHES_IN_REGION = 1000
_SMALLEST_BUFFER = 512

# The start of glibc's FILE: its flags, the two ends of what waits to be written, and
# its descriptor. The flags hold a magic number.
_C_STREAM = struct.Struct("<I28xQQ64xi")
_C_STREAM_MAGIC = b"\xad\xfb"
_C_STREAM_MAGIC_OFFSET = 2
# A buffer's start, next free place and end, as C and C++ streams keep them.
_WRITE_POINTERS = struct.Struct("<3Q")
_POINTER_BYTES = 8
_HALF_POINTER_BYTES = 4


class UnflushedSearch:
    """The search of one deadlocked program, which ends with that program.

    The caller passes all that the program writes from now on to `add_output`, closes
    its input if `needs_end_of_input`, and calls `tick` until it has ended.
    """

    def __init__(self, child: ChildProcess, output_fifo: int | None) -> None:
        """`output_fifo` is the inode that it writes to in place of standard output."""
        self.run_at_deadlock = child.result_so_far(StopReason.DEADLOCK)
        self._child = child
        self._output = b""
        child.restart_clock()

        processes = child.meter.processes
        pid = processes[-1].pid  # the innermost, behind any wrapper
        self._descriptors = _output_descriptors(pid, output_fifo)
        # A script in a fork of the launcher can be told to flush and do nothing else.
        self._is_warm_fork = (
            bool(child.spawn.program.python_files) and len(processes) == 1
        )
        self._memory: _MemorySnapshot | None = None
        if self._is_warm_fork:
            descendants.kill(pid, FLUSH_AND_EXIT_SIGNAL)
        elif _is_python(pid):
            descendants.kill(pid, signal.SIGINT)
        else:
            self._memory = _MemorySnapshot(pid)

    @property
    def needs_end_of_input(self) -> bool:
        """Whether only the end of its input can make the program flush."""
        return self._memory is not None

    def add_output(self, data: bytes) -> None:
        """Take what the program has written since the search began."""
        self._output = (self._output + data)[:_OUTPUT_KEPT]

    def tick(self, seconds: float) -> None:
        """Stop the program once it has shown its output, or has had time to."""
        child = self._child
        if not child.active:
            return
        child.sample()
        if child.asleep:
            child.idle_s += seconds
        has_shown_output = self.needs_end_of_input and self._output
        if has_shown_output or child.own_time_s > _PATIENCE_S:
            child.stop(StopReason.DEADLOCK)

    def result(self) -> UnflushedOutput | None:
        """Return what the program had not flushed, or None if that cannot be told."""
        assert self._child.run
        if self._memory is None:
            return self._result_of_interrupt(self._child.run)
        return self._result_from_memory(self._memory)

    def _result_of_interrupt(self, run: RunResult) -> UnflushedOutput | None:
        if run.stop:
            if not self._output:
                return None
            return UnflushedOutput(self._output, certain=self._is_warm_fork)
        # A program that catches the interrupt may have written something new.
        uncaught = run.stderr.rstrip().endswith(b"KeyboardInterrupt")
        return UnflushedOutput(self._output, certain=self._is_warm_fork or uncaught)

    def _result_from_memory(self, memory: "_MemorySnapshot") -> UnflushedOutput | None:
        buffered = memory.buffered_by_stdio(self._descriptors)
        if buffered:
            return UnflushedOutput(buffered, certain=True)
        if not self._output:
            return None
        if memory.was_buffered(self._output):
            return UnflushedOutput(self._output, certain=True)
        first_line = self._output[:_COMPARED_BYTES].splitlines(keepends=True)[0]
        if memory.contains(first_line):
            return UnflushedOutput(self._output, certain=False)
        if memory.is_complete:
            return UnflushedOutput(b"", certain=False)
        return None


def _output_descriptors(pid: int, fifo: int | None) -> set[int]:
    if not fifo:
        return {1}
    descriptors = descendants.list_proc(f"{pid}/fd")
    return {int(number) for number in descriptors if pipe_behind(pid, number) == fifo}


def _is_python(pid: int) -> bool:
    return descendants.read_proc(f"{pid}/comm").startswith((b"python", b"pypy"))


class _MemorySnapshot:
    """A copy of a process's writable memory, or of its smallest regions."""

    def __init__(self, pid: int) -> None:
        self._regions: dict[int, bytes] = {}  # by address
        spans = _writable_spans(pid)
        room = _LARGEST_SNAPSHOT
        with (
            suppress(OSError, OverflowError),
            open(f"/proc/{pid}/mem", "rb", buffering=0) as memory,
        ):
            for size, start in sorted(spans):
                room -= size
                if room < 0:
                    break
                self._regions[start] = os.pread(memory.fileno(), size, start)
        self.is_complete = bool(spans) and len(self._regions) == len(spans)

    def contains(self, text: bytes) -> bool:
        """Whether the text is anywhere in memory."""
        return any(text in region for region in self._regions.values())

    def buffered_by_stdio(self, descriptors: set[int]) -> bytes:
        """Return what a C stream has yet to write to one of the descriptors."""
        for magic_address in self._find_all(_C_STREAM_MAGIC):
            address = magic_address - _C_STREAM_MAGIC_OFFSET
            if address % _POINTER_BYTES:
                continue
            stream = self._read(address, _C_STREAM.size)
            if len(stream) < _C_STREAM.size:
                continue
            _, start, end, descriptor = _C_STREAM.unpack(stream)
            if descriptor in descriptors and 0 < start < end:
                return self._read(start, end - start)
        return b""

    def was_buffered(self, output: bytes) -> bool:
        """Whether the start of the output was waiting in some stream's buffer.

        Old text stays in a buffer after a flush, so only the stream's own pointers
        prove that it was still to be written.
        """
        for start, next_free, end in self._pointer_triples():
            if start < next_free < end and end - start >= _SMALLEST_BUFFER:
                buffered = self._read(start, next_free - start)
                if buffered and output.startswith(buffered):
                    return True
        return False

    def _pointer_triples(self) -> Iterator[tuple[int, ...]]:
        """Yield each three words in a row that share an address's upper half."""
        for upper_half in self._upper_halves_of_addresses():
            escaped = re.escape(upper_half)
            pattern = re.compile(b"(?s)%s(?=....%s....%s)" % ((escaped,) * 3))
            for region in self._regions.values():
                for match in pattern.finditer(region):
                    offset = match.start() - _HALF_POINTER_BYTES
                    if offset % _POINTER_BYTES == 0:
                        yield _WRITE_POINTERS.unpack_from(region, offset)

    def _upper_halves_of_addresses(self) -> set[bytes]:
        halves = set()
        for start, region in self._regions.items():
            for address in (start, start + len(region)):
                halves.add(struct.pack("<Q", address)[_HALF_POINTER_BYTES:])
        halves.discard(bytes(_HALF_POINTER_BYTES))  # zeros would match everywhere
        return halves

    def _find_all(self, text: bytes) -> Iterator[int]:
        for start, region in self._regions.items():
            for count, match in enumerate(re.finditer(re.escape(text), region)):
                if count == _MOST_MATCHES_IN_REGION:
                    break
                yield start + match.start()

    def _read(self, address: int, size: int) -> bytes:
        starts = [start for start in self._regions if start <= address]
        if not starts:
            return b""
        start = max(starts)
        offset = address - start
        return self._regions[start][offset : offset + size]


def _writable_spans(pid: int) -> list[tuple[int, int]]:
    """Return the size and the address of each writable region."""
    spans = []
    for line in descendants.read_proc(f"{pid}/maps").splitlines():
        addresses, permissions = line.split()[:2]
        if permissions.startswith(b"rw"):
            start, end = (int(address, 16) for address in addresses.split(b"-"))
            spans.append((end - start, start))
    return spans
