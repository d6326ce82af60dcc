"""What a solution's standard error says of why it failed."""

from harness.model.facts import Run
from harness.model.programs import Program
from harness.model.results import Ruling


def diagnose(ruling: Ruling, run: Run, program: Program) -> tuple[Ruling, str]:
    """The ruling, led by the cause where that is known; and a warning of what did not decide it."""
    return ruling, ""
