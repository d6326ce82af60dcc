"""An interactive task: the interactor gets the input's path, and each side's output is the other's input.

The interactor rules by its exit status. If it accepts and there is a checker, that then reads the file it wrote.
"""

import os
from contextlib import suppress

from harness import files
from harness.errors import JudgeError
from harness.judging.conventions import ASSUMED_PLAIN, CONVENTIONS
from harness.judging.jury import Jury
from harness.judging.task_types.context import Meeting, Pass
from harness.model.facts import Conversation, Run, Stop
from harness.model.results import Ruling
from harness.model.task_types import Dialogue
from harness.model.verdict import Verdict
from harness.process.relay.dialogue import Sides, run_dialogue
from harness.process.spawn import Spawn
from harness.rules import verdicts

_HEAD_BYTES = 64 * 1024
_RECORDED_HEAD_BYTES = files.MB


def judge_pass(meeting: Meeting, protocol: Dialogue) -> Pass:
    if meeting.talked:
        return _as_pass(meeting, protocol, *meeting.talked)
    talked = talk(meeting, protocol, meeting.solution_spawn())
    return talked._replace(ruling=after_interactor(meeting, protocol, talked.ruling))


def talk(meeting: Meeting, protocol: Dialogue, solution: Spawn) -> Pass:
    sides = sides_of(meeting, protocol, solution)
    return _as_pass(meeting, protocol, sides.interactor, run_dialogue(meeting.worker, sides))


def sides_of(meeting: Meeting, protocol: Dialogue, solution: Spawn) -> Sides:
    interactor = interactor_spawn(meeting, protocol)

    def is_content(run: Run) -> bool:
        said = _heard(meeting, protocol, interactor, run)
        return bool(said and said.verdict is Verdict.AC)

    return Sides(
        solution=solution,
        interactor=interactor,
        is_content=is_content,
        transcript_bytes=transcript_bytes(meeting.jury),
        terminal=meeting.jury.pty,
    )


def _heard(meeting: Meeting, protocol: Dialogue, interactor: Spawn, run: Run) -> Ruling | None:
    if run.stop in (Stop.DISMISSED, Stop.DEADLOCK):
        return None
    return meeting.hear("interactor", protocol.interactor, interactor, run)


def _as_pass(meeting: Meeting, protocol: Dialogue, interactor: Spawn, conversation: Conversation) -> Pass:
    said = _heard(meeting, protocol, interactor, conversation.interactor)
    run, jury = conversation.solution, meeting.jury
    ruling = verdicts.dialogue_ruling(conversation, unless_at_start(said, conversation), jury.limits, meeting.solution)
    if conversation.gave_end_of_input or ruling.verdict is not Verdict.WA:
        ruling = verdicts.with_lost_thread(ruling, run, jury.limits, meeting.solution)
    return Pass(ruling, run, transcripts=(conversation.transcript,))


def transcript_bytes(jury: Jury) -> int:
    if jury.keep:
        return 2 * jury.limits.output_mb * files.MB
    return _RECORDED_HEAD_BYTES if jury.record else _HEAD_BYTES


def unless_at_start(said: Ruling | None, conversation: Conversation) -> Ruling | None:
    """An error before it has read anything, even an end of input, is the interactor's own."""
    if not said or said.verdict is not Verdict.WA or "AssertionError" in said.jury_stderr or not said.jury_stderr:
        return said
    if conversation.heard or (conversation.gave_end_of_input and not conversation.transcript.solution_start):
        return said
    return said._replace(verdict=Verdict.JE, message=f"the interactor failed before the dialogue began: {said.message}")


def interactor_spawn(meeting: Meeting, protocol: Dialogue) -> Spawn:
    interactor, of_case = protocol.interactor, meeting.case.checker_args
    if meeting.case.run is not None and interactor.convention in ("plain", ASSUMED_PLAIN):  # there is no input to name
        interactor = interactor._replace(exact=True)
    extra = meeting.extra_args("interactor", interactor, ())
    # testlib.h has room for one word, and ends an interactor that gets more.
    by_header = interactor.convention.endswith(".h")
    if not by_header or (len((*interactor.args, *of_case)) == 1 and not protocol.checkers):
        with suppress(JudgeError):
            extra = meeting.extra_args("interactor", interactor, of_case)
    return meeting.jury_spawn(interactor, CONVENTIONS[interactor.convention].interactor_args(meeting.paths), extra)


def after_interactor(meeting: Meeting, protocol: Dialogue, ruling: Ruling) -> Ruling:
    if ruling.verdict is not Verdict.AC or not protocol.checkers:
        return ruling
    if not os.path.lexists(meeting.paths.output):
        files.write(meeting.paths.output, b"")
    return with_earlier_score(meeting.check(meeting.paths.output), ruling)


def with_earlier_score(last: Ruling, earlier: Ruling) -> Ruling:
    """A jury program that only accepts lets the score of the one before it stand."""
    if last.verdict is Verdict.AC and last.fraction is None and last.score is None:
        return last._replace(fraction=earlier.fraction, score=earlier.score)
    return last
