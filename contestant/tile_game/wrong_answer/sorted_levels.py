# Visits each level in the order of its boards, not of their routes, which breaks ties wrongly.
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
