"""n random values, none above `high`."""

from random import Random

from harness.kit import generate


def make(rng: Random, *, n: int = 1000, high: int = 1000) -> str:
    return f"{n}\n" + " ".join(str(rng.randint(-1000, high)) for _ in range(n)) + "\n"


generate(make)
