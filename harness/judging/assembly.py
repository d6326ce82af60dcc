"""Builds a problem's jury."""

from harness.judging.conventions import ASSUMED_PLAIN
from harness.judging.jury import Jury
from harness.judging.recognition import recognised
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.protocol import RECOGNISED, Dialogue, JuryProgram, RunTwice


def assemble(session: Session, problem: Problem) -> Jury:
    protocol, options = problem.protocol, session.options
    programs = {each.source: session.jury_program(each.source) for each in protocol.programs}

    def as_built(each: JuryProgram) -> JuryProgram:
        found = recognised(each, programs[each.source])
        if each.convention == RECOGNISED and found.convention == "plain":
            return found._replace(convention=ASSUMED_PLAIN)
        return found

    protocol = protocol._replace(checkers=tuple(map(as_built, protocol.checkers)))
    if isinstance(protocol, Dialogue | RunTwice) and protocol.interactor:
        protocol = protocol._replace(interactor=as_built(protocol.interactor))
    expectations = (each.expectation for each in problem.submissions if each.expectation)
    return Jury(
        limits=problem.limits,
        protocol=protocol,
        programs=programs,
        pty=options.pty,
        record=options.record,
        show=options.show,
        keep=f"{session.folder}/kept" if options.keep else "",
        seed=options.seed,
        phrases=tuple({rule.message: None for each in expectations for rule in each.requirements if rule.message}),
    )
