"""Exit statuses."""

from harness.model.results import Report

OK, FAILED, BAD_USAGE, JUDGE_ERROR, INTERRUPTED = 0, 1, 2, 3, 130


def of_report(report: Report) -> int:
    if report.interrupted:
        return INTERRUPTED
    if any(trial.judge_error for trial in report.trials):
        return JUDGE_ERROR
    return OK if all(trial.passed for trial in report.trials) else FAILED
