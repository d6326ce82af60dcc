"""A trap for flows that cannot take a path back, on each side of the only minimum cut.

A side is two long rails of cliques, with 2 * `turns` + 1 edges between them. The
minimum cut has one edge fewer. The shortest path from the start of the side to that cut
uses all of those edges, to and fro, and a maximum flow has to turn half of them round.
With sorted labels the sides start at vertices 1 and n, and a depth-first search takes
that path too.
"""

from itertools import combinations
from random import Random

from _graphs import Edges, blocks, render

from harness.kit import generate

# Cliques between two stops on a rail. It makes the way across and back the shorter one.
STRIDE = 3


def make(
    rng: Random, *, turns: int = 2, colour: str = "red", labels: str = "sorted"
) -> str:
    size = 2 * turns + 2
    length = STRIDE * turns + 1
    cliques = blocks([size] * 2 * length)
    near = cliques[:length]
    far = cliques[length:]
    edges: Edges = [edge for clique in cliques for edge in combinations(clique, 2)]
    for rail in (near, far):
        for left, right in zip(rail, rail[1:]):
            edges += zip(left, right)
    path = [rail[stop][0] for stop in range(0, length, STRIDE) for rail in (near, far)]
    edges += zip(path, path[1:])

    half = cliques[-1].stop
    path_first = dict.fromkeys([*path, *reversed(range(half))])
    names = {old: new for new, old in enumerate(path_first)}
    edges = [(names[u], names[v]) for u, v in edges]

    # The other side is its mirror image.
    last = 2 * half - 1
    edges += [(last - u, last - v) for u, v in edges]
    edges += [(names[vertex], last - names[vertex]) for vertex in far[-1][: 2 * turns]]
    return render(rng, last + 1, edges, colour, "cut", labels)


generate(make)
