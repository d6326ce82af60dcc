"""A task that is judged by a contest's testing tool, which starts the solution itself.

The tool is called with its own arguments and then a command. It gets the case's input
where its arguments say {input}, and on standard input. It rejects by a status other
than 0, by a traceback, or in words. Each time that it starts the command is one pass.

Many tools exit with 0 whatever happens. So a case is accepted only if the tool is known
to reject by its status, or prints what the user says that it prints on success.
Otherwise the case is unchecked.
"""

import re
from functools import partial

from harness.judging import plain_messages
from harness.judging.conventions import JuryKind
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import NO_RUN, DialogueResult, RunResult, StopReason
from harness.model.results import Ruling
from harness.model.task_types import TestingToolTask
from harness.model.verdict import Verdict
from harness.process.testing_tool import (
    TestingToolResult,
    TestingToolSetup,
    run_testing_tool,
)
from harness.rules import verdicts
from harness.text import decode

_ADVICE = "Say what it prints on success with --tool-accepts REGEX."
_NEVER_STARTED = (
    "the tool ended without starting the solution. Give its arguments in the quotes, "
    "with {input} for a case's file, as in --tool 'testing_tool.py -f {input}'"
)


def judge(context: CaseContext, task_type: TestingToolTask) -> list[PassResult]:
    """Run the tool, and rule on its passes up to the first that is not accepted."""
    tool, stdout, dialogues = run_tool(context, task_type)
    if not dialogues:
        printed = decode(stdout + tool.stderr)
        failure = Ruling(Verdict.JE, _NEVER_STARTED, jury_stderr=printed)
        return [PassResult(failure, NO_RUN)]

    passes = []
    for dialogue in dialogues:
        if dialogue.deadlock:
            tool_ruling = _rejection_before_deadlock(dialogue, stdout)
        elif dialogue is dialogues[-1]:
            tool_ruling = _read_ruling(context, task_type, tool, stdout)
        else:
            tool_ruling = Ruling(Verdict.AC)  # it went on to the next pass
        passes.append(_rule_on_pass(context, dialogue, tool_ruling))
        if passes[-1].ruling.verdict is not Verdict.AC:
            return passes

    doubt = _reason_for_doubt(task_type, decode(stdout), decode(tool.stderr))
    if doubt:
        message = passes[-1].ruling.message or "The tool printed nothing."
        ruling = Ruling(Verdict.AC, f"{message}\n{doubt}")
        passes[-1] = passes[-1]._replace(ruling=ruling, unchecked=True)
    return passes


def run_tool(context: CaseContext, task_type: TestingToolTask) -> TestingToolResult:
    """Run the tool with the solution, and return the facts."""
    setup = TestingToolSetup(
        tool=context.jury_spawn(task_type.tool, (), task_type.tool.args),
        stdin=context.paths.input,
        solution=context.solution_spawn(),
        settings=context.link_settings()._replace(may_bypass=False),
        has_accepted=partial(_has_accepted, context, task_type),
        has_rejected=lambda stderr: plain_messages.has_traceback(decode(stderr)),
    )
    return run_testing_tool(context.worker, setup)


def _rule_on_pass(
    context: CaseContext, dialogue: DialogueResult, tool_ruling: Ruling | None
) -> PassResult:
    ruling = verdicts.dialogue_ruling(
        dialogue, tool_ruling, context.jury.limits, context.solution
    )
    return PassResult(
        ruling=context.with_lost_thread(ruling, dialogue.solution),
        run=dialogue.solution,
        transcripts=(dialogue.transcript,),
    )


def _has_accepted(
    context: CaseContext, task_type: TestingToolTask, run: RunResult, stdout: bytes
) -> bool:
    ruling = _read_ruling(context, task_type, run, stdout)
    return ruling is not None and ruling.verdict is Verdict.AC


def _read_ruling(
    context: CaseContext, task_type: TestingToolTask, run: RunResult, stdout: bytes
) -> Ruling | None:
    """AC here means only that the tool has no complaint that the judge knows of."""
    if run.stop in (StopReason.DISMISSED, StopReason.DEADLOCK):
        return None
    if run.stop is None:
        ruling = plain_messages.read_tool_ruling(
            run.status, stderr=decode(run.stderr), stdout=decode(stdout)
        )
        if ruling:
            return ruling
    confined = bool(context.jury.programs[task_type.tool.source].access)
    return verdicts.jury_failure(
        JuryKind.TESTING_TOOL.value, run, context.jury.limits.for_jury(), confined
    )


def _rejection_before_deadlock(
    dialogue: DialogueResult, stdout: bytes
) -> Ruling | None:
    """A tool that has given its verdict may leave the solution waiting for a reply."""
    ruling = plain_messages.read_tool_ruling(
        0, stderr=decode(dialogue.interactor.stderr), stdout=decode(stdout)
    )
    if ruling and ruling.verdict is Verdict.WA:
        return ruling
    return None


def _reason_for_doubt(task_type: TestingToolTask, stdout: str, stderr: str) -> str:
    """Return why the tool's exit status 0 is no acceptance, or "" if it is one."""
    if task_type.accepts:
        for text in (stdout, stderr):
            if re.search(task_type.accepts, text, re.MULTILINE):
                return ""
        return "Not accepted: nothing that the tool printed matches --tool-accepts."
    if not task_type.rejects_by_status:
        reason = "this tool was not seen to reject junk by its exit status"
    elif plain_messages.tool_sounds_like_rejection(stdout, stderr):
        reason = "the tool exited with 0, but its words suggest a failure"
    else:
        return ""
    return f"Not checked: {reason}. {_ADVICE}"
