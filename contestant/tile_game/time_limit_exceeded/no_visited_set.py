# Deepens the search without remembering boards, which is too slow for a far or unreachable goal at D = 3.
import sys


def press(board: str, rule: str) -> str:
    return "".join(
        c if r == "X" else "BW"[c == "B"] if r == "F" else r
        for c, r in zip(board, rule)
    )


size, *rows = sys.stdin.read().split()
d = int(size)
start, goal, *rules = ("".join(rows[i : i + d]) for i in range(0, len(rows), d))


def search(board: str, depth: int) -> list[int]:
    for tile, rule in enumerate(rules, 1):
        following = press(board, rule)
        if depth == 1 and following == goal:
            return [tile]
        if depth > 1 and (rest := search(following, depth - 1)):
            return [tile, *rest]
    return []


routes = (search(start, depth) for depth in range(1, 2 * d * d))
print(
    *["No moves required"]
    if start == goal
    else next(filter(None, routes), ["No solution"])
)
