"""Loads a Polygon package as a problem."""

import json
import math
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import Element

from harness import files
from harness.formats.packages import Package
from harness.formats.polygon import test_set
from harness.formats.polygon import test_set as testset
from harness.formats.polygon.manifest import (
    PolygonManifest,
    PolygonPrograms,
    is_set,
    own_texts,
    text_of,
)
from harness.formats.polygon.test_set import GroupedTests, PointsGiven, grouped
from harness.model.limits import Limits
from harness.model.problem import (
    Expectation,
    PackageOrigin,
    Problem,
    Requirement,
    Scoring,
    Submission,
    Tools,
)
from harness.model.programs import Overlay, Source
from harness.model.task_types import (
    BatchTask,
    InteractiveTask,
    JuryProgram,
    RunTwiceTask,
    TaskType,
)
from harness.model.test_set import GeneratedData
from harness.model.verdict import Verdict
from harness.rules.expectations import ANYTHING, of_folder, rank
from harness.store.digests import file_digest, key_of
from harness.store.store import Store

# Reads a package's solutions, and what their tags say of them.

_PASSED = frozenset([Verdict.AC])
_SLOW = frozenset([Verdict.TLE, Verdict.ILE])
_FAILED = frozenset(Verdict) - {Verdict.AC, Verdict.CE, Verdict.JE}


class _Tag(NamedTuple):
    """A test may always be passed, or else give one of the tag's verdicts."""

    folder: str
    label: str
    verdicts: frozenset[Verdict]
    must_fail: bool = True


_ACCEPTED = _Tag("accepted", "AC", frozenset(), must_fail=False)
_WRONG = _Tag("wrong_answer", "WA", frozenset([Verdict.WA]))
_REJECTED = _Tag("rejected", "rejected", _FAILED)
_TAGS = {
    "main": _ACCEPTED,
    "accepted": _ACCEPTED,
    "rejected": _REJECTED,
    "wrong-answer": _WRONG,
    "presentation-error": _WRONG,
    "time-limit-exceeded": _Tag("time_limit_exceeded", "TLE", _SLOW),
    "memory-limit-exceeded": _Tag(
        "memory_limit_exceeded", "MLE", frozenset([Verdict.MLE])
    ),
    "runtime-error": _Tag("run_time_error", "RE", frozenset([Verdict.RE])),
    "time-limit-exceeded-or-accepted": _Tag(
        "slow_or_accepted", "AC/TLE", _SLOW, must_fail=False
    ),
    "time-limit-exceeded-or-memory-limit-exceeded": _Tag(
        "slow_or_large", "TLE/MLE", _SLOW | {Verdict.MLE}
    ),
}
_NOT_RUN = ("do-not-run", "failed")  # the checker itself fails on the second kind


def main_solution(
    manifest: PolygonManifest, programs: PolygonPrograms
) -> Source | None:
    mains = manifest.top.findall("assets/solutions/solution[@tag='main']")
    if len(mains) > 1:
        raise manifest.error(
            f"{len(mains)} solutions have the tag 'main', and only one can make the answers"
        )
    return (
        programs.solution(mains[0])
        if mains and _is_present(manifest, mains[0])
        else None
    )


def read_solutions(
    manifest: PolygonManifest,
    programs: PolygonPrograms,
    testset: str,
    tests: GroupedTests,
) -> tuple[Submission, ...]:
    submissions = []
    for element in manifest.top.findall("assets/solutions/solution"):
        extras = element.findall("extra-tags/extra-tag")
        tag = next(
            (each for each in extras if each.get("testset") == testset), element
        ).get("tag", "")
        name = manifest.child(element, "source").get("path", "")
        if tag in _NOT_RUN or not _is_present(manifest, element):
            manifest.note(
                f"{name} is not run: "
                + (f"its tag is '{tag}'" if tag in _NOT_RUN else "it is missing")
            )
            continue
        by_group = {
            each.attrib["group"]: each.get("tag", "")
            for each in extras
            if each.get("group")
        }
        if unknown := [
            each
            for each in (tag, *by_group.values())
            if each not in (*_TAGS, *_NOT_RUN)
        ]:
            manifest.note(
                f"{name} is held to no verdict: the tag '{unknown[0]}' is unknown"
            )
            folder, expectation = "untagged", ANYTHING
        else:
            folder, expectation = (
                _TAGS[tag].folder,
                _expectation(_TAGS[tag], by_group, tests),
            )
        source = programs.solution(element)
        submissions.append(
            Submission(f"{folder}/{os.path.basename(source.path)}", source, expectation)
        )
    return tuple(sorted(submissions, key=lambda submission: rank(submission.name)))


def _is_present(manifest: PolygonManifest, solution: Element) -> bool:
    return os.path.isfile(
        manifest.place(manifest.child(solution, "source").get("path", ""))
    )


def _expectation(
    tag: _Tag, by_group: dict[str, str], tests: GroupedTests
) -> Expectation:
    if by_group:
        return Expectation(
            "by group", requirements=tuple(_by_group(tag, by_group, tests))
        )
    if (
        tag is _REJECTED and tests.open_ended
    ):  # any score may be the lesser one that the tag stands for
        return Expectation("any", _FAILED | _PASSED)
    if (
        tag in (_ACCEPTED, _REJECTED)
        and not tests.partial
        and (usual := of_folder(tag.folder))
    ):
        return usual
    rule = _requirement(tag, tests)
    return Expectation(tag.label, rule.required or rule.permitted, requirements=(rule,))


def _requirement(tag: _Tag, tests: GroupedTests, group: str = "") -> Requirement:
    rule = Requirement(permitted=tag.verdicts | _PASSED, group=group)
    if tests.partial and tag is _ACCEPTED:
        return rule._replace(full=True)
    if (
        tests.partial and Verdict.WA in tag.verdicts
    ):  # a part of the points is a failure of that kind
        return rule._replace(full=False)
    return rule._replace(required=tag.verdicts) if tag.must_fail else rule


def _by_group(
    tag: _Tag, by_group: dict[str, str], tests: GroupedTests
) -> Iterator[Requirement]:
    """A group's own tag takes the place of the solution's."""
    for group in tests.tests.groups():
        if group.name and group.name not in by_group:
            yield Requirement(
                permitted=tag.verdicts | _PASSED,
                group=group.name,
                full=tag is _ACCEPTED or None,
            )
        elif own := _TAGS.get(by_group.get(group.name, "")):
            yield _requirement(own, tests, group.name)
    if tag.must_fail:
        verdicts = tag.verdicts.union(
            *(_TAGS.get(each, tag).verdicts for each in by_group.values())
        )
        yield _requirement(tag._replace(verdicts=verdicts), tests)._replace(
            permitted=None
        )


# Puts a package's statement together as one LaTeX file, with its images beside it.

_HEADINGS = {
    **{"legend": "", "input": "Input", "output": "Output"},
    **{"interaction": "Interaction", "scoring": "Scoring", "notes": "Notes"},
}
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".eps", ".mps")


def _language(manifest: PolygonManifest, tags: str) -> str:
    """English if there is a choice."""
    languages = [each.get("language", "") for each in manifest.top.findall(tags)]
    return "english" if "english" in languages else next(iter(languages), "english")


def title(manifest: PolygonManifest) -> str:
    language = _language(manifest, "names/name")
    names = (
        each.get("value", "")
        for each in manifest.top.findall("names/name")
        if each.get("language") == language
    )
    return " ".join(next(names, "").split())


def statement(manifest: PolygonManifest, store: Store) -> str:
    """Polygon's own problem.tex needs its style file and its examples, so it is the last resort."""
    language = _language(manifest, "statements/statement")
    folders = [
        manifest.place(f"{folder}/{language}")
        for folder in ("statement-sections", "statements")
    ]
    if sections := _from_files(manifest, language) or _from_properties(
        manifest, language
    ):
        return _assembled(
            manifest,
            sections,
            folders,
            language if language.isalpha() else "english",
            store,
        )
    listed = (
        each
        for each in manifest.top.findall("statements/statement")
        if each.get("language") == language
    )
    return next(
        filter(
            os.path.isfile, (manifest.place(each.get("path", "")) for each in listed)
        ),
        "",
    )


def _from_files(manifest: PolygonManifest, language: str) -> dict[str, str]:
    paths = {
        name: manifest.place(f"statement-sections/{language}/{name}.tex")
        for name in _HEADINGS
    }
    return {name: _text(path) for name, path in paths.items() if os.path.isfile(path)}


def _from_properties(manifest: PolygonManifest, language: str) -> dict[str, str]:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        given = json.loads(
            _text(manifest.place(f"statements/{language}/problem-properties.json"))
        )
        if isinstance(given, dict):
            return {
                name: given[name]
                for name in _HEADINGS
                if isinstance(given.get(name), str)
            }
    return {}


def _text(path: str) -> str:
    return files.read(path).decode("utf-8-sig", "replace")


def _assembled(
    manifest: PolygonManifest,
    sections: dict[str, str],
    folders: list[str],
    language: str,
    store: Store,
) -> str:
    """As in a package, it lies in a folder that is named after its language."""
    parts = [rf"\problemname{{{title(manifest)}}}"]
    for name, text in sections.items():
        if text.strip():
            heading = f"\\section*{{{_HEADINGS[name]}}}\n" if _HEADINGS[name] else ""
            parts.append(heading + "\n".join(text.strip().splitlines()))
    whole = "\n\n".join(parts) + "\n"
    beside = (
        path
        for folder in folders
        for path in files.listing(folder)
        if path.lower().endswith(_IMAGES)
    )
    named = (
        path
        for path in beside
        if os.path.splitext(os.path.basename(path))[0] in whole and os.path.isfile(path)
    )
    images = {os.path.basename(path): manifest.place(path) for path in named}

    def fill(folder: str) -> None:
        os.mkdir(f"{folder}/{language}")
        files.write(f"{folder}/{language}/problem.tex", whole.encode(errors="replace"))
        for name, path in images.items():
            shutil.copyfile(path, f"{folder}/{language}/{name}")

    key = key_of(
        "polygon statement",
        language,
        whole,
        [(name, file_digest(path)) for name, path in images.items()],
    )
    return f"{store.find(key) or store.make(key, fill)}/{language}/problem.tex"


# Finds the programs that make and validate a package's tests, and the calls that `stress` can draw on.


def read_tools(
    manifest: PolygonManifest,
    programs: PolygonPrograms,
    tests: Sequence[testset.PolygonTest],
    store: Store,
) -> Tools:
    stresses, scripted = (
        list(_stresses(manifest)),
        [test.call for test in tests if test.call],
    )
    generators = dict(
        _generators(
            manifest, programs, {call.generator for call in (*stresses, *scripted)}
        )
    )
    reference = main_solution(manifest, programs)
    for case in (test.case for test in tests):
        if (
            isinstance(case.input, GeneratedData)
            and case.input.generator not in generators
        ):
            raise manifest.error(
                f"test {case.name} calls '{case.input.generator}', whose source is not in the package"
            )
        if case.answer is None and reference is None:
            raise manifest.error(
                f"test {case.name} has no answer, and there is no main solution to make it"
            )
    validators = (
        programs.source(each, "a validator")
        for each in manifest.top.findall("assets/validators/validator")
    )
    valid, invalid = testset.validator_tests(manifest, store)
    calls = dict.fromkeys(
        call for call in (*stresses, *scripted) if call.generator in generators
    )
    return Tools(
        validators=tuple(JuryProgram(source, "testlib") for source in validators),
        generators=tuple(generators.items()),
        reference=reference,
        invalid_inputs=invalid,
        valid_inputs=valid,
        checker_tests=tuple(testset.checker_tests(manifest, store)),
        # testlib seeds from all its arguments, so one more word gives another input.
        stress=tuple(
            each
            for call in calls
            for each in (call, call._replace(args=(*call.args, "{seed}")))
        ),
    )


def _generators(
    manifest: PolygonManifest, programs: PolygonPrograms, called: set[str]
) -> Iterator[tuple[str, Source]]:
    """Those that are called, with or without the extension. Nothing else tells them from other executables."""
    for executable in manifest.top.findall("files/executables/executable[source]"):
        path = manifest.place(manifest.child(executable, "source").get("path", ""))
        stem = os.path.splitext(name := os.path.basename(path))[0]
        for called_as in (
            sorted(called & {stem, name, f"{stem}.exe"}) if os.path.isfile(path) else ()
        ):
            yield called_as, programs.source(executable, f"the generator {name}")


def _stresses(manifest: PolygonManifest) -> Iterator[GeneratedData]:
    """The author's own, such as `gen 10 [1..100]`. A solution can be judged without them."""
    for stress in manifest.top.findall("stresses/list/stress"):
        name = stress.get("path", "")
        path = manifest.place(name)
        try:
            pattern = re.sub(
                r"\[(-?\d+\.\.-?\d+)\]",
                r"\1",
                json.loads(files.read(path))["scriptPattern"],
            )
        except (OSError, ValueError, TypeError, KeyError):
            manifest.note(
                f"the stress test {name} is left out: it is missing, or has no scriptPattern"
            )
            continue
        if call := testset.call_of(manifest, pattern):
            yield call


_UNSUPPORTED = ("scorer", "arbiter", "strategy", "programs")
_GIVES_POINTS = rb"\bquitp\s*\(|\b_points\b|\b_pc\s*\(|exit\s*\(\s*7\s*\)"
_ASKS_FOR_GROUP = (
    rb"--group|--testset|\bchecker\s*\.\s*(group|testset)\b|\bget(Group|Testset)\b"
)
_OUTPUT_MB = 256
_JURY_TIME_S = 60


def load(package: Package, store: Store) -> Problem:
    manifest = PolygonManifest(package)
    for tag in _UNSUPPORTED:
        if manifest.top.find(f"assets/{tag}") is not None:
            raise manifest.error(f"it has a <{tag}>, which the judge does not support")
    programs, chosen = PolygonPrograms(manifest), test_set.judged_testset(manifest)
    limits, task_type = _limits(manifest, chosen), _protocol(manifest, programs)
    tests = test_set.read_tests(
        manifest, chosen, store, _asks_for_group(task_type.checkers[0])
    )
    groups = grouped(manifest, chosen, tests, _points_given(task_type))
    submissions = read_solutions(manifest, programs, chosen.get("name", ""), groups)
    tools = read_tools(manifest, programs, tests, store)
    return Problem(
        name=package.name,
        title=title(manifest) or manifest.top.get("short-name", package.name),
        origin=PackageOrigin(package.path),
        limits=limits,
        task_type=task_type,
        tests=groups.tests,
        submissions=submissions,
        overlay=Overlay(graders=programs.graders),
        tools=tools,
        scoring=Scoring(scored=groups.scored),
        private=(package.path, *filter(os.path.isdir, files.listing(package.root))),
        notes=tuple(dict.fromkeys(manifest.notes)),
        statement=statement(manifest, store),
    )


def _points_given(task_type: TaskType) -> PointsGiven:
    """problem.xml says so only of percentages, and otherwise the text of the checker and the interactor must."""
    if not all(each.absolute_points for each in task_type.programs):
        return "percent"
    texts = (text for each in task_type.programs for text in own_texts(each.source))
    return "absolute" if any(re.search(_GIVES_POINTS, text) for text in texts) else ""


def _asks_for_group(checker: JuryProgram) -> bool:
    """Only such a checker is given --testset and --group, since an older testlib ends on any further argument."""
    return any(re.search(_ASKS_FOR_GROUP, text) for text in own_texts(checker.source))


def _limits(manifest: PolygonManifest, chosen: Element) -> Limits:
    milliseconds = manifest.number(
        chosen.findtext("time-limit"), "<time-limit>, in milliseconds", 1, 86_400_000
    )
    memory = manifest.number(
        chosen.findtext("memory-limit"),
        "<memory-limit>, in bytes",
        files.MB,
        files.MB**2,
    )
    return Limits(
        time_s=milliseconds / 1000,
        memory_mb=math.ceil(memory / files.MB),
        output_mb=_OUTPUT_MB,
        jury_time_s=_JURY_TIME_S,
    )


def _protocol(manifest: PolygonManifest, programs: PolygonPrograms) -> TaskType:
    judging, assets = (
        manifest.child(manifest.top, "judging"),
        manifest.child(manifest.top, "assets"),
    )
    percent = is_set(judging, "treat-points-from-checker-as-percent")

    def jury(element: Element) -> JuryProgram:
        source = programs.source(element, f"the {element.tag}")
        if element.get("type", "testlib") != "testlib":
            raise manifest.error(
                f"the {element.tag} is of the type '{element.get('type')}'; only testlib is supported"
            )
        if source.language == "java" and not re.search(
            rb"\bvoid\s+main\b", text_of(source.path)
        ):
            raise manifest.error(
                f"the {element.tag} has no main method; those written for testlib4j are not supported"
            )
        return JuryProgram(
            source,
            "testlib",
            full_points=100 if percent else 1,
            absolute_points=not percent,
        )

    checkers, talker = (
        (jury(manifest.child(assets, "checker")),),
        assets.find("interactor"),
    )
    names = (
        _file_name(manifest, judging, "input-file"),
        _file_name(manifest, judging, "output-file"),
    )
    # Before there was a run-count, a tag said it, and both runs met the interactor.
    by_tag = (
        "run-count" not in judging.attrib
        and manifest.top.find("tags/tag[@value='run-twice']") is not None
    )
    count = "2" if by_tag else judging.get("run-count", "1").strip()
    if count not in ("1", "2"):
        raise manifest.error(
            f"its run-count is '{count}', and only 1 and 2 are supported"
        )
    if talker is None:
        if count == "2":
            raise manifest.error(
                "it runs twice with no interactor, which the judge does not support"
            )
        return BatchTask(checkers, files=names)
    if count == "1":
        if any(names):
            manifest.note(
                "it names an input or output file, but solutions talk to the interactor on standard streams"
            )
        return InteractiveTask(jury(talker), checkers)
    runs = sorted((each.text or "").strip() for each in talker.findall("runs/run"))
    if runs not in ([], ["1"], ["1", "2"]):
        raise manifest.error(
            f"its interactor is for the runs {', '.join(runs)}; only 1, or 1 and 2, are supported"
        )
    return RunTwiceTask(
        checkers, jury(talker), talks_twice=by_tag or "2" in runs, files=names
    )


def _file_name(manifest: PolygonManifest, judging: Element, attribute: str) -> str:
    name = judging.get(attribute, "").strip()
    if "/" in name or name in (".", ".."):
        raise manifest.error(f"expected a plain name for {attribute}, found '{name}'")
    return "" if name in ("stdin", "stdout") else name
