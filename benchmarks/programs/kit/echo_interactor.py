"""Sends numbers, and expects each one back."""

from harness.kit import Jury

jury = Jury()
for left in range(jury.input.integer(1, 10**6), 0, -1):
    jury.send(left)
    if jury.output.integer(1, 10**6) != left:
        jury.reject("that is another number")
jury.send(0)
jury.accept()
