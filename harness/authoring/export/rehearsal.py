"""Tries a written package whose solutions get their standard streams in place of two FIFOs.

That works only if the stub prints nothing itself, and uses the FIFOs in the usual order. Only a run can show either.
"""

import os

from harness.authoring.export.entries import Inexpressible, safe
from harness.authoring.export.survey import Survey
from harness.formats.packages import load_package
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.trials import judge
from harness.model.problem import Submission
from harness.model.protocol import Managed
from harness.model.verdict import Verdict

_CAUSE = "its solutions talk over FIFOs, for which a package has only their standard streams"
_JURY_PATIENCE_S = 3  # beyond the solution's own; a manager that opens a FIFO the wrong way round waits for ever


def require_same_results(session: Session, surveyed: Survey, folder: str) -> None:
    protocol = surveyed.problem.protocol
    if not isinstance(protocol, Managed) or protocol.standard_streams:
        return
    package = load_package(folder, session.store)
    passed = {_stem(trial.submission) for trial in surveyed.trials if trial.verdict is Verdict.AC}
    # Every one is tried, since each language has its own stub.
    tried = [each for each in package.submissions if each.name.startswith("accepted/") and _stem(each) in passed]
    limits = package.limits._replace(jury_time_s=package.limits.wall_s + _JURY_PATIENCE_S)
    package = package._replace(limits=limits)
    trials = judge(session, package, package.tests, tried, StopRule(fail_fast=True)).trials
    if session.interrupted:
        raise KeyboardInterrupt
    if not trials:
        raise Inexpressible(f"{_CAUSE}, and it has no accepted solution to show that those will do")
    for trial in trials:
        if trial.verdict is not Verdict.AC:
            said = trial.message.partition("\n")[0]
            raise Inexpressible(f"{_CAUSE}, and with those {trial.submission.name} gets {trial.verdict} ({said})")


def _stem(submission: Submission) -> str:
    """What its name in the package has in common with its own."""
    return os.path.splitext(safe(os.path.basename(submission.source.path)))[0]
