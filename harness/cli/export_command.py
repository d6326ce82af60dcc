"""`judge export`."""

from argparse import Namespace

from harness.cli import status
from harness.cli.parser import options_of
from harness.formats.loose.load import Flags, load_loose
from harness.formats.loose.samples import samples_in
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.reports.console import Console


def export(arguments: Namespace, console: Console) -> int:
    from harness.authoring.export import export as write_package

    with Session(options_of(arguments), console) as session:
        problem = _problem(session, arguments.problem)
        write_package(session, problem, arguments.folder, arguments.format, arguments.force)
    console.line(f"Wrote {problem.name} to {arguments.folder} as a {arguments.format} Kattis package.")
    return status.OK


def _problem(session: Session, name: str) -> Problem:
    if session.holds_samples(name):
        return session.adopt(load_loose(Flags(tests=name), samples_in(name, session.store)))
    return session.problem(name)
