"""An output-only task: the submission holds an output for each case. A program is run as in a batch task."""

import os
import re

from harness import files
from harness.judging.task_types import batch
from harness.judging.task_types.context import Meeting, Pass
from harness.model.facts import NO_RUN
from harness.model.results import Ruling
from harness.model.task_types import OutputOnly
from harness.model.verdict import Verdict
from harness.rules import verdicts


def judge_pass(meeting: Meeting, protocol: OutputOnly) -> Pass:
    if meeting.solution.argv:
        return batch.with_output_judged(meeting, _run_program(meeting, protocol), protocol.compare)
    case, limit_mb = os.path.basename(meeting.case.name), meeting.jury.limits.output_mb
    found = {path: os.path.basename(name) for name, path in meeting.solution.files if _is_for(name, case)}
    if not found:
        missing = Ruling(Verdict.WA, f"there is no output for it, such as {case}.out or output_{case}.txt")
        return Pass(missing, NO_RUN, batch.as_output(meeting.worker, os.devnull))
    if max(map(os.path.getsize, found)) > limit_mb * files.MB:
        return Pass(Ruling(Verdict.OLE, f"passed the output limit of {limit_mb} MB"), NO_RUN)
    handed_in = Pass(Ruling(Verdict.AC), NO_RUN, batch.as_output(meeting.worker, next(iter(found))))
    if len(set(map(files.read, found))) > 1:
        names = " and ".join(sorted(found.values()))
        return handed_in._replace(ruling=Ruling(Verdict.WA, f"it has outputs that differ: {names}"))
    return batch.with_output_judged(meeting, handed_in, protocol.compare)


def _run_program(meeting: Meeting, protocol: OutputOnly) -> Pass:
    """Contestants run their programs as they please, so one may use the task's files or its standard streams."""
    reads, writes = protocol.files
    spawn, source = meeting.solution_spawn(), meeting.paths.input
    if reads:
        provided = meeting.worker.fresh_folder("provided")
        files.write(f"{provided}/{reads}", files.chunks(source))
        spawn = spawn._replace(provided=provided)
    run, output, _ = batch.run_with_files(meeting.worker, spawn, source, ("", writes))
    failure = verdicts.failure(run, meeting.jury.limits, meeting.solution)
    return Pass(failure or Ruling(Verdict.AC), run, output)


def _is_for(name: str, case: str) -> bool:
    """A whole number may have more or fewer zeros before it."""
    stem = os.path.splitext(os.path.basename(name))[0].lower()
    wanted = "0*" + str(int(case)) if case.isascii() and case.isdigit() else re.escape(case.lower())
    return bool(re.fullmatch(rf"(output[_-]?)?{wanted}", stem))
