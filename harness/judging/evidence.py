"""Cuts inputs and outputs down to what a reader needs."""

from collections.abc import Iterable

from harness.text import clip, decode

_BYTES_READ = 1 << 16
_LINE_WIDTH = 200
_LINES = 40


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
