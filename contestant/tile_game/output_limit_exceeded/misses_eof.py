# Reads puzzles until readline gives None, but at the end of the input it gives an empty
# string.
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


while (line := sys.stdin.readline()) is not None:
    d = int(line or 0)
    start, goal, *rules = ["".join(input() for _ in range(d)) for _ in range(2 + d * d)]
    if start == goal:
        print("No moves required")
        continue
    routes: dict[str, list[int]] = {start: []}
    queue = [start]
    for board in queue:
        for tile, rule in enumerate(rules, 1):
            following = press(board, rule)
            if following not in routes:
                routes[following] = [*routes[board], tile]
                queue.append(following)
    if goal in routes:
        print(*routes[goal])
    else:
        print("No solution")
