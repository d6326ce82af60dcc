"""Figures and phrases that every report gives alike."""

import os

from harness import files
from harness.model.facts import UpperBound
from harness.model.problem import FolderOrigin, Problem, Submission
from harness.model.results import (
    ROUNDING,
    CaseResult,
    Evidence,
    ProblemResults,
    Report,
    SubmissionResult,
)
from harness.model.task_types import (
    BatchTask,
    CommunicationTask,
    OutputOnlyTask,
    RunTwiceTask,
    TwoStepsTask,
)
from harness.model.verdict import Verdict
from harness.rules.scoring import stakes
from harness.text import number, plural

# Tells a final score from one that judging left short.


def is_lower_bound(
    problem_results: ProblemResults, submission_result: SubmissionResult
) -> bool:
    """Whether some case did not run that could still have counted. The rest of a lost group could not."""
    tests = problem_results.problem.tests
    if (
        submission_result.score is None
        or not submission_result.cases
        or len(submission_result.cases) == len(cases := tests.refs())
    ):
        return False
    at_stake = stakes(tests.root)
    failed = {
        case.group
        for case, result in submission_result.cases
        if result.verdict is not Verdict.AC
    }
    lost = {
        group.name
        for name in failed & at_stake.keys()
        for group in at_stake[name].groups()
    }
    ran = {case.name for case, _ in submission_result.cases}
    return any(case.name not in ran and case.group not in lost for case in cases)


RAN = "ran"  # in place of AC, where nothing says that the output is right
PARTIAL = "partial"  # in place of AC, where it earned less than all the points
UNCHECKED = "there is no answer, so the output was not checked"
_FEW_DIALOGUES = 10  # runs for each distinct one
_SHAPES: dict[type, list[str]] = {
    BatchTask: [],
    CommunicationTask: ["communication"],
    RunTwiceTask: ["run-twice"],
    TwoStepsTask: ["two steps"],
    OutputOnlyTask: ["output-only"],
}


def case_verdict(result: CaseResult) -> str:
    return RAN if result.unchecked else PARTIAL if result.partial else result.verdict


def case_message(result: CaseResult) -> str:
    return result.message or (UNCHECKED if result.unchecked else "")


def warnings(submission_result: SubmissionResult) -> dict[str, str]:
    """Each warning with its cases. One fault in the source tends to give the same one on every case."""
    cases: dict[str, list[str]] = {}
    for case, result in submission_result.distinct_cases:
        if result.warning:
            cases.setdefault(result.warning, []).append(case.name)
    return {
        warning: f"case {first} and {len(others)} more" if others else f"case {first}"
        for warning, (first, *others) in cases.items()
    }


def shown_evidence(result: CaseResult) -> Evidence | None:
    """Of a case that passed, --transcripts keeps the dialogue alone, which is meant for its own file."""
    evidence = result.evidence
    if (
        evidence
        and result.verdict is Verdict.AC
        and evidence == Evidence(transcripts=evidence.transcripts)
    ):
        return None
    return evidence


def submission_verdict(submission_result: SubmissionResult) -> str:
    if submission_result.only_ran:
        return RAN
    return PARTIAL if submission_result.partial else submission_result.verdict


def has_scores(problem_results: ProblemResults) -> bool:
    """Samples are passed or failed, unless a jury program gives them shares."""
    return not isinstance(problem_results.problem.origin, FolderOrigin) or any(
        submission_result.partial
        for submission_result in problem_results.submission_results
    )


def score_text(score: float | None, maximum: float | None) -> str:
    earned = "-" if score is None else number(round(score, 2))
    if (
        score is not None
        and maximum is not None
        and round(score, 2) == round(maximum, 2)
    ):
        earned = (
            number(score) if score < maximum - ROUNDING else earned
        )  # a near miss must not look full
    return earned if maximum is None else f"{earned}/{number(round(maximum, 2))}"


def case_score(result: CaseResult) -> str:
    """What the jury's score for it came to, or "" if it gave none."""
    if result.verdict is not Verdict.AC or (
        result.score is None and result.fraction is None
    ):
        return ""
    if result.points is not None and result.max_points != 0:
        return score_text(result.points, result.max_points)
    return percent(result.share) if result.score is None else number(result.score)


def percent(share: float) -> str:
    hundredths = round(100 * share, 2)
    if share < 1:
        hundredths = min(hundredths, 99.99)  # a near miss must not look full
    return f"{number(hundredths)}%"


def submission_score(
    problem_results: ProblemResults, submission_result: SubmissionResult
) -> str:
    if not has_scores(problem_results) or submission_result.only_ran:
        return ""
    return ">=" * is_lower_bound(problem_results, submission_result) + score_text(
        submission_result.score, submission_result.max_score
    )


def score_notes(problem_results: ProblemResults) -> list[str]:
    if not has_scores(problem_results):
        return []
    notes = [] if problem_results.whole else ["Scores count the selected cases only."]
    if any(
        is_lower_bound(problem_results, submission_result)
        for submission_result in problem_results.submission_results
    ):
        notes.append(
            "A score with >= is a lower bound: cases that did not run earn nothing."
        )
    return notes


def has_few_dialogues(submission_result: SubmissionResult) -> bool:
    return bool(submission_result.dialogues) and len(
        set(submission_result.dialogues)
    ) * _FEW_DIALOGUES <= len(submission_result.dialogues)


def dialogue_notes(problem_results: ProblemResults) -> list[str]:
    """How much --runs has really tested."""
    notes = []
    for submission_result in problem_results.submission_results:
        runs, distinct = (
            len(submission_result.dialogues),
            len(set(submission_result.dialogues)),
        )
        if runs > 1 and not submission_result.judge_error:
            note = f"{submission_result.submission.name}: {plural(distinct, 'distinct dialogue')} in {runs} runs."
            if has_few_dialogues(submission_result):
                note += " If the jury's program is seeded from the clock, seed it from JUDGE_SEED instead."
            notes.append(note)
    return notes


def path_of(submission: Submission) -> str | None:
    """None for a command."""
    return files.shown(submission.source.path) if submission.source.path else None


def goes_by_paths(problem_results: ProblemResults) -> bool:
    """Where the user's solutions lie in several folders, the path says whose each is."""
    own = [
        submission_result.submission
        for submission_result in problem_results.submission_results
        if submission_result.submission.expectation is None
    ]
    return (
        len({os.path.dirname(each.source.path) for each in own if each.source.path}) > 1
    )


def labelled(problem_results: ProblemResults) -> ProblemResults:
    """With the names that people should see. JSON has the name and the path apart."""
    if not goes_by_paths(problem_results):
        return problem_results
    submission_results = (
        submission_result._replace(
            submission=submission_result.submission._replace(
                name=path_of(submission_result.submission)
                or submission_result.submission.name
            )
        )
        for submission_result in problem_results.submission_results
    )
    return problem_results._replace(submission_results=tuple(submission_results))


def wall_differs(cpu_s: float, wall_s: float) -> bool:
    return abs(wall_s - cpu_s) > 0.05 + 0.25 * min(cpu_s, wall_s)


def memory_text(memory_mb: float) -> str:
    return (
        f"<{memory_mb:.0f}" if isinstance(memory_mb, UpperBound) else f"{memory_mb:.0f}"
    )


def usage_text(cpu_s: float, wall_s: float, memory_mb: float) -> str:
    wall = f", {wall_s:.2f} s wall" if wall_differs(cpu_s, wall_s) else ""
    return f"{cpu_s:.2f} s CPU{wall}, {memory_text(memory_mb)} MB"


def problem_facts(problem: Problem) -> str:
    kinds = [
        *_SHAPES.get(type(problem.task_type), ["interactive"]),
        *["multi-pass"] * (problem.task_type.passes > 1),
    ]
    time = (
        "time limit inferred"
        if problem.inference
        else f"{number(problem.limits.time_s)} s"
    )
    cases = plural(len(problem.tests.distinct_refs()), "case")
    return ", ".join([*kinds, cases, time, f"{problem.limits.memory_mb} MB"])


def rules_for_solutions(problem: Problem) -> list[str]:
    """What sets one apart from a whole program on its standard streams."""
    task_type, rules = problem.task_type, []
    if languages := sorted(
        {each.language for each in problem.overlay.graders if each.entry}
    ):
        rules.append(f"is called by a grader, which exists for {', '.join(languages)}")
    if isinstance(task_type, BatchTask | RunTwiceTask) and any(task_type.files):
        reads, writes = task_type.files
        rules.append(
            f"reads {reads or 'standard input'} and writes {writes or 'standard output'}"
        )
    if isinstance(task_type, CommunicationTask):
        way = (
            "on its standard streams"
            if task_type.standard_streams
            else "over two FIFOs"
        )
        each = (
            f"runs as {task_type.processes} processes, and each "
            if task_type.processes > 1
            else ""
        )
        rules.append(f"{each}talks to the manager {way}")
    return rules


def settled(submission_result: SubmissionResult) -> bool:
    """An interrupted trial has a verdict only if a case has failed."""
    return submission_result.finished or submission_result.first_failure is not None


def summary(report: Report) -> str:
    submission_results = [
        submission_result
        for submission_result in report.submission_results
        if submission_result.finished
    ]
    if report.interrupted and not submission_results:
        return "Interrupted before any solution had finished."
    aim = (
        "as expected"
        if any(
            submission_result.submission.expectation
            for submission_result in report.submission_results
        )
        else "accepted"
    )
    results = [
        result
        for submission_result in report.submission_results
        for _, result in submission_result.distinct_cases
    ]
    unchecked = sum(result.unchecked for result in results)
    partial = sum(
        submission_result.partial and submission_result.submission.expectation is None
        for submission_result in submission_results
    )
    only_ran = sum(
        submission_result.only_ran for submission_result in submission_results
    )
    if only_ran and only_ran == len(submission_results):
        parts = [f"{plural(only_ran, 'solution')} ran, with no verdict"]
    else:
        if any(result.unchecked and not result.unconfirmed for result in results):
            aim += " on the cases with an answer"
        passed = (
            sum(submission_result.passed for submission_result in submission_results)
            - partial
            - only_ran
        )
        parts = [f"{passed} of {plural(len(submission_results), 'solution')} {aim}"]
        if only_ran:
            parts.append(f"{only_ran} only ran")
    if partial:
        parts.append(f"{partial} with a partial score")
    if unchecked:
        parts.append(f"{plural(unchecked, 'output')} not checked")
    if few := [
        len(set(submission_result.dialogues))
        for submission_result in submission_results
        if submission_result.passed and has_few_dialogues(submission_result)
    ]:
        parts.append(f"but on only {plural(min(few), 'distinct dialogue')}")
    if warned := sum(bool(result.warning) for result in results):
        parts.append(f"{plural(warned, 'case')} with a warning")
    if errors := sum(
        submission_result.judge_error for submission_result in report.submission_results
    ):
        parts.append(f"{errors} met a judge error")
    if skipped := sum(
        len(problem_results.skipped) for problem_results in report.problem_results
    ):
        parts.append(f"{skipped} skipped")
    return (
        ("Interrupted. So far " if report.interrupted else "") + ", ".join(parts) + "."
    )
