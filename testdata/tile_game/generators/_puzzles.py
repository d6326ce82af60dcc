"""What the generators share.

A board is a bit mask of its black cells, and a rule is a string.
"""

from collections.abc import Sequence
from math import isqrt
from random import Random
from typing import NamedTuple

Presses = tuple[int, ...]
SWAP_COLOURS = str.maketrans("BW", "WB")


class Routes(NamedTuple):
    """The shortest ways to one board: three of them by their order, and their count."""

    first: Presses
    last: Presses
    first_from_the_end: Presses
    ways: int


def mask_of(grid: str, letters: str = "B") -> int:
    return sum(1 << cell for cell, letter in enumerate(grid) if letter in letters)


def combined(a: Routes, b: Routes) -> Routes:
    from_the_end = min(a.first_from_the_end[::-1], b.first_from_the_end[::-1])
    return Routes(
        first=min(a.first, b.first),
        last=max(a.last, b.last),
        first_from_the_end=from_the_end[::-1],
        ways=a.ways + b.ways,
    )


def explore(start: int, rules: Sequence[str]) -> dict[int, Routes]:
    """Returns every board that can be reached, nearest first."""
    masks = [(mask_of(rule, "XF"), mask_of(rule, "BF")) for rule in rules]
    level = {start: Routes((), (), (), 1)}
    found = dict(level)
    while level:
        following: dict[int, Routes] = {}
        for board, (first, last, from_end, ways) in level.items():
            for tile, (keep, flip) in enumerate(masks, 1):
                target = (board & keep) ^ flip
                if target in found:
                    continue
                routes = Routes((*first, tile), (*last, tile), (*from_end, tile), ways)
                if target in following:
                    routes = combined(following[target], routes)
                following[target] = routes
        found.update(following)
        level = following
    return found


def disguised(rng: Random, grids: Sequence[str]) -> list[str]:
    """Renumbers the cells of boards and rules, and inverts some. No route changes."""
    n = len(grids[0])
    new_grids = [""] * len(grids)
    for cell in rng.sample(range(n), n):
        translation = rng.choice([{}, SWAP_COLOURS])
        for index, grid in enumerate(grids):
            new_grids[index] += grid[cell].translate(translation)
    return new_grids


def board_text(board: int, n: int) -> str:
    return "".join("WB"[board >> cell & 1] for cell in range(n))


def render(start: int, goal: int, rules: Sequence[str]) -> str:
    n = len(rules)
    d = isqrt(n)
    lines = [str(d)]
    for grid in (board_text(start, n), board_text(goal, n), *rules):
        lines += [grid[first : first + d] for first in range(0, n, d)]
    return "\n".join(lines) + "\n"
