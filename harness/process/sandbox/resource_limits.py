"""Holds one run of a solution to its limits at the system calls that change what it uses."""

import errno
import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from harness.files import MB
from harness.model.facts import StopReason
from harness.model.limits import MAX_DELETED_FILES, MAX_PROCESSES, MAX_THREADS
from harness.process.launcher.descendants import children, read_proc
from harness.process.sandbox import processes
from harness.process.sandbox.processes import Stat, number_in
from harness.process.sandbox.scratch import Scratch
from harness.process.sandbox.seccomp import as_int

# Holds a solution to the limit of its scratch folder at the moments when its files are at their largest.
#
# Files shrink only when they are truncated, or removed and closed. So the folder is measured just before, and a file that
# has lost its name is kept here until the program has closed it.

# Measuring takes a look at every file, so it waits until this much is about to go.
_BYTES_BETWEEN_LOOKS, _FILES_BETWEEN_LOOKS = MB, 100


class DiskUsage:
    """One run's files."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._nameless: list[
            int
        ] = []  # handles of the files that are open, and have no name
        self._gone_bytes = self._gone_files = 0  # since the folder was last measured
        self.has_overflowed = False

    def before_opening(self, path: bytes, truncates: bool) -> None:
        """For writing. What the program has closed must not be added to what it writes from now on."""
        for handle in [
            handle for handle in self._nameless if not _is_open_elsewhere(handle)
        ]:
            self._before_loss(os.fstat(handle).st_size)
            self._nameless.remove(handle)
            os.close(handle)
        if truncates:
            self.before_shrinking(path)

    def before_shrinking(self, path: bytes) -> None:
        with suppress(FileNotFoundError):
            self._before_loss(os.stat(path).st_size)

    def hold_nameless(self, descriptor: int) -> None:
        self._hold(os.open(f"/proc/self/fd/{descriptor}", os.O_PATH))

    @contextmanager
    def removing(self, path: bytes) -> Iterator[None]:
        """For a block that may take away this name."""
        if not os.path.lexists(path):
            yield
            return
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            self._before_loss(os.fstat(handle).st_size)
            yield
            status = os.fstat(handle)
            if (
                stat.S_ISREG(status.st_mode)
                and status.st_nlink == 0
                and _is_open_elsewhere(handle)
            ):
                self._hold(os.dup(handle))
        finally:
            os.close(handle)

    def finish(self) -> None:
        """After the run. Its named files are measured then in any case."""
        if self._nameless:
            self._measure()
        while self._nameless:
            os.close(self._nameless.pop())

    def _hold(self, handle: int) -> None:
        self._nameless.append(handle)
        if len(self._nameless) > MAX_DELETED_FILES:
            self.has_overflowed = True

    def _before_loss(self, size: int) -> None:
        self._gone_bytes += size
        self._gone_files += 1
        if (
            self._gone_bytes >= _BYTES_BETWEEN_LOOKS
            or self._gone_files >= _FILES_BETWEEN_LOOKS
        ):
            self._measure()

    def _measure(self) -> None:
        self._gone_bytes = self._gone_files = 0
        if self._scratch.overfull(
            [os.fstat(handle).st_size for handle in self._nameless]
        ):
            self.has_overflowed = True


def _is_open_elsewhere(handle: int) -> bool:
    """A write lease is granted only to a file's one user. Mappings and descriptors on their way count as users."""
    path = f"/proc/self/fd/{handle}"
    try:
        if not os.access(path, os.R_OK):
            os.chmod(path, 0o600)
        with open(path, "rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError as error:
        # Where the file system has no leases, samples of /proc still find the files that are open.
        return error.errno == errno.EAGAIN
    return False


# Adds up the memory of a solution's processes, in a way that does not depend on how they were scheduled.
#
# A process's life is cut into periods by its own forks and waits. In each period it is charged its peak there, and the
# whole peak of each child that it has not yet waited for: on some schedule, those all come at once. The solution's figure
# is that of its first process's costliest period. Pages that a fork still shares with its parent count once.

_PAGE_KB = os.sysconf("SC_PAGE_SIZE") // 1024
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_SHARED_OBJECT = (
    rb"(?m) (\d+) +/dev/zero \(deleted\)$"  # in /proc/PID/maps, with its inode
)


class _Period(NamedTuple):
    own_kb: int
    children: tuple["_ProcessRecord", ...]


class _ProcessRecord:
    """What has been noted of one process."""

    def __init__(self, inherited_kb: int) -> None:
        self.inherited_kb = inherited_kb
        self.anonymous_kb = (
            0  # at the end of its last period, which is what a child inherits
        )
        self.highest_kb = 0  # the kernel's high-water mark then
        self.cpu_ticks = 0
        self.periods: list[_Period] = []
        self.total_kb = 0


class MemoryUsage:
    """One run's processes."""

    def __init__(self, launcher: int) -> None:
        self._launcher = launcher
        self._records: dict[
            tuple[int, int], _ProcessRecord
        ] = {}  # by pid and start time, parents first
        self._mapped_kb = 0  # of all shared mappings so far
        self._object_sizes_kb: list[
            int
        ] = []  # of those that no file backs, the largest first
        self._objects_kb = 0  # the most that those have taken at once

    def end_period(self, pid: int) -> None:
        """For a process that is about to fork, wait, exit or be killed."""
        stat, status = processes.read_stat(pid), read_proc(f"{pid}/status")
        if stat is None or not number_in(status, b"VmRSS"):
            return
        record = self._record_of(pid, stat)
        unreaped = []
        for child in children(pid, processes.threads_of(pid, stat)):
            child_stat = processes.read_stat(child)
            if child_stat:
                unreaped.append(self._record_of(child, child_stat))
        record.periods.append(
            _Period(self._own_kb(pid, record, stat, status), tuple(unreaped))
        )
        record.anonymous_kb = number_in(status, b"RssAnon")
        record.highest_kb = number_in(status, b"VmHWM")
        record.cpu_ticks = stat.own_ticks

    def note_shared_mapping(self, size: int, is_anonymous: bool) -> None:
        """Memory that no file backs can be kept while no process has it resident. So all of it counts."""
        size_kb = size // 1024
        self._mapped_kb += size_kb
        if not is_anonymous:
            return
        alive = set()
        for pid, _ in processes.descendants(self._launcher):
            alive.update(re.findall(_SHARED_OBJECT, read_proc(f"{pid}/maps")))
        self._objects_kb = max(
            self._objects_kb, size_kb + sum(self._object_sizes_kb[: len(alive)])
        )
        self._object_sizes_kb = sorted([*self._object_sizes_kb, size_kb], reverse=True)

    def peak_mb(self) -> float:
        records = list(self._records.values())
        for record in reversed(records):
            for period in record.periods:
                period_kb = period.own_kb + sum(
                    child.total_kb for child in period.children
                )
                record.total_kb = max(record.total_kb, period_kb)
        processes_kb = max((record.total_kb for record in records), default=0)
        return (processes_kb + self._objects_kb) / 1024

    def cpu_s(self) -> float:
        """It includes the processes that nobody waited for, which the kernel's figure does not."""
        return (
            sum(record.cpu_ticks for record in self._records.values())
            / _TICKS_PER_SECOND
        )

    def _record_of(self, pid: int, stat: Stat) -> _ProcessRecord:
        key = pid, stat.start_time
        if key not in self._records:
            parent_stat = processes.read_stat(stat.parent)
            parent = (
                self._records.get((stat.parent, parent_stat.start_time))
                if parent_stat
                else None
            )
            self._records[key] = _ProcessRecord(
                inherited_kb=parent.anonymous_kb if parent else 0
            )
        return self._records[key]

    def _own_kb(
        self, pid: int, record: _ProcessRecord, stat: Stat, status: bytes
    ) -> int:
        """Its peak in the period that ends now."""
        peak_kb = number_in(status, b"RssAnon")
        highest_kb = number_in(status, b"VmHWM")
        if (
            highest_kb != record.highest_kb
        ):  # it has had more in this period than it has now, and not by a mapping
            peak_kb += max(
                0, highest_kb - number_in(status, b"VmRSS") - self._mapped_kb
            )
        if record is next(
            iter(self._records.values())
        ):  # libraries are shared, and so are counted once
            return peak_kb + number_in(status, b"RssFile")
        if not stat.is_fork:
            return peak_kb
        # A page that it has written to is a copy. So is one that the parent has let go of, but that took no fault.
        private_kb = number_in(read_proc(f"{pid}/smaps_rollup"), b"Private_Dirty")
        copied_kb = min(private_kb, stat.page_faults * _PAGE_KB, peak_kb)
        return max(peak_kb - record.inherited_kb, copied_kb)


_MAP_ANONYMOUS = 0x20


class CountedUsage(NamedTuple):
    """What the supervisor saw of one run. The kernel's figures may be higher."""

    stop: StopReason | None = None
    memory_mb: float = 0
    cpu_s: float = 0


class RunLimiter:
    """Each method is called just before the system call that it is named after."""

    def __init__(self, launcher: int, scratch: Scratch) -> None:
        self._launcher = launcher
        self._memory: MemoryUsage | None = (
            None  # for one plain process, the kernel's own figure is enough
        )
        self.disk = DiskUsage(scratch)
        self._has_too_many_tasks = False
        # At most this many are alive. They are counted only when that might pass a limit.
        self._process_count = self._thread_count = 1

    @property
    def passed_limit(self) -> StopReason | None:
        if self._has_too_many_tasks:
            return StopReason.PROCESSES
        return StopReason.SCRATCH if self.disk.has_overflowed else None

    def before_clone(self, thread: int, makes_thread: bool) -> None:
        if self._process_count >= MAX_PROCESSES or self._thread_count >= MAX_THREADS:
            self._count_tasks()
        self._thread_count += 1
        if not makes_thread:
            self._process_count += 1
            self._measured().end_period(processes.process_of(thread))
        if self._process_count > MAX_PROCESSES or self._thread_count > MAX_THREADS:
            self._has_too_many_tasks = True

    def before_wait_or_signal(self, thread: int) -> None:
        """`thread` is the one that waits, or that is to get the signal."""
        if self._memory:
            self._memory.end_period(processes.process_of(thread))

    def before_signal_to_group(self) -> None:
        if self._memory:
            for pid, _ in processes.descendants(self._launcher):
                self._memory.end_period(pid)

    def before_shared_mapping(
        self, thread: int, size: int, flags: int, descriptor: int
    ) -> None:
        is_anonymous = bool(flags & _MAP_ANONYMOUS)
        if not is_anonymous:
            is_anonymous = (
                os.readlink(f"/proc/{thread}/fd/{as_int(descriptor)}") == "/dev/zero"
            )
        self._measured().note_shared_mapping(max(0, size), is_anonymous)

    def before_exit(self, thread: int, measure_anyway: bool) -> None:
        if measure_anyway:
            self._measured()
        if self._memory is None:
            return
        stat = processes.read_stat(thread)
        if stat and stat.parent == self._launcher:  # all others may be killed next
            self.before_signal_to_group()
        else:
            self.before_wait_or_signal(thread)

    def finish(self) -> CountedUsage:
        self.disk.finish()
        if self._memory is None:
            return CountedUsage(self.passed_limit)
        return CountedUsage(
            self.passed_limit, self._memory.peak_mb(), self._memory.cpu_s()
        )

    def _measured(self) -> MemoryUsage:
        if self._memory is None:
            self._memory = MemoryUsage(self._launcher)
        return self._memory

    def _count_tasks(self) -> None:
        """A child counts until its parent has waited for it, so it does not matter how soon it ends."""
        self._process_count = self._thread_count = 0
        for _, stat in processes.descendants(self._launcher):
            is_dead_orphan = (
                stat.state == b"Z"
                and stat.parent == self._launcher
                and stat.thread_count == 1
            )
            if not is_dead_orphan:
                self._process_count += 1
                self._thread_count += stat.thread_count
