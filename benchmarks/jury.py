"""Workloads whose time goes to the jury's programs."""

import shutil
import sys
from pathlib import Path
from random import Random

from benchmarks import contenders, workloads
from benchmarks.bench import Bench
from benchmarks.contenders import TimedCommand
from benchmarks.measure import run_once
from benchmarks.summary import Target
from benchmarks.workloads import PROGRAMS

_KIT_ACCEPTS = 42
_KIT_REJECTS = 43


def validator(bench: Bench) -> None:
    """A kit validator on 500,000 lines of two integers"""
    rng = Random(1)
    pairs = [f"{rng.randint(1, 10**9)} {rng.randint(1, 10**9)}" for _ in range(500_000)]
    valid = bench.work / "pairs.in"
    valid.write_text(_counted_lines(pairs))
    invalid = bench.work / "zero.in"
    invalid.write_text(_counted_lines([*pairs[:1000], "1 0"]))

    kit = [sys.executable, str(PROGRAMS / "kit/pairs_validator.py")]
    run_once(TimedCommand(kit, stdin=invalid, status=_KIT_REJECTS), bench.env)
    commands = {"kit": TimedCommand(kit, stdin=valid, status=_KIT_ACCEPTS)}
    rival = _build_with_testlib(bench, "pairs_validator.cpp")
    if rival:
        run_once(TimedCommand([rival], stdin=invalid, status=3), bench.env)
        commands["testlib"] = TimedCommand([rival], stdin=valid)
    bench.compare(bench.times(commands), Target(floor=1, aim=2))


def checker(bench: Bench) -> None:
    """A kit checker that adds up the numbers of an output"""
    rival = _build_with_testlib(bench, "sum_checker.cpp")
    for kilobytes in bench.sizes(10, 10_000, "KB"):
        rng = Random(1)
        numbers = [rng.randrange(10**8, 10**9) for _ in range(100 * kilobytes)]
        folder = bench.work / f"checker{kilobytes}"
        folder.mkdir()
        (folder / "in").write_text(f"{len(numbers)}\n")
        (folder / "out").write_text(_counted_lines(numbers))
        (folder / "ans").write_text(f"{sum(numbers)}\n")

        kit = [sys.executable, str(PROGRAMS / "kit/sum_checker.py"), "in", "ans", "."]
        output = folder / "out"
        commands = {
            "kit": TimedCommand(kit, cwd=folder, stdin=output, status=_KIT_ACCEPTS)
        }
        if rival:
            commands["testlib"] = TimedCommand([rival, "in", "out", "ans"], cwd=folder)
        times = bench.times(commands)
        # On a small output, this way of calling it times only the start of Python,
        # which a judge saves by forking a running one.
        if kilobytes > 1000:
            bench.compare(times, Target(floor=1))


def interactor(bench: Bench) -> None:
    """Two dialogues of a kit interactor with a C solution, exported"""
    for queries in bench.sizes(1000, 100_000, "queries"):
        inputs = [queries, queries - 1]
        _compare_export(bench, "echo_interactor", inputs, "echo", Target())


def secret(bench: Bench) -> None:
    """Ten binary searches against jury.secret, exported"""
    for candidates in bench.sizes(1000, 1_000_000, "candidates"):
        inputs = list(range(candidates - 9, candidates + 1))
        # Both judges run our kit, which takes nearly all of the time.
        target = Target(floor=None)
        _compare_export(bench, "secret_interactor", inputs, "bisector", target)


def manager(bench: Bench) -> None:
    """Two cases of a C manager with four processes; no peer runs a manager"""
    for round_trips in bench.sizes(1000, 100_000, "round trips"):
        program = {
            "program": str(PROGRAMS / "echo_manager.c"),
            "processes": 4,
            "streams": "standard",
        }
        workspace = workloads.workspace(
            bench.work / f"manager{round_trips}",
            settings={"manager": program},
            cases=[{"input": str(round_trips - less)} for less in range(2)],
            solution=PROGRAMS / "echo.c",
        )
        command = contenders.ours(Path(workloads.PROBLEM))._replace(cwd=workspace)
        bench.times({"judge": command})


def _counted_lines(lines: list[str] | list[int]) -> str:
    return "".join(f"{line}\n" for line in [len(lines), *lines])


def _build_with_testlib(bench: Bench, name: str) -> str | None:
    """Returns the path of the built program, or None without a testlib.h."""
    header = bench.testlib_header()
    if not header:
        return None
    folder = bench.work / "rivals"
    folder.mkdir(exist_ok=True)
    shutil.copy(header, folder / "testlib.h")
    source = Path(shutil.copy(PROGRAMS / "rivals" / name, folder))
    return str(workloads.compile_program(source, folder))


def _compare_export(
    bench: Bench, interactor: str, inputs: list[int], solution: str, target: Target
) -> None:
    """Times the judges on a package with a kit interactor and a prebuilt solution."""
    name = f"{solution}{inputs[0]}"
    workspace = workloads.workspace(
        bench.work / f"{name}-workspace",
        settings={"interactor": str(PROGRAMS / f"kit/{interactor}.py")},
        cases=[{"input": str(number)} for number in inputs],
        solution=PROGRAMS / f"{solution}.c",
    )
    package = bench.export(workspace, workloads.PROBLEM, name, bench.program[solution])
    times = bench.times(bench.judges_on(package, ["problemtools"]))
    bench.compare(times, target)
