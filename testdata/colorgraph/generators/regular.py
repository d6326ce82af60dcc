"""Every vertex has the same `degree`, so degrees say nothing about where the cut is.

Two random regular graphs, the smaller of `size` vertices, trade the ends of `swaps`
edges each. That leaves twice as many edges between them.
"""

from random import Random

from _graphs import Edges, blocks, render

from harness.kit import generate


def regular(rng: Random, vertices: range, degree: int) -> Edges:
    """Returns a ring with chords, stirred by trades between two edges."""
    size = len(vertices)
    steps = list(range(1, degree // 2 + 1))
    if degree % 2:
        steps.append(size // 2)
    edges: Edges = []
    for step in steps:
        edges += zip(vertices, vertices[step:])
    for step in steps:
        if 2 * step < size:  # the chords that wrap around
            edges += zip(vertices, vertices[-step:])

    present = set(edges)
    for _ in range(4 * size):
        first = rng.randrange(len(edges))
        second = rng.randrange(len(edges))
        a, b = edges[first]
        c, d = edges[second]
        traded = (min(a, d), max(a, d)), (min(b, c), max(b, c))
        if len({a, b, c, d}) == 4 and present.isdisjoint(traded):
            present ^= {(a, b), (c, d), *traded}
            edges[first], edges[second] = traded
    return edges


def matching(rng: Random, edges: Edges) -> Edges:
    found: Edges = []
    used: set[int] = set()
    for edge in rng.sample(edges, len(edges)):
        if used.isdisjoint(edge):
            used.update(edge)
            found.append(edge)
    return found


def make(
    rng: Random,
    *,
    n: int = 250,
    degree: int = 3,
    size: int = 4,
    swaps: int = 1,
    colour: str = "red",
) -> str:
    sizes = []
    for wanted in (size, n - size):
        # An odd degree needs an even number of vertices.
        sizes.append(max(degree + 1, wanted - wanted * degree % 2))
    left, right = [regular(rng, side, degree) for side in blocks(sizes)]
    edges = {*left, *right}
    trades = zip(range(swaps), matching(rng, left), matching(rng, right))
    for _, (a, b), (c, d) in trades:
        edges ^= {(a, b), (c, d), (a, c), (b, d)}
    return render(rng, sum(sizes), sorted(edges), colour, "cut")


generate(make)
