"""Random edits of any text input, knowing nothing of its format. The validator sorts out the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from harness.search.shrink import Rows

# Guesses at the structure of any text input: its counts, what they count, and its symmetric matrices.

_WIDEST_HEADER = 6


class CountToken(NamedTuple):
    """A number that may announce how many there are of something."""

    line: int
    place: int
    value: int


def counts_in(rows: Rows) -> list[CountToken]:
    """Numbers in the first line, or in a short line that the next does not resemble."""
    return [
        CountToken(y, x, int(token))
        for y, row in enumerate(rows[:-1])
        if len(row) <= _WIDEST_HEADER
        and (y == 0 or shape_of(row) != shape_of(rows[y + 1]))
        for x, token in enumerate(row)
        if token.isdigit() and len(token) < 10
    ]


def is_number(token: bytes) -> bool:
    return len(token) < 100 and token.removeprefix(b"-").isdigit()


def shape_of(row: list[bytes]) -> tuple[int, int]:
    """Lines of one shape can often stand in for each other."""
    return len(row), len(row[0]) if len(row) == 1 and not is_number(row[0]) else 0


def cells_of(row: list[bytes], width: int) -> list[bytes] | None:
    """The tokens of a line, or the characters of its only word, if there are that many."""
    if len(row) == width:
        return list(row)
    return characters(row[0]) if len(row) == 1 and len(row[0]) == width else None


def characters(word: bytes) -> list[bytes]:
    return [word[x : x + 1] for x in range(len(word))]


def written_like(row: list[bytes], cells: list[bytes], width: int) -> list[bytes]:
    """The reverse of `cells_of`."""
    return cells if len(row) == width else [b"".join(cells)]


def symmetric_matrices(rows: Rows) -> Iterator[tuple[int, Rows]]:
    """The first line and the cells of each that follows its size."""
    for count in counts_in(rows):
        top, size = count.line + 1, count.value
        if size > 1 and top + size <= len(rows) and cells_of(rows[top], size):
            matrix = [cells_of(row, size) or [] for row in rows[top : top + size]]
            if all(matrix) and matrix == [
                list(column) for column in zip(*matrix, strict=True)
            ]:
                yield top, matrix


Item = TypeVar("Item")

_TRIES = 20
_LINES_SAMPLED = 12
_MOST_ADDED = 1 << 20  # bytes, by one edit
_LIMITS = (
    *(10**power for power in (1, 2, 3, 4, 5, 6, 9, 18)),
    2**31 - 1,
    2 * 10**5,
    2 * 10**9,
)
_DECIMAL = re.compile(rb"-?\d{1,18}\.(\d{1,18})")


def edited(data: bytes, rng: Random, others: Sequence[bytes]) -> bytes:
    """One edit, which may borrow from `others`. The result is the same only if nothing can be changed."""
    rows = _rows(data)
    donor = _rows(rng.choice(others)) if others and rng.random() < 0.3 else []
    matrices = list(symmetric_matrices(rows))
    for _ in range(_TRIES if rows else 0):
        if matrices and rng.random() < 0.8:
            changed = _matrix_edited(rows, rng, *rng.choice(matrices))
        else:
            (edit,) = rng.choices(list(_EDITS), list(_EDITS.values()))
            changed = edit(rows, rng, donor or rows)
        if changed and changed != rows:
            return b"".join(b" ".join(row) + b"\n" for row in changed)
    return data


def _rows(data: bytes) -> Rows:
    return [line.split(b" ") for line in data.splitlines()]


def _span(rng: Random, length: int) -> tuple[int, int]:
    """Each order of magnitude is as likely a length as any other."""
    size = min(length, int((2 * length) ** rng.random()))
    start = rng.randint(0, length - size)
    return start, start + size


def _spliced(
    items: Sequence[Item], start: int, stop: int, new: Sequence[Item]
) -> list[Item]:
    return [*items[:start], *new, *items[stop:]]


def _some_line(rows: Rows, rng: Random) -> int:
    """The first and the last often hold parameters."""
    return (
        rng.choice([0, len(rows) - 1])
        if rng.random() < 0.15
        else rng.randrange(len(rows))
    )


def _alike(row: list[bytes], source: Rows, rng: Random) -> Rows:
    return [
        other
        for other in rng.choices(source, k=_LINES_SAMPLED)
        if shape_of(other) == shape_of(row)
    ]


def _other_value(token: bytes, peers: list[bytes], rng: Random) -> bytes:
    """`peers` are tokens that may play the same part."""
    if decimal := _DECIMAL.fullmatch(token):
        places, real = len(decimal[1]), float(token)
        reals = [
            0,
            -real,
            real * 2,
            real / 2,
            real + 10**-places,
            real - 10**-places,
            real * rng.uniform(0.5, 1.5),
        ]
        return rng.choice([b"%.*f" % (places, rng.choice(reals)), rng.choice(peers)])
    if is_number(token) and (
        len(token) == 1 or not any(len(peer) > 1 and peer[:1] == b"0" for peer in peers)
    ):
        return b"%d" % _other_number(
            int(token), [int(peer) for peer in peers if is_number(peer)], rng
        )
    if not token or rng.random() < 0.15:
        return rng.choice(peers)
    letters = characters(token)
    x = rng.randrange(len(letters))
    lender = rng.choice(peers) or token
    neighbour = bytes([(token[x] + rng.choice([-1, 1])) % 256])
    letters[x] = (
        neighbour
        if neighbour.isalnum() and rng.random() < 0.1
        else bytes([rng.choice(lender)])
    )
    return b"".join(letters)


def _other_number(value: int, peers: list[int], rng: Random) -> int:
    low, high = min(peers), max(peers)
    if rng.random() < 0.7:
        nearby = [
            min(high, value + 1),
            max(low, value - 1),
            rng.choice(peers),
            rng.randint(low, high),
            low,
            high,
        ]
        if (new := rng.choice(nearby)) != value:
            return new
    sign = -1 if low < 0 and rng.random() < 0.5 else 1
    round_up = next((limit for limit in sorted(_LIMITS) if limit > abs(value)), value)
    step = rng.randint(1, 1 + (abs(value) >> rng.randrange(8)))
    far = [
        0,
        1,
        -value,
        value * 2,
        value // 2,
        sign * round_up,
        sign * rng.choice(_LIMITS),
    ]
    return rng.choice(
        [value + 1, value - 1, value + step, value - step, *rng.sample(far, 4)]
    )


def _peers(rows: Rows, y: int, x: int, rng: Random, donor: Rows) -> list[bytes]:
    row = rows[y]
    same_place = [
        other[x]
        for other in _alike(row, donor, rng) + donor[y : y + 1]
        if x < len(other)
    ]
    beside = [
        token
        for token in rng.choices(row, k=_LINES_SAMPLED)
        if is_number(token) == is_number(row[x])
    ]
    return [
        row[x],
        *same_place,
        *(beside if len(row) > 3 or rng.random() < 0.3 else ()),
    ]


def _token_changed(rows: Rows, rng: Random, donor: Rows) -> Rows:
    y = _some_line(rows, rng)
    x = rng.randrange(len(rows[y]))
    token = _other_value(rows[y][x], _peers(rows, y, x, rng, donor), rng)
    return _spliced(rows, y, y + 1, [_spliced(rows[y], x, x + 1, [token])])


def _rearranged(
    items: list[Item], rng: Random, key: Callable[[Item], bytes]
) -> list[Item]:
    """Two of them swapped, or a stretch sorted, reversed, rotated, shuffled or made to repeat."""
    start, stop = _span(rng, len(items))
    part = items[start:stop]
    match rng.randrange(7):
        case 0:
            by_value = all(is_number(key(item)) for item in part)
            part.sort(
                key=(lambda item: int(key(item))) if by_value else key,
                reverse=rng.random() < 0.5,
            )
        case 1:
            part.reverse()
        case 2:
            part = part[1:] + part[:1]
        case 3:
            rng.shuffle(part)
        case 4:
            part = (part[: rng.choice([1, 1, 2])] * len(part))[: len(part)]
        case _:
            i, j = rng.randrange(len(items)), rng.randrange(len(items))
            swapped = list(items)
            swapped[i], swapped[j] = items[j], items[i]
            return swapped
    return _spliced(items, start, stop, part)


def _line_rearranged(rows: Rows, rng: Random, donor: Rows) -> Rows:
    y = _some_line(rows, rng)
    row = rows[y]
    width = len(row) if len(row) > 1 else len(row[0])
    if width < 2:
        return rows
    return _spliced(
        rows,
        y,
        y + 1,
        [written_like(row, _rearranged(cells_of(row, width) or [], rng, bytes), width)],
    )


def _block(rows: Rows, y: int) -> tuple[int, int]:
    """The lines around this one that have its shape."""
    shape, start, stop = shape_of(rows[y]), y, y + 1
    while start > min(1, y) and shape_of(rows[start - 1]) == shape:
        start -= 1
    while stop < len(rows) and shape_of(rows[stop]) == shape:
        stop += 1
    return start, stop


def _lines_rearranged(rows: Rows, rng: Random, donor: Rows) -> Rows:
    start, stop = _block(rows, rng.randrange(len(rows)))
    x = rng.randrange(len(rows[start]))
    return _spliced(
        rows, start, stop, _rearranged(rows[start:stop], rng, lambda row: row[x])
    )


def _stretch_filled(rows: Rows, rng: Random, donor: Rows) -> Rows:
    """One new value along part of a line, or down part of a column."""
    y = rng.randrange(len(rows))
    x = rng.randrange(len(rows[y]))
    value = _other_value(rows[y][x], _peers(rows, y, x, rng, donor), rng)
    top, bottom = _block(rows, y)
    if len(rows[y]) > bottom - top:
        start, stop = _span(rng, len(rows[y]))
        return _spliced(
            rows, y, y + 1, [_spliced(rows[y], start, stop, [value] * (stop - start))]
        )
    start, stop = (top + end for end in _span(rng, bottom - top))
    return _spliced(
        rows,
        start,
        stop,
        [_spliced(row, x, x + 1, [value]) for row in rows[start:stop]],
    )


def _lines_borrowed(rows: Rows, rng: Random, donor: Rows) -> Rows:
    """Lines are replaced by those of the same shape, from the same place in the donor or from another."""
    start, stop = _span(rng, len(rows))
    offset = (
        start if donor is not rows and rng.random() < 0.7 else rng.randrange(len(donor))
    )
    pairs = zip(rows[start:stop], donor[offset:], strict=False)
    lent = [
        theirs if shape_of(theirs) == shape_of(ours) else ours for ours, theirs in pairs
    ]
    return _spliced(rows, start, start + len(lent), lent)


def _lines_resized(rows: Rows, rng: Random, donor: Rows) -> Rows:
    """For inputs that run to the end of the file."""
    start, stop = _span(rng, len(rows))
    first, last = _span(rng, len(donor))
    return (
        _spliced(rows, start, stop, [])
        if rng.random() < 0.4
        else _spliced(rows, start, start, donor[first:last])
    )


def _count_resized(rows: Rows, rng: Random, donor: Rows) -> Rows:
    """Drops or repeats some of what a count announces: lines, the cells of lines, or both."""
    counts = [count for count in counts_in(rows) if count.value]
    if not counts:
        return rows
    count = rng.choice(counts[:4] if rng.random() < 0.7 else counts)
    head, below, total = rows[: count.line + 1], rows[count.line + 1 :], count.value
    start, stop = _span(rng, total)
    copies = rng.choice([0, 2, 2])
    wide = total > 1 and any(cells_of(row, total) for row in below)
    # The counted lines come straight after the count, or are the last ones. A tree has one fewer.
    blocks = [
        (at, size)
        for size in (total, total - 1)
        for at in (0, len(below) - size)
        if stop <= size <= len(below)
    ]
    tall = [
        at
        for at, size in blocks
        if len({shape_of(row) for row in below[at : at + size]}) == 1
    ]
    if wide and (not tall or rng.random() < 0.7):
        below = [_cells_repeated(row, total, start, stop, copies) for row in below]
        tall = tall if rng.random() < 0.5 else []
    elif not tall:
        return rows
    if tall:
        at = rng.choice(tall)
        below = _spliced(
            below, at + start, at + stop, below[at + start : at + stop] * copies
        )
    return _recounted(head, count, total + (stop - start) * (copies - 1)) + below


def _cells_repeated(
    row: list[bytes], width: int, start: int, stop: int, copies: int
) -> list[bytes]:
    cells = cells_of(row, width)
    return (
        written_like(
            row, _spliced(cells, start, stop, cells[start:stop] * copies), width
        )
        if cells
        else row
    )


def _recounted(rows: Rows, count: CountToken, value: int) -> Rows:
    row = _spliced(rows[count.line], count.place, count.place + 1, [b"%d" % value])
    return _spliced(rows, count.line, count.line + 1, [row])


def _matrix_edited(rows: Rows, rng: Random, top: int, matrix: Rows) -> Rows:
    """Taking it for a graph: repaints edges, or renumbers, drops or clones vertices."""
    size = len(matrix)
    start, stop = _span(rng, size)
    order = list(range(size))
    if rng.random() < 0.7:
        matrix = [list(row) for row in matrix]
        u, v = rng.sample(order, 2)
        value = _other_cell(matrix, u, v, rng)
        one, stretch = [u], range(start, stop)
        ends, far_ends = rng.choice(
            [(one, [v])] * 4 + [(one, stretch), (stretch, range(*_span(rng, size)))]
        )
        for i in ends:
            for j in far_ends:
                if i != j:
                    matrix[i][j] = matrix[j][i] = value
    else:
        grown = order[start:stop] * 2 if size * (stop - start) < _MOST_ADDED else []
        shuffled = rng.sample(order[start:stop], stop - start)
        order = _spliced(order, start, stop, rng.choice([[], grown, grown, shuffled]))
    new = [written_like(rows[top], [matrix[i][j] for j in order], size) for i in order]
    head = [
        b"%d" % len(order) if token == b"%d" % size else token
        for token in rows[top - 1]
    ]
    return _spliced(rows, top - 1, top + size, [head, *new])


def _other_cell(matrix: Rows, u: int, v: int, rng: Random) -> bytes:
    values = sorted({cell for row in matrix for cell in row})
    others = [value for value in values if value != matrix[u][v]]
    few = len(values) <= 3
    return (
        rng.choice(others)
        if others and few
        else _other_value(matrix[u][v], values, rng)
    )


_EDITS: dict[Callable[[Rows, Random, Rows], Rows], int] = {
    _token_changed: 10,
    _count_resized: 4,
    _line_rearranged: 2,
    _lines_rearranged: 2,
    _stretch_filled: 2,
    _lines_borrowed: 2,
    _lines_resized: 1,
}
