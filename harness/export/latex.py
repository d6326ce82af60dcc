"""Turns a Markdown statement into LaTeX that needs only the Kattis class's packages."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from html import unescape

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

_SYMBOL_COMMANDS = {
    "≤": "le",
    "≥": "ge",
    "≠": "ne",
    "≈": "approx",
    "\N{MULTIPLICATION SIGN}": "times",
    "·": "cdot",
    "⋅": "cdot",
    "±": "pm",
    "→": "to",
    "←": "gets",
    "↔": "leftrightarrow",
    "∞": "infty",
    "∈": "in",
    "⊕": "oplus",
    "∑": "sum",
    "⌊": "lfloor",
    "⌋": "rfloor",
    "⌈": "lceil",
    "⌉": "rceil",
    "π": "pi",
    "ε": "varepsilon",
    "…": "ldots",
    "⊂": "subset",
    "⊆": "subseteq",
    "∉": "notin",
    "\N{UNION}": "cup",
    "∩": "cap",
    "∅": "emptyset",
    "≡": "equiv",
    "∧": "wedge",
    "\N{LOGICAL OR}": "vee",
    "∀": "forall",
    "∃": "exists",
    "⇒": "Rightarrow",
    "⇔": "Leftrightarrow",
    "↑": "uparrow",
    "↓": "downarrow",
    "∏": "prod",
    "√": "surd",
    "÷": "div",
    "⩽": "leqslant",
    "⩾": "geqslant",
}
_SMALL_GREEK = (
    "alpha beta gamma delta zeta eta theta kappa mu nu xi rho sigma tau phi chi psi "
    "omega"
)
_CAPITAL_GREEK = "Gamma Delta Theta Xi Pi Sigma Phi Psi Omega"
# The fonts of a formula lack Greek letters, and LaTeX drops them without an error.
_FORMULA_COMMANDS = {
    **_SYMBOL_COMMANDS,
    **{unicodedata.lookup(f"GREEK SMALL LETTER {n}"): n for n in _SMALL_GREEK.split()},
    **{
        unicodedata.lookup(f"GREEK CAPITAL LETTER {n}"): n
        for n in _CAPITAL_GREEK.split()
    },
    "λ": "lambda",  # Unicode spells these two "lamda"
    "Λ": "Lambda",
}
_FORMULA_ESCAPES = str.maketrans(
    {sign: f"\\{command} " for sign, command in _FORMULA_COMMANDS.items()}
    | {"\N{MINUS SIGN}": "-"}
)
_TEXT_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        **{sign: f"$\\{command}$" for sign, command in _SYMBOL_COMMANDS.items()},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "\N{MINUS SIGN}": "$-$",
        "\N{NO-BREAK SPACE}": "~",
        # After \item or \\, a bracket would start an option.
        "[": "{[}",
        "]": "{]}",
    }
)
_EMPHASIS_COMMANDS = {"strong": "textbf", "em": "emph", "s": "sout"}
# BAPCtools does not load ulem.
_STRIKE_OUT = (
    r"\providecommand{\sout}[1]{\leavevmode\sbox0{#1}\rlap{\rule[.5ex]{\wd0}{.4pt}}#1}"
)
_TAG_COMMANDS = {
    "b": "textbf",
    "strong": "textbf",
    "i": "emph",
    "em": "emph",
    "code": "texttt",
    "u": "underline",
    "sub": "textsubscript",
    "sup": "textsuperscript",
}
_IGNORED_TAGS = ("p", "div", "center", "span", "a")
_FIXED_NODES = {
    "softbreak": "\n",
    "hardbreak": "\\newline\n",
    "hr": r"\noindent\hrulefill",
    "footnote_block": "",  # see `block_with_footnotes`
}
_ALIGNMENTS = {"text-align:center": "c", "text-align:right": "r"}
_HTML_IMAGE = r"""(?i)<img\b[^>]*?\bsrc\s*=\s*["']([^"']+)["'][^>]*>"""
_HTML_TAG_OR_COMMENT = r"(?s)(<!--.*?-->|</?[A-Za-z][^>]*>)"
_DISPLAY_ENVIRONMENT = r"\\begin\{(align|gather|equation|multline)\*?\}"
_IMAGE_SIZE = r"width=0.6\textwidth,height=0.3\textheight,keepaspectratio"
_PAGE_WIDTH_CHARACTERS = 80
_CELL_PADDING_CHARACTERS = 4
_LESS_CELL_EDGES = r"-2\tabcolsep-2\arrayrulewidth"
_LIST_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")


def from_markdown(title: str, markdown: str, add_image: Callable[[str], str]) -> str:
    """Returns a whole statement in LaTeX, given its text without the title.

    `add_image` takes an image's address, and returns its name in the package, or "".
    """
    root = _parse(re.sub(r"\{\{(nextsample|remainingsamples)\}\}", "", markdown))
    renderer = _LatexRenderer(root, add_image)
    paragraphs = [problem_name(title)]
    paragraphs += [renderer.block_with_footnotes(block) for block in root.children]
    if any(node.type == "s" for node in root.walk()):
        paragraphs.insert(1, _STRIKE_OUT)
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def problem_name(title: str) -> str:
    """Returns the command that gives a statement its title."""
    escaped = _escape_text(title)
    command = f"\\problemname{{{escaped}}}"
    if escaped == title:
        return command
    return f"{command}\n%% plainproblemname: {' '.join(title.split())}"


def image_addresses(markdown: str) -> Iterator[str]:
    """Yields the address of each image in a Markdown text, those in HTML tags too."""
    for node in _parse(markdown).walk():
        if node.type == "image":
            yield str(node.attrs["src"])
        elif node.type.startswith("html_"):
            yield from re.findall(_HTML_IMAGE, node.content)


def unprintable_signs(latex: str) -> list[str]:
    """Returns the mathematical signs in a text that the usual fonts lack."""
    beyond_latin1 = {character for character in latex if character > "\xff"}
    return sorted(sign for sign in beyond_latin1 if unicodedata.category(sign) == "Sm")


def _parse(markdown: str) -> SyntaxTreeNode:
    parser = MarkdownIt("commonmark", {"typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"])
    parser.use(footnote_plugin)
    # With a digit after it, a dollar sign is a price: "$5 or $6".
    parser.use(
        dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True
    )
    return SyntaxTreeNode(parser.parse(markdown))


class _LatexRenderer:
    """Writes the nodes of one Markdown document."""

    def __init__(self, root: SyntaxTreeNode, add_image: Callable[[str], str]) -> None:
        self._add_image = add_image
        self._unwritten_footnotes = {
            node.meta["id"]: node for node in root.walk() if node.type == "footnote"
        }
        self._open_tags = 0  # HTML tags whose command still lacks its closing brace

    def block_with_footnotes(self, block: SyntaxTreeNode) -> str:
        """Renders a block, and then the texts of its footnotes.

        LaTeX would lose a footnote's text that stood in a table or a heading.
        """
        text = self._render(block)
        if block.type == "footnote_block":
            return text
        for node in block.walk():
            if node.type != "footnote_ref":
                continue
            footnote = self._unwritten_footnotes.pop(node.meta["id"], None)
            if footnote:
                parts = [self.block_with_footnotes(part) for part in footnote.children]
                body = " ".join(filter(None, parts))
                text += f"\\footnotetext[{node.meta['id'] + 1}]{{{body}}}"
        return text

    def _render(self, node: SyntaxTreeNode) -> str:
        if node.type in _FIXED_NODES:
            return _FIXED_NODES[node.type]
        renderers: dict[str, Callable[[SyntaxTreeNode], str]] = {
            "blockquote": self._quote,
            "bullet_list": self._list,
            "code_block": _code_block,
            "code_inline": _inline_code,
            "em": self._emphasis,
            "fence": _code_block,
            "footnote_ref": _footnote_mark,
            "heading": self._heading,
            "html_block": self._html_block,
            "html_inline": self._inline_html,
            "image": self._image,
            "inline": self._inline,
            "link": self._link,
            "math_block": _display_formula,
            "math_inline": _inline_formula,
            "math_inline_double": _display_formula,
            "ordered_list": self._list,
            "s": self._emphasis,
            "strong": self._emphasis,
            "table": self._table,
            "text": _text,
        }
        return renderers.get(node.type, self._children)(node)

    def _children(self, node: SyntaxTreeNode, separator: str = "") -> str:
        rendered = [self._render(child) for child in node.children]
        return separator.join(filter(None, rendered))

    def _inline(self, node: SyntaxTreeNode) -> str:
        return self._children(node) + self._close_open_tags()

    def _emphasis(self, node: SyntaxTreeNode) -> str:
        return f"\\{_EMPHASIS_COMMANDS[node.type]}{{{self._children(node)}}}"

    def _heading(self, node: SyntaxTreeNode) -> str:
        command = "section" if node.tag in ("h1", "h2") else "subsection"
        return f"\\{command}*{{{self._children(node)}}}"

    def _link(self, node: SyntaxTreeNode) -> str:
        address = re.sub(r"[%#&]", r"\\\g<0>", str(node.attrs["href"]))
        return f"\\href{{{address}}}{{{self._children(node)}}}"

    def _quote(self, node: SyntaxTreeNode) -> str:
        return _environment("quote", self._children(node, "\n\n"))

    def _image(self, node: SyntaxTreeNode) -> str:
        """An image that is left out is replaced by its description."""
        return self._include_graphics(str(node.attrs["src"])) or self._children(node)

    def _include_graphics(self, address: str) -> str:
        name = self._add_image(address)
        if not name:
            return ""
        return f"\\includegraphics[{_IMAGE_SIZE}]{{{name}}}"

    def _inline_html(self, node: SyntaxTreeNode) -> str:
        return self._html_tag(node.content)

    def _html_block(self, node: SyntaxTreeNode) -> str:
        pieces = re.split(_HTML_TAG_OR_COMMENT, node.content)  # the odd ones are tags
        pieces[::2] = [_escape_text(unescape(text)) for text in pieces[::2]]
        pieces[1::2] = [self._html_tag(tag) for tag in pieces[1::2]]
        return ("".join(pieces) + self._close_open_tags()).strip()

    def _html_tag(self, html: str) -> str:
        image = re.match(_HTML_IMAGE, html)
        if image:
            return self._include_graphics(image[1])
        tag = re.match(r"<(/?)(\w+)", html.lower())
        if tag is None:  # a comment
            return ""
        closing_slash, name = tag.groups()
        if name in _IGNORED_TAGS:
            return ""
        if name == "br":
            return "\\leavevmode\\newline "
        if name not in _TAG_COMMANDS:  # as in `vector<int>`
            return _escape_text(html)
        if not closing_slash:
            self._open_tags += 1
            return f"\\{_TAG_COMMANDS[name]}{{"
        if self._open_tags:
            self._open_tags -= 1
            return "}"
        return ""

    def _close_open_tags(self) -> str:
        braces = "}" * self._open_tags
        self._open_tags = 0
        return braces

    def _list(self, node: SyntaxTreeNode) -> str:
        lines = []
        if "start" in node.attrs:
            before_first = int(node.attrs["start"]) - 1
            lines.append(f"\\setcounter{{{_list_counter(node)}}}{{{before_first}}}")
        for item in node.children:
            lines.append("\\item " + self._children(item, "\n\n"))
        name = "itemize" if node.type == "bullet_list" else "enumerate"
        return _environment(name, "\n".join(lines))

    def _table(self, node: SyntaxTreeNode) -> str:
        rows = [row.children for section in node.children for row in section.children]
        lines = ["\\hline"]
        for row in rows:
            cells = [self._children(cell) for cell in row]
            if row is rows[0]:
                cells = [cell and f"\\textbf{{{cell}}}" for cell in cells]
            lines.append(f"{' & '.join(cells)} \\\\ \\hline")
        columns = "|".join(_column_types(rows))
        tabular = _environment("tabular", "\n".join(lines), f"{{|{columns}|}}")
        return _environment("center", tabular)


def _column_types(rows: list[list[SyntaxTreeNode]]) -> list[str]:
    """A table that is wider than the page shares its width out, and breaks lines."""
    widths = []
    for column in zip(*rows, strict=True):
        longest = max(len(cell.children[0].content) for cell in column)
        widths.append(longest + _CELL_PADDING_CHARACTERS)
    if sum(widths) <= _PAGE_WIDTH_CHARACTERS:
        return [_ALIGNMENTS.get(str(cell.attrs.get("style")), "l") for cell in rows[0]]

    widths = [min(width, _PAGE_WIDTH_CHARACTERS // 2) for width in widths]
    shares = [1000 * width // sum(widths) / 1000 for width in widths]  # rounded down
    return [f"p{{\\dimexpr{share}\\linewidth{_LESS_CELL_EDGES}}}" for share in shares]


def _list_counter(node: SyntaxTreeNode) -> str:
    """LaTeX has a counter for each depth of numbered list."""
    depth = 0
    outer = node.parent
    while outer:
        if outer.type == "ordered_list":
            depth += 1
        outer = outer.parent
    return _LIST_COUNTERS[min(depth, len(_LIST_COUNTERS) - 1)]


def _text(node: SyntaxTreeNode) -> str:
    return _escape_text(node.content)


def _footnote_mark(node: SyntaxTreeNode) -> str:
    return f"\\footnotemark[{node.meta['id'] + 1}]"


def _inline_code(node: SyntaxTreeNode) -> str:
    text = _escape_text(node.content)
    text = text.replace("  ", " \\ ").replace("'", r"\textquotesingle{}")
    return f"\\texttt{{{text}}}"


def _code_block(node: SyntaxTreeNode) -> str:
    name = "lstlisting" if "\\end{verbatim}" in node.content else "verbatim"
    return _environment(name, node.content.expandtabs(4).removesuffix("\n"))


def _inline_formula(node: SyntaxTreeNode) -> str:
    return f"${_escape_formula(node.content)}$"


def _display_formula(node: SyntaxTreeNode) -> str:
    formula = _escape_formula(node.content)
    if re.match(_DISPLAY_ENVIRONMENT, formula):
        return formula
    return f"\\[ {formula} \\]"


def _escape_text(text: str) -> str:
    # LaTeX would join two hyphens or two apostrophes into one sign.
    return re.sub(r"-(?=-)|'(?=')", r"\g<0>{}", text.translate(_TEXT_ESCAPES))


def _escape_formula(formula: str) -> str:
    return formula.translate(_FORMULA_ESCAPES).strip()


def _environment(name: str, body: str, argument: str = "") -> str:
    return f"\\begin{{{name}}}{argument}\n{body}\n\\end{{{name}}}"
