"""The HTML report: one file that needs no network.

`page/report.html` draws the tables. `page/report.js` draws the details of a case when
it is picked, from the JSON that this module embeds.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from harness import __version__
from harness.formats import transcripts
from harness.model.problem import Problem, Submission
from harness.model.results import (
    CaseResult,
    Evidence,
    ProblemResults,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.reports import dialogue, failure_rates, templates, wording
from harness.reports.groups import CaseResultIndex, group_rows, subtasks
from harness.rules.scoring import groups_lost_on_failure
from harness.text import clip, decode, number, printable

# Gives the command that judges a solution on one case, given its result if it ran.
CommandForCase = Callable[[Problem, Submission, CaseRef, CaseResult | None], str]


class _Room(NamedTuple):
    """How much of a case's evidence the page holds."""

    messages: int
    stderr_run: int  # lines of stderr in a row, within a dialogue
    characters: int  # of each other text


# A solution's first failures and first passes are detailed, and the rest are brief, so
# that a large report stays small.
_DETAILED_CASES = 10
_DETAILED = _Room(messages=200, stderr_run=20, characters=4000)
_BRIEF = _Room(messages=12, stderr_run=2, characters=400)
_DIALOGUE_WIDTH = 200

_PLOT_WIDTH = 400
_PLOT_LIMIT_X = 320


def render(report: Report, command_for: CommandForCase, fail_fast: bool) -> bytes:
    """Returns the HTML report of a run, which had --fail-fast or not."""
    all_results = tuple(map(wording.with_display_names, report.problem_results))
    report = report._replace(problem_results=all_results)
    texts = _TextTable()
    problems = [
        _problem_data(results, texts, command_for, fail_fast) for results in all_results
    ]

    environment = templates.environment()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html").render(
        report=report,
        data={
            "problems": problems,
            "texts": texts.as_list(),
            "verdictNames": templates.VERDICT_NAMES,
        },
        **templates.script("report.js"),
        style=templates.asset("report.css"),
        version=__version__,
        plot={"width": _PLOT_WIDTH, "limit_x": _PLOT_LIMIT_X},
        wording=wording,
        verdict_names=templates.VERDICT_NAMES,
        failure_rate_note=failure_rates.submission_note,
        number=number,
        subtasks=subtasks,
        group_rows=group_rows,
        tick_path=_tick_path,
        group_spans=_group_spans,
        grid_row=_grid_row,
        grid_columns=_grid_columns,
        verdicts_in=_verdicts_in,
        has_warnings=_has_warnings,
    )
    return page.encode()


# For the template


def _tick_path(values: Iterable[float], limit: float, tall: bool = False) -> str:
    """Returns an SVG path with a tick for each value.

    The scale is a square root, which spreads out the quick cases.
    """
    positions = set()
    for value in values:
        x = 1 + round(math.sqrt(value / limit) * (_PLOT_LIMIT_X - 1))
        positions.add(min(x, _PLOT_WIDTH - 1))
    stroke = "0v16" if tall else "4v8"
    return "".join(f"M{x} {stroke}" for x in sorted(positions))


def _group_spans(problem: Problem) -> list[tuple[str, int]]:
    """Returns each group's name, with how many columns of the grid it spans."""
    runs = groupby(problem.tests.refs(), key=lambda case: case.group)
    return [(name, len(list(cases))) for name, cases in runs]


def _grid_columns(problem: Problem) -> dict[CaseRef, int]:
    return {case: column for column, case in enumerate(problem.tests.refs())}


def _grid_row(problem: Problem, result: SubmissionResult) -> list[CaseResult | None]:
    """Returns a solution's result in each column, or None where it did not run."""
    index = CaseResultIndex(result)
    return [index.get(case) for case in problem.tests.refs()]


def _verdicts_in(results: ProblemResults) -> list[str]:
    verdicts = [
        wording.case_verdict(case_result)
        for result in results.submission_results
        for _, case_result in result.cases
    ]
    return list(dict.fromkeys(verdicts))


def _has_warnings(results: ProblemResults) -> bool:
    return any(map(wording.warnings, results.submission_results))


# For the script


class _TextTable:
    """Stores each distinct text once. The data refers to a text by its index."""

    def __init__(self) -> None:
        self._indexes: dict[str, int] = {}

    def add(self, text: str) -> int:
        return self._indexes.setdefault(printable(text), len(self._indexes))

    def as_list(self) -> list[str]:
        return list(self._indexes)


def _problem_data(
    results: ProblemResults,
    texts: _TextTable,
    command_for: CommandForCase,
    fail_fast: bool,
) -> dict[str, Any]:
    problem = results.problem
    solutions = [
        {
            "name": printable(result.submission.name),
            "cases": _row_data(problem, result, texts),
            "commands": _commands_data(problem, result, texts, command_for),
            "whyNotRun": _not_run_data(problem, result, texts, fail_fast),
        }
        for result in results.submission_results
    ]
    cases = [
        [printable(case.name), texts.add(case.why)] for case in problem.tests.refs()
    ]
    return {"cases": cases, "solutions": solutions}


def _row_data(
    problem: Problem, result: SubmissionResult, texts: _TextTable
) -> list[list[Any] | None]:
    cases: list[list[Any] | None] = []
    seen: Counter[str] = Counter()
    for case_result in _grid_row(problem, result):
        if case_result is None:
            cases.append(None)
            continue
        kind = "pass" if case_result.verdict is Verdict.AC else "failure"
        if kind == "failure" or case_result.evidence:
            seen[kind] += 1
        room = _DETAILED
        if seen[kind] > _DETAILED_CASES:
            room = _BRIEF
        cases.append(_case_data(case_result, texts, room))
    return cases


def _commands_data(
    problem: Problem,
    result: SubmissionResult,
    texts: _TextTable,
    command_for: CommandForCase,
) -> dict[int, list[int]]:
    """Returns, by column, the command for each case that did not earn all its points.

    It is cut around the case's name, so that the rest is stored once for a solution.
    """
    if not result.cases:  # it did not build, or the jury failed first
        return {}
    index = CaseResultIndex(result)
    commands = {}
    for column, case in enumerate(problem.tests.refs()):
        case_result = index.get(case)
        if case_result and wording.case_verdict(case_result) == Verdict.AC:
            continue
        command = command_for(problem, result.submission, case, case_result)
        commands[column] = [texts.add(part) for part in command.rpartition(case.name)]
    return commands


def _not_run_data(
    problem: Problem, result: SubmissionResult, texts: _TextTable, fail_fast: bool
) -> dict[int, int]:
    """Returns, by column, why each case that did not run was left out."""
    common_reason = _why_it_stopped(result, fail_fast)
    reasons_by_group = _why_groups_were_left(problem, result)
    index = CaseResultIndex(result)
    return {
        column: texts.add(common_reason or reasons_by_group.get(case.group, ""))
        for column, case in enumerate(problem.tests.refs())
        if index.get(case) is None
    }


def _why_it_stopped(result: SubmissionResult, fail_fast: bool) -> str:
    """Returns what kept a solution from the cases of any group, if something did."""
    if result.verdict is Verdict.CE:
        return "It does not compile. The compiler's message is above."
    if not result.finished:
        return "The judge was interrupted before this solution had finished."
    if not result.cases:
        return "A judge error came before any case. Its message is above."
    if fail_fast and result.first_failure:
        case, failure = result.first_failure
        return (
            f"--fail-fast left the solution after {failure.verdict} "
            f"on case {case.name}."
        )
    return ""


def _why_groups_were_left(problem: Problem, result: SubmissionResult) -> dict[str, str]:
    """Names, by group, the failure after which `run` skips the rest of that group."""
    lost_by_failure_in = groups_lost_on_failure(problem.tests.root)
    reasons: dict[str, str] = {}
    for case, case_result in result.cases:
        lost = lost_by_failure_in.get(case.group)
        if lost is None or case_result.verdict is Verdict.AC:
            continue
        skipped = f"group {lost.name}" if lost.name else "the test set"
        reason = (
            f"After {case_result.verdict} on case {case.name}, the rest of {skipped} "
            "could earn nothing, and was skipped. With --all-cases, every case runs."
        )
        for group in lost.groups():
            reasons.setdefault(group.name, reason)
    return reasons


def _case_data(result: CaseResult, texts: _TextTable, room: _Room) -> list[Any]:
    """Returns [verdict, usage, message], and then the evidence if there is any.

    A list is smaller than an object, and there is one for every cell.
    """
    usage = wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb)
    score = wording.case_score(result)
    if score:
        usage = f"Score {score}; {usage}"

    message = clip(wording.case_message(result), room.characters)
    if result.warning:
        message += clip(f"\nwarning: {result.warning}", room.characters)
    if result.runs:
        message += f"\n{failure_rates.case_note(result)}"

    data: list[Any] = [
        wording.case_verdict(result),
        texts.add(usage),
        texts.add(message.lstrip("\n")),
    ]
    evidence = wording.shown_evidence(result)
    if evidence is not None:
        data.append(_evidence_data(evidence, texts, room))
    return data


def _evidence_data(
    evidence: Evidence, texts: _TextTable, room: _Room
) -> dict[str, Any]:
    data: dict[str, Any] = {
        "input": texts.add(clip(evidence.input, _DETAILED.characters)),
        "stderr": texts.add(evidence.stderr[-room.characters :]),
        "jury": texts.add(evidence.jury_stderr[-room.characters :]),
    }
    if evidence.transcripts:
        lines = transcripts.lines_of(evidence.transcripts, with_stderr=True)
        message_count = len(transcripts.without_stderr(lines))
        data["earlier"] = max(0, message_count - room.messages)
        data["dialogue"] = [
            texts.add(line.kind + clip(decode(line.text), _DIALOGUE_WIDTH))
            for line in dialogue.last_messages(lines, room.messages, room.stderr_run)
        ]
        return data

    in_output, in_answer = evidence.difference or (None, None)
    expected = _split_at_token(clip(evidence.expected, room.characters), in_answer)
    output = _split_at_token(clip(evidence.output, room.characters), in_output)
    data["expected"] = [texts.add(part) for part in expected]
    data["output"] = [texts.add(part) for part in output]
    return data


def _split_at_token(text: str, start: int | None) -> tuple[str, str, str]:
    """Returns what comes before the token that differs, that token, and the rest."""
    if start is None:
        return text, "", ""
    token = re.split(r"\s", text[start:], maxsplit=1)[0]
    return text[:start], token, text[start + len(token) :]
