"""Makes the board smaller, blanks rules and cells with X, and moves the start and the goal closer."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from harness.kit import offer

Grids = list[str]  # the start, the goal, then the rules; each in row-major order


def pressed(board: str, rule: str) -> str:
    return "".join(
        {"X": cell, "F": "BW"[cell == "B"]}.get(change, change)
        for cell, change in zip(board, rule)
    )


def put(grid: str, cell: int, letter: str) -> str:
    return grid[:cell] + letter + grid[cell + 1 :]


def variants(d: int, start: str, goal: str, rules: Grids) -> Iterator[Grids]:
    n, fewer = d * d, (d - 1) ** 2
    blank = "X" * n
    for tile in range(n):
        yield [start, goal, *rules[:tile], blank, *rules[tile + 1 :]]
    for cell in range(n):
        yield [
            put(start, cell, "W"),
            put(goal, cell, "W"),
            *(put(rule, cell, "X") for rule in rules),
        ]
    for tile in range(n):
        if pressed(start, rules[tile]) != start:
            yield [
                pressed(start, rules[tile]),
                goal,
                *rules[:tile],
                blank,
                *rules[tile + 1 :],
            ]
    used = [rule for rule in rules if rule != blank]
    for cells in combinations(range(n), fewer) if 0 < fewer >= len(used) else ():
        yield [
            "".join(grid[cell] for cell in cells)
            for grid in (start, goal, *used, *[blank] * (fewer - len(used)))
        ]
    for tile in range(n):
        for cell in range(n):
            blanked = [*rules[:tile], put(rules[tile], cell, "X"), *rules[tile + 1 :]]
            yield [start, goal, *blanked]
            if rules[tile][cell] != "X":
                yield [start, put(goal, cell, "BW"[goal[cell] == "B"]), *blanked]


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    d = int(lines[0])
    start, goal, *rules = (
        "".join(lines[row : row + d]) for row in range(1, len(lines), d)
    )
    for grids in variants(d, start, goal, rules):
        side = round(len(grids[0]) ** 0.5)
        yield [
            str(side),
            *(
                grid[row : row + side]
                for grid in grids
                for row in range(0, len(grid), side)
            ),
        ]


offer(simpler)
