"""The solution's matrix H, the actions on it, and the actions that explain a request.

A line is a row or a column. It is held as six bits, first cell highest, with B as 1.
The kind of a line or an action is ROWS or COLUMNS.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, product
from operator import itemgetter, xor

SIZE = 6
ROWS = 0
COLUMNS = 1
KIND_NAMES = ("rows", "columns")
EDITS = (0, 32, 16, 8, 4, 2, 1)  # by position, from 1; 0 is no edit

# Tables by line.
LINE_TEXTS = list(map("".join, product("AB", repeat=SIZE)))
BIT_COUNTS = [text.count("B") for text in LINE_TEXTS]
_BYTE_PER_CELL = [
    int.from_bytes(bytes(cells), "big") for cells in product((0, 1), repeat=SIZE)
]

_INTEGER_TYPES = frozenset((int, bool))
_INDICES = list(range(SIZE))
_EDIT_SET = frozenset(EDITS)

Lines = Sequence[int]
Order = tuple[int, ...]


class Action:
    """Line i of T is line `order[i]` of H, from 0, with the cell in `edits[i]` flipped.

    An edit is a bit mask, not a position: `EDITS[3]` flips the third cell, and 0 none.
    """

    # It is a plain class, since defining a named tuple would cost as much as twenty
    # requests, on every case.
    def __init__(self, kind: int, order: Iterable[int], edits: Iterable[int]) -> None:
        self.kind = kind
        self.order = tuple(order)
        self.edits = tuple(edits)

    def why_illegal(self) -> str:
        """Returns why the statement does not allow this action, or "" if it does."""
        if type(self.kind) not in _INTEGER_TYPES or self.kind not in (ROWS, COLUMNS):
            return f"its kind must be ROWS (0) or COLUMNS (1), not {self.kind!r}"
        are_integers = _INTEGER_TYPES.issuperset(map(type, self.order))
        if not are_integers or sorted(self.order) != _INDICES:
            return f"its order must hold each of 0 to 5 once, not {self.order}"
        are_integers = _INTEGER_TYPES.issuperset(map(type, self.edits))
        are_masks = are_integers and _EDIT_SET.issuperset(self.edits)
        if not are_masks or len(self.edits) != SIZE:
            return (
                f"its edits must be six bit masks from EDITS = {EDITS},\n"
                f"not {self.edits}"
            )
        return ""

    def __str__(self) -> str:
        """Returns the action as a line of a test case."""
        words = [KIND_NAMES[self.kind]]
        words += [str(index + 1) for index in self.order]
        if any(self.edits):
            words.append("edits")
            words += [str(EDITS.index(edit)) for edit in self.edits]
        return " ".join(words)


class Matrix:
    """The solution's matrix H, and the actions that have been chosen against it."""

    def __init__(self, rows: Lines) -> None:
        # By kind. They are tuples, so that no strategy changes H by accident.
        self.lines = (tuple(rows), tuple(transpose(rows)))
        self.asked: list[Action] = []
        # By kind and by line of T, the indices of the lines of H that can give it.
        self.sources = [_sources_by_line(lines) for lines in self.lines]

    def apply(self, action: Action) -> tuple[list[int], list[int]]:
        """Returns the rows and the columns of the matrix T that an action gives."""
        reordered = itemgetter(*action.order)(self.lines[action.kind])
        lines = list(map(xor, reordered, action.edits))
        if action.kind == ROWS:
            return lines, transpose(lines)
        return transpose(lines), lines

    def orders(self, kind: int, lines: Lines) -> list[Order]:
        """Returns the order of every action of this kind that gives these lines."""
        sources = itemgetter(*lines)(self.sources[kind])
        if not all(sources):
            return []
        indices = tuple(chain.from_iterable(sources))
        if len(indices) == SIZE:  # one source for each line, as with any good H
            if len(set(indices)) == SIZE:
                return [indices]
            return []
        orders: list[Order] = [()]
        for candidates in sources:
            orders = [
                (*order, index)
                for order in orders
                for index in candidates
                if index not in order
            ]
        return orders

    def explain(self, kind: int, order: Order, lines: Lines) -> Action:
        """Returns the action of this kind and order that gives these lines."""
        originals = self.lines[kind]
        edits = [originals[index] ^ line for index, line in zip(order, lines)]
        return Action(kind, order, edits)

    def pairs(self, kind: int) -> list[tuple[int, int, int]]:
        """Returns the distance and the indices of each pair of lines, closest first."""
        lines = self.lines[kind]
        return sorted(
            (BIT_COUNTS[lines[first] ^ lines[second]], first, second)
            for second in range(SIZE)
            for first in range(second)
        )


def transpose(lines: Lines) -> list[int]:
    """Returns the columns of a matrix from its rows, or the rows from its columns."""
    # With a byte for each cell, line i gives bit i of every crossing line at once.
    a, b, c, d, e, f = itemgetter(*lines)(_BYTE_PER_CELL)
    crossing = a << 5 | b << 4 | c << 3 | d << 2 | e << 1 | f
    return list(crossing.to_bytes(SIZE, "big"))


def _sources_by_line(lines: Lines) -> list[list[int]]:
    sources: list[list[int]] = [[] for _ in LINE_TEXTS]
    for index, line in enumerate(lines):
        for edit in EDITS:
            sources[line ^ edit].append(index)
    return sources
