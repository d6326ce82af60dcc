"""Samples the CPU time and memory of everything that a launcher has started."""

import os
from typing import NamedTuple

from harness.files import MB
from harness.process.launcher.family import children, list_proc, read_proc

_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    threads: list[str]


def stat_fields(path: str) -> list[bytes]:
    """The fields of a stat file from the third on. The name before them may hold anything."""
    return read_proc(path).rpartition(b")")[2].split()


class Meter:
    def __init__(self, launcher: int) -> None:
        self._launcher = launcher
        self._own_ticks: dict[tuple[int, bytes], int] = {}
        self._last_total_mb = 0.0
        self.processes: list[Process] = []
        self.running = False
        self.cpu_s = 0.0
        self.peak_mb = 0.0

    def sample(self) -> None:
        self.processes, self.running = [], False
        ticks = pages = 0
        # Parents come first, so a child that is reaped meanwhile is missed once and never counted twice.
        queue = children(self._launcher)
        for pid in queue:
            if not (fields := stat_fields(f"{pid}/stat")):
                continue
            own = int(fields[11]) + int(fields[12])
            self._own_ticks[pid, fields[19]] = own
            ticks += own + int(fields[13]) + int(fields[14])
            pages = max(pages, int(fields[21]))
            threads = [str(pid)] if fields[17] == b"1" else list_proc(f"{pid}/task")
            if fields[0] == b"Z" and len(threads) <= 1:
                continue
            self.processes.append(Process(pid, threads))
            self.running = self.running or fields[0] == b"R" or self._has_running_thread(pid, threads)
            queue += children(pid, threads)
        # Children that nobody waits for appear in no parent's figures.
        self.cpu_s = max(self.cpu_s, max(ticks, sum(self._own_ticks.values())) / _TICKS_PER_SECOND)
        total_mb = sum(map(_share_mb, self.processes)) if len(self.processes) > 1 else 0.0
        # A total counts only if it lasts: between vfork and exec, a child shows its parent's memory.
        self.peak_mb = max(self.peak_mb, pages * _PAGE / MB, min(total_mb, self._last_total_mb))
        self._last_total_mb = total_mb

    @staticmethod
    def _has_running_thread(pid: int, threads: list[str]) -> bool:
        return len(threads) > 1 and any(stat_fields(f"{pid}/task/{tid}/stat")[:1] == [b"R"] for tid in threads)


def _share_mb(process: Process) -> float:
    """Resident memory, with each shared page divided among the processes that share it."""
    figure = read_proc(f"{process.pid}/smaps_rollup").partition(b"\nPss:")[2].split()
    return int(figure[0]) / 1024 if figure else 0.0
