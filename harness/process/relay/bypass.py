"""Lets the two sides of a long dialogue write straight to each other.

A relayed message costs nearly three times as much as one over a plain pipe. So the
output of each side is redirected into the pipe that the other side reads. The relay
still holds both ends of that pipe, so nobody meets end of input or SIGPIPE.

A bypass knows no rule of a dialogue. It lasts only while the two sides simply take
turns. On any other event it is closed, and the relay's rules then find all as it would
have been. That includes each supervised call, before it is answered. So neither side
gains a thread, a process or a file while it is open.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from harness import log
from harness.errors import JudgeError, describe_os_error
from harness.process.monitor import waiting
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.relay import redirect
from harness.process.relay.channel import Channel
from harness.process.relay.link import Link
from harness.process.relay.redirect import PausedProgram, WritableDescriptor

# A dialogue that computes for longer than this between messages has little to gain.
_MOST_CPU_S_PER_MESSAGE = 0.0002
# With more than this unread, a side is not waiting for its turn.
_MOST_UNREAD_BYTES = 16 * 1024
_IO_FILE_BYTES = 1024


class Bypass:
    """The direct pipes between a jury program and the processes of a solution."""

    def __init__(
        self, loop: EventLoop, jury: ChildProcess, links: Sequence[Link]
    ) -> None:
        """Every link's process must be running."""
        self._links = links
        self._solutions = [_SolutionSide(loop, link) for link in links]
        self._jury = _Side(jury, [link.to_solution for link in links])
        self._sides = [*self._solutions, self._jury]
        self._total_bytes = 0  # as of the last sample

    def open(self) -> bool:
        """Return False if it cannot be opened now, or is not worth it."""
        os.sched_yield()  # the side that has just written has yet to go to sleep
        if not all(side.is_ready() for side in self._sides):
            return False
        messages = sum(link.to_jury.message_count for link in self._links)
        cpu_s = sum(side.child.meter.cpu_s for side in self._sides)
        if cpu_s > messages * _MOST_CPU_S_PER_MESSAGE:
            return False
        try:
            is_open = all(side.leave_relay() for side in self._sides)
        except OSError as error:  # tracing is forbidden, or a side has just ended
            log.debug("bypass: %s", describe_os_error(error))
            is_open = False
        if not is_open:
            self.close()
            return False
        log.debug("bypass: opened after %d messages", messages)
        self._total_bytes = sum(link.total_bytes for link in self._links)
        return True

    def count_bytes(self) -> None:
        """Bring the channels' counts up to date."""
        for solution in self._solutions:
            solution.count_bytes()

    def is_taking_turns(self) -> bool:
        """Whether nothing else has happened since the last sample."""
        bytes_before = self._total_bytes
        self._total_bytes = sum(link.total_bytes for link in self._links)
        if self._total_bytes == bytes_before:
            return False
        return all(side.is_unchanged() for side in self._sides)

    def close(self) -> None:
        """Have all messages pass through the relay again."""
        try:
            # The jury goes first, so that the solution's last count misses nothing.
            for side in reversed(self._sides):
                side.return_to_relay()
        except OSError as error:
            raise JudgeError(
                f"the dialogue could not be followed: {describe_os_error(error)}; "
                "JUDGE_DISABLE=bypass avoids this step"
            ) from None
        for side in self._sides:
            side.release()
        total_bytes = sum(link.total_bytes for link in self._links)
        log.debug("bypass: closed after %d bytes", total_bytes)


class _Side:
    """One program of a dialogue, and the channels that it writes to."""

    def __init__(self, child: ChildProcess, outputs: list[Channel]) -> None:
        self.child = child
        self._outputs = outputs
        self._descriptors: list[WritableDescriptor] = []  # as they were left

    def is_ready(self) -> bool:
        """Whether all of its threads are known, and are worth pausing now."""
        self.child.sample()
        processes = self.child.meter.processes
        if not processes or not redirect.sleeps_in_plain_calls(processes):
            return False
        # A call waits longer when it closes a bypass, and a signal could make it fail.
        if any(waiting.expects_timer_signal(process.pid) for process in processes):
            return False
        self.child.sample()
        if processes != self.child.meter.processes:
            return False
        return self._is_countable(self._writable_descriptors())

    def is_unchanged(self) -> bool:
        """Whether it writes only what it did before, and is not far ahead."""
        for output in self._outputs:
            if (
                output.overflowed
                or unread_bytes(output.reader_end) > _MOST_UNREAD_BYTES
            ):
                return False
        return self._writable_descriptors() == self._descriptors

    def leave_relay(self) -> bool:
        """Redirect its outputs to their readers. Return False if that is unsafe."""
        with redirect.paused(self.child) as program:
            repeats_output = self._restart_interrupted_calls(program)
            for output in self._outputs:
                output.pump_all()
            descriptors = program.writable_descriptors()
            if repeats_output or not self._may_leave(descriptors):
                return False
            self._before_leaving()
            for output in self._outputs:
                for descriptor in _for_pipe(descriptors, output.writer_inode):
                    output.begin_bypass()
                    program.redirect(descriptor, output.sink)
            self._descriptors = program.writable_descriptors()
        return True

    def return_to_relay(self) -> None:
        """Redirect its outputs to their channels, unless it is being ended."""
        if self.child.active and self._bypassed_outputs():
            self.child.sample()
            with suppress(ProcessLookupError), redirect.paused(self.child) as program:
                self._restart_interrupted_calls(program)
                descriptors = program.writable_descriptors()
                for output in self._bypassed_outputs():
                    for descriptor in _for_pipe(descriptors, output.reader_inode):
                        program.redirect(descriptor, output.source)
                self._after_returning()
                return
        self._after_returning()

    def release(self) -> None:
        """Let its channels go on, once every side has returned."""
        for output in self._bypassed_outputs():
            output.end_bypass()

    def _may_leave(self, descriptors: list[WritableDescriptor]) -> bool:
        for output in self._outputs:
            own = _for_pipe(descriptors, output.writer_inode)
            is_plain = all(descriptor.is_plain for descriptor in own)
            if own and not (is_plain and output.is_flowing):
                return False
            # An epoll set would lose the descriptor that is replaced.
            if own and redirect.is_watched(output.writer_inode, descriptors):
                return False
        return self._is_countable(descriptors)

    def _is_countable(self, _descriptors: list[WritableDescriptor]) -> bool:
        """Whether its output can be counted as exactly as its limits need."""
        return True

    def _before_leaving(self) -> None:
        """Called while it is paused, with all of its output passed on."""

    def _after_returning(self) -> None:
        """Called while it is paused or dead, before it can write to the relay."""

    def _restart_interrupted_calls(self, program: PausedProgram) -> bool:
        """Return whether it will write something for the second time."""
        skip_repeat: dict[int, Callable[[int], None]] = {
            self.child.stderr_inode: self.child.skip_repeat_on_stderr
        }
        for output in self._outputs:
            pipe = output.reader_inode if output.is_bypassed else output.writer_inode
            skip_repeat[pipe] = output.skip_repeat
        repeats = program.restart_interrupted_calls(skip_repeat)
        for pipe, byte_count in repeats:
            skip_repeat[pipe](byte_count)
        return bool(repeats)

    def _bypassed_outputs(self) -> list[Channel]:
        return [output for output in self._outputs if output.is_bypassed]

    def _writable_descriptors(self) -> list[WritableDescriptor]:
        return redirect.writable_descriptors(self.child.meter.processes)


class _SolutionSide(_Side):
    """One process of a solution. The kernel's counts for it tell how much has passed.

    Its output is counted exactly, since it may write to nothing else but its standard
    error. The count of its input is only for the reports.
    """

    def __init__(self, loop: EventLoop, link: Link) -> None:
        assert link.process
        super().__init__(link.process, [link.to_jury])
        self._loop = loop
        self._link = link
        self._io_file: int | None = None  # its /proc/PID/io, while it is counted
        # What is to be added to the kernel's counts.
        self._input_offset = 0
        self._output_offset = 0

    def count_bytes(self) -> None:
        """Bring the counts of its two channels up to date."""
        if self._io_file is None:
            return
        to_jury = self._link.to_jury
        to_solution = self._link.to_solution
        try:
            read, written = self._counts()
        except ProcessLookupError:
            # It has died without a supervised call, and its launcher has the count.
            if to_jury.is_bypassed:
                self._link.output_offset = self._output_offset
            return
        if to_jury.is_bypassed:
            to_jury.bytes_written = written + self._output_offset
        if to_solution.is_bypassed:
            unread = unread_bytes(to_solution.reader_end)
            to_solution.bytes_written = read + self._input_offset + unread

    def _is_countable(self, descriptors: list[WritableDescriptor]) -> bool:
        counted_pipes = (self._link.to_jury.writer_inode, self.child.stderr_inode)
        for descriptor in descriptors:
            # Standard input may be a sealed file, which only seems to be writable.
            if descriptor.number != 0 and descriptor.pipe not in counted_pipes:
                log.debug("bypass: the solution may also write to %s", descriptor)
                return False
        return len(self.child.meter.processes) == 1

    def _before_leaving(self) -> None:
        (process,) = self.child.meter.processes
        io_file = os.open(f"/proc/{process.pid}/io", os.O_RDONLY)
        self._io_file = self._loop.own(io_file)
        read, written = self._counts()
        self._input_offset = self._link.to_solution.bytes_read - read
        self._output_offset = self._link.to_jury.bytes_written - written

    def _after_returning(self) -> None:
        self.count_bytes()
        if self._io_file is not None:
            self._loop.close(self._io_file)
            self._io_file = None

    def _counts(self) -> tuple[int, int]:
        """Return all that it has read, and all that it has written but its stderr."""
        assert self._io_file is not None
        _, read, _, written, *_ = os.pread(self._io_file, _IO_FILE_BYTES, 0).split()
        return int(read), int(written) - self.child.stderr_bytes


def _for_pipe(
    descriptors: list[WritableDescriptor], inode: int
) -> list[WritableDescriptor]:
    return [descriptor for descriptor in descriptors if descriptor.pipe == inode]
