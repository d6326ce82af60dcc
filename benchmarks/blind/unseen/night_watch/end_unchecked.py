# Stops when the shifts run out, without checking that the last night is guarded.
def fewest_guards(shifts: list[tuple[int, int]], nights: int) -> int:
    shifts = sorted(shifts)
    covered = 0
    hired = 0
    index = 0
    while covered < nights and index < len(shifts):
        furthest = covered
        while index < len(shifts) and shifts[index][0] <= covered + 1:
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
