"""The table of commands.

To add a command, write a module in this folder that has the three members of
`CommandModule`, and add a row below. Only the chosen command's module is imported.
"""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import Protocol, cast

from harness.judging.options import Options
from harness.records import NamedTuple
from harness.reports.console import Console


class Invocation(NamedTuple):
    """What a command is called with."""

    arguments: Namespace
    options: Options  # the shared arguments, as the judging code takes them
    console: Console
    # The file modes of the earlier reports that were removed, by path.
    report_modes: dict[str, int]


class CommandModule(Protocol):
    """What the module of a command has."""

    EXAMPLES: tuple[str, ...]  # for the end of its help, without the word "judge"

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Declares the command's arguments, in the order of its help."""

    def run(self, invocation: Invocation) -> int:
        """Does the command, and returns the exit status."""


class Command(NamedTuple):
    """A row of the table."""

    module: str
    summary: str

    def load(self) -> CommandModule:
        """Imports the command's module."""
        return cast(CommandModule, import_module(f"{__name__}.{self.module}"))


COMMANDS = {
    "run": Command("run", "judge every contestant, and hold each to its expectation"),
    "check": Command(
        "check", "score your own solutions, and explain the first failure"
    ),
    "test": Command(
        "test", "judge a solution on the samples beside it, with no set-up"
    ),
    "list": Command(
        "list_problems", "list the problems, or one problem's groups and cases"
    ),
    "show": Command(
        "show", "print a case's input, answer and origin, or the problem's statement"
    ),
    "init": Command("init", "copy the bundled workspace out for editing"),
    "new": Command("new", "add a small working problem to build on"),
    "add": Command("add", "validate a case and add it to tests.yaml"),
    "stress": Command(
        "stress", "hunt for an input that a solution fails, and shrink it"
    ),
    "harden": Command(
        "harden",
        "measure a test set with mutants of its solutions, "
        "and find the cases that it lacks",
    ),
    "grade": Command("grade", "judge everyone's solutions, and print the standings"),
    "batch": Command("batch", "judge a stream of jobs, and write a line for each"),
    "serve": Command("serve", "judge the jobs that come over HTTP"),
    "verify": Command(
        "verify",
        "audit a problem: its cases, generators, jury programs and contestants",
    ),
    "replay": Command(
        "replay", "show a recorded dialogue, or run a solution against it"
    ),
    "play": Command("play", "be the contestant yourself, against the real interactor"),
    "statement": Command(
        "statement", "typeset a statement, or a booklet of several, as PDF or HTML"
    ),
    "export": Command("export", "write problems as Kattis packages, or as zips"),
    "gdb": Command(
        "gdb",
        "run a solution under gdb, on a case's input or against the real interactor",
    ),
    "receive": Command(
        "receive",
        "take samples and limits from the Competitive Companion browser extension",
    ),
    "cache": Command("cache", "show what the cache holds, or clear it"),
    "completion": Command("completion", "print the code that sets up tab completion"),
}
