"""What the workloads share: the peers, a folder to work in and prebuilt programs."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.contenders import JUDGE, TimedCommand
from benchmarks.measure import median_times

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".bench"
ROUNDS = int(os.environ.get("ROUNDS", "5"))


class Bench:
    """The set-up of one run of the benchmark."""

    def __init__(self) -> None:
        self.peers = contenders.install_peers(HOME)
        self.work = HOME / "work"
        shutil.rmtree(self.work, ignore_errors=True)
        self.env = contenders.environment(self.work)
        self.program = {
            source.stem: workloads.compile_program(source, self.work / "bin")
            for source in workloads.PROGRAMS.glob("*.c")
        }

    def times(
        self, commands: Mapping[str, TimedCommand], rounds: int = ROUNDS
    ) -> dict[str, float]:
        """Times the commands side by side, and prints and returns their medians."""
        times = median_times(commands, self.env, rounds)
        for name, seconds in times.items():
            print(f"  {name:20}{seconds:7.3f} s", flush=True)
        return times

    def run_judge(self, *arguments: str | Path) -> None:
        """Runs the judge to prepare a workload. It is not timed."""
        subprocess.run(
            [JUDGE, *arguments], env=self.env, check=True, capture_output=True
        )
