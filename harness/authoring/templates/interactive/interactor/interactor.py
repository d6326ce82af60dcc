"""Settles on the number as late as it can, so that a lucky guess never passes."""

from functools import partial

from harness.kit import Jury, constants

GUESSES = 10


def reply_to(guess: int, number: int) -> str:
    if number == guess:
        return "correct"
    return "higher" if number > guess else "lower"


jury = Jury()
n = jury.input.integer(1, constants.max_n)
secret = jury.secret(range(1, n + 1))
jury.send(n)
for _ in range(GUESSES):
    guess = jury.output.integer(1, n, "a guess")
    reply = secret.reveal(partial(reply_to, guess), avoid="correct")
    jury.send(reply)
    if reply == "correct":
        jury.accept()
jury.reject(f"{GUESSES} guesses did not find the number")
