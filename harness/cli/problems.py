"""The problem and the solutions that a command line names."""

from argparse import Namespace

from harness.errors import UsageError
from harness.judging.session import Session
from harness.model.problem import Problem


def problem_and_solutions(arguments: Namespace, session: Session) -> tuple[Problem, list[str]]:
    """The paths of the solutions. A command after -- stays in `arguments.command`."""
    if not arguments.problem:
        raise UsageError("name a problem and a solution")
    return session.problem(arguments.problem), arguments.solutions
