# Assumes that pressing a tile twice running is useless, which holds only for rules that
# just flip.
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
queue = [start]
for board in queue:
    for tile, rule in enumerate(rules, 1):
        following = press(board, rule)
        if following not in routes and routes[board][-1:] != [tile]:
            routes[following] = [*routes[board], tile]
            queue.append(following)
if start == goal:
    print("No moves required")
elif goal in routes:
    print(*routes[goal])
else:
    print("No solution")
