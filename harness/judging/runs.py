"""Judges one solution on a run of cases, inside a worker. Brief ones are started as a series."""

import os
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from harness import log
from harness.errors import JudgeError
from harness.judging.case import CaseFiles, CaseJob
from harness.judging.jury import Jury
from harness.model.facts import Conversation
from harness.model.programs import Program
from harness.model.protocol import Batch, Dialogue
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
            try:
                results += _as_series(worker, rest, patience_s)
            except (JudgeError, OSError):  # an ordinary run meets the same fault, and reports it
                worker.end_all()
            worker.setbacks[solution.argv] += len(results) < len(jobs) or results[-1].wall_s > patience_s
        for job in jobs[len(results) :]:
            if results and not is_brief_success(results[-1]):
                break
            results.append(job.run(worker))
        return results


def _suits_series(worker: Worker, jobs: Sequence[CaseJob]) -> bool:
    jury, solution = jobs[0].sides.value
    protocol = jury.protocol
    # Only a confined program can be run again unnoticed, and only an empty folder is quick to check.
    if not (solution.access and worker.runs_series) or solution.links or solution.script or protocol.passes > 1:
        return False
    if jury.keep or log.enabled() or any(each.case.files for each in jobs):
        return False
    if isinstance(protocol, Dialogue):
        runs_alike = all(each.case.run is None for each in jobs)  # each numbered run has its own seed
        return runs_alike and not (protocol.checkers or jury.pty or protocol.interactor.cwd)
    return isinstance(protocol, Batch) and not any(protocol.files)


def _as_series(worker: Worker, jobs: Sequence[CaseJob], patience_s: float) -> Iterator[CaseResult]:
    if isinstance(protocol := jobs[0].sides.value[0].protocol, Dialogue):
        return _dialogues(worker, jobs, protocol, patience_s)
    return _batches(worker, jobs, patience_s)


def _batches(worker: Worker, jobs: Sequence[CaseJob], patience_s: float) -> Iterator[CaseResult]:
    spawn = jobs[0].meeting(worker).solution_spawn()
    runs = run_batches(worker, spawn, [(each.case.solution_args, each.ready.input) for each in jobs], patience_s)
    for each, ran in zip(jobs, runs, strict=False):
        yield each.conclude(each.meeting(worker)._replace(ran=ran))


def _dialogues(worker: Worker, jobs: Sequence[CaseJob], protocol: Dialogue, patience_s: float) -> Iterator[CaseResult]:
    from harness.judging.protocols.dialogue import interactor_spawn, sides_of
    from harness.process.relay.series import run_dialogues

    # Each interactor has a feedback folder of its own, since all are heard after the last has ended.
    os.makedirs(folders := f"{worker.folder}/series", exist_ok=True)
    meetings = [each.meeting_in(worker, f"series/{place}") for place, each in enumerate(jobs)]
    juries = [interactor_spawn(meeting, protocol) for meeting in meetings]
    solution = meetings[0].solution_spawn()
    talks = run_dialogues(
        worker,
        spawns=(solution, juries[0]._replace(writable=(folders,))),
        arguments=[(each.case.solution_args, jury.args) for each, jury in zip(jobs, juries, strict=True)],
        patience_s=patience_s,
        sides_at=lambda place: sides_of(meetings[place], protocol, solution),
    )

    def concluded(place: int, talk: Conversation) -> CaseResult:
        return jobs[place].conclude(meetings[place]._replace(talked=(juries[place], talk)))

    yield from starmap(concluded, enumerate(talks.whole))
    if talks.broken:
        first, again = concluded(len(talks.whole), talks.broken), jobs[len(talks.whole)].run(worker)
        # Running it again finds the cause, and is no second chance for a solution that fails by luck.
        yield first if again.verdict is Verdict.AC and first.verdict not in (Verdict.AC, Verdict.JE) else again
