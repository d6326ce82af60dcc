# Keeps the rows three apart, but two columns are only two apart.
import sys

H = ["BAAABA", "AAABAB", "ABBABB", "BBBBAA", "ABABBA", "BBAAAB"]


def order(lines: list[str], originals: list[str]) -> list[int]:
    found: list[list[int]] = [[]]
    for line in lines:
        near = [
            i for i, o in enumerate(originals, 1) if sum(map(str.__ne__, o, line)) <= 1
        ]
        found = [[*start, i] for start in found for i in near if i not in start]
    return found[0] if found else []


def columns(rows: list[str]) -> list[str]:
    return ["".join(column) for column in zip(*rows)]


print(*H, sep="\n", flush=True)
while sys.stdin.readline().strip() == "Request":
    t = [sys.stdin.readline().strip() for _ in range(6)]
    by_rows = order(t, H)
    by_columns = order(columns(t), columns(H))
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
