"""What the workloads share: the peers, a folder to work in and prebuilt programs."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks import contenders, workloads
from benchmarks.contenders import JUDGE, TimedCommand
from benchmarks.measure import run_once, time_in_turns
from benchmarks.summary import Comparison, Target

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".bench"
ROUNDS = int(os.environ.get("ROUNDS", "5"))
SIZES = os.environ.get("SIZES", "small large").split()


class Bench:
    """The set-up of one run of the benchmark, and its comparisons so far."""

    def __init__(self) -> None:
        self.peers = contenders.install_peers(HOME)
        self.work = HOME / "work"
        shutil.rmtree(self.work, ignore_errors=True)
        self.env = contenders.environment(self.work)
        self.program = {
            source.stem: workloads.compile_program(source, self.work / "bin")
            for source in workloads.PROGRAMS.glob("*.c")
        }
        self.workload = ""  # the name under which the next comparison is listed
        self.comparisons: list[Comparison] = []

    def sizes(self, small: int, large: int, unit: str) -> Iterator[int]:
        """Yields the sizes that SIZES asks for, and prints a heading for each."""
        name = self.workload
        for kind, size in (("small", small), ("large", large)):
            if kind in SIZES:
                print(f" {size:,} {unit}", flush=True)
                self.workload = f"{name}, {size:,} {unit}"
                yield size

    def judges_on(self, package: Path, peers: Sequence[str]) -> dict[str, TimedCommand]:
        """Returns the commands by which we and the installed peers run a package."""
        commands = {"judge": contenders.ours(package)}
        for name in peers:
            if name in self.peers:
                commands[name] = contenders.peer(name, self.peers[name], package)
        return commands

    def times(
        self,
        commands: Mapping[str, TimedCommand],
        rounds: int = ROUNDS,
        warm_up: bool = True,
    ) -> dict[str, float]:
        """Times the commands side by side, and prints and returns their medians."""
        medians = {}
        for name, times in time_in_turns(commands, self.env, rounds, warm_up).items():
            medians[name] = median(times)
            print(f"  {name:24}{medians[name]:7.3f} s, of {len(times)}", flush=True)
        return medians

    def compare(self, times: Mapping[str, float], target: Target) -> None:
        """Prints and keeps how the first time, ours, compares with the others."""
        ours, *peers = times
        if not peers:
            return
        peer_times = {name: times[name] for name in peers}
        comparison = Comparison(self.workload, times[ours], peer_times, target)
        comparison.print()
        self.comparisons.append(comparison)

    def run_judge(self, *arguments: str | Path) -> None:
        """Runs the judge to prepare a workload. It is not timed."""
        command = TimedCommand([JUDGE, *map(str, arguments)])
        run_once(command, self.env)

    def export(self, workspace: Path, problem: str, name: str, solution: Path) -> Path:
        """Exports a problem, with a prebuilt solution in place of its contestants."""
        package = self.work / name
        # Cases that are made for timing need not catch every wrong solution.
        self.run_judge("export", problem, package, "--config", workspace, "--force")
        shutil.rmtree(package / "submissions")
        (package / "submissions/accepted").mkdir(parents=True)
        shutil.copy(solution, package / "submissions/accepted")
        (package / "data/sample").mkdir(exist_ok=True)
        return package

    def testlib_header(self) -> Path | None:
        """Returns the path of testlib.h, or says that it is missing."""
        header = Path(os.environ.get("TESTLIB", ""))
        if header.is_file():
            return header
        print("  testlib is left out: set TESTLIB to the path of a testlib.h")
        return None
