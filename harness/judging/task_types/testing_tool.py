"""A testing tool: it is called with its own arguments and then a command, which it starts and talks to.

It gets the case's input where its arguments say {input}, and on standard input. It rejects by a status other than 0,
by a traceback, or in so many words. Each time that it starts the command is one pass.

Many tools exit with 0 whatever happens. So a case is accepted only if the tool is known to reject by its status, or
prints what the user says that it prints on success. Otherwise the case only ran.
"""

import re

from harness.judging import conventions
from harness.judging.task_types.context import Meeting, Pass
from harness.judging.task_types.interactive import transcript_bytes
from harness.model.facts import NO_RUN, Run, Stop
from harness.model.results import Ruling
from harness.model.task_types import Driven
from harness.model.verdict import Verdict
from harness.process.relay.dialogue import Sides
from harness.process.testing_tool import Driven as ToolRun
from harness.process.testing_tool import Hearing, run_driven
from harness.rules import verdicts
from harness.text import decode

_ADVICE = "Say what it prints on success with --tool-accepts REGEX."
_NEVER_STARTED = (
    "the tool ended without starting the solution. "
    "Give its arguments in the quotes, with {input} for a case's file, as in --tool 'testing_tool.py -f {input}'"
)


def judge_passes(meeting: Meeting, protocol: Driven) -> list[Pass]:
    """They end with the first that is not accepted."""
    jury = meeting.jury
    tool, printed, conversations = run_tool(meeting, protocol)
    if not conversations:
        return [Pass(Ruling(Verdict.JE, _NEVER_STARTED, jury_stderr=decode(printed + tool.stderr)), NO_RUN)]
    passes = []
    for conversation in conversations:
        said = _hear(meeting, protocol, tool, printed) if conversation is conversations[-1] else Ruling(Verdict.AC)
        if conversation.deadlock:
            # A tool that has given its verdict may leave the solution waiting for a reply.
            before = conventions.of_tool(0, decode(conversation.interactor.stderr), decode(printed))
            said = before if before and before.verdict is Verdict.WA else None
        ruling = verdicts.dialogue_ruling(conversation, said, jury.limits, meeting.solution)
        ruling = verdicts.with_lost_thread(ruling, conversation.solution, jury.limits, meeting.solution)
        passes.append(Pass(ruling, conversation.solution, transcripts=(conversation.transcript,)))
        if ruling.verdict is not Verdict.AC:
            return passes
    if doubt := _doubt(protocol, decode(printed), decode(tool.stderr)):
        words = passes[-1].ruling.message or "The tool printed nothing."
        passes[-1] = passes[-1]._replace(ruling=Ruling(Verdict.AC, f"{words}\n{doubt}"), unchecked=True)
    return passes


def run_tool(meeting: Meeting, protocol: Driven) -> ToolRun:
    def is_content(run: Run, printed: bytes) -> bool:
        ruling = _hear(meeting, protocol, run, printed)
        return ruling is not None and ruling.verdict is Verdict.AC

    sides = Sides(
        solution=meeting.solution_spawn(),
        interactor=meeting.jury_spawn(protocol.tool, (), protocol.tool.args),
        is_content=bool,
        transcript_bytes=transcript_bytes(meeting.jury),
        terminal=meeting.jury.pty,
    )
    hearing = Hearing(is_content, has_rejected=lambda stderr: conventions.has_traceback(decode(stderr)))
    return run_driven(meeting.worker, sides, meeting.paths.input, hearing)


def _hear(meeting: Meeting, protocol: Driven, run: Run, printed: bytes) -> Ruling | None:
    """AC here means only that the tool has no complaint that the judge knows of."""
    if run.stop in (Stop.DISMISSED, Stop.DEADLOCK):
        return None
    ruling = None if run.stop else conventions.of_tool(run.status, decode(run.stderr), decode(printed))
    confined = bool(meeting.jury.programs[protocol.tool.source].access)
    return ruling or verdicts.jury_failure("tool", run, meeting.jury.limits.for_jury(), confined)


def _doubt(protocol: Driven, stdout: str, stderr: str) -> str:
    """Why the exit status 0 of a tool that printed this is no acceptance, or "" if it is one."""
    if protocol.accepts:
        if any(re.search(protocol.accepts, text, re.MULTILINE) for text in (stdout, stderr)):
            return ""
        return "Not accepted: nothing that the tool printed matches --tool-accepts."
    if not protocol.rejects_by_status:
        return f"Not checked: this tool was not seen to reject junk by its exit status. {_ADVICE}"
    if conventions.tool_sounds_like_rejection(stdout, stderr):
        return f"Not checked: the tool exited with 0, but its words suggest a failure. {_ADVICE}"
    return ""
