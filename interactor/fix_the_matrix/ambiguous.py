"""Counts and numbers all the requests that fit both types, one order at a time."""

from __future__ import annotations

from functools import cache

from matrix import COLUMNS, EDITS, ROWS, SIZE, Action, Matrix, Order, transpose

_CELL_BITS = (1 << SIZE) - 1


class AmbiguousActions:
    """Numbers the actions on rows that have one order, and also fit the columns.

    Each column of the reordered H must come within one edit of its own column of H.
    The cells that are flipped to bring it there are the action's edits, so no two
    columns may flip a cell of the same row. A match of a column is held as bits: six
    for the rows that it flips, and above them one for the column of H that it takes.
    """

    def __init__(self, h: Matrix, order: Order) -> None:
        self._order = order
        columns = transpose([h.lines[ROWS][index] for index in order])
        self._matches = [
            [
                1 << (SIZE + index) | column ^ target ^ edit
                for index, target in enumerate(h.lines[COLUMNS])
                for edit in EDITS
            ]
            for column in columns
        ]
        self._completions = cache(self._find_completions)
        self.count = sum(count for _, count in self._completions(0, 0))

    def action(self, number: int) -> Action:
        """Returns the action of this number, which is below `count`."""
        used_bits = 0
        flips = []
        for place in range(SIZE):
            for match, count in self._completions(place, used_bits):
                if number < count:
                    used_bits |= match
                    flips.append(match & _CELL_BITS)
                    break
                number -= count
        return Action(ROWS, self._order, transpose(flips))

    def _find_completions(self, place: int, used_bits: int) -> list[tuple[int, int]]:
        """Returns each match that a column has left, and how many actions follow it."""
        free = [match for match in self._matches[place] if not match & used_bits]
        if place == SIZE - 1:
            return [(match, 1) for match in free]
        completions = []
        for match in free:
            further = self._completions(place + 1, used_bits | match)
            if further:
                completions.append((match, sum(count for _, count in further)))
        return completions
