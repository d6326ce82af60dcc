# Deepens the search without remembering boards, which is too slow for a far or
# unreachable goal at D = 3.
import sys


def press(board: str, rule: str) -> str:
    cells = []
    for cell, change in zip(board, rule):
        if change == "X":
            cells.append(cell)
        elif change == "F":
            cells.append("BW"[cell == "B"])
        else:
            cells.append(change)
    return "".join(cells)


size, *rows = sys.stdin.read().split()
d = int(size)
start, goal, *rules = ("".join(rows[i : i + d]) for i in range(0, len(rows), d))


def search(board: str, depth: int) -> list[int]:
    for tile, rule in enumerate(rules, 1):
        following = press(board, rule)
        if depth == 1 and following == goal:
            return [tile]
        if depth > 1:
            rest = search(following, depth - 1)
            if rest:
                return [tile, *rest]
    return []


routes = (search(start, depth) for depth in range(1, 2 * d * d))
if start == goal:
    print("No moves required")
else:
    print(*next(filter(None, routes), ["No solution"]))
