"""Runs the program with which a legacy package turns a group's results into its verdict and score."""

from collections.abc import Sequence
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.judging.session import Session
from harness.judging.tools import run_tool
from harness.model.limits import Limits
from harness.model.programs import Source
from harness.model.verdict import Verdict
from harness.process.watch.spawn import Spawn
from harness.process.watch.worker import Worker
from harness.rules.compare import to_float
from harness.rules.scoring import Graded
from harness.text import quote


def run_grader(
    session: Session, grader: Source, limits: Limits, results: Sequence[Graded], flags: Sequence[str]
) -> Graded:
    spawn = Spawn(session.jury_program(grader), limits.for_jury(), tuple(flags))
    return session.executor.map([_GraderJob(spawn, tuple(results))])[0]


class _GraderJob(NamedTuple):
    spawn: Spawn
    results: tuple[Graded, ...]

    def run(self, worker: Worker) -> Graded:
        path = f"{worker.folder}/results"
        lines = (f"{verdict.kattis.replace('RE', 'RTE')} {score}\n".encode() for verdict, score in self.results)
        files.write(path, lines)
        said = run_tool(worker, "grader", self.spawn, path).read()
        words = said.replace(b"RTE", b"RE").split()
        score = to_float(words[1]) if len(words) == 2 else None
        if score is None or words[0] not in (b"AC", b"WA", b"TLE", b"RE", b"MLE", b"OLE"):
            raise JudgeError(f"the grader printed {quote(said)}, which is not a solution's verdict and score")
        return Verdict(words[0].decode()), score
