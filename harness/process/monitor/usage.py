"""Samples the CPU time and memory of everything that a launcher has started."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from harness.files import MB
from harness.process.launcher import kernel
from harness.process.launcher.descendants import list_proc, read_proc
from harness.process.sandbox import processes
from harness.process.sandbox.processes import Stat

# Estimates memory under gVisor, whose /proc counts a mapped file whole, and a shared page once for each process.

_MAPPING = re.compile(
    rb"(?ms)^([0-9a-f]+)-([0-9a-f]+) .*?^Rss: +(\d+).*?^Anonymous: +(\d+)"
)


class _Mapping(NamedTuple):
    start: int
    end: int
    resident_kb: int
    anonymous_kb: int


class MemoryRange(NamedTuple):
    """What some processes use together. The truth lies between the first two."""

    least_mb: float
    most_mb: float
    files_mb: float  # the most that the figures of one of them hold of mapped files


def memory_range(parents: Mapping[int, int]) -> MemoryRange:
    """Of the processes that are the keys. Pages at the same address in a parent and its fork may be the same pages."""
    mappings = {pid: _mappings_of(pid) for pid in parents}
    least_kb = most_kb = files_kb = 0
    for pid, own in mappings.items():
        files_kb = max(
            files_kb, sum(mapping.resident_kb - mapping.anonymous_kb for mapping in own)
        )
        for mapping in own:
            most_kb += mapping.anonymous_kb
            least_kb += max(
                0,
                mapping.anonymous_kb
                - _overlap_kb(mapping, mappings.get(parents[pid], [])),
            )
    return MemoryRange(least_kb / 1024, most_kb / 1024, files_kb / 1024)


def _mappings_of(pid: int) -> list[_Mapping]:
    found = _MAPPING.findall(read_proc(f"{pid}/smaps"))
    return [
        _Mapping(int(start, 16), int(end, 16), int(rss), int(anonymous))
        for start, end, rss, anonymous in found
    ]


def _overlap_kb(mapping: _Mapping, others: list[_Mapping]) -> int:
    total = 0
    for other in others if mapping.anonymous_kb else ():
        common_bytes = min(mapping.end, other.end) - max(mapping.start, other.start)
        if common_bytes > 0:
            total += min(common_bytes // 1024, other.anonymous_kb)
    return total


_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")
_IS_GVISOR = kernel.is_gvisor()
_MARGIN = 1.05  # of a peak that is under the limit


class Process(NamedTuple):
    pid: int
    threads: list[str]


class UsageMeter:
    """What the samples of one run have shown. It never shows more than the program has used."""

    def __init__(self, limit_mb: float) -> None:
        self._limit_mb = limit_mb
        self._own_ticks: dict[tuple[int, int], int] = {}
        self._last_total_mb = 0.0
        self.processes: list[Process] = []
        self.running = False
        self.cpu_s = 0.0
        self.peak_mb = 0.0
        # Only under gVisor:
        self.may_have_passed_limit = False
        self.overcount_mb = 0.0  # by which the kernel's own figure is too high

    def sample(self, launcher: int) -> None:
        self.processes, self.running = [], False
        ticks = 0
        living: dict[int, Stat] = {}
        # Parents come first, so a child that is reaped meanwhile is missed once and never counted twice.
        for pid, process in processes.descendants(launcher):
            self._own_ticks[pid, process.start_time] = process.own_ticks
            ticks += process.own_ticks + process.reaped_ticks
            threads = processes.threads_of(pid, process)
            if process.state == b"Z" and len(threads) <= 1:
                continue
            living[pid] = process
            self.processes.append(Process(pid, threads))
            self.running = (
                self.running
                or process.state == b"R"
                or _has_running_thread(pid, threads)
            )
        # Children that nobody waits for appear in no parent's figures.
        self.cpu_s = max(
            self.cpu_s, max(ticks, sum(self._own_ticks.values())) / _TICKS_PER_SECOND
        )
        self._sample_memory(living)

    def _sample_memory(self, living: dict[int, Stat]) -> None:
        resident_mb = [
            process.resident_pages * _PAGE / MB for process in living.values()
        ]
        # The kernel walks every page for a share, which can cost as much as the compiler that is being watched.
        may_matter = sum(resident_mb) > min(self._limit_mb, self.peak_mb * _MARGIN)
        total_mb = 0.0
        if _IS_GVISOR and may_matter:
            total_mb = self._total_in_gvisor(living)
        elif may_matter:
            self.peak_mb = max(self.peak_mb, *resident_mb)
            total_mb = sum(map(_share_mb, living)) if len(living) > 1 else 0.0
        # A total counts only if it lasts: between vfork and exec, a child shows its parent's memory.
        self.peak_mb = max(self.peak_mb, min(total_mb, self._last_total_mb))
        self._last_total_mb = total_mb

    def _total_in_gvisor(self, living: dict[int, Stat]) -> float:
        found = memory_range({pid: process.parent for pid, process in living.items()})
        self.overcount_mb = max(self.overcount_mb, found.files_mb)
        if self._last_total_mb and len(living) > 1 and found.most_mb > self._limit_mb:
            self.may_have_passed_limit = True
        return found.least_mb

    def deleted_file_sizes(self) -> list[int]:
        """Of the files that it holds open, and that have no name. Its input is one too, and does not count."""
        sizes = {}
        for process in self.processes:
            for descriptor in list_proc(f"{process.pid}/fd"):
                link = f"/proc/{process.pid}/fd/{descriptor}"
                with suppress(OSError):  # it has been closed meanwhile
                    target = os.readlink(link)
                    if target.endswith(" (deleted)") and not target.startswith(
                        "/memfd:"
                    ):
                        status = os.stat(link)
                        if (
                            status.st_nlink == 0 or _IS_GVISOR
                        ):  # otherwise that is only its name
                            sizes[status.st_dev, status.st_ino] = status.st_size
        return list(sizes.values())


def _has_running_thread(pid: int, threads: list[str]) -> bool:
    if len(threads) <= 1:
        return False
    stats = (processes.read_stat(f"{pid}/task/{thread}") for thread in threads)
    return any(thread and thread.state == b"R" for thread in stats)


def _share_mb(pid: int) -> float:
    """Resident memory, with each shared page divided among the processes that share it."""
    return processes.number_in(read_proc(f"{pid}/smaps_rollup"), b"Pss") / 1024
