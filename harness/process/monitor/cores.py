"""Which cores a worker and its programs run on.

Processes that take turns hand over much faster on one core than across several. So the programs of a dialogue always
have one core, and any other program always has all. A program can count its cores, so nothing else may decide this.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache

from harness import files
from harness.process.launcher import kernel
from harness.process.launcher.descendants import read_proc

_CONTROL_GROUPS = "/sys/fs/cgroup"


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


@cache
def available_cores() -> int:
    """How many programs can run at full speed. A container may show more cores than it has time on."""
    cores = len(usable_cores()) or os.cpu_count() or 1
    return max(1, min([cores, *map(int, _cpu_quotas())]))


def worker_count(jobs: int | None) -> int:
    """gVisor counts the wait for a core as CPU time, so there more jobs than cores would cause timeouts."""
    if jobs is None:
        return available_cores()
    return min(jobs, available_cores()) if kernel.is_gvisor() else jobs


def _cpu_quotas() -> Iterator[float]:
    """In cores, of this process's control group and those above it, as `docker run --cpus` sets them."""
    for line in read_proc("self/cgroup").decode(errors="replace").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        names = (
            ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        )
        steps = group.rstrip("/").split("/")
        for depth in range(len(steps)):
            folder = f"{_CONTROL_GROUPS}/{controllers}" + "/".join(steps[: depth + 1])
            with suppress(OSError, ValueError):  # it has no such file, or no limit
                quota, period = map(
                    int,
                    b" ".join(files.read(f"{folder}/{name}") for name in names).split(),
                )
                if quota > 0:
                    yield quota / period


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
        self._own = (
            [self._all[(os.getppid() + worker_index) % len(self._all)]]
            if self._all
            else []
        )

    def share_one(self, sharing: bool) -> None:
        """Moves this worker. The programs that it starts afterwards follow `current`."""
        wanted = self._own if sharing else self._all
        if wanted != self.current:
            self.current = wanted
            _move([0], wanted)
