"""The terminal's report of a run: the scoreboard, each solution, and the summary."""

from collections import Counter
from collections.abc import Callable

from harness.model.problem import FolderOrigin, Problem
from harness.model.results import (
    CaseResult,
    ProblemResults,
    Protections,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import failure_rates, wording
from harness.reports.console import WIDTH, Console, Span, verdict_span
from harness.reports.explanation import explain_case, explain_verdict
from harness.reports.groups import group_rows, subtasks
from harness.text import clip, plural

_MAX_SAMPLES_LISTED = 20  # without --verbose
_MAX_PARTIAL_CASES = 10
_MAX_WARNINGS = 5
_MAX_WORKERS_NAMED = 6
_SHORT_EXPECTATIONS = {
    "partially_accepted": "part",
    "anything": "any",
    "rejected": "fail",
    "brute_force": "slow",
}
_EXPECTATION_MARKS: dict[bool | None, Span] = {
    True: ("ok", "green"),
    False: ("!!", "red"),
    None: "",
}
_UNSETTLED = "..."


# The scoreboard


def print_scoreboard(console: Console, results: ProblemResults) -> None:
    """Prints a problem's heading, and a table with a row for each solution."""
    console.line()
    print_heading(console, results.problem)
    rows = [_scoreboard_row(results, result) for result in results.submission_results]
    if rows:
        last_title = "Fails on"
        if wording.has_partial_scores(results):
            last_title = wording.WEAKEST_CASE
        header = (
            "Solution",
            "Want",
            "Got",
            "",
            "Score",
            "CPU",
            "Wall",
            "MB",
            last_title,
        )
        # A path is never cut, since any part of it may be the one that names its owner.
        keep_names = wording.goes_by_paths(results)
        console.table(header, rows, right=(4, 5, 6, 7), keep_first=keep_names)
    print_skipped(console, results)
    for note in wording.score_notes(results):
        console.paragraph(note, "  ", "dim")
    for note in wording.dialogue_notes(results):
        console.paragraph(note, "  ")
    if any(map(_is_repeated, results.submission_results)):
        failure_rates.print_rates(console, results)


def _is_repeated(result: SubmissionResult) -> bool:
    return any(case_result.runs for _, case_result in result.cases[:1])


def print_heading(console: Console, problem: Problem) -> None:
    """Prints a problem's title, limits and notes."""
    facts = f"  ({wording.problem_facts(problem)})"
    title = clip(" ".join(problem.title.split()), WIDTH - len(facts))
    console.line((title, "bold"), (facts, "dim"))
    for note in problem.notes:
        console.paragraph(f"note: {note}", "  ", "yellow")


def print_skipped(console: Console, results: ProblemResults) -> None:
    """Prints the solutions that could not be judged here, and why."""
    for name, reason in results.skipped:
        console.paragraph(f"skipped {name}: {reason}", "  ", "yellow")


def _scoreboard_row(results: ProblemResults, result: SubmissionResult) -> list[Span]:
    name = result.submission.name
    expectation = result.submission.expectation
    expected = ""
    if expectation:
        name = name.partition("/")[2]  # the folder only repeats the expectation
        label = expectation.label
        expected = _SHORT_EXPECTATIONS.get(label, clip(label, 8))

    verdict: Span = _UNSETTLED
    if wording.is_settled(result):
        verdict = verdict_span(wording.submission_verdict(result))

    usage = ("", "", "")
    if result.cases:
        usage = _usage_cells(*result.peak)

    weakest = wording.weakest_case(result)
    return [
        name,
        expected,
        verdict,
        _EXPECTATION_MARKS[result.as_expected],
        wording.submission_score(results, result),
        *usage,
        weakest.name if weakest else "",
    ]


def _usage_cells(cpu_s: float, wall_s: float, memory_mb: float) -> tuple[str, str, str]:
    wall = ""
    if wording.wall_differs(cpu_s, wall_s):
        wall = f"{wall_s:.2f}s"
    return f"{cpu_s:.2f}s", wall, wording.memory_text(memory_mb)


# One solution, below the scoreboard


def print_details(
    console: Console,
    results: ProblemResults,
    result: SubmissionResult,
    *,
    verbose: bool,
    show_output: bool,
    after_failure: Callable[[CaseRef, CaseResult], None],
) -> bool:
    """Prints one solution's groups, cases, warnings and failures.

    `after_failure` is called below each failure that decided the verdict. Returns
    whether any evidence was cut short.
    """
    _print_tables(console, results, result, verbose)
    _print_warnings(console, result)

    decisive_cases = set()
    if verbose or not result.passed:
        _explain_submission(console, result)
        failures = filter(None, (result.first_failure, result.jury_failure))
        decisive_cases = {case.name for case, _ in failures}

    # A testing tool's doubts are much the same on every case, so one is explained.
    cases = result.distinct_cases
    unconfirmed = [case.name for case, case_result in cases if case_result.unconfirmed]
    repetitive_cases = set(unconfirmed[1:])

    # The decisive failures come last, where they stay on the screen.
    cases = sorted(cases, key=lambda pair: pair[0].name in decisive_cases)
    anything_cut = False
    for case, case_result in cases:
        is_decisive = case.name in decisive_cases
        needs_a_look = case_result.unchecked and case.name not in repetitive_cases
        if show_output or is_decisive or needs_a_look:
            has_no_answer = case_result.unchecked and not case_result.unconfirmed
            anything_cut |= explain_case(
                console,
                result.submission.name,
                _as_the_user_knows_it(results.problem, case),
                case_result,
                show_output=show_output or has_no_answer,
            )
        if is_decisive:
            after_failure(case, case_result)
    return anything_cut


def _as_the_user_knows_it(problem: Problem, case: CaseRef) -> CaseRef:
    if isinstance(problem.origin, FolderOrigin):
        return case._replace(group="")  # loose samples are in no group of the user's
    return case


def _print_tables(
    console: Console, results: ProblemResults, result: SubmissionResult, verbose: bool
) -> None:
    problem = results.problem
    expectation = result.submission.expectation
    is_alone = len(results.submission_results) == 1

    expects_scores = expectation and (expectation.partial or expectation.requirements)
    if is_alone:
        _print_group_scores(console, problem, result, title="Group")
    elif result.unexpected and expects_scores:
        _print_group_scores(console, problem, result, title=result.submission.name)

    has_few_samples = (
        isinstance(problem.origin, FolderOrigin)
        and len(result.distinct_cases) <= _MAX_SAMPLES_LISTED
    )
    if verbose or (is_alone and has_few_samples):
        _print_every_case(console, result)
    elif is_alone or expectation is None or not result.passed:
        _print_partial_cases(console, result)


def _print_group_scores(
    console: Console, problem: Problem, result: SubmissionResult, title: str
) -> None:
    if len(subtasks(problem.tests.root)) < 2 or not result.cases:
        return
    rows: list[list[Span]] = []
    for group in group_rows(problem, result):
        verdict = verdict_span(group.verdict) if group.verdict else _UNSETTLED
        rows.append([group.name, verdict, group.score, group.passed, group.cause])
    if len(rows) > 1:
        header = (title, "Got", "Score", "Cases passed", "Because it")
        console.line()
        console.table(header, rows, right=(2, 3))


def _print_every_case(console: Console, result: SubmissionResult) -> None:
    rows = [_case_row(case, case_result) for case, case_result in result.distinct_cases]
    if rows:
        name = result.submission.name
        header = (name, "Got", "Score", "CPU", "Wall", "MB", "Message")
        console.line()
        console.table(header, rows, right=(2, 3, 4, 5))


def _case_row(case: CaseRef, result: CaseResult) -> list[Span]:
    message = wording.case_message(result)
    if result.warning and result.verdict is Verdict.AC:
        message = f"warning: {result.warning}"
    return [
        case.name,
        verdict_span(wording.case_verdict(result)),
        wording.case_score(result),
        *_usage_cells(result.cpu_s, result.wall_s, result.memory_mb),
        wording.first_line(message),
    ]


def _print_partial_cases(console: Console, result: SubmissionResult) -> None:
    """Lists the cases that were accepted for less than their points, worst first."""
    partial = [
        (case, case_result)
        for case, case_result in result.distinct_cases
        if case_result.partial
    ]
    if not partial:
        return
    partial.sort(key=lambda pair: pair[1].share)

    rows = []
    for case, case_result in partial[:_MAX_PARTIAL_CASES]:
        earned = wording.percent(case_result.share)
        rows.append([case.name, earned, wording.first_line(case_result.message)])
    console.line()
    console.line(
        (result.submission.name, "bold"),
        f": {plural(len(partial), 'case')} with a partial score",
    )
    console.table(("Case", "Earned", "Message"), rows, right=(1,))
    if len(partial) > len(rows):
        _print_unlisted(console, f"{len(partial) - len(rows)} more")


def _print_warnings(console: Console, result: SubmissionResult) -> None:
    warnings = list(wording.warnings(result).items())
    name = result.submission.name
    for warning, cases in warnings[:_MAX_WARNINGS]:
        console.line()
        console.line((name, "bold"), ": ", ("warning", "yellow"), f" on {cases}")
        console.paragraph(warning, "  ")
    if len(warnings) > _MAX_WARNINGS:
        _print_unlisted(console, plural(len(warnings) - _MAX_WARNINGS, "other warning"))


def _print_unlisted(console: Console, what: str) -> None:
    console.paragraph(f"and {what}; --verbose lists every case", "  ", "dim")


def _explain_submission(console: Console, result: SubmissionResult) -> None:
    """Explains what went wrong outside any case."""
    name = result.submission.name
    if result.unexpected:
        console.line()
        console.paragraph(f"{name}: {result.unexpected}", style="bold")
    judge_error_without_case = result.verdict is Verdict.JE and not result.jury_failure
    if result.verdict is Verdict.CE or judge_error_without_case:
        explain_verdict(console, name, result.verdict, result.message)


# The summary


def print_summary(
    console: Console, report: Report, seconds: float, verbose: bool
) -> None:
    """Prints the last lines of a run."""
    console.line()
    _print_workers(console, report)
    print_protections(console, report.protections, verbose)
    summary = f"{wording.summary(report)} ({seconds:.1f} s)"
    console.paragraph(summary, style=_summary_style(report))


def print_protections(
    console: Console, found: Protections, verbose: bool = False
) -> None:
    """Prints the protections that were in force, if one is missing or if `verbose`."""
    if found.inactive:
        console.paragraph(str(found), style="yellow")
    elif verbose:
        console.paragraph(str(found), style="dim")


def _print_workers(console: Console, report: Report) -> None:
    """Says how many cases each worker of a cluster ran."""
    case_counts = Counter(
        case_result.worker
        for result in report.submission_results
        for _, case_result in result.distinct_cases
        if case_result.worker
    )
    if not case_counts:
        return
    parts = [
        f"{worker} ({plural(count, 'case')})"
        for worker, count in case_counts.most_common(_MAX_WORKERS_NAMED)
    ]
    if len(case_counts) > _MAX_WORKERS_NAMED:
        parts.append(f"and {len(case_counts) - _MAX_WORKERS_NAMED} more")
    console.paragraph(f"Workers: {', '.join(parts)}.", style="dim")


def _summary_style(report: Report) -> str:
    results = report.submission_results
    if report.interrupted or not all(result.passed for result in results):
        return "red"
    for result in results:
        in_doubt = result.only_ran or wording.has_few_dialogues(result)
        if in_doubt or wording.is_own_partial(result):
            return "yellow"
    return "green"
