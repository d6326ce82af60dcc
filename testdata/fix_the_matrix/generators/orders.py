"""Exact actions. The 15 parts together hold each of the 720 orders once for rows and once for columns."""

from itertools import permutations
from random import Random

from harness.kit import generate

PARTS = 15


def make(rng: Random, *, part: int = 1) -> str:
    orders = list(permutations("123456"))[(part - 1) % PARTS :: PARTS]
    lines = [
        f"{kind} {' '.join(order)} edits {' '.join(rng.choices('0123456', k=6))}\n"
        for order in orders
        for kind in ("rows", "columns")
    ]
    rng.shuffle(lines)
    return "".join(lines)


generate(make)
