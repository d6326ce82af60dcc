"""A puzzle that is spelled out on one line, each grid with its rows joined.

`rules` are separated by commas, and the tiles that get none are idle.
"""

from random import Random

from _puzzles import mask_of, render

from harness.kit import generate


def make(rng: Random, *, start: str = "W", goal: str = "B", rules: str = "F") -> str:
    n = len(start)
    given = rules.split(",")
    idle = ["X" * n] * (n - len(given))
    return render(mask_of(start), mask_of(goal), given + idle)


generate(make)
