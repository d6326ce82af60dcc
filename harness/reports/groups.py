"""The table of one submission's scores by group."""

from harness.model.problem import Problem
from harness.model.results import Trial
from harness.model.tests import CaseRef, Group, Points
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.console import Console, Span, verdict_span


def group_scores(console: Console, problem: Problem, trial: Trial) -> None:
    rows: list[list[Span]] = []
    scores = {score.name: score for score in trial.groups}
    ran = {case.name: wording.case_verdict(result) for case, result in trial.cases}
    for group in subtasks(problem.tests.root):
        if score := scores.get(group.name):
            names = [case.name for case in group.refs()]
            verdicts = [ran[name] for name in names if name in ran]
            failure = next((verdict for verdict in verdicts if verdict not in (Verdict.AC, wording.RAN)), None)
            success = wording.RAN if wording.RAN in verdicts else Verdict.AC
            verdict = verdict_span(failure or success) if failure or len(verdicts) == len(names) else "..."
            points = wording.score_text(None if Verdict.JE in verdicts else score.score, score.maximum)
            passed = f"{verdicts.count(Verdict.AC)}/{len(names)}"
            rows.append([group.name, verdict, points if problem.scoring.scored else "", passed])
    if len(rows) > 1 and trial.cases:
        console.line()
        console.table(("Group", "Got", "Score", "Cases passed"), rows, (2, 3))


def subtasks(root: Group) -> list[Group]:
    """The groups that a contestant knows of. What those inside them pass up may be no points, but a query count."""
    return [row for top in _inner(root) for row in ([top] if top.name == "sample" else _parts(top))]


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
