"""The exit statuses of every command."""

from harness.model.results import Report
from harness.model.verdict import Verdict

OK = 0
FAILED = 1
BAD_USAGE = 2
JUDGE_ERROR = 3
INTERRUPTED = 130


def of_report(report: Report) -> int:
    """Returns the exit status of a `run`, `check` or `test`."""
    if report.interrupted:
        return INTERRUPTED
    if any(result.judge_error for result in report.submission_results):
        return JUDGE_ERROR
    if all(result.passed for result in report.submission_results):
        return OK
    return FAILED


def of_verdict(verdict: Verdict) -> int:
    """Returns the exit status of a command that judges one case."""
    if verdict is Verdict.AC:
        return OK
    if verdict is Verdict.JE:
        return JUDGE_ERROR
    return FAILED
