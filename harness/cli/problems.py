"""Loads the problem and finds the solutions that a command line names."""

import os
import sys
from argparse import Namespace
from itertools import islice
from typing import Any, BinaryIO

from harness import files
from harness.errors import UsageError
from harness.formats import packages
from harness.judging.options import Options, nothing_selected, select_tests
from harness.judging.session import Session
from harness.model.limits import MAX_INPUT_MB, check_size
from harness.model.problem import Problem
from harness.model.test_set import CaseRef, FileData
from harness.records import NamedTuple

# The arguments that make a problem of loose files.
_LOOSE_FILE_FLAGS = (
    "tests",
    "checker",
    "tolerance",
    "ignore_case",
    "files",
    "brute",
    "gen",
    "validator",
    "interactor",
    "tool",
    "tool_accepts",
    "convention",
    "runs",
)


class NamedProblem(NamedTuple):
    """What the PROBLEM and SOLUTION words of a command line stand for."""

    problem: Problem
    solution_paths: list[str]  # a solution after `--` is in `arguments.command`
    tests_path: str | None = None  # the folder or zip of loose samples, if one is named


def load_named_problem(arguments: Namespace, session: Session) -> NamedProblem:
    """Loads a package or a workspace's problem, or else makes one of loose files."""
    given = vars(arguments)
    flags = {flag: given[flag] for flag in _LOOSE_FILE_FLAGS if given.get(flag)}
    name, paths = _problem_name_and_solutions(arguments, session, bool(flags))

    if name and not session.loader.holds_samples(name):
        if flags:
            option = "--" + next(iter(flags)).replace("_", "-")
            raise UsageError(
                f"{option} is for loose files, "
                f"and {name} is a problem with its own settings"
            )
        named = NamedProblem(session.loader.load(name), paths)
    else:
        named = _load_loose_files(arguments, session, name, paths, flags)

    if not session.options.one_input:
        return named

    # Slow to import, and only --input needs it.
    from harness.authoring.one_input import with_one_input  # noqa: PLC0415

    only_input = read_input(session, session.options.one_input)
    return named._replace(problem=with_one_input(session, named.problem, only_input))


def _problem_name_and_solutions(
    arguments: Namespace, session: Session, has_loose_flags: bool
) -> tuple[str | None, list[str]]:
    """Tells whether a lone word is the problem, or a solution with no problem."""
    given = vars(arguments)
    name = given.get("problem") or given.get("problem_or_solution")
    if not name or arguments.solutions or arguments.command:
        return name, arguments.solutions

    is_plain_file = os.path.isfile(name) and not packages.looks_like_package(name)
    if "problem_or_solution" in arguments and (is_plain_file or has_loose_flags):
        return None, [name]
    if is_plain_file and not session.loader.knows_problem(name):
        raise UsageError(
            f"{name} is no problem; name one before it, "
            "or judge it on its samples with 'judge test'"
        )
    return name, []


def _load_loose_files(
    arguments: Namespace,
    session: Session,
    folder: str | None,
    paths: list[str],
    flags: dict[str, Any],
) -> NamedProblem:
    from harness.cli import loose_files  # noqa: PLC0415  # a package does without it

    if folder and flags.get("tests", folder) != folder:
        raise UsageError(f"give the folder {folder} or --tests, not both")
    if not paths and not arguments.command:
        raise UsageError(
            "name a solution: a source file, an executable, or a command after --"
        )

    tests_path = folder or flags.get("tests")
    problem = loose_files.load_problem(session, flags | {"tests": tests_path}, paths)
    command_makes_inputs = "gen" in arguments
    if not (problem.tests.cases or session.options.one_input or command_makes_inputs):
        raise loose_files.no_samples_error(session, paths)
    return NamedProblem(problem, paths, tests_path)


def first_selected_case(problem: Problem, options: Options) -> CaseRef:
    """Returns the case for a command that runs only one."""
    cases = select_tests(problem, options).refs()
    if not cases:
        raise nothing_selected([problem], options)
    return cases[0]


def read_input(session: Session, path: str | None) -> FileData:
    """Returns the input that --input names. None, or -, is standard input."""
    if path is None or path == "-":
        if sys.stdin.isatty():
            session.progress.note("type the case, and end it with Ctrl-D")
        name = "standard input"
        path = _copy_to_file(session, sys.stdin.buffer)
    else:
        name = path
        if not os.path.isfile(path):
            with open(path, "rb") as pipe:
                path = _copy_to_file(session, pipe)

    size = os.path.getsize(path)
    check_size(size, name)
    if size == 0:
        raise UsageError(f"{name} is empty")
    return FileData(os.path.abspath(path))


def _copy_to_file(session: Session, stream: BinaryIO) -> str:
    """Saves a stream, which can be read only once, and which may never end."""
    path = f"{session.folder}/input"
    megabytes = iter(lambda: stream.read(files.MB), b"")
    files.write(path, islice(megabytes, MAX_INPUT_MB + 1))
    return path
