"""Each edge has the colour with the same chance."""

from random import Random

from _graphs import render, sprinkled

from harness.kit import generate


def make(
    rng: Random,
    *,
    n: int = 250,
    percent: int = 50,
    colour: str = "red",
    goal: str = "cut",
) -> str:
    return render(rng, n, sprinkled(rng, range(n), percent), colour, goal)


generate(make)
