"""A case is valid if the interactor can read it, so this uses the interactor's parser.

A group's arguments name the lines that it allows: strategies, and `exact` for exact
actions. With none, all are allowed.
"""

import os
import sys

from harness.kit import Validator

# The judge compiles imports ahead, and knows them by their real paths.
sys.path.append(
    os.path.realpath(
        os.path.join(os.path.dirname(__file__), "../../interactor/fix_the_matrix")
    )
)
from script import BadLine, parse
from strategies import STRATEGIES

validator = Validator()
unknown = set(validator.args) - {"exact", *STRATEGIES}
if unknown:
    raise ValueError(f"unknown arguments: {' '.join(sorted(unknown))}")
lines = [""] * validator.number  # those that pin a part of the sweep
while not validator.at_end():
    lines.append(validator.line())
try:
    parse(lines)
except BadLine as error:
    validator.number = error.number
    validator.reject(error.reason)
if not validator.args:
    validator.accept()

for number, line in enumerate(lines, 1):
    words = line.partition("#")[0].split()
    if not words or words[0] == "seed":
        continue
    line_type = words[0] if words[0] in STRATEGIES else "exact"
    if line_type not in validator.args:
        validator.number = number
        validator.reject(
            f"this group has no '{words[0]}' lines, only: {', '.join(validator.args)}"
        )
validator.accept()
