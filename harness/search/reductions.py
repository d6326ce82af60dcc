"""Ways to make any text input smaller. The validator sorts out those that break it."""

import re
from collections.abc import Iterator, Sequence

from harness.search.rows import (
    CountToken,
    Item,
    Row,
    Rows,
    counts_in_row,
    text_of,
    with_row,
    with_token,
)

_MAX_COUNTS_TRIED = 4
_LINES_SEARCHED_FOR_COUNTS = 50
_MAX_TOKENS_BESIDE_A_COUNT = 4
_MAX_CHARACTERS_CUT = 1000  # of one word
_NUMBER = re.compile(rb"-?\d{1,100}")


def reductions(data: bytes) -> Iterator[bytes]:
    """Yields smaller variants of an input, the boldest first.

    Each is shorter than the input, or has a number nearer to zero.
    """
    lines = data.splitlines(keepends=True)
    for start, size in spans(len(lines)):
        yield b"".join(_without(lines, start, size))
    rows = [line.split() for line in lines]
    for count in _early_counts(rows):
        yield from map(text_of, _with_lower_count(rows, count))
    yield from map(text_of, _with_fewer_tokens(rows))
    yield from map(text_of, _with_smaller_tokens(rows))


def spans(length: int) -> Iterator[tuple[int, int]]:
    """The start and size of each half, then each quarter, down to single items."""
    size = max(1, length // 2)
    while size:
        for start in range(0, length, size):
            yield start, min(size, length - start)
        size //= 2


def _without(items: Sequence[Item], start: int, size: int) -> list[Item]:
    return [*items[:start], *items[start + size :]]


def _early_counts(rows: Rows) -> list[CountToken]:
    counts = []
    for line, row in enumerate(rows[:_LINES_SEARCHED_FOR_COUNTS]):
        if len(row) <= _MAX_TOKENS_BESIDE_A_COUNT:
            counts += counts_in_row(row, line)
    return counts[:_MAX_COUNTS_TRIED]


def _with_lower_count(rows: Rows, count: CountToken) -> Iterator[Rows]:
    """Lowers a count, and removes as many of the lines or cells that it may count."""
    total = count.value
    above = rows[: count.line + 1]
    below = rows[count.line + 1 :]
    counts_cells = any(
        len(row) == total or len(b"".join(row)) == total for row in below
    )
    # The counted lines come straight after the count, or are the last ones.
    block_starts = []
    if total <= len(below):
        block_starts = sorted({0, len(below) - total})
    if not (counts_cells or block_starts):
        return

    for start, size in spans(total):
        head = with_token(above, count.line, count.column, b"%d" % (total - size))
        bodies = [below]
        if counts_cells:
            narrowed = [_without_cells(row, total, start, size) for row in below]
            yield head + narrowed
            bodies.append(narrowed)
        for block_start in block_starts:
            for body in bodies:
                yield head + _without(body, block_start + start, size)


def _without_cells(row: Row, width: int, start: int, size: int) -> Row:
    """Cuts a span from a line of `width` tokens, or from a word of that length."""
    if len(row) == width:
        return _without(row, start, size)
    if len(row) == 1 and len(row[0]) == width:
        return [row[0][:start] + row[0][start + size :]]
    return row


def _with_fewer_tokens(rows: Rows) -> Iterator[Rows]:
    for line, row in enumerate(rows):
        if len(row) > 1:
            for start, size in spans(len(row)):
                yield with_row(rows, line, _without(row, start, size))


def _with_smaller_tokens(rows: Rows) -> Iterator[Rows]:
    for line, row in enumerate(rows):
        for column, token in enumerate(row):
            for smaller in _smaller_tokens(token):
                yield with_token(rows, line, column, smaller)


def _smaller_tokens(token: bytes) -> list[bytes]:
    if _NUMBER.fullmatch(token):
        return [b"%d" % value for value in towards_zero(int(token))]
    cuts = spans(min(len(token), _MAX_CHARACTERS_CUT))
    shorter = [token[:start] + token[start + size :] for start, size in cuts]
    return [word for word in shorter if word]


def towards_zero(value: int) -> list[int]:
    """0 and 1, then the value less a half, less a quarter, and so on, with its sign."""
    if value < 0:
        return [-smaller for smaller in towards_zero(-value)]
    candidates = [0, 1]
    for shift in range(1, value.bit_length()):
        candidates.append(value - (value >> shift))
    return [smaller for smaller in dict.fromkeys(candidates) if smaller < value]
