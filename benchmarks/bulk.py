"""Times `judge batch` beside a bare loop, and watches its memory."""

import json
import os
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

from benchmarks import contenders, workloads
from benchmarks.contenders import JUDGE, TimedCommand
from benchmarks.measure import children_cpu_s, peak_usage, run_once

WORK = Path(__file__).parent.parent / ".bench/bulk"
CASES = 20
# Memory takes many jobs to show, and shell scripts take a tenth of Python's time.
_SHELL = """
languages:
  shell: {extensions: [.sh], build: 'sh -n {main}', run: 'sh {main}'}
problems: {}
"""


def solution(number: int) -> str:
    """Returns a Python solution. No two are alike, so each has to be built."""
    return f"a, b = map(int, input().split())\nprint(a + {number} + b - {number})\n"


def _in_python(number: int) -> dict[str, str]:
    return {"language": "python3", "source": solution(number)}


def _in_shell(number: int) -> dict[str, str]:
    return {
        "language": "shell",
        "source": f"read a b\necho $((a + {number} + b - {number}))\n",
    }


def write_jobs(
    folder: Path,
    count: int,
    cases: int = CASES,
    source: Callable[[int], object] = _in_python,
) -> Path:
    """Writes jobs that each carry their tests and source, as a data set's would."""
    tests = [
        {"input": given, "answer": answer} for given, answer in workloads.sums(cases)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "jobs.jsonl"
    with open(path, "w") as jobs:
        for number in range(count):
            problem = {"tests": tests}
            job = {"id": number, "problem": problem, "solution": source(number)}
            print(json.dumps(job), file=jobs)
    return path


def fresh_batch(jobs: Path, count: int, env: Mapping[str, str]) -> TimedCommand:
    """Removes the results and the cache, and returns the command to judge the jobs."""
    out = jobs.with_name("results.jsonl")
    out.unlink(missing_ok=True)
    contenders.empty_cache(env)
    return TimedCommand(
        [JUDGE, "batch", str(jobs), "--out", str(out), "--jobs", "2"],
        rf": {count} AC\.",
    )


def bare_loop(folder: Path, count: int) -> TimedCommand:
    """Returns a command that only starts the same solutions on the same inputs."""
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.py").write_text(solution(number))
    for number, (given, _) in enumerate(workloads.sums(CASES)):
        (folder / f"{number}.in").write_text(given)
    loop = workloads.compile_program(workloads.PROGRAMS / "bare_scripts.c", folder)
    return TimedCommand([str(loop), sys.executable, str(count), str(CASES)], cwd=folder)


def timed(call: TimedCommand, env: Mapping[str, str]) -> tuple[float, float]:
    """Returns the wall time, and the CPU time of the command and all its children."""
    before = children_cpu_s()
    wall_s = run_once(call, env)
    return wall_s, children_cpu_s() - before


def rate(count: int, rounds: int, env: Mapping[str, str]) -> None:
    """Prints the rate of `judge batch` beside that of the bare loop."""
    print(f"{count} distinct Python solutions on {CASES} cases each", flush=True)
    jobs = write_jobs(WORK / "rate", count)
    bare = bare_loop(WORK / "bare", count)
    turns = [
        (*timed(fresh_batch(jobs, count, env), env), *timed(bare, env))
        for _ in range(rounds)
    ]
    wall_s, cpu_s, bare_wall_s, bare_cpu_s = map(median, zip(*turns, strict=True))
    print(f"  judge batch {wall_s:8.2f} s, {cpu_s:8.2f} s of CPU")
    print(f"  bare loop   {bare_wall_s:8.2f} s, {bare_cpu_s:8.2f} s of CPU")
    print(f"  => {count / wall_s:.1f} jobs a second")
    print(f"  => {bare_wall_s / wall_s:.2f} of the bare loop's rate (reach: 0.8)")
    print(f"  => {bare_cpu_s / cpu_s:.2f} by CPU time")


def memory(count: int, env: Mapping[str, str]) -> None:
    """Prints the judge's own memory for some jobs, and for ten times as many."""
    print("The judge's own memory, with shell scripts on one case each", flush=True)
    config = WORK / "config.yaml"
    config.write_text(_SHELL)
    for size in (count, 10 * count):
        jobs = write_jobs(WORK / f"memory{size}", size, cases=1, source=_in_shell)
        call = fresh_batch(jobs, size, env)
        peak_mb, descriptors = peak_usage(
            call._replace(argv=[*call.argv, "--config", str(config)]), env
        )
        with open(jobs.with_name("results.jsonl")) as results:
            if sum(json.loads(line).get("verdict") == "AC" for line in results) != size:
                sys.exit(f"not all {size} jobs were accepted")
        print(
            f"  {size:6} jobs: {peak_mb:.1f} MB, {descriptors} descriptors", flush=True
        )


def main() -> None:
    """Runs the parts that the command line asks for."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--jobs",
        type=int,
        default=1000,
        help="how many; memory is also taken at ten times this",
    )
    parser.add_argument(
        "--rounds", type=int, default=1, help="the rate is the median of this many"
    )
    parser.add_argument("--only", choices=("rate", "memory"))
    arguments = parser.parse_args()
    shutil.rmtree(WORK, ignore_errors=True)
    env = contenders.environment(WORK)
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    if arguments.only != "memory":
        rate(arguments.jobs, arguments.rounds, env)
    if arguments.only != "rate":
        memory(arguments.jobs, env)


if __name__ == "__main__":
    main()
