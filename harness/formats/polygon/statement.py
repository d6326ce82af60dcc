"""Puts a package's statement together as one LaTeX file, with its images beside it."""

import json
import os
import shutil
from xml.etree.ElementTree import Element

from harness import files
from harness.formats.polygon.manifest import PolygonManifest
from harness.store.digests import file_digest, key_of

# Polygon's sections, in order, each with its heading.
_HEADINGS = {
    "legend": "",
    "input": "Input",
    "output": "Output",
    "interaction": "Interaction",
    "scoring": "Scoring",
    "notes": "Notes",
}
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".eps", ".mps")


def read_title(manifest: PolygonManifest) -> str:
    """The problem's name, in English if there is a choice."""
    _, names = _in_preferred_language(manifest, "names/name")
    if not names:
        return ""
    return " ".join(names[0].get("value", "").split())


def find_statement(manifest: PolygonManifest) -> str:
    """The path of the statement, or "" if there is none."""
    language, listed = _in_preferred_language(manifest, "statements/statement")
    sections = _sections_in_files(manifest, language)
    sections = sections or _sections_in_properties(manifest, language)
    if sections:
        latex = _as_latex(read_title(manifest), sections)
        return _save(manifest, latex, language)
    # Polygon's own problem.tex needs its style file and its examples, so it comes last.
    for element in listed:
        path = manifest.path_of(element.get("path", ""))
        if os.path.isfile(path):
            return path
    return ""


def _in_preferred_language(
    manifest: PolygonManifest, xpath: str
) -> tuple[str, list[Element]]:
    """English, or else the first language, and the elements that are in it."""
    elements = manifest.top.findall(xpath)
    languages = [element.get("language", "") for element in elements]
    language = "english"
    if languages and language not in languages:
        language = languages[0]
    chosen = [element for element in elements if element.get("language") == language]
    return language, chosen


def _sections_in_files(manifest: PolygonManifest, language: str) -> dict[str, str]:
    sections = {}
    for name in _HEADINGS:
        path = manifest.path_of(f"statement-sections/{language}/{name}.tex")
        if os.path.isfile(path):
            sections[name] = _read_text(path)
    return sections


def _sections_in_properties(manifest: PolygonManifest, language: str) -> dict[str, str]:
    path = manifest.path_of(f"statements/{language}/problem-properties.json")
    try:
        properties = json.loads(_read_text(path))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    if not isinstance(properties, dict):
        return {}
    return {
        name: properties[name]
        for name in _HEADINGS
        if isinstance(properties.get(name), str)
    }


def _read_text(path: str) -> str:
    return files.read(path).decode("utf-8-sig", "replace")


def _as_latex(title: str, sections: dict[str, str]) -> str:
    parts = [rf"\problemname{{{title}}}"]
    for name, text in sections.items():
        lines = text.strip().splitlines()
        if not lines:
            continue
        if _HEADINGS[name]:
            lines.insert(0, rf"\section*{{{_HEADINGS[name]}}}")
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def _images_in(manifest: PolygonManifest, latex: str, language: str) -> dict[str, str]:
    """The paths, by name, of the images that the text mentions."""
    images = {}
    for folder in ("statement-sections", "statements"):
        for path in files.listing(manifest.path_of(f"{folder}/{language}")):
            name = os.path.basename(path)
            is_image = name.lower().endswith(_IMAGES) and os.path.isfile(path)
            if is_image and os.path.splitext(name)[0] in latex:
                images[name] = manifest.path_of(path)
    return images


def _save(manifest: PolygonManifest, latex: str, language: str) -> str:
    """Writes the statement to the store, in a folder named after its language."""
    images = _images_in(manifest, latex, language)
    folder = language if language.isalpha() else "english"

    def fill(entry: str) -> None:
        os.mkdir(f"{entry}/{folder}")
        files.write(f"{entry}/{folder}/problem.tex", latex.encode(errors="replace"))
        for name, path in images.items():
            shutil.copyfile(path, f"{entry}/{folder}/{name}")

    digests = [(name, file_digest(path)) for name, path in images.items()]
    key = key_of("polygon statement", folder, latex, digests)
    entry = manifest.store.find(key) or manifest.store.make(key, fill)
    return f"{entry}/{folder}/problem.tex"
