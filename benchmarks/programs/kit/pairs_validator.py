"""Validates a count, and so many lines of two integers."""

from harness.kit import Validator

validator = Validator()
(count,) = validator.integers(1, 1, 500_000, "the count")
for _ in range(count):
    validator.integers(2, 1, 10**9, "a pair")
validator.accept()
