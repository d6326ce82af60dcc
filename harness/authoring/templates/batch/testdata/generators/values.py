"""n random values, none above `high`."""

from random import Random

from harness.kit import constants, generate


def make(rng: Random, *, n: int = constants.max_n, high: int = 1000) -> str:
    values = [rng.randint(-1000, high) for _ in range(n)]
    line = " ".join(map(str, values))
    return f"{n}\n{line}\n"


generate(make)
