"""Answers comparisons with a number that it chooses as late as it can."""

from harness.kit import Jury

jury = Jury()
n = jury.input.integer(1, 10**6)
secret = jury.secret(range(1, n + 1))
jury.send(n)
while jury.output.token("? or !", "[?!]") == "?":
    limit = jury.output.integer(1, n)
    jury.send(secret.reveal(lambda number: number <= limit))  # noqa: B023
guess = jury.output.integer(1, n)
secret.require(lambda number: number == guess, "that is not the number")
jury.accept()
