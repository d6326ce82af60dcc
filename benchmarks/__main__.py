"""Times the judge beside its peers: python -m benchmarks [WORKLOAD...]"""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.contenders import JUDGE, PEERS, Call
from benchmarks.measure import footprint, medians

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".bench"
ROUNDS = int(os.environ.get("ROUNDS", "5"))


class Bench:
    def __init__(self) -> None:
        self.peers = contenders.install_peers(HOME)
        self.work = HOME / "work"
        shutil.rmtree(self.work, ignore_errors=True)
        self.env = contenders.environment(self.work)
        self.program = {
            source.stem: workloads.compile_program(source, self.work / "bin")
            for source in workloads.PROGRAMS.glob("*.c")
        }

    def race(
        self, package: Path, peers: Sequence[str], reach: str, bare: Sequence[Path | str] = ()
    ) -> dict[str, float]:
        calls = {"judge": contenders.ours(package)}
        calls |= {name: contenders.peer(name, self.peers[name], package) for name in peers if name in self.peers}
        if bare:
            inputs = sorted(package.glob("data/secret/*.in"))
            calls["bare loop"] = Call([str(word) for word in (self.program["bare_loop"], *bare, *inputs)])
        times = medians(calls, self.env, ROUNDS)
        show(times)
        if theirs := [times[name] for name in peers if name in times]:
            print(f"  => {min(theirs) / times['judge']:.1f} times as fast as the fastest peer (reach: {reach})")
        if bare:
            print(f"  => {times['judge'] / times['bare loop']:.1f} times the bare loop's time")
        return times

    def batch(self) -> None:
        """500 tiny batch cases"""
        add = self.program["add"]
        self.race(workloads.package(self.work / "batch", workloads.sums(500), add), PEERS, "4", [add, "-"])

    def guess(self) -> None:
        """500 guess-the-number dialogues, C against C"""
        pair = self.program["guesser"], self.program["guess_interactor"]
        self.race(workloads.package(self.work / "guess", workloads.secrets(500), *pair), PEERS[:2], "3", pair)

    def matrix(self) -> None:
        """Fix the Matrix, exported: the Python interactor, the C++ solver, 100 cases of 100 requests"""
        workspace, package = self.work / "workspace", self.work / "matrix"
        self.quietly("init", workspace)
        cases = "".join(f'      - {{name: c{n}, input: "seed {n}\\nrandom 90\\nambiguous 10"}}\n' for n in range(100))
        tests = workspace / "testdata/fix_the_matrix/tests.yaml"
        tests.write_text(f"groups:\n  - name: main\n    points: 100\n    cases:\n{cases}")
        self.quietly("export", "fix_the_matrix", package, "--config", workspace)
        shutil.rmtree(package / "submissions")
        (package / "data/sample").mkdir()
        solver = ROOT / "contestant/fix_the_matrix/accepted/all_orders.cpp"
        workloads.compile_program(solver, package / "submissions/accepted")
        self.race(package, PEERS[:1], "3")

    def chatty(self) -> None:
        """One dialogue of 200,000 round trips"""
        pair = self.program["echo"], self.program["echo_interactor"]
        package = workloads.package(self.work / "chatty", [(f"{workloads.ROUND_TRIPS}\n", "\n")], *pair)
        times = self.race(package, (), "", pair)
        print(f"  => {times['bare loop'] / times['judge']:.2f} of the rate of two joined pipes (reach: 0.5)")

    def large(self) -> None:
        """One case with 100 MB of input and of output"""
        package = workloads.package(self.work / "large", [workloads.large_case()], self.program["copy"])
        self.race(package, PEERS[:1], "1")
        print(
            f"  => the judge's own memory peaks at {footprint(contenders.ours(package), self.env)[0]:.0f} MB (reach:"
            " 100)"
        )

    def scale(self) -> None:
        """5,000 cases against 500, and 100 solutions against 10 on 50 cases"""
        for cases, solutions in ((500, 1), (5000, 1), (50, 10), (50, 100)):
            folder = self.work / f"scale{cases}x{solutions}"
            package = workloads.package(folder, workloads.sums(cases), self.program["add"], copies=solutions)
            call = contenders.ours(package, solutions)
            each_ms = 1000 * medians({"": call}, self.env, ROUNDS)[""] / cases / solutions
            memory, descriptors = footprint(call, self.env)
            print(
                f"  {cases:5} cases, {solutions:3} solutions: {each_ms:.2f} ms a run, {memory:.0f} MB, {descriptors}"
                " descriptors"
            )

    def start(self) -> None:
        """judge check on one warm sample"""
        solver = workloads.compile_program(ROOT / "contestant/tile_game/accepted/from_the_goal.cpp", self.work / "bin")
        calls = {
            "judge": Call([JUDGE, "check", "tile_game", str(solver), "--case", "sample-1"], "1 of 1", ROOT),
            "python -c pass": Call([sys.executable, "-c", "pass"]),
        }
        show(times := medians(calls, self.env, 10 * ROUNDS))
        print(f"  => {times['judge'] / times['python -c pass']:.1f} times a bare start (reach: 10)")

    def quietly(self, *words: str | Path) -> None:
        subprocess.run([JUDGE, *words], env=self.env, check=True, capture_output=True)


def show(times: Mapping[str, float]) -> None:
    for name, seconds in times.items():
        print(f"  {name:20}{seconds:7.3f} s", flush=True)


def main() -> None:
    every = (Bench.batch, Bench.guess, Bench.matrix, Bench.chatty, Bench.large, Bench.scale, Bench.start)
    by_name = {workload.__name__: workload for workload in every}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"no workload {', '.join(unknown)}; choose from {', '.join(by_name)}")
    bench = Bench()
    versions = ", ".join(f"{name} {contenders.version_of(name, folder)}" for name, folder in bench.peers.items())
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; {versions}")
    for name in sys.argv[1:] or by_name:
        print(f"\n{by_name[name].__doc__}", flush=True)
        by_name[name](bench)


main()
