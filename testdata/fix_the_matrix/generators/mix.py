"""Runs of strategies in random order. `only` keeps those whose names contain it."""

import os
import sys
from random import Random

from harness.kit import generate

sys.path.append(
    os.path.realpath(
        os.path.join(os.path.dirname(__file__), "../../../interactor/fix_the_matrix")
    )
)
from strategies import STRATEGIES


def make(rng: Random, *, requests: int = 100, only: str = "") -> str:
    # The searches for extremes are slow, and would only repeat their own cases.
    names = [name for name in STRATEGIES if only in name and "extreme" not in name]
    lines = [f"seed {rng.randrange(10**6)}"]
    while requests or len(lines) == 1:
        count = min(requests, rng.randint(1, 4))
        lines.append(f"{rng.choice(names)} {count} {rng.choice(['rows', 'columns'])}")
        requests -= count
    return "\n".join(lines) + "\n"


generate(make)
