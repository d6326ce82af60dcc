"""Exact actions that pair remarkable orders with remarkable edits, for both types."""

from itertools import product
from random import Random

from harness.kit import generate

ORDERS = (
    "123456",  # unmoved
    "654321",  # reversed
    "234561",  # rotated each way
    "612345",
    "213456",  # the first two, the last two and the outer two swapped
    "123465",
    "623451",
    "456123",  # the halves swapped
)
EDITS = (
    "000000",  # none
    "111111",  # the first and the last crossing line
    "666666",
    "123456",  # the two diagonals
    "654321",
    "000006",  # the last cell alone
)


def make(rng: Random) -> str:
    actions = product(ORDERS, EDITS, ("rows", "columns"))
    return "".join(
        f"{kind} {' '.join(order)} edits {' '.join(edits)}\n"
        for order, edits, kind in actions
    )


generate(make)
