"""Reads and writes transcripts in Kattis's .interaction notation.

`>` starts a line of the solution, `<` one of the interactor, and `---` a new pass. What
a manager exchanged with each process of a solution follows a line `--- process N`.

The notation has no place for times, for the solution's stderr, or for where a dialogue
came from. Those go in a JSON file beside it, whose name ends in `.times`.
"""

import io
import json
import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.model.facts import Chunk, Transcript
from harness.records import NamedTuple
from harness.text import decode, quote

# The kinds of line, each of which is also its prefix in a file.
SOLUTION = ">"
INTERACTOR = "<"
GAP = "..."
NEXT_PASS = "---"
STDERR = "#"  # never in a .interaction file

_PROCESS = b" process "
_TIMES_ENDING = ".times"


class TranscriptLine(NamedTuple):
    """One line of a dialogue."""

    kind: str
    text: bytes = b""
    time_s: float | None = None  # since the start of its pass


# A line of stderr, after the number of dialogue lines that come before it.
_PlacedLine = tuple[int, TranscriptLine]


def lines_of(
    passes: Sequence[Transcript], with_stderr: bool = False
) -> list[TranscriptLine]:
    """Turns what was recorded in each pass into lines."""
    lines: list[TranscriptLine] = []
    for transcript in passes:
        if transcript.process is not None:
            heading = _PROCESS + b"%d" % transcript.process
            lines.append(TranscriptLine(NEXT_PASS, heading))
        elif lines:
            lines.append(TranscriptLine(NEXT_PASS))
        dialogue = _dialogue_lines(transcript)
        if with_stderr and transcript.stderr:
            stderr = _placed_stderr(dialogue, transcript.stderr, transcript.started_s)
            dialogue = _merged(dialogue, stderr)
        lines += dialogue
    return lines


def by_process(
    lines: Iterable[TranscriptLine],
) -> dict[int | None, list[TranscriptLine]]:
    """Groups a manager's lines by process. Any other dialogue is all under None."""
    groups: dict[int | None, list[TranscriptLine]] = {}
    process = None
    for line in lines:
        is_heading = line.kind == NEXT_PASS and line.text.startswith(_PROCESS)
        if is_heading and line.text.removeprefix(_PROCESS).isdigit():
            process = int(line.text.removeprefix(_PROCESS))
            groups[process] = []
        else:
            groups.setdefault(process, []).append(line)
    return groups


def without_stderr(lines: Iterable[TranscriptLine]) -> list[TranscriptLine]:
    """Only the lines that a .interaction file holds."""
    return [line for line in lines if line.kind != STDERR]


def numbered(lines: Iterable[TranscriptLine]) -> Iterator[tuple[int, TranscriptLine]]:
    """Numbers lines as in the file. Stderr gets the number of the line before it."""
    number = 0
    for line in lines:
        if line.kind != STDERR:
            number += 1
        yield number, line


def render(lines: Iterable[TranscriptLine]) -> bytes:
    """The content of a .interaction file."""
    return b"".join(
        line.kind.encode() + line.text + b"\n" for line in without_stderr(lines)
    )


def save(
    path: str,
    lines: Sequence[TranscriptLine],
    about: Mapping[str, object] | None = None,
) -> None:
    """Writes a .interaction file, and the .times file beside it."""
    stderr = [
        {"after_line": number, "seconds": _rounded(line), "text": decode(line.text)}
        for number, line in numbered(lines)
        if line.kind == STDERR
    ]
    details = {
        "format": 1,
        "seconds": [_rounded(line) for line in without_stderr(lines)],
        "stderr": stderr,
        "about": about,
    }
    files.write(path, render(lines))
    files.write(path + _TIMES_ENDING, json.dumps(details).encode() + b"\n")


def load(path: str) -> tuple[list[TranscriptLine], Any]:
    """Reads the lines, stderr among them, and the `about` that they were saved with."""
    lines = parse(files.read(path), path)
    if not os.path.exists(path + _TIMES_ENDING):
        return lines, None
    try:
        details = json.loads(files.read(path + _TIMES_ENDING))
        return _with_details(lines, details), details.get("about")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        # It is damaged, or the dialogue has been edited since. That is good without it.
        return lines, None


def _dialogue_lines(transcript: Transcript) -> list[TranscriptLine]:
    lines = _split_lines(transcript.head, transcript.started_s)
    if transcript.omitted_bytes:
        gap = b" %d bytes left out ..." % transcript.omitted_bytes
        lines.append(TranscriptLine(GAP, gap))
        lines += _split_lines(transcript.tail, transcript.started_s)
    return lines


def _split_lines(chunks: Iterable[Chunk], started_s: float) -> list[TranscriptLine]:
    """A line stays whole even if the other side wrote between its pieces."""
    rows: list[tuple[str, bytearray, float]] = []
    unfinished: dict[bool, bytearray] = {}  # the open line of each side
    for by_solution, time_s, data in chunks:
        kind = SOLUTION if by_solution else INTERACTOR
        for piece in io.BytesIO(data):
            if by_solution not in unfinished:
                unfinished[by_solution] = bytearray()
                rows.append((kind, unfinished[by_solution], time_s - started_s))
            unfinished[by_solution] += piece
            if piece.endswith(b"\n"):
                del unfinished[by_solution]
    return [
        TranscriptLine(kind, bytes(text).removesuffix(b"\n"), time_s)
        for kind, text, time_s in rows
    ]


def _placed_stderr(
    dialogue: list[TranscriptLine], stderr: Transcript, started_s: float
) -> list[_PlacedLine]:
    """Places each line of stderr before the first message that came after it.

    A message ends a line of stderr that was left open.
    """
    times = []
    places = []
    for place, line in enumerate(dialogue):
        if line.time_s is not None:
            times.append(line.time_s)
            places.append(place)
    places.append(len(dialogue))

    def place_of(chunk: Chunk) -> int:
        _, time_s, _ = chunk
        return places[bisect_left(times, time_s - started_s)]

    placed = []
    for part in (stderr.head, _stderr_gap(stderr), stderr.tail):
        for place, chunks in groupby(part, place_of):
            for line in _split_lines(chunks, started_s):
                placed.append((place, line._replace(kind=STDERR)))
    return placed


def _stderr_gap(stderr: Transcript) -> list[Chunk]:
    """A chunk that stands for the stderr that was not kept, if there was any."""
    if not stderr.tail:
        return []
    _, time_s, _ = stderr.tail[0]
    text = b"... %d bytes of stderr left out ...\n" % stderr.omitted_bytes
    return [(True, time_s, text)]


def _merged(
    dialogue: list[TranscriptLine], stderr: list[_PlacedLine]
) -> list[TranscriptLine]:
    # The sort is stable, so stderr goes before the dialogue line at the same place.
    placed = sorted([*stderr, *enumerate(dialogue)], key=itemgetter(0))
    return [line for _, line in placed]


def _rounded(line: TranscriptLine) -> float | None:
    if line.time_s is None:
        return None
    return round(line.time_s, 6)


def _as_written(data: bytes) -> bytes:
    """Undoes what an editor did to a file. One from the judge may hold any bytes."""
    starts = (SOLUTION.encode(), INTERACTOR.encode(), NEXT_PASS.encode())
    if not (data.startswith(starts) and data.endswith(b"\n")):
        data = data.decode(json.detect_encoding(data), "replace").encode()
    line_end = b"\r\n" if b"\n" in data else b"\r"
    return data.replace(line_end, b"\n")


def parse(data: bytes, path: str) -> list[TranscriptLine]:
    """Reads the content of a .interaction file, which errors call `path`."""
    lines = []
    for number, row in enumerate(_as_written(data).split(b"\n"), 1):
        kind = _kind_of(row)
        if kind:
            lines.append(TranscriptLine(kind, row[len(kind) :]))
        elif row.strip():
            raise UsageError(
                f"{path}:{number}: a transcript's lines start with '>' or '<', "
                f"but this is {quote(row)}"
            )
    if not lines:
        raise UsageError(f"{path} holds no dialogue")
    return lines


def _kind_of(row: bytes) -> str | None:
    for kind in (SOLUTION, INTERACTOR, GAP, NEXT_PASS):
        if row.startswith(kind.encode()):
            return kind
    return None


def _with_details(lines: list[TranscriptLine], details: Any) -> list[TranscriptLine]:
    """Adds the times and the stderr that a .times file holds."""
    timed = [
        line._replace(time_s=_seconds(value))
        for line, value in zip(lines, details["seconds"], strict=True)
    ]
    stderr = []
    for row in details.get("stderr", ()):
        line = TranscriptLine(STDERR, row["text"].encode(), _seconds(row["seconds"]))
        stderr.append((int(row["after_line"]), line))
    return _merged(timed, stderr)


def _seconds(value: Any) -> float | None:
    if value is None:
        return None
    return float(value)
