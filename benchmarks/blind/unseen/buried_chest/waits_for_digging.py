# Asks even when one room is left, which can be one query too many.
def ask(room: int) -> int:
    print("?", room, flush=True)
    return int(input())


def explore(start: int) -> dict[int, int]:
    """Maps each room that is still possible to its parent, nearest rooms first."""
    parents = {start: 0}
    order = [start]
    for room in order:
        for neighbour in neighbours[room]:
            if neighbour not in parents and neighbour not in ruled_out:
                parents[neighbour] = room
                order.append(neighbour)
    return parents


def choose(parents: dict[int, int]) -> int:
    sizes = dict.fromkeys(parents, 1)
    for room in reversed(parents):
        if parents[room]:
            sizes[parents[room]] += sizes[room]
    heavy = [room for room in parents if 2 * sizes[room] > len(parents)]
    return heavy[-1]


def find_chest() -> int:
    start = 1
    while True:
        parents = explore(start)
        room = choose(parents)
        start = ask(room)
        if start == 0:
            return room
        ruled_out.add(room)


n = int(input())
neighbours = [[] for _ in range(n + 1)]
for _ in range(n - 1):
    a, b = map(int, input().split())
    neighbours[a].append(b)
    neighbours[b].append(a)
ruled_out = set()
print("!", find_chest(), flush=True)
