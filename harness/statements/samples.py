"""Finds the samples that teams may see.

What an interactor reads is a secret. So a sample of such a problem is shown only as
its author wrote it for the statement.
"""

import os
from collections.abc import Callable, Iterator
from itertools import groupby

from harness import files
from harness.authoring.samples import written_lines
from harness.errors import UsageError
from harness.formats import packages, transcripts
from harness.formats.package_reader import as_text
from harness.formats.transcripts import TranscriptLine
from harness.judging.cases import prepare_cases
from harness.judging.session import Session
from harness.model.problem import PackageOrigin, Problem, WorkspaceOrigin
from harness.model.task_types import (
    BatchTask,
    OutputOnlyTask,
    RunTwiceTask,
    TwoStepsTask,
)
from harness.model.test_set import Case, InlineData
from harness.records import NamedTuple
from harness.statements import source
from harness.text import decode, printable

MAX_SAMPLE_KB = 64

_NO_ANSWER = InlineData("")  # so that no reference solution runs to make one


class DialogueTurn(NamedTuple):
    """Lines that one side of a dialogue writes in a row, or the start of a pass."""

    side: str  # "read", "write" or "pass", as the solution sees it
    lines: list[str]


class ShownSample(NamedTuple):
    """A sample as a statement shows it: a dialogue, or else an input and an output."""

    input: list[str]
    output: list[str]
    dialogue: list[DialogueTurn]


def find_samples(
    session: Session, problem: Problem, note: Callable[[str], None]
) -> list[ShownSample]:
    """Returns the samples in order, and notes each that cannot be shown."""
    if isinstance(problem.origin, PackageOrigin):
        root = packages.locate(problem.origin.path, session.store).root
        if os.path.isdir(f"{root}/data/sample"):
            return list(_kattis_samples(problem, f"{root}/data/sample", note))
        if source.is_from_polygon(problem.statement):
            examples = _polygon_examples(root, problem)
            if examples:
                return list(_polygon_samples(session, problem, examples, note))
    return list(_samples_of_cases(session, problem, note))


def _solution_reads_input(problem: Problem) -> bool:
    task_type = problem.task_type
    if isinstance(task_type, RunTwiceTask):
        return task_type.interactor is None
    return isinstance(task_type, BatchTask | TwoStepsTask | OutputOnlyTask)


def _sample_cases(problem: Problem) -> list[Case]:
    tests = problem.tests
    names = dict.fromkeys(ref.case for ref in tests.refs() if tests.is_sample(ref))
    return [tests.cases[name] for name in names]


def _samples_of_cases(
    session: Session, problem: Problem, note: Callable[[str], None]
) -> Iterator[ShownSample]:
    cases = _sample_cases(problem)
    case_files = {}
    if _solution_reads_input(problem):
        case_files = prepare_cases(session, problem, cases)
    for case in cases:
        if case.interaction:
            yield _as_dialogue(case.name, written_lines(case))
        elif case.name in case_files:
            paths = case_files[case.name]
            yield _from_files(case.name, paths.input, paths.answer)
        elif isinstance(problem.origin, WorkspaceOrigin):
            note(
                f"{_kept_secret(case.name)}; "
                f"write one under 'interaction:' at {case.origin}"
            )
        else:
            note(_kept_secret(case.name))


def _kept_secret(name: str) -> str:
    return f"sample {name} is not shown: its input is secret, and it has no dialogue"


def _kattis_samples(
    problem: Problem, folder: str, note: Callable[[str], None]
) -> Iterator[ShownSample]:
    """A sample may be a dialogue alone, and may have files of its own for display."""
    stems = set()
    for path in files.walk(folder):
        for ending in (".in", ".in.statement", ".interaction"):
            if path.endswith(ending):
                stems.add(path.removesuffix(ending))

    for stem in sorted(stems):
        name = os.path.relpath(stem, folder)
        dialogue = _first_file(stem, ".interaction")
        shown_input = _first_file(stem, ".in.statement")
        if _solution_reads_input(problem):
            shown_input = _first_file(stem, ".in.statement", ".in")
        if dialogue:
            lines = transcripts.parse(
                files.read(dialogue), files.display_path(dialogue)
            )
            yield _as_dialogue(name, lines)
        elif shown_input:
            output = _first_file(stem, ".ans.statement", ".out", ".ans")
            yield _from_files(name, shown_input, output or os.devnull)
        else:
            note(_kept_secret(name))


def _first_file(stem: str, *endings: str) -> str:
    return next(filter(os.path.isfile, (stem + ending for ending in endings)), "")


def _polygon_examples(root: str, problem: Problem) -> list[str]:
    """Polygon writes the samples as its statement shows them: example.01 and .01.a."""
    language = os.path.basename(os.path.dirname(problem.statement))
    for folder in ("statements", "statement-sections"):
        inputs = [
            path
            for path in files.listing(f"{root}/{folder}/{language}")
            if os.path.basename(path).removeprefix("example.").isdigit()
        ]
        if inputs:
            return inputs
    return []


def _polygon_samples(
    session: Session, problem: Problem, examples: list[str], note: Callable[[str], None]
) -> Iterator[ShownSample]:
    secrets = []
    if not _solution_reads_input(problem):
        cases = [case._replace(answer=_NO_ANSWER) for case in _sample_cases(problem)]
        for paths in prepare_cases(session, problem, cases).values():
            secrets.append(files.read(paths.input).split())
    for path in examples:
        name = os.path.basename(path)
        # If the author wrote nothing for the statement, Polygon copies the test.
        if files.read(path).split() in secrets:
            note(_kept_secret(name))
        else:
            yield _from_files(name, path, _first_file(path, ".a") or os.devnull)


def _from_files(name: str, input_path: str, output_path: str) -> ShownSample:
    return ShownSample(_lines_in(name, input_path), _lines_in(name, output_path), [])


def _lines_in(name: str, path: str) -> list[str]:
    _require_small(name, os.path.getsize(path))
    text = as_text(files.read(path)).replace("\r\n", "\n")
    return [_as_shown(line) for line in text.removesuffix("\n").split("\n")]


def _as_dialogue(name: str, lines: list[TranscriptLine]) -> ShownSample:
    _require_small(name, len(transcripts.render(lines)))
    turns = []
    passes = 1
    for kind, run in groupby(lines, lambda line: line.kind):
        texts = [_as_shown(decode(line.text)) for line in run]
        if kind == transcripts.NEXT_PASS:
            passes += 1
            turns.append(DialogueTurn("pass", [f"Pass {passes}"]))
        elif kind == transcripts.GAP:
            turns.append(DialogueTurn("pass", ["..."]))
        elif kind == transcripts.SOLUTION:
            turns.append(DialogueTurn("write", texts))
        else:
            turns.append(DialogueTurn("read", texts))
    if passes > 1:
        turns.insert(0, DialogueTurn("pass", ["Pass 1"]))
    return ShownSample([], [], turns)


def _as_shown(line: str) -> str:
    return printable(line).expandtabs()


def _require_small(name: str, size: int) -> None:
    if size > MAX_SAMPLE_KB * 1024:
        raise UsageError(
            f"sample {name} has more than {MAX_SAMPLE_KB} KB, which no page can show"
        )
