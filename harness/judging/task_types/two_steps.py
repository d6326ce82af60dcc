"""The IOI's two-steps task: the second run knows only a file that the first wrote.

The grader, which is built into the solution, writes that file and reads it.
"""

from harness import files
from harness.judging.task_types import batch
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.task_types import TwoStepsTask
from harness.model.verdict import Verdict

_MESSAGE_FILE = "message"


def judge(context: CaseContext, task_type: TwoStepsTask) -> list[PassResult]:
    """Run `PROGRAM 0 FILE` on the input, then `PROGRAM 1 FILE`, and check that."""
    spawn = context.solution_spawn()
    first = batch.run_solution(
        context,
        spawn._replace(args=(*spawn.args, "0", _MESSAGE_FILE)),
        context.paths.input,
        file_names=("", _MESSAGE_FILE),
    )
    if first.ruling.verdict is not Verdict.AC:
        return [first]

    assert first.output
    second_input = f"{context.worker.folder}/second.in"
    files.write(second_input, first.output.chunks())
    second = batch.run_solution(
        context,
        spawn._replace(args=(*spawn.args, "1", _MESSAGE_FILE)),
        second_input,
        file_names=(_MESSAGE_FILE, ""),
    )
    second = batch.check_output(context, second, task_type.compare)
    return [first, second._replace(input_path=second_input)]
