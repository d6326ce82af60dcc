"""Workloads whose time goes to compilers."""

import os
import shlex
import shutil
from pathlib import Path

from benchmarks import workloads
from benchmarks.bench import Bench
from benchmarks.contenders import JUDGE, Call
from benchmarks.measure import run_once

_SAMPLES = 5


def cpp(bench: Bench) -> None:
    """Save to verdict: an edited C++ file with bits/stdc++.h, 5 samples (floor: 2.5)"""
    _save_to_verdict(bench, "paths.cpp", "g++ -O2 paths.cpp", "./a.out")


def java(bench: Bench) -> None:
    """Save to verdict: an edited Java file, 5 samples (floor: 1.5)"""
    _save_to_verdict(bench, "Main.java", "javac Main.java", "java Main")


def _save_to_verdict(bench: Bench, name: str, build: str, run: str) -> None:
    if not (oj := bench.peers.get("online-judge-tools")) or not shutil.which(
        build.split()[0]
    ):
        print(f"  left out: it needs online-judge-tools and {build.split()[0]}")
        return
    (samples := bench.work / f"edited-{name}/test").mkdir(parents=True)
    for number in range(1, _SAMPLES + 1):
        (samples / f"sample-{number}.in").write_text(
            f"3 3\n0 1 {number}\n1 2 1\n0 2 99\n"
        )
        (samples / f"sample-{number}.out").write_text(f"{number + 1}\n")
    source = Path(shutil.copy(workloads.PROGRAMS / "edited" / name, samples.parent))

    def edit() -> None:
        source.write_text(f"{source.read_text()}// edited\n")

    ours = Call(
        [JUDGE, "test", name, "--jobs", "2"],
        "1 of 1 solution accepted",
        source.parent,
        edit,
    )
    test = shlex.join([str(oj / "oj"), "test", "-c", run, "-j", "2"])
    print(f"  {'judge, the first time':20}{run_once(ours, bench.env):7.3f} s")
    theirs = Call(
        ["sh", "-c", f"{build} && {test}"], "test success", source.parent, edit
    )
    times = bench.times({"judge": ours, "compiler, then oj": theirs})
    print(f"  => {times['compiler, then oj'] / times['judge']:.1f} times as fast")


def testlib(bench: Bench) -> None:
    """A first run of a package with a testlib checker, validator and two generators (floor: 1.7)"""
    if not os.path.isfile(header := os.environ.get("TESTLIB", "")):
        print("  left out: set TESTLIB to the path of a testlib.h")
        return
    package = workloads.testlib_package(bench.work / "testlib", Path(header))

    def empty_cache() -> None:
        shutil.rmtree(
            f"{bench.env['XDG_CACHE_HOME']}/adversarial-judge", ignore_errors=True
        )

    calls = {
        "judge": Call(
            [JUDGE, "run", str(package), "--jobs", "2"],
            "1 of 1 solution as expected",
            before=empty_cache,
        ),
        "g++, one by one": Call(
            ["sh", "-ec", "for f in *.cpp; do g++ -O2 $f -o ../../built; done"],
            cwd=package / "files",
        ),
    }
    times = bench.times(calls, 3)
    print(f"  => {times['g++, one by one'] / times['judge']:.1f} times as fast")
