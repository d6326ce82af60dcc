"""Hydro's default comparison, as a checker that is called as Kattis's are.

Lines must be equal, but for blanks at their ends and empty lines after the last. With
the argument `strict`, only the kind of line end may differ.
"""

import sys
from collections.abc import Iterable
from itertools import zip_longest

_ACCEPTED = 42
_REJECTED = 43
_SHOWN_BYTES = 60


def first_difference(
    output: Iterable[bytes], answer: Iterable[bytes], strict: bool
) -> str:
    """Describes the first line in which the two differ, or returns ""."""
    ignored = b"\r\n" if strict else b" \t\r\n"
    missing = None if strict else b""
    got_lines = (line.rstrip(ignored) for line in output)
    expected_lines = (line.rstrip(ignored) for line in answer)
    pairs = zip_longest(got_lines, expected_lines, fillvalue=missing)
    for number, (got, expected) in enumerate(pairs, 1):
        if got != expected:
            return f"line {number}: expected {_shown(expected)}, got {_shown(got)}"
    return ""


def _shown(line: bytes | None) -> str:
    if line is None:
        return "the end"
    if not line:
        return "nothing"
    text = line[:_SHOWN_BYTES].decode(errors="backslashreplace")
    if len(line) > _SHOWN_BYTES:
        text += "..."
    return f"'{text}'"


def main() -> int:
    """Compares standard input with the answer, and returns the exit status."""
    _, answer_path, _, *options = sys.argv[1:]
    with open(answer_path, "rb") as answer:
        difference = first_difference(sys.stdin.buffer, answer, "strict" in options)
    if not difference:
        return _ACCEPTED
    print(difference, file=sys.stderr)
    return _REJECTED


if __name__ == "__main__":
    sys.exit(main())
