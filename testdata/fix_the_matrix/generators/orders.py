"""Exact actions. The 15 parts hold each of the 720 orders once for each type."""

from itertools import permutations
from random import Random

from harness.kit import generate

PARTS = 15


def make(rng: Random, *, part: int = 1) -> str:
    orders = list(permutations("123456"))[(part - 1) % PARTS :: PARTS]
    lines = []
    for order in orders:
        for kind in ("rows", "columns"):
            edits = rng.choices("0123456", k=6)
            lines.append(f"{kind} {' '.join(order)} edits {' '.join(edits)}\n")
    rng.shuffle(lines)
    return "".join(lines)


generate(make)
