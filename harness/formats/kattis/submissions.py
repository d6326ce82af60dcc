"""Reads a package's submissions and what is expected of them."""

import os
from collections.abc import Iterator

from harness.errors import suggest
from harness.formats.kattis.programs import without_strays
from harness.formats.kattis.reader import PackageReader, Settings, members
from harness.formats.settings import LIST, MAP, Node
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Overlay, Source
from harness.model.test_set import TestSet
from harness.model.verdict import Verdict
from harness.rules.expectations import (
    ANYTHING,
    glob_matches,
    glob_names,
    of_folder,
    rank,
)

_VERDICTS = {"AC": Verdict.AC, "WA": Verdict.WA, "TLE": Verdict.TLE, "RTE": Verdict.RE}
_RULE_KEYS = ("permitted", "required", "score", "message", "use_for_time_limit")
_OTHER_KEYS = ("language", "entrypoint", "authors", "model_solution")
# Permitted and required verdicts; nothing stands for any.
_FOLDER_RULES = {
    "accepted": ("AC", ""),
    "rejected": ("", "RTE TLE WA"),
    "wrong_answer": ("AC WA", "WA"),
    "time_limit_exceeded": ("AC TLE", "TLE"),
    "run_time_error": ("AC RTE", "RTE"),
    "brute_force": ("AC RTE TLE", "RTE TLE"),
}


def read_submissions(
    reader: PackageReader, version: str, overlay: Overlay, tests: TestSet
) -> tuple[Submission, ...]:
    folder = f"{reader.root}/submissions"
    rules = {
        key: reader.settings(node, None)
        for key, node in reader.load(f"{folder}/submissions.yaml", None).items()
    }
    case_by_case = version == "2025-09" or bool(rules)
    submissions = []
    for path in members(reader, folder):
        label = os.path.basename(path)
        if not os.path.isdir(path) and label != "submissions.yaml":
            reader.note(
                f"submissions/{label} is skipped: it is in no folder that says what to expect of it"
            )
        for program in members(reader, path):
            name = f"{label}/{os.path.basename(program)}"
            matching = {
                pattern: settings
                for pattern, settings in rules.items()
                if glob_matches(pattern, name)
            }
            about = {
                key: node
                for settings in matching.values()
                for key, node in settings.items()
            }
            source = Source(
                path=without_strays(reader, program),
                overlay=overlay,
                constants=reader.constants,
                language=about["language"].text() if "language" in about else "",
                entry=about["entrypoint"].text() if "entrypoint" in about else "",
            )
            expectation = (
                _expectation(reader, label, matching)
                if case_by_case
                else of_folder(label, kattis=True)
            )
            if expectation is None:
                reader.note(
                    f"submissions/{label} names no verdict, so its submissions are judged without one"
                )
            else:
                checked = (
                    _checked(reader, rule, tests) for rule in expectation.requirements
                )
                expectation = expectation._replace(requirements=tuple(checked))
            submissions.append(Submission(name, source, expectation or ANYTHING))
    for pattern in rules:
        if pattern not in _FOLDER_RULES and not any(
            glob_matches(pattern, each.name) for each in submissions
        ):
            reader.note(f"submissions.yaml: '{pattern}' matches no submission")
    return tuple(sorted(submissions, key=lambda submission: rank(submission.name)))


def _checked(reader: PackageReader, rule: Requirement, tests: TestSet) -> Requirement:
    """A rule about nothing would hold whatever the submission did, so it is made one that cannot be met."""
    if not rule.scope:
        return rule
    groups = [group.name for group in tests.groups() if group.name]
    demands = rule.required is not None or rule.message or rule.score
    if not any(glob_matches(rule.scope, case.name) for case in tests.root.refs()):
        if (
            rule.scope.rstrip("/") == "sample" and not demands
        ):  # a package may have no samples
            return rule
        fault = f"submissions.yaml: '{rule.scope}' matches no group or case; {suggest(rule.scope, groups)}"
    elif rule.score and not any(glob_names(rule.scope, name) for name in groups):
        fault = f"submissions.yaml: '{rule.scope}' is no group, so it has no score; {suggest(rule.scope, groups)}"
    else:
        return rule
    reader.note(fault)
    return rule._replace(fault=fault)


def _expectation(
    reader: PackageReader, label: str, matching: dict[str, Settings]
) -> Expectation | None:
    base = of_folder(label, kattis=True)
    default = Requirement()
    if label in _FOLDER_RULES and base:
        permitted, required = (
            frozenset(_VERDICTS[v] for v in names.split()) or None
            for names in _FOLDER_RULES[label]
        )
        default, base = (
            Requirement("", permitted, required),
            base._replace(verdicts=None),
        )
    # The folder's own name replaces its defaults; any other pattern adds to them.
    requirements = [
        requirement
        for pattern, settings in {label: matching.get(label, {}), **matching}.items()
        for requirement in _requirements(
            reader, settings, default if pattern == label else Requirement()
        )
        if requirement != Requirement(requirement.scope)
    ]
    if base is None and not requirements:
        return None
    return (base or Expectation(label, kattis=True))._replace(
        requirements=tuple(requirements)
    )


def _requirements(
    reader: PackageReader, settings: Settings, rule: Requirement
) -> Iterator[Requirement]:
    if "permitted" in settings:
        rule = rule._replace(permitted=_verdicts(settings["permitted"]))
    if "required" in settings:
        rule = rule._replace(required=_verdicts(settings["required"]))
    if "message" in settings:
        rule = rule._replace(message=settings["message"].text())
    if score := settings.get("score"):
        bounds = [
            item.number() for item in (score.items() if score.kind == LIST else [score])
        ]
        rule = rule._replace(score=(min(bounds), max(bounds)) if bounds else None)
    use = (
        settings["use_for_time_limit"].text().lower()
        if "use_for_time_limit" in settings
        else ""
    )
    if use == "lower":
        yield Requirement(
            rule.scope, permitted=frozenset(_VERDICTS.values()) - {Verdict.TLE}
        )
    elif use == "upper":
        yield Requirement(rule.scope, required=frozenset([Verdict.TLE]))
    never_slow = rule.permitted is not None and Verdict.TLE not in rule.permitted
    by_verdicts = use not in ("false", "no", "off", "upper", "lower")
    yield rule._replace(
        sets_time_limit=use == "lower" or (by_verdicts and never_slow),
        caps_time_limit=use == "upper"
        or (by_verdicts and rule.required == frozenset([Verdict.TLE])),
    )
    for key, node in settings.items():
        if key in (*_RULE_KEYS, *_OTHER_KEYS):
            continue
        if node.kind == MAP:
            yield from _requirements(
                reader, reader.settings(node, None), Requirement(key)
            )
        else:
            reader.note(f"{node.place}: unknown key '{key}' is ignored")


def _verdicts(node: Node) -> frozenset[Verdict]:
    return frozenset(
        _VERDICTS[item.choice(_VERDICTS)]
        for item in (node.items() if node.kind == LIST else [node])
    )
