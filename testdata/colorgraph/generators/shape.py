"""One colour is a graph of a well-known shape."""

from collections.abc import Callable
from itertools import combinations
from random import Random

from _graphs import Edges, render, tree

from harness.kit import generate


def edges_of(rng: Random, kind: str, n: int, width: int) -> Edges:
    if kind == "tree":
        return tree(rng, range(n))
    joined: dict[str, Callable[[int, int], bool]] = {
        "path": lambda u, v: v - u == 1,
        "cycle": lambda u, v: min(v - u, n - v + u) <= width,
        "grid": lambda u, v: v - u == width or (v - u == 1 and v % width > 0),
        "bipartite": lambda u, v: u < width <= v,
        # A cycle with one chord near its start, whose last vertex is doubled.
        "forked_cycle": lambda u, v: (
            u + 1 == v < n - 1
            or (u, v) in ((2, 4), (0, n - 2), (0, n - 1), (n - 3, n - 1))
        ),
        "complete": lambda u, v: True,
        "nearly_complete": lambda u, v: (u, v) != (n // 2, n // 2 + 1),
        "unmatched": lambda u, v: u // 2 != v // 2,  # complete, less a perfect matching
    }
    return [edge for edge in combinations(range(n), 2) if joined[kind](*edge)]


def make(
    rng: Random,
    *,
    kind: str = "cycle",
    n: int = 250,
    width: int = 1,
    colour: str = "red",
    goal: str = "cut",
    labels: str = "shuffled",
    loops: str = "any",
) -> str:
    return render(rng, n, edges_of(rng, kind, n, width), colour, goal, labels, loops)


generate(make)
