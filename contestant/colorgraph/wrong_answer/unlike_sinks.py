# Tries single vertices, and flows from vertex 1 only to the vertices that share the
# fewest neighbours with it, as if those had to lie beyond the cut.
import sys

Edges = list[tuple[int, int]]


def members(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(mask.bit_length() - 1)
        mask ^= 1 << found[-1]
    return found


def components(graph: list[int]) -> list[list[int]]:
    found = []
    unseen = (1 << len(graph)) - 1
    while unseen:
        part = [(unseen & -unseen).bit_length() - 1]
        for vertex in part:
            unseen &= ~(1 << vertex)
            part += members(graph[vertex] & unseen)
            unseen &= ~graph[vertex]
        found.append(part)
    return found


def join(parts: list[list[int]], other: list[int]) -> Edges:
    """Connects the parts by a path, without disconnecting the other colour."""
    parts.sort(key=len, reverse=True)
    if len(parts) != 2 or len(parts[1]) > 1:
        return [(a[0], b[0]) for a, b in zip(parts, parts[1:])]
    rest, (lone,) = parts
    spare = [vertex for vertex in rest if other[vertex] != 1 << lone]
    if spare:
        return [(lone, spare[0])]
    # The other colour is a star, and the cut ray needs a replacement.
    return [(lone, rest[0]), (rest[0], rest[1])]


def max_flow(graph: list[int], sources: int, sink: int, limit: int) -> tuple[int, int]:
    """The most edge-disjoint paths from the sources to the sink, up to `limit`, and
    the sink's side of their cut.
    """
    into = list(graph)  # into[v] has bit u while one more unit can flow from u to v
    for flow in range(limit):
        seen = 1 << sink
        queue = [sink]
        towards = {}
        for vertex in queue:
            entry = into[vertex] & sources
            if entry:
                break
            for earlier in members(into[vertex] & ~seen):
                towards[earlier] = vertex
                queue.append(earlier)
            seen |= into[vertex]
        else:
            return flow, seen
        into[vertex] ^= entry & -entry
        while vertex != sink:
            following = towards[vertex]
            if into[vertex] >> following & 1:
                into[following] ^= 1 << vertex
            into[vertex] |= 1 << following
            vertex = following
    return limit, 0


def smallest_side(graph: list[int]) -> int:
    best, side = min(
        (len(members(row)), 1 << vertex) for vertex, row in enumerate(graph)
    )
    shared = {
        sink: len(members(graph[0] & graph[sink])) for sink in range(1, len(graph))
    }
    fewest = min(shared.values())
    sources = 1
    for sink, count in shared.items():
        if count == fewest:
            cut = max_flow(graph, sources, sink, best)
            if cut[0] < best:
                best, side = cut
            sources |= 1 << sink
    return side


size, *lines, last = sys.stdin.read().splitlines()
n = int(size)
target = last.split()
blue = [int(line[::-2], 2) & ~(1 << vertex) for vertex, line in enumerate(lines)]
red = [row ^ (1 << n) - 1 ^ 1 << vertex for vertex, row in enumerate(blue)]
if target == ["0", "0"] or (target == ["1", "1"] and n == 3):
    print(-1)
    sys.exit()
if target == ["1", "1"]:
    clicks = join(components(red), blue) or join(components(blue), red)
else:
    if target[0] == "0":
        graph = red
    else:
        graph = blue
    side = smallest_side(graph)
    clicks = [(u, v) for u in members(side) for v in members(graph[u] & ~side)]
print(len(clicks))
for u, v in clicks:
    print(u + 1, v + 1)
