"""Tasks in which the solution runs twice, and the second run knows only what it is handed.

In Polygon's run-twice a jury program stands between the runs. In the IOI's two steps the grader, which is built into
the solution, writes a file in the first run and reads it in the second.
"""

import os

from harness import files
from harness.judging.conventions import ASKED_FOR_A_THIRD_RUN, PASS_VARIABLE
from harness.judging.task_types import batch, interactive
from harness.judging.task_types.context import Meeting, Pass
from harness.model.results import Ruling
from harness.model.task_types import Dialogue, RunTwice, TwoSteps
from harness.model.verdict import Verdict
from harness.process.monitor.batch import Output
from harness.rules import verdicts

_MESSAGE = "message"


def judge_runs(meeting: Meeting, protocol: RunTwice) -> list[Pass]:
    """The last call of the checker gets the case's own input."""
    between = f"{meeting.worker.folder}/second.in"
    talks = Dialogue(protocol.interactor, protocol.checkers) if protocol.interactor else None
    meeting = _in_pass(meeting, 1)
    first = _talk_first(meeting, talks, between) if talks else _compute_first(meeting, protocol, between)
    if first.ruling.verdict is not Verdict.AC:
        return [first]
    meeting = _in_pass(meeting, 2)
    if talks and protocol.talks_twice:
        again = meeting._replace(paths=meeting.paths._replace(input=between))
        second = interactive.talk(again, talks, again.solution_spawn())
        second = second._replace(ruling=interactive.after_interactor(meeting, talks, second.ruling))
    else:
        ran = batch.run_pass(meeting, meeting.solution_spawn(), between, protocol.files)
        judged = batch.with_output_judged(meeting, ran) if talks else _checked_last(meeting, protocol, ran)
        second = judged._replace(handed=between)
    return [first, second._replace(ruling=interactive.with_earlier_score(second.ruling, first.ruling))]


def _in_pass(meeting: Meeting, number: int) -> Meeting:
    return meeting._replace(jury_env=((PASS_VARIABLE, str(number)),))


def _talk_first(meeting: Meeting, protocol: Dialogue, between: str) -> Pass:
    first = interactive.talk(meeting, protocol, meeting.solution_spawn())
    if first.ruling.verdict is not Verdict.AC:
        return first
    if not os.path.isfile(meeting.paths.output):
        return first._replace(ruling=Ruling(Verdict.JE, "the interactor wrote no file for the second run to read"))
    os.replace(meeting.paths.output, between)
    return first


def _compute_first(meeting: Meeting, protocol: RunTwice, between: str) -> Pass:
    first = batch.run_pass(meeting, meeting.solution_spawn(), meeting.paths.input, protocol.files)
    if first.ruling.verdict is not Verdict.AC or not first.output:
        return first
    ruling, printed = _ask(meeting, protocol, first.output)
    if ruling.verdict is Verdict.AC and not printed.size:
        ruling = Ruling(Verdict.JE, "the checker printed no input for the second run")
    files.write(between, printed.chunks())
    return first._replace(ruling=ruling)


def _checked_last(meeting: Meeting, protocol: RunTwice, ran: Pass) -> Pass:
    """A checker that takes this output for a first run's has accepted it, but not as an answer."""
    if ran.ruling.verdict is not Verdict.AC or not ran.output or meeting.for_answer:
        return batch.with_output_judged(meeting, ran)
    ruling, printed = _ask(meeting, protocol, ran.output)
    if ruling.verdict is Verdict.AC and printed.size:
        ruling = Ruling(Verdict.JE, ASKED_FOR_A_THIRD_RUN)
    return ran._replace(ruling=verdicts.with_lost_thread(ruling, ran.run, meeting.jury.limits, meeting.solution))


def _ask(meeting: Meeting, protocol: RunTwice, output: Output) -> tuple[Ruling, Output]:
    return meeting._replace(paths=meeting.paths._replace(output=output.as_file())).ask(protocol.checkers[0])


def judge_steps(meeting: Meeting, protocol: TwoSteps) -> list[Pass]:
    spawn, between = meeting.solution_spawn(), f"{meeting.worker.folder}/second.in"
    first = batch.run_pass(
        meeting, spawn._replace(args=(*spawn.args, "0", _MESSAGE)), meeting.paths.input, ("", _MESSAGE)
    )
    if first.ruling.verdict is not Verdict.AC or not first.output:
        return [first]
    files.write(between, first.output.chunks())
    ran = batch.run_pass(meeting, spawn._replace(args=(*spawn.args, "1", _MESSAGE)), between, (_MESSAGE, ""))
    return [first, batch.with_output_judged(meeting, ran, protocol.compare)._replace(handed=between)]
