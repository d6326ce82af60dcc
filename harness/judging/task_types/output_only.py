"""An output-only task: the submission holds an output for each case.

A submission that is a program is run to make them, as in a batch task.
"""

import os
import re

from harness import files
from harness.judging.task_types import batch
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import NO_RUN
from harness.model.results import Ruling
from harness.model.task_types import OutputOnlyTask
from harness.model.verdict import Verdict


def judge(context: CaseContext, task_type: OutputOnlyTask) -> PassResult:
    """Find or make the submission's output for the case, and check it."""
    if context.solution.argv:
        result = _run_program(context, task_type)
    else:
        result = _find_output(context)
        if result.ruling.verdict is not Verdict.AC:
            return result
    return batch.check_output(context, result, task_type.compare)


def _run_program(context: CaseContext, task_type: OutputOnlyTask) -> PassResult:
    """Contestants run theirs as they please, so it may use the files or the streams."""
    worker = context.worker
    input_path = context.paths.input
    input_name, output_name = task_type.files
    spawn = context.solution_spawn()
    if input_name:
        spawn = batch.with_input_file(worker, spawn, input_path, input_name)
    run, output, _ = batch.run_with_files(worker, spawn, input_path, ("", output_name))
    return batch.result_of_run(context, run, output)


def _find_output(context: CaseContext) -> PassResult:
    """The ruling is AC if the submission holds one output for the case."""
    case = os.path.basename(context.case.name)
    names_by_path = {
        path: os.path.basename(name)
        for name, path in context.solution.files
        if _is_output_for(name, case)
    }
    paths = list(names_by_path)
    if not paths:
        message = f"there is no output for it, such as {case}.out or output_{case}.txt"
        nothing = batch.output_from_file(context.worker, os.devnull)
        return PassResult(Ruling(Verdict.WA, message), NO_RUN, nothing)

    limit_mb = context.jury.limits.output_mb
    if any(os.path.getsize(path) > limit_mb * files.MB for path in paths):
        message = f"exceeded the output limit of {limit_mb} MB"
        return PassResult(Ruling(Verdict.OLE, message), NO_RUN)

    ruling = Ruling(Verdict.AC)
    contents = {files.read(path) for path in paths}
    if len(contents) > 1:
        names = " and ".join(sorted(names_by_path.values()))
        ruling = Ruling(Verdict.WA, f"it has outputs that differ: {names}")
    return PassResult(ruling, NO_RUN, batch.output_from_file(context.worker, paths[0]))


def _is_output_for(file_name: str, case: str) -> bool:
    stem, _ = os.path.splitext(os.path.basename(file_name))
    case_pattern = re.escape(case.lower())
    if case.isascii() and case.isdigit():
        case_pattern = f"0*{int(case)}"  # it may have more or fewer leading zeros
    return bool(re.fullmatch(rf"(output[_-]?)?{case_pattern}", stem.lower()))
