"""Exact actions that flip each of the 36 cells alone, by rows and by columns."""

from random import Random

from harness.kit import generate


def make(rng: Random, *, order: str = "123456") -> str:
    lines = []
    for kind in ("rows", "columns"):
        for line in range(6):
            for position in "123456":
                digits = list(order)
                if order == "random":
                    digits = rng.sample("123456", 6)
                edits = ["0"] * 6
                edits[line] = position
                lines.append(f"{kind} {' '.join(digits)} edits {' '.join(edits)}\n")
    return "".join(lines)


generate(make)
