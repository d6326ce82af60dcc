"""Keeps of a statement's tree only what is safe, and what both writers can typeset.

No raw markup and no attribute of the author's gets through. Each image is read here,
and named by its key in `images`. The only Divs that remain have these classes:

    center, flushright   aligned text
    figure               its parts, and then any Div of the class `caption`
    row                  Divs of the class `cell`, side by side
    sidefigure           a picture and its credit, with the text flowing beside it
    nextsample, remainingsamples   the places of samples
"""

import os
import re
from collections.abc import Callable
from html import unescape
from itertools import groupby
from string import ascii_lowercase
from typing import Any
from urllib.parse import unquote, urlsplit

from harness import files
from harness.model.problem import Problem
from harness.statements import source
from harness.statements.pandoc import Element, attributes, class_of, element, plain_text
from harness.statements.parse import NEXT_SAMPLE, REMAINING_SAMPLES, ParsedStatement
from harness.store.digests import digest
from harness.text import clip

MAX_IMAGE_MB = 20

_IMPLIED_EXTENSIONS = ("", ".pdf", ".png", ".jpg", ".jpeg")  # as LaTeX tries them
_LENGTH = r"([0-9]{0,4}\.?[0-9]{0,8}) *(%|cm|mm|in|pt|px|em|\\[a-z]+|)"
_TEXT_HEIGHT_CM = 24
_LINK_SCHEMES = ("http", "https", "mailto")
_COLORS = ("red", "green", "blue", "orange", "purple", "teal", "olive", "gray")
_KEPT_CLASSES = {
    "center": "center",
    "flushright": "flushright",
    "sidefigure": "sidefigure",
    "minipage": "cell",
    f"placeof{NEXT_SAMPLE}": NEXT_SAMPLE,
    f"placeof{REMAINING_SAMPLES}": REMAINING_SAMPLES,
}
_HTML_TAG_OR_COMMENT = r"(?s)(<!--.*?-->|</?[A-Za-z][^>]*>)"
_HTML_ATTRIBUTE = r"""(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"""
_TAG_ELEMENTS = {
    "b": "Strong",
    "strong": "Strong",
    "i": "Emph",
    "em": "Emph",
    "u": "Underline",
    "sub": "Subscript",
    "sup": "Superscript",
}
_IGNORED_TAGS = ("p", "div", "center", "span", "a", "code")


class StatementCleaner:
    """Cleans one statement, and collects its `images` and its `faults`."""

    def __init__(self, problem: Problem, parsed: ParsedStatement) -> None:
        self._problem = problem
        self._parsed = parsed
        self._figure_count = 0
        self._numbers: dict[str, str] = {}  # of figures, by their labels
        self._references: list[tuple[str, Element]] = []  # a label, and its Span
        self._is_in_figure = False
        self._part_count = 0
        self._top_level = _top_heading_level(parsed.blocks)
        self.images: dict[str, bytes] = {}
        self.faults = list(parsed.faults)

    def blocks(self) -> list[Element]:
        """Returns the clean tree."""
        blocks: list[Element] = self._clean(self._parsed.blocks)
        # pandoc counts the parts of a figure as figures, and LaTeX does not.
        for label, span in self._references:
            if label in self._numbers:
                span["c"][1] = [element("Str", self._numbers[label])]
            elif plain_text(span) == f"[{label}]":
                self.faults.append(f"\\ref{{{label}}} names no figure or table")
        return blocks

    def _clean(self, content: Any) -> Any:
        """Cleans any part of the tree: a list of elements, or an element's fields."""
        if not isinstance(content, list):
            return content
        if _is_attributes(content):
            return attributes()
        if not all(isinstance(member, dict) for member in content):
            return [self._clean_field(field) for field in content]
        cleaned = []
        for node in _with_tags_applied(content):
            cleaned += self._clean_element(node)
        return _with_rows(cleaned)

    def _clean_field(self, field: Any) -> Any:
        if isinstance(field, dict):  # such as an alignment, or the kind of a formula
            return field
        return self._clean(field)

    def _clean_element(self, node: Element) -> list[Element]:
        cleaners: dict[str, Callable[..., list[Element]]] = {
            "Cite": self._citation,
            "Div": self._div,
            "Figure": self._figure,
            "Header": self._heading,
            "Image": self._image,
            "Link": self._link,
            "RawBlock": self._raw_block,
            "RawInline": self._raw_inline,
            "Span": self._span,
        }
        if node["t"] in cleaners:
            return cleaners[node["t"]](*node["c"])
        if "c" not in node:
            return [node]
        return [{"t": node["t"], "c": self._clean(node["c"])}]

    def _citation(self, _citations: Any, _inlines: Any) -> list[Element]:
        self.faults.append("\\cite is not supported")
        return []

    def _div(self, attrs: Any, blocks: Any) -> list[Element]:
        _, classes, _ = attrs
        blocks = self._clean(blocks)
        for name in classes:
            if name in _KEPT_CLASSES:
                return [_div(_KEPT_CLASSES[name], blocks)]
        return list(blocks)

    def _span(self, attrs: Any, inlines: Any) -> list[Element]:
        _, _, values = attrs
        color = dict(values).get("style", "").removeprefix("color: ")
        inlines = self._clean(inlines)
        if color not in _COLORS:
            return list(inlines)
        # Each writer takes the attribute that is meant for it.
        styles = {"style": f"color: {color}", "typst:text:fill": color}
        return [element("Span", attributes(**styles), inlines)]

    def _heading(self, level: int, _attrs: Any, inlines: Any) -> list[Element]:
        """The problem's title is the only heading of the first level."""
        level = min(max(level - self._top_level, 0) + 2, 6)
        return [element("Header", level, attributes(), self._clean(inlines))]

    def _link(self, attrs: Any, inlines: Any, target: Any) -> list[Element]:
        _, _, values = attrs
        address, _ = target
        inlines = self._clean(inlines)
        label = dict(values).get("reference")
        if label:
            span = element("Span", attributes(), inlines)
            self._references.append((label, span))
            return [span]
        if address.partition(":")[0].lower() in _LINK_SCHEMES:
            return [element("Link", attributes(), inlines, [address, ""])]
        return list(inlines)

    def _figure(self, attrs: Any, caption: Any, blocks: Any) -> list[Element]:
        label, _, _ = attrs
        _, caption_blocks = caption
        caption_blocks = self._clean(caption_blocks)
        is_part = self._is_in_figure
        if caption_blocks and self._parsed.is_latex:
            prefix = self._number_figure(label, is_part)
            caption_blocks = _with_prefix(prefix, caption_blocks)

        self._is_in_figure = True
        content = self._clean(blocks)
        self._is_in_figure = is_part
        if caption_blocks:
            content.append(_div("caption", caption_blocks))
        figure = _div("figure", content)
        if is_part:
            return [_div("cell", [figure])]
        return [figure]

    def _number_figure(self, label: str, is_part: bool) -> str:
        """Gives a figure its number, and returns the start of its caption."""
        if is_part:
            letter = ascii_lowercase[self._part_count % len(ascii_lowercase)]
            self._part_count += 1
            self._numbers[label] = f"{self._figure_count}{letter}"
            return f"({letter})"
        self._figure_count += 1
        self._part_count = 0
        self._numbers[label] = str(self._figure_count)
        return f"Figure {self._figure_count}:"

    def _raw_block(self, _format: str, markup: str) -> list[Element]:
        for place in (NEXT_SAMPLE, REMAINING_SAMPLES):
            if markup.strip() == f"<!--{place}-->":
                return [_div(place, [])]
        inlines = []
        for index, piece in enumerate(re.split(_HTML_TAG_OR_COMMENT, markup.strip())):
            if index % 2:
                inlines.append(element("RawInline", "html", piece))
            elif piece:
                inlines += _as_words(unescape(piece))
        inlines = self._clean(inlines)
        if not inlines:
            return []
        paragraph = element("Para", inlines)
        if re.match(r"(?i)\s*<(center|[^>]*\bcenter\b)", markup):
            return [_div("center", [paragraph])]
        return [paragraph]

    def _raw_inline(self, _format: str, markup: str) -> list[Element]:
        name = _tag_name(markup).removeprefix("/")
        if markup.startswith("<!--") or name in _IGNORED_TAGS:
            return []
        if name == "br":
            return [{"t": "LineBreak"}]
        if name != "img":  # as in `vector<int>`
            return [element("Str", markup)]
        values = {
            key.lower(): unescape("".join(spellings))
            for key, *spellings in re.findall(_HTML_ATTRIBUTE, markup)
        }
        description = [element("Str", values.get("alt", ""))]
        return self._image(attributes(**values), description, [values.get("src"), ""])

    def _image(self, attrs: Any, description: Any, target: Any) -> list[Element]:
        address = target[0] or ""
        try:
            name = self._read_image(address)
        except ValueError as error:
            self.faults.append(f"the image {clip(address, 60)} {error}")
            return []
        _, _, values = attrs
        size = _image_size(dict(values))
        alt = [element("Str", plain_text(description))]
        return [element("Image", attributes(**size), alt, [name, ""])]

    def _read_image(self, address: str) -> str:
        """Returns the image's key in `images`, or raises ValueError with the reason."""
        if urlsplit(address).scheme:
            raise ValueError("is no local file; save it beside the statement")
        stem = os.path.join(os.path.dirname(self._problem.statement), unquote(address))
        candidates = [stem + extension for extension in _IMPLIED_EXTENSIONS]
        path = next(filter(os.path.isfile, candidates), "")
        if not path:
            raise ValueError("is missing")
        if not source.may_show(self._problem, path):
            raise ValueError("is not in the statement's folder; copy it there")
        if os.path.getsize(path) > MAX_IMAGE_MB * files.MB:
            raise ValueError(f"is larger than {MAX_IMAGE_MB} MB")
        data = files.read(path)
        extension = source.image_extension(data)
        if not extension:
            raise ValueError("is no PNG, JPEG, GIF, WebP, SVG or PDF")
        name = digest([data])[:16] + extension
        self.images[name] = data
        return name


def _div(name: str, blocks: list[Element]) -> Element:
    return element("Div", attributes(name), blocks)


def _as_words(text: str) -> list[Element]:
    """pandoc is slow to write a long text that is a single element."""
    return [
        {"t": "Space"} if piece.isspace() else element("Str", piece)
        for piece in re.findall(r"\s+|\S+", text)
    ]


def _is_attributes(content: list[Any]) -> bool:
    """No other list in the tree has a string and then two lists."""
    return [type(member) for member in content] == [str, list, list]


def _top_heading_level(blocks: list[Element]) -> int:
    levels = [block["c"][0] for block in blocks if block["t"] == "Header"]
    return int(min(levels, default=1))


def _with_prefix(prefix: str, blocks: list[Element]) -> list[Element]:
    first, *rest = blocks
    words = [element("Str", prefix), {"t": "Space"}]
    if first["t"] in ("Plain", "Para"):
        return [element("Plain", words + first["c"]), *rest]
    return [element("Plain", words), *blocks]


def _with_rows(nodes: list[Element]) -> list[Element]:
    """Puts cells that follow each other side by side."""
    result: list[Element] = []
    for is_cell, neighbours in groupby(nodes, lambda node: class_of(node) == "cell"):
        if is_cell:
            result.append(_div("row", list(neighbours)))
        else:
            result += neighbours
    return result


def _tag_name(markup: str) -> str:
    """Returns `b` for `<b class=x>`, and `/b` for `</b>`."""
    tag = re.match(r"<(/?\w+)", markup.lower())
    return tag[1] if tag else ""


def _with_tags_applied(nodes: list[Element]) -> list[Element]:
    """Turns what stands between tags such as <sub> and </sub> into an element."""
    result: list[Element] = []
    starts: dict[str, int] = {}  # where each open tag is in `result`
    for node in nodes:
        name = ""
        if node["t"] == "RawInline":
            name = _tag_name(node["c"][1])
        if name.startswith("/") and name[1:] in starts:
            start = starts[name[1:]]
            result[start:] = [element(_TAG_ELEMENTS[name[1:]], result[start + 1 :])]
            starts = {tag: place for tag, place in starts.items() if place < start}
            continue
        if name in _TAG_ELEMENTS:
            starts[name] = len(result)
        result.append(node)
    return result


def _image_size(values: dict[str, str]) -> dict[str, str]:
    """Returns the width, or else the height, in units that both writers know."""
    for dimension in ("width", "height"):
        length = re.fullmatch(_LENGTH, values.get(dimension, ""))
        if not length or not length[0] or length[1] == ".":
            continue
        amount = float(length[1] or 1)
        unit = length[2] or "px"
        if unit in ("\\textheight", "\\paperheight"):
            return {dimension: f"{amount * _TEXT_HEIGHT_CM:.2f}cm"}
        if unit.startswith("\\"):
            return {"width": f"{min(amount, 1) * 100:.1f}%"}
        return {dimension: f"{amount:.2f}{unit}"}
    return {}
