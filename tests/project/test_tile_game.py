"""Tile Game: its solutions against brute force, and its extreme puzzles."""

import itertools
from collections import Counter
from random import Random

import pytest

from tests.support import short_and_long
from tests.support.bundled import assert_accepted_solutions_pass, generated, use_cases

pytestmark = pytest.mark.usefixtures("bundled_cache")


def press(board, rule):
    return "".join(
        {"X": cell, "F": "W" if cell == "B" else "B"}.get(r, r)
        for cell, r in zip(board, rule, strict=True)
    )


def by_enumeration(start, goal, rules):
    """Every sequence in order of length, then of tiles, until a length brings no new board."""
    level, seen = [((), start)], set()
    while (boards := {board for _, board in level}) - seen:
        if goal in boards:
            return (
                " ".join(
                    map(str, min(presses for presses, board in level if board == goal))
                )
                or "No moves required"
            )
        seen |= boards
        level = [
            ((*presses, tile), press(board, rule))
            for presses, board in level
            for tile, rule in enumerate(rules, 1)
        ]
    return "No solution"


@short_and_long(count=(30, 100))
def test_tile_game_against_brute_force(bundle, count):
    rng = Random(3)
    puzzles = [(1, list(grids)) for grids in itertools.product("BW", "BW", "XFBW")]
    puzzles += [
        (
            2,
            [
                "".join(rng.choices(letters, k=4))
                for letters in ["BW"] * 2 + ["XXFFBW"] * 4
            ],
        )
        for _ in range(count)
    ]
    cases = [
        (
            "\n".join(
                [
                    str(d),
                    *(grid[i : i + d] for grid in grids for i in range(0, d * d, d)),
                ]
            ),
            by_enumeration(*grids[:2], grids[2:]),
        )
        for d, grids in puzzles
    ]
    use_cases("tile_game", cases)
    assert_accepted_solutions_pass("tile_game")


@pytest.mark.parametrize("order", ["kept", "reversed", "shuffled", "inverted"])
@pytest.mark.parametrize(
    ("kind", "figures"),
    [
        ("staircase", {"presses": 17, "routes": 1, "boards": 512}),
        ("tied", {"presses": 17, "routes": 432_000}),
        ("early_tie", {"presses": 15, "routes": 2112}),
        ("long_tie", {"presses": 16, "routes": 2_903_040}),
        ("late_tie", {"presses": 16, "routes": 8}),
        ("last_tie", {"presses": 16}),
        ("whole_tie", {"presses": 16}),
        ("routes", {"presses": 14, "routes": 8_928_000}),
        ("doubles", {"presses": 14}),
        ("wide", {"widest": 398}),
        ("crowded", {"presses": 4, "routes": 1}),
        ("rising", {"presses": 15}),
        ("trio", {"presses": 9}),
        ("near_twins", {"presses": 9}),
        ("no_keeps", {"presses": 17}),
        ("no_black", {"presses": 15}),
        ("no_flips", {"presses": 9, "routes": 1}),
        ("shut_out", {"routes": 0, "boards": 510}),
    ],
)
def test_the_extreme_puzzles_have_their_figures(kind, figures, order):
    _, *rows = generated(
        "tile_game", "extreme", f"kind={kind}", f"order={order}"
    ).split()
    start, goal, *rules = ("".join(rows[i : i + 3]) for i in range(0, len(rows), 3))
    levels, routes = [{start}], Counter([start])
    while levels[-1]:
        new = Counter()
        for board, rule in itertools.product(levels[-1], rules):
            if (after := press(board, rule)) not in routes:
                new[after] += routes[board]
        levels.append(set(new))
        routes.update(new)
    presses = next((depth for depth, level in enumerate(levels) if goal in level), None)
    found = {
        "presses": presses,
        "routes": routes[goal],
        "boards": len(routes),
        "widest": max(map(len, levels)),
    }
    assert {name: found[name] for name in figures} == figures
