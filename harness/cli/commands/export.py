"""`judge export`: writes problems as Kattis packages."""

from argparse import ArgumentParser

from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.errors import UsageError
from harness.export.entries import ExportTarget
from harness.export.output import export, is_zip
from harness.formats.loose.load import ProblemFlags, load_loose
from harness.formats.loose.samples import samples_in
from harness.judging.session import Session
from harness.model.problem import Problem

EXAMPLES = (
    "export fix_the_matrix out/fixthematrix",
    "export colorgraph tile_game contest.zip --pass-fail",
    "export polygon.zip out/mine --format 2025-09",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge export`."""
    parser.add_argument(
        "problems", metavar="PROBLEM", nargs="+", help=shared.PROBLEM_HELP
    )
    parser.add_argument(
        "output",
        metavar="DIR|FILE.zip",
        help="a folder that is new or empty, or a new zip for DOMjudge",
    )
    parser.add_argument(
        "--format",
        metavar="NAME",
        choices=("legacy", "2025-09"),
        default="legacy",
        help="%(choices)s (default: legacy)",
    )
    parser.add_argument(
        "--pass-fail",
        action="store_true",
        help="leave out the points: a solution must pass every case",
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
    """Exports problems, packages of any format, or folders of samples."""
    arguments, options, console, _ = invocation
    output = arguments.output
    target = ExportTarget(
        arguments.format, arguments.pass_fail, for_domjudge=is_zip(output)
    )
    names = list(dict.fromkeys(arguments.problems))
    with Session(options, console) as session:
        problems = [_load_problem(session, name) for name in names]
        is_problem = session.loader.knows_problem(output)
        if (
            len(names) > 1
            and is_problem
            and output in session.config.workspace.problems
        ):
            raise UsageError(
                f"{output} is a problem; end the command with a DIR or a FILE.zip"
            )
        exported = export(session, problems, output, target, arguments.force)
    for problem in exported:
        kind = "scoring" if problem.scoring.scored else "pass-fail"
        console.line(
            f"Wrote {problem.name} to {output} "
            f"as a {arguments.format} Kattis package ({kind})."
        )
    return status.OK


def _load_problem(session: Session, name: str) -> Problem:
    if not session.loader.holds_samples(name):
        return session.loader.load(name)
    samples = samples_in(name, session.store)
    return session.loader.adopt(load_loose(ProblemFlags(tests=name), samples))
