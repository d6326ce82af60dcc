"""Runs a solution against a recorded dialogue."""

import os
from collections.abc import Sequence
from itertools import groupby

from harness import files
from harness.formats import transcripts
from harness.formats.transcripts import TranscriptLine
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.jury_build import assemble
from harness.judging.session import Session
from harness.model.limits import Limits
from harness.model.problem import PackageOrigin, Problem
from harness.model.programs import Program, Source
from harness.model.results import CaseResult
from harness.model.task_types import InteractiveTask, JuryProgram
from harness.model.test_set import Case, Group, Points, StoredData, TestSet
from harness.model.verdict import Verdict

# A recording does not say what its problem's limits were.
_LIMITS = Limits(time_s=5, memory_mb=2048)
_PLAYBACK = os.path.join(os.path.dirname(__file__), "playback.py")


def interactor_side(lines: Sequence[TranscriptLine]) -> bytes:
    return b"".join(
        line.text + b"\n" for line in lines if line.kind == transcripts.INTERACTOR
    )


def replay(
    session: Session, path: str, lines: Sequence[TranscriptLine], solution: Program
) -> CaseResult:
    """AC means that the solution says what it said before, in every pass."""
    problem = Problem(
        name="replay",
        title="",
        origin=PackageOrigin(path),
        limits=_LIMITS,
        task_type=InteractiveTask(JuryProgram(Source(_PLAYBACK))),
        tests=TestSet({}, Group("", Points(0, "sum"), ())),
    )
    session.hide([path])
    problem = session.with_limits(problem)
    jury, script = assemble(session, problem), f"{session.folder}/recording"
    result = CaseResult(Verdict.AC)
    for is_break, numbered in groupby(
        enumerate(lines, 1), lambda pair: pair[1].kind == transcripts.NEXT_PASS
    ):
        numbers, one_pass = zip(*numbered, strict=True)
        if not is_break and result.verdict is Verdict.AC:
            files.write(script, transcripts.render(one_pass))
            case = Case("", StoredData(script), checker_args=(str(numbers[0]),))
            job = CaseJob.of(
                jury, session.as_solution(solution), case, CaseFiles(script, os.devnull)
            )
            (result,) = session.executor.map([job])
    return result
