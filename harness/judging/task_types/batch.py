"""A batch task: the solution reads the input and writes an output.

It uses its standard streams, or named files in its working folder. The output goes to
the checkers. Where there is none, it is compared with the answer, token by token.
"""

import os
from functools import cache, partial

from harness import files
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import RunResult, StopReason
from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.task_types import BatchTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput, run_batch
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.rules import compare, verdicts

_parse_flags = cache(compare.parse_flags)
_RAN_CLEANLY = Ruling(Verdict.AC)
_UNCHECKED = Ruling(Verdict.AC, "there is no answer to compare with")


def judge(context: CaseContext, task_type: BatchTask) -> PassResult:
    """Run the solution on the input, and check its output."""
    if context.finished_run:
        result = result_of_run(context, *context.finished_run)
    else:
        spawn = context.solution_spawn()
        result = run_solution(context, spawn, context.paths.input, task_type.files)
    return check_output(context, result, task_type.compare)


def run_solution(
    context: CaseContext, spawn: Spawn, input_path: str, file_names: tuple[str, str]
) -> PassResult:
    """Run the solution. The ruling is AC if it ran cleanly and left an output.

    `file_names` are those of its input and its output; "" is the standard stream.
    """
    run, output, is_missing = run_with_files(
        context.worker, spawn, input_path, file_names
    )
    result = result_of_run(context, run, output)
    if is_missing and result.ruling.verdict is Verdict.AC:
        message = f"it wrote no file {file_names[1]}"
        if output.size:
            message += ", and printed to standard output instead"
        return result._replace(ruling=Ruling(Verdict.WA, message))
    return result


def result_of_run(
    context: CaseContext, run: RunResult, output: CapturedOutput
) -> PassResult:
    """Return a result whose ruling is AC, unless the run itself went wrong."""
    failure = verdicts.solution_failure(run, context.jury.limits, context.solution)
    return PassResult(failure or _RAN_CLEANLY, run, output)


def check_output(
    context: CaseContext, result: PassResult, compare_flags: Strings = ()
) -> PassResult:
    """Check the output of a run that has gone well so far."""
    ruling = result.ruling
    output = result.output
    assert output
    if ruling.verdict is Verdict.AC:
        if context.jury.task_type.checkers or context.for_answer:
            ruling = context.check(output.as_file())
        elif context.has_answer:
            options = _parse_flags((*compare_flags, *context.case.checker_args))
            answer = partial(files.chunks, context.paths.answer)
            ruling = compare.compare(output.chunks, answer, options)
        else:
            return result._replace(ruling=_UNCHECKED, unchecked=True)

    ruling = context.with_lost_thread(ruling, result.run)
    if ruling == result.ruling:
        return result
    return result._replace(ruling=ruling)


def run_with_files(
    worker: Worker, spawn: Spawn, input_path: str, file_names: tuple[str, str]
) -> tuple[RunResult, CapturedOutput, bool]:
    """Run a program that may read and write named files.

    Return its run, its output, and whether the named output file is missing. In that
    case the output is what it printed.
    """
    input_name, output_name = file_names
    stdin = input_path
    if input_name:
        spawn = with_input_file(worker, spawn, input_path, input_name)
        # The jury's reference solution may be written for either, so it gets both.
        if spawn.role is not Role.JURY:
            stdin = os.devnull

    run, stdout = run_batch(worker, spawn, stdin, name="output")
    if not output_name:
        return run, stdout, False
    path = f"{worker.scratch(spawn.role, spawn.instance).path}/{output_name}"
    if not files.is_plain_file(path):
        return run, stdout, True
    if os.path.getsize(path) > spawn.resource_limits.output_mb * files.MB:
        run = run._replace(stop=run.stop or StopReason.OUTPUT)
        return run, output_from_file(worker, os.devnull), False
    os.chmod(path, 0o600)
    return run, output_from_file(worker, path), False


def with_input_file(worker: Worker, spawn: Spawn, path: str, name: str) -> Spawn:
    """Give a program a copy of a file in its working folder, under this name."""
    folder = worker.fresh_folder("provided")
    files.write(f"{folder}/{name}", files.chunks(path))
    return spawn._replace(provided=folder)


def output_from_file(worker: Worker, path: str) -> CapturedOutput:
    """Return a copy of a file, as if a solution had printed it."""
    output = CapturedOutput(f"{worker.folder}/output")
    for chunk in files.chunks(path):
        output.add(chunk)
    return output
