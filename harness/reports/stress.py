"""What `judge stress` prints of the inputs that it finds."""

import math

from harness import files
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports.console import Console
from harness.reports.explanation import explain_case
from harness.rules.failure_rate import failure_rate, interval
from harness.search.attempts import Attempt
from harness.search.maker import inline
from harness.search.measures import Metric
from harness.search.stress import StressResult
from harness.search.worst import MeasuredInput, WorstCaseSearch
from harness.text import plural

_UNNAMED_CASE = CaseRef(name="", group="", case="")
_INPUT_BYTES_SHOWN = 4096


def explain_attempt(console: Console, solution: str, attempt: Attempt) -> None:
    """Prints an input, and what the solution does on it."""
    explain_case(console, solution, _UNNAMED_CASE, attempt.result)
    if attempt.result.verdict is Verdict.AC:
        console.paragraph(f"It earns {attempt.outcome}.", "  ", "yellow")
    if attempt.result.evidence is None:
        console.block("Input", _start_of_input(attempt), max_lines=24)


def print_no_failure(console: Console, solution: str, result: StressResult) -> None:
    """Sums up a search in which no input failed."""
    inputs = plural(result.distinct, "input")
    unchecked = result.first_unchecked
    if unchecked is None:
        text = f"No failure found: {solution} passed {inputs}"
        if result.passed > result.distinct:
            text += f", each counted once in {result.passed} calls"
        console.paragraph(f"{text}.", style="green")
        return
    console.paragraph(f"This call's input only ran: {unchecked.source}")
    explain_case(console, solution, _UNNAMED_CASE, unchecked.result)
    console.line()
    console.paragraph(
        f"No verdict: on {result.unchecked} of {inputs}, "
        f"{solution} only ran, and may be wrong.",
        style="yellow",
    )


def print_shrinking(
    console: Console, before: Attempt, after: Attempt, out_of_time: bool
) -> None:
    """Says how much smaller a failing input has become."""
    text = (
        f"Shrunk from {_line_count(before)} ({len(before.data)} bytes) "
        f"to {_line_count(after)} ({len(after.data)})"
    )
    if out_of_time:
        text += "; time ran out, and --shrink-seconds gives more"
    console.paragraph(f"{text}.")


def print_flakiness(console: Console, failures: int, runs: int) -> None:
    """Warns that a failure did not come on every run."""
    console.paragraph(
        f"The failure is flaky: it came again in {failures} of {runs} runs "
        f"(95% confidence interval {interval(failure_rate(failures, runs))}).",
        style="yellow",
    )


def print_jury_fault(console: Console, attempt: Attempt) -> None:
    """Shows an input on which the jury failed while another was being shrunk."""
    console.paragraph(
        f"On the way, the jury failed on a valid input: {attempt.result.message}",
        style="magenta",
    )
    console.block("That input", _start_of_input(attempt))


def print_search_start(
    console: Console, metric: Metric, seconds: float, seed: int
) -> None:
    """Announces a search for the worst input."""
    repeats = "starts the same climb" if metric.noisy else "repeats this climb"
    console.paragraph(f"Climbing for up to {seconds:g} s; --seed {seed} {repeats}.")


def print_worst(
    console: Console,
    solution: str,
    search: WorstCaseSearch,
    metric: Metric,
    worst: MeasuredInput,
) -> None:
    """Prints the worst input, and how it compares with the problem's own cases."""
    _print_worst_existing_case(console, search, metric)
    _print_worst_new_input(console, search, metric, worst)
    attempt = worst.attempt
    if _has_no_reading(worst):
        explain_attempt(console, solution, attempt)
        return
    console.block("Input", _start_of_input(attempt))
    if not attempt.passed and metric.name != "score":
        console.paragraph(f"On it, {solution} earns {attempt.outcome}.", style="yellow")


def describe_worst(solution: str, metric: Metric, worst: MeasuredInput) -> str:
    """Returns what happens on the worst input, as a clause for the case's `why`."""
    if _has_no_reading(worst):
        return f"{solution} gave {worst.attempt.outcome}"
    reading = metric.text(worst.reading)
    if metric.program:
        return f"{metric.name} prints {reading}"
    return f"{solution} gave {reading}"


def rejection_text(search: WorstCaseSearch) -> str:
    """Returns a clause on why an input could not be used, or "" if all could."""
    if not search.refusal:
        return ""
    return f"; for '{search.refusal.source}': {search.refusal.result.message}"


def _print_worst_existing_case(
    console: Console, search: WorstCaseSearch, metric: Metric
) -> None:
    worst = search.worst_case
    if not worst or worst.attempt.result.verdict is not Verdict.AC:
        return
    among = f"the {plural(search.cases, 'case')}"
    if search.cases_tried != search.cases:
        among = f"{search.cases_tried} of {among}"
    reading = _reading_text(metric, worst)
    console.paragraph(f"Worst of {among}: {reading}, on {worst.case}.")


def _print_worst_new_input(
    console: Console, search: WorstCaseSearch, metric: Metric, worst: MeasuredInput
) -> None:
    inputs = plural(search.tried, "new input")
    reading = _reading_text(metric, worst)
    if worst.case and worst.attempt.result.verdict is not Verdict.AC:
        text = f"It fails a case of the problem, {worst.case}, with {reading}."
    elif worst is not search.worst_case:
        text = f"Worst of {inputs}: {reading}, on {_origin_text(worst)}"
    elif not search.tried:
        text = f"No new input was measured{rejection_text(search)}."
        console.paragraph(text, style="yellow")
        return
    elif metric.noisy:
        text = f"None of {inputs} is worse by more than the noise."
    else:
        text = f"None of {inputs} is worse."
    console.paragraph(text, style="bold")


def _has_no_reading(measured: MeasuredInput) -> bool:
    """Whether the solution failed on the input, which is worse than any reading."""
    return measured.reading == math.inf


def _reading_text(metric: Metric, measured: MeasuredInput) -> str:
    if _has_no_reading(measured):
        return measured.attempt.outcome
    text = metric.text(measured.reading)
    readings = measured.readings
    if len(readings) < 2:
        return text
    least = metric.text(readings[0]).split()[0]  # without its unit
    most = metric.text(readings[-1])
    return f"{text} ({least} to {most} in {len(readings)} runs)"


def _origin_text(measured: MeasuredInput) -> str:
    if measured.case:
        return f"case {measured.case}"
    if measured.origin:
        return str(measured.origin)
    size = len(measured.attempt.data)
    if size < files.MB:
        return f"an edited input of {plural(size, 'byte')}"
    return f"an edited input of {size / files.MB:.1f} MB"


def _line_count(attempt: Attempt) -> str:
    return plural(attempt.data.count(b"\n"), "line")


def _start_of_input(attempt: Attempt) -> str:
    return inline(attempt.data[:_INPUT_BYTES_SHOWN]).text
