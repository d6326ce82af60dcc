"""Refuses a command line whose outputs would replace the user's files, before anything is removed or written."""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from typing import NamedTuple

from harness import files
from harness.authoring.protected_files import (
    TEST_DATA,
    files_of_problem,
    files_of_programs,
    kind_by_name,
)
from harness.build.languages import extensions
from harness.cli import outputs
from harness.cli.commands import Command
from harness.cli.outputs import as_path, identity, is_own_output, refusal
from harness.cli.parser import options_of
from harness.cli.problems import problem_and_solutions
from harness.errors import JudgeError, UsageError
from harness.grading.handins import linked_folders
from harness.judging.check import outside_submissions
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Source

# By their keys in `arguments.ARGUMENTS`. `batch` only adds to its file of results, and checks that itself.
_FILE_OPTIONS = (
    "--json",
    "--junit",
    "--html",
    "--csv",
    "--xlsx",
    "--out",
    "--interactor-side",
)
_FOLDER_OPTIONS = (
    "--keep",
    "--transcripts",
    "--feedback",
    "--out cases",
    "--out found",
)
# The arguments that name what is read. Some are a call, such as 'tool.py data.txt'.
_INPUTS = (
    *(
        "problem",
        "problems",
        "solutions",
        "command",
        "config",
        "tests",
        "one_input",
        "transcript",
        "class",
    ),
    *(
        "checker",
        "brute",
        "gen",
        "validator",
        "interactor",
        "tool",
        "worst",
        "allow_read",
        "flags",
    ),
)


def refuse_overwriting(command: Command, arguments: Namespace) -> None:
    written = _given(command, arguments, _FILE_OPTIONS)
    folders = _given(command, arguments, _FOLDER_OPTIONS)
    _require_distinct(written, folders)
    existing = {}
    for option, path in written.items():
        if path not in outputs.STANDARD_OUTPUT and os.path.isfile(path):
            existing[option] = path
    named = {identity(path) for path in _named_inputs(arguments)} if existing else set()
    doubtful = {}
    for option, path in existing.items():
        if identity(path) in named:
            raise refusal(option, path, "this command reads it")
        if not (outputs.has_name_of_report(path) and outputs.is_own_output(path)):
            doubtful[option] = path
    used_folders = {}
    for option, folder in folders.items():
        if option in ("--keep", "--transcripts") and files.listing(folder):
            used_folders[option] = folder
    if doubtful or used_folders:
        # It loads the problem, which the usual run, over its own earlier reports, can do without.
        pass

        require_replaceable(
            arguments, doubtful, used_folders, list(_named_inputs(arguments))
        )


def _given(
    command: Command, arguments: Namespace, keys: tuple[str, ...]
) -> dict[str, str]:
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
        is_standard_output = path in outputs.STANDARD_OUTPUT
        if files.is_stream(path) and not is_standard_output:
            continue
        place = "-" if is_standard_output else os.path.realpath(path)
        if place in options:
            raise UsageError(f"{options[place]} and {option} name the same file")
        options[place] = option
    for folder_option, folder in folders.items():
        for place, option in options.items():
            if files.is_within(os.path.realpath(folder), place):
                raise UsageError(
                    f"{folder_option} needs a folder where {option} writes a file"
                )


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


# Decides whether the files that are in an output's way may be replaced.

_STARTS_OF_PROGRAMS = (b"\x7fELF", b"#!")
_ENDINGS = {
    "--keep": (".in", ".out", ".ans", ".err", ".interaction", ".interaction.times"),
    "--transcripts": (".interaction", ".interaction.times"),
}


class _Reads(NamedTuple):
    """What a command will read."""

    problems: list[
        Problem
    ]  # the solutions that the user names are among their submissions
    files: set[tuple[int, int] | None]  # by identity
    folders: list[str]  # real paths; whatever lies in them may be read
    source_endings: tuple[str, ...]


def require_replaceable(
    arguments: Namespace,
    written: Mapping[str, str],
    folders: Mapping[str, str],
    named: Sequence[str],
) -> None:
    """`written` and `folders` are by option, and exist. `named` has the inputs on the command line."""
    for option, path in written.items():
        is_own = is_own_output(path)
        kind = kind_by_name(path, by_words_too=not is_own)
        if kind and not (
            kind == TEST_DATA and not is_own and _may_write_the_same(option, arguments)
        ):
            raise refusal(option, path, f"it has the name of {kind}")
        if files.read(path, 4).startswith(_STARTS_OF_PROGRAMS):
            raise refusal(option, path, "it is a program")
    reads = _find_reads(arguments, named)
    for option, path in written.items():
        real = os.path.realpath(path)
        if identity(path) in reads.files:
            raise refusal(option, path, "this command reads it")
        if real.endswith(reads.source_endings):
            raise refusal(option, path, "it has the name of a source")
        if any(
            files.is_within(real, folder) for folder in reads.folders
        ) and not is_own_output(path):
            raise refusal(option, path, "it is among the files that this command reads")
    for option, folder in folders.items():
        for stem in _stems_of_cases(
            folder, reads.problems, getattr(arguments, "one_input", None)
        ):
            _require_own_case(option, stem, reads)


def _may_write_the_same(option: str, arguments: Namespace) -> bool:
    """A repeated hunt or replay gives the input that it gave before. `write_output` refuses it if it does not."""
    return option == "--interactor-side" or (
        option == "--out" and arguments.hunt_seed is not None
    )


def _require_own_case(option: str, stem: str, reads: _Reads) -> None:
    was_kept = os.path.isfile(f"{stem}.err")  # which no set of tests has
    for ending in _ENDINGS[option]:
        path = stem + ending
        if not os.path.isfile(path):
            continue
        if identity(path) in reads.files:
            raise refusal(option, path, "this command reads it")
        kind = kind_by_name(path)
        if kind and (os.path.islink(path) or not was_kept):
            raise refusal(option, path, f"it has the name of {kind}")


def _stems_of_cases(
    folder: str, problems: Sequence[Problem], one_input: str | None
) -> Iterator[str]:
    """Where the files of each solution on each case go."""
    for problem in problems:
        cases = [ref.name for ref in problem.tests.distinct_refs()]
        if one_input:
            cases = [
                os.path.basename(one_input) if os.path.isfile(one_input) else "input"
            ]
        for submission in problem.submissions:
            own_folder = os.path.join(
                folder, as_path(problem.name), as_path(submission.name)
            )
            if os.path.isdir(own_folder):
                yield from (os.path.join(own_folder, as_path(case)) for case in cases)


def _find_reads(arguments: Namespace, named: Sequence[str]) -> _Reads:
    paths = list(named)
    folders = list(getattr(arguments, "allow_read", ()))
    if class_folder := getattr(arguments, "class", None):
        folders += [class_folder, *linked_folders(class_folder)]
    problems: list[Problem] = []
    endings: tuple[str, ...] = ()
    # Standard input can be read only once, so --input is left to the command.
    with Session(options_of(arguments)._replace(one_input="")) as session:
        # What cannot be loaded stops the command too, with its own message and before it writes.
        with suppress(UsageError, JudgeError, OSError):
            problems = _load_problems(copy(arguments), session)
        with suppress(UsageError, OSError):
            languages = session.languages
            endings = extensions(languages)
            programs = [
                Source(os.path.abspath(path)) for path in named if os.path.isfile(path)
            ]
            paths += files_of_programs(programs, languages)
            for problem in problems:
                paths += files_of_problem(problem, languages)
                folders += problem.private
    return _Reads(
        problems,
        set(map(identity, paths)),
        list(map(os.path.realpath, folders)),
        endings,
    )


def _load_problems(arguments: Namespace, session: Session) -> list[Problem]:
    if "problems" in arguments:
        return session.problems(arguments.problems)
    if "problem" not in arguments and "tests" not in arguments:
        return []
    problem, paths = problem_and_solutions(arguments, session)
    submissions = list(problem.submissions)
    if paths or arguments.command:
        submissions += outside_submissions(
            session.options, problem.overlay, paths, arguments.command
        )
    return [problem._replace(submissions=tuple(submissions))]
