"""What the problem setter's tools print."""

from collections.abc import Sequence

from harness.authoring.findings import Audit
from harness.authoring.verify import TIMEOUTS_AWAITED
from harness.model.results import Standings, Trial
from harness.model.verdict import Verdict
from harness.reports.console import Console, verdict_span
from harness.reports.terminal import explain_case, explain_message, heading
from harness.text import plural

_STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "judge error": "magenta"}
_LISTED = 6


def defeated(console: Console, standings: Standings) -> None:
    beaten = [trial for trial in standings.trials if trial.verdict is not Verdict.AC]
    console.line(f"It defeats {len(beaten)} of {plural(len(standings.trials), 'contestant')}", ":" if beaten else ".")
    for trial in beaten:
        _verdict_line(console, trial)
        if trial.judge_error or trial.submission.name.startswith("accepted/"):
            console.paragraph(f"This should not happen: {trial.message}", " " * 7, "yellow")
    for name, reason in standings.skipped:
        console.paragraph(f"skipped {name}: {reason}", "  ", "yellow")


def refusal(console: Console, objections: Sequence[Trial]) -> None:
    """Explains the worst of the trials that keep a case out, and lists them all."""
    worst = max(objections, key=lambda trial: trial.judge_error)
    if failure := worst.first_failure:
        explain_case(console, worst.submission.name, *failure)
    else:
        explain_message(console, worst.submission.name, worst.verdict, worst.message)
    console.line()
    for trial in objections if len(objections) > 1 else ():
        _verdict_line(console, trial)
    not_added(console, "the jury fails on it" if worst.judge_error else "an accepted solution fails it")


def not_added(console: Console, reason: str) -> None:
    console.paragraph(f"The case was not added, because {reason}.", style="red")
    console.paragraph("Nothing was written; --force adds it anyway.")


def _verdict_line(console: Console, trial: Trial) -> None:
    console.line("  ", verdict_span(trial.verdict), " " * (5 - len(trial.verdict)), trial.submission.name)


def audit(console: Console, result: Audit, verbose: bool) -> None:
    console.line()
    heading(console, result.problem)
    for level, text, details in result.findings:
        console.line("  ", (level, _STYLES[level]), " " * max(1, 9 - len(level)), text)
        for detail in details if verbose else details[:_LISTED]:
            console.paragraph(detail, " " * 13)
        if not verbose and len(details) > _LISTED:
            console.line(" " * 13, f"and {len(details) - _LISTED} more; --verbose lists them")
    if result.catches:
        console.line()
        console.line(
            "  ", (f"Which cases catch which contestant (timeouts are counted up to {TIMEOUTS_AWAITED}):", "bold")
        )
    for name, cases in result.catches:
        shown = cases if verbose else cases[:_LISTED]
        console.line("  ", name, (f"  ({len(cases)})", "dim"))
        console.paragraph(", ".join([*shown, *["..."] * (len(shown) < len(cases))]) or "none", "    ", "dim")
