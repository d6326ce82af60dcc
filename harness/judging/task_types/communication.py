"""A communication task: a manager talks to one or several processes of the solution, as in CMS.

The manager gets two FIFOs for each process, and the input on standard input and as input.txt. A process gets its own
two, or has them as its standard streams, and then its number if there are several. The manager prints a score from 0
to 1. Where there is a checker, that reads what the manager printed instead.
"""

from harness.errors import JudgeError
from harness.judging.task_types.context import CaseContext, PassResult
from harness.judging.task_types.interactive import transcript_bytes
from harness.model.facts import RunResult, StopReason
from harness.model.limits import MAX_MANAGED
from harness.model.results import Ruling
from harness.model.task_types import CommunicationTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput
from harness.process.relay.managed import Team, run_managed
from harness.process.spawn import Spawn
from harness.rules import verdicts
from harness.rules import verdicts as managed


def judge_pass(context: CaseContext, task_type: CommunicationTask) -> PassResult:
    if task_type.processes > MAX_MANAGED:
        raise JudgeError(
            f"the manager is to talk to {task_type.processes} processes, and the limit is {MAX_MANAGED}"
        )
    jury, manager = context.jury, _manager_spawn(context, task_type)
    said: Ruling | None = None
    printed: CapturedOutput | None = None

    def jury_accepted(run: RunResult, output: CapturedOutput) -> bool:
        nonlocal said, printed
        printed = output
        if run.clean and task_type.checkers:
            return True
        if run.stop is not StopReason.DISMISSED:
            said = context.hear(
                "manager", task_type.manager, manager, run, next(output.chunks(), b"")
            )
        return bool(said and said.verdict is Verdict.AC)

    team = Team(
        manager=manager,
        stdin=context.paths.input,
        processes=tuple(
            _process_spawn(context, task_type, number)
            for number in range(task_type.processes)
        ),
        standard_streams=task_type.standard_streams,
        transcript_bytes=transcript_bytes(jury),
        jury_accepted=jury_accepted,
    )
    conversations = run_managed(context.worker, team)
    if printed and not said and conversations[0].interactor.clean:
        said = context.check(printed.as_file())
    ruling, culprit, run = managed.managed_ruling(
        conversations, said, jury.limits, context.solution
    )
    return PassResult(
        ruling=verdicts.with_lost_thread(ruling, run, jury.limits, context.solution),
        run=run,
        output=printed if context.for_answer else None,
        transcripts=tuple(
            each.transcript._replace(decisive=place == culprit)
            for place, each in enumerate(conversations)
        ),
    )


def _manager_spawn(context: CaseContext, task_type: CommunicationTask) -> Spawn:
    log = (f"{context.paths.feedback}/manager.log",) if task_type.with_log else ()
    spawn = context.jury_spawn(task_type.manager, log, task_type.manager.args)
    # A warm fork, told to flush in a deadlock, would flush only its standard output.
    program = spawn.program._replace(script=())
    source = context.worker.share_with_jury(context.paths.input, "input", program)
    return spawn._replace(
        program=program, links=(("input.txt", source), *program.links)
    )


def _process_spawn(
    context: CaseContext, task_type: CommunicationTask, number: int
) -> Spawn:
    spawn = context.solution_spawn()
    program, several = spawn.program._replace(script=()), task_type.processes > 1
    numbered = (str(number),) if several or task_type.always_numbered else ()
    return spawn._replace(program=program, seat=number, args=(*spawn.args, *numbered))
