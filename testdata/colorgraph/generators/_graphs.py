"""What the generators share. Each describes the graph of one colour; the other colour is its complement."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from random import Random

Edges = list[tuple[int, int]]


def tree(rng: Random, vertices: Sequence[int]) -> Edges:
    return [(vertices[rng.randrange(i)], vertices[i]) for i in range(1, len(vertices))]


def sprinkled(rng: Random, vertices: Sequence[int], percent: int) -> Edges:
    return [edge for edge in combinations(vertices, 2) if rng.random() * 100 < percent]


def cluster(rng: Random, vertices: Sequence[int], percent: int) -> Edges:
    """Connected, and holding about this share of the possible edges."""
    return tree(rng, vertices) + sprinkled(rng, vertices, percent)


def blocks(sizes: Iterable[int]) -> list[range]:
    found = [range(0)]
    for size in sizes:
        found.append(range(found[-1].stop, found[-1].stop + size))
    return found[1:]


def render(
    rng: Random,
    n: int,
    edges: Edges,
    colour: str,
    goal: str,
    labels: str = "shuffled",
    loops: str = "any",
) -> str:
    """`goal` is cut (disconnect this colour), cut_other, both (connected) or neither.

    `labels` is shuffled, sorted, reversed, or ends: shuffled, but with the first two vertices as 1 and n.
    `loops` says which vertices have this colour on the diagonal: any, all, none, weakest (by degree), or the rest.
    """
    names = {"sorted": list(range(n)), "reversed": list(range(n))[::-1]}.get(labels)
    if labels == "ends":
        names = [0, n - 1, *rng.sample(range(1, n - 1), n - 2)]
    names = names or rng.sample(range(n), n)
    ours, theirs = {"red": ("0", "1"), "blue": ("1", "0")}[colour]
    matrix = [[theirs] * n for _ in range(n)]
    for u, v in edges:
        matrix[names[u]][names[v]] = matrix[names[v]][names[u]] = ours
    degrees = [row.count(ours) for row in matrix]
    least, chosen = min(degrees), rng.choice(["0", "1", "01"])
    for vertex, degree in enumerate(degrees):
        looped = {
            "all": True,
            "none": False,
            "weakest": degree == least,
            "rest": degree > least,
        }
        matrix[vertex][vertex] = (
            rng.choice(chosen) if loops == "any" else ours if looped[loops] else theirs
        )
    state = {"cut": "0 1", "cut_other": "1 0", "both": "1 1", "neither": "0 0"}[goal]
    return (
        "\n".join(
            [str(n), *map(" ".join, matrix), state if colour == "red" else state[::-1]]
        )
        + "\n"
    )
