"""A problem's jury programs, built and ready to send to a worker."""

from typing import NamedTuple

from harness.judging.session import Session
from harness.model.limits import Limits
from harness.model.problem import Problem
from harness.model.programs import Program, Words
from harness.model.protocol import Batch, Dialogue, JuryProgram


class Juror(NamedTuple):
    program: Program
    convention: str
    args: Words
    full_points: float


class Jury(NamedTuple):
    """All that it takes to judge a solution on a case of one problem."""

    limits: Limits
    checkers: tuple[Juror, ...]
    interactor: Juror | None
    compare: Words
    passes: int
    confined: bool
    pty: bool
    record: bool
    seed: int | None


def juror(session: Session, jury_program: JuryProgram) -> Juror:
    source, convention, args, full_points = jury_program
    return Juror(session.jury_program(source), convention, args, full_points)


def assemble(session: Session, problem: Problem) -> Jury:
    options = session.options
    return Jury(
        problem.limits,
        tuple(juror(session, checker) for checker in problem.protocol.checkers),
        juror(session, problem.protocol.interactor) if isinstance(problem.protocol, Dialogue) else None,
        problem.protocol.compare if isinstance(problem.protocol, Batch) else (),
        problem.protocol.passes,
        session.confined,
        options.pty,
        options.record,
        options.seed,
    )
