"""A batch task: the solution reads the input on standard input, and writes its output on standard output.
Either may be a named file in its working folder instead.

The output is then given to the checkers. Where there is none, it is compared with the answer, token by token.
"""

import os
from functools import cache

from harness import files
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import RunResult, StopReason
from harness.model.programs import Words
from harness.model.results import Ruling
from harness.model.task_types import BatchTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.rules import compare, verdicts

_parse_flags = cache(compare.parse_flags)
_CLEAN = Ruling(Verdict.AC)


def judge_pass(context: CaseContext, task_type: BatchTask) -> PassResult:
    if context.ran:
        ran = _as_pass(context, *context.ran)
    else:
        ran = run_pass(
            context, context.solution_spawn(), context.paths.input, task_type.files
        )
    return with_output_judged(context, ran, task_type.compare)


def run_pass(
    context: CaseContext, spawn: Spawn, source: str, names: tuple[str, str] = ("", "")
) -> PassResult:
    """AC if it ran cleanly and left an output."""
    run, output, is_missing = run_with_files(context.worker, spawn, source, names)
    return _as_pass(context, run, output, names[1] if is_missing else "")


def _as_pass(
    context: CaseContext, run: RunResult, output: CapturedOutput, missing: str = ""
) -> PassResult:
    ruling = verdicts.failure(run, context.jury.limits, context.solution)
    if ruling is None and missing:
        printed = ", and printed to standard output instead" if output.size else ""
        ruling = Ruling(Verdict.WA, f"it wrote no file {missing}{printed}")
    return PassResult(ruling=ruling or _CLEAN, run=run, output=output)


def with_output_judged(
    context: CaseContext, ran: PassResult, flags: Words = ()
) -> PassResult:
    ruling, output = ran.ruling, ran.output
    assert output
    if ruling.verdict is Verdict.AC and (
        context.jury.task_type.checkers or context.for_answer
    ):
        ruling = context.check(output.as_file())
    elif ruling.verdict is Verdict.AC and not context.answered:
        return ran._replace(
            ruling=Ruling(Verdict.AC, "there is no answer to compare with"),
            unchecked=True,
        )
    elif ruling.verdict is Verdict.AC:
        options = _parse_flags((*flags, *context.case.checker_args))
        ruling = compare.compare(
            output.chunks, lambda: files.chunks(context.paths.answer), options
        )
    ruling = verdicts.with_lost_thread(
        ruling, ran.run, context.jury.limits, context.solution
    )
    return ran if ruling == ran.ruling else ran._replace(ruling=ruling)


def run_with_files(
    worker: Worker, spawn: Spawn, source: str, names: tuple[str, str]
) -> tuple[RunResult, CapturedOutput, bool]:
    """Also whether the named output file is missing. The output is then what was printed."""
    reads, writes = names
    if reads:
        files.write(
            f"{(provided := worker.fresh_folder('provided'))}/{reads}",
            files.chunks(source),
        )
        # A reference may be written for either.
        spawn, source = (
            spawn._replace(provided=provided),
            source if spawn.role is Role.JURY else os.devnull,
        )
    run, printed = run_batch(worker, spawn, source, name="output")
    path = f"{worker.scratch[spawn.role].path}/{writes}"
    if not writes or not files.is_plain_file(path):
        return run, printed, bool(writes)
    if os.path.getsize(path) > spawn.resource_limits.output_mb * files.MB:
        return (
            run._replace(stop=run.stop or StopReason.OUTPUT),
            as_output(worker, os.devnull),
            False,
        )
    os.chmod(path, 0o600)
    return run, as_output(worker, path), False


def as_output(worker: Worker, path: str) -> CapturedOutput:
    output = CapturedOutput(f"{worker.folder}/output")
    for chunk in files.chunks(path):
        output.add(chunk)
    return output
