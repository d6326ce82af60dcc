"""Exact actions that pair each remarkable order with each remarkable pattern of edits, for both types."""

from itertools import product
from random import Random

from harness.kit import generate

# Unmoved, reversed, rotated each way, the first two, last two and outer two swapped, and the halves swapped.
ORDERS = (
    "123456",
    "654321",
    "234561",
    "612345",
    "213456",
    "123465",
    "623451",
    "456123",
)
# None, the first and the last crossing line, the two diagonals, and the last cell alone.
EDITS = ("000000", "111111", "666666", "123456", "654321", "000006")


def make(rng: Random) -> str:
    actions = product(ORDERS, EDITS, ("rows", "columns"))
    return "".join(
        f"{kind} {' '.join(order)} edits {' '.join(edits)}\n"
        for order, edits, kind in actions
    )


generate(make)
