"""Times whole commands, and watches the judge's own processes."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.contenders import Call
from harness.process.launcher.descendants import adopt_orphans


def run_once(call: Call, env: Mapping[str, str]) -> float:
    """It returns when all that the command has left running has ended too, but does not count that time."""
    adopt_orphans()
    if call.before:
        call.before()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        started = time.perf_counter()
        status = subprocess.call(
            call.argv,
            cwd=call.cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        seconds = time.perf_counter() - started
        log.seek(0)
        said = log.read()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if status or not re.search(call.accepted, said):
        sys.exit(
            f"{' '.join(call.argv[:6])} did not accept (status {status}):\n{said[-2000:]}"
        )
    return seconds


def medians(
    calls: Mapping[str, Call], env: Mapping[str, str], rounds: int
) -> dict[str, float]:
    """The contenders take turns, so that a busy spell hits them alike. The first round only warms caches."""
    times = [
        {name: run_once(call, env) for name, call in calls.items()}
        for _ in range(rounds + 1)
    ]
    return {name: median(each[name] for each in times[1:]) for name in calls}


def footprint(call: Call, env: Mapping[str, str]) -> tuple[float, int]:
    """The peak of the summed resident memory, in MB, and of the open descriptors, of the judge's own processes."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(call.argv, env=env, stdout=quiet, stderr=quiet)
    memory, descriptors = 0.0, 0
    while process.poll() is None:
        with suppress(OSError, IndexError):
            own = _own_processes(process.pid)
            pages = sum(
                int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in own
            )
            memory = max(memory, pages * os.sysconf("SC_PAGE_SIZE") / 2**20)
            # A confined launcher hides its descriptors from anyone but root.
            folders = [
                folder for pid in own if os.access(folder := f"/proc/{pid}/fd", os.R_OK)
            ]
            descriptors = max(
                descriptors, sum(len(os.listdir(folder)) for folder in folders)
            )
        time.sleep(0.01)
    return memory, descriptors


def _own_processes(judge: int) -> list[int]:
    """The judge, its workers and their launchers; what the launchers start is not the judge's."""

    def children(pid: int) -> list[int]:
        return [
            int(child)
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        ]

    workers = children(judge)
    return [
        judge,
        *workers,
        *(launcher for worker in workers for launcher in children(worker)),
    ]
