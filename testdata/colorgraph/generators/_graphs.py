"""What the generators share.

Each describes the graph of one colour. The other colour is its complement.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, product
from random import Random

Edges = list[tuple[int, int]]

DIGITS = {"red": ("0", "1"), "blue": ("1", "0")}  # of this colour, and of the other
# Whether this colour, and the other, must end up connected.
STATES = {"cut": "0 1", "cut_other": "1 0", "both": "1 1", "neither": "0 0"}


def tree(rng: Random, vertices: Sequence[int]) -> Edges:
    return [(vertices[rng.randrange(i)], vertices[i]) for i in range(1, len(vertices))]


def sprinkled(rng: Random, vertices: Sequence[int], percent: int) -> Edges:
    return [edge for edge in combinations(vertices, 2) if rng.random() * 100 < percent]


def cluster(rng: Random, vertices: Sequence[int], percent: int) -> Edges:
    """Returns a connected graph with about this share of the possible edges."""
    return tree(rng, vertices) + sprinkled(rng, vertices, percent)


def blocks(sizes: Iterable[int]) -> list[range]:
    """Returns consecutive ranges of vertices, from 0, of these sizes."""
    ranges = []
    start = 0
    for size in sizes:
        ranges.append(range(start, start + size))
        start += size
    return ranges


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


def numbering(rng: Random, n: int, labels: str) -> list[int]:
    if labels == "sorted":
        return list(range(n))
    if labels == "reversed":
        return list(reversed(range(n)))
    if labels == "ends":
        return [0, n - 1, *rng.sample(range(1, n - 1), n - 2)]
    return rng.sample(range(n), n)


def render(
    rng: Random,
    n: int,
    edges: Edges,
    colour: str,
    goal: str,
    labels: str = "shuffled",
    loops: str = "any",
) -> str:
    """Returns the input in which `edges` have `colour`.

    `goal` is cut (disconnect this colour), cut_other, both (connected) or neither.
    `labels` is shuffled, sorted, reversed, or ends: shuffled, but with the first two
    vertices as 1 and n. `loops` says which vertices have this colour on the diagonal:
    any, all, none, weakest (by degree), or the rest.
    """
    names = numbering(rng, n, labels)
    ours, theirs = DIGITS[colour]
    matrix = [[theirs] * n for _ in range(n)]
    for u, v in edges:
        matrix[names[u]][names[v]] = matrix[names[v]][names[u]] = ours

    degrees = [row.count(ours) for row in matrix]
    least = min(degrees)
    loop_digits = rng.choice(["0", "1", "01"])
    for vertex, degree in enumerate(degrees):
        has_loop = {
            "all": True,
            "none": False,
            "weakest": degree == least,
            "rest": degree > least,
        }
        if loops == "any":
            matrix[vertex][vertex] = rng.choice(loop_digits)
        elif has_loop[loops]:
            matrix[vertex][vertex] = ours
        else:
            matrix[vertex][vertex] = theirs

    state = STATES[goal]
    if colour == "blue":  # the input has red's state first
        state = state[::-1]
    lines = [str(n), *map(" ".join, matrix), state]
    return "\n".join(lines) + "\n"
