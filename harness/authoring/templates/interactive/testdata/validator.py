from harness.kit import Validator, constants

validator = Validator()
validator.integers(1, 1, constants.max_n, "n")
validator.accept()
