"""Turns a package's sources, with their types and resources, into programs."""

import os
import re
import shutil
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from harness import files
from harness.build.gather import with_helpers
from harness.build.permit import Permit
from harness.formats.polygon.manifest import Manifest
from harness.model.programs import Grader, Overlay, Source, Words

# The languages of config.yaml, by how a type such as cpp.g++17 or java11 starts.
_FAMILIES = {
    **{"c": ("c",), "cpp": ("cpp",), "java": ("java",), "kotlin": ("kotlin",), "csharp": ("csharp",)},
    **{"python": ("python3", "pypy3", "python2"), "pas": ("pascal",), "delphi": ("pascal",), "rust": ("rust",)},
    **{"go": ("go",), "ruby": ("ruby",), "haskell": ("haskell",), "js": ("javascript",), "nodejs": ("javascript",)},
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
    paths = dict.fromkeys((*with_helpers(source.path, Permit()), *headers))
    return [text_of(path) for path in paths if path == source.path or not os.path.basename(path).startswith("testlib.")]


def _entry(named: dict[str, str]) -> str:
    """The grader's file at which the program starts. With none, it is a library and the solution has the main."""
    if any(name.endswith(".py") for name in named):
        return next((name for name in _PYTHON_ENTRIES if name in named), "")
    code = (name for name in named if not name.endswith(_HEADERS))
    return next((name for name in code if re.search(_DEFINES_MAIN, text_of(named[name]))), "")


class Programs:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        resources = manifest.top.findall("files/resources/file")
        plain = (manifest.place(each.get("path", "")) for each in resources if each.find("assets/asset") is None)
        self._headers = [path for path in plain if path.endswith(_HEADERS) and os.path.isfile(path)]
        self.graders = tuple(
            self._graders([r for r in resources if r.find("assets/asset[@name='solution']") is not None])
        )

    def source(self, owner: Element, what: str) -> Source:
        """A <binary> is never used: most are for Windows."""
        manifest, given = self._manifest, owner.findall("source")
        if len(given) != 1:
            raise manifest.error(f"{what} has {len(given) or 'no'} <source> files, and the judge builds it from one")
        name, kind = given[0].get("path", ""), given[0].get("type", "").strip().lower()
        path = manifest.file(name, f"the source of {what}")
        if re.match(r"c(pp)?\.(ms\d*|visual)$", kind):
            manifest.note(f"{name} is for Visual C++, and is built with GCC, which may refuse it")
        return Source(path, language=_language(kind), flags=_flags(kind), overlay=self._with_headers(path))

    def _with_headers(self, path: str) -> Overlay:
        """Polygon has its resources beside every source. Those in files/ still are."""
        away = {
            os.path.basename(each): each for each in self._headers if os.path.dirname(each) != os.path.dirname(path)
        }
        if away and any(f'"{name}"'.encode() in text_of(path) for name in away):
            return Overlay(graders=(Grader("", tuple(away.items())),))
        return Overlay()

    def solution(self, owner: Element) -> Source:
        """In a language that has no grader, one of the package's own solutions stands alone."""
        source = self.source(owner, "a solution")
        graders = tuple(each for each in self.graders if each.language in ("", source.language))
        return source._replace(overlay=Overlay(graders=(*source.overlay.graders, *graders)))

    def _graders(self, resources: list[Element]) -> Iterator[Grader]:
        by_language: dict[str, dict[str, str]] = {}
        for resource in resources:
            path = self._manifest.file(resource.get("path", ""), "a resource of the solutions")
            if resource.find("stages/stage[@name='run']") is not None:
                raise self._manifest.error(f"{resource.get('path')} is for the stage 'run', which is not supported")
            masks = re.split(r"[;,]", (resource.get("for-types") or resource.get("for-type") or "*").lower())
            for mask in map(str.strip, masks):
                for language in ("",) if mask == "*" else _family(mask):
                    by_language.setdefault(language, {})[os.path.basename(path)] = path
                if mask and mask != "*" and not _family(mask):
                    self._manifest.note(f"{resource.get('path')} is for {mask}, which the judge does not know")
        for language, named in by_language.items():
            entry = _entry(named) if language else ""
            yield Grader(
                language=language,
                files=tuple(named.items()),
                solution_name="solution" if entry.endswith(".py") else "",
                entry=entry.removesuffix(".java"),
            )
