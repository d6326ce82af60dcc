# Always erases the largest digit whose loss leaves no leading zero.
def lowest_price(digits: str, erase: int) -> str:
    for _ in range(erase):
        start = 0
        if len(digits) > 2 and digits[1] == "0":
            start = 1
        position = digits.index(max(digits[start:]), start)
        digits = digits[:position] + digits[position + 1 :]
    return digits


n, k = map(int, input().split())
print(lowest_price(input().strip(), k))
