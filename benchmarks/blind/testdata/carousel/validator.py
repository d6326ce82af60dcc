from harness.kit import Validator

validator = Validator()
n, wanted = validator.integers(2, 0, 10**9, "n and x")
if not 1 <= n <= 1000:
    validator.reject("n is not from 1 to 1000")
tags = validator.integers(n, 0, 10**9, "the tags")
start = tags.index(min(tags))
if tags[start:] + tags[:start] != sorted(set(tags)):
    validator.reject("the tags are not a rotation of an increasing sequence")
validator.accept()
