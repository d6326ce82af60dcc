"""Holds a contestant to what its folder, or submissions.yaml, says of it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from harness.model.problem import Expectation, Requirement
from harness.model.results import Trial
from harness.model.verdict import FOLDERS, Verdict
from harness.text import number

_FAILURES = frozenset(Verdict) - {Verdict.AC, Verdict.CE, Verdict.JE}
FOLDER_NAMES = tuple(dict.fromkeys(("accepted", "partially_accepted", *FOLDERS, "rejected")))
ANYTHING = Expectation("anything")


def of_folder(name: str, kattis: bool = False) -> Expectation | None:
    if name in FOLDERS:
        verdict = FOLDERS[name]
        return Expectation(verdict.value, frozenset([verdict.kattis if kattis else verdict]), kattis=kattis)
    if name in ("rejected", "brute_force"):
        return Expectation(name, _FAILURES if name == "rejected" else _FAILURES - {Verdict.WA}, kattis=kattis)
    return Expectation(name, partial=True, kattis=kattis) if name == "partially_accepted" else None


def glob_matches(pattern: str, path: str) -> bool:
    """The package format's globs: `*` stays within one name, braces expand, and a folder covers its contents."""
    return not pattern or bool(_glob_expression(pattern).match(path))


@cache
def _glob_expression(pattern: str) -> re.Pattern[str]:
    parts, depth = [], 0
    balanced = pattern.count("{") == pattern.count("}")
    for character in pattern.rstrip("/"):
        if balanced and (character == "{" or (depth and character in ",}")):
            depth += {"{": 1, ",": 0, "}": -1}[character]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[character])
        else:
            parts.append("[^/]*" if character == "*" else re.escape(character))
    return re.compile("".join(parts) + ")" * depth + "(?:/|$)")


def unexpected(expectation: Expectation, trial: Trial, whole: bool, minimise: bool = False) -> str:
    """How a trial misses its expectation, or "". On part of a test set, nothing is required to fail."""
    return next(_misses(expectation, trial, whole, minimise), "")


def _misses(expectation: Expectation, trial: Trial, whole: bool, minimise: bool) -> Iterator[str]:
    if trial.verdict in (Verdict.CE, Verdict.JE):
        if trial.verdict not in (expectation.verdicts or ()) and expectation != ANYTHING:
            yield f"expected {expectation.label}, got {trial.verdict}"
        return
    verdict = trial.groups[-1].verdict.kattis if expectation.kattis else trial.verdict
    wanted = expectation.verdicts
    if wanted and verdict not in wanted and (whole or verdict is not Verdict.AC):
        yield f"expected {expectation.label}, got {trial.verdict}"
    if expectation.partial and whole:
        full = not minimise and trial.score == trial.max_score
        if full or not (trial.score or verdict is Verdict.AC):
            yield f"expected a partial score, got {number(trial.score or 0)}"
    for requirement in expectation.requirements:
        yield from _unmet(requirement, trial, whole)


def _unmet(rule: Requirement, trial: Trial, whole: bool) -> Iterator[str]:
    covered = [(case, result) for case, result in trial.cases if glob_matches(rule.scope, case.name)]
    where = f" in {rule.scope}" if rule.scope else ""
    for case, result in covered:
        if rule.permitted is not None and result.verdict.kattis not in rule.permitted:
            yield f"{case.name} gave {result.verdict}, but only {_names(rule.permitted)} is permitted{where}"
    if not whole:
        return
    if covered and rule.required is not None and not any(r.verdict.kattis in rule.required for _, r in covered):
        yield f"no case{where} gave {_names(rule.required)}"
    if rule.message and not any(rule.message in result.message for _, result in covered):
        yield f"no judge message{where} holds '{rule.message}'"
    if rule.score:
        low, high = rule.score
        named = [group for group in trial.groups if _glob_expression(rule.scope).fullmatch(group.name)]
        for score in [group.score for group in named] if rule.scope else [trial.score or 0]:
            if not low - 1e-6 <= score <= high + 1e-6:
                wanted = number(low) if low == high else f"{number(low)} to {number(high)}"
                yield f"expected a score of {wanted}{where}, got {number(score)}"


def _names(verdicts: Iterable[Verdict]) -> str:
    return " or ".join(sorted(verdicts))


def rank(name: str) -> tuple[int, str]:
    """Orders contestants by their folders, accepted ones first."""
    folder = name.partition("/")[0]
    return FOLDER_NAMES.index(folder) if folder in FOLDER_NAMES else len(FOLDER_NAMES), name
