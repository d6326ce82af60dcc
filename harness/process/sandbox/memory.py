"""Adds up the memory of a solution's processes, in a way that does not depend on how they were scheduled.

A process's life is cut into periods by its own forks and waits. In each period it is charged its peak there, and the
whole peak of each child that it has not yet waited for: on some schedule, those all come at once. The solution's figure
is that of its first process's costliest period. Pages that a fork still shares with its parent count once.
"""

import os
import re
from typing import NamedTuple

from harness.process.launcher.family import children, read_proc
from harness.process.sandbox import processes
from harness.process.sandbox.processes import Stat, number_in

_PAGE_KB = os.sysconf("SC_PAGE_SIZE") // 1024
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_SHARED_OBJECT = rb"(?m) (\d+) +/dev/zero \(deleted\)$"  # in /proc/PID/maps, with its inode


class _Period(NamedTuple):
    own_kb: int
    children: tuple["_ProcessRecord", ...]


class _ProcessRecord:
    """What has been noted of one process."""

    def __init__(self, inherited_kb: int) -> None:
        self.inherited_kb = inherited_kb
        self.anonymous_kb = 0  # at the end of its last period, which is what a child inherits
        self.highest_kb = 0  # the kernel's high-water mark then
        self.cpu_ticks = 0
        self.periods: list[_Period] = []
        self.total_kb = 0


class MemoryUsage:
    """One run's processes."""

    def __init__(self, launcher: int) -> None:
        self._launcher = launcher
        self._records: dict[tuple[int, int], _ProcessRecord] = {}  # by pid and start time, parents first
        self._mapped_kb = 0  # of all shared mappings so far
        self._object_sizes_kb: list[int] = []  # of those that no file backs, the largest first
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
        record.periods.append(_Period(self._own_kb(pid, record, stat, status), tuple(unreaped)))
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
        self._objects_kb = max(self._objects_kb, size_kb + sum(self._object_sizes_kb[: len(alive)]))
        self._object_sizes_kb = sorted([*self._object_sizes_kb, size_kb], reverse=True)

    def peak_mb(self) -> float:
        records = list(self._records.values())
        for record in reversed(records):
            for period in record.periods:
                period_kb = period.own_kb + sum(child.total_kb for child in period.children)
                record.total_kb = max(record.total_kb, period_kb)
        processes_kb = max((record.total_kb for record in records), default=0)
        return (processes_kb + self._objects_kb) / 1024

    def cpu_s(self) -> float:
        """It includes the processes that nobody waited for, which the kernel's figure does not."""
        return sum(record.cpu_ticks for record in self._records.values()) / _TICKS_PER_SECOND

    def _record_of(self, pid: int, stat: Stat) -> _ProcessRecord:
        key = pid, stat.start_time
        if key not in self._records:
            parent_stat = processes.read_stat(stat.parent)
            parent = self._records.get((stat.parent, parent_stat.start_time)) if parent_stat else None
            self._records[key] = _ProcessRecord(inherited_kb=parent.anonymous_kb if parent else 0)
        return self._records[key]

    def _own_kb(self, pid: int, record: _ProcessRecord, stat: Stat, status: bytes) -> int:
        """Its peak in the period that ends now."""
        peak_kb = number_in(status, b"RssAnon")
        highest_kb = number_in(status, b"VmHWM")
        if highest_kb != record.highest_kb:  # it has had more in this period than it has now, and not by a mapping
            peak_kb += max(0, highest_kb - number_in(status, b"VmRSS") - self._mapped_kb)
        if record is next(iter(self._records.values())):  # libraries are shared, and so are counted once
            return peak_kb + number_in(status, b"RssFile")
        if not stat.is_fork:
            return peak_kb
        # A page that it has written to is a copy. So is one that the parent has let go of, but that took no fault.
        private_kb = number_in(read_proc(f"{pid}/smaps_rollup"), b"Private_Dirty")
        copied_kb = min(private_kb, stat.page_faults * _PAGE_KB, peak_kb)
        return max(peak_kb - record.inherited_kb, copied_kb)
