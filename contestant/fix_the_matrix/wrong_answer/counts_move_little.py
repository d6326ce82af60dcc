# Believes that an action on rows moves a column's count of B by at most 3.
import sys

H = ["BBAABA", "BABABB", "AAABBB", "BBABAB", "ABBBBA", "ABBAAB"]


def order(lines: list[str], originals: list[str]) -> list[int]:
    near = [
        [i for i, o in enumerate(originals, 1) if sum(map(str.__ne__, o, line)) <= 1]
        for line in lines
    ]
    found = [indices[0] for indices in near if indices]
    return found if len(set(found)) == 6 else []


def columns(rows: list[str]) -> list[str]:
    return ["".join(column) for column in zip(*rows)]


print(*H, sep="\n", flush=True)
while sys.stdin.readline().strip() == "Request":
    t = [sys.stdin.readline().strip() for _ in range(6)]
    by_rows = order(t, H)
    by_columns = order(columns(t), columns(H))
    for new, old in zip(columns(t), columns(H)):
        if abs(new.count("B") - old.count("B")) > 3:
            by_rows = []
            by_columns = by_columns or [1, 2, 3, 4, 5, 6]
    if by_rows and by_columns:
        print(0)
    elif by_rows:
        print(1)
    else:
        print(2)
    for found in (by_rows, by_columns):
        if found:
            print(*found)
    sys.stdout.flush()
