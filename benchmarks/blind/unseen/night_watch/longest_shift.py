# Hires the longest shift that holds the next night, not the one that ends last.
def fewest_guards(shifts: list[tuple[int, int]], nights: int) -> int:
    shifts = sorted(shifts, key=lambda shift: (shift[0] - shift[1], -shift[1]))
    night = 1
    hired = 0
    while night <= nights:
        for first, last in shifts:
            if first <= night <= last:
                night = last + 1
                hired += 1
                break
        else:
            return -1
    return hired


n, m = map(int, input().split())
shifts = []
for _ in range(n):
    first, last = map(int, input().split())
    shifts.append((first, last))
print(fewest_guards(shifts, m))
