# Wants each shift to share a night with the one before it.
def fewest_guards(shifts: list[tuple[int, int]], nights: int) -> int:
    shifts = sorted(shifts)
    covered = 0
    hired = 0
    index = 0
    while covered < nights:
        furthest = covered
        while index < len(shifts) and shifts[index][0] <= max(covered, 1):
            furthest = max(furthest, shifts[index][1])
            index += 1
        if furthest == covered:
            return -1
        covered = furthest
        hired += 1
    return hired


n, m = map(int, input().split())
shifts = []
for _ in range(n):
    first, last = map(int, input().split())
    shifts.append((first, last))
print(fewest_guards(shifts, m))
