"""Deletes vertices, merges them, and flips edges towards the commoner colour."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from harness.kit import offer

Matrix = list[list[str]]
# With more vertices than these, there are too many pairs or triples to try.
MOST_FOR_PAIRS = 24
MOST_FOR_TRIPLES = 12


def without(matrix: Matrix, gone: Sequence[int]) -> Matrix:
    kept = [vertex for vertex in range(len(matrix)) if vertex not in gone]
    return [[matrix[u][v] for v in kept] for u in kept]


def painted(matrix: Matrix, edges: Sequence[tuple[int, int]], colour: str) -> Matrix:
    copy = [list(row) for row in matrix]
    for u, v in edges:
        copy[u][v] = copy[v][u] = colour
    return copy


def merged(matrix: Matrix, u: int, v: int) -> Matrix:
    """Contracts an edge: u gains those edges of v that have the same colour as it."""
    colour = matrix[u][v]
    gained = [(u, w) for w in range(len(matrix)) if matrix[v][w] == colour and w != u]
    return without(painted(matrix, gained, colour), [v])


def variants(matrix: Matrix) -> Iterator[Matrix]:
    n = len(matrix)
    size = n // 2
    while size:
        for start in range(0, n, size):
            yield without(matrix, range(start, start + size))
        size //= 2
    yield painted(matrix, [(vertex, vertex) for vertex in range(n)], "0")
    if n > MOST_FOR_PAIRS:
        return

    pairs = list(combinations(range(n), 2))
    for pair in pairs:
        yield without(matrix, pair)
    for u, v in pairs:
        yield merged(matrix, u, v)
    # Thinning the rarer colour lets more vertices go. It goes only one way, so it ends.
    colours = [matrix[u][v] for u, v in pairs]
    common = max("01", key=colours.count)
    for u, v in pairs:
        if matrix[u][v] != common:
            yield painted(matrix, [(u, v)], common)
    if n > MOST_FOR_TRIPLES:
        return

    for u, v in pairs:
        other_colour = str(1 - int(matrix[u][v]))
        flipped = painted(matrix, [(u, v)], other_colour)
        for w in range(n):
            if w not in (u, v):
                yield without(flipped, [w])


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    _, *rows, target = lines
    for matrix in variants([row.split() for row in rows]):
        if len(matrix) >= 3:
            yield [str(len(matrix)), *map(" ".join, matrix), target]


offer(simpler)
