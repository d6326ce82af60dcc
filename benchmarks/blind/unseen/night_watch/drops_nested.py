# Drops the shifts that lie inside another, and hires all the rest.
def fewest_guards(shifts: list[tuple[int, int]], nights: int) -> int:
    covered = 0
    hired = 0
    for first, last in sorted(shifts, key=lambda shift: (shift[0], -shift[1])):
        if first > covered + 1:
            return -1
        if last > covered:
            covered = last
            hired += 1
    if covered < nights:
        return -1
    return hired


n, m = map(int, input().split())
shifts = []
for _ in range(n):
    first, last = map(int, input().split())
    shifts.append((first, last))
print(fewest_guards(shifts, m))
