"""`judge check`: judges the user's own solutions on a problem."""

from argparse import ArgumentParser
from contextlib import closing

from harness.cli import arguments as shared
from harness.cli.commands import Invocation
from harness.cli.judging import check_solutions
from harness.judging.worker_pool import WorkerPool

EXAMPLES = (
    "check colorgraph ./a.out",
    "check fix-the-matrix mine.cpp --group samples",
    "check tile -- pypy3 mine.py",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge check`."""
    shared.add_problem(parser)
    shared.add_solutions(parser)
    shared.add_one_input_option(parser)
    shared.add_watch_option(parser)
    shared.add_build_options(parser)
    shared.add_judging_options(parser)
    shared.add_jury_options(parser)
    shared.add_validator_option(parser)
    shared.add_testing_tool_options(parser)
    shared.add_runs_option(parser)
    shared.add_cluster_option(parser)


def run(invocation: Invocation) -> int:
    """Judges the named solutions once or, with --watch, on every save."""
    if invocation.arguments.watch:
        from harness.cli.watch import watch  # noqa: PLC0415  # watchfiles is slow

        watch(invocation)

    with closing(WorkerPool(invocation.options)) as worker_pool:
        worker_pool.warm_up()
        return check_solutions(invocation, worker_pool)
