# Asks at the middle of the longest path, which need not halve the rooms.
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
    from_end = explore(list(parents)[-1])
    path = [list(from_end)[-1]]
    while from_end[path[-1]]:
        path.append(from_end[path[-1]])
    return path[len(path) // 2]


def find_chest() -> int:
    start = 1
    while True:
        parents = explore(start)
        if len(parents) == 1:
            return start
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
