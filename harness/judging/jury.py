"""A problem's jury programs, built and ready to send to a worker."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.judging.conventions import refined
from harness.judging.session import Session
from harness.model.limits import Limits
from harness.model.problem import Problem
from harness.model.programs import Program, Source, Words
from harness.model.protocol import Dialogue, JuryProgram, Protocol


class Jury(NamedTuple):
    """All that it takes to judge a solution on a case of one problem."""

    limits: Limits
    protocol: Protocol
    programs: Mapping[Source, Program]
    pty: bool = False
    record: bool = False
    seed: int | None = None
    phrases: Words = ()  # to be sought in the jury's whole message


def assemble(session: Session, problem: Problem) -> Jury:
    protocol, options = problem.protocol, session.options
    programs = {each.source: session.jury_program(each.source) for each in protocol.programs}

    def as_built(each: JuryProgram) -> JuryProgram:
        return each._replace(convention=refined(each.convention, programs[each.source].argv[0]))

    protocol = protocol._replace(checkers=tuple(map(as_built, protocol.checkers)))
    if isinstance(protocol, Dialogue):
        protocol = protocol._replace(interactor=as_built(protocol.interactor))
    expectations = (each.expectation for each in problem.submissions if each.expectation)
    return Jury(
        limits=problem.limits,
        protocol=protocol,
        programs=programs,
        pty=options.pty,
        record=options.record,
        seed=options.seed,
        phrases=tuple({rule.message: None for each in expectations for rule in each.requirements if rule.message}),
    )
