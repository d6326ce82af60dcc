"""Typesets a booklet as a PDF, with Typst."""

import json
import re
import tempfile
from collections.abc import Mapping
from functools import cache
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.judging.session import Session
from harness.model.problem import Problem
from harness.statements.booklet import (
    MAKER,
    SAMPLE,
    TEMPLATES,
    Booklet,
    Chapter,
    assemble,
    filling_its_column,
    is_available,
    refusal,
    rewritten,
    sample_number,
    write_blocks,
)
from harness.statements.pandoc import Element, class_of, element

__all__ = ["as_svg", "is_available", "problem_pdf", "render"]

_MAX_BLOCKS_BESIDE = 8  # a picture at the side
_MAX_CHARACTERS_LISTED = 20
# Typst would print each of these as another sign, and pandoc lets them through.
_SHORTHAND = r"--|-\?|\.\.\."
_FONT_TRIAL = """
#set document(date: datetime(year: 2000, month: 1, day: 1))
#read("text")
"""


class _TypesettingError(Exception):
    """Typst has refused a document."""


def problem_pdf(session: Session, problem: Problem) -> bytes:
    """Returns one problem's statement, or raises UsageError."""
    return render(assemble(session, [problem]))


def render(booklet: Booklet) -> bytes:
    """Returns the PDF. The same booklet always gives the same bytes."""
    bodies = [_body(chapter) for chapter in booklet.chapters]
    try:
        return _typeset(booklet, bodies)
    except _TypesettingError as error:
        # Typst does not know the problems apart, so each is tried alone.
        for chapter, body in zip(booklet.chapters, bodies, strict=True):
            try:
                _typeset(booklet._replace(chapters=[chapter]), [body])
            except _TypesettingError as own_error:
                raise refusal(chapter.problem, [str(own_error)]) from None
        raise UsageError(f"cannot typeset the booklet: {error}") from None


def as_svg(chapter: Chapter, name: str) -> bytes:
    """Converts one of a chapter's images from PDF, which no web page can show."""
    page = f'#set page(width: auto, height: auto, margin: 0pt)\n#image("{name}")'
    try:
        return _compile(page, {name: chapter.images[name]}, format="svg")
    except _TypesettingError as error:
        raise refusal(chapter.problem, [str(error)]) from None


def _typeset(booklet: Booklet, bodies: list[str]) -> bytes:
    # Titles and samples go in as data, so nothing in them can be taken for markup.
    data = {
        "title": booklet.title,
        "maker": MAKER,
        "problems": [_data_of(chapter) for chapter in booklet.chapters],
    }
    resources = {"booklet.json": json.dumps(data).encode()}
    parts = [files.read(f"{TEMPLATES}/booklet.typ").decode()]
    for index, chapter in enumerate(booklet.chapters):
        resources |= chapter.images
        parts.append(f"#let current = data.problems.at({index})\n#opening(current)")
        parts.append(bodies[index])
    _require_fonts(json.dumps(data, ensure_ascii=False) + "".join(bodies))
    return _compile("\n\n".join(parts), resources)


def _data_of(chapter: Chapter) -> dict[str, object]:
    return {
        "letter": chapter.letter,
        "title": chapter.title,
        "facts": chapter.facts,
        "samples": [sample._asdict() for sample in chapter.samples],
    }


def _body(chapter: Chapter) -> str:
    blocks = rewritten(_with_side_figures(chapter.blocks), _as_typst_call)
    return write_blocks(chapter, blocks, "--to=typst-smart")


def _markup(text: str) -> Element:
    return element("RawBlock", "typst", text)


def _as_typst_call(node: Element) -> list[Element]:
    """Turns a Div into a call of the layout's function, and keeps text as it is."""
    if node["t"] == "Str" and re.search(_SHORTHAND, node["c"]):
        escaped = re.sub(r"[^\w\s]|_", r"\\\g<0>", node["c"])
        return [element("RawInline", "typst", escaped)]
    if node["t"] == "Table":
        attrs, caption, columns, head, *rest = node["c"]
        bold_head = rewritten(head, _in_bold)
        return [element("Table", attrs, caption, columns, bold_head, *rest)]
    if node["t"] != "Div":
        return [node]
    name = class_of(node)
    _, blocks = node["c"]
    if name == SAMPLE:
        return [_markup(f"#sample(current, {sample_number(node)})")]
    if name == "row":
        return [_markup("#row({"), *blocks, _markup("})")]
    if name == "cell":
        return [_markup("(["), *blocks, _markup("],)")]
    return [_markup(f"#div-{name}["), *blocks, _markup("]")]


def _in_bold(node: Element) -> list[Element]:
    if node["t"] != "Plain":
        return [node]
    return [element("Plain", [element("Strong", node["c"])])]


def _with_side_figures(blocks: list[Element]) -> list[Element]:
    """Hands each picture at the side the blocks that may stand beside it."""
    result = []
    waiting = list(blocks)
    while waiting:
        block = waiting.pop(0)
        if class_of(block) != "sidefigure":
            result.append(block)
            continue
        share, figure = filling_its_column(block["c"][1])
        result += [_markup(f"#illustrated({share}, ["), *figure]
        for _ in range(_MAX_BLOCKS_BESIDE):
            if not waiting or waiting[0]["t"] == "Div":
                break
            result += [_markup("], ["), waiting.pop(0)]
        result.append(_markup("])"))
    return result


def _require_fonts(text: str) -> None:
    """Refuses characters that would be printed as empty boxes."""
    beyond_latin = sorted({character for character in text if character > "\xff"})
    if not beyond_latin or _has_fonts_for("".join(beyond_latin)):
        return
    missing: list[str] = []
    for character in beyond_latin:
        if len(missing) < _MAX_CHARACTERS_LISTED and not _has_fonts_for(character):
            missing.append(character)
    raise _TypesettingError(
        f"no font on this machine has {' '.join(missing)}; "
        "install one, such as Noto, or use --html"
    )


def _has_fonts_for(characters: str) -> bool:
    try:
        # Only under a standard for archives is a missing glyph an error.
        _compile(_FONT_TRIAL, {"text": characters.encode()}, pdf_standards="a-2b")
    except _TypesettingError:
        return False
    return True


def _compile(markup: str, resources: Mapping[str, bytes], **options: Any) -> bytes:
    import typst  # noqa: PLC0415 (an extra)

    # Typst reads nothing outside its root, which holds only these files.
    with tempfile.TemporaryDirectory() as root:
        for name, data in {**resources, "main.typ": markup.encode()}.items():
            files.write(f"{root}/{name}", data)
        try:
            result: bytes = typst.compile(
                f"{root}/main.typ", root=root, font_paths=_fonts(), **options
            )
        except typst.TypstError as error:
            raise _TypesettingError(error.message) from None
    return result


@cache
def _fonts() -> Any:
    import typst  # noqa: PLC0415 (an extra)

    return typst.Fonts()
