"""Saves a dialogue with where it came from, so that its case can be judged again."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from harness.authoring.transaction import Transaction
from harness.cli.outputs import case_stem
from harness.cli.shell import command_line, option_words, path_word, problem_word
from harness.errors import UsageError
from harness.formats import transcripts
from harness.judging.options import Options
from harness.model.problem import FolderOrigin, Problem, Submission
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.store.store import default_location
from harness.text import clip

# The fields of `Options` that a recording keeps.
_CASE_OPTIONS = (
    "config",
    "seed",
    "time_limit",
    "memory_limit",
    "allow_read",
    "pass_env",
    "sandbox",
    "pty",
)
_BUILD_OPTIONS = ("language", "flags", "debug")
_ALL_OPTIONS = (*_CASE_OPTIONS, *_BUILD_OPTIONS)
_MAX_MESSAGE_LENGTH = 1000


class Recording(NamedTuple):
    """How one solution was judged on one case.

    It is stored as JSON beside the dialogue, so its fields must keep their names.
    """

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

    def stem_in(self, folder: str) -> str:
        """Returns the path, less its extension, of this case's files in a folder."""
        return case_stem(folder, self.problem, self.solution, self.case)


def recording_of(
    options: Options,
    problem: Problem,
    submission: Submission,
    case: CaseRef,
    result: CaseResult,
) -> Recording:
    """Describes a case that has just been judged."""
    origin = problem.origin
    if options.one_input:
        selection = ["--input", options.one_input]
    else:
        selection = option_words("--case", case.name)
    if result.failed_runs < result.runs and result.verdict is not Verdict.AC:
        selection += ["--repeat", str(options.repeat)]  # one run may well pass

    if isinstance(origin, FolderOrigin):
        before = ["test"]
        after = [*origin.flags, *selection]
    else:
        before = ["check", problem_word(problem)]
        after = selection

    command = []
    if submission.expectation:
        contestant = option_words("--solution", submission.name)
        again = ["run", problem_word(problem), *contestant, *after]
    elif submission.source.command:
        again = [*before, *after]
        command = list(submission.source.command)
    else:
        again = [*before, path_word(submission.source.path), *after]

    return Recording(
        problem=problem.name,
        solution=submission.name,
        case=case.name,
        verdict=result.verdict,
        message=clip(result.message, _MAX_MESSAGE_LENGTH),
        folder=os.getcwd(),
        again=again,
        command=command,
        before=before,
        after=after,
        options={field: getattr(options, field) for field in _ALL_OPTIONS},
    )


def command_for_case(
    options: Options,
    problem: Problem,
    submission: Submission,
    case: CaseRef,
    result: CaseResult | None,
) -> str:
    """Returns the command that judges a solution on a case, which may not have run."""
    recording = recording_of(
        options, problem, submission, case, result or CaseResult(Verdict.AC)
    )
    return command_line(options, *recording.again, command=recording.command)


def save_transcript(
    transaction: Transaction, folder: str, recording: Recording, result: CaseResult
) -> str | None:
    """Saves a case's dialogue, if it had one, and returns its path."""
    if not (result.evidence and result.evidence.transcripts):
        return None
    path = f"{recording.stem_in(folder)}.interaction"
    lines = transcripts.lines_of(result.evidence.transcripts, with_stderr=True)
    transcripts.save(transaction.draft(path), lines, recording._asdict())
    return path


def from_json(saved: Any) -> Recording | None:
    """Returns the recording that was saved, or None if it is missing or damaged."""
    try:
        recording = Recording(**{field: saved[field] for field in Recording._fields})
        command_again(recording)  # which uses the fields that are not checked below
        texts = [
            recording.problem,
            recording.solution,
            recording.case,
            recording.verdict,
            recording.message,
            recording.folder,
            *recording.before,
            *recording.after,
        ]
    except (TypeError, KeyError, ValueError, AttributeError):
        return None
    if not all(isinstance(text, str) for text in texts):
        return None
    return recording


def command_again(recording: Recording) -> str:
    """Returns the command that judges the same solution on the same case."""
    options = _with_recorded(Options(), recording, _ALL_OPTIONS)
    line = command_line(options, *recording.again, command=recording.command)
    return _cd_prefix(recording) + line


def command_for_solution(
    recording: Recording, options: Options, paths: Sequence[str], command: Sequence[str]
) -> str:
    """Returns the command that judges another solution on the recording's case.

    The solution is built as `options` say, and not as the recorded one was.
    """
    cd_prefix = _cd_prefix(recording)
    paths = [os.path.abspath(path) for path in paths]
    if cd_prefix:
        command = [_absolute_if_file(word) for word in command]
    else:
        paths = [path_word(path) for path in paths]
    options = _with_recorded(options, recording, _CASE_OPTIONS)
    words = [*recording.before, *paths, *recording.after]
    return cd_prefix + command_line(options, *words, command=command)


def _absolute_if_file(word: str) -> str:
    if os.path.isfile(word):
        return os.path.abspath(word)
    return word


def _with_recorded(
    options: Options, recording: Recording, fields: Sequence[str]
) -> Options:
    """Fills in recorded options. One that is given now wins."""
    recorded = {}
    for field in fields:
        if getattr(options, field) == Options._field_defaults[field]:
            recorded[field] = recording.options[field]
    return options._replace(**recorded)


def _cd_prefix(recording: Recording) -> str:
    if recording.folder == os.getcwd() or not os.path.isdir(recording.folder):
        return ""
    return f"cd {shlex.quote(recording.folder)} && "


def last_failure() -> str:
    """Returns the newest dialogue in the cache, which keeps only those that failed."""
    times = {}
    for folder, _, names in os.walk(f"{default_location()}/transcripts"):
        for name in names:
            if name.endswith(".interaction"):
                path = f"{folder}/{name}"
                with suppress(OSError):  # another judge may be pruning
                    times[path] = os.stat(path).st_mtime_ns
    if not times:
        raise UsageError(
            "--last: the cache holds no failed dialogue; "
            "run, check and test save one when they report it"
        )
    return max(times, key=lambda path: (times[path], path))
