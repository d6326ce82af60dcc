"""The HTML report: one file that needs no network. The page draws a failure's details from embedded JSON."""

import math
import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from harness import __version__
from harness.formats import transcripts
from harness.model.results import CaseResult, ProblemResults, Report, SubmissionResult
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.reports import dialogue, templates, wording
from harness.reports.groups import group_rows, subtasks
from harness.text import clip, decode, number, printable

# A solution's first failures and passes get room, and the rest a glimpse, so that a large report stays small.
_DETAILED_CASES = 10
_ROOMY, _BRIEF = (200, 4000), (12, 400)  # lines of a dialogue, characters of a text
_PRINTS_IN_A_ROW = 20
_PLOT_WIDTH, _LIMIT_AT = 400, 320


class _Texts:
    """Stores each distinct text once."""

    def __init__(self) -> None:
        self.index: dict[str, int] = {}

    def __call__(self, text: str) -> int:
        return self.index.setdefault(printable(text), len(self.index))


def render(report: Report) -> bytes:
    report = report._replace(
        problem_results=tuple(map(wording.labelled, report.problem_results))
    )
    environment = templates.environment()
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["verdict"] = wording.case_verdict
    texts = _Texts()
    problems = [
        _problem_data(problem_results, texts)
        for problem_results in report.problem_results
    ]
    page = environment.get_template("report.html").render(
        report=report,
        data={"problems": problems, "texts": list(texts.index)},
        **templates.script("report.js"),
        style=templates.asset("report.css"),
        version=__version__,
        wording=wording,
        number=number,
        marks=_marks,
        group_spans=_group_spans,
        cells=_cells,
        columns_of=_columns_of,
        subtasks=subtasks,
        group_rows=group_rows,
        plot={"width": _PLOT_WIDTH, "limit": _LIMIT_AT},
    )
    return page.encode()


def _group_spans(problem_results: ProblemResults) -> list[tuple[str, int]]:
    return [
        (name, len(list(cases)))
        for name, cases in groupby(
            problem_results.problem.tests.refs(), lambda c: c.group
        )
    ]


def _columns_of(problem_results: ProblemResults) -> dict[CaseRef, int]:
    return {
        case: column for column, case in enumerate(problem_results.problem.tests.refs())
    }


def _cells(
    problem_results: ProblemResults, submission_result: SubmissionResult
) -> list[CaseResult | None]:
    ran = {case.name: result for case, result in submission_result.cases}
    held = {(case.group, case.name): result for case, result in submission_result.cases}
    return [
        held.get((case.group, case.name), ran.get(case.name))
        for case in problem_results.problem.tests.refs()
    ]


def _marks(values: Iterable[float], limit: float) -> str:
    """An SVG path with one tick for each value. The scale is a square root, to spread out the quick cases."""
    places = {
        min(_PLOT_WIDTH - 1, 1 + round(math.sqrt(value / limit) * (_LIMIT_AT - 1)))
        for value in values
    }
    return "".join(f"M{place} 3v10" for place in sorted(places))


def _problem_data(problem_results: ProblemResults, texts: _Texts) -> dict[str, Any]:
    cases = problem_results.problem.tests.refs()
    submission_results = []
    for submission_result in problem_results.submission_results:
        rows: list[list[Any] | None] = []
        failures = passes = 0
        for result in _cells(problem_results, submission_result):
            failures += bool(result and result.verdict is not Verdict.AC)
            passes += bool(result and result.verdict is Verdict.AC and result.evidence)
            place = passes if result and result.verdict is Verdict.AC else failures
            rows.append(
                result
                and _case_data(
                    result, texts, *(_ROOMY if place <= _DETAILED_CASES else _BRIEF)
                )
            )
        submission_results.append(
            {"name": printable(submission_result.submission.name), "cases": rows}
        )
    return {
        "cases": [[printable(case.name), texts(case.why)] for case in cases],
        "trials": submission_results,
    }


def _case_data(result: CaseResult, texts: _Texts, lines: int, width: int) -> list[Any]:
    usage = wording.usage_text(result.cpu_s, result.wall_s, result.memory_mb)
    score = wording.case_score(result)
    row: list[Any] = [
        wording.case_verdict(result),
        texts(f"Score {score}; {usage}" if score else usage),
    ]
    warning = f"\nwarning: {result.warning}" if result.warning else ""
    row.append(
        texts(
            (clip(wording.case_message(result), width) + clip(warning, width)).lstrip(
                "\n"
            )
        )
    )
    if (evidence := wording.shown_evidence(result)) is None:
        return row
    details: dict[str, Any] = {
        "input": texts(clip(evidence.input, _ROOMY[1])),
        "stderr": texts(evidence.stderr[-width:]),
        "jury": texts(evidence.jury_stderr[-width:]),
    }
    if evidence.transcripts:
        every = transcripts.lines_of(evidence.transcripts, with_stderr=True)
        details["earlier"] = max(0, len(transcripts.without_stderr(every)) - lines)
        shown = dialogue.ending(
            every, lines, _PRINTS_IN_A_ROW if lines == _ROOMY[0] else 2
        )
        details["dialogue"] = [
            texts(kind + clip(decode(text), 200)) for kind, text, _ in shown
        ]
    else:
        in_output, in_answer = evidence.difference or (None, None)
        details["expected"] = [
            texts(part)
            for part in _split_at_token(clip(evidence.expected, width), in_answer)
        ]
        details["output"] = [
            texts(part)
            for part in _split_at_token(clip(evidence.output, width), in_output)
        ]
    return [*row, details]


def _split_at_token(text: str, start: int | None) -> tuple[str, str, str]:
    """What comes before the token that differs, that token, and the rest."""
    if start is None:
        return text, "", ""
    token = re.split(r"\s", text[start:], maxsplit=1)[0]
    return text[:start], token, text[start + len(token) :]
