"""`judge new`: adds a small working problem to build on."""

from argparse import ArgumentParser

from harness import files
from harness.authoring.new import config_to_add_to, new_problem
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation
from harness.cli.shell import command_line
from harness.judging.session import Session

EXAMPLES = ("new knapsack", "new guess --interactive")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge new`."""
    parser.add_argument("name", metavar="NAME", help="letters, digits and underscores")
    parser.add_argument(
        "--interactive",
        action="store_true",
        help="with an interactor instead of fixed answers",
    )
    shared.add_config_option(parser)


def run(invocation: Invocation) -> int:
    """Writes the problem's files, and lists them."""
    arguments, options, console, _ = invocation
    name = arguments.name
    with Session(options, console) as session:
        workspace = session.config.workspace
        config = config_to_add_to(workspace, is_chosen=bool(options.config))
    written = new_problem(config, name, arguments.interactive)

    if config in written:
        console.line(
            f"Started a workspace in this folder with the problem {name}, "
            "in these files:"
        )
    else:
        console.line(f"Added {name} to {files.display_path(config)}, with these files:")
    for path in written:
        console.line("  ", files.display_path(path))
    console.line("Next: ", command_line(options, "verify", name))
    return status.OK
