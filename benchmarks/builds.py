"""Workloads whose time goes to compilers."""

import shlex
import shutil
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.bench import Bench
from benchmarks.contenders import JUDGE, TimedCommand
from benchmarks.measure import run_once
from benchmarks.summary import Target

_SAMPLES = [
    (f"3 3\n0 1 {length}\n1 2 1\n0 2 99\n", f"{length + 1}\n") for length in range(1, 6)
]


def cpp(bench: Bench) -> None:
    """Save to verdict: an edited C++ file with bits/stdc++.h, 5 samples"""
    target = Target(floor=2.5, aim=4)
    _save_to_verdict(bench, "paths.cpp", "g++ -O2 paths.cpp", "./a.out", target)


def java(bench: Bench) -> None:
    """Save to verdict: an edited Java file, 5 samples"""
    target = Target(floor=2, aim=3)
    _save_to_verdict(bench, "Main.java", "javac Main.java", "java Main", target)


def testlib(bench: Bench) -> None:
    """A first run of a package with four testlib programs"""
    header = bench.testlib_header()
    if not header:
        return
    package = workloads.testlib_package(bench.work / "testlib", header)
    ours = contenders.ours(package)._replace(
        before=lambda: contenders.empty_cache(bench.env)
    )
    theirs = TimedCommand(
        ["sh", "-ec", "for f in *.cpp; do g++ -O2 $f -o ../../built; done"],
        cwd=package / "files",
    )
    commands = {"judge": ours, "g++, one by one": theirs}
    bench.compare(bench.times(commands, warm_up=False), Target(floor=1.7))


def _save_to_verdict(
    bench: Bench, name: str, build: str, run: str, target: Target
) -> None:
    oj = bench.peers.get("online-judge-tools")
    compiler = build.split()[0]
    if not oj or not shutil.which(compiler):
        print(f"  left out: it needs online-judge-tools and {compiler}")
        return
    folder = bench.work / f"edited-{name}"
    workloads.write_samples(folder / "test", _SAMPLES)
    source = Path(shutil.copy(workloads.PROGRAMS / "edited" / name, folder))

    def edit() -> None:
        source.write_text(f"{source.read_text()}// edited\n")

    ours = TimedCommand(
        [JUDGE, "test", name, "--jobs", "2"],
        accepted="1 of 1 solution accepted",
        cwd=folder,
        before=edit,
    )
    test = shlex.join([str(oj / "oj"), "test", "-c", run, "-j", "2"])
    theirs = TimedCommand(
        ["sh", "-c", f"{build} && {test}"],
        accepted="test success",
        cwd=folder,
        before=edit,
    )
    print(f"  {'judge, the first time':24}{run_once(ours, bench.env):7.3f} s")
    bench.compare(bench.times({"judge": ours, f"{compiler} and oj": theirs}), target)
