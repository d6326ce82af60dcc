# Checks the first and last nights, but steps over a gap between two shifts.
def fewest_guards(shifts: list[tuple[int, int]], nights: int) -> int:
    shifts = sorted(shifts)
    if shifts[0][0] > 1 or max(last for _, last in shifts) < nights:
        return -1
    covered = 0
    furthest = 0
    hired = 0
    for first, last in shifts:
        if first > covered + 1:
            covered = furthest
            hired += 1
        furthest = max(furthest, last)
        if furthest == nights:
            break
    return hired + 1


n, m = map(int, input().split())
shifts = []
for _ in range(n):
    first, last = map(int, input().split())
    shifts.append((first, last))
print(fewest_guards(shifts, m))
