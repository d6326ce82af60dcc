"""Connects the terminal to a problem's interactor, with no clock."""

from collections.abc import Callable

from harness.errors import UsageError
from harness.judging.cases import prepare
from harness.judging.evaluate import CaseJob
from harness.judging.jury_build import assemble
from harness.judging.session import Session
from harness.judging.task_types import interactive
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask
from harness.model.test_set import Case
from harness.process.monitor.worker import Worker
from harness.process.relay.keyboard import run_with_keyboard

_PLAYER = Program(argv=(), key="")


def require_playable(problem: Problem) -> None:
    if not isinstance(problem.task_type, InteractiveTask):
        raise UsageError(
            f"{problem.name} is not interactive, so there is nobody to play against"
        )
    if problem.task_type.passes > 1:
        raise UsageError(
            f"{problem.name} has several passes, and a person cannot forget between them"
        )


def play(
    session: Session, problem: Problem, case: Case, show: Callable[[bytes], None]
) -> Ruling:
    jury, ready = (
        assemble(session, problem),
        prepare(session, problem, [case])[case.name],
    )
    task_type = jury.task_type
    assert isinstance(task_type, InteractiveTask)
    session.progress.clear()  # the player may have to type first
    # The executor's workers have let go of the terminal, so this process is its own worker.
    worker = Worker(f"{session.folder}/player", session.confined)
    try:
        context = CaseJob.of(jury, _PLAYER, case, ready).context(worker)
        spawn = interactive.interactor_spawn(context, task_type)
        ruling = context.hear(
            "interactor",
            task_type.interactor,
            spawn,
            run_with_keyboard(worker, spawn, show),
        )
        return interactive.after_interactor(context, task_type, ruling)
    finally:
        worker.end_all()
