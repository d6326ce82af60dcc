"""Judges one solution on a run of cases, inside a worker. Brief ones are started as a series."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.errors import JudgeError
from harness.judging.case import CaseFiles, CaseJob, judge_error
from harness.judging.jury import Jury
from harness.model.programs import Program
from harness.model.protocol import Batch
from harness.model.results import CaseResult
from harness.model.tests import Case
from harness.model.verdict import Verdict
from harness.process.watch.series import run_batches
from harness.process.watch.worker import Worker
from harness.workers.shared import Shared

_BRIEF_S = 0.04
_LEAST_PATIENCE_S, _PATIENCE_FACTOR = 0.02, 4
# A series that breaks off has cost more than it saved.
_MOST_SETBACKS = 2


def is_brief_success(result: CaseResult) -> bool:
    return result.verdict is Verdict.AC and result.wall_s < _BRIEF_S


class RunJob(NamedTuple):
    """Gives results for the first few of its cases: it leaves off once they fail or take time."""

    sides: Shared[tuple[Jury, Program]]
    cases: tuple[tuple[Case, CaseFiles], ...]
    usual_s: float  # what the solution's last case took

    def run(self, worker: Worker) -> list[CaseResult]:
        solution = self.sides.value[1]
        jobs = [CaseJob(self.sides, *each) for each in self.cases]
        results: list[CaseResult] = []
        if solution.argv not in worker.setbacks:  # its first run here also waits for launchers to start
            worker.setbacks = {solution.argv: 0}
            results.append(jobs[0].run(worker))
            if not is_brief_success(results[0]):
                return results
        rest = jobs[len(results) :]
        if len(rest) > 1 and worker.setbacks[solution.argv] < _MOST_SETBACKS and _suits_series(worker, rest):
            patience_s = max(_LEAST_PATIENCE_S, _PATIENCE_FACTOR * self.usual_s)
            results += _as_series(worker, rest, patience_s)
            worker.setbacks[solution.argv] += len(results) < len(jobs) or results[-1].wall_s > patience_s
        for job in jobs[len(results) :]:
            if results and not is_brief_success(results[-1]):
                break
            results.append(job.run(worker))
        return results


def _suits_series(worker: Worker, jobs: Sequence[CaseJob]) -> bool:
    jury, solution = jobs[0].sides.value
    protocol = jury.protocol
    if not worker.runs_series or not isinstance(protocol, Batch) or protocol.passes > 1:
        return False
    # The launcher can check quickly only that an empty folder has stayed empty.
    needs_files = solution.links or any(protocol.files) or any(job.case.files for job in jobs)
    return bool(solution.access) and not (needs_files or solution.script or jury.keep)


def _as_series(worker: Worker, jobs: Sequence[CaseJob], patience_s: float) -> list[CaseResult]:
    """A fault of the harness spoils the series. Its cases may have run, so they get JE and no second run."""
    try:
        spawn = jobs[0].meeting(worker).solution_spawn()
        cases = [(job.case.solution_args, job.ready.input) for job in jobs]
        runs = run_batches(worker, spawn, cases, patience_s)
        return [job.conclude(job.meeting(worker)._replace(ran=ran)) for job, ran in zip(jobs, runs, strict=False)]
    except (JudgeError, OSError) as error:
        return [judge_error(worker, error)] * len(jobs)
