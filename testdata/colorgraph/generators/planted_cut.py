"""Well-connected clusters with a few bridges between them, so that the minimum cut is not around one vertex.

`sizes` gives the clusters, or they are `parts` equal ones. `bridges` edges join each to the next, and the last to
the first in a `ring`; `below` instead makes that number so much less than the minimum degree. `inside` is dense
(with `percent` of the edges), bipartite or regular (of `degree`); band makes the first cluster a long thick cycle.
`spread` says where bridges attach: anywhere, matched (at different vertices) or hub (all at one). `thin` of the
bundles have one bridge fewer. With `weakest`, one more vertex, the last, has exactly that degree.
"""

from collections import Counter
from itertools import product
from random import Random

from _graphs import Edges, blocks, cluster, render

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
        rounds = [rng.sample(group, len(group)) for _ in range(max(1, degree // 2))]
        return [
            (u, v)
            for cycle in rounds
            for u, v in zip(cycle, cycle[1:] + cycle[:1])
            if u != v
        ]
    return cluster(rng, group, percent)


def bridge_edges(
    rng: Random, left: range, right: range, count: int, spread: str
) -> Edges:
    pairs = {
        "anywhere": product(left, right),
        "matched": zip(left[::-1], right),
        "hub": product(left[:1], right),
    }
    choices = list(pairs[spread])
    return rng.sample(choices, max(0, min(count, len(choices))))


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
    groups = blocks(
        map(int, sizes.split(","))
        if sizes
        else ((n + i) // parts for i in range(parts))
    )
    n = groups[-1].stop
    edges = [
        edge
        for group in groups
        for edge in inner_edges(rng, group, inside, percent, degree)
    ]
    if below:
        degrees = Counter(
            vertex for edge in {frozenset(edge) for edge in edges} for vertex in edge
        )
        bridges = min(degrees[vertex] for vertex in range(n)) - below
    for index, (left, right) in enumerate(zip(groups, groups[1:] + groups[:ring])):
        thinned = index * thin % len(groups) < thin  # spaced evenly
        edges += bridge_edges(rng, left, right, bridges - thinned, spread)
    if weakest:
        edges += [
            (n, vertex)
            for vertex in rng.sample(groups[0], min(weakest, len(groups[0])))
        ]
    return render(rng, n + bool(weakest), edges, colour, "cut", labels, loops)


generate(make)
