"""Cuts inputs and outputs down to what a reader needs."""

from collections.abc import Iterable

from harness.text import clip, decode, last_lines

_BYTES_READ = 1 << 16
_LINE_WIDTH = 200
_LINES = 40
_STDERR_KEPT, _STDERR_LINES = 8192, 20


def last_words(stderr: str, lines: int = _STDERR_LINES) -> str:
    return last_lines(stderr[-_STDERR_KEPT:], lines)


def excerpt(chunks: Iterable[bytes], line: int = 0) -> str:
    """The start of a text, or the lines from just above a given one."""
    skip = skipped = max(0, line - 3)
    data, more = b"", False
    for chunk in chunks:
        if more := len(data) > _BYTES_READ:
            break
        if skip:
            *passed, rest = chunk.split(b"\n", skip)
            skip -= len(passed)
            chunk = b"" if skip else rest
        data += chunk
    rows = data.removesuffix(b"\n").split(b"\n", _LINES)
    shown = [clip(decode(row[: 4 * _LINE_WIDTH]), _LINE_WIDTH) for row in rows[:_LINES]]
    return "\n".join([f"[from line {skipped + 1}]"] * bool(skipped) + shown + ["..."] * (more or len(rows) > _LINES))
