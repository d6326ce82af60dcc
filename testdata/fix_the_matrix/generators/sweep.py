"""The input whose branches are the whole sweep; see `exhaustive:` in tests.yaml."""

from random import Random

from harness.kit import generate


def make(rng: Random) -> str:
    return "sweep\n"


generate(make)
