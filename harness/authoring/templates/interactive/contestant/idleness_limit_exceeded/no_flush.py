# Never flushes its guesses.
import sys

for guess in range(1, int(sys.stdin.readline()) + 1):
    print(guess)
    if sys.stdin.readline() == "correct\n":
        break
