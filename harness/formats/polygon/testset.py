"""Reads a package's tests, and those of its checker and validators."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from harness.formats.kattis.text import clean_copy, flaw_of
from harness.formats.polygon.manifest import Manifest, is_set
from harness.model.limits import MAX_CASES, check_size
from harness.model.problem import CheckerTest
from harness.model.programs import Words
from harness.model.tests import Case, File, Generated, Stored, ValidatorArgs
from harness.model.verdict import Verdict
from harness.store.store import Store

_CHECKER_VERDICTS = {
    **{"ok": Verdict.AC, "wrong-answer": Verdict.WA, "presentation-error": Verdict.WA},
    **{"crashed": Verdict.JE, "fail": Verdict.JE},
}


class Test(NamedTuple):
    """A <test> of the set that is judged."""

    case: Case
    group: str
    points: float | None
    call: Generated | None
    description: str


def judged_testset(manifest: Manifest) -> Element:
    testsets = manifest.top.findall("judging/testset")
    chosen = testsets if len(testsets) == 1 else [each for each in testsets if each.get("name") == "tests"]
    if len(chosen) != 1:
        raise manifest.error("expected one <testset> named 'tests' in <judging>")
    # Pretests only repeat some of the tests.
    if others := [each.get("name", "") for each in testsets if each not in chosen and each.get("name") != "pretests"]:
        manifest.note(f"only the testset 'tests' is judged, and not {', '.join(sorted(others))}")
    return chosen[0]


def read_tests(manifest: Manifest, testset: Element, store: Store, tells_checker_group: bool) -> list[Test]:
    elements = testset.findall("tests/test")
    count = testset.findtext("test-count")
    if count is not None and manifest.number(count, "<test-count>") != len(elements):
        raise manifest.error(f"<test-count> is {count.strip()}, but <tests> lists {len(elements)}")
    if len(elements) > MAX_CASES:
        raise manifest.error(f"it has more than the limit of {MAX_CASES:,} tests")
    names = [
        (manifest.numbered(testset, "input", index), manifest.numbered(testset, "answer", index))
        for index in range(1, len(elements) + 1)
    ]
    wanted = [name for pair in names for name in pair]
    present = _present(manifest, wanted, store)
    # Those of a full package are used where they lie, and no generator or validator has to be built.
    kind = Stored if all(name in present for name in wanted) else File
    tests = []
    for index, (element, (input_name, answer_name)) in enumerate(zip(elements, names, strict=True), 1):
        call = call_of(manifest, element.get("cmd", ""), element.get("from-file", ""))
        group, points = element.get("group", ""), element.get("points")
        given = kind(present[input_name]) if input_name in present else call
        if given is None:
            raise manifest.error(f"the input of test {index}, '{input_name}', is not in the package")
        case = Case(
            name=f"{index:02}",
            input=given,
            answer=kind(present[answer_name]) if answer_name in present else None,
            origin=input_name if input_name in present else "problem.xml",
            verbatim=True,
            validations=_validations(testset.get("name", ""), group),
            checker_args=_group_options(testset.get("name", ""), group) if tells_checker_group else (),
            sample=is_set(element, "sample"),
        )
        worth = None if points is None else manifest.number(points, f"the points of test {index}")
        tests.append(Test(case, group, worth, call, " ".join(element.get("description", "").split())))
    return tests


def call_of(manifest: Manifest, command: str, writes: str = "") -> Generated | None:
    """No shell is involved: quotes hold words together, and a backslash is a character like any other."""
    words = [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|\S)+', command)]
    if not words:
        return None
    if "/" in writes:
        raise manifest.error(f"expected a plain name for from-file, found '{writes}'")
    return Generated(words[0], tuple(words[1:]), word_for_word=True, writes=writes, tidied=manifest.well_formed)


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


def _present(manifest: Manifest, names: Iterable[str], store: Store) -> dict[str, str]:
    """The path of each file that is there, as UTF-8 with LF. Blanks stay, since a checker may count them."""
    found = {}
    for name in names:
        if os.path.isfile(path := manifest.place(name)):
            check_size(os.path.getsize(path), name)
            flaw = flaw_of(path)
            try:
                found[name] = clean_copy(path, flaw, store) if flaw else path
            except UnicodeError:
                raise manifest.error(f"{name} starts as UTF-16 or UTF-32 text but is not; save it as UTF-8") from None
    return found


def _own_tests(
    manifest: Manifest, program: Element, kinds: tuple[str, ...], store: Store
) -> Iterator[tuple[str, Element, list[str]]]:
    """The name, element and files of each test of a jury program. A solution can be judged without them."""
    for testset in program.findall("testset"):
        elements = testset.findall("tests/test")
        names = [[manifest.numbered(testset, kind, index + 1) for kind in kinds] for index in range(len(elements))]
        wanted = [name for each in names for name in each]
        present = _present(manifest, wanted, store)
        for element, own in zip(elements, names, strict=True):
            if all(name in present for name in own):
                yield own[0], element, [present[name] for name in own]
        if missing := [name for name in wanted if name not in present]:
            manifest.note(f"some tests of the {program.tag} are left out: {missing[0]} is not in the package")


def validator_tests(manifest: Manifest, store: Store) -> tuple[tuple[Case, ...], tuple[Case, ...]]:
    """The valid ones, and the invalid ones."""
    found: dict[str, list[Case]] = {"valid": [], "invalid": []}
    for validator in manifest.top.findall("assets/validators/validator"):
        for name, test, (path,) in _own_tests(manifest, validator, ("input",), store):
            case = Case(name, Stored(path), validations=_validations(test.get("testset", ""), test.get("group", "")))
            if (verdict := test.get("verdict", "")) in found:
                found[verdict].append(case)
            else:
                manifest.note(f"{name} is left out: its verdict, '{verdict}', is unknown")
    return tuple(found["valid"]), tuple(found["invalid"])


def checker_tests(manifest: Manifest, store: Store) -> Iterator[CheckerTest]:
    for checker in manifest.top.findall("assets/checker"):
        for name, test, (given, output, answer) in _own_tests(manifest, checker, ("input", "output", "answer"), store):
            if (verdict := test.get("verdict", "")) in _CHECKER_VERDICTS:
                yield CheckerTest(Case(name, Stored(given), Stored(answer)), output, _CHECKER_VERDICTS[verdict])
            else:
                manifest.note(f"{name} is left out: its verdict, '{verdict}', is unknown")
