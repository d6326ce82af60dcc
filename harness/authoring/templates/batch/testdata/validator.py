from harness.kit import Validator

validator = Validator()
(n,) = validator.integers(1, 1, 1000, "n")
validator.integers(n, -1000, 1000)
validator.accept()
