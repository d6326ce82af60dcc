"""Runs a solution against a recorded dialogue, with `playback.py` as the interactor."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby

from harness import files
from harness.debugging import playback
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_builder import build_jury
from harness.judging.session import Session
from harness.model.limits import Limits
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Program, Source
from harness.model.results import CaseResult
from harness.model.task_types import InteractiveTask, JuryProgram
from harness.model.test_set import Case, Group, Points, StoredData, TestSet
from harness.model.verdict import Verdict
from harness.process.monitor.worker import Worker
from harness.records import NamedTuple

# A recording does not say what its problem's limits were.
_LIMITS = Limits(time_s=5, memory_mb=2048)


class ReplayResult(NamedTuple):
    """How a solution compares with a recording."""

    result: CaseResult  # AC if it wrote what the recording has, in every pass
    reached_gap: bool = False  # it did so up to a part that the recording leaves out
    # The number of the recording's line at which it wrote another token.
    first_difference: int | None = None


def compare_with_recording(
    session: Session, path: str, lines: Sequence[TranscriptLine], solution: Program
) -> ReplayResult:
    """Run a solution against each pass of the recording at `path`, until it differs."""
    session.read_rules.hide([path])
    jury = build_jury(session, session.loader.with_limits(_playback_problem(path)))
    solution = session.programs.as_solution(solution)
    script = f"{session.folder}/recording"

    replayed = ReplayResult(CaseResult(Verdict.AC))
    for first_line_number, pass_lines in _passes(lines):
        files.write(script, transcripts.render(pass_lines))
        case = Case("", StoredData(script), checker_args=(str(first_line_number),))
        job = CaseJob.of(jury, solution, case, CaseFiles(script, os.devnull))
        (replayed,) = session.executor.map([_ReplayJob(job)])
        if replayed.result.verdict is not Verdict.AC:
            break
    return replayed


def interactor_side(lines: Sequence[TranscriptLine]) -> bytes:
    """Return what the interactor wrote, as an input for the solution."""
    return b"".join(
        line.text + b"\n" for line in lines if line.kind == transcripts.INTERACTOR
    )


def _playback_problem(path: str) -> Problem:
    return Problem(
        name="replay",
        title="",
        origin=PackageOrigin(path),
        limits=_LIMITS,
        task_type=InteractiveTask(JuryProgram(Source(playback.__file__))),
        tests=TestSet({}, Group("", Points(0, "sum"), ())),
    )


def _passes(
    lines: Sequence[TranscriptLine],
) -> Iterator[tuple[int, list[TranscriptLine]]]:
    """Yield the number of each pass's first line, and its lines."""
    line_number = 1
    for is_separator, group in groupby(
        lines, lambda line: line.kind == transcripts.NEXT_PASS
    ):
        group_lines = list(group)
        if not is_separator:
            yield line_number, group_lines
        line_number += len(group_lines)


class _ReplayJob(NamedTuple):
    """A worker's job of playing one pass back."""

    job: CaseJob

    def run(self, worker: Worker) -> ReplayResult:
        """Judge the pass, and read where the playback stopped."""
        result = self.job.run(worker)
        if result.verdict is not Verdict.WA:
            return ReplayResult(result)
        difference_file = f"{worker.feedback}/{playback.DIFFERENCE_FILE}"
        if os.path.exists(difference_file):
            line_number = int(files.read(difference_file))
            return ReplayResult(result, first_difference=line_number)
        reached_gap = os.path.exists(f"{worker.feedback}/{playback.GAP_FILE}")
        return ReplayResult(result, reached_gap=reached_gap)
