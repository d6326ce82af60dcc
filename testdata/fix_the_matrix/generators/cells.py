"""Exact actions that flip each of the 36 cells alone, once by rows and once by columns."""

from random import Random

from harness.kit import generate


def make(rng: Random, *, order: str = "123456") -> str:
    lines = []
    for kind in ("rows", "columns"):
        for line in range(6):
            for position in "123456":
                digits = rng.sample("123456", 6) if order == "random" else order
                edits = [position if index == line else "0" for index in range(6)]
                lines.append(f"{kind} {' '.join(digits)} edits {' '.join(edits)}\n")
    return "".join(lines)


generate(make)
