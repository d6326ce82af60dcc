"""A ring in which cliques and single vertices take turns, each joined to the next by `width` edges.

Two of the links, `apart` places from each other, have one edge fewer, and are the only minimum cut. Any other two
links, and nearly every single vertex, cost one or two more. So random contraction finds it about once in 500 tries.
"""

from itertools import combinations, cycle
from random import Random

from _graphs import blocks, render

from harness.kit import generate


def make(
    rng: Random,
    *,
    n: int = 250,
    width: int = 4,
    apart: int = 0,
    colour: str = "red",
    labels: str = "shuffled",
) -> str:
    size = 2 * width - 1
    count = max(2, n // (size + 1))
    spare = max(0, n - count * (size + 1))
    beads = blocks(
        each for index in range(count) for each in (size + (spare + index) // count, 1)
    )
    first = rng.randrange(len(beads))
    thin = {
        first,
        (first + min(len(beads) - 2, max(2, apart or rng.randrange(len(beads)))))
        % len(beads),
    }
    edges = [edge for bead in beads for edge in combinations(bead, 2)]
    for index in range(0, len(beads), 2):
        ends = cycle(beads[index])
        for link, single in (
            ((index - 1) % len(beads), beads[index - 1]),
            (index, beads[index + 1]),
        ):
            edges += [(next(ends), single[0]) for _ in range(width - (link in thin))]
    return render(rng, beads[-1].stop, edges, colour, "cut", labels)


generate(make)
