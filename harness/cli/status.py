"""Exit statuses."""

from harness.model.results import Report

OK, FAILED, BAD_USAGE, JUDGE_ERROR, INTERRUPTED = 0, 1, 2, 3, 130


def of_report(report: Report) -> int:
    if report.interrupted:
        return INTERRUPTED
    if any(
        submission_result.judge_error for submission_result in report.submission_results
    ):
        return JUDGE_ERROR
    return (
        OK
        if all(
            submission_result.passed for submission_result in report.submission_results
        )
        else FAILED
    )
