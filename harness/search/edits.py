"""Random edits of any text input. The validator sorts out those that break it."""

import re
from collections.abc import Callable, Sequence
from random import Random

from harness.search.rows import (
    Item,
    Row,
    Rows,
    SymmetricMatrix,
    block_around,
    cells_of,
    characters,
    counts_in,
    is_number,
    shape_of,
    spliced,
    symmetric_matrices,
    text_of,
    with_row,
    with_token,
    written_like,
)

_MAX_TRIES = 20
_PEERS_SAMPLED = 12
_MAX_CELLS_ADDED = 1 << 20  # to a matrix, by one edit
# The bounds that statements usually give.
_USUAL_LIMITS = (
    *(10**power for power in (1, 2, 3, 4, 5, 6, 9, 18)),
    2**31 - 1,
    2 * 10**5,
    2 * 10**9,
)
_DECIMAL = re.compile(rb"-?\d{1,18}\.(\d{1,18})")


def edited(data: bytes, rng: Random, donors: Sequence[bytes]) -> bytes:
    """Makes one random edit, which may borrow from one of the `donors`.

    The result is the same as `data` only if nothing can be changed.
    """
    rows = _rows_of(data)
    donor: Rows = []
    if donors and rng.random() < 0.3:
        donor = _rows_of(rng.choice(donors))
    if not rows:
        return data

    editor = _Editor(rows, donor or rows, rng)
    matrices = list(symmetric_matrices(rows))
    for _ in range(_MAX_TRIES):
        if matrices and rng.random() < 0.8:
            changed = _edit_graph(rows, rng.choice(matrices), rng)
        else:
            (edit,) = rng.choices(list(_EDIT_WEIGHTS), list(_EDIT_WEIGHTS.values()))
            changed = edit(editor)
        if changed and changed != rows:
            return text_of(changed)
    return data


def _rows_of(data: bytes) -> Rows:
    return [line.split(b" ") for line in data.splitlines()]


class _Editor:
    """The edits of one input. Each returns new rows, or the same if it does not fit."""

    def __init__(self, rows: Rows, donor: Rows, rng: Random) -> None:
        self._rows = rows
        self._donor = donor  # to borrow from; it may be the input itself
        self._rng = rng

    def change_token(self) -> Rows:
        """Gives one token another value."""
        line = self._pick_line()
        column = self._rng.randrange(len(self._rows[line]))
        return with_token(self._rows, line, column, self._new_token(line, column))

    def resize_counted(self) -> Rows:
        """Drops or repeats some of what a count announces: lines, cells, or both."""
        rows = self._rows
        rng = self._rng
        counts = [count for count in counts_in(rows) if count.value]
        if not counts:
            return rows
        if rng.random() < 0.7:
            counts = counts[:4]
        count = rng.choice(counts)
        total = count.value
        below = rows[count.line + 1 :]
        start, stop = _random_span(rng, total)
        copies = rng.choice([0, 2, 2])

        counts_cells = total > 1 and any(cells_of(row, total) for row in below)
        block_starts = _counted_blocks(below, total, least_size=stop)
        if not (counts_cells or block_starts):
            return rows
        if counts_cells and (not block_starts or rng.random() < 0.7):
            below = [_repeat_cells(row, total, start, stop, copies) for row in below]
            if rng.random() >= 0.5:
                block_starts = []
        if block_starts:
            offset = rng.choice(block_starts)
            below = _repeat(below, offset + start, offset + stop, copies)

        new_total = total + (stop - start) * (copies - 1)
        above = rows[: count.line + 1]
        return with_token(above, count.line, count.column, b"%d" % new_total) + below

    def rearrange_line(self) -> Rows:
        """Reorders the tokens of a line, or the characters of its only word."""
        line = self._pick_line()
        row = self._rows[line]
        width = len(row)
        if width == 1:
            width = len(row[0])
        if width < 2:
            return self._rows
        cells = _rearranged(cells_of(row, width), self._rng, key=bytes)
        return with_row(self._rows, line, written_like(row, cells, width))

    def rearrange_lines(self) -> Rows:
        """Reorders a block of lines of the same shape."""
        rows = self._rows
        start, stop = block_around(rows, self._rng.randrange(len(rows)))
        column = self._rng.randrange(len(rows[start]))
        block = _rearranged(rows[start:stop], self._rng, key=lambda row: row[column])
        return spliced(rows, start, stop, block)

    def fill_stretch(self) -> Rows:
        """Puts one new value along part of a line, or down part of a column."""
        rows = self._rows
        line = self._rng.randrange(len(rows))
        row = rows[line]
        column = self._rng.randrange(len(row))
        value = self._new_token(line, column)
        top, bottom = block_around(rows, line)
        if len(row) > bottom - top:
            start, stop = _random_span(self._rng, len(row))
            filled_row = spliced(row, start, stop, [value] * (stop - start))
            return with_row(rows, line, filled_row)
        start, stop = _random_span(self._rng, bottom - top)
        stretch = rows[top + start : top + stop]
        filled = [spliced(old, column, column + 1, [value]) for old in stretch]
        return spliced(rows, top + start, top + stop, filled)

    def borrow_lines(self) -> Rows:
        """Replaces lines by the donor's, wherever those have the same shape."""
        rows = self._rows
        start, stop = _random_span(self._rng, len(rows))
        if self._donor is not rows and self._rng.random() < 0.7:
            donor_start = start
        else:
            donor_start = self._rng.randrange(len(self._donor))
        new_rows = []
        for own, lent in zip(rows[start:stop], self._donor[donor_start:], strict=False):
            if shape_of(lent) == shape_of(own):
                new_rows.append(lent)
            else:
                new_rows.append(own)
        return spliced(rows, start, start + len(new_rows), new_rows)

    def add_or_drop_lines(self) -> Rows:
        """Changes the number of lines, for inputs that run to the end of the file."""
        start, stop = _random_span(self._rng, len(self._rows))
        donor_start, donor_stop = _random_span(self._rng, len(self._donor))
        if self._rng.random() < 0.4:
            return spliced(self._rows, start, stop, [])
        return spliced(self._rows, start, start, self._donor[donor_start:donor_stop])

    def _pick_line(self) -> int:
        # The first and the last often hold parameters.
        if self._rng.random() < 0.15:
            return self._rng.choice([0, len(self._rows) - 1])
        return self._rng.randrange(len(self._rows))

    def _new_token(self, line: int, column: int) -> bytes:
        token = self._rows[line][column]
        return _other_token(token, self._peers_of(line, column), self._rng)

    def _peers_of(self, line: int, column: int) -> list[bytes]:
        """A token, and a sample of the tokens that may play the same part."""
        row = self._rows[line]
        token = row[column]
        sampled_rows = self._rng.choices(self._donor, k=_PEERS_SAMPLED)
        similar_rows = [
            other for other in sampled_rows if shape_of(other) == shape_of(row)
        ]
        similar_rows += self._donor[line : line + 1]
        peers = [token]
        peers += [other[column] for other in similar_rows if column < len(other)]

        neighbours = self._rng.choices(row, k=_PEERS_SAMPLED)
        # The tokens of a short line usually mean different things.
        if len(row) > 3 or self._rng.random() < 0.3:
            peers += [
                other for other in neighbours if is_number(other) == is_number(token)
            ]
        return peers


_EDIT_WEIGHTS: dict[Callable[[_Editor], Rows], int] = {
    _Editor.change_token: 10,
    _Editor.resize_counted: 4,
    _Editor.rearrange_line: 2,
    _Editor.rearrange_lines: 2,
    _Editor.fill_stretch: 2,
    _Editor.borrow_lines: 2,
    _Editor.add_or_drop_lines: 1,
}


def _random_span(rng: Random, length: int) -> tuple[int, int]:
    """A start and a stop. Each order of magnitude is as likely a size as any other."""
    size = min(length, int((2 * length) ** rng.random()))
    start = rng.randint(0, length - size)
    return start, start + size


def _counted_blocks(below: Rows, total: int, least_size: int) -> list[int]:
    """Where the lines that a count announces may start, among the lines below it.

    They come first or last, and have one shape. A tree has one fewer than its count.
    """
    starts = []
    for size in (total, total - 1):
        if not least_size <= size <= len(below):
            continue
        for start in (0, len(below) - size):
            shapes = {shape_of(row) for row in below[start : start + size]}
            if len(shapes) == 1:
                starts.append(start)
    return starts


def _repeat(items: list[Item], start: int, stop: int, copies: int) -> list[Item]:
    return spliced(items, start, stop, items[start:stop] * copies)


def _repeat_cells(row: Row, width: int, start: int, stop: int, copies: int) -> Row:
    cells = cells_of(row, width)
    if not cells:
        return row
    return written_like(row, _repeat(cells, start, stop, copies), width)


def _rearranged(
    items: list[Item], rng: Random, key: Callable[[Item], bytes]
) -> list[Item]:
    """Sorts, reverses, rotates, shuffles or repeats a stretch, or swaps two items."""
    start, stop = _random_span(rng, len(items))
    stretch = items[start:stop]
    match rng.randrange(7):
        case 0:
            descending = rng.random() < 0.5
            if all(is_number(key(item)) for item in stretch):
                stretch.sort(key=lambda item: int(key(item)), reverse=descending)
            else:
                stretch.sort(key=key, reverse=descending)
        case 1:
            stretch.reverse()
        case 2:
            stretch = stretch[1:] + stretch[:1]
        case 3:
            rng.shuffle(stretch)
        case 4:
            pattern = stretch[: rng.choice([1, 1, 2])]
            stretch = (pattern * len(stretch))[: len(stretch)]
        case _:
            first = rng.randrange(len(items))
            second = rng.randrange(len(items))
            swapped = list(items)
            swapped[first] = items[second]
            swapped[second] = items[first]
            return swapped
    return spliced(items, start, stop, stretch)


def _other_token(token: bytes, peers: list[bytes], rng: Random) -> bytes:
    """A new value for a token. `peers` are tokens that may play the same part."""
    decimal = _DECIMAL.fullmatch(token)
    if decimal:
        changed = _other_decimal(float(token), len(decimal[1]), rng)
        return rng.choice([changed, rng.choice(peers)])
    # With leading zeros around, digits are a word, such as a row of bits.
    has_leading_zeros = any(len(peer) > 1 and peer.startswith(b"0") for peer in peers)
    if is_number(token) and (len(token) == 1 or not has_leading_zeros):
        numbers = [int(peer) for peer in peers if is_number(peer)]
        return b"%d" % _other_integer(int(token), numbers, rng)
    if not token or rng.random() < 0.15:
        return rng.choice(peers)
    return _with_other_character(token, peers, rng)


def _other_decimal(value: float, places: int, rng: Random) -> bytes:
    last_place = 10**-places
    choices = [
        0,
        -value,
        value * 2,
        value / 2,
        value + last_place,
        value - last_place,
        value * rng.uniform(0.5, 1.5),
    ]
    return b"%.*f" % (places, rng.choice(choices))


def _other_integer(value: int, peers: list[int], rng: Random) -> int:
    """Mostly a value within the range of its peers, and otherwise a far one."""
    low = min(peers)
    high = max(peers)
    if rng.random() < 0.7:
        within_range = [
            min(high, value + 1),
            max(low, value - 1),
            rng.choice(peers),
            rng.randint(low, high),
            low,
            high,
        ]
        new = rng.choice(within_range)
        if new != value:
            return new

    sign = 1
    if low < 0 and rng.random() < 0.5:
        sign = -1
    higher_limits = [limit for limit in _USUAL_LIMITS if limit > abs(value)]
    next_limit = min(higher_limits, default=value)
    step = rng.randint(1, 1 + (abs(value) >> rng.randrange(8)))
    near = [value + 1, value - 1, value + step, value - step]
    far = [
        0,
        1,
        -value,
        value * 2,
        value // 2,
        sign * next_limit,
        sign * rng.choice(_USUAL_LIMITS),
    ]
    return rng.choice(near + rng.sample(far, 4))


def _with_other_character(word: bytes, peers: list[bytes], rng: Random) -> bytes:
    """Replaces a character by a peer's, or now and then by the next in the alphabet."""
    index = rng.randrange(len(word))
    lender = rng.choice(peers) or word
    character = bytes([(word[index] + rng.choice([-1, 1])) % 256])
    if not character.isalnum() or rng.random() >= 0.1:
        character = rng.choice(characters(lender))
    return word[:index] + character + word[index + 1 :]


def _edit_graph(rows: Rows, matrix: SymmetricMatrix, rng: Random) -> Rows:
    """Takes a symmetric matrix for a graph, and changes its edges or its vertices."""
    top, cells = matrix
    size = len(cells)
    start, stop = _random_span(rng, size)
    if rng.random() < 0.7:
        cells = _with_edges_changed(cells, range(start, stop), rng)
        vertices = list(range(size))
    else:
        vertices = _changed_vertices(size, start, stop, rng)

    header = list(rows[top - 1])
    for column, token in enumerate(header):
        if token == b"%d" % size:
            header[column] = b"%d" % len(vertices)
    body = []
    for vertex in vertices:
        edges = [cells[vertex][other] for other in vertices]
        body.append(written_like(rows[top], edges, size))
    return spliced(rows, top - 1, top + size, [header, *body])


def _with_edges_changed(cells: Rows, stretch: range, rng: Random) -> Rows:
    """Gives a new value to one edge, to a star, or to all between two sets."""
    size = len(cells)
    first, second = rng.sample(range(size), 2)
    value = _other_cell(cells, cells[first][second], rng)
    one_edge = ([first], [second])
    star = ([first], stretch)
    biclique = (stretch, range(*_random_span(rng, size)))
    shapes: list[tuple[Sequence[int], Sequence[int]]] = [one_edge] * 4
    near_ends, far_ends = rng.choice([*shapes, star, biclique])

    changed = [list(row) for row in cells]
    for near in near_ends:
        for far in far_ends:
            if near != far:
                changed[near][far] = value
                changed[far][near] = value
    return changed


def _changed_vertices(size: int, start: int, stop: int, rng: Random) -> list[int]:
    """All the vertices, with a stretch of them dropped, cloned or renumbered."""
    vertices = list(range(size))
    stretch = vertices[start:stop]
    cloned = []
    if size * len(stretch) < _MAX_CELLS_ADDED:
        cloned = stretch * 2
    shuffled = rng.sample(stretch, len(stretch))
    return spliced(vertices, start, stop, rng.choice([[], cloned, cloned, shuffled]))


def _other_cell(cells: Rows, old: bytes, rng: Random) -> bytes:
    values = sorted({cell for row in cells for cell in row})
    others = [value for value in values if value != old]
    # So few values are probably all that the format allows.
    if others and len(values) <= 3:
        return rng.choice(others)
    return _other_token(old, values, rng)
