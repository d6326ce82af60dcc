# Visits each level in the order of its boards, not of their routes, which breaks ties
# wrongly.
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
routes: dict[str, list[int]] = {start: []}
level = [start]
while level:
    known = set(routes)
    for board in sorted(level):
        for tile, rule in enumerate(rules, 1):
            routes.setdefault(press(board, rule), [*routes[board], tile])
    level = list(set(routes) - known)
if start == goal:
    print("No moves required")
elif goal in routes:
    print(*routes[goal])
else:
    print("No solution")
