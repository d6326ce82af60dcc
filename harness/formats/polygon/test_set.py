"""Reads a package's tests and groups, and the tests of its checker and validators."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from harness.formats.package_reader import clean_copy, flaw_of
from harness.formats.polygon.manifest import PolygonManifest, is_set
from harness.model.limits import MAX_CASES, check_size
from harness.model.problem import CheckerTest
from harness.model.programs import Strings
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
from harness.records import NamedTuple

_CHECKER_VERDICTS = {
    "ok": Verdict.AC,
    "wrong-answer": Verdict.WA,
    "presentation-error": Verdict.WA,
    "crashed": Verdict.JE,
    "fail": Verdict.JE,
}
_POINTS_POLICIES = ("complete-group", "each-test")
# Adds up what the checker gives, with no maximum.
_OPEN_ENDED = LegacyGrading(
    stop_on_reject=False, flags=("sum", "always_accept"), accept_score=0
)


class PolygonTest(NamedTuple):
    """A <test> of the testset that is judged."""

    case: Case
    group: str
    points: float | None
    call: GeneratedData | None  # even if the package holds its output
    description: str


class PartialPoints(Enum):
    """How the checker or the interactor reports a part of a test's points."""

    NEVER = auto()
    PERCENT = auto()
    ABSOLUTE = auto()


class ScoredTests(NamedTuple):
    """The test set, and what kind of scores it gives."""

    tests: TestSet
    scored: bool = False
    partial: bool = False  # a test may earn a part of its points
    open_ended: bool = False  # no score is the full one


def judged_testset(manifest: PolygonManifest) -> Element:
    """The only <testset>, or else the one named `tests`."""
    testsets = manifest.top.findall("judging/testset")
    if len(testsets) == 1:
        return testsets[0]
    names = [testset.get("name", "") for testset in testsets]
    if names.count("tests") != 1:
        raise manifest.error("expected one <testset> named 'tests' in <judging>")
    # Pretests only repeat some of the tests.
    others = sorted(name for name in names if name not in ("tests", "pretests"))
    if others:
        manifest.note(
            f"only the testset 'tests' is judged, and not {', '.join(others)}"
        )
    return testsets[names.index("tests")]


def read_tests(
    manifest: PolygonManifest, testset: Element, tells_checker_group: bool
) -> list[PolygonTest]:
    """Reads the tests in order. Those that the package lacks are to be generated."""
    elements = _test_elements(manifest, testset)
    file_names = _file_names(manifest, testset, len(elements), ("input", "answer"))
    wanted = [name for pair in file_names for name in pair]
    paths = _present_files(manifest, wanted)
    # A full package's files are used where they lie, and then no generator or
    # validator has to be built.
    is_full = all(name in paths for name in wanted)
    data_type = StoredData if is_full else FileData
    data = {name: data_type(path) for name, path in paths.items()}

    tests = []
    for index, element in enumerate(elements):
        number = index + 1
        input_name, answer_name = file_names[index]
        call = read_call(manifest, element.get("cmd", ""), element.get("from-file", ""))
        input_data = data.get(input_name, call)
        if input_data is None:
            raise manifest.error(
                f"the input of test {number}, '{input_name}', is not in the package"
            )
        group = element.get("group", "")
        options = _testlib_options(testset.get("name", ""), group)
        case = Case(
            name=f"{number:02}",
            input=input_data,
            answer=data.get(answer_name),
            origin=input_name if input_name in data else "problem.xml",
            verbatim=True,
            validations=_for_every_validator(options),
            sample=is_set(element, "sample"),
        )
        if tells_checker_group:
            case = case._replace(checker_args=options)
        points = None
        if "points" in element.attrib:
            what = f"the points of test {number}"
            points = manifest.number(element.get("points"), what)
        description = " ".join(element.get("description", "").split())
        tests.append(PolygonTest(case, group, points, call, description))
    return tests


def read_call(
    manifest: PolygonManifest, command: str, writes: str = ""
) -> GeneratedData | None:
    """Reads a generator's call, if there is one.

    No shell is involved: quotes hold words together, and a backslash is not special.
    """
    words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', command)]
    if not words:
        return None
    if "/" in writes:
        raise manifest.error(f"expected a plain name for from-file, found '{writes}'")
    return GeneratedData(
        generator=words[0],
        args=tuple(words[1:]),
        word_for_word=True,
        writes=writes,
        tidied=manifest.well_formed,
    )


def read_validator_tests(
    manifest: PolygonManifest,
) -> tuple[tuple[Case, ...], tuple[Case, ...]]:
    """The inputs that the validators must accept, and those that they must reject."""
    by_verdict: dict[str, list[Case]] = {"valid": [], "invalid": []}
    for validator in manifest.top.findall("assets/validators/validator"):
        for test in _jury_tests(manifest, validator, ("input",), by_verdict):
            options = _testlib_options(
                test.element.get("testset", ""), test.element.get("group", "")
            )
            case = Case(
                name=test.name,
                input=StoredData(test.paths["input"]),
                validations=_for_every_validator(options),
            )
            by_verdict[test.verdict].append(case)
    return tuple(by_verdict["valid"]), tuple(by_verdict["invalid"])


def read_checker_tests(manifest: PolygonManifest) -> tuple[CheckerTest, ...]:
    """The outputs with which the author tests the checker."""
    tests = []
    kinds = ("input", "output", "answer")
    for checker in manifest.top.findall("assets/checker"):
        for test in _jury_tests(manifest, checker, kinds, _CHECKER_VERDICTS):
            case = Case(
                name=test.name,
                input=StoredData(test.paths["input"]),
                answer=StoredData(test.paths["answer"]),
            )
            verdict = _CHECKER_VERDICTS[test.verdict]
            tests.append(CheckerTest(case, test.paths["output"], verdict))
    return tuple(tests)


def group_tests(
    manifest: PolygonManifest,
    testset: Element,
    tests: Sequence[PolygonTest],
    partial_points: PartialPoints,
) -> ScoredTests:
    """Puts the tests into groups, and says how each is scored."""
    subtasks = _in_dependency_order(manifest, _read_subtasks(manifest, testset, tests))
    cases = {test.case.name: test.case for test in tests}

    if any(subtask.points for subtask in subtasks):
        groups = [_scored_group(subtask, partial_points) for subtask in subtasks]
        root = Group("", Points(None, "sum"), tuple(groups))
        partial = partial_points is not PartialPoints.NEVER
        return ScoredTests(TestSet(cases, root), scored=True, partial=partial)

    mentions_points = any(test.points is not None for test in tests)
    if partial_points is PartialPoints.ABSOLUTE and mentions_points:
        groups = [_open_ended_group(manifest, subtask) for subtask in subtasks]
        root = Group("", _OPEN_ENDED, tuple(groups))
        return ScoredTests(TestSet(cases, root), scored=True, open_ended=True)

    groups = [_pass_fail_group(subtask) for subtask in subtasks]
    root = Group("", Points(0, "pass-fail"), tuple(groups))
    return ScoredTests(TestSet(cases, root))


def _test_elements(manifest: PolygonManifest, testset: Element) -> list[Element]:
    elements = testset.findall("tests/test")
    count = testset.findtext("test-count")
    if count is not None and manifest.number(count, "<test-count>") != len(elements):
        raise manifest.error(
            f"<test-count> is {count.strip()}, but <tests> lists {len(elements)}"
        )
    if len(elements) > MAX_CASES:
        raise manifest.error(f"it has more than the limit of {MAX_CASES:,} tests")
    return elements


def _file_names(
    manifest: PolygonManifest, testset: Element, count: int, kinds: Strings
) -> list[list[str]]:
    """For each test, the name of its file of each kind, such as input and answer."""
    return [
        [manifest.test_file_name(testset, kind, number) for kind in kinds]
        for number in range(1, count + 1)
    ]


def _present_files(manifest: PolygonManifest, names: Iterable[str]) -> dict[str, str]:
    """The path of each file that is there, or of its copy as UTF-8 with LF line ends.

    Blanks stay, since a checker may count them.
    """
    paths = {}
    for name in names:
        path = manifest.path_of(name)
        if not os.path.isfile(path):
            continue
        check_size(os.path.getsize(path), name)
        flaw = flaw_of(path)
        if flaw:
            try:
                path = clean_copy(path, flaw, manifest.store)
            except UnicodeError:
                raise manifest.error(
                    f"{name} starts as UTF-16 or UTF-32 text but is not; "
                    "save it as UTF-8"
                ) from None
        paths[name] = path
    return paths


def _testlib_options(testset: str, group: str) -> Strings:
    words: list[str] = []
    if testset:
        words += ["--testset", testset]
    if group:
        words += ["--group", group]
    return tuple(words)


def _for_every_validator(args: Strings) -> tuple[ValidatorArgs, ...]:
    one_validation = (("", args),)
    return (one_validation,)


class _JuryTest(NamedTuple):
    """A test of the checker or of a validator."""

    name: str
    element: Element
    verdict: str
    paths: dict[str, str]  # by kind of file


def _jury_tests(
    manifest: PolygonManifest, program: Element, kinds: Strings, verdicts: Iterable[str]
) -> Iterator[_JuryTest]:
    """A jury program's usable tests. A solution can be judged without the others."""
    for testset in program.findall("testset"):
        elements = testset.findall("tests/test")
        file_names = _file_names(manifest, testset, len(elements), kinds)
        wanted = [name for names in file_names for name in names]
        present = _present_files(manifest, wanted)
        for element, names in zip(elements, file_names, strict=True):
            if not all(name in present for name in names):
                continue
            verdict = element.get("verdict", "")
            if verdict in verdicts:
                paths = dict(zip(kinds, map(present.__getitem__, names), strict=True))
                yield _JuryTest(names[0], element, verdict, paths)
            else:
                manifest.note(
                    f"{names[0]} is left out: its verdict, '{verdict}', is unknown"
                )
        missing = [name for name in wanted if name not in present]
        if missing:
            manifest.note(
                f"some tests of the {program.tag} are left out: "
                f"{missing[0]} is not in the package"
            )


class _Subtask(NamedTuple):
    """One of Polygon's groups."""

    name: str
    tests: list[PolygonTest]
    is_complete_group: bool  # it is scored as a whole, and not test by test
    points: float
    dependencies: Strings

    def refs(self) -> tuple[CaseRef, ...]:
        return tuple(
            CaseRef(
                name=test.case.name,
                group=self.name,
                case=test.case.name,
                why=test.description or str(test.call or ""),
            )
            for test in self.tests
        )


def _read_subtasks(
    manifest: PolygonManifest, testset: Element, tests: Sequence[PolygonTest]
) -> dict[str, _Subtask]:
    """In the order of their first tests. One with no test is left out."""
    elements = testset.findall("groups/group")
    declared = {element.get("name", ""): element for element in elements}
    if len(declared) < len(elements):
        raise manifest.error("two groups have the same name")
    members = _tests_by_group(tests, declared)
    subtasks = {}
    for name, own_tests in members.items():
        element = declared.get(name, Element("group"))
        is_complete_group = _points_policy(manifest, element) == "complete-group"
        dependencies = []
        for dependency in element.findall("dependencies/dependency"):
            other = dependency.get("group", "")
            if other in members:
                dependencies.append(other)
            elif other not in declared:  # a group with no test cannot be failed
                raise manifest.error(
                    f"group {name} depends on '{other}', which is no group"
                )
        subtasks[name] = _Subtask(
            name=name,
            tests=own_tests,
            is_complete_group=is_complete_group,
            points=_group_points(manifest, element, own_tests, is_complete_group),
            dependencies=tuple(dependencies),
        )
    return subtasks


def _tests_by_group(
    tests: Sequence[PolygonTest], declared: Iterable[str]
) -> dict[str, list[PolygonTest]]:
    """Tests without a group get one, under a name that is not in use."""
    in_use = {test.group for test in tests if test.group}
    default = "ungrouped" if in_use else "tests"
    while default in in_use or default in declared:
        default += "_"
    members: dict[str, list[PolygonTest]] = {}
    for test in tests:
        members.setdefault(test.group or default, []).append(test)
    return members


def _points_policy(manifest: PolygonManifest, group: Element) -> str:
    policy = group.get("points-policy", "each-test")
    if policy not in _POINTS_POLICIES:
        raise manifest.error(
            f"group {group.get('name')} has the points-policy '{policy}'; "
            f"expected {' or '.join(_POINTS_POLICIES)}"
        )
    return policy


def _group_points(
    manifest: PolygonManifest,
    group: Element,
    tests: Sequence[PolygonTest],
    is_complete_group: bool,
) -> float:
    """The points of a group's tests. Only a complete group may have others alone."""
    name = group.get("name")
    total = math.fsum(test.points or 0 for test in tests)
    stated = manifest.number(group.get("points", "0"), f"the points of group {name}")
    if is_complete_group and not total:
        return stated
    if stated and not math.isclose(stated, total, abs_tol=1e-6):
        raise manifest.error(
            f"group {name} has {stated:g} points, "
            f"but those of its tests add up to {total:g}"
        )
    return total or stated


def _in_dependency_order(
    manifest: PolygonManifest, subtasks: dict[str, _Subtask]
) -> list[_Subtask]:
    """Each after those that it depends on, and otherwise as they stand."""
    graph = {name: subtask.dependencies for name, subtask in subtasks.items()}
    sorter = TopologicalSorter(graph)
    try:
        sorter.prepare()
    except CycleError as error:
        raise manifest.error(
            f"the dependencies of groups go in a circle: {', '.join(error.args[1])}"
        ) from None
    positions = {name: position for position, name in enumerate(subtasks)}
    ready: set[str] = set()
    ordered = []
    while sorter.is_active():
        ready.update(sorter.get_ready())
        name = min(ready, key=positions.__getitem__)
        ready.remove(name)
        sorter.done(name)
        ordered.append(subtasks[name])
    return ordered


def _scored_group(subtask: _Subtask, partial_points: PartialPoints) -> Group:
    refs = subtask.refs()
    points = subtask.points
    if not points:
        scoring = Points(0, "pass-fail", subtask.dependencies)
    elif subtask.is_complete_group:
        scoring = Points(points, "min", subtask.dependencies, per_case=points)
    else:
        scoring = Points(points, "sum", subtask.dependencies)
        refs = tuple(
            ref._replace(points=test.points or 0)
            for ref, test in zip(refs, subtask.tests, strict=True)
        )
    if subtask.dependencies and partial_points is PartialPoints.PERCENT:
        scoring = scoring._replace(partial_requirement="caps")
    elif subtask.dependencies and partial_points is PartialPoints.ABSOLUTE:
        scoring = scoring._replace(partial_requirement="fails")
    return Group(subtask.name, scoring, refs)


def _open_ended_group(manifest: PolygonManifest, subtask: _Subtask) -> Group:
    if subtask.is_complete_group or subtask.dependencies:
        raise manifest.error(
            "no test has points, so the checker's cannot be scored in group "
            f"{subtask.name}, which is a complete-group or has dependencies"
        )
    return Group(subtask.name, _OPEN_ENDED, subtask.refs())


def _pass_fail_group(subtask: _Subtask) -> Group:
    # With no maximum, points that a checker reports all the same are its own fault,
    # and never a pass.
    scoring = Points(None, "pass-fail", subtask.dependencies)
    return Group(subtask.name, scoring, subtask.refs())
