"""`judge init`: copies the bundled workspace out for editing."""

import shlex
from argparse import ArgumentParser

from harness.authoring.new import init
from harness.cli import arguments as shared
from harness.cli import status
from harness.cli.commands import Invocation

EXAMPLES = ("init mine",)


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge init`."""
    shared.add_new_folder(parser)


def run(invocation: Invocation) -> int:
    """Copies the workspace, and says what to do next."""
    folder = invocation.arguments.folder
    init(folder)
    invocation.console.line(f"Copied the bundled workspace to {folder}. Next:")
    invocation.console.line(f"  cd {shlex.quote(folder)} && judge run")
    return status.OK
