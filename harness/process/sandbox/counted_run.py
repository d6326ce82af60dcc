"""Holds one run of a solution to its limits at the system calls that change what it uses."""

import os
from typing import NamedTuple

from harness.model.facts import Stop
from harness.model.limits import MAX_PROCESSES, MAX_THREADS
from harness.process.sandbox import processes
from harness.process.sandbox.disk import DiskUsage
from harness.process.sandbox.listener import as_int
from harness.process.sandbox.memory import MemoryUsage
from harness.process.sandbox.scratch import Scratch

_MAP_ANONYMOUS = 0x20


class CountedUsage(NamedTuple):
    """What the supervisor saw of one run. The kernel's figures may be higher."""

    stop: Stop | None = None
    memory_mb: float = 0
    cpu_s: float = 0


class CountedRun:
    """Each method is called just before the system call that it is named after."""

    def __init__(self, launcher: int, scratch: Scratch) -> None:
        self._launcher = launcher
        self._memory: MemoryUsage | None = None  # for one plain process, the kernel's own figure is enough
        self.disk = DiskUsage(scratch)
        self._has_too_many_tasks = False
        # At most this many are alive. They are counted only when that might pass a limit.
        self._process_count = self._thread_count = 1

    @property
    def passed_limit(self) -> Stop | None:
        if self._has_too_many_tasks:
            return Stop.PROCESSES
        return Stop.SCRATCH if self.disk.has_overflowed else None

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

    def before_shared_mapping(self, thread: int, size: int, flags: int, descriptor: int) -> None:
        is_anonymous = bool(flags & _MAP_ANONYMOUS)
        if not is_anonymous:
            is_anonymous = os.readlink(f"/proc/{thread}/fd/{as_int(descriptor)}") == "/dev/zero"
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
        return CountedUsage(self.passed_limit, self._memory.peak_mb(), self._memory.cpu_s())

    def _measured(self) -> MemoryUsage:
        if self._memory is None:
            self._memory = MemoryUsage(self._launcher)
        return self._memory

    def _count_tasks(self) -> None:
        """A child counts until its parent has waited for it, so it does not matter how soon it ends."""
        self._process_count = self._thread_count = 0
        for _, stat in processes.descendants(self._launcher):
            is_dead_orphan = stat.state == b"Z" and stat.parent == self._launcher and stat.thread_count == 1
            if not is_dead_orphan:
                self._process_count += 1
                self._thread_count += stat.thread_count
