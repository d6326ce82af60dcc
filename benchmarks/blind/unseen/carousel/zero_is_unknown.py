# Tests a remembered tag for truth, so it takes the tag 0 for no bag at all.
def ask(place: int) -> int:
    print("?", place, flush=True)
    return int(input())


def find(n: int, wanted: int) -> int:
    first = ask(1)
    if first == wanted:
        return 1
    found = None
    low, high = 2, n + 1
    while low < high:
        middle = (low + high) // 2
        tag = ask(middle)
        if (tag < first, tag) < (wanted < first, wanted):
            low = middle + 1
        else:
            high = middle
            found = tag
    if found and found == wanted:
        return low
    return -1


n, wanted = map(int, input().split())
print("!", find(n, wanted), flush=True)
