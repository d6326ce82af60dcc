"""Reads problem.xml, and finds the files that it names."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from harness import files
from harness.build.read_policy import ReadPolicy
from harness.build.snapshot import with_helpers
from harness.errors import UsageError
from harness.formats.packages import Package
from harness.model.programs import Grader, Overlay, Source, Words
from harness.rules.compare import to_float
from harness.text import clip, number, printable

MAX_MANIFEST_MB = 32


class PolygonManifest:
    def __init__(self, package: Package) -> None:
        self.root = package.root
        self.notes: list[str] = []
        # A package that was converted for another judge may keep Polygon's file beside that judge's own.
        name = (
            "problem.xml.polygon"
            if os.path.isfile(f"{self.root}/problem.xml.polygon")
            else "problem.xml"
        )
        self._name = f"{files.shown(package.path)}/{name}".removeprefix("./")
        self.top = self._parse(f"{self.root}/{name}")
        if self.top.tag != "problem" or self.top.find("judging") is None:
            raise self.error(
                "it has no <judging> in a <problem>, so it is not of a Polygon package"
            )
        self.well_formed = (
            self.top.find(
                "properties/property[@name='tests-wellformed'][@value='true']"
            )
            is not None
        )

    def _parse(self, path: str) -> Element:
        if os.path.getsize(path) > MAX_MANIFEST_MB * files.MB:
            raise self.error(f"it is larger than the limit of {MAX_MANIFEST_MB} MB")
        try:
            top: Element = ElementTree.fromstring(files.read(path).lstrip())
        except DefusedXmlException:
            raise self.error("it declares entities, which are refused") from None
        except (
            ParseError,
            ValueError,
            LookupError,
        ) as error:  # the last two are for its encoding
            raise self.error(f"it is not XML that can be read: {error}") from None
        return top

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self._name}: {printable(message)}")

    def note(self, message: str) -> None:
        self.notes.append(printable(message))

    def child(self, parent: Element, tag: str) -> Element:
        if (found := parent.find(tag)) is None:
            raise self.error(f"<{parent.tag}> has no <{tag}>")
        return found

    def number(
        self, text: str | None, what: str, least: float = 0, most: float = math.inf
    ) -> float:
        text = (text or "").strip()
        value = to_float(text.encode())
        if value is None or not least <= value <= most:
            span = f"from {number(least)} " + (
                f"to {number(most)}" if most < math.inf else "up"
            )
            raise self.error(
                f"expected a number {span} for {what}, found '{clip(text, 40)}'"
            )
        return value

    def place(self, name: str) -> str:
        """Where a file of the package would be."""
        path = os.path.normpath(
            os.path.join(self.root, name.strip().replace("\\", "/"))
        )
        if not files.is_within(os.path.realpath(path), os.path.realpath(self.root)):
            raise self.error(f"'{name}' lies outside the package")
        return path

    def file(self, name: str, what: str) -> str:
        if not os.path.isfile(path := self.place(name)):
            raise self.error(f"{what}, '{name}', is not in the package")
        return path

    def numbered(self, parent: Element, kind: str, index: int) -> str:
        """The name that a pattern such as tests/%02d.a gives to one file."""
        pattern = (self.child(parent, f"{kind}-path-pattern").text or "").strip()
        if not re.fullmatch(r"[^%]*%(0\d)?d[^%]*", pattern):
            raise self.error(
                f"expected a pattern such as tests/%02d in <{kind}-path-pattern>, found '{pattern}'"
            )
        return pattern % index


def is_set(element: Element, attribute: str) -> bool:
    return element.get(attribute, "").strip().lower() == "true"


# Turns a package's sources, with their types and resources, into programs.

# The languages of config.yaml, by how a type such as cpp.g++17 or java11 starts.
_FAMILIES = {
    **{
        "c": ("c",),
        "cpp": ("cpp",),
        "java": ("java",),
        "kotlin": ("kotlin",),
        "csharp": ("csharp",),
    },
    **{
        "python": ("python3", "pypy3", "python2"),
        "pas": ("pascal",),
        "delphi": ("pascal",),
        "rust": ("rust",),
    },
    **{
        "go": ("go",),
        "ruby": ("ruby",),
        "haskell": ("haskell",),
        "js": ("javascript",),
        "nodejs": ("javascript",),
    },
}
_STANDARDS = {"ms2017": "17", "ms": "11", "visual": "11", "g++": "11", "g++0x": "11"}
_HEADERS = (".h", ".hh", ".hpp")
_DEFINES_MAIN = rb"(?m)^[^/\n]*\bmain\s*\(|(?i:^\s*program\s)"
_PYTHON_ENTRIES = ("__main__.py", "main.py")
_LONGEST_SCANNED = 4 * files.MB


def _family(kind: str) -> Words:
    return _FAMILIES.get(re.split(r"[^a-z]", kind)[0], ())


def _language(kind: str) -> str:
    """With none, the extension decides."""
    if kind.startswith("python"):
        if re.match(r"python\.?(pypy)?2", kind):
            return "python2"
        return "pypy3" if "pypy" in kind and shutil.which("pypy3") else "python3"
    return next(iter(_family(kind)), "")


def _flags(kind: str) -> Words:
    """Old code may not build under a newer standard, in which `data` and `byte` are taken, for example."""
    if kind.startswith(("pas.dpr", "delphi")):
        return ("-Mdelphi",)
    if not kind.startswith("cpp."):
        return ()
    named = re.search(r"\+\+(\d\d)$", kind)
    standard = named[1] if named else _STANDARDS.get(kind.removeprefix("cpp."))
    return (f"-std=gnu++{standard}",) if standard else ()


def text_of(path: str) -> bytes:
    return files.read(path, _LONGEST_SCANNED)


def own_texts(source: Source) -> list[bytes]:
    """Of a program and of the headers or modules that it uses, less testlib itself."""
    headers = [path for grader in source.overlay.graders for _, path in grader.files]
    paths = dict.fromkeys((*with_helpers(source.path, ReadPolicy()), *headers))
    return [
        text_of(path)
        for path in paths
        if path == source.path or not os.path.basename(path).startswith("testlib.")
    ]


def _entry(named: dict[str, str]) -> str:
    """The grader's file at which the program starts. With none, it is a library and the solution has the main."""
    if any(name.endswith(".py") for name in named):
        return next((name for name in _PYTHON_ENTRIES if name in named), "")
    code = (name for name in named if not name.endswith(_HEADERS))
    return next(
        (name for name in code if re.search(_DEFINES_MAIN, text_of(named[name]))), ""
    )


class PolygonPrograms:
    def __init__(self, manifest: PolygonManifest) -> None:
        self._manifest = manifest
        resources = manifest.top.findall("files/resources/file")
        plain = (
            manifest.place(each.get("path", ""))
            for each in resources
            if each.find("assets/asset") is None
        )
        self._headers = [
            path for path in plain if path.endswith(_HEADERS) and os.path.isfile(path)
        ]
        self.graders = tuple(
            self._graders(
                [
                    r
                    for r in resources
                    if r.find("assets/asset[@name='solution']") is not None
                ]
            )
        )

    def source(self, owner: Element, what: str) -> Source:
        """A <binary> is never used: most are for Windows."""
        manifest, given = self._manifest, owner.findall("source")
        if len(given) != 1:
            raise manifest.error(
                f"{what} has {len(given) or 'no'} <source> files, and the judge builds it from one"
            )
        name, kind = given[0].get("path", ""), given[0].get("type", "").strip().lower()
        path = manifest.file(name, f"the source of {what}")
        if re.match(r"c(pp)?\.(ms\d*|visual)$", kind):
            manifest.note(
                f"{name} is for Visual C++, and is built with GCC, which may refuse it"
            )
        return Source(
            path,
            language=_language(kind),
            flags=_flags(kind),
            overlay=self._with_headers(path),
        )

    def _with_headers(self, path: str) -> Overlay:
        """Polygon has its resources beside every source. Those in files/ still are."""
        away = {
            os.path.basename(each): each
            for each in self._headers
            if os.path.dirname(each) != os.path.dirname(path)
        }
        if away and any(f'"{name}"'.encode() in text_of(path) for name in away):
            return Overlay(graders=(Grader("", tuple(away.items())),))
        return Overlay()

    def solution(self, owner: Element) -> Source:
        """In a language that has no grader, one of the package's own solutions stands alone."""
        source = self.source(owner, "a solution")
        graders = tuple(
            each for each in self.graders if each.language in ("", source.language)
        )
        return source._replace(
            overlay=Overlay(graders=(*source.overlay.graders, *graders))
        )

    def _graders(self, resources: list[Element]) -> Iterator[Grader]:
        by_language: dict[str, dict[str, str]] = {}
        for resource in resources:
            path = self._manifest.file(
                resource.get("path", ""), "a resource of the solutions"
            )
            if resource.find("stages/stage[@name='run']") is not None:
                raise self._manifest.error(
                    f"{resource.get('path')} is for the stage 'run', which is not supported"
                )
            masks = re.split(
                r"[;,]",
                (resource.get("for-types") or resource.get("for-type") or "*").lower(),
            )
            for mask in map(str.strip, masks):
                for language in ("",) if mask == "*" else _family(mask):
                    by_language.setdefault(language, {})[os.path.basename(path)] = path
                if mask and mask != "*" and not _family(mask):
                    self._manifest.note(
                        f"{resource.get('path')} is for {mask}, which the judge does not know"
                    )
        for language, named in by_language.items():
            entry = _entry(named) if language else ""
            yield Grader(
                language=language,
                files=tuple(named.items()),
                solution_name="solution" if entry.endswith(".py") else "",
                entry=entry.removesuffix(".java"),
            )
