"""A batch task: the solution reads the input on standard input, and writes its output on standard output.
Either may be a named file in its working folder instead.

The output is then given to the checkers. Where there is none, it is compared with the answer, token by token.
"""

import os
from functools import cache

from harness import files
from harness.judging.protocols.meeting import Meeting, Pass
from harness.model.facts import Run, Stop
from harness.model.protocol import Batch
from harness.model.results import Ruling
from harness.model.verdict import Verdict
from harness.process.watch.batch import Output, run_batch
from harness.process.watch.spawn import Account, Spawn
from harness.process.watch.worker import Worker
from harness.rules import compare, verdicts

_parse_flags = cache(compare.parse_flags)


def judge_pass(meeting: Meeting, protocol: Batch) -> Pass:
    limits, paths = meeting.jury.limits, meeting.paths
    run, output, missing = run_with_files(meeting.worker, meeting.solution_spawn(), paths.input, protocol.files)
    ruling = verdicts.failure(run, limits, meeting.solution)
    unchecked = ruling is None and not (missing or meeting.answered or protocol.checkers)
    if ruling is None and missing:
        printed = ", and printed to standard output instead" if output.size else ""
        ruling = Ruling(Verdict.WA, f"it wrote no file {protocol.files[1]}{printed}")
    elif ruling is None and protocol.checkers:
        ruling = meeting.check(output.as_file())
    elif unchecked:
        ruling = Ruling(Verdict.AC, "there is no answer to compare with")
    elif ruling is None:
        options = _parse_flags((*protocol.compare, *meeting.case.checker_args))
        ruling = compare.compare(output.chunks, lambda: files.chunks(paths.answer), options)
    assert ruling
    ruling = verdicts.with_lost_thread(ruling, run, limits, meeting.solution)
    return Pass(ruling=ruling, run=run, output=output, unchecked=unchecked and ruling.verdict is Verdict.AC)


def run_with_files(worker: Worker, spawn: Spawn, source: str, names: tuple[str, str]) -> tuple[Run, Output, bool]:
    """Also whether the named output file is missing. The output is then what was printed."""
    reads, writes = names
    if reads:
        files.write(f"{(provided := worker.fresh_folder('provided'))}/{reads}", files.chunks(source))
        # A reference may be written for either.
        spawn, source = spawn._replace(provided=provided), source if spawn.account is Account.JURY else os.devnull
    run, printed = run_batch(worker, spawn, source, name="output")
    path = f"{worker.scratch[spawn.account].path}/{writes}"
    # A link could lead the judge to a file that the solution may not read.
    if not writes or os.path.islink(path) or not os.path.isfile(path):
        return run, printed, bool(writes)
    output = Output(f"{worker.folder}/output")
    if os.path.getsize(path) > spawn.allowance.output_mb * files.MB:
        return run._replace(stop=run.stop or Stop.OUTPUT), output, False
    os.chmod(path, 0o600)
    for chunk in files.chunks(path):
        output.add(chunk)
    return run, output, False
