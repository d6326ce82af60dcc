"""Applies the clicks, then tests the state and the count.

A graph is a list of bit masks, one for each vertex's neighbours.
"""

from __future__ import annotations

from harness.kit import Jury, Reader


def is_connected(neighbours: list[int]) -> bool:
    seen = waiting = 1
    while waiting:
        vertex = waiting.bit_length() - 1
        new = neighbours[vertex] & ~seen
        seen |= new
        waiting ^= new | 1 << vertex
    return seen == (1 << len(neighbours)) - 1


def apply_clicks(
    reader: Reader, start: list[int]
) -> tuple[int, tuple[int, int] | None]:
    """Returns the number of clicks and the state that they lead to, or -1 and None."""
    n = len(start)
    blue = list(start)
    count = reader.integer(-1, n * n, "the number of clicks")
    for _ in range(count):
        u = reader.integer(1, n, "a vertex") - 1
        v = reader.integer(1, n, "a vertex") - 1
        if u == v:
            reader.fault(f"{u + 1} {v + 1} is not an edge")
        blue[u] ^= 1 << v
        blue[v] ^= 1 << u
    reader.end()
    if count < 0:
        return count, None
    all_vertices = (1 << n) - 1
    red = [row ^ all_vertices for row in blue]
    return count, (int(is_connected(red)), int(is_connected(blue)))


def main() -> None:
    jury = Jury()
    _, *rows, last = jury.input.text().splitlines()
    blue = [int(row[::-2], 2) for row in rows]  # backwards, and without the spaces
    target = tuple(map(int, last.split()))

    best, reached = apply_clicks(jury.answer, blue)
    if reached not in (None, target):
        jury.fail(f"the jury's clicks lead to state {reached}, not {target}")

    count, reached = apply_clicks(jury.output, blue)
    if reached is None and best >= 0:
        jury.reject(f"expected K = {best}, got -1: state {target} can be reached")
    if reached not in (None, target):
        jury.reject(
            f"the clicks lead to state {reached}, not {target}; "
            f"expected K = {best}, got {count}"
        )
    if count >= 0 and (best < 0 or count < best):
        jury.fail(
            f"the solution reaches the target in {count} clicks, "
            f"which beats the jury's answer of {best}"
        )
    if count > best:
        jury.reject(
            f"expected K = {best}, got {count}: "
            "the clicks reach the target, but are not the fewest"
        )
    jury.accept()


main()
