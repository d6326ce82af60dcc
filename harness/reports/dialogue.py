"""Chooses the lines of a dialogue that a report has room for, and writes them to the terminal."""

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

_MOST_PROCESSES = 3
_STYLES = {SOLUTION: "cyan", INTERACTOR: "", STDERR: "yellow"}


def ending(
    lines: Sequence[TranscriptLine], messages: int, in_a_row: int
) -> list[TranscriptLine]:
    """The last messages, and the prints around them. Of many prints in a row, only the first stay."""
    places = [place for place, line in enumerate(lines) if line.kind != STDERR]
    start = places[-messages - 1] + 1 if len(places) > messages else 0
    kept = []
    for kind, group in groupby(lines[start:], lambda line: line.kind):
        run = list(group)
        if kind == STDERR and (excess := len(run) - in_a_row) > 1:
            run[in_a_row:] = [
                TranscriptLine(STDERR, f"... {plural(excess, 'more line')}".encode())
            ]
        kept += run
    return kept


def of_processes(transcripts: Sequence[Transcript]) -> list[Transcript]:
    """Of a manager's dialogues, a few. The one that the verdict is about comes last, where it stays on the screen."""
    others = [each for each in transcripts if not each.decisive]
    return others[: _MOST_PROCESSES - 1] + [
        each for each in transcripts if each.decisive
    ]


def legend(lines: Iterable[TranscriptLine], jury: str = "interactor") -> str:
    printed = any(line.kind == STDERR for line in lines)
    return f"> solution, < {jury}" + (", # the solution's stderr" if printed else "")


def line_span(line: TranscriptLine, width: int | None = None) -> Span:
    text = decode(line.text.lstrip() if line.kind == NEXT_PASS else line.text)
    if line.kind == STDERR:
        text = text.replace(f"{os.getcwd()}/", "")
    row = f"{line.kind} {printable(text).expandtabs(4)}"
    return clip(row, width) if width else row, _STYLES.get(line.kind, "dim")


def excerpt(console: Console, lines: Iterable[TranscriptLine], indent: str) -> set[str]:
    """Returns the prints that it showed whole."""
    whole = set()
    for line in lines:
        console.line(indent, span := line_span(line, WIDTH - len(indent)))
        if line.kind == STDERR and span == line_span(line):
            whole.add(decode(line.text))
    return whole


def listing(
    console: Console, numbered: Iterable[tuple[int, TranscriptLine]], indent: str = ""
) -> None:
    """Whole lines, with their numbers in the recording and their times."""
    for number, line in numbered:
        place = "" if line.kind == STDERR else str(number)
        clock = "" if line.time_s is None else f"{line.time_s * 1000:9.2f} ms  "
        console.line(indent, (f"{place:>4}  {clock}", "dim"), line_span(line))
