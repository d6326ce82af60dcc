"""Which cores a worker and its programs run on.

Processes that take turns hand over much faster on one core than across several. So the programs of a dialogue always
have one core, and any other program always has all. A program can count its cores, so nothing else may decide this.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from harness.process.launcher import kernel


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def available_cores() -> int:
    return len(usable_cores()) or os.cpu_count() or 1


def current_core() -> int | None:
    return kernel.libc.sched_getcpu() if usable_cores() else None


def start_away_from(core: int | None, start: Callable[[], int]) -> None:
    """`start` returns the pid of a new process. That begins on another core, and is then free to move."""
    every, threads = usable_cores(), [0]
    _move(threads, [each for each in every if each != core] or every)
    try:
        threads.append(start())
    finally:
        _move(threads, every)


def _move(threads: Iterable[int], cores: list[int]) -> None:
    for thread in threads if cores else ():
        with suppress(OSError):
            os.sched_setaffinity(thread, cores)


class Cores:
    def __init__(self, worker_index: int) -> None:
        self._all = self.current = usable_cores()
        # Offset by the judge's pid, so that two judges do not both start from the first core.
        self._own = [self._all[(os.getppid() + worker_index) % len(self._all)]] if self._all else []

    def share_one(self, sharing: bool) -> None:
        """Moves this worker. The programs that it starts afterwards follow `current`."""
        wanted = self._own if sharing else self._all
        if wanted != self.current:
            self.current = wanted
            _move([0], wanted)
