"""One submission's scores by group, and where it lost points."""

from typing import NamedTuple

from harness.model.problem import Problem
from harness.model.results import CaseResult, GroupScore, SubmissionResult
from harness.model.test_set import CaseRef, Group, Points
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.console import Console, Span, verdict_span
from harness.text import plural

_MOST_LOSSES = 10


class GroupRow(NamedTuple):
    """How a submission did in one group, in words."""

    name: str
    verdict: str  # "" while that is open
    score: str
    passed: str
    cause: str  # set if it is another group that costs this one its points


def group_rows(problem: Problem, submission_result: SubmissionResult) -> list[GroupRow]:
    rows = []
    scores = {score.name: score for score in submission_result.groups}
    ran = {case.name: result for case, result in submission_result.cases}
    held = {(case.group, case.name): result for case, result in submission_result.cases}
    homes = {case.name: case.group for case in problem.tests.distinct_refs()}
    for group in subtasks(problem.tests.root):
        if score := scores.get(group.name):
            cases = list(group.refs())
            results = {
                c.name: held.get((c.group, c.name), ran[c.name])
                for c in cases
                if c.name in ran
            }
            verdicts = [result.verdict for result in results.values()]
            points = wording.score_text(
                None if Verdict.JE in verdicts else score.score, score.maximum
            )
            passed = sum(
                result.verdict is Verdict.AC and not result.unchecked
                for result in results.values()
            )
            row = GroupRow(
                name=group.name,
                verdict=_verdict(list(results.values()), len(cases)),
                score=points if problem.scoring.scored else "",
                passed=f"{passed}/{len(cases)}",
                cause=_cause(group, score, results, homes),
            )
            rows.append(row)
    return rows


def _verdict(results: list[CaseResult], cases: int) -> str:
    if failure := next(
        (result.verdict for result in results if result.verdict is not Verdict.AC), None
    ):
        return failure
    if len(results) < cases:
        return ""
    shown = {wording.case_verdict(result) for result in results}
    return next(
        verdict
        for verdict in (wording.RAN, wording.PARTIAL, Verdict.AC)
        if verdict in shown
    )


def _cause(
    group: Group,
    score: GroupScore,
    results: dict[str, CaseResult],
    homes: dict[str, str],
) -> str:
    if score.blocked_by:
        return f"needs {' and '.join(score.blocked_by)}, which failed"
    own = {each.name for each in group.groups()}
    failed = next(
        (name for name, result in results.items() if result.verdict is not Verdict.AC),
        None,
    )
    if failed and homes[failed] not in own and not score.score:
        return f"fails {failed}, a case of {homes[failed]}"
    return ""


def group_scores(
    console: Console, problem: Problem, submission_result: SubmissionResult, title: str
) -> None:
    rows = (
        group_rows(problem, submission_result)
        if len(subtasks(problem.tests.root)) > 1
        else []
    )
    if len(rows) > 1 and submission_result.cases:
        cells: list[list[Span]] = [
            [
                row.name,
                verdict_span(row.verdict) if row.verdict else "...",
                row.score,
                row.passed,
                row.cause,
            ]
            for row in rows
        ]
        console.line()
        console.table(
            (title, "Got", "Score", "Cases passed", "Because it"), cells, (2, 3)
        )


def partial_cases(console: Console, submission_result: SubmissionResult) -> None:
    """The cases that were accepted for less than their points, the least first."""
    losses = sorted(
        (pair for pair in submission_result.distinct_cases if pair[1].partial),
        key=lambda pair: pair[1].share,
    )
    rows: list[list[Span]] = [
        [case.name, wording.percent(result.share), result.message.partition("\n")[0]]
        for case, result in losses[:_MOST_LOSSES]
    ]
    if rows:
        console.line()
        console.line(
            (submission_result.submission.name, "bold"),
            f": {plural(len(losses), 'case')} with a partial score",
        )
        console.table(("Case", "Earned", "Message"), rows, (1,))
    if len(losses) > len(rows):
        console.paragraph(
            f"and {len(losses) - len(rows)} more; --verbose lists every case",
            "  ",
            "dim",
        )


def subtasks(root: Group) -> list[Group]:
    """The groups that a contestant knows of. What those inside them pass up may be no points, but a query count."""
    return [
        row
        for top in _inner(root)
        for row in ([top] if top.name == "sample" else _parts(top))
    ]


def _inner(group: Group) -> list[Group]:
    return [member for member in group.members if isinstance(member, Group)]


def _parts(group: Group) -> list[Group]:
    inner = _inner(group)
    if not inner or any(isinstance(member, CaseRef) for member in group.members):
        return [group, *inner]
    return _parts(inner[0]) if len(inner) == 1 and _adds_up(inner[0]) else inner


def _adds_up(group: Group) -> bool:
    rules = group.scoring
    if isinstance(rules, Points):
        return rules.mode == "sum"
    return not rules.custom and {"min", "max", "avg"}.isdisjoint(rules.flags)
