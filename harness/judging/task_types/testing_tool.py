"""A testing tool: it is called with its own arguments and then a command, which it starts and talks to.

It gets the case's input where its arguments say {input}, and on standard input. It rejects by a status other than 0,
by a traceback, or in so many words. Each time that it starts the command is one pass.

Many tools exit with 0 whatever happens. So a case is accepted only if the tool is known to reject by its status, or
prints what the user says that it prints on success. Otherwise the case only ran.
"""

import re

from harness.judging import conventions
from harness.judging.task_types.context import CaseContext, PassResult
from harness.judging.task_types.interactive import transcript_bytes
from harness.model.facts import NO_RUN, RunResult, StopReason
from harness.model.results import Ruling
from harness.model.task_types import TestingToolTask
from harness.model.verdict import Verdict
from harness.process.relay.dialogue import DialogueSides
from harness.process.testing_tool import TestingToolResult, ToolOutputReader, run_driven
from harness.rules import verdicts
from harness.text import decode

_ADVICE = "Say what it prints on success with --tool-accepts REGEX."
_NEVER_STARTED = (
    "the tool ended without starting the solution. "
    "Give its arguments in the quotes, with {input} for a case's file, as in --tool 'testing_tool.py -f {input}'"
)


def judge_passes(context: CaseContext, task_type: TestingToolTask) -> list[PassResult]:
    """They end with the first that is not accepted."""
    jury = context.jury
    tool, printed, conversations = run_tool(context, task_type)
    if not conversations:
        return [
            PassResult(
                Ruling(
                    Verdict.JE,
                    _NEVER_STARTED,
                    jury_stderr=decode(printed + tool.stderr),
                ),
                NO_RUN,
            )
        ]
    passes = []
    for conversation in conversations:
        said = (
            _hear(context, task_type, tool, printed)
            if conversation is conversations[-1]
            else Ruling(Verdict.AC)
        )
        if conversation.deadlock:
            # A tool that has given its verdict may leave the solution waiting for a reply.
            before = conventions.of_tool(
                0, decode(conversation.interactor.stderr), decode(printed)
            )
            said = before if before and before.verdict is Verdict.WA else None
        ruling = verdicts.dialogue_ruling(
            conversation, said, jury.limits, context.solution
        )
        ruling = verdicts.with_lost_thread(
            ruling, conversation.solution, jury.limits, context.solution
        )
        passes.append(
            PassResult(
                ruling, conversation.solution, transcripts=(conversation.transcript,)
            )
        )
        if ruling.verdict is not Verdict.AC:
            return passes
    if doubt := _doubt(task_type, decode(printed), decode(tool.stderr)):
        words = passes[-1].ruling.message or "The tool printed nothing."
        passes[-1] = passes[-1]._replace(
            ruling=Ruling(Verdict.AC, f"{words}\n{doubt}"), unchecked=True
        )
    return passes


def run_tool(context: CaseContext, task_type: TestingToolTask) -> TestingToolResult:
    def jury_accepted(run: RunResult, printed: bytes) -> bool:
        ruling = _hear(context, task_type, run, printed)
        return ruling is not None and ruling.verdict is Verdict.AC

    sides = DialogueSides(
        solution=context.solution_spawn(),
        interactor=context.jury_spawn(task_type.tool, (), task_type.tool.args),
        jury_accepted=bool,
        transcript_bytes=transcript_bytes(context.jury),
        terminal=context.jury.pty,
    )
    hearing = ToolOutputReader(
        jury_accepted,
        has_rejected=lambda stderr: conventions.has_traceback(decode(stderr)),
    )
    return run_driven(context.worker, sides, context.paths.input, hearing)


def _hear(
    context: CaseContext, task_type: TestingToolTask, run: RunResult, printed: bytes
) -> Ruling | None:
    """AC here means only that the tool has no complaint that the judge knows of."""
    if run.stop in (StopReason.DISMISSED, StopReason.DEADLOCK):
        return None
    ruling = (
        None
        if run.stop
        else conventions.of_tool(run.status, decode(run.stderr), decode(printed))
    )
    confined = bool(context.jury.programs[task_type.tool.source].access)
    return ruling or verdicts.jury_failure(
        "tool", run, context.jury.limits.for_jury(), confined
    )


def _doubt(task_type: TestingToolTask, stdout: str, stderr: str) -> str:
    """Why the exit status 0 of a tool that printed this is no acceptance, or "" if it is one."""
    if task_type.accepts:
        if any(
            re.search(task_type.accepts, text, re.MULTILINE)
            for text in (stdout, stderr)
        ):
            return ""
        return "Not accepted: nothing that the tool printed matches --tool-accepts."
    if not task_type.rejects_by_status:
        return f"Not checked: this tool was not seen to reject junk by its exit status. {_ADVICE}"
    if conventions.tool_sounds_like_rejection(stdout, stderr):
        return f"Not checked: the tool exited with 0, but its words suggest a failure. {_ADVICE}"
    return ""
