"""Shrinks the board, blanks rules and cells, and moves the start towards the goal."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import isqrt

from harness.kit import offer

Grids = list[str]  # the start, the goal, then the rules; each in row-major order
FLIPPED = {"B": "W", "W": "B"}


def pressed(board: str, rule: str) -> str:
    cells = []
    for cell, change in zip(board, rule):
        if change == "X":
            cells.append(cell)
        elif change == "F":
            cells.append(FLIPPED[cell])
        else:
            cells.append(change)
    return "".join(cells)


def with_cell(grid: str, cell: int, letter: str) -> str:
    return grid[:cell] + letter + grid[cell + 1 :]


def with_rule(rules: Grids, tile: int, rule: str) -> Grids:
    return [*rules[:tile], rule, *rules[tile + 1 :]]


def variants(d: int, start: str, goal: str, rules: Grids) -> Iterator[Grids]:
    n = d * d
    blank = "X" * n
    for tile in range(n):
        yield [start, goal, *with_rule(rules, tile, blank)]
    for cell in range(n):
        untouched = [with_cell(rule, cell, "X") for rule in rules]
        yield [with_cell(start, cell, "W"), with_cell(goal, cell, "W"), *untouched]
    for tile in range(n):
        later_start = pressed(start, rules[tile])
        if later_start != start:
            yield [later_start, goal, *with_rule(rules, tile, blank)]

    smaller_n = (d - 1) ** 2
    used = [rule for rule in rules if rule != blank]
    if d > 1 and len(used) <= smaller_n:
        grids = [start, goal, *used] + [blank] * (smaller_n - len(used))
        for cells in combinations(range(n), smaller_n):
            yield ["".join(grid[cell] for cell in cells) for grid in grids]

    for tile in range(n):
        for cell in range(n):
            blanked = with_rule(rules, tile, with_cell(rules[tile], cell, "X"))
            yield [start, goal, *blanked]
            if rules[tile][cell] != "X":
                yield [start, with_cell(goal, cell, FLIPPED[goal[cell]]), *blanked]


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    d = int(lines[0])
    grids = ["".join(lines[row : row + d]) for row in range(1, len(lines), d)]
    start, goal, *rules = grids
    for variant in variants(d, start, goal, rules):
        side = isqrt(len(variant[0]))
        cells = "".join(variant)
        rows = [cells[first : first + side] for first in range(0, len(cells), side)]
        yield [str(side), *rows]


offer(simpler)
