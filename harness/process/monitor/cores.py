"""Which cores a worker and its programs run on.

Processes that take turns hand over much faster on one core than across several. So the
programs of a dialogue always have one core, and any other program always has all. A
program can count its cores, so nothing else may decide this.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

from harness import files
from harness.process.launcher import kernel
from harness.process.launcher.descendants import read_proc


class Cores:
    """The cores on which one worker runs."""

    def __init__(self, worker_index: int) -> None:
        self._all = usable_cores()
        self._own: list[int] = []
        if self._all:
            # With the judge's pid as an offset, two judges start from different cores.
            position = (os.getppid() + worker_index) % len(self._all)
            self._own = [self._all[position]]
        self.current = self._all  # the programs that it starts get these too

    def use_single_core(self, sharing: bool) -> None:
        """Moves the worker and its next programs to its own core, or back to all."""
        wanted = self._own if sharing else self._all
        if wanted != self.current:
            self.current = wanted
            _set_affinity(0, wanted)


def usable_cores() -> list[int]:
    """The cores that this process may run on; none if the system does not say."""
    if not hasattr(os, "sched_getaffinity"):
        return []
    return sorted(os.sched_getaffinity(0))


@cache
def available_cores() -> int:
    """How many programs can run at full speed."""
    core_count = len(usable_cores()) or os.cpu_count() or 1
    memberships = read_proc("self/cgroup").decode(errors="replace")
    return cores_within_quota(core_count, memberships, "/sys/fs/cgroup")


def cores_within_quota(core_count: int, memberships: str, cgroup_root: str) -> int:
    """Lowers a number of cores to a container's quota, as `docker run --cpus` sets it.

    `memberships` is the text of /proc/PID/cgroup.
    """
    quotas = map(int, _cpu_quotas(memberships, cgroup_root))
    return max(1, min([core_count, *quotas]))


def worker_count(jobs: int | None) -> int:
    """How many workers to run, given the value of --jobs."""
    if jobs is None:
        return available_cores()
    if kernel.is_gvisor():
        # It counts the wait for a core as CPU time, so more would cause timeouts.
        return min(jobs, available_cores())
    return jobs


def current_core() -> int | None:
    """The core that this thread is running on, if the system says."""
    return kernel.libc.sched_getcpu() if usable_cores() else None


def start_away_from(core: int | None, start: Callable[[], int]) -> None:
    """Has a new process begin on any core but this one, and then be free to move.

    `start` starts the process, and returns its pid.
    """
    all_cores = usable_cores()
    other_cores = [other for other in all_cores if other != core]
    _set_affinity(0, other_cores)
    try:
        _set_affinity(start(), all_cores)
    finally:
        _set_affinity(0, all_cores)


def _set_affinity(pid: int, cores: list[int]) -> None:
    if cores:
        with suppress(OSError):
            os.sched_setaffinity(pid, cores)


def _cpu_quotas(memberships: str, cgroup_root: str) -> Iterator[float]:
    """Yields the quota, in cores, of each control group and of those above it."""
    for line in memberships.splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            file_names = ["cpu.max"]  # cgroup v2
        elif "cpu" in controllers.split(","):
            file_names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        folder = f"{cgroup_root}/{controllers}"
        for name in group.rstrip("/").split("/"):
            folder = os.path.join(folder, name)
            with suppress(OSError, ValueError):  # it has no such file, or no limit
                contents = [files.read(f"{folder}/{file}") for file in file_names]
                quota, period = map(int, b" ".join(contents).split())
                if quota > 0:
                    yield quota / period
