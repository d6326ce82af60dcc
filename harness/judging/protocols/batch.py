"""A batch task: the solution reads the input on standard input, and writes its output on standard output.

The output is then given to the checkers. Where there is none, it is compared with the answer, token by token.
"""

from functools import cache

from harness import files
from harness.judging.protocols.meeting import Meeting, Pass
from harness.model.protocol import Batch
from harness.process.watch.batch import run_batch
from harness.rules import compare, verdicts

_parse_flags = cache(compare.parse_flags)


def judge_pass(meeting: Meeting, protocol: Batch) -> Pass:
    limits, paths = meeting.jury.limits, meeting.paths
    run, output = run_batch(meeting.worker, meeting.solution_spawn(), paths.input, name="output")
    ruling = verdicts.failure(run, limits, meeting.solution)
    if ruling is None and protocol.checkers:
        ruling = meeting.check(output.as_file())
    elif ruling is None:
        options = _parse_flags((*protocol.compare, *meeting.case.checker_args))
        ruling = compare.compare(output.chunks, lambda: files.chunks(paths.answer), options)
    return Pass(verdicts.with_lost_thread(ruling, run, limits, meeting.solution), run, output)
