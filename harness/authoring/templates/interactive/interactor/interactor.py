"""Keeps no secret: each reply leaves as many numbers possible as it can."""

from harness.kit import Jury

GUESSES = 10

jury = Jury()
n = jury.input.integer(1, 1000)
low = 1
high = n
jury.send(n)
for _ in range(GUESSES):
    guess = jury.output.integer(1, n, "a guess")
    if low == high == guess:
        jury.send("correct")
        jury.accept()
    if guess - low > high - guess:
        high = min(high, guess - 1)
        jury.send("lower")
    else:
        low = max(low, guess + 1)
        jury.send("higher")
jury.reject(f"{GUESSES} guesses did not find the number, which could still be {low}")
