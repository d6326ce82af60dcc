"""Random rules from `letters`, with the farthest goal whose answer is as in `want`.

`start` and `goal` may be white or black, and `goal` may be opposite to the start.
With `copies`, that many rules are duplicates of others.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random

from _puzzles import Routes, explore, render

from harness.kit import generate

ATTEMPTS = 300
# Each takes the routes to a board, and the number of tiles.
WANTS: dict[str, Callable[[Routes, int], bool]] = {
    "far": lambda r, n: bool(r.first),
    "same": lambda r, n: not r.first,
    "one_press": lambda r, n: len(r.first) == 1,
    "last_tile": lambda r, n: r.first == (n,),
    "unique": lambda r, n: r.ways == 1 and len(r.first) > 1,
    "tie": lambda r, n: len({r.first, r.last, r.first_from_the_end}) == 3,
    "late_tie": lambda r, n: (
        r.ways > 1 and len(r.first) > 2 and r.first[:-2] == r.last[:-2]
    ),
    "tie_against_sum": lambda r, n: (
        sum(r.first) > sum(r.last) and len(set(r.first)) > len(set(r.last))
    ),
    "descending": lambda r, n: (
        len(r.first) > 1 and all(a > b for a, b in zip(r.first, r.first[1:]))
    ),
    "again": lambda r, n: len(set(r.first)) < len(r.first),
    "thrice": lambda r, n: any(r.first.count(tile) > 2 for tile in r.first),
    "twice_running": lambda r, n: (
        r.ways == 1 and any(a == b for a, b in zip(r.first, r.first[1:]))
    ),
    "only_twice": lambda r, n: (
        r.ways == 1 and len(r.first) == 2 and len(set(r.first)) == 1
    ),
    "every_tile": lambda r, n: len(set(r.first)) == n,
}


def pick_goal(
    rng: Random, start: int, rules: list[str], want: str, goal: int | None
) -> int | None:
    """Returns a goal of the wanted sort, if there is one. `goal` allows only that."""
    n = len(rules)
    routes = explore(start, rules)

    def reachable_neighbours(board: int) -> int:
        return sum(board ^ (1 << cell) in routes for cell in range(n))

    if want in ("unreachable", "near_miss"):
        unreachable = [
            board
            for board in range(1 << n)
            if board not in routes and goal in (None, board)
        ]
        if not unreachable:
            return None
        if want == "near_miss":
            return max(reversed(unreachable), key=reachable_neighbours)
        return rng.choice(unreachable)

    fitting = [
        board
        for board, route in routes.items()
        if goal in (None, board) and WANTS[want](route, n)
    ]
    shuffled = rng.sample(fitting, len(fitting))
    return max(shuffled, key=lambda board: len(routes[board].first), default=None)


def make(
    rng: Random,
    *,
    d: int = 3,
    letters: str = "XFBW",
    want: str = "far",
    start: str = "any",
    goal: str = "any",
    copies: int = 0,
) -> str:
    n = d * d
    named_boards = {"white": 0, "black": (1 << n) - 1}
    for _ in range(ATTEMPTS):
        rules = ["".join(rng.choices(letters, k=n)) for _ in range(max(1, n - copies))]
        rules += rng.choices(rules, k=n - len(rules))
        rules = rng.sample(rules, n)
        first = named_boards.get(start, rng.randrange(1 << n))
        named_boards["opposite"] = first ^ named_boards["black"]
        last = pick_goal(rng, first, rules, want, named_boards.get(goal))
        if last is not None:
            return render(first, last, rules)
    # Some wishes cannot be met, such as a tie at D = 1.
    return render(first, named_boards.get(goal, rng.randrange(1 << n)), rules)


generate(make)
