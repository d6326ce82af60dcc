"""Figures and phrases that every report gives alike."""

from harness.model.problem import Problem
from harness.model.protocol import Dialogue
from harness.model.results import Report, Trial
from harness.text import number, plural


def score_text(score: float | None, maximum: float | None) -> str:
    earned = "-" if score is None else number(round(score, 2))
    return earned if maximum is None else f"{earned}/{number(round(maximum, 2))}"


def wall_differs(cpu_s: float, wall_s: float) -> bool:
    return abs(wall_s - cpu_s) > 0.05 + 0.25 * min(cpu_s, wall_s)


def usage_text(cpu_s: float, wall_s: float, memory_mb: float) -> str:
    wall = f", {wall_s:.2f} s wall" if wall_differs(cpu_s, wall_s) else ""
    return f"{cpu_s:.2f} s CPU{wall}, {memory_mb:.0f} MB"


def problem_facts(problem: Problem) -> str:
    kinds = ["interactive"] * isinstance(problem.protocol, Dialogue) + ["multi-pass"] * (problem.protocol.passes > 1)
    time = "time limit inferred" if problem.inference else f"{number(problem.limits.time_s)} s"
    cases = plural(len(problem.tests.refs()), "case")
    return ", ".join([*kinds, cases, time, f"{problem.limits.memory_mb} MB"])


def settled(trial: Trial) -> bool:
    """An interrupted trial has a verdict only if a case has failed."""
    return trial.finished or trial.first_failure is not None


def summary(report: Report) -> str:
    trials = [trial for trial in report.trials if trial.finished]
    if report.interrupted and not trials:
        return "Interrupted before any solution had finished."
    aim = "as expected" if any(trial.submission.expectation for trial in report.trials) else "accepted"
    parts = [f"{sum(trial.passed for trial in trials)} of {plural(len(trials), 'solution')} {aim}"]
    if errors := sum(trial.judge_error for trial in report.trials):
        parts.append(f"{errors} met a judge error")
    if skipped := sum(len(standings.skipped) for standings in report.standings):
        parts.append(f"{skipped} skipped")
    return ("Interrupted. So far " if report.interrupted else "") + ", ".join(parts) + "."
