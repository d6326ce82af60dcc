"""Workloads whose time goes to cases."""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks import contenders, workloads
from benchmarks.bench import ROOT, ROUNDS, Bench
from benchmarks.contenders import JUDGE, PEERS, TimedCommand
from benchmarks.measure import peak_usage, time_in_turns
from benchmarks.summary import Target

# online-judge-tools has no command that runs an interactor on a set of cases.
_INTERACTIVE_PEERS = ("problemtools", "bapctools")
# On Python, floats and long dialogues, BAPCtools takes over three times as long as
# problemtools, and is left out.
_QUICK_PEERS = ("problemtools", "online-judge-tools")
_BARE_LOOP = "bare loop"


def batch(bench: Bench) -> None:
    """500 tiny batch cases"""
    solution = bench.program["add"]
    package = workloads.package(bench.work / "batch", workloads.sums(500), solution)
    _compare(bench, package, PEERS, Target(floor=7, aim=10), [solution, "-"])


def python(bench: Bench) -> None:
    """100 cases of a Python solution"""
    solution = bench.work / "add.py"
    source = "print(sum(map(int, input().split())))\n"
    solution.write_text(source)
    script = bench.work / "bin/add_in_python"
    script.write_text(f"#!{sys.executable}\n{source}")
    script.chmod(0o755)
    package = workloads.package(bench.work / "python", workloads.sums(100), solution)
    target = Target(floor=2.5, against="problemtools")
    _compare(bench, package, _QUICK_PEERS, target, [script, "-"], bare_loop_aim=1.15)


def floats(bench: Bench) -> None:
    """10 outputs of 500,000 floats, with a tolerance"""
    solution = bench.program["roots"]
    cases = workloads.roots(10, 500_000, solution)
    package = workloads.package(bench.work / "floats", cases, solution)
    workloads.allow_tolerance(package)
    target = Target(floor=2, aim=4, against="problemtools")
    _compare(bench, package, _QUICK_PEERS, target, [solution, "-"])


def guess(bench: Bench) -> None:
    """500 short dialogues of guessing a number, C against C"""
    solution = bench.program["guesser"]
    interactor = bench.program["guess_interactor"]
    cases = workloads.secrets(500)
    package = workloads.package(bench.work / "guess", cases, solution, interactor)
    target = Target(floor=3, aim=6.5, against="problemtools")
    _compare(bench, package, _INTERACTIVE_PEERS, target, [solution, interactor])


def dialogues(bench: Bench) -> None:
    """10 dialogues of 20,000 round trips, C against C"""
    solution = bench.program["echo"]
    interactor = bench.program["echo_interactor"]
    # The inputs differ, since a judge may run equal cases only once.
    cases = [(f"20000 {number}\n", "\n") for number in range(10)]
    package = workloads.package(bench.work / "dialogues", cases, solution, interactor)
    target = Target(floor=2, against="problemtools")
    programs = [solution, interactor]
    _compare(bench, package, ["problemtools"], target, programs, bare_loop_aim=1.25)


def matrix(bench: Bench) -> None:
    """Fix the Matrix, exported: 100 cases of 100 requests, C++ solver"""
    workspace = bench.work / "workspace"
    bench.run_judge("init", workspace)
    tests = "groups:\n  - name: main\n    points: 100\n    cases:\n"
    for seed in range(100):
        plan = f"seed {seed}\\nrandom 90\\nambiguous 10"
        tests += f'      - {{name: c{seed}, input: "{plan}"}}\n'
    (workspace / "testdata/fix_the_matrix/tests.yaml").write_text(tests)
    source = ROOT / "contestant/fix_the_matrix/accepted/all_orders.cpp"
    solver = workloads.compile_program(source, bench.work / "bin")
    package = bench.export(workspace, "fix_the_matrix", "matrix", solver)
    _compare(bench, package, ["problemtools"], Target(floor=3.5))


def subtasks(bench: Bench) -> None:
    """Five subtasks, each with 40 cases and links to all earlier ones"""
    package = workloads.nested_subtasks(
        bench.work / "subtasks", groups=5, size=40, solution=bench.program["add"]
    )
    _compare(bench, package, ["problemtools"], Target(floor=3))


def large(bench: Bench) -> None:
    """One case with 100 MB of input and of output"""
    cases = [workloads.large_case()]
    package = workloads.package(bench.work / "large", cases, bench.program["copy"])
    _compare(bench, package, ["problemtools"], Target())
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
        times = time_in_turns({"judge": command}, bench.env, min(ROUNDS, 2))
        run_ms = 1000 * median(times["judge"]) / cases / solutions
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
    target: Target,
    bare_loop: Sequence[Path | str] = (),
    bare_loop_aim: float | None = None,
) -> None:
    """Times the judge on a package beside the peers, and beside any bare loop."""
    commands = bench.judges_on(package, peers)
    if bare_loop:
        inputs = sorted(package.glob("data/secret/*.in"))
        argv = [bench.program["bare_loop"], *bare_loop, *inputs]
        commands[_BARE_LOOP] = TimedCommand([str(word) for word in argv])

    times = bench.times(commands)
    bare_s = times.pop(_BARE_LOOP, None)
    bench.compare(times, target)
    if bare_s:
        line = f"  => {times['judge'] / bare_s:.2f} times the bare loop's time"
        if bare_loop_aim:
            line += f" (aim: {bare_loop_aim})"
        print(line)
