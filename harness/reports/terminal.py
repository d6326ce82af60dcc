"""The scoreboard, and the explanation of a failure."""

import os
from collections import Counter
from collections.abc import Callable

from harness.model.problem import FolderOrigin, Problem
from harness.model.results import (
    CaseResult,
    Evidence,
    ProblemResults,
    Protections,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef, Group, Points
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.console import WIDTH, Console, Span, verdict_span
from harness.reports.groups import group_scores, partial_cases
from harness.text import clip, last_lines, number, plural

_DIALOGUE_LINES = 10
_MESSAGE_LINES = 30
_WORKERS_NAMED = 6
_STDERR_LINES, _STDERR_LINES_KEPT = 8, 20  # shown, and the most that evidence holds
_SHOWN_LINES, _SHOWN_WIDTH = (
    40,
    200,
)  # where what a case printed is what the user asked for
_SHORT_LABELS = {
    "partially_accepted": "part",
    "anything": "any",
    "rejected": "fail",
    "brute_force": "slow",
}


def heading(console: Console, problem: Problem) -> None:
    facts = f"  ({wording.problem_facts(problem)})"
    console.line(
        (clip(" ".join(problem.title.split()), WIDTH - len(facts)), "bold"),
        (facts, "dim"),
    )
    for note in problem.notes:
        console.paragraph(f"note: {note}", "  ", "yellow")


def scoreboard(console: Console, problem_results: ProblemResults) -> None:
    console.line()
    heading(console, problem_results.problem)
    rows = [
        _row(problem_results, submission_result)
        for submission_result in problem_results.submission_results
    ]
    if rows:
        # Any part of a path may be the one that names its owner.
        paths = wording.goes_by_paths(problem_results)
        header = (
            "Solution",
            "Want",
            "Got",
            "",
            "Score",
            "CPU",
            "Wall",
            "MB",
            "Fails on",
        )
        console.table(header, rows, (4, 5, 6, 7), keep_first=paths)
    for name, reason in problem_results.skipped:
        console.paragraph(f"skipped {name}: {reason}", "  ", "yellow")
    for note in wording.score_notes(problem_results):
        console.paragraph(note, "  ", "dim")
    for note in wording.dialogue_notes(problem_results):
        console.paragraph(note, "  ")


def _row(
    problem_results: ProblemResults, submission_result: SubmissionResult
) -> list[Span]:
    expectation, failure = (
        submission_result.submission.expectation,
        submission_result.first_failure,
    )
    if submission_result.partial:
        failure = submission_result.costliest_partial
    marks: dict[bool | None, Span] = {
        True: ("ok", "green"),
        False: ("!!", "red"),
        None: "",
    }
    return [
        submission_result.submission.name.partition("/")[2]
        if expectation
        else submission_result.submission.name,
        _SHORT_LABELS.get(expectation.label, clip(expectation.label, 8))
        if expectation
        else "",
        verdict_span(wording.submission_verdict(submission_result))
        if wording.settled(submission_result)
        else "...",
        marks[submission_result.as_expected],
        wording.submission_score(problem_results, submission_result),
        *(
            _figures(*submission_result.peak)
            if submission_result.cases
            else ("", "", "")
        ),
        failure[0].name if failure else "",
    ]


def _figures(cpu_s: float, wall_s: float, memory_mb: float) -> tuple[str, str, str]:
    wall = f"{wall_s:.2f}s" if wording.wall_differs(cpu_s, wall_s) else ""
    return f"{cpu_s:.2f}s", wall, wording.memory_text(memory_mb)


def every_case(console: Console, submission_result: SubmissionResult) -> None:
    rows: list[list[Span]] = [
        [
            case.name,
            verdict_span(wording.case_verdict(result)),
            wording.case_score(result),
            *_figures(result.cpu_s, result.wall_s, result.memory_mb),
            _remark(result),
        ]
        for case, result in submission_result.distinct_cases
    ]
    if rows:
        console.line()
        console.table(
            (
                submission_result.submission.name,
                "Got",
                "Score",
                "CPU",
                "Wall",
                "MB",
                "Message",
            ),
            rows,
            (2, 3, 4, 5),
        )


def _remark(result: CaseResult) -> str:
    if result.warning and result.verdict is Verdict.AC:
        return "warning: " + result.warning.partition("\n")[0]
    return wording.case_message(result).partition("\n")[0]


def explain_trial(console: Console, submission_result: SubmissionResult) -> None:
    """What there is to say of a trial apart from its cases."""
    if submission_result.unexpected:
        console.line()
        console.paragraph(
            f"{submission_result.submission.name}: {submission_result.unexpected}",
            style="bold",
        )
    if submission_result.verdict is Verdict.CE or (
        submission_result.verdict is Verdict.JE and not submission_result.jury_failure
    ):
        explain_message(
            console,
            submission_result.submission.name,
            submission_result.verdict,
            submission_result.message,
        )


def explain_message(
    console: Console, solution: str, verdict: Verdict, message: str
) -> None:
    console.line()
    console.line((solution, "bold"), ": ", verdict_span(verdict))
    for row in message.split("\n")[:_MESSAGE_LINES]:
        console.line("  ", row)


def explain_case(
    console: Console,
    solution: str,
    case: CaseRef,
    result: CaseResult,
    show: bool = False,
) -> bool:
    """Returns whether evidence was cut short. `show` gives room to all that the solution printed."""
    console.line()
    where = f" on case {case.name}" if case.name else ""
    group = (
        f" (group {case.group})"
        if case.group and not case.name.startswith(case.group + "/")
        else ""
    )
    console.line(
        (solution, "bold"),
        ": ",
        verdict_span(wording.case_verdict(result)),
        where,
        (group, "dim"),
    )
    if message := wording.case_message(result):
        console.paragraph("\n".join(message.split("\n")[:_MESSAGE_LINES]), "  ")
    if result.verdict is Verdict.JE:
        console.paragraph(
            "This is a fault of the jury or the harness, not of the solution.",
            "  ",
            "magenta",
        )
    if case.why:
        console.paragraph(f"Why this case exists: {case.why}", "  ", "cyan")
    if (evidence := result.evidence) is None:
        return False
    console.paragraph(
        f"Used {wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb)}.",
        "  ",
        "dim",
    )
    cuts = [_excerpt(console, "Input", evidence.input, 24 if not case.name else 10)]
    if evidence.transcripts:
        return dialogue_end(console, evidence, show) or any(cuts)
    if result.verdict is Verdict.WA:
        room = (_SHOWN_LINES, _SHOWN_WIDTH) if show else (8, WIDTH - 4)
        cuts.append(
            _excerpt(console, "Expected (the jury's answer)", evidence.expected, *room)
        )
        cuts.append(_excerpt(console, "Got", evidence.output, *room))
    elif show:
        cuts.append(
            _excerpt(console, "Output", evidence.output, _SHOWN_LINES, _SHOWN_WIDTH)
        )
    cuts.append(streams(console, evidence, _SHOWN_LINES if show else _STDERR_LINES))
    return any(cuts)


def _excerpt(
    console: Console, title: str, text: str, lines: int, width: int = WIDTH - 4
) -> bool:
    cut_before = text.startswith("[from line ") or text.endswith("\n...")
    cut_before |= any(
        len(row) >= _SHOWN_WIDTH or row.startswith("...") for row in text.split("\n")
    )
    return console.block(title, text, lines, width) or cut_before


def dialogue_end(console: Console, evidence: Evidence, show: bool = False) -> bool:
    """Also shows the ends of the two stderrs, unless the dialogue has already shown all of the solution's."""
    from harness.formats import transcripts
    from harness.reports import dialogue

    stderr_lines = _SHOWN_LINES if show else _STDERR_LINES
    managed = evidence.transcripts[0].process is not None
    shown = (
        dialogue.of_processes(evidence.transcripts) if managed else evidence.transcripts
    )
    every = transcripts.by_process(transcripts.lines_of(shown, with_stderr=True)) or {
        None: []
    }
    rows: set[str] = set()
    cut = len(shown) < len(evidence.transcripts)
    for process, said in every.items():
        lines = dialogue.ending(
            said, _SHOWN_LINES if show else _DIALOGUE_LINES, stderr_lines
        )
        title = "The dialogue" if lines[:1] == said[:1] else "End of the dialogue"
        title += (
            f" of process {process}"
            if managed and len(evidence.transcripts) > 1
            else ""
        )
        legend = dialogue.legend(lines, "manager" if managed else "interactor")
        console.line(
            "  ", (title, "bold"), f" ({legend}):", "" if lines else " (empty)"
        )
        rows |= dialogue.excerpt(console, lines, "    ")
        cut |= lines != said
    if all(
        row in rows for row in last_lines(evidence.stderr, stderr_lines).split("\n")
    ):
        evidence = evidence._replace(stderr="")
    return streams(console, evidence, stderr_lines) or cut


def streams(console: Console, evidence: Evidence, most: int = _STDERR_LINES) -> bool:
    for title, text in (
        ("End of stderr", evidence.stderr),
        ("End of the jury's stderr", evidence.jury_stderr),
    ):
        if text:
            console.line("  ", (title + ":", "bold"))
            for row in (
                last_lines(text, most).replace(f"{os.getcwd()}/", "").split("\n")
            ):
                console.paragraph(clip(row, 4 * WIDTH), "    ")
    return evidence.stderr.count("\n") + 1 >= min(most + 1, _STDERR_LINES_KEPT)


def protections(console: Console, found: Protections, verbose: bool = False) -> None:
    """They are worth a line only when one is missing."""
    if found.lacking or verbose:
        console.paragraph(str(found), style="yellow" if found.lacking else "dim")


def closing(console: Console, report: Report, seconds: float, verbose: bool) -> None:
    console.line()
    if cases := Counter(
        result.worker
        for submission_result in report.submission_results
        for _, result in submission_result.distinct_cases
        if result.worker
    ):
        shares = [
            f"{name} ({plural(count, 'case')})"
            for name, count in cases.most_common(_WORKERS_NAMED)
        ]
        others = (
            f", and {len(cases) - len(shares)} more" if len(cases) > len(shares) else ""
        )
        console.paragraph(f"Workers: {', '.join(shares)}{others}.", style="dim")
    protections(console, report.protections, verbose)
    good = (
        all(submission_result.passed for submission_result in report.submission_results)
        and not report.interrupted
    )
    partial = any(
        submission_result.partial and submission_result.submission.expectation is None
        for submission_result in report.submission_results
    )
    in_doubt = any(
        submission_result.only_ran or wording.has_few_dialogues(submission_result)
        for submission_result in report.submission_results
    )
    if not good:
        style = "red"
    elif partial or in_doubt:
        style = "yellow"
    else:
        style = "green"
    console.paragraph(f"{wording.summary(report)} ({seconds:.1f} s)", style=style)


def _group_facts(problem: Problem, group: Group) -> str:
    points = (
        group.scoring.maximum
        if isinstance(group.scoring, Points)
        else group.scoring.highest
    )
    worth = (
        f"{number(points)} points, "
        if problem.scoring.scored and points is not None and points < float("inf")
        else ""
    )
    needs = group.scoring.requires if isinstance(group.scoring, Points) else ()
    linked = {"includes": group.includes, "needs": needs}
    links = (f"; {verb} {', '.join(names)}" for verb, names in linked.items() if names)
    cases = plural(sum(1 for _ in group.refs()), "case")
    adds_up = isinstance(group.scoring, Points) and group.scoring.mode == "sum"
    shared = (
        worth
        and points
        and adds_up
        and any(isinstance(member, CaseRef) for member in group.members)
    )
    return f"({worth}{cases}{', scored per case' if shared else ''}{''.join(links)})"


def problem_listing(console: Console, problem: Problem) -> None:
    console.line(
        (problem.name, "bold"),
        f": {problem.title}",
        (f"  ({wording.problem_facts(problem)})", "dim"),
    )
    for group in problem.tests.groups():
        if group.name:
            console.line("  ", group.name, "  ", (_group_facts(problem, group), "dim"))


def case_listing(console: Console, problem: Problem) -> None:
    heading(console, problem)
    for rule in wording.rules_for_solutions(problem):
        console.paragraph(f"A solution {rule}.", "  ")
    firsts = set(problem.tests.distinct_refs())
    for group in problem.tests.groups():
        if cases := [member for member in group.members if isinstance(member, CaseRef)]:
            cases = [case for case in cases if case in firsts or not group.includes]
            console.line()
            console.line(
                (group.name, "bold"), "  ", (_group_facts(problem, group), "dim")
            )
            width = max((len(case.name) for case in cases), default=0)
            for case in cases:
                console.line(
                    "  ",
                    case.name.ljust(width),
                    "  ",
                    (clip(case.why, max(20, WIDTH - width - 4)), "dim"),
                )


# What the terminal says of one trial, below the scoreboard.

_FEW_CASES = 20
_MOST_WARNINGS = 5


def details(
    console: Console,
    problem_results: ProblemResults,
    submission_result: SubmissionResult,
    verbose: bool,
    show: bool,
    next_steps: Callable[[CaseRef, CaseResult], None],
) -> bool:
    """Returns whether any evidence was cut short. `next_steps` follows the failures that decided the trial."""
    in_folder = isinstance(problem_results.problem.origin, FolderOrigin)
    alone, few = (
        len(problem_results.submission_results) == 1,
        len(submission_result.distinct_cases) <= _FEW_CASES,
    )
    expectation = submission_result.submission.expectation
    if alone or (
        submission_result.unexpected
        and expectation
        and (expectation.partial or expectation.requirements)
    ):
        group_scores(
            console,
            problem_results.problem,
            submission_result,
            "Group" if alone else submission_result.submission.name,
        )
    if verbose or (alone and few and in_folder):
        every_case(console, submission_result)
    elif alone or expectation is None or not submission_result.passed:
        partial_cases(console, submission_result)
    _warnings(console, submission_result)
    decisive = set()
    if verbose or not submission_result.passed:
        explain_trial(console, submission_result)
        decisive = {
            failure[0].name
            for failure in (
                submission_result.first_failure,
                submission_result.jury_failure,
            )
            if failure
        }
    # A tool's doubts are much the same on every case, and the list of cases has its words.
    unconfirmed = [
        case.name
        for case, result in submission_result.distinct_cases
        if result.unconfirmed
    ]
    repetitive = set(unconfirmed[1:])
    cut = False
    # The decisive failures come last, where they are still on the screen.
    for case, result in sorted(
        submission_result.distinct_cases, key=lambda pair: pair[0].name in decisive
    ):
        shows_output = show or (result.unchecked and not result.unconfirmed)
        if (
            show
            or (result.unchecked and case.name not in repetitive)
            or case.name in decisive
        ):
            named = (
                case._replace(group="") if in_folder else case
            )  # samples have no groups that a person knows of
            cut |= explain_case(
                console, submission_result.submission.name, named, result, shows_output
            )
        if case.name in decisive:
            next_steps(case, result)
    return cut


def _warnings(console: Console, submission_result: SubmissionResult) -> None:
    warnings = wording.warnings(submission_result)
    for warning, cases in list(warnings.items())[:_MOST_WARNINGS]:
        console.line()
        console.line(
            (submission_result.submission.name, "bold"),
            ": ",
            ("warning", "yellow"),
            f" on {cases}",
        )
        console.paragraph(warning, "  ")
    if (unlisted := len(warnings) - _MOST_WARNINGS) > 0:
        console.paragraph(
            f"and {plural(unlisted, 'other warning')}; --verbose lists every case",
            "  ",
            "dim",
        )
