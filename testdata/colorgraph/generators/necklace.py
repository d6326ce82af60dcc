"""A ring of cliques and single vertices in turn, each joined on by `width` edges.

Two of the links, `apart` places from each other, have one edge fewer, and are the only
minimum cut. Any other two links, and nearly every single vertex, cost one or two more.
So random contraction finds it about once in 500 tries.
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
    clique_size = 2 * width - 1
    count = max(2, n // (clique_size + 1))
    spare = max(0, n - count * (clique_size + 1))
    sizes = []
    for index in range(count):
        sizes += [clique_size + (spare + index) // count, 1]
    beads = blocks(sizes)

    # Link i joins bead i to the next.
    link_widths = [width] * len(beads)
    first_thin = rng.randrange(len(beads))
    distance = apart or rng.randrange(len(beads))
    distance = min(len(beads) - 2, max(2, distance))
    link_widths[first_thin] -= 1
    link_widths[(first_thin + distance) % len(beads)] -= 1

    edges = [edge for bead in beads for edge in combinations(bead, 2)]
    for index in range(0, len(beads), 2):
        clique = cycle(beads[index])
        before = beads[index - 1][0]
        after = beads[index + 1][0]
        edges += [(next(clique), before) for _ in range(link_widths[index - 1])]
        edges += [(next(clique), after) for _ in range(link_widths[index])]
    return render(rng, beads[-1].stop, edges, colour, "cut", labels)


generate(make)
