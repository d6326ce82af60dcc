"""Transcripts in Kattis's .interaction notation: `>` is the solution, `<` the interactor, `---` a new pass.

The notation has no place for times, so they go in a file beside it, whose name ends in `.times`.
"""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harness import files
from harness.errors import UsageError
from harness.model.facts import Chunk, Transcript
from harness.text import quote

SOLUTION, INTERACTOR, GAP, NEXT_PASS = ">", "<", "...", "---"


class Line(NamedTuple):
    kind: str
    text: bytes = b""
    time_s: float | None = None


def lines_of(passes: Sequence[Transcript]) -> list[Line]:
    lines: list[Line] = []
    for transcript in passes:
        lines += [Line(NEXT_PASS)] if lines else []
        lines += _split(transcript.head, transcript.started_s)
        if transcript.omitted_bytes:
            lines += [
                Line(GAP, b" %d bytes left out ..." % transcript.omitted_bytes),
                *_split(transcript.tail, transcript.started_s),
            ]
    return lines


def _split(chunks: Iterable[Chunk], started_s: float) -> Iterator[Line]:
    """A line stays whole even if the other side wrote between its pieces."""
    rows: list[tuple[str, bytearray, float]] = []
    unfinished: dict[bool, bytearray] = {}
    for by_solution, time_s, data in chunks:
        for piece in io.BytesIO(data):
            if by_solution not in unfinished:
                unfinished[by_solution] = bytearray()
                rows.append((SOLUTION if by_solution else INTERACTOR, unfinished[by_solution], time_s - started_s))
            unfinished[by_solution] += piece
            if piece.endswith(b"\n"):
                del unfinished[by_solution]
    return (Line(kind, bytes(text).removesuffix(b"\n"), time_s) for kind, text, time_s in rows)


def render(lines: Iterable[Line]) -> bytes:
    return b"".join(line.kind.encode() + line.text + b"\n" for line in lines)


def save(path: str, lines: Sequence[Line]) -> None:
    import json

    files.write(path, render(lines))
    times = [None if line.time_s is None else round(line.time_s, 6) for line in lines]
    files.write(path + ".times", json.dumps({"format": 1, "seconds": times}).encode() + b"\n")


def load(path: str) -> list[Line]:
    import json

    data = files.read(path)
    # A file as the judge writes it may hold any bytes. Any other has been through an editor.
    if not (data.startswith((SOLUTION.encode(), INTERACTOR.encode())) and data.endswith(b"\n")):
        data = data.decode(json.detect_encoding(data), "replace").encode()
    data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")
    lines = []
    for number, row in enumerate(data.split(b"\n"), 1):
        kind = next((kind for kind in (SOLUTION, INTERACTOR, GAP, NEXT_PASS) if row.startswith(kind.encode())), None)
        if kind:
            lines.append(Line(kind, row[len(kind) :]))
        elif row.strip():
            raise UsageError(f"{path}:{number}: a transcript's lines start with '>' or '<', but this is {quote(row)}")
    if not lines:
        raise UsageError(f"{path} holds no dialogue")
    times = _times(path + ".times")
    return (
        [line._replace(time_s=t) for line, t in zip(lines, times, strict=True)] if len(times) == len(lines) else lines
    )


def _times(path: str) -> list[float | None]:
    import json

    try:
        seconds = json.loads(files.read(path))["seconds"] if os.path.exists(path) else []
        return [None if value is None else float(value) for value in seconds]
    except (ValueError, KeyError, TypeError):
        return []
