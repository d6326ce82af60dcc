"""Cuts inputs and outputs down to what a reader needs."""

import re
from collections.abc import Iterable

from harness.text import clip, decode, last_lines

_BYTES_READ = 1 << 16
_LINE_WIDTH = 200
_LINES = 40
_STDERR_KEPT, _STDERR_LINES = 8192, 20
_FRAME = r"^    #\d+ 0x"
_SHADOW_MAP = r"(?m)^Shadow byte(?:s around| legend).*\n(?:(?:  |=>).*\n)*"
_RUNTIME_LINES = (
    rf"(?m)(?:{_FRAME}.*(?: in _start |__libc_|__GI_|__pthread_kill|__assert_fail"
    r"|sanitizer|/include/c\+\+/|\(/(?:usr/)?lib).*"
    r"|^={65}|^==\d+==ABORTING|^AddressSanitizer(?::DEADLYSIGNAL| can not provide .*))(?:\n|\Z)"
)


def last_words(stderr: str, lines: int = _STDERR_LINES) -> str:
    if "Sanitizer" in stderr or ": runtime error: " in stderr:
        stderr = _without_sanitizer_noise(stderr)
    return last_lines(stderr[-_STDERR_KEPT:], lines)


def _without_sanitizer_noise(stderr: str) -> str:
    """Left whole, a report's map of shadow memory and its legend would push the cause out of sight."""
    stderr = re.sub(_SHADOW_MAP, "", stderr)
    stderr = re.sub(_RUNTIME_LINES, "", stderr)
    return re.sub(rf"(?m)((?:{_FRAME}.*\n){{4}})(?:{_FRAME}.*\n)+", r"\1    ...\n", stderr)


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
