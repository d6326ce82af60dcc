"""The package's statement, with the images that it shows."""

import os
import re
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from harness import files
from harness.export import latex
from harness.export.entries import LEGACY, CopyOf, Entry, safe_name, under
from harness.model.problem import Problem
from harness.statements import olymp, source

_LATEX_IMAGES = (".png", ".jpg", ".jpeg", ".pdf")
_MARKDOWN_IMAGES = (".png", ".jpg", ".jpeg", ".svg")
_LATEX_ARGUMENT = r"\{\s*(?:\./)?([^{}\s][^{}]*)\}"
# That format needs the name spelled out, and places the samples itself.
_NOT_IN_LEGACY = r"\\(nextsample|remainingsamples)\b|\\problemname(\{\}|(?!\s*\{))"
_LATEX_IMAGE = r"\\includegraphics\s*(?:\[[^]]*\])?\s*\{(?:\./)?([^{}]*)\}"


class Statement:
    """Converts a problem's statement. What is lost on the way is passed to `note`."""

    def __init__(
        self, problem: Problem, version: str, note: Callable[[str], None]
    ) -> None:
        self._path = problem.statement
        self._folder = os.path.dirname(problem.statement)
        self._title = source.title_of(problem)
        self._problem = problem
        self._version = version
        self._note = note
        self._used_files: dict[str, str] = {}  # paths, by their names in the package
        self.language = source.language_of(problem.statement)

    def entries(self) -> list[Entry]:
        """Returns the statement and the files that it uses, in their folder."""
        entries = [self._main_entry()]
        for name, path in self._used_files.items():
            entries.append(Entry(name, CopyOf(path)))
        folder = "problem_statement" if self._version == LEGACY else "statement"
        return under(folder, entries)

    def _main_entry(self) -> Entry:
        extension = os.path.splitext(self._path)[1].lower()
        stem = f"problem.{self.language}"
        if extension == ".pdf":
            return Entry(f"{stem}.pdf", CopyOf(self._path))
        # BAPCtools, which reads only pass-fail packages, wants LaTeX in any version.
        keeps_markdown = self._version != LEGACY and self._problem.scoring.scored
        if extension == ".md" and keeps_markdown:
            return Entry(f"{stem}.md", self._markdown().encode())
        if extension == ".md":
            text = self._markdown_as_latex()
        elif extension == ".tex":
            text = self._latex()
        else:
            text = self._title_alone()
        return Entry(f"{stem}.tex", text.encode())

    def _title_alone(self) -> str:
        reason = "the problem has none"
        if self._path:
            name = os.path.basename(self._path)
            reason = f"{name} is in no format that a package takes"
        self._note(f"the statement holds only the title: {reason}")
        return latex.from_markdown(self._title, "", self._add_latex_image)

    def _markdown(self) -> str:
        """The heading goes, since the other judge prints the problem's name itself."""
        text = source.markdown_body(self._problem)
        for address in latex.image_addresses(text):
            self._add_markdown_image(address)
        return text

    def _markdown_as_latex(self) -> str:
        markdown = source.markdown_body(self._problem)
        text = latex.from_markdown(self._title, markdown, self._add_latex_image)
        signs = latex.unprintable_signs(text)
        if signs:
            self._note(
                f"LaTeX may not print the statement's {' '.join(signs)}; "
                "spell each as a $formula$"
            )
        return text

    def _latex(self) -> str:
        from_polygon = source.is_from_polygon(self._path)
        text = olymp.as_kattis(source.read(self._problem), from_polygon)
        if self._version == LEGACY:
            text = re.sub(_NOT_IN_LEGACY, "", text)
        if "\\problemname" not in text:
            text = f"{latex.problem_name(self._title)}\n\n{text.strip()}"
        text = text.rstrip() + "\n"
        self._add_files_named_in(text)
        for image in re.findall(_LATEX_IMAGE, text):
            names = [image + extension for extension in ("", *_LATEX_IMAGES)]
            if self._used_files.keys().isdisjoint(names):
                self._note(f"the statement shows {image}, which is not beside it")
        return text

    def _add_files_named_in(self, text: str) -> None:
        """Takes along the files that a LaTeX text names, and those that they name."""
        available = {
            os.path.relpath(path, self._folder): path
            for path in files.walk(self._folder)
        }
        unscanned = [text]
        while unscanned:
            for argument in re.findall(_LATEX_ARGUMENT, unscanned.pop()):
                name = _file_named_by(argument, available)
                if not name or name in self._used_files:
                    continue
                path = available[name]
                if path == self._path:
                    continue
                self._used_files[name] = path
                if name.endswith(".tex"):
                    unscanned.append(files.read(path).decode(errors="replace"))

    def _add_latex_image(self, address: str) -> str:
        """Returns the image's name in the package, or "" if it is left out."""
        path = self._find_image(address, _LATEX_IMAGES)
        if not path:
            return ""
        stem, extension = os.path.splitext(safe_name(os.path.basename(path)))
        name = stem.replace(".", "_") + extension.lower()
        while name in self._used_files and self._used_files[name] != path:
            name = f"_{name}"
        self._used_files[name] = path
        return name

    def _add_markdown_image(self, address: str) -> None:
        """The text stays as it is, so the image must keep its relative path."""
        path = self._find_image(address, _MARKDOWN_IMAGES)
        if not path:
            return
        if os.path.isabs(address) or not files.is_within(path, self._folder):
            self._note(
                f"the statement's image {address} is left out: "
                "it is not in the statement's folder"
            )
            return
        name = os.path.relpath(path, self._folder)
        self._used_files[name] = path
        if any(part != safe_name(part) for part in name.split("/")):
            self._note(
                f"other judges may ignore the image {name}: "
                "a name may hold only A-Z, a-z, 0-9, _, . and -"
            )

    def _find_image(self, address: str, extensions: tuple[str, ...]) -> str:
        """Returns the path of an image that the package can hold, or else ""."""
        path = os.path.normpath(os.path.join(self._folder, unquote(address)))
        if urlsplit(address).scheme:
            reason = "it is no local file"
        elif not os.path.isfile(path):
            reason = "there is no such file"
        elif not path.lower().endswith(extensions):
            reason = f"the format takes only {', '.join(extensions)}"
        elif not source.may_show(self._problem, path):
            reason = "it is not in the statement's folder"
        elif not source.image_extension(files.read(path, source.IMAGE_HEAD_BYTES)):
            reason = "it is no image"
        else:
            return path
        self._note(f"the statement's image {address[:80]} is left out: {reason}")
        return ""


def _file_named_by(argument: str, available: dict[str, str]) -> str:
    """LaTeX lets a command leave out a file's extension."""
    for extension in ("", ".tex", *_LATEX_IMAGES):
        if argument + extension in available:
            return argument + extension
    return ""
