# Searches only the cells that some rule touches, and forgets that the others must match
# the goal too.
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
touched = [cell for cell in range(d * d) if any(rule[cell] != "X" for rule in rules)]
routes: dict[str, list[int]] = {start: []}
queue = [start]
for board in queue:
    for tile, rule in enumerate(rules, 1):
        following = press(board, rule)
        if following not in routes:
            routes[following] = [*routes[board], tile]
            queue.append(following)
solved = [board for board in queue if all(board[i] == goal[i] for i in touched)]
if start == goal:
    print("No moves required")
elif solved and routes[solved[0]]:
    print(*routes[solved[0]])
else:
    print("No solution")
