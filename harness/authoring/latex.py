"""Turns the Markdown of a statement into plain LaTeX."""

import re
from collections.abc import Iterator
from itertools import groupby

_SPELLED = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "\u00d7": r"$\times$",
}
_FENCED = re.compile(r"(?ms)^```[^\n]*\n(.*?)^```[ \t]*$")
# What no mark of emphasis can end in: an escape, code, or emphasis of its own.
_LITERAL = r"\\[^\w\s]|\\_|`[^`]*`"
_SPAN = re.compile(
    rf"""\\(?P<escaped>[^\w\s]|_)
    | `(?P<texttt>[^`]*)`
    | \*\*(?!\s)(?P<textbf>(?>{_LITERAL}|\*[^*\s][^*]*\*(?!\*(?!\*))|[^*]|\*(?!\*))+)(?<!\s)\*\*
    | \*(?![\s*])(?P<emph>(?>{_LITERAL}|\*\*[^*]+\*\*|[^*])+)(?<!\s)\*
    | (?<!\w)__(?!\s)(?P<textbf_>.+?)(?<!\s)__(?!\w)
    | (?<!\w)_(?![\s_])(?P<emph_>.+?)(?<!\s)_(?!\w)""",
    re.VERBOSE | re.DOTALL,
)


def statement(title: str, markdown: str) -> str:
    blocks = [f"\\problemname{{{_inline(title)}}}"]
    for index, part in enumerate(_FENCED.split("\n".join(markdown.splitlines()))):
        blocks += [f"\\begin{{verbatim}}\n{part}\\end{{verbatim}}"] if index % 2 else _paragraphs(part)
    return "\n\n".join(blocks) + "\n"


def _paragraphs(markdown: str) -> Iterator[str]:
    """Emphasis may run over a line end, so a paragraph is converted whole."""
    lines = []
    for line in markdown.split("\n"):
        if line.startswith("##"):
            lines += ["", line, ""]
        elif re.match(r"\||[-*] |\d+\. ", line):  # each row of a table and each item is a paragraph
            lines += [] if re.fullmatch(r"[|:\s-]+", line) else ["", line.strip("| ").replace(" | ", " --- ")]
        elif not line.startswith("# "):
            lines.append(line.rstrip())
    for filled, rows in groupby(lines, bool):
        if filled:
            text = "\n".join(rows)
            yield f"\\section*{{{_inline(text.lstrip('# '))}}}" if text.startswith("##") else _inline(text)


def _inline(text: str) -> str:
    parts, at = [], 0
    for span in _SPAN.finditer(text):
        kind = span.lastgroup or ""
        inside = _escaped(span[kind]) if kind in ("escaped", "texttt") else _inline(span[kind])
        parts += [
            _escaped(text[at : span.start()]),
            inside if kind == "escaped" else f"\\{kind.strip('_')}{{{inside}}}",
        ]
        at = span.end()
    return "".join(parts) + _escaped(text[at:])


def _escaped(text: str) -> str:
    return "".join(_SPELLED.get(character, character) for character in text)
