# Spends an erasure on a digit that equals the next one.
def smallest_subsequence(digits: str, erase: int) -> str:
    kept: list[str] = []
    for digit in digits:
        while erase > 0 and kept and kept[-1] >= digit:
            kept.pop()
            erase -= 1
        kept.append(digit)
    return "".join(kept[: len(kept) - erase])


def lowest_price(digits: str, erase: int) -> str:
    if len(digits) - erase == 1:
        return min(digits)
    window = digits[: erase + 1]
    lead = min(digit for digit in window if digit != "0")
    position = window.index(lead)
    return lead + smallest_subsequence(digits[position + 1 :], erase - position)


n, k = map(int, input().split())
print(lowest_price(input().strip(), k))
