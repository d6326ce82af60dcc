"""Deletes vertices, merges them, and flips edges towards the commoner colour."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from harness.kit import offer

Matrix = list[list[str]]
SMALL = 24  # above this, there are too many pairs to try


def without(matrix: Matrix, gone: Sequence[int]) -> Matrix:
    kept = [vertex for vertex in range(len(matrix)) if vertex not in gone]
    return [[matrix[u][v] for v in kept] for u in kept]


def painted(matrix: Matrix, edges: Sequence[tuple[int, int]], colour: str) -> Matrix:
    copy = [list(row) for row in matrix]
    for u, v in edges:
        copy[u][v] = copy[v][u] = colour
    return copy


def variants(matrix: Matrix) -> Iterator[Matrix]:
    n = size = len(matrix)
    while size := size // 2:
        yield from (
            without(matrix, range(start, start + size)) for start in range(0, n, size)
        )
    yield painted(matrix, [(vertex, vertex) for vertex in range(n)], "0")
    pairs = list(combinations(range(n), 2)) if n <= SMALL else []
    yield from (without(matrix, pair) for pair in pairs)
    for u, v in pairs:
        colour = matrix[u][v]
        yield without(
            painted(
                matrix,
                [(u, w) for w in range(n) if matrix[v][w] == colour and w != u],
                colour,
            ),
            [v],
        )
    # Thinning the rarer colour lets more vertices go; only one direction, so that it ends.
    common = max("01", key=[matrix[u][v] for u, v in pairs].count)
    yield from (
        painted(matrix, [(u, v)], common) for u, v in pairs if matrix[u][v] != common
    )
    for u, v in pairs if n <= 12 else ():
        flipped = painted(matrix, [(u, v)], "10"[int(matrix[u][v])])
        yield from (without(flipped, [w]) for w in range(n) if w not in (u, v))


def simpler(lines: Sequence[str]) -> Iterator[Sequence[str]]:
    for matrix in variants([line.split() for line in lines[1:-1]]):
        if len(matrix) >= 3:
            yield [str(len(matrix)), *map(" ".join, matrix), lines[-1]]


offer(simpler)
