"""Writes a booklet as one web page, which needs no script and no other file."""

import mimetypes
from base64 import b64encode

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.statements import pdf
from harness.statements.booklet import (
    MAKER,
    SAMPLE,
    TEMPLATES,
    Booklet,
    Chapter,
    filling_its_column,
    rewritten,
    sample_number,
    write_blocks,
)
from harness.statements.pandoc import Element, attributes, class_of, element


def render(booklet: Booklet) -> bytes:
    """Returns the page."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    bodies = [_body(chapter, environment) for chapter in booklet.chapters]
    page = environment.get_template("booklet.html").render(
        title=booklet.title, chapters=booklet.chapters, bodies=bodies, maker=MAKER
    )
    return page.encode(errors="replace")


def _body(chapter: Chapter, environment: Environment) -> str:
    def replace(node: Element) -> list[Element]:
        if class_of(node) == SAMPLE:
            number = sample_number(node)
            table = environment.get_template("sample.html").render(
                number=number, sample=chapter.samples[number - 1]
            )
            return [element("RawBlock", "html", table)]
        if class_of(node) == "sidefigure":
            width, figure = filling_its_column(node["c"][1])
            column = attributes("sidefigure", style=f"width: {width}")
            return [element("Div", column, figure)]
        if node["t"] == "Image":
            attrs, description, (name, _) = node["c"]
            return [
                element("Image", attrs, description, [_data_uri(chapter, name), ""])
            ]
        return [node]

    blocks = rewritten(chapter.blocks, replace)
    # The prefix keeps the problems' footnotes apart.
    options = ("--to=html", "--mathml", f"--id-prefix={chapter.letter}")
    return write_blocks(chapter, blocks, *options)


def _data_uri(chapter: Chapter, name: str) -> str:
    data = chapter.images[name]
    if name.endswith(".pdf"):
        data = pdf.as_svg(chapter, name)
        name += ".svg"
    kind, _ = mimetypes.guess_type(name, strict=False)
    return f"data:{kind};base64,{b64encode(data).decode()}"
