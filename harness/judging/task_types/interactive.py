"""An interactive task: the interactor gets the input's path, and each side's output is the other's input.

The interactor rules by its exit status. If it accepts and there is a checker, that then reads the file it wrote.
"""

import os
from contextlib import suppress

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import ASSUMED_PLAIN, CONVENTIONS
from harness.judging.jury import BuiltJury
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import DialogueResult, RunResult, StopReason
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask
from harness.model.verdict import Verdict
from harness.process.relay.dialogue import DialogueSides, run_dialogue
from harness.process.spawn import Spawn
from harness.rules import verdicts

_HEAD_BYTES = 64 * 1024
_RECORDED_HEAD_BYTES = files.MB


def judge_pass(context: CaseContext, task_type: InteractiveTask) -> PassResult:
    if context.talked:
        return _as_pass(context, task_type, *context.talked)
    talked = talk(context, task_type, context.solution_spawn())
    return talked._replace(ruling=after_interactor(context, task_type, talked.ruling))


def talk(
    context: CaseContext, task_type: InteractiveTask, solution: Spawn
) -> PassResult:
    sides = sides_of(context, task_type, solution)
    return _as_pass(
        context, task_type, sides.interactor, run_dialogue(context.worker, sides)
    )


def sides_of(
    context: CaseContext, task_type: InteractiveTask, solution: Spawn
) -> DialogueSides:
    interactor = interactor_spawn(context, task_type)

    def jury_accepted(run: RunResult) -> bool:
        said = _heard(context, task_type, interactor, run)
        return bool(said and said.verdict is Verdict.AC)

    return DialogueSides(
        solution=solution,
        interactor=interactor,
        jury_accepted=jury_accepted,
        transcript_bytes=transcript_bytes(context.jury),
        terminal=context.jury.pty,
    )


def _heard(
    context: CaseContext, task_type: InteractiveTask, interactor: Spawn, run: RunResult
) -> Ruling | None:
    if run.stop in (StopReason.DISMISSED, StopReason.DEADLOCK):
        return None
    return context.hear("interactor", task_type.interactor, interactor, run)


def _as_pass(
    context: CaseContext,
    task_type: InteractiveTask,
    interactor: Spawn,
    conversation: DialogueResult,
) -> PassResult:
    said = _heard(context, task_type, interactor, conversation.interactor)
    run, jury = conversation.solution, context.jury
    ruling = verdicts.dialogue_ruling(
        conversation, unless_at_start(said, conversation), jury.limits, context.solution
    )
    if conversation.gave_end_of_input or ruling.verdict is not Verdict.WA:
        ruling = verdicts.with_lost_thread(ruling, run, jury.limits, context.solution)
    return PassResult(ruling, run, transcripts=(conversation.transcript,))


def transcript_bytes(jury: BuiltJury) -> int:
    if jury.keep:
        return 2 * jury.limits.output_mb * files.MB
    return _RECORDED_HEAD_BYTES if jury.record else _HEAD_BYTES


def unless_at_start(said: Ruling | None, conversation: DialogueResult) -> Ruling | None:
    """An error before it has read anything, even an end of input, is the interactor's own."""
    if (
        not said
        or said.verdict is not Verdict.WA
        or "AssertionError" in said.jury_stderr
        or not said.jury_stderr
    ):
        return said
    if conversation.heard or (
        conversation.gave_end_of_input and not conversation.transcript.solution_start
    ):
        return said
    return said._replace(
        verdict=Verdict.JE,
        message=f"the interactor failed before the dialogue began: {said.message}",
    )


def interactor_spawn(context: CaseContext, task_type: InteractiveTask) -> Spawn:
    interactor, of_case = task_type.interactor, context.case.checker_args
    if context.case.run is not None and interactor.convention in (
        "plain",
        ASSUMED_PLAIN,
    ):  # there is no input to name
        interactor = interactor._replace(exact=True)
    extra = context.extra_args("interactor", interactor, ())
    # testlib.h has room for one word, and ends an interactor that gets more.
    by_header = interactor.convention.endswith(".h")
    if not by_header or (
        len((*interactor.args, *of_case)) == 1 and not task_type.checkers
    ):
        with suppress(JudgeError):
            extra = context.extra_args("interactor", interactor, of_case)
    return context.jury_spawn(
        interactor,
        CONVENTIONS[interactor.convention].interactor_args(context.paths),
        extra,
    )


def after_interactor(
    context: CaseContext, task_type: InteractiveTask, ruling: Ruling
) -> Ruling:
    if ruling.verdict is not Verdict.AC or not task_type.checkers:
        return ruling
    if not os.path.lexists(context.paths.output):
        files.write(context.paths.output, b"")
    return with_earlier_score(context.check(context.paths.output), ruling)


def with_earlier_score(last: Ruling, earlier: Ruling) -> Ruling:
    """A jury program that only accepts lets the score of the one before it stand."""
    if last.verdict is Verdict.AC and last.fraction is None and last.score is None:
        return last._replace(fraction=earlier.fraction, score=earlier.score)
    return last
