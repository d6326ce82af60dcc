"""What a saved dialogue remembers of where it came from, and the commands that judge its case again."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from harness.cli.parser import command_line, option_words, path_word
from harness.errors import UsageError
from harness.judging.options import Options
from harness.model.problem import FolderOrigin, PackageOrigin, Problem, Submission
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef
from harness.store.store import default_location
from harness.text import clip

_OF_THE_CASE = (
    "config",
    "seed",
    "time_limit",
    "memory_limit",
    "allow_read",
    "pass_env",
    "sandbox",
    "pty",
)
_OF_THE_SOLUTION = ("language", "flags", "debug")
_LONGEST_MESSAGE = 1000


class Recording(NamedTuple):
    """Plain data, since it is stored as JSON."""

    problem: str
    solution: str
    case: str
    verdict: str
    message: str
    folder: str  # where the judge ran; the words below may be relative to it
    again: list[str]  # the words that judge the same solution on this case
    command: list[str]  # that solution, if it was given after --
    before: list[str]  # these two go around the path of any other solution
    after: list[str]
    options: dict[str, Any]


def recording_of(
    options: Options,
    problem: Problem,
    submission: Submission,
    case: CaseRef,
    result: CaseResult,
) -> Recording:
    name, source, expectation = submission
    origin = problem.origin
    selection = (
        ["--input", options.one_input]
        if options.one_input
        else option_words("--case", case.name)
    )
    problem_word = (
        path_word(origin.path) if isinstance(origin, PackageOrigin) else problem.name
    )
    if isinstance(origin, FolderOrigin):
        before, after = ["test"], [*origin.flags, *selection]
    else:
        before, after = ["check", problem_word], selection
    if expectation:
        again = ["run", problem_word, *option_words("--solution", name), *after]
    else:
        again = [*before, *([] if source.command else [path_word(source.path)]), *after]
    return Recording(
        problem=problem.name,
        solution=name,
        case=case.name,
        verdict=result.verdict,
        message=clip(result.message, _LONGEST_MESSAGE),
        folder=os.getcwd(),
        again=again,
        command=[] if expectation else list(source.command),
        before=before,
        after=after,
        options={
            field: getattr(options, field)
            for field in (*_OF_THE_CASE, *_OF_THE_SOLUTION)
        },
    )


def checked(saved: Any) -> Recording | None:
    """None for a dialogue that was saved without these facts, or whose facts are damaged."""
    with suppress(TypeError, KeyError, ValueError, AttributeError):
        about = Recording(**{field: saved[field] for field in Recording._fields})
        texts = (
            about.problem,
            about.solution,
            about.case,
            about.verdict,
            about.message,
            about.folder,
        )
        if all(
            isinstance(word, str) for word in (*texts, *about.before, *about.after)
        ) and command_again(about):
            return about
    return None


def command_again(about: Recording) -> str:
    options = _recalled(about, Options(), (*_OF_THE_CASE, *_OF_THE_SOLUTION))
    return _change_of_folder(about) + command_line(
        options, *about.again, command=about.command
    )


def command_for(
    about: Recording, options: Options, paths: Sequence[str], command: Sequence[str]
) -> str:
    """Judges another solution, built as `options` say, on the recording's case."""
    if change := _change_of_folder(about):
        paths = [os.path.abspath(path) for path in paths]
        command = [
            os.path.abspath(word) if os.path.isfile(word) else word for word in command
        ]
    else:
        paths = [path_word(os.path.abspath(path)) for path in paths]
    words = (*about.before, *paths, *about.after)
    return change + command_line(
        _recalled(about, options, _OF_THE_CASE), *words, command=command
    )


def _recalled(about: Recording, given: Options, fields: Sequence[str]) -> Options:
    """An option that is given now wins over the recorded one."""
    unset = (
        field
        for field in fields
        if getattr(given, field) == Options._field_defaults[field]
    )
    return given._replace(**{field: about.options[field] for field in unset})


def _change_of_folder(about: Recording) -> str:
    elsewhere = about.folder != os.getcwd() and os.path.isdir(about.folder)
    return f"cd {shlex.quote(about.folder)} && " if elsewhere else ""


def last_failure() -> str:
    """The path of the newest dialogue in the cache, which keeps only those that failed."""
    found = []
    for folder, _, names in os.walk(f"{default_location()}/transcripts"):
        for path in (
            f"{folder}/{name}" for name in names if name.endswith(".interaction")
        ):
            with suppress(OSError):  # another judge may be pruning
                found.append((os.stat(path).st_mtime_ns, path))
    if not found:
        raise UsageError(
            "--last: the cache holds no failed dialogue; run, check and test save one when they report it"
        )
    return max(found)[1]
