"""Answers the shell when the user presses Tab."""

from argparse import Action, ArgumentParser, Namespace
from contextlib import suppress

from argcomplete import autocomplete
from argcomplete.completers import BaseCompleter, FilesCompleter

from harness.cli.arguments import options_from
from harness.errors import JudgeError, UsageError
from harness.judging.session import Session


def complete(parser: ArgumentParser) -> None:
    """Gives the shell the words that may come next, and exits."""
    autocomplete(parser, default_completer=_ProblemsOrFiles())


class _ProblemsOrFiles(BaseCompleter):
    """Offers the workspace's problems for a PROBLEM, and files for anything else."""

    def __call__(
        self, *, prefix: str, action: Action, parsed_args: Namespace, **_: object
    ) -> list[str]:
        is_path = "/" in prefix or prefix.startswith(".")
        if action.metavar != "PROBLEM" or is_path:
            return list(FilesCompleter()(prefix))
        with (
            suppress(UsageError, JudgeError, OSError),
            Session(options_from(parsed_args)) as session,
        ):
            return list(session.config.workspace.problems)
        return []
