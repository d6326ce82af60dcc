from random import Random

from harness.kit import generate


def make(rng: Random, n: int = 10, m: int = 10) -> str:
    lines = [f"{n} {m}"]
    for _ in range(n):
        first, last = sorted([rng.randint(1, m), rng.randint(1, m)])
        lines.append(f"{first} {last}")
    return "\n".join(lines) + "\n"


generate(make)
