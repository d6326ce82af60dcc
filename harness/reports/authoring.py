"""What the problem setter's tools print."""

from collections.abc import Sequence

from harness.authoring.add import objects
from harness.authoring.novelty import ResultChange
from harness.authoring.verify.audit import TIMEOUTS_AWAITED
from harness.authoring.verify.findings import Audit
from harness.model.results import ProblemResults, SubmissionResult
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.console import Console, verdict_span
from harness.reports.terminal import explain_case, explain_message, heading
from harness.text import plural

_STYLES = {
    "ok": "green",
    "warning": "yellow",
    "failed": "red",
    "judge error": "magenta",
}
_LISTED = 6


def defeated(console: Console, problem_results: ProblemResults) -> None:
    beaten = [
        t
        for t in problem_results.submission_results
        if t.verdict is not Verdict.AC or t.costliest_partial
    ]
    console.line(
        f"It defeats {len(beaten)} of {plural(len(problem_results.submission_results), 'contestant')}",
        ":" if beaten else ".",
    )
    for submission_result in beaten:
        _verdict_line(console, submission_result)
        if objects(submission_result):
            console.paragraph(
                f"This should not happen: {submission_result.message or submission_result.unexpected}",
                " " * 7,
                "yellow",
            )
    for name, reason in problem_results.skipped:
        console.paragraph(f"skipped {name}: {reason}", "  ", "yellow")


def novelty(console: Console, changes: Sequence[ResultChange]) -> None:
    if catches := [change for change in changes if change.is_catch]:
        console.paragraph("What it catches that no other case does:", style="green")
    else:
        console.paragraph("It catches nothing new.", style="yellow")
    for before, after, _ in catches:
        old, new = (
            wording.score_text(submission_result.score, None)
            for submission_result in (before, after)
        )
        was = (
            "passed every other case"
            if before.verdict is Verdict.AC and not before.partial
            else ""
        )
        falls = (
            f"falls from {old} points to {new}"
            if (after.score or 0) < (before.score or 0)
            else ""
        )
        console.paragraph(
            f"{after.submission.name} {', and '.join(filter(None, (was, falls))) or 'fails'}",
            "  ",
        )
    for change in changes:
        if change.breaks_expectation:
            name, how = change.after.submission.name, change.after.unexpected
            console.paragraph(
                f"With it, {name} misses its expectation: {how}", style="yellow"
            )


def refusal(console: Console, objections: Sequence[SubmissionResult]) -> None:
    """Explains the worst of the trials that keep a case out, and lists them all."""
    worst = max(objections, key=lambda submission_result: submission_result.judge_error)
    if failure := worst.first_failure or worst.costliest_partial:
        explain_case(console, worst.submission.name, *failure)
    else:
        explain_message(console, worst.submission.name, worst.verdict, worst.message)
    console.line()
    for submission_result in objections if len(objections) > 1 else ():
        _verdict_line(console, submission_result)
    fault = "loses points on" if worst.verdict is Verdict.AC else "fails"
    not_added(
        console,
        "the jury fails on it"
        if worst.judge_error
        else f"an accepted solution {fault} it",
    )


def not_added(console: Console, reason: str) -> None:
    console.paragraph(f"The case was not added, because {reason}.", style="red")
    console.paragraph("Nothing was written; --force adds it anyway.")


def _verdict_line(console: Console, submission_result: SubmissionResult) -> None:
    loss = (
        submission_result.costliest_partial
        if submission_result.verdict is Verdict.AC
        else None
    )
    got = wording.percent(loss[1].share) if loss else submission_result.verdict
    console.line(
        "  ",
        verdict_span(got),
        " " * max(1, 5 - len(got)),
        submission_result.submission.name,
    )


def audit(console: Console, result: Audit, verbose: bool) -> None:
    console.line()
    heading(console, result.problem)
    for level, text, details in result.findings:
        console.line("  ", (level, _STYLES[level]), " " * max(1, 9 - len(level)), text)
        for detail in details if verbose else details[:_LISTED]:
            console.paragraph(detail, " " * 13)
        if not verbose and len(details) > _LISTED:
            console.line(
                " " * 13, f"and {len(details) - _LISTED} more; --verbose lists them"
            )
    if result.catches:
        console.line()
        console.line(
            "  ",
            (
                f"Which cases catch which contestant (timeouts are counted up to {TIMEOUTS_AWAITED}):",
                "bold",
            ),
        )
    for name, cases in result.catches:
        shown = cases if verbose else cases[:_LISTED]
        console.line("  ", name, (f"  ({len(cases)})", "dim"))
        console.paragraph(
            ", ".join([*shown, *["..."] * (len(shown) < len(cases))]) or "none",
            "    ",
            "dim",
        )
