"""What a solution's standard error says of why it failed."""

from harness.model.facts import Run, Stop
from harness.model.programs import Program
from harness.model.results import Ruling
from harness.model.verdict import Verdict

_SLOWED = "the checks of --debug slow a program down, so time it without them"


def diagnose(ruling: Ruling, run: Run, program: Program) -> tuple[Ruling, str]:
    """The ruling, led by the cause where that is known; and a warning of what did not decide it."""
    if run.stop is Stop.CPU and program.debug and ruling.verdict is Verdict.TLE:
        ruling = ruling._replace(message=f"{ruling.message}; {_SLOWED}")
    if not run.stderr or (ruling.verdict is Verdict.AC and b": runtime error: " not in run.stderr):
        return ruling, ""
    from harness.rules import crashes

    undefined, crash = crashes.undefined_behaviour(run, program), crashes.crash(run, program)
    if ruling.verdict in (Verdict.AC, Verdict.JE, Verdict.MLE):
        return ruling, undefined
    if crash and ruling.verdict is Verdict.RE:
        return _led_by(crash, ruling, crashes.module_hint(run, program)), undefined
    # Under any other verdict, a crash may only be the result of the interactor's hanging up.
    return _led_by(undefined, ruling) if undefined else ruling, crash


def _led_by(cause: str, ruling: Ruling, hint: str = "") -> Ruling:
    return ruling._replace(message=f"{cause}; {ruling.message}" + f"\n{hint}" * bool(hint))
