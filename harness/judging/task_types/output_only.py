"""An output-only task: the submission holds an output for each case. A program is run as in a batch task."""

import os
import re

from harness import files
from harness.judging.task_types import batch
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import NO_RUN
from harness.model.results import Ruling
from harness.model.task_types import OutputOnlyTask
from harness.model.verdict import Verdict
from harness.rules import verdicts


def judge_pass(context: CaseContext, task_type: OutputOnlyTask) -> PassResult:
    if context.solution.argv:
        return batch.with_output_judged(
            context, _run_program(context, task_type), task_type.compare
        )
    case, limit_mb = os.path.basename(context.case.name), context.jury.limits.output_mb
    found = {
        path: os.path.basename(name)
        for name, path in context.solution.files
        if _is_for(name, case)
    }
    if not found:
        missing = Ruling(
            Verdict.WA,
            f"there is no output for it, such as {case}.out or output_{case}.txt",
        )
        return PassResult(missing, NO_RUN, batch.as_output(context.worker, os.devnull))
    if max(map(os.path.getsize, found)) > limit_mb * files.MB:
        return PassResult(
            Ruling(Verdict.OLE, f"passed the output limit of {limit_mb} MB"), NO_RUN
        )
    handed_in = PassResult(
        Ruling(Verdict.AC), NO_RUN, batch.as_output(context.worker, next(iter(found)))
    )
    if len(set(map(files.read, found))) > 1:
        names = " and ".join(sorted(found.values()))
        return handed_in._replace(
            ruling=Ruling(Verdict.WA, f"it has outputs that differ: {names}")
        )
    return batch.with_output_judged(context, handed_in, task_type.compare)


def _run_program(context: CaseContext, task_type: OutputOnlyTask) -> PassResult:
    """Contestants run their programs as they please, so one may use the task's files or its standard streams."""
    reads, writes = task_type.files
    spawn, source = context.solution_spawn(), context.paths.input
    if reads:
        provided = context.worker.fresh_folder("provided")
        files.write(f"{provided}/{reads}", files.chunks(source))
        spawn = spawn._replace(provided=provided)
    run, output, _ = batch.run_with_files(context.worker, spawn, source, ("", writes))
    failure = verdicts.failure(run, context.jury.limits, context.solution)
    return PassResult(failure or Ruling(Verdict.AC), run, output)


def _is_for(name: str, case: str) -> bool:
    """A whole number may have more or fewer zeros before it."""
    stem = os.path.splitext(os.path.basename(name))[0].lower()
    wanted = (
        "0*" + str(int(case))
        if case.isascii() and case.isdigit()
        else re.escape(case.lower())
    )
    return bool(re.fullmatch(rf"(output[_-]?)?{wanted}", stem))
