"""Runs a solution under gdb on one case, and rules on each run that the person makes."""

import os
import shutil
from collections.abc import Callable
from typing import NamedTuple

from harness import files
from harness.judging.cases import prepare
from harness.judging.evaluate import CaseJob
from harness.judging.jury_build import assemble
from harness.judging.session import Session
from harness.judging.task_types import interactive
from harness.model.facts import DialogueResult
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import CaseResult, Evidence, Ruling
from harness.model.task_types import BatchTask, InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.gdb import (
    DebuggedDialogue,
    Debugger,
    Listener,
    Voice,
    debug_batch,
    open_debugger,
)
from harness.process.monitor.batch import CapturedOutput
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.rules import verdicts

# The leak checker cannot work under a debugger. A sanitizer that aborts leaves gdb at the fault, and signals
# are gdb's to report.
_SANITIZER_OPTIONS = "detect_leaks=0:abort_on_error=1:handle_abort=0:handle_segv=0:handle_sigill=0:handle_sigfpe=0"
_LARGEST_STACK_MB = 1024  # no memory limit would end an endless recursion sooner


class DebugOutput(NamedTuple):
    """Where what is said, and each verdict, go as soon as they are known."""

    hear: Listener
    tell: Callable[[CaseResult], None]


def debug(
    session: Session,
    problem: Problem,
    case: Case,
    solution: Program,
    gdb: str,
    audience: DebugOutput,
) -> CaseResult | None:
    """The result of the last run, if it got as far as a verdict."""
    jury, ready = (
        assemble(session, problem),
        prepare(session, problem, [case])[case.name],
    )
    job = CaseJob.of(jury, solution, case, ready)
    session.progress.clear()
    # The executor's workers have let go of the terminal, so this process is its own worker.
    worker, result = Worker(f"{session.folder}/debugger", session.confined), None
    try:
        spawn = _for_gdb(job.context(worker).solution_spawn())
        with open_debugger(gdb, spawn, worker.folder) as debugger:
            while debugger.await_run():
                worker.scratch[Role.SOLUTION].reset(spawn.links, spawn.provided)
                if isinstance(jury.task_type, InteractiveTask):
                    result = _converse(worker, job, jury.task_type, debugger, audience)
                elif result := _compute(worker, job, debugger, audience):
                    audience.tell(result)
        return result
    finally:
        worker.end_all()


def _for_gdb(spawn: Spawn) -> Spawn:
    given = spawn.environment().get("ASAN_OPTIONS", "")
    env = (*spawn.program.env, f"ASAN_OPTIONS={given}:{_SANITIZER_OPTIONS}")
    resource_limits = spawn.resource_limits._replace(
        stack_mb=min(spawn.resource_limits.stack_mb, _LARGEST_STACK_MB)
    )
    return spawn._replace(
        program=spawn.program._replace(env=env), resource_limits=resource_limits
    )


def _result(ruling: Ruling) -> CaseResult:
    return CaseResult(
        ruling.verdict,
        ruling.message,
        evidence=Evidence(jury_stderr=ruling.jury_stderr),
    )


def _converse(
    worker: Worker,
    job: CaseJob,
    task_type: InteractiveTask,
    debugger: Debugger,
    audience: DebugOutput,
) -> CaseResult | None:
    context = job.context(worker)
    interactor = interactive.interactor_spawn(context, task_type)
    said: Ruling | None = None
    result: CaseResult | None = None

    def interactor_ended(so_far: DialogueResult) -> None:
        nonlocal said, result
        ruling = context.hear(
            "interactor", task_type.interactor, interactor, so_far.interactor
        )
        said = interactive.unless_at_start(ruling, so_far) or ruling
        # The person may be at a breakpoint, and nothing that the program goes on to do can change this.
        if said.verdict is not Verdict.AC and debugger.exit_status is None:
            audience.tell(result := _result(said))

    with EventLoop() as loop:
        talk = DebuggedDialogue(
            worker, loop, debugger, interactor, audience.hear, interactor_ended
        )
        conversation = talk.run(worker.scratch[Role.SOLUTION].path)
    if conversation and not result:
        ruling = verdicts.dialogue_ruling(
            conversation, said, context.jury.limits, context.solution
        )
        audience.tell(
            result := _result(interactive.after_interactor(context, task_type, ruling))
        )
    return result


def _compute(
    worker: Worker, job: CaseJob, debugger: Debugger, audience: DebugOutput
) -> CaseResult | None:
    (jury, solution), output = (
        job.sides.value,
        CapturedOutput(f"{worker.folder}/debugged-output"),
    )
    assert isinstance(jury.task_type, BatchTask)
    scratch, (reads, writes) = worker.scratch[Role.SOLUTION].path, jury.task_type.files

    def hear(voice: Voice, data: bytes) -> None:
        audience.hear(voice, data)
        if voice is Voice.SOLUTION and output.size <= jury.limits.output_mb * files.MB:
            output.add(data)

    if reads:
        files.write(f"{scratch}/{reads}", files.chunks(job.ready.input))
    run = debug_batch(debugger, scratch, os.devnull if reads else job.ready.input, hear)
    if run is None:
        return None
    if failure := verdicts.failure(run, jury.limits, solution):
        return _result(failure)
    if writes and not os.path.isfile(f"{scratch}/{writes}"):
        return CaseResult(Verdict.WA, f"it wrote no file {writes}")
    written = (
        shutil.copyfile(f"{scratch}/{writes}", f"{worker.folder}/debugged-file")
        if writes
        else output.as_file()
    )
    # A stand-in that repeats the output is judged as any solution is.
    stand_in = Program(argv=(shutil.which("cat") or "/bin/cat", written), key="")
    jury = jury._replace(task_type=jury.task_type._replace(files=("", "")))
    return CaseJob.of(
        jury, stand_in, job.case._replace(solution_args=()), job.ready
    ).run(worker)
