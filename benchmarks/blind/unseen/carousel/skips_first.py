# Uses the first tag for comparisons, but never checks whether it is the wanted one.
def ask(place: int) -> int:
    print("?", place, flush=True)
    return int(input())


def find(n: int, wanted: int) -> int:
    first = ask(1)
    low, high = 2, n
    while low <= high:
        middle = (low + high) // 2
        tag = ask(middle)
        if tag == wanted:
            return middle
        # Tags below the first one lie after all the others.
        if (tag < first, tag) < (wanted < first, wanted):
            low = middle + 1
        else:
            high = middle - 1
    return -1


n, wanted = map(int, input().split())
print("!", find(n, wanted), flush=True)
