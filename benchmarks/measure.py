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

from benchmarks.contenders import TimedCommand
from harness.process.launcher.descendants import adopt_orphans

# A command that has run for this long in all takes no more rounds.
_ENOUGH_S = 4


def run_and_read(command: TimedCommand, env: Mapping[str, str]) -> tuple[float, str]:
    """Returns the command's wall time and output, and exits if its result is wrong.

    It also waits for what the command has left running, but does not count that time.
    """
    adopt_orphans()
    if command.before:
        command.before()
    with (
        open(command.stdin, "rb") as stdin,
        tempfile.TemporaryFile("w+", errors="replace") as log,
    ):
        started = time.perf_counter()
        status = subprocess.call(
            command.argv, cwd=command.cwd, env=env, stdin=stdin, stdout=log, stderr=log
        )
        seconds = time.perf_counter() - started
        log.seek(0)
        printed = log.read()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if status != command.status or not re.search(command.accepted, printed):
        name = " ".join(command.argv[:6])
        sys.exit(f"{name} gave a wrong result (status {status}):\n{printed[-2000:]}")
    return seconds, printed


def run_once(command: TimedCommand, env: Mapping[str, str]) -> float:
    """Returns the command's wall time, and exits if its result is wrong."""
    return run_and_read(command, env)[0]


def time_in_turns(
    commands: Mapping[str, TimedCommand],
    env: Mapping[str, str],
    rounds: int,
    warm_up: bool = True,
) -> dict[str, list[float]]:
    """Returns each command's times. A slow command takes fewer rounds.

    The commands take turns, so that a busy spell hits them alike.
    """
    if warm_up:
        for command in commands.values():
            run_once(command, env)
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            if sum(times[name]) < _ENOUGH_S:
                times[name].append(run_once(command, env))
    return times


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
