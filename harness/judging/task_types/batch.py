"""A batch task: the solution reads the input on standard input, and writes its output on standard output.
Either may be a named file in its working folder instead.

The output is then given to the checkers. Where there is none, it is compared with the answer, token by token.
"""

import os
from functools import cache

from harness import files
from harness.judging.task_types.context import Meeting, Pass
from harness.model.facts import Run, Stop
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.task_types import Batch
from harness.model.verdict import Verdict
from harness.process.monitor.batch import Output, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Account, Spawn
from harness.rules import compare, verdicts

_parse_flags = cache(compare.parse_flags)
_CLEAN = Ruling(Verdict.AC)


def judge_pass(meeting: Meeting, protocol: Batch) -> Pass:
    if meeting.ran:
        ran = _as_pass(meeting, *meeting.ran)
    else:
        ran = run_pass(meeting, meeting.solution_spawn(), meeting.paths.input, protocol.files)
    return with_output_judged(meeting, ran, protocol.compare)


def run_pass(meeting: Meeting, spawn: Spawn, source: str, names: tuple[str, str] = ("", "")) -> Pass:
    """AC if it ran cleanly and left an output."""
    run, output, is_missing = run_with_files(meeting.worker, spawn, source, names)
    return _as_pass(meeting, run, output, names[1] if is_missing else "")


def _as_pass(meeting: Meeting, run: Run, output: Output, missing: str = "") -> Pass:
    ruling = verdicts.failure(run, meeting.jury.limits, meeting.solution)
    if ruling is None and missing:
        printed = ", and printed to standard output instead" if output.size else ""
        ruling = Ruling(Verdict.WA, f"it wrote no file {missing}{printed}")
    return Pass(ruling=ruling or _CLEAN, run=run, output=output)


def with_output_judged(meeting: Meeting, ran: Pass, flags: Words = ()) -> Pass:
    ruling, output = ran.ruling, ran.output
    assert output
    if ruling.verdict is Verdict.AC and (meeting.jury.protocol.checkers or meeting.for_answer):
        ruling = meeting.check(output.as_file())
    elif ruling.verdict is Verdict.AC and not meeting.answered:
        return ran._replace(ruling=Ruling(Verdict.AC, "there is no answer to compare with"), unchecked=True)
    elif ruling.verdict is Verdict.AC:
        options = _parse_flags((*flags, *meeting.case.checker_args))
        ruling = compare.compare(output.chunks, lambda: files.chunks(meeting.paths.answer), options)
    ruling = verdicts.with_lost_thread(ruling, ran.run, meeting.jury.limits, meeting.solution)
    return ran if ruling == ran.ruling else ran._replace(ruling=ruling)


def run_with_files(worker: Worker, spawn: Spawn, source: str, names: tuple[str, str]) -> tuple[Run, Output, bool]:
    """Also whether the named output file is missing. The output is then what was printed."""
    reads, writes = names
    if reads:
        files.write(f"{(provided := worker.fresh_folder('provided'))}/{reads}", files.chunks(source))
        # A reference may be written for either.
        spawn, source = spawn._replace(provided=provided), source if spawn.account is Account.JURY else os.devnull
    run, printed = run_batch(worker, spawn, source, name="output")
    path = f"{worker.scratch[spawn.account].path}/{writes}"
    if not writes or not files.is_plain_file(path):
        return run, printed, bool(writes)
    if os.path.getsize(path) > spawn.allowance.output_mb * files.MB:
        return run._replace(stop=run.stop or Stop.OUTPUT), as_output(worker, os.devnull), False
    os.chmod(path, 0o600)
    return run, as_output(worker, path), False


def as_output(worker: Worker, path: str) -> Output:
    output = Output(f"{worker.folder}/output")
    for chunk in files.chunks(path):
        output.add(chunk)
    return output
