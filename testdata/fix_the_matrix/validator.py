"""A case is valid exactly when the interactor can read it, so this uses the interactor's own parser."""

import os
import sys

from harness.kit import Validator

sys.path.append(os.path.join(os.path.dirname(__file__), "..", "..", "interactor", "fix_the_matrix"))
from script import BadLine, parse

validator = Validator()
lines = []
while not validator.at_end():
    lines.append(validator.line())
try:
    parse(lines)
except BadLine as error:
    validator.number = error.number
    validator.reject(error.reason)
validator.accept()
