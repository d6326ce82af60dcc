from harness.kit import Validator

validator = Validator()
n, m = validator.integers(2, 0, 2000, "n and m")
if not 1 <= n <= 1000:
    validator.reject("n is not from 1 to 1000")
for _ in range(m):
    a, b, toll = validator.integers(3, 1, 10**9, "a road")
    if max(a, b) > n:
        validator.reject("there is no such town")
validator.accept()
