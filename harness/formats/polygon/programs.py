"""Turns a package's sources into programs, and its solutions into submissions."""

import os
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from harness import files
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import with_helpers
from harness.formats.polygon.manifest import PolygonManifest
from harness.formats.polygon.test_set import ScoredTests
from harness.model.problem import Expectation, Requirement, Submission
from harness.model.programs import Grader, Overlay, Source, Strings
from harness.model.verdict import Verdict
from harness.records import NamedTuple
from harness.rules.expectations import ANYTHING, of_folder, rank

# The languages of config.yaml, by how a type such as cpp.g++17 or java11 starts.
_LANGUAGES = {
    "c": ("c",),
    "cpp": ("cpp",),
    "java": ("java",),
    "kotlin": ("kotlin",),
    "csharp": ("csharp",),
    "python": ("python3", "pypy3", "python2"),
    "pas": ("pascal",),
    "delphi": ("pascal",),
    "rust": ("rust",),
    "go": ("go",),
    "ruby": ("ruby",),
    "haskell": ("haskell",),
    "js": ("javascript",),
    "nodejs": ("javascript",),
}
# Of the C++ compilers whose types do not end in their standard.
_STANDARDS = {"ms2017": "17", "ms": "11", "visual": "11", "g++": "11", "g++0x": "11"}
_HEADERS = (".h", ".hh", ".hpp")
_DEFINES_MAIN = rb"(?m)^[^/\n]*\bmain\s*\(|(?i:^\s*program\s)"
_PYTHON_ENTRIES = ("__main__.py", "main.py")
_LONGEST_SCANNED = 4 * files.MB


class PolygonPrograms:
    """Makes programs of a package's sources, with the resources that they need."""

    def __init__(self, manifest: PolygonManifest) -> None:
        self._manifest = manifest
        self._headers = []
        for_solutions = []
        for resource in manifest.top.findall("files/resources/file"):
            if resource.find("assets/asset[@name='solution']") is not None:
                for_solutions.append(resource)
            elif resource.find("assets/asset") is None:
                path = manifest.path_of(resource.get("path", ""))
                if path.endswith(_HEADERS) and os.path.isfile(path):
                    self._headers.append(path)
        self.graders = self._read_graders(for_solutions)

    def source(self, program: Element, what: str) -> Source:
        """A program's <source>. Its <binary> is never used, as most are for Windows."""
        manifest = self._manifest
        sources = program.findall("source")
        if len(sources) != 1:
            raise manifest.error(
                f"{what} has {len(sources) or 'no'} <source> files, "
                "and the judge builds it from one"
            )
        name = sources[0].get("path", "")
        source_type = sources[0].get("type", "").strip().lower()
        path = manifest.required_file(name, f"the source of {what}")
        if re.match(r"c(pp)?\.(ms\d*|visual)$", source_type):
            manifest.note(
                f"{name} is for Visual C++, and is built with GCC, which may refuse it"
            )
        return Source(
            path,
            language=_language(source_type),
            flags=_compiler_flags(source_type),
            overlay=self._headers_for(path),
        )

    def solution(self, program: Element) -> Source:
        """One of the package's solutions, with its language's grader if any."""
        source = self.source(program, "a solution")
        graders = [
            grader
            for grader in self.graders
            if grader.language in ("", source.language)
        ]
        overlay = Overlay(graders=(*source.overlay.graders, *graders))
        return source._replace(overlay=overlay)

    def _headers_for(self, source_path: str) -> Overlay:
        """Polygon builds every source beside the resources, wherever they lie here."""
        elsewhere = {
            os.path.basename(header): header
            for header in self._headers
            if os.path.dirname(header) != os.path.dirname(source_path)
        }
        code = read_code(source_path)
        if any(f'"{name}"'.encode() in code for name in elsewhere):
            return Overlay(graders=(Grader("", tuple(elsewhere.items())),))
        return Overlay()

    def _read_graders(self, resources: list[Element]) -> tuple[Grader, ...]:
        manifest = self._manifest
        by_language: dict[str, dict[str, str]] = {}
        for resource in resources:
            name = resource.get("path", "")
            path = manifest.required_file(name, "a resource of the solutions")
            if resource.find("stages/stage[@name='run']") is not None:
                raise manifest.error(
                    f"{name} is for the stage 'run', which is not supported"
                )
            for language in self._languages_of(resource):
                by_language.setdefault(language, {})[os.path.basename(path)] = path
        return tuple(_grader(*pair) for pair in by_language.items())

    def _languages_of(self, resource: Element) -> list[str]:
        """The languages that a resource is for. "" stands for all."""
        masks = resource.get("for-types") or resource.get("for-type") or "*"
        languages: list[str] = []
        for mask in map(str.strip, re.split(r"[;,]", masks.lower())):
            if mask == "*":
                languages.append("")
            elif _language_family(mask):
                languages += _language_family(mask)
            elif mask:
                self._manifest.note(
                    f"{resource.get('path')} is for {mask}, "
                    "which the judge does not know"
                )
        return languages


def read_code(path: str) -> bytes:
    """As much of a source file as is worth searching."""
    return files.read(path, _LONGEST_SCANNED)


def code_matches(source: Source, pattern: bytes) -> bool:
    """Searches a program and the headers or modules that it uses, but not testlib."""
    headers = [path for grader in source.overlay.graders for _, path in grader.files]
    for path in dict.fromkeys((*with_helpers(source.path, ReadPolicy()), *headers)):
        if path != source.path and os.path.basename(path).startswith("testlib."):
            continue
        if re.search(pattern, read_code(path)):
            return True
    return False


def _language_family(source_type: str) -> Strings:
    first_word = re.split(r"[^a-z]", source_type)[0]
    return _LANGUAGES.get(first_word, ())


def _language(source_type: str) -> str:
    """The language of config.yaml, or "" to let the file's extension decide."""
    if not source_type.startswith("python"):
        return next(iter(_language_family(source_type)), "")
    if re.match(r"python\.?(pypy)?2", source_type):
        return "python2"
    if "pypy" in source_type and files.find_command("pypy3"):
        return "pypy3"
    return "python3"


def _compiler_flags(source_type: str) -> Strings:
    """Old code may not build under a newer standard, which takes names like `byte`."""
    if source_type.startswith(("pas.dpr", "delphi")):
        return ("-Mdelphi",)
    if not source_type.startswith("cpp."):
        return ()
    stated = re.search(r"\+\+(\d\d)$", source_type)
    if stated:
        return (f"-std=gnu++{stated[1]}",)
    compiler = source_type.removeprefix("cpp.")
    if compiler in _STANDARDS:
        return (f"-std=gnu++{_STANDARDS[compiler]}",)
    return ()


def _grader(language: str, paths_by_name: dict[str, str]) -> Grader:
    grader = Grader(language=language, files=tuple(paths_by_name.items()))
    if not language:
        return grader
    entry = _entry_file(paths_by_name)
    if entry.endswith(".py"):
        grader = grader._replace(solution_name="solution")
    return grader._replace(entry=entry.removesuffix(".java"))


def _entry_file(paths_by_name: dict[str, str]) -> str:
    """The grader's file with the main program, or "" if the solution has that."""
    if any(name.endswith(".py") for name in paths_by_name):
        return next((name for name in _PYTHON_ENTRIES if name in paths_by_name), "")
    for name, path in paths_by_name.items():
        if not name.endswith(_HEADERS) and re.search(_DEFINES_MAIN, read_code(path)):
            return name
    return ""


# The package's solutions, and what their tags expect of them.


class _Tag(NamedTuple):
    """What a solution's tag expects. Any test may be passed, or get these verdicts."""

    folder: str
    label: str
    verdicts: frozenset[Verdict]
    must_fail: bool = True


_PASSED = frozenset([Verdict.AC])
_SLOW = frozenset([Verdict.TLE, Verdict.ILE])
_LARGE = frozenset([Verdict.MLE])
_FAILED = frozenset(Verdict) - {Verdict.AC, Verdict.CE, Verdict.JE}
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
    "memory-limit-exceeded": _Tag("memory_limit_exceeded", "MLE", _LARGE),
    "runtime-error": _Tag("run_time_error", "RE", frozenset([Verdict.RE])),
    "time-limit-exceeded-or-accepted": _Tag(
        "slow_or_accepted", "AC/TLE", _SLOW, must_fail=False
    ),
    "time-limit-exceeded-or-memory-limit-exceeded": _Tag(
        "slow_or_large", "TLE/MLE", _SLOW | _LARGE
    ),
}
_TAGS_NOT_RUN = ("do-not-run", "failed")  # the checker itself fails on the second kind


def main_solution(
    manifest: PolygonManifest, programs: PolygonPrograms
) -> Source | None:
    """The solution that makes the answers, if the package has it."""
    mains = manifest.top.findall("assets/solutions/solution[@tag='main']")
    if len(mains) > 1:
        raise manifest.error(
            f"{len(mains)} solutions have the tag 'main', "
            "and only one can make the answers"
        )
    if mains and _is_present(manifest, mains[0]):
        return programs.solution(mains[0])
    return None


def read_solutions(
    manifest: PolygonManifest,
    programs: PolygonPrograms,
    testset_name: str,
    tests: ScoredTests,
) -> tuple[Submission, ...]:
    """Reads the solutions that can be run, and returns the accepted ones first."""
    submissions = []
    for solution in manifest.top.findall("assets/solutions/solution"):
        name = manifest.source_name(solution)
        tag, group_tags = _tags_of(solution, testset_name)
        if tag in _TAGS_NOT_RUN:
            manifest.note(f"{name} is not run: its tag is '{tag}'")
            continue
        if not _is_present(manifest, solution):
            manifest.note(f"{name} is not run: it is missing")
            continue
        unknown = [
            word
            for word in (tag, *group_tags.values())
            if word not in _TAGS and word not in _TAGS_NOT_RUN
        ]
        if unknown:
            manifest.note(
                f"{name} is held to no verdict: the tag '{unknown[0]}' is unknown"
            )
            folder = "untagged"
            expectation = ANYTHING
        else:
            folder = _TAGS[tag].folder
            expectation = _expectation(_TAGS[tag], group_tags, tests)
        source = programs.solution(solution)
        file_name = os.path.basename(source.path)
        submissions.append(Submission(f"{folder}/{file_name}", source, expectation))
    return tuple(sorted(submissions, key=lambda submission: rank(submission.name)))


def _is_present(manifest: PolygonManifest, solution: Element) -> bool:
    return os.path.isfile(manifest.path_of(manifest.source_name(solution)))


def _tags_of(solution: Element, testset_name: str) -> tuple[str, dict[str, str]]:
    """A solution's tag for this testset, and its tags for single groups."""
    extras = solution.findall("extra-tags/extra-tag")
    for_testset = [extra for extra in extras if extra.get("testset") == testset_name]
    tagged = for_testset[0] if for_testset else solution
    group_tags = {
        extra.attrib["group"]: extra.get("tag", "")
        for extra in extras
        if extra.get("group")
    }
    return tagged.get("tag", ""), group_tags


def _expectation(
    tag: _Tag, group_tags: dict[str, str], tests: ScoredTests
) -> Expectation:
    if group_tags:
        requirements = tuple(_requirements_by_group(tag, group_tags, tests))
        return Expectation("by group", requirements=requirements)
    if tag is _REJECTED and tests.open_ended:
        # Any score may be the lesser one that the tag stands for.
        return Expectation("any", _FAILED | _PASSED)
    as_in_a_workspace = of_folder(tag.folder)
    if as_in_a_workspace and tag in (_ACCEPTED, _REJECTED) and not tests.partial:
        return as_in_a_workspace
    rule = _requirement(tag, tests)
    return Expectation(tag.label, rule.required or rule.permitted, requirements=(rule,))


def _requirement(tag: _Tag, tests: ScoredTests, group: str = "") -> Requirement:
    rule = Requirement(permitted=tag.verdicts | _PASSED, group=group)
    if tests.partial and tag is _ACCEPTED:
        return rule._replace(full=True)
    if tests.partial and Verdict.WA in tag.verdicts:
        # Earning only a part of the points counts as a wrong answer.
        return rule._replace(full=False)
    if tag.must_fail:
        return rule._replace(required=tag.verdicts)
    return rule


def _requirements_by_group(
    tag: _Tag, group_tags: dict[str, str], tests: ScoredTests
) -> Iterator[Requirement]:
    """A group's own tag takes the place of the solution's."""
    elsewhere = Requirement(permitted=tag.verdicts | _PASSED)
    if tag is _ACCEPTED:
        elsewhere = elsewhere._replace(full=True)
    for group in tests.tests.groups():
        if not group.name:
            continue
        if group.name not in group_tags:
            yield elsewhere._replace(group=group.name)
        elif group_tags[group.name] in _TAGS:
            yield _requirement(_TAGS[group_tags[group.name]], tests, group.name)
    if tag.must_fail:
        # It must fail somewhere, in a way that one of its tags names.
        failures = tag.verdicts
        for word in group_tags.values():
            failures |= _TAGS.get(word, tag).verdicts
        rule = _requirement(tag._replace(verdicts=failures), tests)
        yield rule._replace(permitted=None)
