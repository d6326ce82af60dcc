"""Carries the statement over, with the images that it shows."""

import os
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote, urlsplit

from harness import files
from harness.export import latex
from harness.export.entries import LEGACY, Entry, safe, under
from harness.export.latex import heading
from harness.model.problem import Problem
from harness.model.programs import Pairs
from harness.text import with_constants

# Rewrites a LaTeX statement for the Kattis class: above all one that is written for Polygon's olymp.sty.

# An argument in braces, which may hold two more levels of them.
_ARGUMENT = r"\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SECTIONS = {
    **{
        "InputFile": "Input",
        "OutputFile": "Output",
        "Interaction": "Interaction",
        "Scoring": "Scoring",
    },
    **{
        "Note": "Note",
        "Notes": "Notes",
        "Explanation": "Explanation",
        "Explanations": "Explanations",
    },
    **{
        "Constraints": "Constraints",
        "Specification": "Specification",
        "Illustration": "Illustration",
    },
    **{"Subtask": "Subtask", "Subtasks": "Subtasks"},
}
_ENVIRONMENTS = {"shortitems": "itemize", "shortnums": "enumerate"}
_MARK = "\0"
_VERBATIM = (
    r"(?s)(\\begin\{(?:verbatim|lstlisting)\}.*?\\end\{(?:verbatim|lstlisting)\})"
)
_MATH = r"(?s)((?<!\\)\$\$.*?(?<!\\)\$\$|(?<!\\)\$.*?(?<!\\)\$|\\\[.*?\\\]|\\\(.*?\\\))"


def for_kattis(text: str, title: str, version: str, from_polygon: bool = False) -> str:
    if whole := re.search(r"(?s)\\begin\{document\}(.*)\\end\{document\}", text):
        text = whole[1]
    if from_polygon or re.search(r"\\begin\{problem\}", text):
        parts = re.split(_VERBATIM, text)
        text = "".join(
            part if index % 2 else _without_olymp(part)
            for index, part in enumerate(parts)
        )
    if version == LEGACY:  # it needs the name, and places the samples itself
        text = re.sub(
            r"\\(nextsample|remainingsamples)\b|\\problemname(\{\}|(?!\s*\{))", "", text
        )
    return (
        text if "\\problemname" in text else f"{heading(title)}\n\n{text.strip()}"
    ).rstrip() + "\n"


def _without_olymp(text: str) -> str:
    """The judge prints the name, the limits and the samples itself."""
    text = re.sub(
        rf"\\begin\{{problem\}}(?:{_ARGUMENT}){{5}}|\\end\{{problem\}}", "", text
    )
    text = re.sub(r"(?s)\\begin\{(example\w*)\}.*?\\end\{\1\}|\\Examples?\b", "", text)
    text = re.sub(
        rf"\\({'|'.join(_SECTIONS)})(?![A-Za-z])",
        lambda match: f"\\section*{{{_SECTIONS[match[1]]}}}",
        text,
    )
    text = re.sub(
        r"(?<=\{)(shortitems|shortnums)(?=\})",
        lambda match: _ENVIRONMENTS[match[1]],
        text,
    )
    parts = re.split(_MATH, text.replace(_MARK, ""))
    formulas = map(_formula, parts[1::2])
    # A quotation or an epigraph may hold a formula, so the prose is rewritten whole, with a mark for each.
    text = re.sub(_MARK, lambda _: next(formulas), _prose(_MARK.join(parts[::2])))
    return re.sub(r"\n{3,}", "\n\n", text)


def _formula(text: str) -> str:
    return re.sub(r"\\t(?=\s*\{)", r"\\mathtt", text)


def _prose(text: str) -> str:
    """Polygon also loads the package epigraph, and Russian babel for its quotation marks and its dash."""
    text = re.sub(r"\\t(?=\s*\{)", r"\\texttt", text)
    text = re.sub(
        rf"\\epigraph({_ARGUMENT})({_ARGUMENT})",
        r"\\begin{flushright}\1\\par\2\\end{flushright}",
        text,
    )
    return (
        re.sub(r"<<([^<>\n]+)>>", r"«\1»", text)
        .replace('~"---', "~---")
        .replace(' "---', "~---")
    )


_LATEX_IMAGES = (".png", ".jpg", ".jpeg", ".pdf")
_MARKDOWN_IMAGES = (".png", ".jpg", ".jpeg", ".svg")
# Polygon keeps a statement in a folder that is named after its language.
_LANGUAGES = {
    **{
        "english": "en",
        "indonesian": "id",
        "hebrew": "he",
        "hungarian": "hu",
        "bulgarian": "bg",
        "georgian": "ka",
    },
    **{
        "russian": "ru",
        "ukrainian": "uk",
        "chinese": "zh",
        "spanish": "es",
        "portuguese": "pt",
        "french": "fr",
    },
    **{
        "german": "de",
        "polish": "pl",
        "italian": "it",
        "korean": "ko",
        "japanese": "ja",
        "vietnamese": "vi",
    },
    **{
        "kazakh": "kk",
        "uzbek": "uz",
        "persian": "fa",
        "arabic": "ar",
        "turkish": "tr",
        "romanian": "ro",
    },
}


class Statement:
    def __init__(
        self, problem: Problem, version: str, note: Callable[[str], None]
    ) -> None:
        self._path, self._title, self._version, self._note = (
            problem.statement,
            problem.title,
            version,
            note,
        )
        self._constants: Pairs = problem.overlay.constants
        self._folder = os.path.dirname(self._path)
        self._images: dict[str, str] = {}  # paths, by their names in the package
        coded = re.fullmatch(
            r"problem\.([a-z]{2,3}(-[A-Z]{2})?)\.\w+", os.path.basename(self._path)
        )
        self.language = (
            coded[1] if coded else _LANGUAGES.get(os.path.basename(self._folder), "en")
        )

    def entries(self) -> Iterator[Entry]:
        extension, content = self._content()
        parts: list[Entry] = [
            (f"problem.{self.language}{extension}", content),
            *self._images.items(),
        ]
        return under(
            "problem_statement" if self._version == LEGACY else "statement", parts
        )

    def _content(self) -> tuple[str, bytes]:
        extension = os.path.splitext(self._path)[1].lower()
        if extension == ".pdf":
            return extension, files.read(self._path)
        if extension not in (".md", ".tex"):
            found = (
                f"{os.path.basename(self._path)} is in no format that a package takes"
            )
            self._note(
                f"the statement holds only the title: {found if self._path else 'the problem has none'}"
            )
            return ".tex", latex.statement(self._title, "", self._for_latex).encode()
        data = with_constants(files.read(self._path), self._constants)
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        if extension == ".tex":
            return extension, self._latex(text).encode()
        if self._version == LEGACY:
            text = latex.statement(self._title, text, self._for_latex)
            if signs := latex.unspelled(text):
                self._note(
                    f"LaTeX may not print the statement's {' '.join(signs)}; spell each as a $formula$"
                )
            return ".tex", text.encode()
        for address in latex.images_in(text):
            self._for_markdown(address)
        if text.lstrip().startswith("# "):
            self._note(
                "the statement starts with its title, and a judge of 2025-09 packages prints the name above it"
            )
        return extension, text.encode()

    def _latex(self, text: str) -> str:
        """Takes along the files that it names, and those that they name."""
        constants = dict(self._constants)
        text = re.sub(
            r"\\constant\{([\w.]+)\}",
            lambda match: constants.get(match[1], match[0]),
            text,
        )
        text = for_kattis(
            text,
            self._title,
            self._version,
            os.path.basename(self._folder) in _LANGUAGES,
        )
        beside = {
            os.path.relpath(path, self._folder): path
            for path in files.walk(self._folder)
        }
        texts = [text]
        for each in texts:
            for word in re.findall(r"\{\s*(?:\./)?([^{}\s][^{}]*)\}", each):
                found = (
                    word + ending
                    for ending in ("", ".tex", *_LATEX_IMAGES)
                    if word + ending in beside
                )
                if (
                    (name := next(found, ""))
                    and name not in self._images
                    and beside[name] != self._path
                ):
                    self._images[name] = beside[name]
                    texts += (
                        [files.read(beside[name]).decode(errors="replace")]
                        if name.endswith(".tex")
                        else []
                    )
        for word in re.findall(
            r"\\includegraphics\s*(?:\[[^]]*\])?\s*\{(?:\./)?([^{}]*)\}", text
        ):
            if not any(
                word + ending in self._images for ending in ("", *_LATEX_IMAGES)
            ):
                self._note(f"the statement shows {word}, which is not beside it")
        return text

    def _file(self, address: str, endings: tuple[str, ...]) -> str:
        """The path of an image that the package can hold, or "" after a note."""
        path = os.path.normpath(os.path.join(self._folder, unquote(address)))
        faults = (
            (urlsplit(address).scheme, "it is no local file"),
            (not os.path.isfile(path), "there is no such file"),
            (
                not path.lower().endswith(endings),
                f"the format takes only {', '.join(endings)}",
            ),
        )
        if fault := next((text for holds, text in faults if holds), ""):
            self._note(f"the statement's image {address[:80]} is left out: {fault}")
        return "" if fault else path

    def _for_latex(self, address: str) -> str:
        if not (path := self._file(address, _LATEX_IMAGES)):
            return ""
        stem, extension = os.path.splitext(safe(os.path.basename(path)))
        name = stem.replace(".", "_") + extension.lower()
        while self._images.setdefault(name, path) != path:
            name = f"_{name}"
        return name

    def _for_markdown(self, address: str) -> None:
        if path := self._file(address, _MARKDOWN_IMAGES):
            name = os.path.relpath(path, self._folder)
            if os.path.isabs(address) or not files.is_within(path, self._folder):
                self._note(
                    f"the statement's image {address} is left out: it is not in the statement's folder"
                )
                return
            self._images[name] = path
            if any(part != safe(part) for part in name.split("/")):
                self._note(
                    f"other judges may ignore the image {name}: a name may hold only A-Z, a-z, 0-9, _, . and -"
                )
