"""Refuses a command line whose outputs would replace the user's files, before anything is removed or written."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

from harness import files
from harness.cli import stale
from harness.cli.commands import Command
from harness.cli.outputs import identity, refusal
from harness.errors import UsageError

# By their keys in `arguments.ARGUMENTS`. `batch` only adds to its file of results, and checks that itself.
_FILE_OPTIONS = ("--json", "--junit", "--html", "--csv", "--xlsx", "--out", "--interactor-side")
_FOLDER_OPTIONS = ("--keep", "--transcripts", "--feedback", "--out cases", "--out found")
# The arguments that name what is read. Some are a call, such as 'tool.py data.txt'.
_INPUTS = (
    *("problem", "problems", "solutions", "command", "config", "tests", "one_input", "transcript", "class"),
    *("checker", "brute", "gen", "validator", "interactor", "tool", "worst", "allow_read", "flags"),
)


def refuse_overwriting(command: Command, arguments: Namespace) -> None:
    written = _given(command, arguments, _FILE_OPTIONS)
    folders = _given(command, arguments, _FOLDER_OPTIONS)
    _require_distinct(written, folders)
    existing = {}
    for option, path in written.items():
        if path not in stale.STANDARD_OUTPUT and os.path.isfile(path):
            existing[option] = path
    named = {identity(path) for path in _named_inputs(arguments)} if existing else set()
    doubtful = {}
    for option, path in existing.items():
        if identity(path) in named:
            raise refusal(option, path, "this command reads it")
        if not (stale.has_name_of_report(path) and stale.is_own_output(path)):
            doubtful[option] = path
    used_folders = {}
    for option, folder in folders.items():
        if option in ("--keep", "--transcripts") and files.listing(folder):
            used_folders[option] = folder
    if doubtful or used_folders:
        # It loads the problem, which the usual run, over its own earlier reports, can do without.
        from harness.cli import existing_outputs

        existing_outputs.require_replaceable(arguments, doubtful, used_folders, list(_named_inputs(arguments)))


def _given(command: Command, arguments: Namespace, keys: tuple[str, ...]) -> dict[str, str]:
    """The paths by option."""
    paths = {}
    for key in keys:
        option = key.partition(" ")[0]
        path = getattr(arguments, option.removeprefix("--").replace("-", "_"), None)
        if key in command.arguments and path:
            paths[option] = path
    return paths


def _require_distinct(written: dict[str, str], folders: dict[str, str]) -> None:
    options: dict[str, str] = {}  # by the place that they write
    for option, path in written.items():
        is_standard_output = path in stale.STANDARD_OUTPUT
        if files.is_stream(path) and not is_standard_output:
            continue
        place = "-" if is_standard_output else os.path.realpath(path)
        if place in options:
            raise UsageError(f"{options[place]} and {option} name the same file")
        options[place] = option
    for folder_option, folder in folders.items():
        for place, option in options.items():
            if files.is_within(os.path.realpath(folder), place):
                raise UsageError(f"{folder_option} needs a folder where {option} writes a file")


def _named_inputs(arguments: Namespace) -> Iterator[str]:
    """Every word that may be the path of something that is read."""
    yield "/dev/stdin"
    for name in _INPUTS:
        for word in _words(getattr(arguments, name, None)):
            yield word
            with suppress(ValueError):  # it is no call
                for part in shlex.split(word):
                    yield os.path.expanduser(part)
                    yield part.partition("=")[2]


def _words(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
