"""Parts of unlike shapes, in a chain or apart.

parts    each part's shape, a key of SHAPES, and its size: `clique5,wheel8`
bridges  the edges from each part to the next: `2,3`. With one for the last part too,
         they make a ring. With none, the parts are the colour's components.
spread   where bridges attach, as for `planted_cut`
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from random import Random
from string import digits

from _graphs import Edges, blocks, bridge_edges, cluster, render

from harness.kit import generate

# Whether vertices u < v of a part of n vertices are joined.
SHAPES: dict[str, Callable[[int, int, int], bool]] = {
    "clique": lambda u, v, n: True,
    "nicked": lambda u, v, n: (
        n < 3 or (u, v) != (n - 2, n - 1)
    ),  # a clique less an edge
    "unmatched": lambda u, v, n: n < 3 or u // 2 != v // 2,
    "tailed": lambda u, v, n: v < n - 1 or u == n - 2,  # a clique with a leaf
    "star": lambda u, v, n: u == 0,
    "path": lambda u, v, n: v - u == 1,
    "cycle": lambda u, v, n: v - u in (1, n - 1),
    "band": lambda u, v, n: v - u in (1, 2, n - 2, n - 1),
    "ladder": lambda u, v, n: v - u in (1, n // 2, n - 1),  # a cycle with its diameters
    "wheel": lambda u, v, n: u == 0 or v - u in (1, n - 2),
    "bipartite": lambda u, v, n: (v - u) % 2 == 1,
    "split": lambda u, v, n: u < min(4, n // 2),  # a few vertices are joined to all
}


def part_edges(rng: Random, shape: str, vertices: range) -> Edges:
    if shape == "random":
        return cluster(rng, vertices, 60)
    n = len(vertices)
    return [
        (vertices[u], vertices[v])
        for u, v in combinations(range(n), 2)
        if SHAPES[shape](u, v, n)
    ]


def make(
    rng: Random,
    *,
    parts: str = "clique5,wheel8",
    bridges: str = "",
    spread: str = "anywhere",
    colour: str = "red",
    goal: str = "cut",
    labels: str = "shuffled",
    loops: str = "any",
) -> str:
    shapes = []
    sizes = []
    for part in parts.split(","):
        shape = part.rstrip(digits)
        shapes.append(shape)
        sizes.append(int(part.removeprefix(shape)))
    groups = blocks(sizes)

    edges = []
    for shape, group in zip(shapes, groups):
        edges += part_edges(rng, shape, group)
    if bridges:
        for left, right, count in zip(groups, groups[1:] + groups, bridges.split(",")):
            edges += bridge_edges(rng, left, right, int(count), spread)
    return render(rng, sum(sizes), edges, colour, goal, labels, loops)


generate(make)
