"""Refuses a command line whose outputs would replace the user's files.

It runs before anything is removed or written. The checks here need only the command
line. A file that they leave in doubt goes on to `replaceable`, which loads the problem.
"""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress

from harness import files
from harness.cli.earlier_reports import (
    STANDARD_OUTPUT,
    has_name_of_report,
    is_written_by_judge,
)
from harness.cli.outputs import file_identity, overwrite_error
from harness.errors import UsageError

# The arguments that name what is written, with their options. `batch` only appends to
# its file of results, and checks that file itself.
_OUTPUT_FILES = {
    "json": "--json",
    "junit": "--junit",
    "html": "--html",
    "pdf": "--pdf",
    "csv": "--csv",
    "xlsx": "--xlsx",
    "out_file": "--out",
    "interactor_side": "--interactor-side",
}
_OUTPUT_FOLDERS = {
    "keep": "--keep",
    "transcripts": "--transcripts",
    "feedback": "--feedback",
    "out_folder": "--out",
}
# The arguments that name what is read. Some are a call, such as 'tool.py data.txt'.
_INPUTS = (
    "problem",
    "problem_or_solution",
    "problems",
    "solutions",
    "command",
    "config",
    "tests",
    "one_input",
    "transcript",
    "class_folder",
    "checker",
    "brute",
    "gen",
    "validator",
    "interactor",
    "tool",
    "worst",
    "allow_read",
    "flags",
)


def refuse_overwriting(arguments: Namespace) -> None:
    """Raises UsageError if outputs clash, or would replace a file that matters."""
    output_files = _paths_by_option(arguments, _OUTPUT_FILES)
    output_folders = _paths_by_option(arguments, _OUTPUT_FOLDERS)
    _require_distinct(output_files, output_folders)

    files_in_doubt = {}
    for option, path in output_files.items():
        if path in STANDARD_OUTPUT or not os.path.isfile(path):
            continue
        if file_identity(path) in map(file_identity, _named_inputs(arguments)):
            raise overwrite_error(option, path, "this command reads it")
        if not (has_name_of_report(path) and is_written_by_judge(path)):
            files_in_doubt[option] = path

    folders_in_doubt = {}
    for option, folder in output_folders.items():
        if option in ("--keep", "--transcripts") and files.listing(folder):
            folders_in_doubt[option] = folder

    if files_in_doubt or folders_in_doubt:
        # Slow to import, and the usual run replaces only its own earlier reports.
        from harness.cli.replaceable import require_replaceable  # noqa: PLC0415

        inputs = list(_named_inputs(arguments))
        require_replaceable(arguments, files_in_doubt, folders_in_doubt, inputs)


def _paths_by_option(
    arguments: Namespace, options: Mapping[str, str]
) -> dict[str, str]:
    paths = {}
    for name, option in options.items():
        path = getattr(arguments, name, None)
        if path:
            paths[option] = path
    return paths


def _require_distinct(
    output_files: Mapping[str, str], output_folders: Mapping[str, str]
) -> None:
    option_by_place: dict[str, str] = {}
    for option, path in output_files.items():
        if path in STANDARD_OUTPUT:
            place = "-"
        elif files.is_stream(path):
            continue
        else:
            place = os.path.realpath(path)
        if place in option_by_place:
            raise UsageError(
                f"{option_by_place[place]} and {option} name the same file"
            )
        option_by_place[place] = option

    for folder_option, folder in output_folders.items():
        for place, option in option_by_place.items():
            if files.is_within(os.path.realpath(folder), place):
                raise UsageError(
                    f"{folder_option} needs a folder where {option} writes a file"
                )


def _named_inputs(arguments: Namespace) -> Iterator[str]:
    """Yields every word that may be the path of something that is read."""
    yield "/dev/stdin"
    for name in _INPUTS:
        for value in _strings_in(getattr(arguments, name, None)):
            yield value
            with suppress(ValueError):  # it is no call
                for word in shlex.split(value):
                    yield os.path.expanduser(word)
                    yield word.partition("=")[2]


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings_in(item)
