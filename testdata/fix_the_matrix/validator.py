"""A case is valid exactly when the interactor can read it, so this uses the interactor's own parser.

A group's arguments name the lines that it allows: strategies, and `exact` for exact actions. With none, all are.
"""

import os
import sys

from harness.kit import Validator

sys.path.append(
    os.path.join(os.path.dirname(__file__), "..", "..", "interactor", "fix_the_matrix")
)
from script import BadLine, parse
from strategies import STRATEGIES

validator = Validator()
if unknown := set(validator.args) - {"exact", *STRATEGIES}:
    raise ValueError(f"unknown arguments: {' '.join(sorted(unknown))}")
lines = []
while not validator.at_end():
    lines.append(validator.line())
try:
    parse(lines)
except BadLine as error:
    validator.number = error.number
    validator.reject(error.reason)
for number, line in enumerate(lines if validator.args else (), 1):
    word = (line.partition("#")[0].split() or ["seed"])[0]
    if (
        word != "seed"
        and (word if word in STRATEGIES else "exact") not in validator.args
    ):
        validator.number = number
        validator.reject(
            f"this group has no '{word}' lines, only: {', '.join(validator.args)}"
        )
validator.accept()
