"""Holds a contestant to what its folder, or submissions.yaml, says of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from harness.model.problem import Expectation, Requirement
from harness.model.results import ROUNDING, CaseResult, SubmissionResult
from harness.model.test_set import CaseRef
from harness.model.verdict import FOLDERS, Verdict
from harness.text import number

_FAILURES = frozenset(Verdict) - {Verdict.AC, Verdict.CE, Verdict.JE}
FOLDER_NAMES = tuple(
    dict.fromkeys(("accepted", "partially_accepted", *FOLDERS, "rejected"))
)
_AS_SHOWN = (
    0.005 + ROUNDING
)  # reports give a score to two decimals, and that is what a person copies
ANYTHING = Expectation("anything")


def of_folder(name: str, kattis: bool = False) -> Expectation | None:
    if name in FOLDERS:
        verdict = FOLDERS[name]
        return Expectation(
            verdict.value,
            frozenset([verdict.kattis if kattis else verdict]),
            kattis=kattis,
        )
    if name in ("rejected", "brute_force"):
        return Expectation(
            name,
            _FAILURES if name == "rejected" else _FAILURES - {Verdict.WA},
            kattis=kattis,
        )
    return (
        Expectation(name, partial=True, kattis=kattis)
        if name == "partially_accepted"
        else None
    )


def glob_matches(pattern: str, path: str) -> bool:
    """The package format's globs: `*` stays within one name, braces expand, and a folder covers its contents."""
    return not pattern or bool(_glob_expression(pattern).match(path))


def glob_names(pattern: str, path: str) -> bool:
    """Whether a glob matches the path itself, and not just a folder above it."""
    return bool(_glob_expression(pattern).fullmatch(path))


@cache
def _glob_expression(pattern: str) -> re.Pattern[str]:
    parts, depth = [], 0
    balanced = pattern.count("{") == pattern.count("}")
    for character in pattern.rstrip("/"):
        if balanced and (character == "{" or (depth and character in ",}")):
            depth += {"{": 1, ",": 0, "}": -1}[character]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[character])
        elif not (depth and character == " "):  # as in `{a, b}`
            parts.append("[^/]*" if character == "*" else re.escape(character))
    return re.compile("".join(parts) + ")" * depth + "(?:/|$)")


def unexpected(
    expectation: Expectation,
    submission_result: SubmissionResult,
    whole: bool,
    minimise: bool = False,
    lowest: float | None = None,
) -> str:
    """How a trial misses its expectation, or "". On part of a test set, nothing is required to fail.

    `lowest` is the best score of a problem that minimises.
    """
    if submission_result.verdict in (Verdict.CE, Verdict.JE):
        foreseen = (
            submission_result.verdict in (expectation.verdicts or ())
            or expectation == ANYTHING
        )
        return (
            ""
            if foreseen
            else f"expected {expectation.label}, got {submission_result.verdict}"
        )
    verdict = (
        submission_result.groups[-1].verdict.kattis
        if expectation.kattis
        else submission_result.verdict
    )
    misses = chain(
        _wrong_verdict(expectation, submission_result, verdict, whole),
        _not_partial(submission_result, verdict, minimise, lowest, expectation.kattis)
        if expectation.partial and whole
        else (),
        *(
            _unmet(requirement, submission_result, whole, expectation.kattis)
            for requirement in expectation.requirements
        ),
    )
    return next(misses, "")


def _wrong_verdict(
    expectation: Expectation,
    submission_result: SubmissionResult,
    verdict: Verdict,
    whole: bool,
) -> Iterator[str]:
    """`verdict` is the grader's, which may not be that of the first failing case."""
    wanted, expected = expectation.verdicts, f"expected {expectation.label}"
    if wanted and verdict not in wanted and (whole or verdict is not Verdict.AC):
        if submission_result.partial and not expectation.kattis:
            yield f"{expected}, got a partial score of {number(submission_result.score or 0)}"
        elif verdict in (submission_result.verdict, submission_result.verdict.kattis):
            yield f"{expected}, got {submission_result.verdict}"
        elif verdict is Verdict.AC and submission_result.score:
            advice = "move it to partially_accepted"
            yield f"{expected}, but the grader's verdict is AC, with a score of {number(submission_result.score)}; {advice}"
        else:
            yield f"{expected}, but the grader's verdict is {verdict}"
    elif wanted == frozenset([Verdict.AC]) and (
        failure := submission_result.first_failure
    ):
        case, result = failure
        yield f"{expected} on every case, but {case.name} gave {result.verdict}, which the grader forgives"
    elif (
        wanted == frozenset([Verdict.AC])
        and submission_result.partial
        and not (expectation.kattis or expectation.requirements)
    ):
        yield (
            f"expected the full score, got {number(submission_result.score or 0)} of {number(submission_result.max_score or 0)}; "
            "move it to partially_accepted, or state its score under 'contestants:' in tests.yaml"
        )


def _not_partial(
    submission_result: SubmissionResult,
    verdict: Verdict,
    minimise: bool,
    lowest: float | None,
    kattis: bool,
) -> Iterator[str]:
    best = submission_result.score == (
        lowest if minimise else submission_result.max_score
    )
    # A grader that forgives every failure does not make nothing a part of the score.
    failed = verdict is not Verdict.AC or (
        not minimise and submission_result.verdict is not Verdict.AC
    )
    if best or (
        not submission_result.score
        and (failed or (submission_result.partial and not kattis))
    ):
        yield f"expected a partial score, got {number(submission_result.score or 0)}"


def _unmet(
    rule: Requirement, submission_result: SubmissionResult, whole: bool, kattis: bool
) -> Iterator[str]:
    if rule.fault:
        yield rule.fault
    covered = [
        (case, result) for case, result in submission_result.cases if covers(rule, case)
    ]
    verdicts = [
        result.verdict.kattis if kattis else result.verdict for _, result in covered
    ]
    scope = rule.group or rule.scope
    where = f" in {scope}" if scope else ""
    for (case, result), verdict in zip(covered, verdicts, strict=True):
        if rule.permitted is not None and verdict not in rule.permitted:
            yield f"{case.name} gave {result.verdict}, but only {_names(rule.permitted)} is permitted{where}"
    yield from _wrong_share(rule, covered, where, whole)
    if not whole:
        return
    if covered and rule.required is not None and rule.required.isdisjoint(verdicts):
        yield f"no case{where} gave {_names(rule.required)}"
    if rule.message and not any(
        rule.message in r.phrases or rule.message in r.message for _, r in covered
    ):
        yield f"no judge message{where} holds '{rule.message}'"
    if rule.score:
        low, high = rule.score
        slack = ROUNDING if kattis else _AS_SHOWN
        named = [
            group
            for group in submission_result.groups
            if _names_group(rule, group.name)
        ]
        for score in (
            [group.score for group in named]
            if scope
            else [submission_result.score or 0]
        ):
            if not low - slack <= score <= high + slack:
                wanted = (
                    number(low) if low == high else f"{number(low)} to {number(high)}"
                )
                yield f"expected a score of {wanted}{where}, got {number(score)}"


def _wrong_share(
    rule: Requirement,
    covered: Sequence[tuple[CaseRef, CaseResult]],
    where: str,
    whole: bool,
) -> Iterator[str]:
    if not covered:
        return
    case, result = min(covered, key=lambda pair: pair[1].share)
    least = result.share
    got = f"earned {number(100 * least)}%" if least else f"gave {result.verdict}"
    if rule.full and least < 1:
        yield f"expected the full score{where}, but {case.name} {got}"
    elif rule.partial and not least:
        yield f"expected a partial score{where}, but {case.name} {got}"
    elif whole and least == 1 and (rule.partial or rule.full is False):
        yield f"no case{where} lost points"


def covers(rule: Requirement, case: CaseRef) -> bool:
    return (
        case.group == rule.group if rule.group else glob_matches(rule.scope, case.name)
    )


def _names_group(rule: Requirement, name: str) -> bool:
    return name == rule.group if rule.group else glob_names(rule.scope, name)


def _names(verdicts: Iterable[Verdict]) -> str:
    return " or ".join(sorted(verdicts))


def rank(name: str) -> tuple[int, str]:
    """Orders contestants by their folders, accepted ones first."""
    folder = name.partition("/")[0]
    return FOLDER_NAMES.index(folder) if folder in FOLDER_NAMES else len(
        FOLDER_NAMES
    ), name
