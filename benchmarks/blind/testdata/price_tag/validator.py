from harness.kit import Validator

validator = Validator()
n, k = validator.integers(2, 0, 2000, "n and k")
if k >= n:
    validator.reject("k is not less than n")
digits = validator.line("[1-9][0-9]*", "the price")
if len(digits) != n:
    validator.reject(f"the price does not have {n} digits")
validator.accept()
