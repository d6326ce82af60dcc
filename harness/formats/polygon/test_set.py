"""Reads a package's tests, and those of its checker and validators."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from harness.formats.kattis.reader import clean_copy, flaw_of
from harness.formats.polygon.manifest import PolygonManifest, is_set
from harness.model.limits import MAX_CASES, check_size
from harness.model.problem import CheckerTest
from harness.model.programs import Words
from harness.model.test_set import (
    Case,
    CaseRef,
    FileData,
    GeneratedData,
    Group,
    LegacyGrading,
    Points,
    StoredData,
    TestSet,
    ValidatorArgs,
)
from harness.model.verdict import Verdict
from harness.store.store import Store

_CHECKER_VERDICTS = {
    **{"ok": Verdict.AC, "wrong-answer": Verdict.WA, "presentation-error": Verdict.WA},
    **{"crashed": Verdict.JE, "fail": Verdict.JE},
}


class PolygonTest(NamedTuple):
    """A <test> of the set that is judged."""

    case: Case
    group: str
    points: float | None
    call: GeneratedData | None
    description: str


def judged_testset(manifest: PolygonManifest) -> Element:
    testsets = manifest.top.findall("judging/testset")
    chosen = (
        testsets
        if len(testsets) == 1
        else [each for each in testsets if each.get("name") == "tests"]
    )
    if len(chosen) != 1:
        raise manifest.error("expected one <testset> named 'tests' in <judging>")
    # Pretests only repeat some of the tests.
    if others := [
        each.get("name", "")
        for each in testsets
        if each not in chosen and each.get("name") != "pretests"
    ]:
        manifest.note(
            f"only the testset 'tests' is judged, and not {', '.join(sorted(others))}"
        )
    return chosen[0]


def read_tests(
    manifest: PolygonManifest, testset: Element, store: Store, tells_checker_group: bool
) -> list[PolygonTest]:
    elements = testset.findall("tests/test")
    count = testset.findtext("test-count")
    if count is not None and manifest.number(count, "<test-count>") != len(elements):
        raise manifest.error(
            f"<test-count> is {count.strip()}, but <tests> lists {len(elements)}"
        )
    if len(elements) > MAX_CASES:
        raise manifest.error(f"it has more than the limit of {MAX_CASES:,} tests")
    names = [
        (
            manifest.numbered(testset, "input", index),
            manifest.numbered(testset, "answer", index),
        )
        for index in range(1, len(elements) + 1)
    ]
    wanted = [name for pair in names for name in pair]
    present = _present(manifest, wanted, store)
    # Those of a full package are used where they lie, and no generator or validator has to be built.
    kind = StoredData if all(name in present for name in wanted) else FileData
    tests = []
    for index, (element, (input_name, answer_name)) in enumerate(
        zip(elements, names, strict=True), 1
    ):
        call = call_of(manifest, element.get("cmd", ""), element.get("from-file", ""))
        group, points = element.get("group", ""), element.get("points")
        given = kind(present[input_name]) if input_name in present else call
        if given is None:
            raise manifest.error(
                f"the input of test {index}, '{input_name}', is not in the package"
            )
        case = Case(
            name=f"{index:02}",
            input=given,
            answer=kind(present[answer_name]) if answer_name in present else None,
            origin=input_name if input_name in present else "problem.xml",
            verbatim=True,
            validations=_validations(testset.get("name", ""), group),
            checker_args=_group_options(testset.get("name", ""), group)
            if tells_checker_group
            else (),
            sample=is_set(element, "sample"),
        )
        worth = (
            None
            if points is None
            else manifest.number(points, f"the points of test {index}")
        )
        tests.append(
            PolygonTest(
                case,
                group,
                worth,
                call,
                " ".join(element.get("description", "").split()),
            )
        )
    return tests


def call_of(
    manifest: PolygonManifest, command: str, writes: str = ""
) -> GeneratedData | None:
    """No shell is involved: quotes hold words together, and a backslash is a character like any other."""
    words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', command)]
    if not words:
        return None
    if "/" in writes:
        raise manifest.error(f"expected a plain name for from-file, found '{writes}'")
    return GeneratedData(
        words[0],
        tuple(words[1:]),
        word_for_word=True,
        writes=writes,
        tidied=manifest.well_formed,
    )


def _group_options(testset: str, group: str) -> Words:
    words: list[str] = []
    if testset:
        words += ["--testset", testset]
    if group:
        words += ["--group", group]
    return tuple(words)


def _validations(testset: str, group: str) -> tuple[ValidatorArgs, ...]:
    for_every_validator = ("", _group_options(testset, group))
    return ((for_every_validator,),)


def _present(
    manifest: PolygonManifest, names: Iterable[str], store: Store
) -> dict[str, str]:
    """The path of each file that is there, as UTF-8 with LF. Blanks stay, since a checker may count them."""
    found = {}
    for name in names:
        if os.path.isfile(path := manifest.place(name)):
            check_size(os.path.getsize(path), name)
            flaw = flaw_of(path)
            try:
                found[name] = clean_copy(path, flaw, store) if flaw else path
            except UnicodeError:
                raise manifest.error(
                    f"{name} starts as UTF-16 or UTF-32 text but is not; save it as UTF-8"
                ) from None
    return found


def _own_tests(
    manifest: PolygonManifest, program: Element, kinds: tuple[str, ...], store: Store
) -> Iterator[tuple[str, Element, list[str]]]:
    """The name, element and files of each test of a jury program. A solution can be judged without them."""
    for testset in program.findall("testset"):
        elements = testset.findall("tests/test")
        names = [
            [manifest.numbered(testset, kind, index + 1) for kind in kinds]
            for index in range(len(elements))
        ]
        wanted = [name for each in names for name in each]
        present = _present(manifest, wanted, store)
        for element, own in zip(elements, names, strict=True):
            if all(name in present for name in own):
                yield own[0], element, [present[name] for name in own]
        if missing := [name for name in wanted if name not in present]:
            manifest.note(
                f"some tests of the {program.tag} are left out: {missing[0]} is not in the package"
            )


def validator_tests(
    manifest: PolygonManifest, store: Store
) -> tuple[tuple[Case, ...], tuple[Case, ...]]:
    """The valid ones, and the invalid ones."""
    found: dict[str, list[Case]] = {"valid": [], "invalid": []}
    for validator in manifest.top.findall("assets/validators/validator"):
        for name, test, (path,) in _own_tests(manifest, validator, ("input",), store):
            case = Case(
                name,
                StoredData(path),
                validations=_validations(
                    test.get("testset", ""), test.get("group", "")
                ),
            )
            if (verdict := test.get("verdict", "")) in found:
                found[verdict].append(case)
            else:
                manifest.note(
                    f"{name} is left out: its verdict, '{verdict}', is unknown"
                )
    return tuple(found["valid"]), tuple(found["invalid"])


def checker_tests(manifest: PolygonManifest, store: Store) -> Iterator[CheckerTest]:
    for checker in manifest.top.findall("assets/checker"):
        for name, test, (given, output, answer) in _own_tests(
            manifest, checker, ("input", "output", "answer"), store
        ):
            if (verdict := test.get("verdict", "")) in _CHECKER_VERDICTS:
                yield CheckerTest(
                    Case(name, StoredData(given), StoredData(answer)),
                    output,
                    _CHECKER_VERDICTS[verdict],
                )
            else:
                manifest.note(
                    f"{name} is left out: its verdict, '{verdict}', is unknown"
                )


# Puts a package's tests into groups, and says how each is scored.

# How the checker or the interactor reports a part of a test's points, if it ever does.
PointsGiven = Literal["", "percent", "absolute"]

_POLICIES = ("complete-group", "each-test")
# Adds up what the checker gives, with no maximum.
_OPEN_ENDED = LegacyGrading(
    stop_on_reject=False, flags=("sum", "always_accept"), accept_score=0
)


class _Subtask(NamedTuple):
    name: str
    tests: list[PolygonTest]
    complete: bool
    points: float
    dependencies: Words


class GroupedTests(NamedTuple):
    tests: TestSet
    scored: bool = False
    partial: bool = False  # a test may earn a part of its points
    open_ended: bool = False  # no score is the full one


def grouped(
    manifest: PolygonManifest,
    testset: Element,
    tests: Sequence[PolygonTest],
    given: PointsGiven,
) -> GroupedTests:
    subtasks = _in_order(manifest, _subtasks(manifest, testset, tests))
    cases = {test.case.name: test.case for test in tests}
    if any(subtask.points for subtask in subtasks):
        groups = tuple(_scored(subtask, given) for subtask in subtasks)
        return GroupedTests(
            TestSet(cases, Group("", Points(None, "sum"), groups)),
            scored=True,
            partial=bool(given),
        )
    if given == "absolute" and any(test.points is not None for test in tests):
        if tied := [
            subtask.name
            for subtask in subtasks
            if subtask.complete or subtask.dependencies
        ]:
            raise manifest.error(
                f"no test has points, so the checker's cannot be scored in group {tied[0]}, "
                "which is a complete-group or has dependencies"
            )
        groups = tuple(
            Group(subtask.name, _OPEN_ENDED, _refs(subtask)) for subtask in subtasks
        )
        return GroupedTests(
            TestSet(cases, Group("", _OPEN_ENDED, groups)), scored=True, open_ended=True
        )
    # With no maximum, points that a checker reports all the same are its fault, and never a pass.
    groups = tuple(
        Group(each.name, Points(None, "pass-fail", each.dependencies), _refs(each))
        for each in subtasks
    )
    return GroupedTests(TestSet(cases, Group("", Points(0, "pass-fail"), groups)))


def _scored(subtask: _Subtask, given: PointsGiven) -> Group:
    name, tests, complete, points, dependencies = subtask
    refs = _refs(subtask)
    if not points:
        rules = Points(0, "pass-fail", dependencies)
    elif complete:
        rules = Points(points, "min", dependencies, per_case=points)
    else:
        rules = Points(points, "sum", dependencies)
        refs = tuple(
            ref._replace(points=test.points or 0)
            for ref, test in zip(refs, tests, strict=True)
        )
    if given and dependencies:
        rules = rules._replace(
            partial_requirement="caps" if given == "percent" else "fails"
        )
    return Group(name, rules, refs)


def _refs(subtask: _Subtask) -> tuple[CaseRef, ...]:
    return tuple(
        CaseRef(
            test.case.name,
            subtask.name,
            test.case.name,
            why=test.description or str(test.call or ""),
        )
        for test in subtask.tests
    )


def _subtasks(
    manifest: PolygonManifest, testset: Element, tests: Sequence[PolygonTest]
) -> dict[str, _Subtask]:
    """In the order of their first tests. Those with no test are left out, and cannot be failed."""
    declared = {each.get("name", ""): each for each in testset.findall("groups/group")}
    if len(declared) < len(testset.findall("groups/group")):
        raise manifest.error("two groups have the same name")
    rest = "tests" if not any(test.group for test in tests) else "ungrouped"
    while rest in declared or any(test.group == rest for test in tests):
        rest += "_"
    members: dict[str, list[PolygonTest]] = {}
    for test in tests:
        members.setdefault(test.group or rest, []).append(test)
    subtasks = {}
    for name, own in members.items():
        element = declared.get(name, Element("group"))
        policy = element.get("points-policy", "each-test")
        if policy not in _POLICIES:
            raise manifest.error(
                f"group {name} has the points-policy '{policy}'; expected {' or '.join(_POLICIES)}"
            )
        needed = [
            each.get("group", "") for each in element.findall("dependencies/dependency")
        ]
        if unknown := [
            each for each in needed if each not in declared and each not in members
        ]:
            raise manifest.error(
                f"group {name} depends on '{unknown[0]}', which is no group"
            )
        complete = policy == "complete-group"
        points = _points(manifest, element, own, complete)
        subtasks[name] = _Subtask(
            name,
            own,
            complete,
            points,
            tuple(each for each in needed if each in members),
        )
    return subtasks


def _points(
    manifest: PolygonManifest,
    group: Element,
    tests: Sequence[PolygonTest],
    complete: bool,
) -> float:
    name, total = group.get("name"), math.fsum(test.points or 0 for test in tests)
    stated = manifest.number(group.get("points", "0"), f"the points of group {name}")
    if (
        stated
        and (total or not complete)
        and not math.isclose(stated, total, abs_tol=1e-6)
    ):
        raise manifest.error(
            f"group {name} has {stated:g} points, but those of its tests add up to {total:g}"
        )
    return total or stated


def _in_order(
    manifest: PolygonManifest, subtasks: dict[str, _Subtask]
) -> list[_Subtask]:
    """Each after those that it depends on, and otherwise as they stand."""
    sorter = TopologicalSorter(
        {name: subtask.dependencies for name, subtask in subtasks.items()}
    )
    try:
        sorter.prepare()
    except CycleError as error:
        raise manifest.error(
            f"the dependencies of groups go in a circle: {', '.join(error.args[1])}"
        ) from None
    places = {name: place for place, name in enumerate(subtasks)}
    ready: list[str] = []
    ordered = []
    while ready := sorted([*ready, *sorter.get_ready()], key=places.__getitem__):
        ordered.append(subtasks[ready.pop(0)])
        sorter.done(ordered[-1].name)
    return ordered
