"""Times `judge batch` through Dask and locally, and what a job costs each part."""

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
    """A running scheduler and its workers."""

    address: str
    scheduler: psutil.Process
    workers: list[psutil.Process]


class Cost(NamedTuple):
    """The wall time of a run, and the CPU time of each part, in seconds."""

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
        return Cost(*(factor * seconds for seconds in self))


@contextmanager
def started_cluster(env: Mapping[str, str]) -> Iterator[Cluster]:
    """Starts a scheduler, and workers of one thread, each with an empty cache."""
    home = WORK / "dask"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    with ExitStack() as stack:

        def start(name: str, ready: str, role: str, *words: str) -> psutil.Process:
            path = home / f"{name}.log"
            with open(path, "wb") as log:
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
    helpers = []
    if process.poll() is None:
        helpers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    psutil.wait_procs(helpers, timeout=10)


def spent_by(cluster: Cluster) -> Cost:
    """Returns the cluster's CPU time so far, with the clock's reading as wall time."""
    descendants = []
    for worker in cluster.workers:
        descendants += worker.children(recursive=True)
    reaped = sum(sum(worker.cpu_times()[2:4]) for worker in cluster.workers)
    return Cost(
        wall=time.monotonic(),
        client=0,
        scheduler=sum(cluster.scheduler.cpu_times()[:2]),
        hosts=sum(sum(worker.cpu_times()[:2]) for worker in cluster.workers),
        programs=reaped + sum(sum(child.cpu_times()[:4]) for child in descendants),
    )


def batch(jobs: Path, count: int, env: Mapping[str, str], *options: str) -> Cost:
    """Judges the jobs with these options, and returns what the command used."""
    command = fresh_batch(jobs, count, env)
    command = command._replace(argv=[*command.argv, *options])
    # Timing waits for every child, and a cluster may be a child of this process.
    with ProcessPoolExecutor(1) as pool:
        wall_s, cpu_s = pool.submit(timed, command, env).result()
    return Cost(wall=wall_s, client=cpu_s)


def through_dask(jobs: Path, count: int, env: Mapping[str, str]) -> Cost:
    """Judges the jobs on a new cluster, and returns what each part used."""
    with started_cluster(env) as cluster:
        before = spent_by(cluster)
        own = batch(jobs, count, env, "--cluster", cluster.address)
        return spent_by(cluster).less(before)._replace(wall=own.wall, client=own.client)


def when_idle(env: Mapping[str, str]) -> Cost:
    """Returns what an idle cluster uses in one second."""
    with started_cluster(env) as cluster:
        before = spent_by(cluster)
        time.sleep(_IDLE_S)
        return spent_by(cluster).less(before).times(1 / _IDLE_S)


def rate(count: int, rounds: int, env: Mapping[str, str]) -> Cost:
    """Prints the rates with and without Dask, and returns the cost with its workers."""
    print(f"{count} distinct Python solutions on {CASES} cases each", flush=True)
    jobs = write_jobs(WORK / "rate", count)
    local_runs = []
    dask_runs = []
    in_process_runs = []
    for _ in range(rounds):
        local_runs.append(batch(jobs, count, env))
        dask_runs.append(through_dask(jobs, count, env))
        in_process_runs.append(batch(jobs, count, env, "--cluster", "local"))

    local = _median_cost(local_runs)
    print(f"  no cluster      {local.wall:8.2f} s, {local.cpu:8.2f} s of CPU")
    others = {f"{WORKERS} Dask workers": dask_runs, "--cluster local": in_process_runs}
    for name, runs in others.items():
        cost = _median_cost(runs)
        print(f"  {name:16}{cost.wall:8.2f} s, {cost.cpu:8.2f} s of CPU")
        print(f"  => {local.wall / cost.wall:.2f} of the local rate (reach: 0.7)")
        print(f"  => {local.cpu / cost.cpu:.2f} by CPU time")
    return _median_cost(dask_runs)


def _median_cost(runs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*runs, strict=True)))


def cost_of_a_job(whole: Cost, count: int, env: Mapping[str, str]) -> None:
    """Prints what one more job costs, less start-up and what an idle cluster uses."""
    first = through_dask(write_jobs(WORK / "first", WORKERS), WORKERS, env)
    idle = when_idle(env)
    rest = whole.less(first)
    per_job = rest.less(idle.times(rest.wall)).times(1 / (count - WORKERS))
    print(f"The first {WORKERS} jobs take {first.cpu:.2f} s of CPU")
    print(f"The idle cluster takes {idle.cpu:.1%} of a core")
    print("CPU time for each further job", flush=True)
    parts = ("client", "scheduler", "Dask worker", "build and cases")
    for name, seconds in zip(parts, per_job[1:], strict=True):
        print(f"  {name:16}{1000 * seconds:8.1f} ms")
    for name, seconds in (("scheduler", per_job.scheduler), ("client", per_job.client)):
        cores = (per_job.hosts + per_job.programs) / seconds
        print(
            f"  => one {name} has time for {1 / seconds:.0f} jobs a second, "
            f"which keep {cores:.0f} cores busy"
        )


def main() -> None:
    """Measures the rates, and then the cost of a job."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000, help="how many")
    parser.add_argument(
        "--rounds", type=int, default=1, help="each figure is the median of this many"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 10 * WORKERS:
        parser.error(
            f"it takes at least {10 * WORKERS} jobs to tell their cost from start-up"
        )
    shutil.rmtree(WORK, ignore_errors=True)
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    env = contenders.environment(WORK)
    cost_of_a_job(rate(arguments.jobs, arguments.rounds, env), arguments.jobs, env)


if __name__ == "__main__":
    main()
