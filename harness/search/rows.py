"""An input as lines of tokens, and guesses at its structure.

Nothing here knows a problem's format. A wrong guess gives an invalid input,
which the validator then refuses.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from harness.kit import PIN_PREFIX
from harness.records import NamedTuple

Item = TypeVar("Item")
Row = list[bytes]  # the tokens of a line
Rows = list[Row]

_MAX_HEADER_TOKENS = 6
_MAX_COUNT_DIGITS = 9
_PINS = re.compile(rf"\A({PIN_PREFIX}.*\n)+".encode())


class CountToken(NamedTuple):
    """A number that may announce how many there are of something."""

    line: int
    column: int
    value: int


class SymmetricMatrix(NamedTuple):
    """A square block of cells that equals its transpose, such as a graph's edges."""

    first_line: int
    cells: Rows


def without_pins(data: bytes) -> bytes:
    """An input without its pinned secrets, which may not fit it after an edit."""
    return _PINS.sub(b"", data)


def text_of(rows: Rows) -> bytes:
    """The input that has these lines."""
    return b"".join(b" ".join(row) + b"\n" for row in rows)


def spliced(
    items: Sequence[Item], start: int, stop: int, new: Sequence[Item]
) -> list[Item]:
    """A copy in which `new` takes the place of `items[start:stop]`."""
    return [*items[:start], *new, *items[stop:]]


def with_row(rows: Rows, line: int, row: Row) -> Rows:
    """A copy with one line replaced."""
    return spliced(rows, line, line + 1, [row])


def with_token(rows: Rows, line: int, column: int, token: bytes) -> Rows:
    """A copy with one token replaced."""
    return with_row(rows, line, spliced(rows[line], column, column + 1, [token]))


def is_number(token: bytes) -> bool:
    """Whether a token is an integer that is short enough to calculate with."""
    return len(token) < 100 and token.removeprefix(b"-").isdigit()


def counts_in_row(row: Row, line: int) -> list[CountToken]:
    """The tokens of a line that could be counts."""
    return [
        CountToken(line, column, int(token))
        for column, token in enumerate(row)
        if token.isdigit() and len(token) <= _MAX_COUNT_DIGITS
    ]


def counts_in(rows: Rows) -> list[CountToken]:
    """The counts in the first line, and in short lines that the next is unlike."""
    counts = []
    for line, row in enumerate(rows[:-1]):
        if len(row) > _MAX_HEADER_TOKENS:
            continue
        if line == 0 or shape_of(row) != shape_of(rows[line + 1]):
            counts += counts_in_row(row, line)
    return counts


def shape_of(row: Row) -> tuple[int, int]:
    """How many tokens a line has, and the length of its word if that is all of it.

    Lines of one shape can often stand in for each other.
    """
    if len(row) == 1 and not is_number(row[0]):
        return 1, len(row[0])
    return len(row), 0


def block_around(rows: Rows, line: int) -> tuple[int, int]:
    """The start and stop of the lines around this one that have its shape.

    The first line is often a header, and joins no block from below.
    """
    shape = shape_of(rows[line])
    start = line
    while start > 1 and shape_of(rows[start - 1]) == shape:
        start -= 1
    stop = line + 1
    while stop < len(rows) and shape_of(rows[stop]) == shape:
        stop += 1
    return start, stop


def characters(word: bytes) -> list[bytes]:
    """The bytes of a word, each on its own."""
    return [word[index : index + 1] for index in range(len(word))]


def cells_of(row: Row, width: int) -> Row:
    """A line's tokens, or the characters of its only word, if there are `width`.

    Otherwise the list is empty.
    """
    if len(row) == width:
        return list(row)
    if len(row) == 1 and len(row[0]) == width:
        return characters(row[0])
    return []


def written_like(row: Row, cells: Row, width: int) -> Row:
    """Cells as tokens or as one word, whichever `row` has. It reverses `cells_of`."""
    if len(row) == width:
        return cells
    return [b"".join(cells)]


def symmetric_matrices(rows: Rows) -> Iterator[SymmetricMatrix]:
    """The symmetric matrices that come straight after the line with their size."""
    for count in counts_in(rows):
        top = count.line + 1
        size = count.value
        if size < 2 or top + size > len(rows) or not cells_of(rows[top], size):
            continue
        cells = [cells_of(row, size) for row in rows[top : top + size]]
        if not all(cells):
            continue
        transposed = [list(column) for column in zip(*cells, strict=True)]
        if cells == transposed:
            yield SymmetricMatrix(top, cells)
