"""Workloads whose time goes to cases."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.bench import ROOT, ROUNDS, Bench
from benchmarks.contenders import JUDGE, PEERS, TimedCommand
from benchmarks.measure import median_times, peak_usage


def batch(bench: Bench) -> None:
    """500 tiny batch cases (floor: 7)"""
    solution = bench.program["add"]
    package = workloads.package(bench.work / "batch", workloads.sums(500), solution)
    _compare(bench, package, PEERS, bare_loop=[solution, "-"])


def guess(bench: Bench) -> None:
    """500 guess-the-number dialogues, C against C (floor: 4.5)"""
    solution = bench.program["guesser"]
    interactor = bench.program["guess_interactor"]
    cases = workloads.secrets(500)
    package = workloads.package(bench.work / "guess", cases, solution, interactor)
    peers = ["problemtools", "bapctools"]
    _compare(bench, package, peers, bare_loop=[solution, interactor])


def matrix(bench: Bench) -> None:
    """Fix the Matrix, exported: 100 cases of 100 requests, C++ solver (floor: 3.5)"""
    workspace = bench.work / "workspace"
    package = bench.work / "matrix"
    bench.run_judge("init", workspace)
    tests = "groups:\n  - name: main\n    points: 100\n    cases:\n"
    for seed in range(100):
        plan = f"seed {seed}\\nrandom 90\\nambiguous 10"
        tests += f'      - {{name: c{seed}, input: "{plan}"}}\n'
    (workspace / "testdata/fix_the_matrix/tests.yaml").write_text(tests)
    # These cases are for timing, and do not catch every wrong solution.
    options = ("--config", workspace, "--force")
    bench.run_judge("export", "fix_the_matrix", package, *options)
    shutil.rmtree(package / "submissions")
    (package / "data/sample").mkdir(exist_ok=True)
    solver = ROOT / "contestant/fix_the_matrix/accepted/all_orders.cpp"
    workloads.compile_program(solver, package / "submissions/accepted")
    _compare(bench, package, ["problemtools"])


def subtasks(bench: Bench) -> None:
    """Five subtasks, each with 40 cases and links to all earlier ones (floor: 3)"""
    package = workloads.nested_subtasks(
        bench.work / "subtasks", groups=5, size=40, solution=bench.program["add"]
    )
    _compare(bench, package, ["problemtools"])


def chatty(bench: Bench) -> None:
    """One dialogue of 200,000 round trips"""
    solution = bench.program["echo"]
    interactor = bench.program["echo_interactor"]
    cases = [(f"{workloads.ROUND_TRIPS}\n", "\n")]
    package = workloads.package(bench.work / "chatty", cases, solution, interactor)
    times = _compare(bench, package, [], bare_loop=[solution, interactor])
    ratio = times["bare loop"] / times["judge"]
    print(f"  => {ratio:.2f} of the rate of two joined pipes (floor: 0.5)")


def large(bench: Bench) -> None:
    """One case with 100 MB of input and of output (floor: 1)"""
    cases = [workloads.large_case()]
    package = workloads.package(bench.work / "large", cases, bench.program["copy"])
    _compare(bench, package, ["problemtools"])
    peak_mb, _ = peak_usage(contenders.ours(package), bench.env)
    print(f"  => the judge's own memory peaks at {peak_mb:.0f} MB (limit: 100)")


def scale(bench: Bench) -> None:
    """5,000 cases against 500, and 100 solutions against 10 on 50 cases"""
    for cases, solutions in ((500, 1), (5000, 1), (50, 10), (50, 100)):
        folder = bench.work / f"scale{cases}x{solutions}"
        package = workloads.package(
            folder, workloads.sums(cases), bench.program["add"], copies=solutions
        )
        command = contenders.ours(package, solutions)
        seconds = median_times({"judge": command}, bench.env, ROUNDS)["judge"]
        run_ms = 1000 * seconds / cases / solutions
        memory_mb, descriptors = peak_usage(command, bench.env)
        print(
            f"  {cases:5} cases, {solutions:3} solutions: {run_ms:.2f} ms a run, "
            f"{memory_mb:.0f} MB, {descriptors} descriptors"
        )


def start(bench: Bench) -> None:
    """judge check on one warm sample"""
    source = ROOT / "contestant/tile_game/accepted/from_the_goal.cpp"
    solver = workloads.compile_program(source, bench.work / "bin")
    check = [JUDGE, "check", "tile_game", str(solver), "--case", "sample-1"]
    commands = {
        "judge": TimedCommand(check, accepted="1 of 1", cwd=ROOT),
        "python -c pass": TimedCommand([sys.executable, "-c", "pass"]),
    }
    times = bench.times(commands, 10 * ROUNDS)
    ratio = times["judge"] / times["python -c pass"]
    print(f"  => {ratio:.1f} times a bare start (limit: 10)")


def _compare(
    bench: Bench,
    package: Path,
    peers: Sequence[str],
    bare_loop: Sequence[Path | str] = (),
) -> dict[str, float]:
    """Times the judge on a package beside the peers, and beside any bare loop."""
    installed = [name for name in peers if name in bench.peers]
    commands = {"judge": contenders.ours(package)}
    for name in installed:
        commands[name] = contenders.peer(name, bench.peers[name], package)
    if bare_loop:
        inputs = sorted(package.glob("data/secret/*.in"))
        argv = [bench.program["bare_loop"], *bare_loop, *inputs]
        commands["bare loop"] = TimedCommand([str(word) for word in argv])

    times = bench.times(commands)
    if installed:
        ratio = min(times[name] for name in installed) / times["judge"]
        print(f"  => {ratio:.1f} times as fast as the fastest peer")
    if bare_loop:
        ratio = times["judge"] / times["bare loop"]
        print(f"  => {ratio:.1f} times the bare loop's time")
    return times
