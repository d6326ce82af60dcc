"""The sweep: every edit pattern, every order, and every request that fits both types.

It is far longer than a case may be, so it comes in parts. `choose` picks the part, and
`judge stress --exhaustive` makes every such choice in turn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil

from ambiguous import AmbiguousActions
from matrix import EDITS, SIZE, Action, Matrix
from strategies import NO_EDITS, ORDERS

PART_SIZE = 100

_PATTERN_COUNT = len(EDITS) ** SIZE

Choose = Callable[[Sequence[int]], int]


def sweep_part(h: Matrix, choose: Choose) -> tuple[str, list[Action]]:
    """Returns the actions of one part, and what they are to be counted as."""
    # The quickest come first, so that a wrong solution is soon caught.
    stage = choose(range(3))
    if stage == 0:
        numbers = _part_of(2 * len(ORDERS), choose)
        return "orders", list(map(_unedited_action, numbers))
    if stage == 1:
        order = ORDERS[choose(range(len(ORDERS)))]
        ambiguous = AmbiguousActions(h, order)
        numbers = _part_of(ambiguous.count, choose)
        return "requests that fit both types", list(map(ambiguous.action, numbers))
    numbers = _part_of(2 * _PATTERN_COUNT, choose)
    return "edit patterns", list(map(_edited_action, numbers))


def _part_of(count: int, choose: Choose) -> range:
    part = choose(range(max(1, ceil(count / PART_SIZE))))
    return range(count)[part * PART_SIZE : (part + 1) * PART_SIZE]


def _unedited_action(number: int) -> Action:
    index, kind = divmod(number, 2)
    return Action(kind, ORDERS[index], NO_EDITS)


def _edited_action(number: int) -> Action:
    """The orders take turns, so each also meets about 163 patterns of each kind."""
    pattern, kind = divmod(number, 2)
    order = ORDERS[pattern % len(ORDERS)]
    edits = []
    for _ in range(SIZE):
        pattern, position = divmod(pattern, len(EDITS))
        edits.append(EDITS[position])
    return Action(kind, order, edits)
