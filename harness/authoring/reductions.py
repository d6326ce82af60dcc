"""Ways to make any text input smaller, knowing nothing of its format. The validator sorts out the rest."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Rows = list[list[bytes]]

_COUNTS_TRIED = 4
_NUMBER = re.compile(rb"-?\d{1,100}")


def reductions(data: bytes) -> Iterator[bytes]:
    """Boldest first. Each is shorter than the input, or has a number nearer to zero."""
    lines = data.splitlines(keepends=True)
    rows = [line.split() for line in lines]
    for start, size in _spans(len(lines)):
        yield b"".join(_without(lines, start, size))
    for reduced in (_with_counts(rows), _fewer_tokens(rows), _smaller_tokens(rows)):
        for candidate in reduced:
            yield b"".join(b" ".join(row) + b"\n" for row in candidate)


def _spans(length: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, and so on down to single items."""
    size = max(1, length // 2)
    while size:
        yield from ((start, min(size, length - start)) for start in range(0, length, size))
        size //= 2


def _without(items: Sequence[Item], start: int, size: int) -> list[Item]:
    return [*items[:start], *items[start + size :]]


def _replaced(rows: Rows, y: int, x: int, token: bytes) -> Rows:
    return [*rows[:y], [*rows[y][:x], token, *rows[y][x + 1 :]], *rows[y + 1 :]]


def _with_counts(rows: Rows) -> Iterator[Rows]:
    """Takes an early number for a count, and lowers it while removing that many of what it may count."""
    places = [
        (y, x, int(t))
        for y, row in enumerate(rows[:50])
        if len(row) <= 4
        for x, t in enumerate(row)
        if t.isdigit() and len(t) < 10
    ]
    for y, x, total in places[:_COUNTS_TRIED]:
        below = rows[y + 1 :]
        wide = any(len(row) == total or len(b"".join(row)) == total for row in below)
        # The counted lines come straight after the count, or are the last ones.
        offsets = [offset for offset in dict.fromkeys((0, len(below) - total)) if 0 <= offset <= len(below) - total]
        for start, size in _spans(total) if wide or offsets else ():
            head = _replaced(rows[: y + 1], y, x, b"%d" % (total - size))
            narrowed = [_narrowed(row, total, start, size) for row in below] if wide else []
            if wide:
                yield head + narrowed
            for offset in offsets:
                yield from (head + _without(body, offset + start, size) for body in (below, narrowed) if body)


def _narrowed(row: list[bytes], width: int, start: int, size: int) -> list[bytes]:
    if len(row) == width:
        return _without(row, start, size)
    return [row[0][:start] + row[0][start + size :]] if len(row) == 1 and len(row[0]) == width else row


def _fewer_tokens(rows: Rows) -> Iterator[Rows]:
    for y, row in enumerate(rows):
        for start, size in _spans(len(row)) if len(row) > 1 else ():
            yield [*rows[:y], _without(row, start, size), *rows[y + 1 :]]


def _smaller_tokens(rows: Rows) -> Iterator[Rows]:
    for y, row in enumerate(rows):
        for x, token in enumerate(row):
            if _NUMBER.fullmatch(token):
                smaller = [b"%d" % value for value in _towards_zero(int(token))]
            else:
                smaller = [token[:start] + token[start + size :] for start, size in _spans(min(len(token), 1000))]
            yield from (_replaced(rows, y, x, new) for new in smaller if new)


def _towards_zero(value: int) -> list[int]:
    size = abs(value)
    sizes = [0, 1, *(size - (size >> shift) for shift in range(1, size.bit_length()))]
    return [new if value > 0 else -new for new in dict.fromkeys(sizes) if new < size]
