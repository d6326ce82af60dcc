"""The HTML report: one file that needs no network.

`page/report.html` draws the tables. `page/report.js` draws the details of a case when
it is picked, from the JSON that this module embeds.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from harness import __version__
from harness.formats import transcripts
from harness.model.problem import Problem
from harness.model.results import (
    CaseResult,
    Evidence,
    ProblemResults,
    Report,
    SubmissionResult,
)
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import dialogue, failure_rates, templates, wording
from harness.reports.groups import CaseResultIndex, group_rows, subtasks
from harness.text import clip, decode, number, printable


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


def render(report: Report) -> bytes:
    """Returns the HTML report of a run."""
    all_results = tuple(map(wording.with_display_names, report.problem_results))
    report = report._replace(problem_results=all_results)
    texts = _TextTable()
    problems = [_problem_data(results, texts) for results in all_results]

    environment = templates.environment()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html").render(
        report=report,
        data={"problems": problems, "texts": texts.as_list()},
        **templates.script("report.js"),
        style=templates.asset("report.css"),
        version=__version__,
        plot={"width": _PLOT_WIDTH, "limit_x": _PLOT_LIMIT_X},
        wording=wording,
        failure_rate_note=failure_rates.submission_note,
        number=number,
        subtasks=subtasks,
        group_rows=group_rows,
        tick_path=_tick_path,
        group_spans=_group_spans,
        grid_row=_grid_row,
        grid_columns=_grid_columns,
        verdicts_in=_verdicts_in,
    )
    return page.encode()


# For the template


def _tick_path(values: Iterable[float], limit: float) -> str:
    """Returns an SVG path with a tick for each value.

    The scale is a square root, which spreads out the quick cases.
    """
    positions = set()
    for value in values:
        x = 1 + round(math.sqrt(value / limit) * (_PLOT_LIMIT_X - 1))
        positions.add(min(x, _PLOT_WIDTH - 1))
    return "".join(f"M{x} 3v10" for x in sorted(positions))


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


# For the script


class _TextTable:
    """Stores each distinct text once. The data refers to a text by its index."""

    def __init__(self) -> None:
        self._indexes: dict[str, int] = {}

    def add(self, text: str) -> int:
        return self._indexes.setdefault(printable(text), len(self._indexes))

    def as_list(self) -> list[str]:
        return list(self._indexes)


def _problem_data(results: ProblemResults, texts: _TextTable) -> dict[str, Any]:
    problem = results.problem
    solutions = [
        _solution_data(problem, result, texts) for result in results.submission_results
    ]
    cases = [
        [printable(case.name), texts.add(case.why)] for case in problem.tests.refs()
    ]
    return {"cases": cases, "solutions": solutions}


def _solution_data(
    problem: Problem, result: SubmissionResult, texts: _TextTable
) -> dict[str, Any]:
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
    return {"name": printable(result.submission.name), "cases": cases}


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
