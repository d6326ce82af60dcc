"""Audits how far from the time limit the jury's own submissions stay."""

from collections.abc import Iterator, Sequence

from harness.authoring.findings import Finding, finding
from harness.judging.session import Session
from harness.judging.tally import StopRule
from harness.judging.timelimit import scopes_from_above, scopes_from_below
from harness.judging.trials import judge
from harness.model.problem import Problem
from harness.model.results import Trial
from harness.model.verdict import Verdict
from harness.rules.expectations import glob_matches
from harness.text import number


def below_limit(problem: Problem, trials: Sequence[Trial], inferred: bool) -> Iterator[Finding]:
    """An inferred limit has its margin by construction, so a miss is then only noise between two timings."""
    times = {
        trial.submission.name: max(counted)
        for trial in trials
        if (counted := [r.cpu_s for ref, r in trial.cases if _within(scopes_from_below(trial.submission), ref.name)])
    }
    if not times:
        return
    limit, margin = problem.limits.time_s, problem.margins.accepted
    share = f"{'half' if margin == 2 else f'1/{number(margin)}'} of the {number(limit)} s limit"
    slow = [f"{name} takes {cpu_s:.2f} s" for name, cpu_s in times.items() if cpu_s * margin > limit]
    found = finding(
        f"the slowest takes {max(times.values()):.2f} s, within {share}", f"too little margin: over {share}", slow
    )
    yield found._replace(level="warning") if slow and inferred else found


def above_limit(session: Session, problem: Problem, trials: Sequence[Trial]) -> Iterator[Finding]:
    """Runs each submission that should be too slow again, with the limit raised by the margin."""
    margin = problem.margins.too_slow
    raised = problem._replace(limits=problem.limits._replace(time_s=problem.limits.time_s * margin))
    slow = [trial for trial in trials if margin > 1 and trial.passed and scopes_from_above(trial.submission)]
    faults = []
    for trial in slow:
        fast_enough = {ref.name for ref, result in trial.cases if result.verdict.kattis is not Verdict.TLE}
        for scope in scopes_from_above(trial.submission):
            tests = problem.tests.keeping(lambda ref: glob_matches(scope, ref.name) and ref.name not in fast_enough)  # noqa: B023
            for again in judge(session, raised, tests, [trial.submission], StopRule(timeouts=1)).trials:
                if all(result.verdict.kattis is not Verdict.TLE for _, result in again.cases):
                    faults.append(f"{trial.submission.name} takes only {again.peak[0]:.2f} s")
            if session.interrupted:
                raise KeyboardInterrupt
    if slow:
        bound = f"{number(margin)} times the {number(problem.limits.time_s)} s limit"
        yield finding(f"the slow submissions take over {bound}", f"too little margin: under {bound}", faults)


def _within(scopes: Sequence[str], case: str) -> bool:
    return any(glob_matches(scope, case) for scope in scopes)
