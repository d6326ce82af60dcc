"""`judge list`: lists the problems, or one problem's groups and cases."""

from argparse import ArgumentParser

from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.judging.options import nothing_selected, select_tests
from harness.judging.session import Session
from harness.reports.problem import print_cases, print_generators, print_groups

EXAMPLES = ("list", "list colorgraph --group cut")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge list`."""
    parser.add_argument(
        "problem", metavar="PROBLEM", nargs="?", help=shared.PROBLEM_HELP
    )
    shared.add_selection_options(parser)
    shared.add_config_option(parser)


def run(invocation: Invocation) -> int:
    """Lists cases if a problem or a selection is given, and otherwise only groups."""
    arguments, options, console, _ = invocation
    names = [arguments.problem] if arguments.problem else []
    with Session(options._replace(inspects_only=True), console) as session:
        problems = session.loader.load_all(names)
    selected = [
        problem._replace(tests=select_tests(problem, options)) for problem in problems
    ]

    if options.groups or options.cases:
        with_cases = [problem for problem in selected if problem.tests.cases]
        if not with_cases:
            raise nothing_selected(problems, options)
        for problem in with_cases:
            print_cases(console, problem)
    elif arguments.problem:
        print_cases(console, selected[0])
        print_generators(console, selected[0])
    else:
        for problem in selected:
            print_groups(console, problem)
    return status.OK
