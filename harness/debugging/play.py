"""Lets a person play the solution against a problem's interactor, with no clock."""

from collections.abc import Callable

from harness.debugging.foreground import in_foreground
from harness.errors import UsageError
from harness.judging.session import Session
from harness.judging.task_types import interactive
from harness.model.problem import Problem
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.task_types import InteractiveTask
from harness.model.test_set import Case
from harness.process.relay.keyboard import run_with_keyboard

_NO_PROGRAM = Program(argv=(), key="")


def require_playable(problem: Problem) -> None:
    """Raise UsageError unless a person can play the problem."""
    if not isinstance(problem.task_type, InteractiveTask):
        raise UsageError(
            f"{problem.name} is not interactive, so there is nobody to play against"
        )
    if problem.task_type.passes > 1:
        raise UsageError(
            f"{problem.name} has several passes, "
            "and a person cannot forget between them"
        )


def play(
    session: Session, problem: Problem, case: Case, show: Callable[[bytes], None]
) -> Ruling:
    """Give the interactor what is typed, `show` its output, and return the verdict."""
    with in_foreground(session, problem, case, _NO_PROGRAM) as (worker, job):
        context = job.context(worker)
        assert isinstance(context.jury.task_type, InteractiveTask)
        interactor = interactive.Interactor(context, context.jury.task_type)
        interactor.on_end(run_with_keyboard(worker, interactor.spawn, show))
        assert interactor.ruling
        return interactive.run_checkers(context, interactor.ruling)
