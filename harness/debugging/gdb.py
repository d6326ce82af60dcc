"""Runs a solution under gdb on one case, and judges each run that the person makes."""

import os
import shutil
from collections.abc import Callable

from harness import files
from harness.debugging.foreground import in_foreground
from harness.judging.evaluate import CaseFiles, CaseJob
from harness.judging.session import Session
from harness.judging.task_types import interactive
from harness.judging.task_types.context import CaseContext
from harness.model.facts import DialogueResult
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import CaseResult, Evidence, Ruling
from harness.model.task_types import BatchTask, InteractiveTask
from harness.model.test_set import Case
from harness.model.verdict import Verdict
from harness.process.gdb import (
    Debugger,
    OutputListener,
    OutputStream,
    debug_batch,
    debug_dialogue,
    open_debugger,
)
from harness.process.monitor.batch import CapturedOutput
from harness.process.spawn import Role, Spawn
from harness.records import NamedTuple
from harness.rules import verdicts

# The leak checker cannot work under a debugger. A sanitizer that aborts leaves gdb at
# the fault, and signals are gdb's to report.
_SANITIZER_OPTIONS = (
    "detect_leaks=0:abort_on_error=1:"
    "handle_abort=0:handle_segv=0:handle_sigill=0:handle_sigfpe=0"
)
_LARGEST_STACK_MB = 1024  # no memory limit would end an endless recursion sooner


class DebugOutput(NamedTuple):
    """Where the programs' output and each verdict go, as soon as they are known."""

    show_output: OutputListener
    show_result: Callable[[CaseResult], None]


def debug(
    session: Session,
    problem: Problem,
    case: Case,
    solution: Program,
    gdb: str,
    output: DebugOutput,
) -> CaseResult | None:
    """Run gdb until it quits. Return the last run's result, if it got a verdict."""
    result = None
    with in_foreground(session, problem, case, solution) as (worker, job):
        spawn = _adapted_to_gdb(job.context(worker).solution_spawn())
        with open_debugger(gdb, spawn, worker.folder) as debugger:
            while debugger.wait_for_run():
                worker.scratch(Role.SOLUTION).reset(spawn.links, spawn.provided)
                result = _judge_run(job.context(worker), debugger, output)
    return result


def _adapted_to_gdb(spawn: Spawn) -> Spawn:
    given_options = spawn.environment().get("ASAN_OPTIONS", "")
    env = (*spawn.program.env, f"ASAN_OPTIONS={given_options}:{_SANITIZER_OPTIONS}")
    stack_mb = min(spawn.resource_limits.stack_mb, _LARGEST_STACK_MB)
    return spawn._replace(
        program=spawn.program._replace(env=env),
        resource_limits=spawn.resource_limits._replace(stack_mb=stack_mb),
    )


def _judge_run(
    context: CaseContext, debugger: Debugger, output: DebugOutput
) -> CaseResult | None:
    task_type = context.jury.task_type
    if isinstance(task_type, InteractiveTask):
        return _judge_dialogue(context, task_type, debugger, output)
    assert isinstance(task_type, BatchTask)  # `debuggable_problem` refuses any other
    result = _judge_batch_run(context, task_type, debugger, output.show_output)
    if result:
        output.show_result(result)
    return result


def _judge_dialogue(
    context: CaseContext,
    task_type: InteractiveTask,
    debugger: Debugger,
    output: DebugOutput,
) -> CaseResult | None:
    interactor = interactive.Interactor(context, task_type)
    early_result: CaseResult | None = None

    def on_interactor_end(so_far: DialogueResult) -> None:
        nonlocal early_result
        interactor.on_end(so_far.interactor)
        ruling = interactor.ruling_on(so_far)
        # The person may be at a breakpoint, and nothing that the program goes on to do
        # can change a rejection.
        if ruling and ruling.verdict is not Verdict.AC and debugger.exit_status is None:
            early_result = _as_case_result(ruling)
            output.show_result(early_result)

    dialogue = debug_dialogue(
        context.worker,
        debugger,
        cwd=context.worker.scratch(Role.SOLUTION).path,
        interactor=interactor.spawn,
        show=output.show_output,
        on_interactor_end=on_interactor_end,
    )
    if early_result or dialogue is None:
        return early_result

    ruling = verdicts.dialogue_ruling(
        dialogue, interactor.ruling_on(dialogue), context.jury.limits, context.solution
    )
    result = _as_case_result(interactive.run_checkers(context, ruling))
    output.show_result(result)
    return result


def _judge_batch_run(
    context: CaseContext, task_type: BatchTask, debugger: Debugger, show: OutputListener
) -> CaseResult | None:
    worker = context.worker
    limits = context.jury.limits
    cwd = worker.scratch(Role.SOLUTION).path
    input_name, output_name = task_type.files
    stdout = CapturedOutput(f"{worker.folder}/debugged-output")

    def show_and_capture(stream: OutputStream, data: bytes) -> None:
        show(stream, data)
        if (
            stream is OutputStream.SOLUTION
            and stdout.size <= limits.output_mb * files.MB
        ):
            stdout.add(data)

    stdin = context.paths.input
    if input_name:
        files.write(f"{cwd}/{input_name}", files.chunks(context.paths.input))
        stdin = os.devnull
    run = debug_batch(debugger, cwd=cwd, stdin=stdin, show=show_and_capture)
    if run is None:
        return None

    failure = verdicts.solution_failure(run, limits, context.solution)
    if failure:
        return _as_case_result(failure)
    if not output_name:
        return _judge_output(context, task_type, stdout.as_file())
    if not os.path.isfile(f"{cwd}/{output_name}"):
        return CaseResult(Verdict.WA, f"it wrote no file {output_name}")
    copy = shutil.copyfile(f"{cwd}/{output_name}", f"{worker.folder}/debugged-file")
    return _judge_output(context, task_type, copy)


def _judge_output(context: CaseContext, task_type: BatchTask, path: str) -> CaseResult:
    """Judge a program that prints the file, as any solution would be judged."""
    job = CaseJob.of(
        context.jury._replace(task_type=task_type._replace(files=("", ""))),
        Program(argv=(shutil.which("cat") or "/bin/cat", path), key=""),
        context.case._replace(solution_args=()),
        CaseFiles(context.paths.input, context.paths.answer, context.has_answer),
    )
    return job.run(context.worker)


def _as_case_result(ruling: Ruling) -> CaseResult:
    evidence = Evidence(jury_stderr=ruling.jury_stderr)
    return CaseResult(ruling.verdict, ruling.message, evidence=evidence)
