"""The figures and phrases that every report gives alike."""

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
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.rules.scoring import groups_lost_on_failure
from harness.text import number, plural

RAN = "ran"  # in place of AC, where nothing says that the output is right
PARTIAL = "partial"  # in place of AC, where it earned less than all the points
# The title of a column of failed cases, if some of them only lost points.
WEAKEST_CASE = "Weakest case"

_UNCHECKED_MESSAGE = "there is no answer, so the output was not checked"
_SUSPICIOUS_RUNS_PER_DIALOGUE = 10


# Figures


def score_text(score: float | None, maximum: float | None) -> str:
    """Returns a score such as "37.5/100". An unknown score is a dash."""
    earned = "-"
    if score is not None:
        earned = number(round(score, 2))
    if maximum is None:
        return earned
    if score is not None and _is_near_miss(score, maximum):
        earned = number(score)  # with more digits, so that it does not look full
    return f"{earned}/{number(round(maximum, 2))}"


def _is_near_miss(score: float, maximum: float) -> bool:
    return round(score, 2) == round(maximum, 2) and score < maximum - ROUNDING


def percent(share: float) -> str:
    """Returns a share from 0 to 1 as a percentage."""
    percentage = round(100 * share, 2)
    if share < 1:
        percentage = min(percentage, 99.99)  # a near miss must not look full
    return f"{number(percentage)}%"


def usage_text(cpu_s: float, wall_s: float, memory_mb: float) -> str:
    """Returns the time and memory that a run used."""
    parts = [f"{cpu_s:.2f} s CPU"]
    if wall_differs(cpu_s, wall_s):
        parts.append(f"{wall_s:.2f} s wall")
    parts.append(f"{memory_text(memory_mb)} MB")
    return ", ".join(parts)


def wall_differs(cpu_s: float, wall_s: float) -> bool:
    """Whether the wall time is far enough from the CPU time to be worth showing."""
    return abs(wall_s - cpu_s) > 0.05 + 0.25 * min(cpu_s, wall_s)


def memory_text(memory_mb: float) -> str:
    """Returns whole megabytes, after a < if only an upper bound is known."""
    if isinstance(memory_mb, UpperBound):
        return f"<{memory_mb:.0f}"
    return f"{memory_mb:.0f}"


def first_line(text: str) -> str:
    """Returns a text up to its first line break."""
    return text.partition("\n")[0]


# One case


def case_verdict(result: CaseResult) -> str:
    """Returns the verdict as people see it: an AC may be RAN or PARTIAL."""
    if result.unchecked:
        return RAN
    if result.partial:
        return PARTIAL
    return result.verdict


def case_message(result: CaseResult) -> str:
    """Returns the reason for a case's verdict, or "" if there is nothing to say."""
    if result.unchecked and not result.message:
        return _UNCHECKED_MESSAGE
    return result.message


def case_score(result: CaseResult) -> str:
    """Returns what the jury's score for a case came to, or "" if it gave none."""
    has_score = result.score is not None or result.fraction is not None
    if result.verdict is not Verdict.AC or not has_score:
        return ""
    if result.points is not None and result.max_points != 0:
        return score_text(result.points, result.max_points)
    if result.score is None:
        return percent(result.share)
    return number(result.score)


def shown_evidence(result: CaseResult) -> Evidence | None:
    """Returns the evidence that belongs in a report.

    Of a case that passed, --transcripts keeps the dialogue alone. That is meant for a
    file of its own.
    """
    evidence = result.evidence
    if evidence is None:
        return None
    is_only_a_dialogue = evidence == Evidence(transcripts=evidence.transcripts)
    if result.verdict is Verdict.AC and is_only_a_dialogue:
        return None
    return evidence


# One solution


def submission_verdict(result: SubmissionResult) -> str:
    """Returns the verdict as people see it: an AC may be RAN or PARTIAL."""
    if result.only_ran:
        return RAN
    if result.partial:
        return PARTIAL
    return result.verdict


def is_settled(result: SubmissionResult) -> bool:
    """Whether it has a verdict. An interrupted one has only if a case has failed."""
    return result.finished or result.first_failure is not None


def is_own_partial(result: SubmissionResult) -> bool:
    """Whether it is a solution that the user named, and it has a partial score."""
    return result.partial and result.submission.expectation is None


def weakest_case(result: SubmissionResult) -> CaseRef | None:
    """Returns the first case that failed or, if none did, the one that lost most."""
    found = result.costliest_partial if result.partial else result.first_failure
    if found is None:
        return None
    case, _ = found
    return case


def submission_score(results: ProblemResults, result: SubmissionResult) -> str:
    """Returns a solution's score, or "" where a score would mean nothing."""
    if not has_scores(results) or result.only_ran:
        return ""
    text = score_text(result.score, result.max_score)
    if is_lower_bound(results, result):
        return f">={text}"
    return text


def is_lower_bound(results: ProblemResults, result: SubmissionResult) -> bool:
    """Whether a case that did not run could still have added to the score.

    The rest of a group that is already lost could not.
    """
    if result.score is None or not result.cases:
        return False
    tests = results.problem.tests
    cases = tests.refs()
    if len(result.cases) == len(cases):
        return False

    lost_by_failure_in = groups_lost_on_failure(tests.root)
    failed_groups = {
        case.group
        for case, case_result in result.cases
        if case_result.verdict is not Verdict.AC
    }
    lost_groups = set()
    for name in failed_groups & lost_by_failure_in.keys():
        lost_groups |= {group.name for group in lost_by_failure_in[name].groups()}
    ran = {case.name for case, _ in result.cases}
    return any(case.name not in ran and case.group not in lost_groups for case in cases)


def warnings(result: SubmissionResult) -> dict[str, str]:
    """Returns each distinct warning, with words for the cases that gave it.

    One fault in the source tends to give the same warning on every case.
    """
    cases_by_warning: dict[str, list[str]] = {}
    for case, case_result in result.distinct_cases:
        if case_result.warning:
            cases_by_warning.setdefault(case_result.warning, []).append(case.name)

    texts = {}
    for warning, (first, *others) in cases_by_warning.items():
        texts[warning] = f"case {first}"
        if others:
            texts[warning] += f" and {len(others)} more"
    return texts


def count_distinct_dialogues(result: SubmissionResult) -> int:
    """Returns how many of the runs that --runs asked for differed."""
    return len(set(result.dialogue_digests))


def has_few_dialogues(result: SubmissionResult) -> bool:
    """Whether --runs mostly repeated the same dialogues."""
    runs = len(result.dialogue_digests)
    distinct = count_distinct_dialogues(result)
    return runs > 0 and runs >= distinct * _SUSPICIOUS_RUNS_PER_DIALOGUE


def path_of(submission: Submission) -> str | None:
    """Returns a solution's path as a user would type it, or None for a command."""
    if not submission.source.path:
        return None
    return files.display_path(submission.source.path)


# One problem


def problem_facts(problem: Problem) -> str:
    """Returns a problem's task type, size and limits, for its heading."""
    facts = []
    task_type_name = problem.task_type.traits.name
    if task_type_name:
        facts.append(task_type_name)
    if problem.task_type.passes > 1:
        facts.append("multi-pass")
    facts.append(plural(len(problem.tests.distinct_refs()), "case"))
    if problem.inference:
        facts.append("time limit inferred")
    else:
        facts.append(f"{number(problem.limits.time_s)} s")
    facts.append(f"{problem.limits.memory_mb} MB")
    return ", ".join(facts)


def has_scores(results: ProblemResults) -> bool:
    """Whether scores are shown. Loose samples have none, unless some are partial."""
    is_loose = isinstance(results.problem.origin, FolderOrigin)
    return not is_loose or has_partial_scores(results)


def has_partial_scores(results: ProblemResults) -> bool:
    """Whether some solution failed no case, and yet lacks points."""
    return any(result.partial for result in results.submission_results)


def score_notes(results: ProblemResults) -> list[str]:
    """Returns the warnings that go with a table of scores."""
    if not has_scores(results):
        return []
    notes = []
    if not results.ran_all_cases:
        notes.append("Scores count the selected cases only.")
    if any(is_lower_bound(results, result) for result in results.submission_results):
        notes.append(
            "A score with >= is a lower bound: cases that did not run earn nothing."
        )
    return notes


def dialogue_notes(results: ProblemResults) -> list[str]:
    """Returns, for each solution, how much --runs has really tested."""
    notes = []
    for result in results.submission_results:
        runs = len(result.dialogue_digests)
        if runs < 2 or result.judge_error:
            continue
        dialogues = plural(count_distinct_dialogues(result), "distinct dialogue")
        note = f"{result.submission.name}: {dialogues} in {runs} runs."
        if has_few_dialogues(result):
            note += (
                " If the jury's program is seeded from the clock, "
                "seed it from JUDGE_SEED instead."
            )
        notes.append(note)
    return notes


def goes_by_paths(results: ProblemResults) -> bool:
    """Whether the user's solutions lie in several folders, so that paths name them."""
    folders = set()
    for result in results.submission_results:
        submission = result.submission
        if submission.expectation is None and submission.source.path:
            folders.add(os.path.dirname(submission.source.path))
    return len(folders) > 1


def with_display_names(results: ProblemResults) -> ProblemResults:
    """Returns the results with the names that people should see.

    JSON does not use them, since it has the name and the path apart.
    """
    if not goes_by_paths(results):
        return results
    renamed = []
    for result in results.submission_results:
        submission = result.submission
        name = path_of(submission) or submission.name
        renamed.append(result._replace(submission=submission._replace(name=name)))
    return results._replace(submission_results=tuple(renamed))


# A whole run


def summary(report: Report) -> str:
    """Returns the sentence that sums a run up."""
    finished = [result for result in report.submission_results if result.finished]
    if report.interrupted and not finished:
        return "Interrupted before any solution had finished."
    case_results = [
        case_result
        for result in report.submission_results
        for _, case_result in result.distinct_cases
    ]
    clauses = [
        *_solution_clauses(report, finished, case_results),
        *_doubt_clauses(finished, case_results),
        *_not_judged_clauses(report),
    ]
    sentence = f"{', '.join(clauses)}."
    if report.interrupted:
        return f"Interrupted. So far {sentence}"
    return sentence


def _solution_clauses(
    report: Report, finished: list[SubmissionResult], case_results: list[CaseResult]
) -> list[str]:
    partial = sum(map(is_own_partial, finished))
    only_ran = sum(result.only_ran for result in finished)
    passed = sum(result.passed for result in finished) - partial - only_ran
    solutions = plural(len(finished), "solution")

    if finished and only_ran == len(finished):
        clauses = [f"{solutions} ran, with no verdict"]
    else:
        clauses = [
            f"{passed} of {solutions} {_meaning_of_a_pass(report, case_results)}"
        ]
        if only_ran:
            clauses.append(f"{only_ran} only ran")
    if partial:
        clauses.append(f"{partial} with a partial score")
    return clauses


def _meaning_of_a_pass(report: Report, case_results: list[CaseResult]) -> str:
    meaning = "accepted"
    if any(result.submission.expectation for result in report.submission_results):
        meaning = "as expected"
    if any(result.unchecked and not result.unconfirmed for result in case_results):
        meaning += " on the cases with an answer"
    return meaning


def _doubt_clauses(
    finished: list[SubmissionResult], case_results: list[CaseResult]
) -> list[str]:
    clauses = []
    unchecked = sum(result.unchecked for result in case_results)
    if unchecked:
        clauses.append(f"{plural(unchecked, 'output')} not checked")

    low_counts = [
        count_distinct_dialogues(result)
        for result in finished
        if result.passed and has_few_dialogues(result)
    ]
    if low_counts:
        clauses.append(f"but on only {plural(min(low_counts), 'distinct dialogue')}")

    warned = sum(bool(result.warning) for result in case_results)
    if warned:
        clauses.append(f"{plural(warned, 'case')} with a warning")
    return clauses


def _not_judged_clauses(report: Report) -> list[str]:
    clauses = []
    judge_errors = sum(result.judge_error for result in report.submission_results)
    if judge_errors:
        clauses.append(f"{judge_errors} met a judge error")
    skipped = sum(len(results.skipped) for results in report.problem_results)
    if skipped:
        clauses.append(f"{skipped} skipped")
    return clauses
