"""Holds a solution to its limits, at the system calls that change what it uses.

Samples would miss a brief peak on one run and catch it on the next. Counting at these
calls gives the same verdict every time.
"""

import errno
import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harness.files import MB
from harness.model.facts import StopReason
from harness.model.limits import MAX_DELETED_FILES, MAX_PROCESSES, MAX_THREADS
from harness.process.launcher.descendants import children, read_proc
from harness.process.sandbox import processes
from harness.process.sandbox.listener import as_int
from harness.process.sandbox.processes import (
    PAGE_BYTES,
    TICKS_PER_SECOND,
    ProcessStat,
    number_in,
)
from harness.process.sandbox.scratch import Scratch
from harness.records import NamedTuple

_MAP_ANONYMOUS = 0x20
# Measuring the files looks at every one, so it waits until this much is about to go.
_BYTES_BETWEEN_MEASUREMENTS = MB
_FILES_BETWEEN_MEASUREMENTS = 100
# The line of an anonymous shared mapping in /proc/PID/maps. It captures the inode.
_ANONYMOUS_SHARED_MAPPING = rb"(?m) (\d+) +/dev/zero \(deleted\)$"


class CountedUsage(NamedTuple):
    """What the worker saw of one run. The kernel's figures may be higher."""

    stop: StopReason | None = None
    memory_mb: float = 0
    cpu_s: float = 0


class RunLimiter:
    """Counts one run's processes, memory and files.

    The supervisor calls each `before_` method just before that system call is made.
    """

    def __init__(self, launcher: int, scratch: Scratch) -> None:
        self._launcher = launcher
        self.disk = DiskUsage(scratch)
        # None for one plain process, for which the kernel's own figure is enough.
        self._memory: MemoryUsage | None = None
        self._mapped_file_bytes = 0  # before it was counted
        # Upper bounds. The real numbers are looked up only when these reach a limit.
        self._process_count = 1
        self._thread_count = 1
        self._has_too_many_tasks = False

    @property
    def exceeded_limit(self) -> StopReason | None:
        """The limit on processes or on files that the run has exceeded, if any."""
        if self._has_too_many_tasks:
            return StopReason.PROCESSES
        if self.disk.has_exceeded_limit:
            return StopReason.SCRATCH
        return None

    @property
    def counts_memory(self) -> bool:
        """Whether the run has done anything that the kernel's figure would miss."""
        return self._memory is not None

    def before_clone(self, thread: int, makes_thread: bool) -> None:
        """Counts the process or thread that `thread` is about to start."""
        if self._process_count >= MAX_PROCESSES or self._thread_count >= MAX_THREADS:
            self._recount_tasks()
        self._thread_count += 1
        if not makes_thread:
            self._process_count += 1
            self._start_counting_memory().end_period(processes.process_of(thread))
        if self._process_count > MAX_PROCESSES or self._thread_count > MAX_THREADS:
            self._has_too_many_tasks = True

    def before_wait_or_signal(self, thread: int) -> None:
        """Measures the process of a thread that is about to wait, or get a signal."""
        if self._memory:
            self._memory.end_period(processes.process_of(thread))

    def before_signal_to_group(self) -> None:
        """Measures every process, since any of them may be about to die."""
        if self._memory:
            for pid, _ in processes.descendants(self._launcher):
                self._memory.end_period(pid)

    def before_shared_mapping(
        self, thread: int, size: int, flags: int, descriptor: int
    ) -> None:
        """Counts an mmap with MAP_SHARED."""
        is_anonymous = bool(flags & _MAP_ANONYMOUS)
        if not is_anonymous:
            mapped_file = os.readlink(f"/proc/{thread}/fd/{as_int(descriptor)}")
            is_anonymous = mapped_file == "/dev/zero"
        size = max(0, size)
        if is_anonymous or self._memory:
            self._start_counting_memory().add_shared_mapping(size, is_anonymous)
        else:  # as the C library maps its table of encodings
            self._mapped_file_bytes += size

    def before_exit(self, thread: int) -> None:
        """Measures a process that is about to exit."""
        self._start_counting_memory()
        process = processes.read_stat(thread)
        if process and process.parent == self._launcher:
            self.before_signal_to_group()  # the launcher kills all others next
        else:
            self.before_wait_or_signal(thread)

    def finish(self) -> CountedUsage:
        """Returns the totals, once the run is over."""
        self.disk.finish()
        if self._memory is None:
            return CountedUsage(self.exceeded_limit)
        return CountedUsage(
            stop=self.exceeded_limit,
            memory_mb=self._memory.peak_mb(),
            cpu_s=self._memory.cpu_s(),
        )

    def _start_counting_memory(self) -> "MemoryUsage":
        if self._memory is None:
            self._memory = MemoryUsage(self._launcher)
            self._memory.add_shared_mapping(self._mapped_file_bytes, is_anonymous=False)
        return self._memory

    def _recount_tasks(self) -> None:
        """A child counts until its parent has waited for it, however soon it ends."""
        self._process_count = 0
        self._thread_count = 0
        for _, process in processes.descendants(self._launcher):
            is_dead_orphan = (
                process.state == b"Z"
                and process.parent == self._launcher
                and process.thread_count == 1
            )
            if not is_dead_orphan:
                self._process_count += 1
                self._thread_count += process.thread_count


class DiskUsage:
    """Measures one run's files at the moments when they are at their largest.

    Files shrink only when they are truncated, or removed and closed. So the folder is
    measured just before that, and a deleted file is held here until it is closed.
    """

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._deleted: list[int] = []  # handles of open files that have no name
        # What has gone since the folder was last measured.
        self._freed_bytes = 0
        self._freed_files = 0
        self.has_exceeded_limit = False

    def before_opening(self, path: bytes, truncates: bool) -> None:
        """Releases deleted files that are closed, before a file is opened to write.

        They must not be added to what the program writes from now on.
        """
        closed = [handle for handle in self._deleted if not _is_open_elsewhere(handle)]
        for handle in closed:
            self._before_freeing(os.fstat(handle).st_size)
            self._deleted.remove(handle)
            os.close(handle)
        if truncates:
            self.before_truncating(path)

    def before_truncating(self, path: bytes) -> None:
        """Notes that this file's content may be about to go."""
        with suppress(FileNotFoundError):
            self._before_freeing(os.stat(path).st_size)

    def add_nameless_file(self, descriptor: int) -> None:
        """Counts a file that was opened with O_TMPFILE."""
        self._hold(os.open(f"/proc/self/fd/{descriptor}", os.O_PATH))

    @contextmanager
    def removing(self, path: bytes) -> Iterator[None]:
        """Wraps a call that may take this name away from its file."""
        if not os.path.lexists(path):
            yield
            return
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            self._before_freeing(os.fstat(handle).st_size)
            yield
            status = os.fstat(handle)
            is_deleted_file = stat.S_ISREG(status.st_mode) and status.st_nlink == 0
            if is_deleted_file and _is_open_elsewhere(handle):
                self._hold(os.dup(handle))
        finally:
            os.close(handle)

    def finish(self) -> None:
        """Counts the deleted files for the last time. Named ones are measured later."""
        if self._deleted:
            self._measure()
        while self._deleted:
            os.close(self._deleted.pop())

    def _hold(self, handle: int) -> None:
        self._deleted.append(handle)
        if len(self._deleted) > MAX_DELETED_FILES:
            self.has_exceeded_limit = True

    def _before_freeing(self, size: int) -> None:
        self._freed_bytes += size
        self._freed_files += 1
        if (
            self._freed_bytes >= _BYTES_BETWEEN_MEASUREMENTS
            or self._freed_files >= _FILES_BETWEEN_MEASUREMENTS
        ):
            self._measure()

    def _measure(self) -> None:
        self._freed_bytes = 0
        self._freed_files = 0
        deleted_sizes = [os.fstat(handle).st_size for handle in self._deleted]
        if self._scratch.exceeds_limit(deleted_sizes):
            self.has_exceeded_limit = True


def _is_open_elsewhere(handle: int) -> bool:
    """Tests it with a write lease, which is granted only to a file's sole user.

    A mapping counts as a user, and so does a descriptor on its way through a socket.
    """
    path = f"/proc/self/fd/{handle}"
    try:
        if not os.access(path, os.R_OK):
            os.chmod(path, 0o600)
        with open(path, "rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError as error:
        # Where the file system has no leases, samples of /proc still find open files.
        return error.errno == errno.EAGAIN
    return False


class _Period(NamedTuple):
    """A part of a process's life, between two of its forks or waits."""

    own_peak_kb: int
    unreaped_children: list["_ProcessRecord"]


class _ProcessRecord:
    """What has been noted of one process."""

    def __init__(self, inherited_kb: int) -> None:
        self.inherited_kb = inherited_kb
        self.periods: list[_Period] = []
        self.total_kb = 0  # of its costliest period, with its children
        # As of the end of its last period:
        self.anonymous_kb = 0  # this is what a child inherits
        self.high_water_kb = 0
        self.cpu_ticks = 0


class MemoryUsage:
    """Adds up the memory of one run's processes, whichever way they were scheduled.

    A process's life is cut into periods by its own forks and waits. For each period it
    is charged its peak in that period, and the whole peak of each child that it has not
    yet waited for: on some schedule, those all come at once. The run's figure is that
    of the costliest period. Pages that a fork still shares with its parent count once.
    """

    def __init__(self, launcher: int) -> None:
        self._launcher = launcher
        # By pid and start time, with parents before their children.
        self._records: dict[tuple[int, int], _ProcessRecord] = {}
        self._all_shared_mappings_kb = 0
        # Of the shared mappings that no file backs:
        self._anonymous_sizes_kb: list[int] = []  # the largest first
        self._anonymous_peak_kb = 0

    def end_period(self, pid: int) -> None:
        """Measures a process that is about to fork, wait, exit or be killed."""
        process = processes.read_stat(pid)
        status = read_proc(f"{pid}/status")
        if process is None or not number_in(status, b"VmRSS"):
            return
        record = self._record_of(pid, process)
        unreaped = []
        for child_pid in children(pid, processes.threads_of(pid, process)):
            child = processes.read_stat(child_pid)
            if child:
                unreaped.append(self._record_of(child_pid, child))
        own_peak_kb = self._own_peak_kb(pid, record, process, status)
        record.periods.append(_Period(own_peak_kb, unreaped))
        record.anonymous_kb = number_in(status, b"RssAnon")
        record.high_water_kb = number_in(status, b"VmHWM")
        record.cpu_ticks = process.own_ticks

    def add_shared_mapping(self, size: int, is_anonymous: bool) -> None:
        """Counts an anonymous one whole: it keeps pages that are resident nowhere."""
        size_kb = size // 1024
        self._all_shared_mappings_kb += size_kb
        if not is_anonymous:
            return
        live_inodes = set()
        for pid, _ in processes.descendants(self._launcher):
            maps = read_proc(f"{pid}/maps")
            live_inodes.update(re.findall(_ANONYMOUS_SHARED_MAPPING, maps))
        # Those that are still mapped are taken to be the largest so far.
        live_kb = sum(self._anonymous_sizes_kb[: len(live_inodes)])
        self._anonymous_peak_kb = max(self._anonymous_peak_kb, live_kb + size_kb)
        self._anonymous_sizes_kb.append(size_kb)
        self._anonymous_sizes_kb.sort(reverse=True)

    def peak_mb(self) -> float:
        """The run's figure for memory."""
        peak_kb = 0
        for record in reversed(self._records.values()):
            for period in record.periods:
                children_kb = sum(child.total_kb for child in period.unreaped_children)
                record.total_kb = max(record.total_kb, period.own_peak_kb + children_kb)
            peak_kb = max(peak_kb, record.total_kb)
        return (peak_kb + self._anonymous_peak_kb) / 1024

    def cpu_s(self) -> float:
        """The run's CPU time, including that of children that nobody waited for."""
        ticks = sum(record.cpu_ticks for record in self._records.values())
        return ticks / TICKS_PER_SECOND

    def _record_of(self, pid: int, process: ProcessStat) -> _ProcessRecord:
        key = (pid, process.start_time)
        if key not in self._records:
            self._records[key] = _ProcessRecord(self._inherited_kb(process.parent))
        return self._records[key]

    def _inherited_kb(self, parent_pid: int) -> int:
        parent = processes.read_stat(parent_pid)
        if parent is None:
            return 0
        record = self._records.get((parent_pid, parent.start_time))
        return record.anonymous_kb if record else 0

    def _own_peak_kb(
        self, pid: int, record: _ProcessRecord, process: ProcessStat, status: bytes
    ) -> int:
        """Its peak in the period that ends now."""
        peak_kb = number_in(status, b"RssAnon")
        high_water_kb = number_in(status, b"VmHWM")
        if high_water_kb != record.high_water_kb:
            # It may have had more in this period than now, and not through a mapping.
            released_kb = high_water_kb - number_in(status, b"VmRSS")
            peak_kb += max(0, released_kb - self._all_shared_mappings_kb)
        first_record = next(iter(self._records.values()))
        if record is first_record:
            # Libraries are shared, and so are counted for this process alone.
            return peak_kb + number_in(status, b"RssFile")
        if not process.is_fork:
            return peak_kb
        # A page that it has written to is a copy. A page that the parent has let go of
        # looks the same, but took no fault.
        private_kb = number_in(read_proc(f"{pid}/smaps_rollup"), b"Private_Dirty")
        faulted_kb = process.page_faults * PAGE_BYTES // 1024
        copied_kb = min(private_kb, faulted_kb, peak_kb)
        return max(peak_kb - record.inherited_kb, copied_kb)
