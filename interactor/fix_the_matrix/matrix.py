"""The solution's matrix H, the actions on it, and every action that can explain a request.

A line (a row or a column) is six bits, first cell highest, with B as 1.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, product
from operator import itemgetter, xor

SIZE = 6
ROWS, COLUMNS = 0, 1
KIND_NAMES = ("rows", "columns")
EDITS = (0, 32, 16, 8, 4, 2, 1)  # by position, from 1; 0 is no edit
TEXT = list(map("".join, product("AB", repeat=SIZE)))
WEIGHT = [text.count("B") for text in TEXT]
_SPREAD = [
    int.from_bytes(bytes(cells), "big") for cells in product((0, 1), repeat=SIZE)
]  # a byte for each cell
_WHOLE_NUMBERS = frozenset((int, bool))
_KINDS, _INDICES, _MASKS = (
    frozenset((ROWS, COLUMNS)),
    list(range(SIZE)),
    frozenset(EDITS),
)

Lines = Sequence[int]
Order = tuple[int, ...]


class Action:
    """Line i of T is line `order[i]` of H, counting from 0, with the cell in `edits[i]` flipped.

    An edit is a bit mask, not a position: `EDITS[3]` flips the third cell, and 0 flips none.
    """

    # A plain class: defining a named tuple would cost as much as twenty requests, on every case.
    def __init__(self, kind: int, order: Iterable[int], edits: Iterable[int]) -> None:
        self.kind, self.order, self.edits = kind, tuple(order), tuple(edits)

    def fault(self) -> str:
        """Why the statement does not allow this action, or "" if it does."""
        if type(self.kind) not in _WHOLE_NUMBERS or self.kind not in _KINDS:
            return f"its kind must be ROWS (0) or COLUMNS (1), not {self.kind!r}"
        if not (
            _WHOLE_NUMBERS.issuperset(map(type, self.order))
            and sorted(self.order) == _INDICES
        ):
            return f"its order must hold each of 0 to 5 once, not {self.order}"
        whole = _WHOLE_NUMBERS.issuperset(map(type, self.edits))
        if not (whole and _MASKS.issuperset(self.edits) and len(self.edits) == SIZE):
            return f"its edits must be six bit masks from EDITS = {EDITS},\nnot {self.edits}"
        return ""

    def __str__(self) -> str:
        order = " ".join(str(index + 1) for index in self.order)
        edits = (
            " edits " + " ".join(str(EDITS.index(edit)) for edit in self.edits)
            if any(self.edits)
            else ""
        )
        return f"{KIND_NAMES[self.kind]} {order}{edits}"


def transpose(lines: Lines) -> list[int]:
    a, b, c, d, e, f = itemgetter(*lines)(_SPREAD)
    return list((a << 5 | b << 4 | c << 3 | d << 2 | e << 1 | f).to_bytes(SIZE, "big"))


class Matrix:
    def __init__(self, rows: Lines) -> None:
        self.lines = (
            tuple(rows),
            tuple(transpose(rows)),
        )  # so that no strategy changes H by accident
        self.asked: list[Action] = []
        # For each kind and each possible line of T, the lines of H that it can have come from.
        self.sources: list[list[list[int]]] = [
            [[] for _ in range(64)] for _ in KIND_NAMES
        ]
        for kind, lines in enumerate(self.lines):
            for index, line in enumerate(lines):
                for edit in EDITS:
                    self.sources[kind][line ^ edit].append(index)

    def apply(self, action: Action) -> tuple[list[int], list[int]]:
        """The rows and the columns of T."""
        lines = list(
            map(xor, itemgetter(*action.order)(self.lines[action.kind]), action.edits)
        )
        return (
            (lines, transpose(lines))
            if action.kind == ROWS
            else (transpose(lines), lines)
        )

    def orders(self, kind: int, lines: Lines) -> list[Order]:
        """Every order that an action of this kind, giving these lines, can have had."""
        options = itemgetter(*lines)(self.sources[kind])
        if not all(options):
            return []
        if len(plain := tuple(chain.from_iterable(options))) == SIZE:
            return [plain] if len(set(plain)) == SIZE else []
        found: list[Order] = [()]
        for indices in options:
            found = [
                (*order, index)
                for order in found
                for index in indices
                if index not in order
            ]
        return found

    def explain(self, kind: int, order: Order, lines: Lines) -> Action:
        return Action(
            kind,
            order,
            [self.lines[kind][index] ^ line for index, line in zip(order, lines)],
        )

    def pairs(self, kind: int) -> list[tuple[int, int, int]]:
        """The distance and the two indices of each pair of lines, closest first."""
        lines = self.lines[kind]
        return sorted(
            (WEIGHT[lines[i] ^ lines[j]], i, j) for j in range(SIZE) for i in range(j)
        )
