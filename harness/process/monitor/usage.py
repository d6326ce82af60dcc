"""Samples the CPU time and memory of everything that a launcher has started."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from harness.files import MB
from harness.process.launcher import kernel
from harness.process.launcher.descendants import list_proc, read_proc
from harness.process.sandbox import processes
from harness.process.sandbox.processes import PAGE_BYTES, TICKS_PER_SECOND, ProcessStat
from harness.records import NamedTuple

_IS_GVISOR = kernel.is_gvisor()
# Below the limit, memory is measured closely only once it may have grown this much.
_GROWTH_WORTH_MEASURING = 1.05
_SMAPS_ENTRY = rb"(?ms)^([0-9a-f]+)-([0-9a-f]+) .*?^Rss: +(\d+).*?^Anonymous: +(\d+)"


class Process(NamedTuple):
    """A process that was alive at the last sample."""

    pid: int
    threads: list[str]


class UsageMeter:
    """What the samples of one run have shown, which is never more than it has used."""

    def __init__(self, limit_mb: float) -> None:
        self._limit_mb = limit_mb
        self._own_ticks: dict[tuple[int, int], int] = {}  # by pid and start time
        self._last_total_mb = 0.0
        self.processes: list[Process] = []
        self.running = False  # some thread was running, or waiting for a core
        self.cpu_s = 0.0
        self.peak_mb = 0.0
        # Only under gVisor:
        self.may_have_exceeded_limit = False
        self.overcount_mb = 0.0  # by which the kernel's own figure is too high

    def sample(self, launcher: int) -> None:
        """Looks at each descendant of the launcher once."""
        self.processes = []
        self.running = False
        ticks = 0
        living: dict[int, ProcessStat] = {}
        # Parents come first, so a child that is reaped meanwhile may be missed once,
        # but is never counted twice.
        for pid, process in processes.descendants(launcher):
            self._own_ticks[pid, process.start_time] = process.own_ticks
            ticks += process.own_ticks + process.reaped_ticks
            threads = processes.threads_of(pid, process)
            if process.state == b"Z" and len(threads) <= 1:
                continue
            living[pid] = process
            self.processes.append(Process(pid, threads))
            if not self.running:
                self.running = _is_running(pid, process, threads)
        # Children that nobody waits for appear in no parent's figures.
        ticks = max(ticks, sum(self._own_ticks.values()))
        self.cpu_s = max(self.cpu_s, ticks / TICKS_PER_SECOND)
        self._sample_memory(living)

    def deleted_file_sizes(self) -> list[int]:
        """The sizes of the deleted files that it holds open, apart from its input."""
        sizes = {}
        for process in self.processes:
            for descriptor in list_proc(f"{process.pid}/fd"):
                status = _stat_if_deleted(f"/proc/{process.pid}/fd/{descriptor}")
                if status:
                    sizes[status.st_dev, status.st_ino] = status.st_size
        return list(sizes.values())

    def _sample_memory(self, living: dict[int, ProcessStat]) -> None:
        resident_mb = [
            process.resident_pages * PAGE_BYTES / MB for process in living.values()
        ]
        # For an exact total the kernel walks every page, which can cost as much as the
        # compiler that is being watched.
        threshold_mb = min(self._limit_mb, self.peak_mb * _GROWTH_WORTH_MEASURING)
        total_mb = 0.0
        if sum(resident_mb) > threshold_mb:
            if _IS_GVISOR:
                total_mb = self._total_in_gvisor(living)
            else:
                self.peak_mb = max(self.peak_mb, *resident_mb)
                if len(living) > 1:
                    total_mb = sum(map(_proportional_mb, living))
        # A total counts only if it lasts, since between vfork and exec a child shows
        # its parent's memory.
        self.peak_mb = max(self.peak_mb, min(total_mb, self._last_total_mb))
        self._last_total_mb = total_mb

    def _total_in_gvisor(self, living: dict[int, ProcessStat]) -> float:
        estimate = _estimate_memory(living)
        self.overcount_mb = max(self.overcount_mb, estimate.mapped_files_mb)
        has_lasted = self._last_total_mb > 0
        if has_lasted and len(living) > 1 and estimate.at_most_mb > self._limit_mb:
            self.may_have_exceeded_limit = True
        return estimate.at_least_mb


def _is_running(pid: int, process: ProcessStat, threads: list[str]) -> bool:
    if process.state == b"R":
        return True
    if len(threads) <= 1:
        return False
    stats = (processes.read_stat(f"{pid}/task/{thread}") for thread in threads)
    return any(stat and stat.state == b"R" for stat in stats)


def _proportional_mb(pid: int) -> float:
    """Resident memory, with each shared page divided among those that share it."""
    return processes.number_in(read_proc(f"{pid}/smaps_rollup"), b"Pss") / 1024


def _stat_if_deleted(link: str) -> os.stat_result | None:
    with suppress(OSError):  # it has been closed meanwhile
        target = os.readlink(link)
        if target.endswith(" (deleted)") and not target.startswith("/memfd:"):
            status = os.stat(link)
            if status.st_nlink == 0 or _IS_GVISOR:  # or else that is just its name
                return status
    return None


class _Mapping(NamedTuple):
    start: int
    end: int
    resident_kb: int
    anonymous_kb: int


class _MemoryEstimate(NamedTuple):
    """Bounds on what some processes use together."""

    at_least_mb: float
    at_most_mb: float
    mapped_files_mb: float  # the most that the figure of one process holds of files


def _estimate_memory(living: Mapping[int, ProcessStat]) -> _MemoryEstimate:
    """Estimates memory under gVisor, whose /proc does not show what is shared.

    It counts a mapped file whole, and a shared page once for each process. Pages at the
    same address in a parent and in its fork may or may not be the same pages.
    """
    mappings_by_pid = {pid: _mappings_of(pid) for pid in living}
    at_least_kb = 0
    at_most_kb = 0
    mapped_files_kb = 0
    for pid, mappings in mappings_by_pid.items():
        parent_mappings = mappings_by_pid.get(living[pid].parent, [])
        files_kb = 0
        for mapping in mappings:
            files_kb += mapping.resident_kb - mapping.anonymous_kb
            if mapping.anonymous_kb:
                maybe_shared_kb = _overlap_kb(mapping, parent_mappings)
                at_least_kb += max(0, mapping.anonymous_kb - maybe_shared_kb)
                at_most_kb += mapping.anonymous_kb
        mapped_files_kb = max(mapped_files_kb, files_kb)
    return _MemoryEstimate(
        at_least_kb / 1024, at_most_kb / 1024, mapped_files_kb / 1024
    )


def _mappings_of(pid: int) -> list[_Mapping]:
    entries = re.findall(_SMAPS_ENTRY, read_proc(f"{pid}/smaps"))
    return [
        _Mapping(int(start, 16), int(end, 16), int(resident), int(anonymous))
        for start, end, resident, anonymous in entries
    ]


def _overlap_kb(mapping: _Mapping, others: list[_Mapping]) -> int:
    total_kb = 0
    for other in others:
        common_bytes = min(mapping.end, other.end) - max(mapping.start, other.start)
        if common_bytes > 0:
            total_kb += min(common_bytes // 1024, other.anonymous_kb)
    return total_kb
