"""What the generators share. A board is a bit mask of its black cells, and a rule is a string."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

Presses = tuple[int, ...]


class Routes(NamedTuple):
    """The shortest ways to one board."""

    first: Presses
    last: Presses
    first_from_the_end: Presses
    ways: int


def explore(start: int, rules: Sequence[str]) -> dict[int, Routes]:
    """Every board that can be reached, nearest first."""
    masks = [
        [
            sum(1 << i for i, c in enumerate(rule) if c in letters)
            for letters in ("XF", "BF")
        ]
        for rule in rules
    ]
    found = level = {start: Routes((), (), (), 1)}
    while level:
        following: dict[int, Routes] = {}
        for board, (first, last, from_end, ways) in level.items():
            for tile, (keep, flip) in enumerate(masks, 1):
                if (target := board & keep ^ flip) in found:
                    continue
                new = Routes((*first, tile), (*last, tile), (*from_end, tile), ways)
                if old := following.get(target):
                    from_the_end = min(
                        old[2], new[2], key=lambda presses: presses[::-1]
                    )
                    new = Routes(
                        min(old.first, new.first),
                        max(old.last, new.last),
                        from_the_end,
                        old.ways + ways,
                    )
                following[target] = new
        found, level = found | following, following
    return found


def mask_of(board: str) -> int:
    return sum(1 << cell for cell, letter in enumerate(board) if letter == "B")


def disguised(rng: Random, grids: Sequence[str]) -> list[str]:
    """Renumbers the cells of boards and rules, and inverts some, which changes no route."""
    n = len(grids[0])
    cells = [
        (cell, rng.choice([{}, str.maketrans("BW", "WB")]))
        for cell in rng.sample(range(n), n)
    ]
    return [
        "".join(grid[cell].translate(swap) for cell, swap in cells) for grid in grids
    ]


def render(start: int, goal: int, rules: Sequence[str]) -> str:
    n = len(rules)
    d = round(n**0.5)
    boards = [
        "".join("WB"[board >> cell & 1] for cell in range(n)) for board in (start, goal)
    ]
    return (
        "\n".join(
            [
                str(d),
                *(
                    grid[row : row + d]
                    for grid in (*boards, *rules)
                    for row in range(0, n, d)
                ),
            ]
        )
        + "\n"
    )
