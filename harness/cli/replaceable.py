"""Decides whether the files that are in an output's way may be replaced."""

import os
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from harness import files
from harness.authoring.protected_files import (
    TEST_DATA,
    files_of_problem,
    files_of_programs,
    kind_by_name,
)
from harness.build.languages import extensions
from harness.cli.arguments import options_from
from harness.cli.earlier_reports import is_written_by_judge
from harness.cli.outputs import as_path, file_identity, overwrite_error
from harness.cli.problems import load_named_problem
from harness.errors import JudgeError, UsageError
from harness.grading.handins import linked_folders
from harness.judging.check import named_submissions
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.model.programs import Source
from harness.records import NamedTuple

_PROGRAM_STARTS = (b"\x7fELF", b"#!")
_TRANSCRIPT_EXTENSIONS = (".interaction", ".interaction.times")
_CASE_EXTENSIONS = {
    "--keep": (".in", ".out", ".ans", ".err", *_TRANSCRIPT_EXTENSIONS),
    "--transcripts": _TRANSCRIPT_EXTENSIONS,
}


class _CommandInputs(NamedTuple):
    """All that a command will read."""

    problems: list[Problem]  # their submissions include the solutions that are named
    file_identities: set[tuple[int, int] | None]
    folders: list[str]  # real paths; whatever lies in them may be read
    source_extensions: tuple[str, ...]


def require_replaceable(
    arguments: Namespace,
    output_files: Mapping[str, str],
    output_folders: Mapping[str, str],
    named_inputs: Sequence[str],
) -> None:
    """Raises UsageError if an output would replace a source, test data or an input.

    The output files and folders exist, and are keyed by their options.
    """
    for option, path in output_files.items():
        _refuse_by_kind(arguments, option, path)

    inputs = _find_inputs(arguments, named_inputs)
    for option, path in output_files.items():
        _refuse_if_read(option, path, inputs)

    one_input = getattr(arguments, "one_input", None)
    for option, folder in output_folders.items():
        for stem in _case_stems(folder, inputs.problems, one_input):
            _refuse_foreign_case_files(option, stem, inputs)


def _refuse_by_kind(arguments: Namespace, option: str, path: str) -> None:
    is_ours = is_written_by_judge(path)
    kind = kind_by_name(path, by_words_too=not is_ours)
    may_be_unchanged = (
        kind == TEST_DATA and not is_ours and _is_repeatable(arguments, option)
    )
    if kind and not may_be_unchanged:
        raise overwrite_error(option, path, f"it has the name of {kind}")
    if files.read(path, 4).startswith(_PROGRAM_STARTS):
        raise overwrite_error(option, path, "it is a program")


def _is_repeatable(arguments: Namespace, option: str) -> bool:
    """Whether the command should write the same input as the last time it ran.

    If it does not, `write_output` refuses to replace the file.
    """
    if option == "--out":
        return arguments.search_seed is not None
    return option == "--interactor-side"


def _refuse_if_read(option: str, path: str, inputs: _CommandInputs) -> None:
    real_path = os.path.realpath(path)
    if file_identity(path) in inputs.file_identities:
        raise overwrite_error(option, path, "this command reads it")
    if real_path.endswith(inputs.source_extensions):
        raise overwrite_error(option, path, "it has the name of a source")
    in_folder = any(files.is_within(real_path, folder) for folder in inputs.folders)
    if in_folder and not is_written_by_judge(path):
        raise overwrite_error(
            option, path, "it is among the files that this command reads"
        )


def _refuse_foreign_case_files(option: str, stem: str, inputs: _CommandInputs) -> None:
    written_by_keep = os.path.isfile(f"{stem}.err")  # no set of tests has such a file
    for extension in _CASE_EXTENSIONS[option]:
        path = stem + extension
        if not os.path.isfile(path):
            continue
        if file_identity(path) in inputs.file_identities:
            raise overwrite_error(option, path, "this command reads it")
        kind = kind_by_name(path)
        if kind and (os.path.islink(path) or not written_by_keep):
            raise overwrite_error(option, path, f"it has the name of {kind}")


def _case_stems(
    folder: str, problems: Sequence[Problem], one_input: str | None
) -> Iterator[str]:
    """Yields where each solution's files on each case go, if that folder exists."""
    for problem in problems:
        if not one_input:
            case_names = [case.name for case in problem.tests.distinct_refs()]
        elif os.path.isfile(one_input):
            case_names = [os.path.basename(one_input)]
        else:
            case_names = ["input"]
        problem_folder = os.path.join(folder, as_path(problem.name))
        for submission in problem.submissions:
            submission_folder = os.path.join(problem_folder, as_path(submission.name))
            if os.path.isdir(submission_folder):
                for name in case_names:
                    yield os.path.join(submission_folder, as_path(name))


def _find_inputs(arguments: Namespace, named_inputs: Sequence[str]) -> _CommandInputs:
    paths = list(named_inputs)
    folders = list(getattr(arguments, "allow_read", ()))
    class_folder = getattr(arguments, "class_folder", None)
    if class_folder:
        folders += [class_folder, *linked_folders(class_folder)]
    problems: list[Problem] = []
    source_extensions: tuple[str, ...] = ()

    # Standard input can be read only once, so --input is left to the command.
    options = options_from(arguments)._replace(one_input="")
    with Session(options) as session:
        # What cannot be loaded stops the command too, with its own message and before
        # it writes anything.
        with suppress(UsageError, JudgeError, OSError):
            problems = _load_problems(arguments, session)
        with suppress(UsageError, OSError):
            languages = session.config.languages
            source_extensions = extensions(languages)
            named_files = filter(os.path.isfile, named_inputs)
            programs = [Source(os.path.abspath(path)) for path in named_files]
            paths += files_of_programs(programs, languages)
            for problem in problems:
                paths += files_of_problem(problem, languages)
                folders += problem.private

    return _CommandInputs(
        problems=problems,
        file_identities={file_identity(path) for path in paths},
        folders=[os.path.realpath(folder) for folder in folders],
        source_extensions=source_extensions,
    )


def _load_problems(arguments: Namespace, session: Session) -> list[Problem]:
    if "problems" in arguments:
        return session.loader.load_all(arguments.problems)
    if "problem" not in arguments and "tests" not in arguments:
        return []
    problem, paths, _ = load_named_problem(arguments, session)
    submissions = list(problem.submissions)
    if paths or arguments.command:
        submissions += named_submissions(
            session.options, problem.overlay, paths, arguments.command
        )
    return [problem._replace(submissions=tuple(submissions))]
