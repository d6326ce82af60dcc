"""Searches one side of a deadlocked dialogue for output that it held back."""

import os
import re
import signal
import struct
from collections.abc import Iterator
from contextlib import suppress

from harness.files import MB
from harness.model.facts import RunResult, StopReason, UnflushedOutput
from harness.process.launcher import descendants
from harness.process.launcher.messages import FLUSH_AND_LEAVE
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.usage import Process
from harness.process.monitor.waiting import pipe_behind
from harness.process.relay.channel import Channel

# Finds out whether a deadlocked program has output in a buffer that it never flushed.
#
# Closing its input usually brings such output out. But a program that was merely reading out of turn also writes once
# its read fails, so the two must be told apart. Python is interrupted instead, which flushes. For anything else, the
# output must have been waiting in its memory beforehand.

_LARGEST_SNAPSHOT = 64 * MB
_COMPARED_BYTES = 64
_MOST_PLACES = 1000
_SMALLEST_BUFFER = 512
# The start of glibc's FILE: its flags, the two ends of what waits to be written, and its descriptor.
_C_STREAM = struct.Struct("<I28xQQ64xi")
_C_STREAM_MARK = b"\xad\xfb"
_WRITE_POINTERS = struct.Struct(
    "<3Q"
)  # the start, the next place and the end, as C and C++ streams keep them

Regions = dict[int, bytes]  # by address


class BufferProbe:
    def __init__(
        self, processes: list[Process], is_fork: bool, fifo: int | None = None
    ) -> None:
        """`is_fork`: it is a script in a fork of the launcher, which can be told to flush and do nothing else.

        `fifo` is the inode that it writes to, if that is not its standard output.
        """
        last = processes[-1].pid  # the innermost, behind any wrapper
        opened = descendants.list_proc(f"{last}/fd") if fifo else ()
        self._descriptors = (
            {int(each) for each in opened if pipe_behind(last, each) == fifo}
            if fifo
            else {1}
        )
        self._exact = is_fork and len(processes) == 1
        self.interrupted = self._exact or descendants.read_proc(
            f"{last}/comm"
        ).startswith((b"python", b"pypy"))
        self._memory, self._whole = (
            ({}, False) if self.interrupted else _writable_memory(last)
        )
        if self.interrupted:
            descendants.kill(last, FLUSH_AND_LEAVE if self._exact else signal.SIGINT)

    def conclude(self, output: bytes, run: RunResult) -> UnflushedOutput | None:
        """`output` is what it has written since the probe began. None if nothing can be told."""
        if self.interrupted:
            # A program that catches the interrupt may have written something new.
            uncaught = run.stop is None and run.stderr.rstrip().endswith(
                b"KeyboardInterrupt"
            )
            certain = self._exact or uncaught
            return (
                UnflushedOutput(output, certain) if output or run.stop is None else None
            )
        if waiting := next(_waiting_in_stdio(self._memory, self._descriptors), b""):
            return UnflushedOutput(waiting, certain=True)
        if not output:
            return None
        if _was_waiting(self._memory, output):
            return UnflushedOutput(output, certain=True)
        first_line = output[:_COMPARED_BYTES].splitlines(keepends=True)[0]
        if any(first_line in region for region in self._memory.values()):
            return UnflushedOutput(output, certain=False)
        return UnflushedOutput(b"", certain=False) if self._whole else None


def _writable_memory(pid: int) -> tuple[Regions, bool]:
    """The smallest regions, and whether they are all."""
    spans = []
    for line in descendants.read_proc(f"{pid}/maps").splitlines():
        span, permissions = line.split()[:2]
        if permissions.startswith(b"rw"):
            start, end = (int(address, 16) for address in span.split(b"-"))
            spans.append((end - start, start))
    regions, room = {}, _LARGEST_SNAPSHOT
    with (
        suppress(OSError, OverflowError),
        open(f"/proc/{pid}/mem", "rb", buffering=0) as memory,
    ):
        for size, start in sorted(spans):
            if (room := room - size) >= 0:
                regions[start] = os.pread(memory.fileno(), size, start)
    return regions, bool(spans) and len(regions) == len(spans)


def _places(memory: Regions, text: bytes) -> Iterator[int]:
    for start, region in memory.items():
        for count, match in enumerate(re.finditer(re.escape(text), region)):
            if count == _MOST_PLACES:
                break
            yield start + match.start()


def _at(memory: Regions, address: int, size: int) -> bytes:
    start = max((start for start in memory if start <= address), default=None)
    return (
        b""
        if start is None
        else memory[start][address - start : address - start + size]
    )


def _waiting_in_stdio(memory: Regions, descriptors: set[int]) -> Iterator[bytes]:
    for mark in _places(memory, _C_STREAM_MARK):
        if (
            mark % 8 == 2
            and len(stream := _at(memory, mark - 2, _C_STREAM.size)) == _C_STREAM.size
        ):
            _, start, end, descriptor = _C_STREAM.unpack(stream)
            if descriptor in descriptors and 0 < start < end:
                yield _at(memory, start, end - start)


def _was_waiting(memory: Regions, output: bytes) -> bool:
    """Old text stays in a buffer after a flush, so only the stream's own pointers prove that it was still to go."""
    for pointers in _stream_pointers(memory):
        start, place, end = pointers
        if start < place < end and end - start >= _SMALLEST_BUFFER:
            waiting = _at(memory, start, place - start)
            if waiting and output.startswith(waiting):
                return True
    return False


def _stream_pointers(memory: Regions) -> Iterator[tuple[int, ...]]:
    """Three words in a row that share their upper bytes with an address of the program."""
    for upper in {
        struct.pack("<Q", start + offset)[4:]
        for start, data in memory.items()
        for offset in (0, len(data))
    }:
        pattern = re.compile(b"(?s)%s(?=....%s....%s)" % ((re.escape(upper),) * 3))
        for region in memory.values() if any(upper) else ():
            for match in pattern.finditer(region):
                if match.start() % 8 == 4:
                    yield _WRITE_POINTERS.unpack_from(region, match.start() - 4)


_PATIENCE_S = 0.15  # on the program's own clock, so that a busy machine changes nothing


class UnflushedSearch:
    def __init__(
        self, child: ChildProcess, its_input: Channel, its_output: Channel
    ) -> None:
        self._child, self._output = child, its_output
        self.at_deadlock = child.so_far(StopReason.DEADLOCK)
        its_output.intercept()
        child.restart_clock()
        self._probe = BufferProbe(
            child.meter.processes,
            bool(child.spawn.program.script),
            its_output.writers_fifo,
        )
        if not self._probe.interrupted:
            its_input.close()

    def tick(self, seconds: float) -> None:
        child = self._child
        if child.active:
            child.sample()
            child.idle_s += seconds if child.asleep else 0
            if child.own_time_s > _PATIENCE_S or (
                self._output.intercepted and not self._probe.interrupted
            ):
                child.stop(StopReason.DEADLOCK)

    def finding(self) -> UnflushedOutput | None:
        assert self._child.run
        self._output.drain()
        return self._probe.conclude(self._output.intercepted, self._child.run)
