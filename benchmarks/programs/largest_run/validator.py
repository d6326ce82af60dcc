"""Validates a count, and a line of so many values."""

from harness.kit import Validator

validator = Validator()
(n,) = validator.integers(1, 1, 100_000, "n")
validator.integers(n, -(10**9), 10**9, "the values")
validator.accept()
