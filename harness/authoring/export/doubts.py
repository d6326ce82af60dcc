"""Refuses to export a problem whose answers or whose tests may be wrong."""

from harness.authoring.export.survey import Survey
from harness.authoring.verify_answers import answers_hold
from harness.errors import UsageError
from harness.judging.session import Session

_MOST_SHOWN = 10


def require_sound(session: Session, surveyed: Survey) -> None:
    problem = surveyed.problem
    doubts = [f"{trial.submission.name}: {trial.unexpected}" for trial in surveyed.trials if trial.unexpected]
    for found in answers_hold(session, problem, surveyed.ready, surveyed.trials):
        if found.level != "ok":
            doubts.append(f"{found.text} ({found.details[0]})")
    if not doubts:
        return
    lines = ["it is not exported, since its answers or its tests may be wrong:"]
    lines += [f"  {doubt}" for doubt in doubts[:_MOST_SHOWN]]
    if len(doubts) > _MOST_SHOWN:
        lines.append(f"  and {len(doubts) - _MOST_SHOWN} more")
    if problem.tools.reference_by_default:
        lines += problem.notes
    lines.append("'judge verify' says more, and --force exports it anyway. Nothing was written")
    raise UsageError("\n".join(lines))
