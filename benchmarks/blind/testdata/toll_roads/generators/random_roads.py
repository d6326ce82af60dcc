from random import Random

from harness.kit import generate


def make(rng: Random, n: int = 10, m: int = 20, high: int = 10**9) -> str:
    lines = [f"{n} {m}"]
    for _ in range(m):
        lines.append(f"{rng.randint(1, n)} {rng.randint(1, n)} {rng.randint(1, high)}")
    return "\n".join(lines) + "\n"


generate(make)
