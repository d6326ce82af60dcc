"""A random n, in the upper half of what `most` allows."""

from random import Random

from harness.kit import constants, generate


def make(rng: Random, *, most: int = constants.max_n) -> str:
    return f"{rng.randint(most // 2 + 1, most)}\n"


generate(make)
