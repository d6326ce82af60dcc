"""Times `judge batch` through Dask beside a local one, and what a job costs each part: python -m benchmarks.cluster"""

import json
import os
import shutil
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil  # type: ignore[import-untyped]

from benchmarks import contenders
from benchmarks.bulk import CASES, fresh_batch, timed, write_jobs

WORK = Path(__file__).parent.parent / ".bench/cluster"
WORKERS = 2
_LOOPBACK = (
    "--host",
    "127.0.0.1",
    "--no-dashboard",
    "--dashboard-address",
    "127.0.0.1:0",
)
_START_S = 300
_IDLE_S = 15


class Cluster(NamedTuple):
    address: str
    scheduler: psutil.Process
    workers: list[psutil.Process]


class Cost(NamedTuple):
    """Seconds. All but the first are of CPU time."""

    wall: float
    client: float  # with all that it started
    scheduler: float = 0
    hosts: float = 0  # the Dask workers' own processes
    programs: float = 0  # all that those started

    @property
    def cpu(self) -> float:
        return sum(self[1:])

    def less(self, other: "Cost") -> "Cost":
        return Cost(*(own - theirs for own, theirs in zip(self, other, strict=True)))

    def times(self, factor: float) -> "Cost":
        return Cost(*(factor * each for each in self))


@contextmanager
def started_cluster(env: Mapping[str, str]) -> Iterator[Cluster]:
    """A scheduler, and workers of one thread that each have an empty cache of their own."""
    shutil.rmtree(home := WORK / "dask", ignore_errors=True)
    home.mkdir()
    with ExitStack() as stack:

        def start(name: str, ready: str, role: str, *words: str) -> psutil.Process:
            with open(path := home / f"{name}.log", "wb") as log:
                argv = [
                    sys.executable,
                    "-m",
                    f"distributed.cli.dask_{role}",
                    *_LOOPBACK,
                    *words,
                ]
                process = subprocess.Popen(
                    argv,
                    env={**env, "JUDGE_CACHE": str(home / name)},
                    stdout=log,
                    stderr=log,
                )
            stack.callback(_end, process)
            deadline = time.monotonic() + _START_S
            while ready not in path.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"the {role} did not start:\n{path.read_text()}")
                time.sleep(0.1)
            return psutil.Process(process.pid)

        card = home / "scheduler.json"
        scheduler = start(
            "scheduler",
            "Scheduler at",
            "scheduler",
            "--port",
            "0",
            "--scheduler-file",
            str(card),
        )
        words = ("--scheduler-file", str(card), "--nthreads", "1", "--no-nanny")
        workers = [
            start(f"worker{number}", "Registered to", "worker", *words)
            for number in range(WORKERS)
        ]
        yield Cluster(json.loads(card.read_text())["address"], scheduler, workers)


def _end(process: subprocess.Popen[bytes]) -> None:
    """Its helpers end with it."""
    helpers = psutil.Process(process.pid).children() if process.poll() is None else []
    process.kill()
    process.wait()
    psutil.wait_procs(helpers, timeout=10)


def spent_by(cluster: Cluster) -> Cost:
    """So far. Its wall time is the clock's reading."""
    below = (
        each for worker in cluster.workers for each in worker.children(recursive=True)
    )
    reaped = sum(sum(worker.cpu_times()[2:4]) for worker in cluster.workers)
    return Cost(
        wall=time.monotonic(),
        client=0,
        scheduler=sum(cluster.scheduler.cpu_times()[:2]),
        hosts=sum(sum(worker.cpu_times()[:2]) for worker in cluster.workers),
        programs=reaped + sum(sum(each.cpu_times()[:4]) for each in below),
    )


def batch(jobs: Path, count: int, env: Mapping[str, str], *options: str) -> Cost:
    call = fresh_batch(jobs, count, env)
    with ProcessPoolExecutor(
        1
    ) as apart:  # timing waits for every child, and here a cluster may be one
        return Cost(
            *apart.submit(
                timed, call._replace(argv=[*call.argv, *options]), env
            ).result()
        )


def through_dask(jobs: Path, count: int, env: Mapping[str, str]) -> Cost:
    with started_cluster(env) as cluster:
        before, own = (
            spent_by(cluster),
            batch(jobs, count, env, "--cluster", cluster.address),
        )
        return spent_by(cluster).less(before)._replace(wall=own.wall, client=own.client)


def when_idle(env: Mapping[str, str]) -> Cost:
    """For one second."""
    with started_cluster(env) as cluster:
        before = spent_by(cluster)
        time.sleep(_IDLE_S)
        return spent_by(cluster).less(before).times(1 / _IDLE_S)


def rate(count: int, rounds: int, env: Mapping[str, str]) -> Cost:
    """Returns the cost with Dask's own processes."""
    print(
        f"{count} distinct Python solutions on {CASES} cases each, two at a time",
        flush=True,
    )
    jobs = write_jobs(WORK / "rate", count)
    turns = [
        (
            batch(jobs, count, env),
            through_dask(jobs, count, env),
            batch(jobs, count, env, "--cluster", "local"),
        )
        for _ in range(rounds)
    ]
    here, there, within = (
        Cost(*map(median, zip(*each, strict=True))) for each in zip(*turns, strict=True)
    )
    print(f"  no cluster      {here.wall:8.2f} s, {here.cpu:8.2f} s of CPU")
    for name, cost in ((f"{WORKERS} Dask workers", there), ("--cluster local", within)):
        print(f"  {name:16}{cost.wall:8.2f} s, {cost.cpu:8.2f} s of CPU")
        print(
            f"  => {here.wall / cost.wall:.2f} of the local rate (reach: 0.7), {here.cpu / cost.cpu:.2f} by CPU time"
        )
    return there


def cost_of_a_job(whole: Cost, count: int, env: Mapping[str, str]) -> None:
    """Less what a command costs however few its jobs, and what Dask uses with none."""
    first, idle = (
        through_dask(write_jobs(WORK / "first", WORKERS), WORKERS, env),
        when_idle(env),
    )
    rest = whole.less(first)
    each = rest.less(idle.times(rest.wall)).times(1 / (count - WORKERS))
    print(
        f"The first {WORKERS} jobs take {first.cpu:.2f} s of CPU, and the idle cluster {idle.cpu:.1%} of a core"
    )
    print("CPU time for each further job", flush=True)
    for name, seconds in zip(
        ("client", "scheduler", "Dask worker", "build and cases"), each[1:], strict=True
    ):
        print(f"  {name:16}{1000 * seconds:8.1f} ms")
    for name, seconds in (("scheduler", each.scheduler), ("client", each.client)):
        cores = (each.hosts + each.programs) / seconds
        print(
            f"  => one {name} has time for {1 / seconds:.0f} jobs a second, which keep {cores:.0f} cores busy"
        )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000, help="how many")
    parser.add_argument(
        "--rounds", type=int, default=1, help="each figure is the median of this many"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 10 * WORKERS:
        parser.error(
            f"it takes at least {10 * WORKERS} jobs to tell their cost from that of starting"
        )
    shutil.rmtree(WORK, ignore_errors=True)
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    env = contenders.environment(WORK)
    cost_of_a_job(rate(arguments.jobs, arguments.rounds, env), arguments.jobs, env)


if __name__ == "__main__":
    main()
