#!/usr/bin/env python3
"""Grades a group of a legacy Kattis package: `grader min|sum|product WEIGHT < results`.

The score is the least, the sum or the product of the members' scores, times the weight.
A group that scores anything is accepted, since the format drops the score of one that
is not. Any other gets the verdict of its first failure.
"""

import math
import sys
from collections.abc import Callable

COMBINE: dict[str, Callable[[list[float]], float]] = {
    "min": min,
    "sum": math.fsum,
    "product": math.prod,
}


def main() -> None:
    """Reads a verdict and a score for each member, and prints those of the group."""
    mode, weight = sys.argv[1:]
    words = sys.stdin.read().split()
    verdicts = words[::2]
    scores = [float(word) for word in words[1::2]]

    score = COMBINE[mode](scores) * float(weight)
    failures = [verdict for verdict in verdicts if verdict != "AC"]
    if failures and score == 0:
        print(failures[0], f"{score:.9f}")
    else:
        print("AC", f"{score:.9f}")


if __name__ == "__main__":
    main()
