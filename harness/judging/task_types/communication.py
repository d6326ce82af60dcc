"""A communication task: a manager talks to one or several processes of the solution, as in CMS.

The manager gets two FIFOs for each process, and the input on standard input and as input.txt. A process gets its own
two, or has them as its standard streams, and then its number if there are several. The manager prints a score from 0
to 1. Where there is a checker, that reads what the manager printed instead.
"""

from harness.errors import JudgeError
from harness.judging.task_types.context import Meeting, Pass
from harness.judging.task_types.interactive import transcript_bytes
from harness.model.facts import Run, Stop
from harness.model.limits import MAX_MANAGED
from harness.model.results import Ruling
from harness.model.task_types import Managed
from harness.model.verdict import Verdict
from harness.process.monitor.batch import Output
from harness.process.relay.managed import Team, run_managed
from harness.process.spawn import Spawn
from harness.rules import verdicts
from harness.rules import verdicts as managed


def judge_pass(meeting: Meeting, protocol: Managed) -> Pass:
    if protocol.processes > MAX_MANAGED:
        raise JudgeError(f"the manager is to talk to {protocol.processes} processes, and the limit is {MAX_MANAGED}")
    jury, manager = meeting.jury, _manager_spawn(meeting, protocol)
    said: Ruling | None = None
    printed: Output | None = None

    def is_content(run: Run, output: Output) -> bool:
        nonlocal said, printed
        printed = output
        if run.clean and protocol.checkers:
            return True
        if run.stop is not Stop.DISMISSED:
            said = meeting.hear("manager", protocol.manager, manager, run, next(output.chunks(), b""))
        return bool(said and said.verdict is Verdict.AC)

    team = Team(
        manager=manager,
        stdin=meeting.paths.input,
        processes=tuple(_process_spawn(meeting, protocol, number) for number in range(protocol.processes)),
        standard_streams=protocol.standard_streams,
        transcript_bytes=transcript_bytes(jury),
        is_content=is_content,
    )
    conversations = run_managed(meeting.worker, team)
    if printed and not said and conversations[0].interactor.clean:
        said = meeting.check(printed.as_file())
    ruling, culprit, run = managed.managed_ruling(conversations, said, jury.limits, meeting.solution)
    return Pass(
        ruling=verdicts.with_lost_thread(ruling, run, jury.limits, meeting.solution),
        run=run,
        output=printed if meeting.for_answer else None,
        transcripts=tuple(
            each.transcript._replace(decisive=place == culprit) for place, each in enumerate(conversations)
        ),
    )


def _manager_spawn(meeting: Meeting, protocol: Managed) -> Spawn:
    log = (f"{meeting.paths.feedback}/manager.log",) if protocol.with_log else ()
    spawn = meeting.jury_spawn(protocol.manager, log, protocol.manager.args)
    # A warm fork, told to flush in a deadlock, would flush only its standard output.
    program = spawn.program._replace(script=())
    source = meeting.worker.share_with_jury(meeting.paths.input, "input", program)
    return spawn._replace(program=program, links=(("input.txt", source), *program.links))


def _process_spawn(meeting: Meeting, protocol: Managed, number: int) -> Spawn:
    spawn = meeting.solution_spawn()
    program, several = spawn.program._replace(script=()), protocol.processes > 1
    numbered = (str(number),) if several or protocol.always_numbered else ()
    return spawn._replace(program=program, seat=number, args=(*spawn.args, *numbered))
