"""What `judge add` and `judge verify` print."""

from collections.abc import Sequence

from harness.authoring.add import blocks_new_case
from harness.authoring.novelty import ResultChange
from harness.authoring.verify.findings import MAX_TIMEOUTS, Audit
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.verdict import Verdict
from harness.reports import terminal, wording
from harness.reports.console import Console, verdict_span
from harness.reports.explanation import explain_case, explain_verdict
from harness.text import plural

_LEVEL_STYLES = {
    "ok": "green",
    "note": "cyan",
    "warning": "yellow",
    "failed": "red",
    "judge error": "magenta",
}
_MAX_LISTED = 6  # without --verbose
_DETAIL_INDENT = " " * 13


def print_defeated(console: Console, results: ProblemResults) -> None:
    """Lists the contestants that fail a new case, or lose points on it."""
    defeated = [
        result
        for result in results.submission_results
        if result.verdict is not Verdict.AC or result.costliest_partial
    ]
    contestants = plural(len(results.submission_results), "contestant")
    punctuation = ":" if defeated else "."
    console.line(f"It defeats {len(defeated)} of {contestants}{punctuation}")
    for result in defeated:
        _print_verdict(console, result)
        if blocks_new_case(result):
            reason = result.message or result.unexpected
            console.paragraph(f"This should not happen: {reason}", " " * 7, "yellow")
    terminal.print_skipped(console, results)


def print_novelty(console: Console, changes: Sequence[ResultChange]) -> None:
    """Says what a new case catches that the other cases do not."""
    catches = [change for change in changes if change.is_catch]
    if catches:
        console.paragraph("What it catches that no other case does:", style="green")
    else:
        console.paragraph("It catches nothing new.", style="yellow")
    for change in catches:
        console.paragraph(_describe_catch(change.before, change.after), "  ")

    for change in changes:
        if change.breaks_expectation:
            result = change.after
            console.paragraph(
                f"With it, {result.submission.name} misses its expectation: "
                f"{result.unexpected}",
                style="yellow",
            )


def _describe_catch(before: SubmissionResult, after: SubmissionResult) -> str:
    clauses = []
    if before.verdict is Verdict.AC and not before.partial:
        clauses.append("passed every other case")
    if (after.score or 0) < (before.score or 0):
        old_score = wording.score_text(before.score, None)
        new_score = wording.score_text(after.score, None)
        clauses.append(f"falls from {old_score} points to {new_score}")
    return f"{after.submission.name} {', and '.join(clauses) or 'fails'}"


def print_objections(console: Console, objections: Sequence[SubmissionResult]) -> None:
    """Explains the worst of the results that keep a case out, and lists them all."""
    worst = max(objections, key=lambda result: result.judge_error)
    name = worst.submission.name
    failure = worst.first_failure or worst.costliest_partial
    if failure:
        explain_case(console, name, *failure)
    else:
        explain_verdict(console, name, worst.verdict, worst.message)
    console.line()
    if len(objections) > 1:
        for result in objections:
            _print_verdict(console, result)

    if worst.judge_error:
        print_not_added(console, "the jury fails on it")
    elif worst.verdict is Verdict.AC:
        print_not_added(console, "an accepted solution loses points on it")
    else:
        print_not_added(console, "an accepted solution fails it")


def print_not_added(console: Console, reason: str) -> None:
    """Says why a case was refused."""
    console.paragraph(f"The case was not added, because {reason}.", style="red")
    console.paragraph("Nothing was written; --force adds it anyway.")


def _print_verdict(console: Console, result: SubmissionResult) -> None:
    verdict: str = result.verdict
    if result.verdict is Verdict.AC and result.costliest_partial:
        _, case_result = result.costliest_partial
        verdict = wording.percent(case_result.share)
    console.line(
        "  ", verdict_span(verdict), _padding(verdict, 5), result.submission.name
    )


def print_audit(console: Console, audit: Audit, verbose: bool) -> None:
    """Prints what `judge verify` found in one problem."""
    limit = None if verbose else _MAX_LISTED
    console.line()
    terminal.print_heading(console, audit.problem)
    for level, text, details, _ in audit.findings:
        console.line("  ", (level, _LEVEL_STYLES[level]), _padding(level, 9), text)
        listed = details[:limit]
        for detail in listed:
            console.paragraph(detail, _DETAIL_INDENT)
        unlisted = len(details) - len(listed)
        if unlisted:
            console.line(_DETAIL_INDENT, f"and {unlisted} more; --verbose lists them")
    if audit.catches:
        _print_catches(console, audit, limit)


def _print_catches(console: Console, audit: Audit, limit: int | None) -> None:
    title = (
        "Which cases catch which contestant "
        f"(timeouts are counted up to {MAX_TIMEOUTS}):"
    )
    console.line()
    console.line("  ", (title, "bold"))
    for contestant, cases in audit.catches:
        listed = list(cases[:limit])
        if len(listed) < len(cases):
            listed.append("...")
        console.line("  ", contestant, (f"  ({len(cases)})", "dim"))
        console.paragraph(", ".join(listed) or "none", "    ", "dim")


def _padding(text: str, width: int) -> str:
    return " " * max(1, width - len(text))
