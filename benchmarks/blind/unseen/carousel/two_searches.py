# Finds the smallest tag and then searches again, which takes too many queries.
from functools import cache


@cache
def ask(place: int) -> int:
    print("?", place, flush=True)
    return int(input())


def find(n: int, wanted: int) -> int:
    low, high = 1, n
    while low < high:
        middle = (low + high) // 2
        if ask(middle) > ask(n):
            low = middle + 1
        else:
            high = middle
    start = low - 1
    low, high = 0, n - 1
    while low <= high:
        middle = (low + high) // 2
        place = (start + middle) % n + 1
        if ask(place) == wanted:
            return place
        if ask(place) < wanted:
            low = middle + 1
        else:
            high = middle - 1
    return -1


n, wanted = map(int, input().split())
print("!", find(n, wanted), flush=True)
