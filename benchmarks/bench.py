"""What the workloads share: the peers, the earlier release, a folder to work in and the prebuilt programs."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from benchmarks import contenders, workloads
from benchmarks.contenders import JUDGE, Call
from benchmarks.measure import medians

ROOT = Path(__file__).parent.parent
HOME = ROOT / ".bench"
ROUNDS = int(os.environ.get("ROUNDS", "5"))
BASELINE = os.environ.get("BASELINE", "300607f")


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

    @cached_property
    def baseline(self) -> str:
        """The `judge` command of an earlier commit."""
        return contenders.install_commit(ROOT, BASELINE, HOME)

    def times(
        self, calls: Mapping[str, Call], rounds: int = ROUNDS
    ) -> dict[str, float]:
        times = medians(calls, self.env, rounds)
        for name, seconds in times.items():
            print(f"  {name:20}{seconds:7.3f} s", flush=True)
        return times

    def quietly(self, *words: str | Path) -> None:
        subprocess.run([JUDGE, *words], env=self.env, check=True, capture_output=True)
