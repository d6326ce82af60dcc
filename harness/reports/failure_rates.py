"""What every report says of repeated runs: the failure rates, and their worth."""

from harness.judging.clock_seeds import is_seeded_by_the_second
from harness.model.results import CaseResult, ProblemResults, SubmissionResult
from harness.reports.console import Console
from harness.rules.failure_rate import (
    describe,
    interval,
    percent,
    rate_of_case,
    rate_of_submission,
    rates_by_case,
)

_MAX_CASES_NAMED = 3
_MAX_CASES_LISTED = 10


def case_note(result: CaseResult) -> str:
    """Says how a case fared over its runs, or "" if it has no rate."""
    rate = rate_of_case(result)
    if rate is None:
        return ""
    note = f"It {describe(rate)}."
    if result.scores_differ and not rate.failures:
        note += " Its score varied, and the worst counts."
    return note


def submission_note(result: SubmissionResult) -> str:
    """Says how a solution fared over all its runs, or "" if it has no rate."""
    rate = rate_of_submission(result)
    if rate is None:
        return ""
    sentences = [f"{result.submission.name} {describe(rate)}."]
    case_rates = rates_by_case(result)
    if not rate.failures and len(case_rates) > 1:
        high = max(case_rate.high for _, case_rate in case_rates)
        sentences.append(f"For any one case, the interval reaches {percent(high)}.")
    if any(case_result.unchecked for _, case_result in result.cases):
        sentences.append("An output that was not checked counts as no failure.")

    varied = [
        case.name
        for case, case_result in result.distinct_cases
        if case_result.scores_differ
    ]
    if varied:
        sentences.append(f"Its score varied on {_some(varied)}, and the worst counts.")
    if is_seeded_by_the_second(result.submission):
        sentences.append(
            "It seems to be seeded from the time in seconds, so the runs of one second "
            "are alike, and the true interval is wider."
        )
    return " ".join(sentences)


def print_rates(console: Console, results: ProblemResults) -> None:
    """Prints each solution's rate, and the cases that it failed only in some runs."""
    console.line()
    for result in results.submission_results:
        note = submission_note(result)
        if note:
            console.paragraph(note, "  ")
            _print_flaky_cases(console, result)


def _print_flaky_cases(console: Console, result: SubmissionResult) -> None:
    flaky = [(case, rate) for case, rate in rates_by_case(result) if 0 < rate.rate < 1]
    if not flaky or len(result.distinct_cases) == 1:
        return
    flaky.sort(key=lambda pair: pair[1].rate, reverse=True)
    rows = [
        (
            case.name,
            f"{rate.failures} of {rate.runs}",
            percent(rate.rate),
            interval(rate),
        )
        for case, rate in flaky[:_MAX_CASES_LISTED]
    ]
    console.table(("Flaky case", "Failed", "Rate", "95% interval"), rows, right=(1, 2))
    if len(flaky) > len(rows):
        unlisted = f"and {len(flaky) - len(rows)} more; --json lists every case"
        console.paragraph(unlisted, "  ", "dim")


def _some(names: list[str]) -> str:
    text = ", ".join(names[:_MAX_CASES_NAMED])
    if len(names) > _MAX_CASES_NAMED:
        text += f" and {len(names) - _MAX_CASES_NAMED} more"
    return text
