"""Tasks in which the solution runs twice, and the second run knows only what it is handed.

In Polygon's run-twice a jury program stands between the runs. In the IOI's two steps the grader, which is built into
the solution, writes a file in the first run and reads it in the second.
"""

import os

from harness import files
from harness.judging.conventions import ASKED_FOR_A_THIRD_RUN, PASS_VARIABLE
from harness.judging.task_types import batch, interactive
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask, RunTwiceTask, TwoStepsTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput
from harness.rules import verdicts

_MESSAGE = "message"


def judge_runs(context: CaseContext, task_type: RunTwiceTask) -> list[PassResult]:
    """The last call of the checker gets the case's own input."""
    between = f"{context.worker.folder}/second.in"
    talks = (
        InteractiveTask(task_type.interactor, task_type.checkers)
        if task_type.interactor
        else None
    )
    context = _in_pass(context, 1)
    first = (
        _talk_first(context, talks, between)
        if talks
        else _compute_first(context, task_type, between)
    )
    if first.ruling.verdict is not Verdict.AC:
        return [first]
    context = _in_pass(context, 2)
    if talks and task_type.talks_twice:
        again = context._replace(paths=context.paths._replace(input=between))
        second = interactive.talk(again, talks, again.solution_spawn())
        second = second._replace(
            ruling=interactive.after_interactor(context, talks, second.ruling)
        )
    else:
        ran = batch.run_pass(
            context, context.solution_spawn(), between, task_type.files
        )
        judged = (
            batch.with_output_judged(context, ran)
            if talks
            else _checked_last(context, task_type, ran)
        )
        second = judged._replace(handed=between)
    return [
        first,
        second._replace(
            ruling=interactive.with_earlier_score(second.ruling, first.ruling)
        ),
    ]


def _in_pass(context: CaseContext, number: int) -> CaseContext:
    return context._replace(jury_env=((PASS_VARIABLE, str(number)),))


def _talk_first(
    context: CaseContext, task_type: InteractiveTask, between: str
) -> PassResult:
    first = interactive.talk(context, task_type, context.solution_spawn())
    if first.ruling.verdict is not Verdict.AC:
        return first
    if not os.path.isfile(context.paths.output):
        return first._replace(
            ruling=Ruling(
                Verdict.JE, "the interactor wrote no file for the second run to read"
            )
        )
    os.replace(context.paths.output, between)
    return first


def _compute_first(
    context: CaseContext, task_type: RunTwiceTask, between: str
) -> PassResult:
    first = batch.run_pass(
        context, context.solution_spawn(), context.paths.input, task_type.files
    )
    if first.ruling.verdict is not Verdict.AC or not first.output:
        return first
    ruling, printed = _ask(context, task_type, first.output)
    if ruling.verdict is Verdict.AC and not printed.size:
        ruling = Ruling(Verdict.JE, "the checker printed no input for the second run")
    files.write(between, printed.chunks())
    return first._replace(ruling=ruling)


def _checked_last(
    context: CaseContext, task_type: RunTwiceTask, ran: PassResult
) -> PassResult:
    """A checker that takes this output for a first run's has accepted it, but not as an answer."""
    if ran.ruling.verdict is not Verdict.AC or not ran.output or context.for_answer:
        return batch.with_output_judged(context, ran)
    ruling, printed = _ask(context, task_type, ran.output)
    if ruling.verdict is Verdict.AC and printed.size:
        ruling = Ruling(Verdict.JE, ASKED_FOR_A_THIRD_RUN)
    return ran._replace(
        ruling=verdicts.with_lost_thread(
            ruling, ran.run, context.jury.limits, context.solution
        )
    )


def _ask(
    context: CaseContext, task_type: RunTwiceTask, output: CapturedOutput
) -> tuple[Ruling, CapturedOutput]:
    return context._replace(paths=context.paths._replace(output=output.as_file())).ask(
        task_type.checkers[0]
    )


def judge_steps(context: CaseContext, task_type: TwoStepsTask) -> list[PassResult]:
    spawn, between = context.solution_spawn(), f"{context.worker.folder}/second.in"
    first = batch.run_pass(
        context,
        spawn._replace(args=(*spawn.args, "0", _MESSAGE)),
        context.paths.input,
        ("", _MESSAGE),
    )
    if first.ruling.verdict is not Verdict.AC or not first.output:
        return [first]
    files.write(between, first.output.chunks())
    ran = batch.run_pass(
        context,
        spawn._replace(args=(*spawn.args, "1", _MESSAGE)),
        between,
        (_MESSAGE, ""),
    )
    return [
        first,
        batch.with_output_judged(context, ran, task_type.compare)._replace(
            handed=between
        ),
    ]
