"""Figures and phrases that every report gives alike."""

import os

from harness import files
from harness.model.facts import UpperBound
from harness.model.problem import InFolder, Problem, Submission
from harness.model.results import ROUNDING, CaseResult, Evidence, Report, Standings, Trial
from harness.model.task_types import Batch, Managed, OutputOnly, RunTwice, TwoSteps
from harness.model.verdict import Verdict
from harness.rules.scoring import stakes
from harness.text import number, plural

# Tells a final score from one that judging left short.


def is_lower_bound(standings: Standings, trial: Trial) -> bool:
    """Whether some case did not run that could still have counted. The rest of a lost group could not."""
    tests = standings.problem.tests
    if trial.score is None or not trial.cases or len(trial.cases) == len(cases := tests.refs()):
        return False
    at_stake = stakes(tests.root)
    failed = {case.group for case, result in trial.cases if result.verdict is not Verdict.AC}
    lost = {group.name for name in failed & at_stake.keys() for group in at_stake[name].groups()}
    ran = {case.name for case, _ in trial.cases}
    return any(case.name not in ran and case.group not in lost for case in cases)


RAN = "ran"  # in place of AC, where nothing says that the output is right
PARTIAL = "partial"  # in place of AC, where it earned less than all the points
UNCHECKED = "there is no answer, so the output was not checked"
_FEW_DIALOGUES = 10  # runs for each distinct one
_SHAPES: dict[type, list[str]] = {
    Batch: [],
    Managed: ["communication"],
    RunTwice: ["run-twice"],
    TwoSteps: ["two steps"],
    OutputOnly: ["output-only"],
}


def case_verdict(result: CaseResult) -> str:
    return RAN if result.unchecked else PARTIAL if result.partial else result.verdict


def case_message(result: CaseResult) -> str:
    return result.message or (UNCHECKED if result.unchecked else "")


def warnings(trial: Trial) -> dict[str, str]:
    """Each warning with its cases. One fault in the source tends to give the same one on every case."""
    cases: dict[str, list[str]] = {}
    for case, result in trial.distinct_cases:
        if result.warning:
            cases.setdefault(result.warning, []).append(case.name)
    return {
        warning: f"case {first} and {len(others)} more" if others else f"case {first}"
        for warning, (first, *others) in cases.items()
    }


def shown_evidence(result: CaseResult) -> Evidence | None:
    """Of a case that passed, --transcripts keeps the dialogue alone, which is meant for its own file."""
    evidence = result.evidence
    if evidence and result.verdict is Verdict.AC and evidence == Evidence(transcripts=evidence.transcripts):
        return None
    return evidence


def trial_verdict(trial: Trial) -> str:
    if trial.only_ran:
        return RAN
    return PARTIAL if trial.partial else trial.verdict


def has_scores(standings: Standings) -> bool:
    """Samples are passed or failed, unless a jury program gives them shares."""
    return not isinstance(standings.problem.origin, InFolder) or any(trial.partial for trial in standings.trials)


def score_text(score: float | None, maximum: float | None) -> str:
    earned = "-" if score is None else number(round(score, 2))
    if score is not None and maximum is not None and round(score, 2) == round(maximum, 2):
        earned = number(score) if score < maximum - ROUNDING else earned  # a near miss must not look full
    return earned if maximum is None else f"{earned}/{number(round(maximum, 2))}"


def case_score(result: CaseResult) -> str:
    """What the jury's score for it came to, or "" if it gave none."""
    if result.verdict is not Verdict.AC or (result.score is None and result.fraction is None):
        return ""
    if result.points is not None and result.max_points != 0:
        return score_text(result.points, result.max_points)
    return percent(result.share) if result.score is None else number(result.score)


def percent(share: float) -> str:
    hundredths = round(100 * share, 2)
    if share < 1:
        hundredths = min(hundredths, 99.99)  # a near miss must not look full
    return f"{number(hundredths)}%"


def trial_score(standings: Standings, trial: Trial) -> str:
    if not has_scores(standings) or trial.only_ran:
        return ""
    return ">=" * is_lower_bound(standings, trial) + score_text(trial.score, trial.max_score)


def score_notes(standings: Standings) -> list[str]:
    if not has_scores(standings):
        return []
    notes = [] if standings.whole else ["Scores count the selected cases only."]
    if any(is_lower_bound(standings, trial) for trial in standings.trials):
        notes.append("A score with >= is a lower bound: cases that did not run earn nothing.")
    return notes


def has_few_dialogues(trial: Trial) -> bool:
    return bool(trial.dialogues) and len(set(trial.dialogues)) * _FEW_DIALOGUES <= len(trial.dialogues)


def dialogue_notes(standings: Standings) -> list[str]:
    """How much --runs has really tested."""
    notes = []
    for trial in standings.trials:
        runs, distinct = len(trial.dialogues), len(set(trial.dialogues))
        if runs > 1 and not trial.judge_error:
            note = f"{trial.submission.name}: {plural(distinct, 'distinct dialogue')} in {runs} runs."
            if has_few_dialogues(trial):
                note += " If the jury's program is seeded from the clock, seed it from JUDGE_SEED instead."
            notes.append(note)
    return notes


def path_of(submission: Submission) -> str | None:
    """None for a command."""
    return files.shown(submission.source.path) if submission.source.path else None


def goes_by_paths(standings: Standings) -> bool:
    """Where the user's solutions lie in several folders, the path says whose each is."""
    own = [trial.submission for trial in standings.trials if trial.submission.expectation is None]
    return len({os.path.dirname(each.source.path) for each in own if each.source.path}) > 1


def labelled(standings: Standings) -> Standings:
    """With the names that people should see. JSON has the name and the path apart."""
    if not goes_by_paths(standings):
        return standings
    trials = (
        trial._replace(submission=trial.submission._replace(name=path_of(trial.submission) or trial.submission.name))
        for trial in standings.trials
    )
    return standings._replace(trials=tuple(trials))


def wall_differs(cpu_s: float, wall_s: float) -> bool:
    return abs(wall_s - cpu_s) > 0.05 + 0.25 * min(cpu_s, wall_s)


def memory_text(memory_mb: float) -> str:
    return f"<{memory_mb:.0f}" if isinstance(memory_mb, UpperBound) else f"{memory_mb:.0f}"


def usage_text(cpu_s: float, wall_s: float, memory_mb: float) -> str:
    wall = f", {wall_s:.2f} s wall" if wall_differs(cpu_s, wall_s) else ""
    return f"{cpu_s:.2f} s CPU{wall}, {memory_text(memory_mb)} MB"


def problem_facts(problem: Problem) -> str:
    kinds = [*_SHAPES.get(type(problem.protocol), ["interactive"]), *["multi-pass"] * (problem.protocol.passes > 1)]
    time = "time limit inferred" if problem.inference else f"{number(problem.limits.time_s)} s"
    cases = plural(len(problem.tests.distinct_refs()), "case")
    return ", ".join([*kinds, cases, time, f"{problem.limits.memory_mb} MB"])


def rules_for_solutions(problem: Problem) -> list[str]:
    """What sets one apart from a whole program on its standard streams."""
    protocol, rules = problem.protocol, []
    if languages := sorted({each.language for each in problem.overlay.graders if each.entry}):
        rules.append(f"is called by a grader, which exists for {', '.join(languages)}")
    if isinstance(protocol, Batch | RunTwice) and any(protocol.files):
        reads, writes = protocol.files
        rules.append(f"reads {reads or 'standard input'} and writes {writes or 'standard output'}")
    if isinstance(protocol, Managed):
        way = "on its standard streams" if protocol.standard_streams else "over two FIFOs"
        each = f"runs as {protocol.processes} processes, and each " if protocol.processes > 1 else ""
        rules.append(f"{each}talks to the manager {way}")
    return rules


def settled(trial: Trial) -> bool:
    """An interrupted trial has a verdict only if a case has failed."""
    return trial.finished or trial.first_failure is not None


def summary(report: Report) -> str:
    trials = [trial for trial in report.trials if trial.finished]
    if report.interrupted and not trials:
        return "Interrupted before any solution had finished."
    aim = "as expected" if any(trial.submission.expectation for trial in report.trials) else "accepted"
    results = [result for trial in report.trials for _, result in trial.distinct_cases]
    unchecked = sum(result.unchecked for result in results)
    partial = sum(trial.partial and trial.submission.expectation is None for trial in trials)
    only_ran = sum(trial.only_ran for trial in trials)
    if only_ran and only_ran == len(trials):
        parts = [f"{plural(only_ran, 'solution')} ran, with no verdict"]
    else:
        if any(result.unchecked and not result.unconfirmed for result in results):
            aim += " on the cases with an answer"
        passed = sum(trial.passed for trial in trials) - partial - only_ran
        parts = [f"{passed} of {plural(len(trials), 'solution')} {aim}"]
        if only_ran:
            parts.append(f"{only_ran} only ran")
    if partial:
        parts.append(f"{partial} with a partial score")
    if unchecked:
        parts.append(f"{plural(unchecked, 'output')} not checked")
    if few := [len(set(trial.dialogues)) for trial in trials if trial.passed and has_few_dialogues(trial)]:
        parts.append(f"but on only {plural(min(few), 'distinct dialogue')}")
    if warned := sum(bool(result.warning) for result in results):
        parts.append(f"{plural(warned, 'case')} with a warning")
    if errors := sum(trial.judge_error for trial in report.trials):
        parts.append(f"{errors} met a judge error")
    if skipped := sum(len(standings.skipped) for standings in report.standings):
        parts.append(f"{skipped} skipped")
    return ("Interrupted. So far " if report.interrupted else "") + ", ".join(parts) + "."
