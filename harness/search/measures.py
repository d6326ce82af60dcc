"""What `stress --worst` measures. A higher reading is always a worse one."""

import math
import os
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError, UsageError
from harness.formats.loose.load import read_call
from harness.judging.evaluate import CaseFiles
from harness.judging.session import Session
from harness.judging.tools import run_tool
from harness.model.problem import Problem
from harness.model.results import CaseResult
from harness.model.task_types import BatchTask
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn
from harness.text import number, plural, quote

_BUILT_IN = ("time", "memory", "queries", "score")
_ROUNDING = 1e-6


def share_of(result: CaseResult, points: float | None) -> float:
    """How much of its points an accepted case earned, as far as that can be told."""
    if result.score is not None and points:
        return result.score / points if result.score < points - _ROUNDING else 1
    return 1 if result.fraction is None else result.fraction


class Metric(NamedTuple):
    name: str
    program: Spawn | None = None
    minimise: bool = False  # the problem's better scores are the lower ones
    by_share: bool = (
        True  # otherwise scores have no maximum, and are compared as they are
    )

    @property
    def noisy(self) -> bool:
        return not self.program and self.name in ("time", "memory")

    def needs_output(self, ready: CaseFiles) -> bool:
        return not ready.answered if self.program else self.name == "queries"

    def read(
        self, worker: Worker, result: CaseResult, ready: CaseFiles, points: float | None
    ) -> float:
        if self.program:
            answer = ready.answer if ready.answered else f"{result.kept}/out"
            case_files = {"input": ready.input, "answer": answer}
            paths = [
                worker.share_with_jury(path, name, self.program.program)
                for name, path in case_files.items()
            ]
            spawn = self.program._replace(
                args=(*self.program.args, *paths), readable=(worker.folder,)
            )
            return self._printed(worker, spawn, ready)
        if self.name == "queries":
            with open(f"{result.kept}/out", "rb") as said:
                return sum(not line.isspace() for line in said)
        if self.name != "score":
            return result.cpu_s if self.name == "time" else result.memory_mb
        if self.by_share or result.score is None:
            return -share_of(result, points)
        return result.score if self.minimise else -result.score

    def _printed(self, worker: Worker, spawn: Spawn, ready: CaseFiles) -> float:
        said = run_tool(worker, f"program {self.name}", spawn, ready.input).read()
        try:
            if math.isfinite(value := float(said)):
                return value
        except ValueError:
            pass
        raise JudgeError(
            f"the program {self.name} must print one number, and printed {quote(said)}"
        )

    def text(self, reading: float) -> str:
        match self.name if not self.program else "":
            case "time":
                return f"{reading:.3f} s"
            case "memory":
                return f"{reading:.1f} MB"
            case "queries":
                return plural(int(reading), "line") + " sent"
            case "score" if self.by_share:
                return f"{-reading * 100:.4g}% of the points"
            case "score":
                return f"a score of {number(reading if self.minimise else -reading)}"
        return number(reading)


def gauge_for(
    session: Session, problem: Problem, what: str, has_maximum: bool
) -> Metric:
    if what == "queries" and isinstance(problem.task_type, BatchTask):
        raise UsageError(
            f"--worst queries is for interactive problems, and {problem.name} is none"
        )
    if what == "score" and not problem.task_type.programs:
        raise UsageError(
            f"--worst score needs a checker or an interactor that gives scores; {problem.name} has none"
        )
    if what in _BUILT_IN:
        return Metric(
            name=what, minimise=problem.scoring.minimise, by_share=has_maximum
        )
    try:
        source, args = read_call("--worst", what)
    except UsageError as error:
        raise UsageError(f"{error}; give {', '.join(_BUILT_IN)} or a program") from None
    spawn = Spawn(session.jury_program(source), problem.limits.for_tools(), args)
    return Metric(
        name=os.path.basename(source.path) or files.shown(source.command[0]),
        program=spawn,
    )
