"""`judge completion`: prints the shell code that sets up tab completion."""

from argparse import ArgumentParser

from argcomplete.shell_integration import shellcode

from harness.cli import status
from harness.cli.commands import Invocation

EXAMPLES = ("completion bash >> ~/.bashrc", "completion fish | source")


def add_arguments(parser: ArgumentParser) -> None:
    """Declares the arguments of `judge completion`."""
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(invocation: Invocation) -> int:
    """Prints the code. `harness.cli.tab_completion` answers its calls."""
    invocation.console.line(shellcode(["judge"], shell=invocation.arguments.shell))
    return status.OK
