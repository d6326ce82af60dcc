from harness.kit import Validator

validator = Validator()
n, m = validator.integers(2, 1, 100000, "n and m")
if n > 2000:
    validator.reject("n is over 2000")
for _ in range(n):
    first, last = validator.integers(2, 1, m, "a shift")
    if first > last:
        validator.reject("the shift ends before it starts")
validator.accept()
