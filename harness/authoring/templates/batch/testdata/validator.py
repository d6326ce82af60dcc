from harness.kit import Validator, constants

validator = Validator()
(n,) = validator.integers(1, 1, constants.max_n, "n")
validator.integers(n, -1000, 1000)
validator.accept()
