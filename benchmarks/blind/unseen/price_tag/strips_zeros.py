# Lets zeros come to the front, and then strips them.
def smallest_subsequence(digits: str, erase: int) -> str:
    kept: list[str] = []
    for digit in digits:
        while erase > 0 and kept and kept[-1] > digit:
            kept.pop()
            erase -= 1
        kept.append(digit)
    return "".join(kept[: len(kept) - erase])


def lowest_price(digits: str, erase: int) -> str:
    return smallest_subsequence(digits, erase).lstrip("0") or "0"


n, k = map(int, input().split())
print(lowest_price(input().strip(), k))
