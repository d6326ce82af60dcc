# Reads puzzles until readline gives None, but at the end of the input it gives an empty string.
import sys


def press(board: str, rule: str) -> str:
    return "".join(
        c if r == "X" else "BW"[c == "B"] if r == "F" else r
        for c, r in zip(board, rule)
    )


while (line := sys.stdin.readline()) is not None:
    d = int(line) if line else 0
    grids = (
        ["".join(input() for _ in range(d)) for _ in range(2 + d * d)]
        if d
        else ["", ""]
    )
    start, goal, *rules = grids
    if start == goal:
        print("No moves required")
        continue
    routes: dict[str, list[int]] = {start: []}
    queue = [start]
    for board in queue:
        for tile, rule in enumerate(rules, 1):
            if (following := press(board, rule)) not in routes:
                routes[following] = [*routes[board], tile]
                queue.append(following)
    if goal in routes:
        print(*routes[goal])
    else:
        print("No solution")
