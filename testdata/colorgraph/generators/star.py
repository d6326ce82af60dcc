"""One colour is a star around `centre`, less `missing` rays, with `extra` other edges.

With `place` low or high, the extra edges are those among the first or the last leaves.
With ends, the first joins the first leaf to the last.
"""

from itertools import combinations
from random import Random

from _graphs import render

from harness.kit import generate


def make(
    rng: Random,
    *,
    n: int = 250,
    centre: int = 0,
    extra: int = 0,
    missing: int = 0,
    place: str = "random",
    colour: str = "red",
    goal: str = "both",
    loops: str = "any",
) -> str:
    if centre:
        hub = min(centre, n) - 1
    else:
        hub = rng.randrange(n)
    leaves = [vertex for vertex in range(n) if vertex != hub]
    pairs = list(combinations(leaves, 2))
    chosen = {
        "low": pairs[:extra],
        "high": pairs[::-1][:extra],
        "random": rng.sample(pairs, min(extra, len(pairs))),
        "ends": pairs[n - 3 :][:extra],
    }
    rays = [(hub, leaf) for leaf in rng.sample(leaves, max(0, n - 1 - missing))]
    return render(rng, n, rays + chosen[place], colour, goal, "sorted", loops)


generate(make)
