"""Validates a count, and so many lines of two integers."""

from harness.kit import Validator

validator = Validator()
count = validator.integer(1, 500_000, "the count")
validator.rows(count, a=(1, 10**9), b=(1, 10**9))
validator.accept()
