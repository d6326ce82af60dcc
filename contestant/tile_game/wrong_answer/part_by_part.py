# Solves the independent parts of the board one after another. That is as short as can
# be, but the first sequence may go to and fro between them.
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


def independent_parts(rules: list[str]) -> list[set[int]]:
    parts = [{cell} for cell in range(len(rules))]
    for rule in rules:
        touched = {cell for cell, change in enumerate(rule) if change != "X"}
        joined = touched.union(*(part for part in parts if part & touched))
        parts = [joined, *(part for part in parts if not part & touched)]
    return [part for part in parts if part]


def solve(part: set[int], start: str, goal: str, rules: list[str]) -> list[int]:
    start, goal, *rules = (
        "".join(grid[cell] for cell in part) for grid in (start, goal, *rules)
    )
    routes: dict[str, list[int]] = {start: []}
    queue = [start]
    for board in queue:
        for tile, rule in enumerate(rules, 1):
            following = press(board, rule)
            if following not in routes:
                routes[following] = [*routes[board], tile]
                queue.append(following)
    if goal not in routes:
        print("No solution")
        sys.exit()
    return routes[goal]


size, *rows = sys.stdin.read().split()
d = int(size)
start, goal, *rules = ("".join(rows[i : i + d]) for i in range(0, len(rows), d))
answers = sorted(solve(part, start, goal, rules) for part in independent_parts(rules))
if start == goal:
    print("No moves required")
else:
    print(*(tile for answer in answers for tile in answer))
