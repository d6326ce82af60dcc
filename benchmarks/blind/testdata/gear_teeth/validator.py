from harness.kit import Validator

validator = Validator()
n, teeth = validator.integers(2, 1, 1000, "n and x")
if teeth > n:
    validator.reject("x is over n")
validator.accept()
