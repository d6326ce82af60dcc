"""Times whole commands, and watches the judge's own processes."""

import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.contenders import TimedCommand
from harness.process.launcher.descendants import adopt_orphans


def run_once(command: TimedCommand, env: Mapping[str, str]) -> float:
    """Returns the command's wall time, and exits if it did not accept.

    It also waits for what the command has left running, but does not count that time.
    """
    adopt_orphans()
    if command.before:
        command.before()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        started = time.perf_counter()
        status = subprocess.call(
            command.argv,
            cwd=command.cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if status or not re.search(command.accepted, printed):
        name = " ".join(command.argv[:6])
        sys.exit(f"{name} did not accept (status {status}):\n{printed[-2000:]}")
    return seconds


def median_times(
    commands: Mapping[str, TimedCommand], env: Mapping[str, str], rounds: int
) -> dict[str, float]:
    """Returns each command's median time, after a round that warms the caches.

    The commands take turns, so that a busy spell hits them alike.
    """
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            times[name].append(run_once(command, env))
    return {name: median(seconds[1:]) for name, seconds in times.items()}


def children_cpu_s() -> float:
    """Returns the CPU time of all the children that have been waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_usage(command: TimedCommand, env: Mapping[str, str]) -> tuple[float, int]:
    """Returns the most memory, in MB, and descriptors of the judge's own processes."""
    process = subprocess.Popen(
        command.argv, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    memory_mb = 0.0
    descriptors = 0
    while process.poll() is None:
        with suppress(OSError, IndexError):  # a process has ended meanwhile
            pids = _judge_processes(process.pid)
            memory_mb = max(memory_mb, sum(map(_resident_mb, pids)))
            descriptors = max(descriptors, sum(map(_descriptor_count, pids)))
        time.sleep(0.01)
    return memory_mb, descriptors


def _judge_processes(judge: int) -> list[int]:
    """The judge, its workers and their launchers, but not what those start."""
    pids = [judge]
    for worker in _children(judge):
        pids += [worker, *_children(worker)]
    return pids


def _children(pid: int) -> list[int]:
    listed = Path(f"/proc/{pid}/task/{pid}/children").read_text()
    return [int(child) for child in listed.split()]


def _resident_mb(pid: int) -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _descriptor_count(pid: int) -> int:
    folder = f"/proc/{pid}/fd"
    # A confined launcher hides its descriptors from anyone but root.
    if not os.access(folder, os.R_OK):
        return 0
    return len(os.listdir(folder))
