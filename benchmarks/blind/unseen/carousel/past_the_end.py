# Its lower bound can be n + 1, and it asks about that place.
def ask(place: int) -> int:
    print("?", place, flush=True)
    return int(input())


def find(n: int, wanted: int) -> int:
    first = ask(1)
    if first == wanted:
        return 1
    seen = {}
    low, high = 2, n + 1
    while low < high:
        middle = (low + high) // 2
        tag = ask(middle)
        seen[middle] = tag
        if (tag < first, tag) < (wanted < first, wanted):
            low = middle + 1
        else:
            high = middle
    if low not in seen:
        seen[low] = ask(low)
    if seen[low] == wanted:
        return low
    return -1


n, wanted = map(int, input().split())
print("!", find(n, wanted), flush=True)
