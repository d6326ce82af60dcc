"""Rewrites a LaTeX statement for the Kattis class, above all one for Polygon.

Polygon's statements use the macros of olymp.sty, which the Kattis class lacks.
"""

import re

# An argument in braces, which may hold two more levels of them.
_ARGUMENT = r"\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_SECTION_TITLES = {
    "InputFile": "Input",
    "OutputFile": "Output",
    "Interaction": "Interaction",
    "Scoring": "Scoring",
    "Note": "Note",
    "Notes": "Notes",
    "Explanation": "Explanation",
    "Explanations": "Explanations",
    "Constraints": "Constraints",
    "Specification": "Specification",
    "Illustration": "Illustration",
    "Subtask": "Subtask",
    "Subtasks": "Subtasks",
}
_SECTION = rf"\\({'|'.join(_SECTION_TITLES)})(?![A-Za-z])"
_PROBLEM_FRAME = rf"\\begin\{{problem\}}(?:{_ARGUMENT}){{5}}|\\end\{{problem\}}"
_EXAMPLES = r"(?s)\\begin\{(example\w*)\}.*?\\end\{\1\}|\\Examples?\b"
_MONOSPACE = r"\\t(?=\s*\{)"
_VERBATIM = (
    r"(?s)(\\begin\{(?:verbatim|lstlisting)\}.*?\\end\{(?:verbatim|lstlisting)\})"
)
_FORMULA = (
    r"(?s)((?<!\\)\$\$.*?(?<!\\)\$\$|(?<!\\)\$.*?(?<!\\)\$|\\\[.*?\\\]|\\\(.*?\\\))"
)
_FORMULA_PLACEHOLDER = "\0"


def as_kattis(text: str, from_polygon: bool = False) -> str:
    """Returns the body of a LaTeX statement, without the macros of olymp.sty."""
    document = re.search(r"(?s)\\begin\{document\}(.*)\\end\{document\}", text)
    if document:
        text = document[1]
    if from_polygon or "\\begin{problem}" in text:
        pieces = re.split(_VERBATIM, text)  # the odd ones are verbatim
        pieces[::2] = [_without_olymp(piece) for piece in pieces[::2]]
        text = "".join(pieces)
    return text


def _without_olymp(text: str) -> str:
    # The judge prints the name, the limits and the samples itself.
    text = re.sub(_PROBLEM_FRAME, "", text)
    text = re.sub(_EXAMPLES, "", text)

    text = re.sub(
        _SECTION, lambda match: f"\\section*{{{_SECTION_TITLES[match[1]]}}}", text
    )
    text = text.replace("{shortitems}", "{itemize}")
    text = text.replace("{shortnums}", "{enumerate}")

    # A quotation or an epigraph may hold a formula. So the prose is rewritten whole,
    # with a placeholder for each formula.
    pieces = re.split(_FORMULA, text.replace(_FORMULA_PLACEHOLDER, ""))
    prose = _rewrite_prose(_FORMULA_PLACEHOLDER.join(pieces[::2]))
    formulas = (re.sub(_MONOSPACE, r"\\mathtt", formula) for formula in pieces[1::2])
    text = re.sub(_FORMULA_PLACEHOLDER, lambda _: next(formulas), prose)
    return re.sub(r"\n{3,}", "\n\n", text)


def _rewrite_prose(text: str) -> str:
    """Polygon also loads epigraph, and Russian babel for its quotes and its dash."""
    text = re.sub(_MONOSPACE, r"\\texttt", text)
    text = re.sub(
        rf"\\epigraph({_ARGUMENT})({_ARGUMENT})",
        r"\\begin{flushright}\1\\par\2\\end{flushright}",
        text,
    )
    text = re.sub(r"<<([^<>\n]+)>>", r"«\1»", text)
    return text.replace('~"---', "~---").replace(' "---', "~---")
