"""Builds a problem's jury."""

from harness.judging.jury import Jury
from harness.judging.recognition import recognised
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Program, Source
from harness.model.protocol import Dialogue, JuryProgram, RunTwice

_CASES_WORTH_A_FORK_SERVER = 20


def assemble(session: Session, problem: Problem) -> Jury:
    protocol, options = problem.protocol, session.options
    programs = {each.source: _quick_to_start(session, problem, each.source) for each in protocol.programs}

    def as_built(each: JuryProgram) -> JuryProgram:
        return recognised(each, programs[each.source])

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


def _quick_to_start(session: Session, problem: Problem, source: Source) -> Program:
    program, protocol = session.jury_program(source), problem.protocol
    if program.script:
        from harness.build.bytecode import bytecode_file

        return program._replace(bytecode=bytecode_file(program.script, session.store))
    is_lone_interactor = isinstance(protocol, Dialogue) and not protocol.checkers
    if is_lone_interactor and len(problem.tests.cases) >= _CASES_WORTH_A_FORK_SERVER:
        return program._replace(fork_server=session.fork_server_for(program))
    return program
