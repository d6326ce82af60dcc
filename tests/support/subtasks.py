"""A scored workspace in which the solution decides what each case earns."""

from tests.support import workspace

# The input is one number. An output of `x` is rejected, and any other is the share that it earns.
CHECKER = """
from harness.kit import Jury
jury = Jury()
said = jury.output.token()
if said not in ("0", "0.25", "0.5", "0.85", "1"):
    jury.reject("not a share")
jury.accept(f"earns {said}", score=float(said))
"""
VALIDATOR = """
from harness.kit import Validator
validator = Validator()
low, high = map(int, validator.args or (1, 1000))
validator.integers(1, low, high, "n")
validator.accept()
"""
NESTED = """
groups:
  - name: small
    points: 20
    validator_args: 1 9
    cases: [{name: one, input: 1}, {name: two, input: 2}]
  - name: medium
    points: 30
    include: small
    validator_args: 1 99
    cases: [{name: ten, input: 10}]
  - name: large
    points: 50
    include: [medium]
    scoring: min
    cases: [{name: hundred, input: 100}]
"""


def earning(shares):
    """A solution that earns these shares on these inputs, and all the points on the rest."""
    return f"print({shares!r}.get(int(input()), 1))\n"


def scored(tests=NESTED, **contestants):
    files = {f"contestant__p__{name}_py": text for name, text in contestants.items()}
    return workspace(
        "checker: c.py, validator: v.py", tests, c_py=CHECKER, v_py=VALIDATOR, **files
    )
