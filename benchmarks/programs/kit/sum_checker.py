"""Accepts a count, and so many numbers whose sum is the answer."""

from harness.kit import Jury

jury = Jury()
count = jury.input.integer(1, 10**6)
jury.output.integer(count, count, "the count")
total = sum(jury.output.integers(count, 0, 10**9))
if total != jury.answer.integer(0, 10**15):
    jury.reject("that is another sum")
jury.accept()
