from harness.kit import Validator

validator = Validator()
validator.integers(1, 1, 1000, "n")
validator.accept()
