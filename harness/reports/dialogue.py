"""Chooses the lines of a dialogue that a report has room for, and prints them."""

import os
from collections.abc import Iterable, Sequence
from itertools import groupby

from harness.formats.transcripts import (
    INTERACTOR,
    NEXT_PASS,
    SOLUTION,
    STDERR,
    TranscriptLine,
)
from harness.model.facts import Transcript
from harness.reports.console import WIDTH, Console, Span
from harness.text import clip, decode, plural, printable

_MAX_PROCESSES = 3
_STYLES = {SOLUTION: "cyan", INTERACTOR: "", STDERR: "yellow"}


def last_messages(
    lines: Sequence[TranscriptLine], max_messages: int, max_stderr_run: int
) -> list[TranscriptLine]:
    """Returns the last messages, with the lines of stderr around them.

    Of more than `max_stderr_run` lines of stderr in a row, only the first stay.
    """
    messages = [index for index, line in enumerate(lines) if line.kind != STDERR]
    if len(messages) > max_messages:
        last_dropped = messages[-max_messages - 1]
        lines = lines[last_dropped + 1 :]

    kept = []
    for kind, group in groupby(lines, key=lambda line: line.kind):
        run = list(group)
        excess = len(run) - max_stderr_run
        if kind == STDERR and excess > 1:
            marker = f"... {plural(excess, 'more line')}"
            run[max_stderr_run:] = [TranscriptLine(STDERR, marker.encode())]
        kept += run
    return kept


def chosen_processes(transcripts: Sequence[Transcript]) -> list[Transcript]:
    """Returns a few of a manager's dialogues.

    The one that the verdict is about comes last, where it stays on the screen.
    """
    decisive = [transcript for transcript in transcripts if transcript.decisive]
    others = [transcript for transcript in transcripts if not transcript.decisive]
    return others[: _MAX_PROCESSES - 1] + decisive


def legend(lines: Iterable[TranscriptLine], jury: str = "interactor") -> str:
    """Returns what the marks before these lines mean."""
    text = f"> solution, < {jury}"
    if any(line.kind == STDERR for line in lines):
        text += ", # the solution's stderr"
    return text


def line_span(line: TranscriptLine, width: int | None = None) -> Span:
    """Returns a line with its mark and its colour, cut to `width` if that is given."""
    data = line.text
    if line.kind == NEXT_PASS:
        data = data.lstrip()
    text = decode(data)
    if line.kind == STDERR:
        text = text.replace(f"{os.getcwd()}/", "")
    text = f"{line.kind} {printable(text).expandtabs(4)}"
    if width:
        text = clip(text, width)
    return text, _STYLES.get(line.kind, "dim")


def print_clipped(
    console: Console, lines: Iterable[TranscriptLine], indent: str
) -> set[str]:
    """Prints lines cut to the width. Returns the lines of stderr that were whole."""
    whole = set()
    for line in lines:
        clipped = line_span(line, WIDTH - len(indent))
        console.line(indent, clipped)
        if line.kind == STDERR and clipped == line_span(line):
            whole.add(decode(line.text))
    return whole


def print_numbered(
    console: Console, lines: Iterable[tuple[int, TranscriptLine]], indent: str = ""
) -> None:
    """Prints whole lines, with their numbers in the recording and their times."""
    for number, line in lines:
        label = "" if line.kind == STDERR else str(number)
        margin = f"{label:>4}  "
        if line.time_s is not None:
            margin += f"{line.time_s * 1000:9.2f} ms  "
        console.line(indent, (margin, "dim"), line_span(line))
