"""The table of one submission's scores by group."""

from harness.model.problem import Problem
from harness.model.results import Trial
from harness.model.tests import CaseRef
from harness.model.verdict import Verdict
from harness.reports import wording
from harness.reports.console import Console, Span, verdict_span


def group_scores(console: Console, problem: Problem, trial: Trial) -> None:
    rows: list[list[Span]] = []
    scores = {score.name: score for score in trial.groups}
    ran: dict[str, list[Verdict]] = {}
    for case, result in trial.cases:
        ran.setdefault(case.group, []).append(result.verdict)
    for group in problem.tests.groups():
        if (size := sum(isinstance(member, CaseRef) for member in group.members)) and group.name in scores:
            verdicts, score = ran.get(group.name, []), scores[group.name]
            failure = next((verdict for verdict in verdicts if verdict is not Verdict.AC), None)
            verdict = verdict_span(failure or Verdict.AC) if failure or len(verdicts) == size else "..."
            points = wording.score_text(None if Verdict.JE in verdicts else score.score, score.maximum)
            rows.append(
                [group.name, verdict, points if problem.scoring.scored else "", f"{verdicts.count(Verdict.AC)}/{size}"]
            )
    if len(rows) > 1 and trial.cases:
        console.line()
        console.table(("Group", "Got", "Score", "Cases passed"), rows, (2, 3))
