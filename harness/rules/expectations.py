"""Holds one of the jury's submissions to what its folder or its settings expect."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from harness.model.problem import Expectation, Requirement
from harness.model.results import ROUNDING, JudgedCase, SubmissionResult
from harness.model.test_set import CaseRef
from harness.model.verdict import Verdict
from harness.text import number

ANYTHING = Expectation("anything")

_VERDICT_FOLDERS = {
    "accepted": Verdict.AC,
    "wrong_answer": Verdict.WA,
    "time_limit_exceeded": Verdict.TLE,
    "memory_limit_exceeded": Verdict.MLE,
    "output_limit_exceeded": Verdict.OLE,
    "run_time_error": Verdict.RE,
    "idleness_limit_exceeded": Verdict.ILE,
    "compile_error": Verdict.CE,
}
# In the order in which reports list them.
FOLDER_NAMES = (
    "accepted",
    "partially_accepted",
    *(name for name in _VERDICT_FOLDERS if name != "accepted"),
    "rejected",
)
_FAILURES = frozenset(Verdict) - {Verdict.AC, Verdict.CE, Verdict.JE}
# Reports give a score to two decimals, and that is what a person copies.
_COPIED_SCORE_TOLERANCE = 0.005 + ROUNDING


def of_folder(name: str, kattis: bool = False) -> Expectation | None:
    """Returns what a folder's name expects of the submissions in it, if anything."""
    if name in _VERDICT_FOLDERS:
        verdict = _VERDICT_FOLDERS[name]
        expected = verdict.kattis if kattis else verdict
        return Expectation(verdict.value, frozenset([expected]), kattis=kattis)
    if name == "partially_accepted":
        return Expectation(name, partial=True, kattis=kattis)
    if name == "rejected":
        return Expectation(name, _FAILURES, kattis=kattis)
    if name == "brute_force":
        return Expectation(name, _FAILURES - {Verdict.WA}, kattis=kattis)
    return None


def rank(name: str) -> tuple[int, str]:
    """Returns a key that sorts submissions by their folders, accepted ones first."""
    folder = name.partition("/")[0]
    if folder in FOLDER_NAMES:
        return FOLDER_NAMES.index(folder), name
    return len(FOLDER_NAMES), name


def describe_miss(
    expectation: Expectation,
    submission_result: SubmissionResult,
    whole: bool,
    minimise: bool = False,
    lowest: float | None = None,
) -> str:
    """Says how a submission first misses its expectation, or "" if it meets it.

    Unless the `whole` test set was run, nothing is required to fail. `lowest` is the
    best score of a problem that minimises.
    """
    result = submission_result
    if result.verdict in (Verdict.CE, Verdict.JE):
        if expectation == ANYTHING or result.verdict in (expectation.verdicts or ()):
            return ""
        return f"expected {expectation.label}, got {result.verdict}"

    # A package's grader may give another verdict than that of the first failing case.
    verdict: Verdict = result.verdict
    if expectation.kattis:
        verdict = result.groups[-1].verdict.kattis
    miss = _wrong_verdict(expectation, result, verdict, whole)
    if miss:
        return miss
    if expectation.partial and whole:
        best_score = lowest if minimise else result.max_score
        earned_nothing = _earned_nothing(result, verdict, minimise, expectation.kattis)
        if result.score == best_score or earned_nothing:
            return f"expected a partial score, got {number(result.score or 0)}"
    for requirement in expectation.requirements:
        miss = _unmet(requirement, result, whole, expectation.kattis)
        if miss:
            return miss
    return ""


def _wrong_verdict(
    expectation: Expectation, result: SubmissionResult, verdict: Verdict, whole: bool
) -> str:
    if not expectation.verdicts:
        return ""
    may_fail_elsewhere = not whole and verdict is Verdict.AC
    if verdict not in expectation.verdicts and not may_fail_elsewhere:
        return _describe_wrong_verdict(expectation, result, verdict)
    if expectation.verdicts != {Verdict.AC}:
        return ""

    # An accepted submission must also pass every case, and earn every point.
    if result.first_failure:
        case, failed = result.first_failure
        return (
            f"expected {expectation.label} on every case, but {case.name} gave "
            f"{failed.verdict}, which the grader forgives"
        )
    if result.partial and not expectation.kattis and not expectation.requirements:
        return (
            f"expected the full score, got {number(result.score or 0)} of "
            f"{number(result.max_score or 0)}; move it to partially_accepted, or state "
            "its score under 'contestants:' in tests.yaml"
        )
    return ""


def _describe_wrong_verdict(
    expectation: Expectation, result: SubmissionResult, verdict: Verdict
) -> str:
    expected = f"expected {expectation.label}"
    if result.partial and not expectation.kattis:
        return f"{expected}, got a partial score of {number(result.score or 0)}"
    if verdict in (result.verdict, result.verdict.kattis):
        return f"{expected}, got {result.verdict}"
    if verdict is Verdict.AC and result.score:
        return (
            f"{expected}, but the grader's verdict is AC, with a score of "
            f"{number(result.score)}; move it to partially_accepted"
        )
    return f"{expected}, but the grader's verdict is {verdict}"


def _earned_nothing(
    result: SubmissionResult, verdict: Verdict, minimise: bool, kattis: bool
) -> bool:
    """Tells whether a submission's score is a zero that counts as no partial score."""
    if result.score:
        return False
    if verdict is not Verdict.AC:
        return True
    # A grader that forgives every failure does not make nothing a part of the score.
    if not minimise and result.verdict is not Verdict.AC:
        return True
    return result.partial and not kattis


def _unmet(
    rule: Requirement, result: SubmissionResult, whole: bool, kattis: bool
) -> str:
    """Says how a submission first breaks a requirement, or "" if it meets it."""
    if rule.fault:
        return rule.fault
    covered = [(case, judged) for case, judged in result.cases if _covers(rule, case)]
    verdicts = set()
    for case, judged in covered:
        verdict = judged.verdict.kattis if kattis else judged.verdict
        verdicts.add(verdict)
        if rule.permitted is not None and verdict not in rule.permitted:
            return (
                f"{case.name} gave {judged.verdict}, but only "
                f"{_either(rule.permitted)} is permitted{_where(rule)}"
            )
    miss = _wrong_share(rule, covered, whole)
    if miss or not whole:
        return miss

    if covered and rule.required is not None and rule.required.isdisjoint(verdicts):
        return f"no case{_where(rule)} gave {_either(rule.required)}"
    if rule.message and not _has_message(covered, rule.message):
        return f"no judge message{_where(rule)} holds '{rule.message}'"
    return _wrong_score(rule, result, kattis)


def _has_message(cases: Sequence[JudgedCase], text: str) -> bool:
    return any(
        text in result.matched_messages or text in result.message for _, result in cases
    )


def _wrong_share(rule: Requirement, covered: Sequence[JudgedCase], whole: bool) -> str:
    if not covered:
        return ""
    case, result = min(covered, key=lambda judged: judged[1].share)
    least = result.share
    outcome = f"gave {result.verdict}"
    if least:
        outcome = f"earned {number(100 * least)}%"
    if rule.full and least < 1:
        return f"expected the full score{_where(rule)}, but {case.name} {outcome}"
    if rule.partial and not least:
        return f"expected a partial score{_where(rule)}, but {case.name} {outcome}"
    if whole and least == 1 and (rule.partial or rule.full is False):
        return f"no case{_where(rule)} lost points"
    return ""


def _wrong_score(rule: Requirement, result: SubmissionResult, kattis: bool) -> str:
    if not rule.score:
        return ""
    if rule.group:
        scores = [group.score for group in result.groups if group.name == rule.group]
    elif rule.scope:
        scores = [
            group.score
            for group in result.groups
            if glob_matches_exactly(rule.scope, group.name)
        ]
    else:
        scores = [result.score or 0]

    low, high = rule.score
    tolerance = ROUNDING if kattis else _COPIED_SCORE_TOLERANCE
    wanted = number(low)
    if low != high:
        wanted += f" to {number(high)}"
    for score in scores:
        if not low - tolerance <= score <= high + tolerance:
            return f"expected a score of {wanted}{_where(rule)}, got {number(score)}"
    return ""


def _covers(rule: Requirement, case: CaseRef) -> bool:
    if rule.group:
        return case.group == rule.group
    return glob_matches(rule.scope, case.name)


def _where(rule: Requirement) -> str:
    scope = rule.group or rule.scope
    if not scope:
        return ""
    return f" in {scope}"


def _either(verdicts: Iterable[Verdict]) -> str:
    return " or ".join(sorted(verdicts))


def glob_matches(pattern: str, path: str) -> bool:
    """Tells whether a glob of the Kattis format matches a path or a folder above it.

    `*` stays within one name, and braces expand. An empty glob matches everything.
    """
    return not pattern or bool(_compile_glob(pattern).match(path))


def glob_matches_exactly(pattern: str, path: str) -> bool:
    """Tells whether a glob matches the path itself, and not just a folder above it."""
    return bool(_compile_glob(pattern).fullmatch(path))


@cache
def _compile_glob(pattern: str) -> re.Pattern[str]:
    braces_expand = pattern.count("{") == pattern.count("}")
    parts = []
    depth = 0
    for character in pattern.rstrip("/"):
        if braces_expand and character == "{":
            depth += 1
            parts.append("(?:")
        elif depth and character == "}":
            depth -= 1
            parts.append(")")
        elif depth and character == ",":
            parts.append("|")
        elif depth and character == " ":  # as in `{a, b}`
            continue
        elif character == "*":
            parts.append("[^/]*")
        else:
            parts.append(re.escape(character))
    return re.compile("".join(parts) + ")" * depth + "(?:/|$)")
