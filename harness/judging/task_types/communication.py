"""A communication task: a manager talks to one or several processes, as in CMS.

The manager gets two FIFOs for each process, and the input on standard input and as
input.txt. A process gets its own two, or has them as its standard streams, and then its
number if there are several. The manager prints a score from 0 to 1. Where there is a
checker, that reads what the manager printed instead.
"""

from harness.errors import JudgeError
from harness.judging.conventions import JuryKind
from harness.judging.task_types.context import CaseContext, PassResult
from harness.model.facts import RunResult, StopReason
from harness.model.limits import MAX_MANAGED_PROCESSES
from harness.model.programs import Strings
from harness.model.results import Ruling
from harness.model.task_types import CommunicationTask
from harness.model.verdict import Verdict
from harness.process.monitor.batch import CapturedOutput
from harness.process.relay.manager import ManagerSetup, run_with_manager
from harness.process.spawn import Spawn
from harness.rules import verdicts


def judge(context: CaseContext, task_type: CommunicationTask) -> PassResult:
    """Run the manager with the solution's processes, and then any checkers."""
    if task_type.processes > MAX_MANAGED_PROCESSES:
        raise JudgeError(
            f"the manager is to talk to {task_type.processes} processes, "
            f"and the limit is {MAX_MANAGED_PROCESSES}"
        )
    manager = _Manager(context, task_type)
    setup = ManagerSetup(
        manager=manager.spawn,
        stdin=context.paths.input,
        stdout=manager.stdout,
        processes=_process_spawns(context, task_type),
        standard_streams=task_type.standard_streams,
        settings=context.link_settings()._replace(terminal=False),
    )
    dialogues = run_with_manager(context.worker, setup, manager.on_end)

    jury_ruling = manager.ruling
    if manager.leaves_verdict_to_checkers:
        jury_ruling = context.check(manager.stdout.as_file())
    ruling, decisive_process, run = verdicts.communication_ruling(
        dialogues, jury_ruling, context.jury.limits, context.solution
    )
    transcripts = [
        dialogue.transcript._replace(
            process=number, decisive=number == decisive_process
        )
        for number, dialogue in enumerate(dialogues)
    ]
    return PassResult(
        ruling=context.with_lost_thread(ruling, run),
        run=run,
        output=manager.stdout if context.for_answer else None,
        transcripts=tuple(transcripts),
    )


class _Manager:
    """One run of a manager: how it is started, and its verdict once it ends."""

    def __init__(self, context: CaseContext, task_type: CommunicationTask) -> None:
        self._context = context
        self._task_type = task_type
        self.spawn = _manager_spawn(context, task_type)
        self.stdout = CapturedOutput(f"{context.worker.folder}/manager-output")
        self.ruling: Ruling | None = None  # it stays None if the judge ends it
        self.leaves_verdict_to_checkers = False

    def on_end(self, run: RunResult) -> bool:
        """Read the manager's verdict, and return whether the processes may finish."""
        if run.clean and self._task_type.checkers:
            self.leaves_verdict_to_checkers = True
            return True
        if run.stop is StopReason.DISMISSED:
            return False
        start = next(self.stdout.chunks(), b"")
        self.ruling = self._context.read_ruling(
            JuryKind.MANAGER, self._task_type.manager, self.spawn, run, start
        )
        return self.ruling.verdict is Verdict.AC


def _manager_spawn(context: CaseContext, task_type: CommunicationTask) -> Spawn:
    paths: Strings = ()
    if task_type.with_log:
        paths = (f"{context.paths.feedback}/manager.log",)
    spawn = context.jury_spawn(task_type.manager, paths, task_type.manager.args)
    program = _without_warm_fork(spawn).program
    input_path = context.worker.share_with_jury(context.paths.input, "input", program)
    return spawn._replace(
        program=program, links=(("input.txt", input_path), *program.links)
    )


def _process_spawns(
    context: CaseContext, task_type: CommunicationTask
) -> tuple[Spawn, ...]:
    spawn = _without_warm_fork(context.solution_spawn())
    if task_type.processes == 1 and not task_type.always_numbered:
        return (spawn,)
    return tuple(
        spawn._replace(instance=number, args=(*spawn.args, str(number)))
        for number in range(task_type.processes)
    )


def _without_warm_fork(spawn: Spawn) -> Spawn:
    """Told to flush in a deadlock, a warm fork would flush only its standard output."""
    return spawn._replace(program=spawn.program._replace(python_files=()))
