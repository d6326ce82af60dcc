"""Well-connected clusters with a few bridges, so that the minimum cut is no one vertex.

sizes     the clusters; without it there are `parts` equal ones
bridges   the edges that join each to the next, and in a `ring` the last to the first
below     makes that number so much less than the minimum degree instead
thin      so many of those bundles have one bridge fewer
spread    where bridges attach: anywhere, hub (all at one vertex) or matched (no two)
inside    dense (with `percent` of the edges), bipartite or regular (of `degree`);
          band makes the first cluster a long thick cycle
weakest   adds one more vertex, the last, with exactly that degree
"""

from collections import Counter
from itertools import product
from random import Random

from _graphs import Edges, blocks, bridge_edges, cluster, render

from harness.kit import generate


def inner_edges(
    rng: Random, group: range, inside: str, percent: int, degree: int
) -> Edges:
    if inside == "bipartite":
        return list(product(group[::2], group[1::2]))
    if inside == "band" and group.start == 0:
        return [
            (u, (u + step) % len(group))
            for u in group
            for step in range(1, degree // 2 + 1)
        ]
    if inside == "regular":
        edges = []
        for _ in range(max(1, degree // 2)):
            cycle = rng.sample(group, len(group))
            edges += [(u, v) for u, v in zip(cycle, cycle[1:] + cycle[:1]) if u != v]
        return edges
    return cluster(rng, group, percent)


def make(
    rng: Random,
    *,
    sizes: str = "",
    n: int = 250,
    parts: int = 2,
    bridges: int = 3,
    below: int = 0,
    inside: str = "dense",
    percent: int = 90,
    degree: int = 4,
    spread: str = "anywhere",
    ring: int = 0,
    thin: int = 0,
    weakest: int = 0,
    colour: str = "red",
    labels: str = "shuffled",
    loops: str = "any",
) -> str:
    parts = min(parts, n)
    if sizes:
        groups = blocks(map(int, sizes.split(",")))
    else:
        groups = blocks((n + i) // parts for i in range(parts))
    n = groups[-1].stop
    edges = []
    for group in groups:
        edges += inner_edges(rng, group, inside, percent, degree)

    if below:
        distinct_edges = {frozenset(edge) for edge in edges}
        degrees = Counter(vertex for edge in distinct_edges for vertex in edge)
        bridges = min(degrees[vertex] for vertex in range(n)) - below
    for index, (left, right) in enumerate(zip(groups, groups[1:] + groups[:ring])):
        count = bridges
        if index * thin % len(groups) < thin:  # the thin bundles are spaced evenly
            count -= 1
        edges += bridge_edges(rng, left, right, count, spread)

    if weakest:
        neighbours = rng.sample(groups[0], min(weakest, len(groups[0])))
        edges += [(n, vertex) for vertex in neighbours]
        n += 1
    return render(rng, n, edges, colour, "cut", labels, loops)


generate(make)
