"""Reads a package's submissions, and what submissions.yaml expects of them."""

import os
from collections.abc import Iterator

from harness.errors import suggest
from harness.formats.kattis.programs import folder_members, without_strays
from harness.formats.package_reader import PackageReader
from harness.formats.settings import MAP, Node, Settings
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Overlay, Source
from harness.model.test_set import TestSet
from harness.model.verdict import Verdict
from harness.rules.expectations import (
    ANYTHING,
    glob_matches,
    glob_matches_exactly,
    of_folder,
    rank,
)

_VERDICTS = {"AC": Verdict.AC, "WA": Verdict.WA, "TLE": Verdict.TLE, "RTE": Verdict.RE}
# Any other key is a glob of cases or groups, with rules of its own.
_KNOWN_KEYS = (
    "permitted",
    "required",
    "score",
    "message",
    "use_for_time_limit",
    "language",
    "entrypoint",
    "authors",
    "model_solution",
)


def _named(*names: str) -> frozenset[Verdict]:
    return frozenset(_VERDICTS[name] for name in names)


_FOLDER_RULES = {
    "accepted": Requirement(permitted=_named("AC")),
    "rejected": Requirement(required=_named("RTE", "TLE", "WA")),
    "wrong_answer": Requirement(permitted=_named("AC", "WA"), required=_named("WA")),
    "time_limit_exceeded": Requirement(
        permitted=_named("AC", "TLE"), required=_named("TLE")
    ),
    "run_time_error": Requirement(
        permitted=_named("AC", "RTE"), required=_named("RTE")
    ),
    "brute_force": Requirement(
        permitted=_named("AC", "RTE", "TLE"), required=_named("RTE", "TLE")
    ),
}

# The entries of submissions.yaml, each under its glob of submissions.
_Rules = dict[str, Settings]


def read_submissions(
    reader: PackageReader, version: str, overlay: Overlay, tests: TestSet
) -> tuple[Submission, ...]:
    """Reads submissions/, and returns the accepted submissions first."""
    entries = reader.load(f"{reader.root}/submissions/submissions.yaml")
    rules = {pattern: reader.settings(node) for pattern, node in entries.items()}
    has_rules_per_case = version == "2025-09" or bool(rules)
    submissions = []
    for folder, path in _submission_paths(reader):
        name = f"{folder}/{os.path.basename(path)}"
        matching = {
            pattern: settings
            for pattern, settings in rules.items()
            if glob_matches(pattern, name)
        }
        source = _source(reader, path, overlay, matching)
        if has_rules_per_case:
            expectation = _expectation(reader, folder, matching, tests)
        else:
            expectation = of_folder(folder, kattis=True)
        if expectation is None:
            reader.note(
                f"submissions/{folder} names no verdict, "
                "so its submissions are judged without one"
            )
        submissions.append(Submission(name, source, expectation or ANYTHING))

    names = [submission.name for submission in submissions]
    for pattern in rules:
        is_used = any(glob_matches(pattern, name) for name in names)
        if not is_used and pattern not in _FOLDER_RULES:
            reader.note(f"submissions.yaml: '{pattern}' matches no submission")
    return tuple(sorted(submissions, key=lambda submission: rank(submission.name)))


def _submission_paths(reader: PackageReader) -> Iterator[tuple[str, str]]:
    """The name of each submission's folder, and the submission's path."""
    for path in folder_members(reader, f"{reader.root}/submissions"):
        folder = os.path.basename(path)
        if not os.path.isdir(path) and folder != "submissions.yaml":
            reader.note(
                f"submissions/{folder} is skipped: "
                "it is in no folder that says what to expect of it"
            )
        for program in folder_members(reader, path):
            yield folder, program


def _source(
    reader: PackageReader, path: str, overlay: Overlay, matching: _Rules
) -> Source:
    merged = Settings()
    for settings in matching.values():
        merged.update(settings)
    return Source(
        path=without_strays(reader, path),
        overlay=overlay,
        constants=reader.constants,
        language=merged.text("language"),
        entry=merged.text("entrypoint"),
    )


def _expectation(
    reader: PackageReader, folder: str, matching: _Rules, tests: TestSet
) -> Expectation | None:
    """What a submission's folder and the rules that match it expect, if anything."""
    # An entry under the folder's own name replaces its defaults. Others add to them.
    own_entry = matching.get(folder, Settings())
    defaults = _FOLDER_RULES.get(folder, Requirement())
    requirements = list(_requirements(reader, own_entry, defaults))
    for pattern, settings in matching.items():
        if pattern != folder:
            requirements += _requirements(reader, settings, Requirement())
    requirements = [rule for rule in requirements if rule != Requirement(rule.scope)]

    expectation = of_folder(folder, kattis=True)
    if expectation is None:
        if not requirements:
            return None
        expectation = Expectation(folder, kattis=True)
    elif folder in _FOLDER_RULES:  # the requirements say it case by case
        expectation = expectation._replace(verdicts=None)
    checked = tuple(_with_checked_scope(reader, rule, tests) for rule in requirements)
    return expectation._replace(requirements=checked)


def _requirements(
    reader: PackageReader, settings: Settings, defaults: Requirement
) -> Iterator[Requirement]:
    """The rules of one entry of submissions.yaml, and of those nested in it."""
    rule = defaults
    if "permitted" in settings:
        rule = rule._replace(permitted=_read_verdicts(settings["permitted"]))
    if "required" in settings:
        rule = rule._replace(required=_read_verdicts(settings["required"]))
    if "message" in settings:
        rule = rule._replace(message=settings["message"].text())
    if "score" in settings:
        rule = rule._replace(score=_read_score_range(settings["score"]))
    yield from _with_time_limit_role(rule, settings.text("use_for_time_limit").lower())

    for key, node in settings.without(*_KNOWN_KEYS).items():
        if node.kind == MAP:
            yield from _requirements(reader, reader.settings(node), Requirement(key))
        else:
            reader.note(f"{node.place}: unknown key '{key}' is ignored")


def _with_time_limit_role(rule: Requirement, use: str) -> list[Requirement]:
    """The rule, marked with how it bounds the time limit, and any rule that implies."""
    if use == "lower":
        never_slow = Requirement(rule.scope, permitted=_named("AC", "WA", "RTE"))
        return [never_slow, rule._replace(sets_time_limit=True)]
    if use == "upper":
        too_slow = Requirement(rule.scope, required=_named("TLE"))
        return [too_slow, rule._replace(caps_time_limit=True)]
    if use in ("false", "no", "off"):
        return [rule]
    forbids_tle = rule.permitted is not None and Verdict.TLE not in rule.permitted
    demands_tle = rule.required == _named("TLE")
    return [rule._replace(sets_time_limit=forbids_tle, caps_time_limit=demands_tle)]


def _read_verdicts(node: Node) -> frozenset[Verdict]:
    return _named(*(item.choice(_VERDICTS) for item in node.one_or_more()))


def _read_score_range(node: Node) -> tuple[float, float] | None:
    bounds = [item.number() for item in node.one_or_more()]
    if not bounds:
        return None
    return min(bounds), max(bounds)


def _with_checked_scope(
    reader: PackageReader, rule: Requirement, tests: TestSet
) -> Requirement:
    """Makes a rule about nothing one that cannot be met, as it would always hold."""
    fault = _fault_of_scope(rule, tests)
    if not fault:
        return rule
    reader.note(fault)
    return rule._replace(fault=fault)


def _fault_of_scope(rule: Requirement, tests: TestSet) -> str:
    scope = rule.scope
    if not scope:
        return ""
    groups = [group.name for group in tests.groups() if group.name]
    if not any(glob_matches(scope, case.name) for case in tests.root.refs()):
        demands_something = rule.required is not None or rule.message or rule.score
        if scope.rstrip("/") == "sample" and not demands_something:
            return ""  # a package may have no samples
        fault = "matches no group or case"
    elif rule.score and not any(glob_matches_exactly(scope, name) for name in groups):
        fault = "is no group, so it has no score"
    else:
        return ""
    return f"submissions.yaml: '{scope}' {fault}; {suggest(scope, groups)}"
