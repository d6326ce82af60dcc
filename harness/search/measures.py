"""What `stress --worst` measures. A higher reading is always a worse one."""

import math
import os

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
from harness.records import NamedTuple
from harness.text import number, plural, quote

_BUILT_IN = ("time", "memory", "queries", "score")


class Metric(NamedTuple):
    """A built-in measure of a run, or a user's program that prints a number."""

    name: str
    program: Spawn | None = None
    minimise: bool = False  # the problem's better scores are the lower ones
    by_share: bool = True  # otherwise scores have no maximum, and count as they are

    @property
    def noisy(self) -> bool:
        """Whether two runs on the same input give different readings."""
        return not self.program and self.name in ("time", "memory")

    def needs_output(self, case_files: CaseFiles) -> bool:
        """Whether the solution's output must be kept for `read`."""
        if self.program:
            return not case_files.has_answer
        return self.name == "queries"

    def read(self, worker: Worker, result: CaseResult, case_files: CaseFiles) -> float:
        """Measures an accepted run."""
        output = f"{result.kept_folder}/out"
        if self.program:
            return self._run_program(worker, self.program, case_files, output)
        match self.name:
            case "time":
                return result.cpu_s
            case "memory":
                return result.memory_mb
            case "queries":
                with open(output, "rb") as lines:
                    return sum(not line.isspace() for line in lines)
        if self.by_share or result.score is None:
            return -result.share
        if self.minimise:
            return result.score
        return -result.score

    def text(self, reading: float) -> str:
        """A reading in words, with its unit."""
        if self.program:
            return number(reading)
        match self.name:
            case "time":
                return f"{reading:.3f} s"
            case "memory":
                return f"{reading:.1f} MB"
            case "queries":
                return plural(int(reading), "line") + " sent"
        if self.by_share:
            return f"{-reading * 100:.4g}% of the points"
        if self.minimise:
            return f"a score of {number(reading)}"
        return f"a score of {number(-reading)}"

    def _run_program(
        self, worker: Worker, spawn: Spawn, case_files: CaseFiles, output: str
    ) -> float:
        """Gives the program the input, and the answer or else the solution's output."""
        answer = output
        if case_files.has_answer:
            answer = case_files.answer
        paths = (
            worker.share_with_jury(case_files.input, "input", spawn.program),
            worker.share_with_jury(answer, "answer", spawn.program),
        )
        spawn = spawn._replace(args=(*spawn.args, *paths), readable=(worker.folder,))
        printed = run_tool(
            worker, f"program {self.name}", spawn, case_files.input
        ).read()
        try:
            value = float(printed)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise JudgeError(
                f"the program {self.name} must print one number, "
                f"and printed {quote(printed)}"
            )
        return value


def metric_for(
    session: Session, problem: Problem, what: str, has_maximum: bool
) -> Metric:
    """The metric that `--worst` names. If that is a program, it is built."""
    if what == "queries" and isinstance(problem.task_type, BatchTask):
        raise UsageError(
            f"--worst queries is for interactive problems, and {problem.name} is none"
        )
    if what == "score" and not problem.task_type.programs:
        raise UsageError(
            "--worst score needs a checker or an interactor that gives scores; "
            f"{problem.name} has none"
        )
    if what in _BUILT_IN:
        return Metric(what, minimise=problem.scoring.minimise, by_share=has_maximum)
    try:
        source, args = read_call("--worst", what)
    except UsageError as error:
        raise UsageError(f"{error}; give {', '.join(_BUILT_IN)} or a program") from None
    spawn = Spawn(
        session.programs.jury_program(source), problem.limits.for_tools(), args
    )
    name = os.path.basename(source.path) or files.display_path(source.command[0])
    return Metric(name, program=spawn)
