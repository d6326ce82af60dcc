"""`judge test`: judges a solution on loose samples, with no package."""

from argparse import ArgumentParser

from harness.cli import arguments as shared
from harness.cli.commands import Invocation, check

EXAMPLES = (
    "test sol.cpp",
    "test sol.cpp --debug --watch",
    "test sol.py --interactor 'local_testing_tool.py 0'",
    "test sol.py --tool testing_tool.py",
)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge test`."""
    shared.add_solutions(parser)
    shared.add_tests_option(parser)
    shared.add_jury_options(parser)
    shared.add_validator_option(parser)
    shared.add_testing_tool_options(parser)
    shared.add_runs_option(parser)
    shared.add_one_input_option(parser)
    shared.add_watch_option(parser)
    shared.add_build_options(parser)
    shared.add_judging_options(parser)


def run(invocation: Invocation) -> int:
    """Does a `judge check` that names no problem."""
    return check.run(invocation)
