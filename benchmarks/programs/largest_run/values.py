"""Prints n random values."""

from random import Random

from harness.kit import generate


def make(rng: Random, n: int, take: str = "") -> str:
    """Returns an input. A call with another `take` gets another seed."""
    values = [str(rng.randint(-(10**9), 10**9)) for _ in range(n)]
    return f"{n}\n{' '.join(values)}\n"


generate(make)
