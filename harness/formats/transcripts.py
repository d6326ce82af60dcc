"""Transcripts in Kattis's .interaction notation: `>` is the solution, `<` the interactor, `---` a new pass.

What a manager said with each process of a solution follows a line such as `--- process 0`.

The notation has no place for times, for the solution's stderr, or for where a dialogue came from. Those go in a JSON
file beside it, whose name ends in `.times`.
"""

import io
import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from harness import files
from harness.errors import UsageError
from harness.model.facts import Chunk, Transcript
from harness.text import decode, quote

SOLUTION, INTERACTOR, GAP, NEXT_PASS = ">", "<", "...", "---"
STDERR = "#"  # never in a .interaction file
_PROCESS = b" process "


class TranscriptLine(NamedTuple):
    kind: str
    text: bytes = b""
    time_s: float | None = None


def by_process(
    lines: Iterable[TranscriptLine],
) -> dict[int | None, list[TranscriptLine]]:
    """The lines of each process that a manager talked to. Those of any other dialogue are all under None."""
    found: dict[int | None, list[TranscriptLine]] = {}
    process = None
    for line in lines:
        if (
            line.kind == NEXT_PASS
            and line.text.startswith(_PROCESS)
            and line.text[len(_PROCESS) :].isdigit()
        ):
            process = int(line.text[len(_PROCESS) :])
            found[process] = []
        else:
            found.setdefault(process, []).append(line)
    return found


def lines_of(
    passes: Sequence[Transcript], with_stderr: bool = False
) -> list[TranscriptLine]:
    lines: list[TranscriptLine] = []
    for transcript in passes:
        if transcript.process is not None:
            lines.append(
                TranscriptLine(NEXT_PASS, _PROCESS + b"%d" % transcript.process)
            )
        elif lines:
            lines.append(TranscriptLine(NEXT_PASS))
        said = list(_split(transcript.head, transcript.started_s))
        if transcript.omitted_bytes:
            said += [
                TranscriptLine(
                    GAP, b" %d bytes left out ..." % transcript.omitted_bytes
                ),
                *_split(transcript.tail, transcript.started_s),
            ]
        lines += (
            _among(said, transcript.stderr, transcript.started_s)
            if with_stderr and transcript.stderr
            else said
        )
    return lines


def _among(
    said: list[TranscriptLine], stderr: Transcript, started_s: float
) -> list[TranscriptLine]:
    """Each print goes before the first message that came after it. A message ends a line that a print left open."""
    places = [place for place, line in enumerate(said) if line.time_s is not None] + [
        len(said)
    ]
    times = [line.time_s for line in said if line.time_s is not None]
    gap = (
        [
            (
                True,
                stderr.tail[0][1],
                b"... %d bytes of stderr left out ...\n" % stderr.omitted_bytes,
            )
        ]
        if stderr.tail
        else []
    )
    prints = [
        (places[index], line._replace(kind=STDERR))
        for part in (stderr.head, gap, stderr.tail)
        for index, chunks in groupby(
            part, lambda chunk: bisect_left(times, chunk[1] - started_s)
        )
        for line in _split(chunks, started_s)
    ]
    return _inserted(said, prints)


def _inserted(
    said: list[TranscriptLine], prints: list[tuple[int, TranscriptLine]]
) -> list[TranscriptLine]:
    """A print comes with the number of lines before it."""
    return [
        line
        for _, line in sorted([*prints, *enumerate(said)], key=lambda pair: pair[0])
    ]


def without_stderr(lines: Iterable[TranscriptLine]) -> list[TranscriptLine]:
    return [line for line in lines if line.kind != STDERR]


def numbered(lines: Iterable[TranscriptLine]) -> Iterator[tuple[int, TranscriptLine]]:
    """By the lines of the file. A print has the number of the line before it."""
    number = 0
    for line in lines:
        number += line.kind != STDERR
        yield number, line


def _split(chunks: Iterable[Chunk], started_s: float) -> Iterator[TranscriptLine]:
    """A line stays whole even if the other side wrote between its pieces."""
    rows: list[tuple[str, bytearray, float]] = []
    unfinished: dict[bool, bytearray] = {}
    for by_solution, time_s, data in chunks:
        for piece in io.BytesIO(data):
            if by_solution not in unfinished:
                unfinished[by_solution] = bytearray()
                rows.append(
                    (
                        SOLUTION if by_solution else INTERACTOR,
                        unfinished[by_solution],
                        time_s - started_s,
                    )
                )
            unfinished[by_solution] += piece
            if piece.endswith(b"\n"):
                del unfinished[by_solution]
    return (
        TranscriptLine(kind, bytes(text).removesuffix(b"\n"), time_s)
        for kind, text, time_s in rows
    )


def render(lines: Iterable[TranscriptLine]) -> bytes:
    return b"".join(
        line.kind.encode() + line.text + b"\n" for line in without_stderr(lines)
    )


def save(
    path: str,
    lines: Sequence[TranscriptLine],
    about: Mapping[str, object] | None = None,
) -> None:
    import json

    def seconds(line: TranscriptLine) -> float | None:
        return None if line.time_s is None else round(line.time_s, 6)

    stderr = [
        {"after_line": number, "seconds": seconds(line), "text": decode(line.text)}
        for number, line in numbered(lines)
        if line.kind == STDERR
    ]
    beside = {
        "format": 1,
        "seconds": list(map(seconds, without_stderr(lines))),
        "stderr": stderr,
        "about": about,
    }
    files.write(path, render(lines))
    files.write(path + ".times", json.dumps(beside).encode() + b"\n")


def load(path: str) -> tuple[list[TranscriptLine], Any]:
    """The lines, stderr among them, and the `about` that they were saved with."""
    import json

    data = files.read(path)
    # A file as the judge writes it may hold any bytes. Any other has been through an editor.
    if not (
        data.startswith((SOLUTION.encode(), INTERACTOR.encode(), NEXT_PASS.encode()))
        and data.endswith(b"\n")
    ):
        data = data.decode(json.detect_encoding(data), "replace").encode()
    data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")
    lines = []
    for number, row in enumerate(data.split(b"\n"), 1):
        kind = next(
            (
                kind
                for kind in (SOLUTION, INTERACTOR, GAP, NEXT_PASS)
                if row.startswith(kind.encode())
            ),
            None,
        )
        if kind:
            lines.append(TranscriptLine(kind, row[len(kind) :]))
        elif row.strip():
            raise UsageError(
                f"{path}:{number}: a transcript's lines start with '>' or '<', but this is {quote(row)}"
            )
    if not lines:
        raise UsageError(f"{path} holds no dialogue")
    try:
        beside = (
            json.loads(files.read(path + ".times"))
            if os.path.exists(path + ".times")
            else {}
        )
        return _completed(lines, beside), beside.get("about")
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        # It is missing or damaged, or the dialogue has been edited since. The dialogue is good without it.
        return lines, None


def _completed(lines: list[TranscriptLine], beside: Any) -> list[TranscriptLine]:
    def seconds(value: Any) -> float | None:
        return None if value is None else float(value)

    timed = [
        line._replace(time_s=seconds(value))
        for line, value in zip(lines, beside["seconds"], strict=True)
    ]
    prints = [
        (
            int(each["after_line"]),
            TranscriptLine(STDERR, each["text"].encode(), seconds(each["seconds"])),
        )
        for each in beside.get("stderr", ())
    ]
    return _inserted(timed, prints)
