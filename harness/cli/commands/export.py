"""`judge export`: writes a problem as a Kattis package."""

from argparse import ArgumentParser

from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.export.package import export
from harness.formats.loose.load import ProblemFlags, load_loose
from harness.formats.loose.samples import samples_in
from harness.judging.session import Session
from harness.model.problem import Problem

EXAMPLES = (
    "export fix_the_matrix out/fixthematrix",
    "export polygon.zip out/mine --format 2025-09",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge export`."""
    shared.add_problem(parser)
    shared.add_new_folder(parser)
    parser.add_argument(
        "--format",
        metavar="NAME",
        choices=("legacy", "2025-09"),
        default="legacy",
        help="%(choices)s (default: legacy)",
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="write the package even if a solution misses its expectation "
        "or the answers are in doubt",
    )
    shared.add_seed_option(parser)
    shared.add_config_option(parser)
    shared.add_jobs_option(parser)
    shared.add_sandbox_options(parser)


def run(invocation: Invocation) -> int:
    """Exports a problem, a package of any format, or a folder of samples."""
    arguments, options, console, _ = invocation
    with Session(options, console) as session:
        problem = _load_problem(session, arguments.problem)
        export(session, problem, arguments.folder, arguments.format, arguments.force)
    console.line(
        f"Wrote {problem.name} to {arguments.folder} "
        f"as a {arguments.format} Kattis package."
    )
    return status.OK


def _load_problem(session: Session, name: str) -> Problem:
    if not session.loader.holds_samples(name):
        return session.loader.load(name)
    samples = samples_in(name, session.store)
    return session.loader.adopt(load_loose(ProblemFlags(tests=name), samples))
