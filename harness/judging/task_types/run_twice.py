"""Polygon's run-twice task: the second run knows only what a jury program hands it.

The second run's input is the file that the interactor writes in the first run. Where
there is no interactor, it is what the checker prints about the first run's output.
"""

import os

from harness import files
from harness.judging.conventions import ASKED_FOR_A_THIRD_RUN, PASS_VARIABLE
from harness.judging.task_types import batch, interactive
from harness.judging.task_types.context import (
    CaseContext,
    PassResult,
    with_earlier_score,
)
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask, RunTwiceTask
from harness.model.verdict import Verdict


def judge(context: CaseContext, task_type: RunTwiceTask) -> list[PassResult]:
    """Run the solution, and if the jury accepts that, run it on the jury's input."""
    second_input = f"{context.worker.folder}/second.in"
    dialogue_task = None
    if task_type.interactor:
        dialogue_task = InteractiveTask(task_type.interactor, task_type.checkers)

    context = _in_pass(context, 1)
    if dialogue_task:
        first = _first_dialogue(context, dialogue_task, second_input)
    else:
        first = _first_batch_run(context, task_type, second_input)
    if first.ruling.verdict is not Verdict.AC:
        return [first]

    context = _in_pass(context, 2)
    if dialogue_task and task_type.talks_twice:
        second = _second_dialogue(context, dialogue_task, second_input)
    else:
        second = _second_batch_run(context, task_type, second_input)
    ruling = with_earlier_score(second.ruling, first.ruling)
    return [first, second._replace(ruling=ruling)]


def _in_pass(context: CaseContext, number: int) -> CaseContext:
    return context._replace(jury_env=((PASS_VARIABLE, str(number)),))


def _first_dialogue(
    context: CaseContext, task_type: InteractiveTask, second_input: str
) -> PassResult:
    result = interactive.interact(context, task_type)
    if result.ruling.verdict is not Verdict.AC:
        return result
    if not os.path.isfile(context.paths.output):
        message = "the interactor wrote no file for the second run to read"
        return result._replace(ruling=Ruling(Verdict.JE, message))
    os.replace(context.paths.output, second_input)
    return result


def _first_batch_run(
    context: CaseContext, task_type: RunTwiceTask, second_input: str
) -> PassResult:
    spawn = context.solution_spawn()
    result = batch.run_solution(context, spawn, context.paths.input, task_type.files)
    if result.ruling.verdict is not Verdict.AC:
        return result

    assert result.output
    ruling, stdout = context.run_checker(task_type.checkers[0], result.output.as_file())
    if ruling.verdict is Verdict.AC and not stdout.size:
        ruling = Ruling(Verdict.JE, "the checker printed no input for the second run")
    files.write(second_input, stdout.chunks())
    return result._replace(ruling=ruling)


def _second_dialogue(
    context: CaseContext, task_type: InteractiveTask, second_input: str
) -> PassResult:
    """The interactor gets the second input, and the checker the case's own."""
    result = interactive.interact(context.with_paths(input=second_input), task_type)
    return result._replace(ruling=interactive.run_checkers(context, result.ruling))


def _second_batch_run(
    context: CaseContext, task_type: RunTwiceTask, second_input: str
) -> PassResult:
    """The solution gets the second input, and the checker the case's own."""
    spawn = context.solution_spawn()
    result = batch.run_solution(context, spawn, second_input, task_type.files)
    result = result._replace(input_path=second_input)
    has_failed = result.ruling.verdict is not Verdict.AC
    if has_failed or task_type.interactor or context.for_answer:
        return batch.check_output(context, result)

    assert result.output
    ruling, stdout = context.run_checker(task_type.checkers[0], result.output.as_file())
    if ruling.verdict is Verdict.AC and stdout.size:
        # It has accepted the output as a first run's, and not as the answer.
        ruling = Ruling(Verdict.JE, ASKED_FOR_A_THIRD_RUN)
    return result._replace(ruling=context.with_lost_thread(ruling, result.run))
