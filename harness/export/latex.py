"""Turns the Markdown of a statement into LaTeX that needs only the packages of the Kattis class."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

_SYMBOLS = {
    **{
        "≤": "le",
        "≥": "ge",
        "≠": "ne",
        "≈": "approx",
        "\u00d7": "times",
        "·": "cdot",
        "⋅": "cdot",
        "±": "pm",
    },
    **{
        "→": "to",
        "←": "gets",
        "↔": "leftrightarrow",
        "∞": "infty",
        "∈": "in",
        "⊕": "oplus",
        "∑": "sum",
    },
    **{
        "⌊": "lfloor",
        "⌋": "rfloor",
        "⌈": "lceil",
        "⌉": "rceil",
        "π": "pi",
        "ε": "varepsilon",
        "…": "ldots",
    },
    **{
        "⊂": "subset",
        "⊆": "subseteq",
        "∉": "notin",
        "\u222a": "cup",
        "∩": "cap",
        "∅": "emptyset",
        "≡": "equiv",
    },
    **{
        "∧": "wedge",
        "\u2228": "vee",
        "∀": "forall",
        "∃": "exists",
        "⇒": "Rightarrow",
        "⇔": "Leftrightarrow",
    },
    **{
        "↑": "uparrow",
        "↓": "downarrow",
        "∏": "prod",
        "√": "surd",
        "÷": "div",
        "⩽": "leqslant",
        "⩾": "geqslant",
    },
}
_GREEK = "alpha beta gamma delta zeta eta theta kappa mu nu xi rho sigma tau phi chi psi omega"
_GREEK += " Gamma Delta Theta Xi Pi Sigma Phi Psi Omega"
# The fonts of a formula lack these letters, and LaTeX drops them without an error.
_IN_FORMULAS = {
    **_SYMBOLS,
    **{
        unicodedata.lookup(
            f"GREEK {'SMALL' if n.islower() else 'CAPITAL'} LETTER {n}"
        ): n
        for n in _GREEK.split()
    },
    **{"λ": "lambda", "Λ": "Lambda"},
}
_SPELLED = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    **{mark: f"$\\{name}$" for mark, name in _SYMBOLS.items()},
    **{
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "\u2212": "$-$",
    },
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "\xa0": "~",
    },
    **{"[": "{[}", "]": "{]}"},  # after \item or \\, a bracket would start an option
}
_COMMANDS = {"strong": "textbf", "em": "emph", "s": "sout"}
_TAGS = {
    "b": "textbf",
    "strong": "textbf",
    "i": "emph",
    "em": "emph",
    "code": "texttt",
    "u": "underline",
}
_TAGS |= {"sub": "textsubscript", "sup": "textsuperscript"}
_ALIGNMENTS = {"text-align:center": "c", "text-align:right": "r"}
_HTML_IMAGE = r"""(?i)<img\b[^>]*?\bsrc\s*=\s*["']([^"']+)["'][^>]*>"""
_OWN_DISPLAY = r"\\begin\{(align|gather|equation|multline)\*?\}"
_LINE_CHARACTERS = 80
_CELL_EDGES = r"-2\tabcolsep-2\arrayrulewidth"
_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")


def _parsed(markdown: str) -> SyntaxTreeNode:
    parser = MarkdownIt("commonmark", {"typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"]).use(footnote_plugin)
    # With a digit after it, a dollar sign is a price: "$5 or $6".
    parser.use(
        dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True
    )
    return SyntaxTreeNode(parser.parse(markdown))


def images_in(markdown: str) -> Iterator[str]:
    for node in _parsed(markdown).walk():
        if node.type == "image":
            yield str(node.attrs["src"])
        elif node.type.startswith("html_"):
            yield from re.findall(_HTML_IMAGE, node.content)


def heading(title: str) -> str:
    name = f"\\problemname{{{_escaped(title)}}}"
    return (
        name
        if _escaped(title) == title
        else f"{name}\n%% plainproblemname: {' '.join(title.split())}"
    )


def statement(title: str, markdown: str, image: Callable[[str], str]) -> str:
    """`image` gives the name in the package of an image's address, or "" if it has none."""
    root = _parsed(re.sub(r"\{\{(nextsample|remainingsamples)\}\}", "", markdown))
    blocks = (
        root.children[1:]
        if root.children and root.children[0].tag == "h1"
        else root.children
    )
    writer = _Writer(root, image)
    return (
        "\n\n".join(filter(None, (heading(title), *map(writer.with_footnotes, blocks))))
        + "\n"
    )


def unspelled(latex: str) -> list[str]:
    """The mathematical signs in it that the usual fonts lack."""
    return sorted(
        {each for each in latex if each > "\xff" and unicodedata.category(each) == "Sm"}
    )


def _escaped(text: str) -> str:
    spelled = "".join(_SPELLED.get(character, character) for character in text)
    return re.sub(
        r"-(?=-)|'(?=')", r"\g<0>{}", spelled
    )  # pairs of these would be joined into one sign


def _formula(text: str) -> str:
    spelled = (
        f"\\{_IN_FORMULAS[each]} " if each in _IN_FORMULAS else each
        for each in text.replace("\u2212", "-")
    )
    return "".join(spelled).strip()


def _environment(name: str, body: str, argument: str = "") -> str:
    return f"\\begin{{{name}}}{argument}\n{body}\n\\end{{{name}}}"


class _Writer:
    def __init__(self, root: SyntaxTreeNode, image: Callable[[str], str]) -> None:
        self._image = image
        self._footnotes = {
            node.meta["id"]: node for node in root.walk() if node.type == "footnote"
        }
        self._open_tags: list[str] = []

    def _inside(self, node: SyntaxTreeNode, between: str = "") -> str:
        return between.join(filter(None, map(self.written, node.children)))

    def with_footnotes(self, block: SyntaxTreeNode) -> str:
        """Their texts follow the block, since LaTeX loses one that stands in a table or a heading."""
        text = self.written(block)
        for mark in block.walk() if block.type != "footnote_block" else ():
            if mark.type == "footnote_ref" and (
                note := self._footnotes.pop(mark.meta["id"], None)
            ):
                said = " ".join(filter(None, map(self.with_footnotes, note.children)))
                text += f"\\footnotetext[{mark.meta['id'] + 1}]{{{said}}}"
        return text

    def written(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "text":
                return _escaped(node.content)
            case "inline":
                text = self._inside(node) + "}" * len(self._open_tags)
                self._open_tags.clear()
                return text
            case "softbreak":
                return "\n"
            case "hardbreak":
                return "\\newline\n"
            case "strong" | "em" | "s":
                return f"\\{_COMMANDS[node.type]}{{{self._inside(node)}}}"
            case "code_inline":
                spaced = (
                    _escaped(node.content)
                    .replace("  ", " \\ ")
                    .replace("'", r"\textquotesingle{}")
                )
                return f"\\texttt{{{spaced}}}"
            case "math_inline":
                return f"${_formula(node.content)}$"
            case "math_block" | "math_inline_double":
                formula = _formula(node.content)
                return (
                    formula if re.match(_OWN_DISPLAY, formula) else f"\\[ {formula} \\]"
                )
            case "fence" | "code_block":
                name = "lstlisting" if "\\end{verbatim}" in node.content else "verbatim"
                return _environment(name, node.content.expandtabs(4).removesuffix("\n"))
            case "heading":
                return f"\\{'section' if node.tag in ('h1', 'h2') else 'subsection'}*{{{self._inside(node)}}}"
            case "link":
                address = re.sub(r"[%#&]", r"\\\g<0>", str(node.attrs["href"]))
                return f"\\href{{{address}}}{{{self._inside(node)}}}"
            case "image":
                return self._picture(str(node.attrs["src"])) or self._inside(node)
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "blockquote":
                return _environment("quote", self._inside(node, "\n\n"))
            case "table":
                return self._table(node)
            case "hr":
                return r"\noindent\hrulefill"
            case "html_inline":
                return self._tag(node.content)
            case "html_block":
                pieces = re.split(r"(?s)(<!--.*?-->|</?[A-Za-z][^>]*>)", node.content)
                text = "".join(
                    self._tag(p) if i % 2 else _escaped(unescape(p))
                    for i, p in enumerate(pieces)
                )
                text += "}" * len(self._open_tags)
                self._open_tags.clear()
                return text.strip()
            case "footnote_ref":
                return f"\\footnotemark[{node.meta['id'] + 1}]"
            case "footnote_block":
                return ""
        return self._inside(node)

    def _picture(self, address: str) -> str:
        name = self._image(address)
        return (
            name
            and f"\\includegraphics[width=0.6\\textwidth,height=0.3\\textheight,keepaspectratio]{{{name}}}"
        )

    def _tag(self, html: str) -> str:
        if source := re.match(_HTML_IMAGE, html):
            return self._picture(source[1])
        tag = re.match(r"<(/?)(\w+)", html.lower())
        if tag is None or tag[2] in ("p", "div", "center", "span", "a"):
            return ""
        if tag[2] == "br":
            return "\\leavevmode\\newline "
        if tag[2] not in _TAGS:  # as in `vector<int>`
            return _escaped(html)
        if not tag[1]:
            self._open_tags.append(tag[2])
            return f"\\{_TAGS[tag[2]]}{{"
        return "}" if self._open_tags and self._open_tags.pop() else ""

    def _list(self, node: SyntaxTreeNode) -> str:
        items = ["\\item " + self._inside(item, "\n\n") for item in node.children]
        if "start" in node.attrs:
            depth, outer = 0, node.parent
            while outer:
                depth, outer = depth + (outer.type == "ordered_list"), outer.parent
            items.insert(
                0,
                f"\\setcounter{{{_COUNTERS[min(depth, 3)]}}}{{{int(node.attrs['start']) - 1}}}",
            )
        return _environment(
            "itemize" if node.type == "bullet_list" else "enumerate", "\n".join(items)
        )

    def _table(self, node: SyntaxTreeNode) -> str:
        """One that is wider than the page shares the width among its columns, and breaks their lines."""
        rows = [row.children for part in node.children for row in part.children]
        widths = [
            max(len(cell.children[0].content) for cell in column) + 4
            for column in zip(*rows, strict=True)
        ]
        columns = [
            _ALIGNMENTS.get(str(cell.attrs.get("style")), "l") for cell in rows[0]
        ]
        if sum(widths) > _LINE_CHARACTERS:
            shares = [min(width, _LINE_CHARACTERS // 2) for width in widths]
            columns = [
                f"p{{\\dimexpr{1000 * n // sum(shares) / 1000}\\linewidth{_CELL_EDGES}}}"
                for n in shares
            ]
        cells = [[self._inside(cell) for cell in row] for row in rows]
        cells[0] = [cell and f"\\textbf{{{cell}}}" for cell in cells[0]]
        body = "\n".join(
            ["\\hline", *(f"{' & '.join(row)} \\\\ \\hline" for row in cells)]
        )
        return _environment(
            "center", _environment("tabular", body, f"{{|{'|'.join(columns)}|}}")
        )
