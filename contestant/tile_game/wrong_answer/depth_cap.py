# Gives up after 12 presses, as no random puzzle needs nearly that many.
import sys


def press(board: str, rule: str) -> str:
    return "".join(
        c if r == "X" else "BW"[c == "B"] if r == "F" else r
        for c, r in zip(board, rule)
    )


size, *rows = sys.stdin.read().split()
d = int(size)
start, goal, *rules = ("".join(rows[i : i + d]) for i in range(0, len(rows), d))
routes: dict[str, list[int]] = {start: []}
queue = [start]
for board in queue:
    for tile, rule in enumerate(rules, 1):
        if (following := press(board, rule)) not in routes and len(routes[board]) < 12:
            routes[following] = [*routes[board], tile]
            queue.append(following)
if start == goal:
    print("No moves required")
elif goal in routes:
    print(*routes[goal])
else:
    print("No solution")
