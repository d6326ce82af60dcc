"""Workloads whose time goes to cases."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.bench import BASELINE, ROOT, ROUNDS, Bench
from benchmarks.contenders import JUDGE, PEERS, Call
from benchmarks.measure import footprint, medians


def race(
    bench: Bench,
    package: Path,
    peers: Sequence[str],
    bare: Sequence[Path | str] = (),
    baseline: bool = False,
) -> dict[str, float]:
    calls = {"judge": contenders.ours(package)}
    if baseline:
        calls[BASELINE] = contenders.ours(package, judge=bench.baseline)
    calls |= {
        name: contenders.peer(name, bench.peers[name], package)
        for name in peers
        if name in bench.peers
    }
    if bare:
        inputs = sorted(package.glob("data/secret/*.in"))
        calls["bare loop"] = Call(
            [str(word) for word in (bench.program["bare_loop"], *bare, *inputs)]
        )
    times = bench.times(calls)
    if theirs := [times[name] for name in peers if name in times]:
        print(
            f"  => {min(theirs) / times['judge']:.1f} times as fast as the fastest peer"
        )
    if baseline:
        print(
            f"  => {times[BASELINE] / times['judge']:.2f} times as fast as {BASELINE} (floor: 1.25)"
        )
    if bare:
        print(
            f"  => {times['judge'] / times['bare loop']:.1f} times the bare loop's time"
        )
    return times


def batch(bench: Bench) -> None:
    """500 tiny batch cases (floor: 7)"""
    add = bench.program["add"]
    race(
        bench,
        workloads.package(bench.work / "batch", workloads.sums(500), add),
        PEERS,
        [add, "-"],
        baseline=True,
    )


def guess(bench: Bench) -> None:
    """500 guess-the-number dialogues, C against C (floor: 4.5)"""
    pair = bench.program["guesser"], bench.program["guess_interactor"]
    race(
        bench,
        workloads.package(bench.work / "guess", workloads.secrets(500), *pair),
        PEERS[:2],
        pair,
        baseline=True,
    )


def matrix(bench: Bench) -> None:
    """Fix the Matrix, exported: the Python interactor, the C++ solver, 100 cases of 100 requests (floor: 3.5)"""
    workspace, package = bench.work / "workspace", bench.work / "matrix"
    bench.quietly("init", workspace)
    cases = "".join(
        f'      - {{name: c{n}, input: "seed {n}\\nrandom 90\\nambiguous 10"}}\n'
        for n in range(100)
    )
    tests = workspace / "testdata/fix_the_matrix/tests.yaml"
    tests.write_text(f"groups:\n  - name: main\n    points: 100\n    cases:\n{cases}")
    # These cases are for timing, and do not catch every wrong solution.
    bench.quietly("export", "fix_the_matrix", package, "--config", workspace, "--force")
    shutil.rmtree(package / "submissions")
    (package / "data/sample").mkdir(exist_ok=True)
    solver = ROOT / "contestant/fix_the_matrix/accepted/all_orders.cpp"
    workloads.compile_program(solver, package / "submissions/accepted")
    race(bench, package, PEERS[:1])


def subtasks(bench: Bench) -> None:
    """Five subtasks, each with 40 cases of its own and links to all earlier ones (floor: 3)"""
    race(
        bench,
        workloads.nested_subtasks(bench.work / "subtasks", 5, 40, bench.program["add"]),
        PEERS[:1],
    )


def chatty(bench: Bench) -> None:
    """One dialogue of 200,000 round trips"""
    pair = bench.program["echo"], bench.program["echo_interactor"]
    package = workloads.package(
        bench.work / "chatty", [(f"{workloads.ROUND_TRIPS}\n", "\n")], *pair
    )
    times = race(bench, package, (), pair)
    print(
        f"  => {times['bare loop'] / times['judge']:.2f} of the rate of two joined pipes (floor: 0.5)"
    )


def large(bench: Bench) -> None:
    """One case with 100 MB of input and of output (floor: 1)"""
    package = workloads.package(
        bench.work / "large", [workloads.large_case()], bench.program["copy"]
    )
    race(bench, package, PEERS[:1])
    peak_mb, _ = footprint(contenders.ours(package), bench.env)
    print(f"  => the judge's own memory peaks at {peak_mb:.0f} MB (limit: 100)")


def scale(bench: Bench) -> None:
    """5,000 cases against 500, and 100 solutions against 10 on 50 cases"""
    for cases, solutions in ((500, 1), (5000, 1), (50, 10), (50, 100)):
        folder = bench.work / f"scale{cases}x{solutions}"
        package = workloads.package(
            folder, workloads.sums(cases), bench.program["add"], copies=solutions
        )
        call = contenders.ours(package, solutions)
        each_ms = 1000 * medians({"": call}, bench.env, ROUNDS)[""] / cases / solutions
        memory, descriptors = footprint(call, bench.env)
        figures = f"{each_ms:.2f} ms a run, {memory:.0f} MB, {descriptors} descriptors"
        print(f"  {cases:5} cases, {solutions:3} solutions: {figures}")


def start(bench: Bench) -> None:
    """judge check on one warm sample"""
    solver = workloads.compile_program(
        ROOT / "contestant/tile_game/accepted/from_the_goal.cpp", bench.work / "bin"
    )
    calls = {
        "judge": Call(
            [JUDGE, "check", "tile_game", str(solver), "--case", "sample-1"],
            "1 of 1",
            ROOT,
        ),
        "python -c pass": Call([sys.executable, "-c", "pass"]),
    }
    times = bench.times(calls, 10 * ROUNDS)
    print(
        f"  => {times['judge'] / times['python -c pass']:.1f} times a bare start (limit: 10)"
    )
