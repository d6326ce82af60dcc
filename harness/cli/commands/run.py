"""`judge run`: judges the problems' own contestants."""

from argparse import ArgumentParser
from contextlib import closing

from harness.cli import arguments as shared
from harness.cli.commands import Invocation
from harness.cli.judging import judge_contestants
from harness.errors import UsageError
from harness.judging.worker_pool import WorkerPool

EXAMPLES = ("run", "run colorgraph --html report.html", "run path/to/package.zip")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge run`."""
    shared.add_problems(parser)
    shared.add_repeatable(parser, "--solution", "GLOB", "only contestants of this name")
    parser.add_argument(
        "--all-cases",
        action="store_true",
        help="run the rest of a group too, after a failure has lost it",
    )
    shared.add_tool_accepts_option(parser)
    shared.add_judging_options(parser)
    shared.add_cluster_option(parser)


def run(invocation: Invocation) -> int:
    """Judges every contestant, and compares each with its expectation."""
    if invocation.arguments.all_cases and invocation.options.fail_fast:
        raise UsageError("--all-cases and --fail-fast exclude each other")
    if invocation.arguments.tool_accepts:
        invocation.console.note(
            "--tool-accepts changes nothing here, "
            "since only 'test', 'check' and 'stress' take a --tool"
        )
    with closing(WorkerPool(invocation.options)) as worker_pool:
        worker_pool.warm_up()
        return judge_contestants(invocation, worker_pool)
