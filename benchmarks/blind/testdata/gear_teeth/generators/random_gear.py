from random import Random

from harness.kit import generate


def make(rng: Random, n: int = 1000) -> str:
    return f"{n} {rng.randint(1, n)}\n"


generate(make)
