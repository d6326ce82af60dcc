"""An interactive task: each side's output is the other's input.

The interactor gets the path of the case's input, and gives its verdict by its exit
status. If it accepts and there is a checker, that then reads the file that it wrote.
"""

import os
from contextlib import suppress

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import CONVENTIONS, JuryKind, Plain
from harness.judging.task_types.context import (
    CaseContext,
    PassResult,
    extra_args,
    with_earlier_score,
)
from harness.model.facts import DialogueResult, RunResult, StopReason
from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask
from harness.model.verdict import Verdict
from harness.process.relay.dialogue import run_dialogue
from harness.process.spawn import Spawn
from harness.rules import verdicts


def judge(context: CaseContext, task_type: InteractiveTask) -> PassResult:
    """Run the solution against the interactor, and then any checkers."""
    result = interact(context, task_type)
    return result._replace(ruling=run_checkers(context, result.ruling))


def interact(context: CaseContext, task_type: InteractiveTask) -> PassResult:
    """Run the solution against the interactor, and rule on their dialogue."""
    interactor = Interactor(context, task_type)
    dialogue = run_dialogue(
        context.worker,
        solution=context.solution_spawn(),
        interactor=interactor.spawn,
        settings=context.link_settings(),
        on_jury_end=interactor.on_end,
    )
    ruling = verdicts.dialogue_ruling(
        dialogue, interactor.ruling_on(dialogue), context.jury.limits, context.solution
    )
    # A rejection of what the solution did write stands, whatever its threads did next.
    if dialogue.gave_end_of_input or ruling.verdict is not Verdict.WA:
        ruling = context.with_lost_thread(ruling, dialogue.solution)
    return PassResult(ruling, dialogue.solution, transcripts=(dialogue.transcript,))


def run_checkers(context: CaseContext, ruling: Ruling) -> Ruling:
    """After an accepted dialogue, have any checkers read the interactor's file."""
    if ruling.verdict is not Verdict.AC or not context.jury.task_type.checkers:
        return ruling
    if not os.path.lexists(context.paths.output):
        files.write(context.paths.output, b"")
    return with_earlier_score(context.check(context.paths.output), ruling)


class Interactor:
    """One run of an interactor: how it is started, and its verdict once it ends."""

    def __init__(self, context: CaseContext, task_type: InteractiveTask) -> None:
        self._context = context
        self._program = task_type.interactor
        self.spawn = _interactor_spawn(context, task_type)
        self.ruling: Ruling | None = None  # it stays None if the judge ends it

    def on_end(self, run: RunResult) -> bool:
        """Read the verdict of the interactor, and return whether it accepted.

        The relay calls this at once, since only an accepted solution may run on.
        """
        if run.stop in (StopReason.DISMISSED, StopReason.DEADLOCK):
            return False
        self.ruling = self._context.read_ruling(
            JuryKind.INTERACTOR, self._program, self.spawn, run
        )
        return self.ruling.verdict is Verdict.AC

    def ruling_on(self, dialogue: DialogueResult) -> Ruling | None:
        """Return its verdict, or JE if it crashed before it had read anything."""
        ruling = self.ruling
        if ruling is None or ruling.verdict is not Verdict.WA:
            return ruling
        # A rejection carries the interactor's stderr only if that holds a traceback.
        # Even a failed assertion cannot be about an output that it has not read.
        crashed = bool(ruling.jury_stderr)
        # The end of an empty output counts as something that it has read.
        was_silent = not dialogue.transcript.solution_start
        has_read = dialogue.interactor_read_output or (
            dialogue.gave_end_of_input and was_silent
        )
        if has_read or not crashed:
            return ruling
        message = f"the interactor failed before the dialogue began: {ruling.message}"
        return ruling._replace(verdict=Verdict.JE, message=message)


def _interactor_spawn(context: CaseContext, task_type: InteractiveTask) -> Spawn:
    interactor = task_type.interactor
    convention = CONVENTIONS[interactor.convention]
    if context.case.run is not None and isinstance(convention, Plain):
        # The case is only a numbered run of the interactor, with no input to name.
        interactor = interactor._replace(args_are_complete=True)
    paths = convention.interactor_args(context.paths)
    extra = _interactor_extra_args(task_type, context.case.checker_args)
    return context.jury_spawn(interactor, paths, extra)


def _interactor_extra_args(task_type: InteractiveTask, case_args: Strings) -> Strings:
    """Return its own arguments, and the case's too if it can take them."""
    interactor = task_type.interactor
    own_args = extra_args(JuryKind.INTERACTOR, interactor)
    if CONVENTIONS[interactor.convention].takes_one_extra_arg:
        count = len(interactor.args) + len(case_args)
        if count != 1 or task_type.checkers:
            return own_args
    with suppress(JudgeError):
        return extra_args(JuryKind.INTERACTOR, interactor, case_args)
    return own_args
