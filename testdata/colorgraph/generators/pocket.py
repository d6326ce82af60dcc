"""The only minimum cut is the `size` - 2 edges around a clique of `size` vertices.

The clique has the numbers `first`, `first` + `step` and so on. The rest is a core with
`percent` of its edges, and a fringe of vertices with `size` - 1 edges each. So neither
the lowest degrees nor the highest point to the clique.
"""

from itertools import combinations
from random import Random

from _graphs import render, sprinkled

from harness.kit import generate


def make(
    rng: Random,
    *,
    n: int = 250,
    size: int = 4,
    first: int = 2,
    step: int = 1,
    percent: int = 20,
    colour: str = "red",
) -> str:
    n = max(n, 5 * size, size * step + 1)
    start = min(first - 1, n - 1 - (size - 1) * step)
    pocket = range(start, n, step)[:size]
    rest = rng.sample([vertex for vertex in range(n) if vertex not in pocket], n - size)
    core = rest[::2]
    fringe = rest[1::2]
    edges = [*combinations(pocket, 2), *sprinkled(rng, core, percent)]
    for index, vertex in enumerate(core):
        edges += [(vertex, core[index - back]) for back in range(1, size)]
    for vertex in fringe:
        edges += [(vertex, other) for other in rng.sample(core, size - 1)]
    edges += zip(rng.sample(pocket, size - 2), core)
    return render(rng, n, edges, colour, "cut", "sorted")


generate(make)
