"""Reads a statement in Markdown, LaTeX or HTML into pandoc's tree."""

import os
import re
from typing import Any

from harness import files
from harness.errors import UsageError
from harness.model.problem import Problem
from harness.records import NamedTuple
from harness.statements import olymp, pandoc, source
from harness.statements.pandoc import Element
from harness.text import clip, number

# Where a statement wants samples. In the tree, each is a Div of this class.
NEXT_SAMPLE = "nextsample"
REMAINING_SAMPLES = "remainingsamples"

MAX_CHARACTERS = 200_000
MAX_WORD_CHARACTERS = 5_000  # pandoc's time for a word grows with its square

_MARKDOWN = (
    "commonmark+tex_math_dollars+pipe_tables+strikeout+footnotes+smart+implicit_figures"
)
_SAMPLE_PLACE = rf"(?m)^ {{0,3}}\{{\{{({NEXT_SAMPLE}|{REMAINING_SAMPLES})\}}\}}[ \t]*$"

# What the classes of problemtools and BAPCtools define, in terms that pandoc knows.
# It is one line, so that the statement's lines keep their numbers.
_MACROS = (
    r"\newcommand{\problemname}[1]{}"
    r"\newcommand{\illustration}[3]{\begin{sidefigure}"
    r"\includegraphics[width=#1\textwidth]{#2}\par #3\end{sidefigure}}"
    r"\newcommand{\nextsample}{\begin{placeofnextsample}\end{placeofnextsample}}"
    r"\newcommand{\remainingsamples}"
    r"{\begin{placeofremainingsamples}\end{placeofremainingsamples}}"
    r"\newenvironment{Input}{\section*{Input}}{}"
    r"\newenvironment{Output}{\section*{Output}}{}"
    r"\newenvironment{Interaction}{\section*{Interaction}}{}"
    r"\newenvironment{wrapfigure}[3][]{\begin{figure}}{\end{figure}}"
    r"\newenvironment{description}{\begin{itemize}}{\end{itemize}}"
    r"\newcommand{\subfloat}[2][]{\begin{figure}#2\caption{#1}\end{figure}}"
    r"\newcommand{\formatsampleheader}[1]{\textbf{#1}}"
    r"\newcommand{\makebox}[2][]{#2}"
    r"\newcommand{\fbox}[1]{#1}"
    r"\newcommand{\raisebox}[2]{#2}"
    r"\newcommand{\scalebox}[2]{#2}"
    r"\newcommand{\resizebox}[3]{#3}"
    r"\newcommand{\centerline}[1]{\begin{center}#1\end{center}}"
    r"\newcommand{\setlength}[2]{}"
    r"\newcommand{\addtolength}[2]{}"
)
# Commands and environments that only change the layout, so that no meaning is lost.
_LAYOUT = (
    r"\\(?:(?:begin|end)\{(?:sidefigure|placeof\w+|flushleft|flushright|samepage"
    r"|small|footnotesize|large|Large)\}"
    r"|(?:[vh]space|[vh]fill|[vh]skip|(?:small|med|big)skip|[vh]?phantom|noindent"
    r"|indent|(?:no)?(?:page|line)break|newpage|clearpage|enlargethispage|needspace"
    r"|allowbreak|centering|raggedright|raggedleft|sloppy|relax|leavevmode|protect"
    r"|tiny|scriptsize|footnotesize|small|normalsize|[lL]arge|LARGE|[hH]uge"
    r"|normalfont|rmfamily|sffamily|bgroup|egroup|begingroup|endgroup|strut|xspace"
    r"|textwidth|linewidth|columnwidth|itemsep|parskip|parindent|tightlist"
    r"|usepackage|usetikzlibrary|label|hline|cline)(?![A-Za-z]))"
)
# A comment or a verbatim text comes first, so that what is inside it is left alone.
_INCLUSION = (
    r"(?s)\\[\\%]|%[^\n]*|\\begin\{(?P<raw>verbatim|lstlisting)\}.*?\\end\{(?P=raw)\}"
    r"|\\(?P<command>input|include|lstinputlisting|verbatiminput)"
    r"(?:\[[^]]*\])?\{(?P<name>[^{}]*)\}"
    r"|\\item\s*\[(?P<label>[^]]*)\]"
)
_MAX_INCLUSIONS = 100


class ParsedStatement(NamedTuple):
    """A statement's tree, and what is missing from it."""

    blocks: list[Element]
    faults: list[str]
    is_latex: bool = False


def parse(problem: Problem) -> ParsedStatement:
    """Reads a problem's statement, or raises UsageError."""
    extension = os.path.splitext(problem.statement)[1].lower()
    if extension == ".pdf":
        raise UsageError("it is a PDF already, and its source is not at hand")
    if extension not in (".md", ".txt", ".tex", ".html", ".htm"):
        raise UsageError("it is not in Markdown, LaTeX or HTML")
    text = within_limits(source.read(problem))
    if not text.strip():
        raise UsageError("it is empty")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise UsageError("it is not UTF-8 text; save it as UTF-8")
    if extension == ".tex":
        return _parse_latex(problem, text)
    if extension in (".html", ".htm"):
        blocks, _ = pandoc.read(text, "html+tex_math_dollars")
        return ParsedStatement(blocks, [])

    reader = _MARKDOWN
    if extension == ".txt":
        reader += "+hard_line_breaks"
    text = re.sub(_SAMPLE_PLACE, r"\n<!--\1-->\n", source.markdown_body(problem))
    blocks, _ = pandoc.read(text, reader)
    return ParsedStatement(blocks, [])


def within_limits(text: str) -> str:
    """Returns the text, or raises UsageError if it or one of its words is too long."""
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"it has more than {MAX_CHARACTERS:,} characters")
    words = re.split(r"[ \t\n]+", text)  # a no-break space does not end a word
    if max(map(len, words)) > MAX_WORD_CHARACTERS:
        raise UsageError(
            f"it has over {MAX_WORD_CHARACTERS:,} characters with no space"
        )
    return text


def _parse_latex(problem: Problem, text: str) -> ParsedStatement:
    text = within_limits(_Includer(problem).expand(text))
    text = olymp.as_kattis(text, source.is_from_polygon(problem.statement))
    # A macro of this name would hide the environment `subfigure` from pandoc.
    text = re.sub(r"\\subfigure\b", r"\\subfloat", text)
    time_limit = rf"\newcommand{{\timelimit}}{{{number(problem.limits.time_s)}}}"
    blocks, remarks = pandoc.read(_MACROS + time_limit + text, "latex")
    faults = [_fault_in(remark) for remark in remarks]
    return ParsedStatement(blocks, list(filter(None, faults)), is_latex=True)


def _fault_in(remark: dict[str, Any]) -> str:
    """Says what pandoc has left out, if that may matter to a reader."""
    if remark["type"] == "CouldNotLoadIncludeFile":
        return f"the file {remark['path']} is included in a way that is not supported"
    if remark["type"] != "SkippedContent":
        return ""
    skipped = remark["contents"].strip()
    if re.match(_LAYOUT, skipped) or skipped.startswith("\\end{"):
        return ""
    if skipped.startswith("\\begin{tikzpicture}"):
        return "a TikZ picture needs LaTeX; draw it to a PDF, and include that"
    return f"{clip(' '.join(skipped.split()), 50)} is not supported"


class _Includer:
    """Puts the files that a LaTeX text includes into the text itself."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._count = 0

    def expand(self, text: str) -> str:
        """Also spells out the labels of a list's items, which pandoc would drop."""
        return re.sub(_INCLUSION, self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        if match["label"] is not None:
            return f"\\item \\textbf{{{match['label']}}} "
        if not match["command"]:
            return match[0]
        self._count += 1
        if self._count > _MAX_INCLUSIONS:
            raise UsageError(f"it includes more than {_MAX_INCLUSIONS} files")
        text = within_limits(source.read_text(self._find(match["name"])))
        if match["command"] in ("input", "include"):
            return self.expand(text)
        return f"\\begin{{verbatim}}\n{text.rstrip()}\n\\end{{verbatim}}"

    def _find(self, name: str) -> str:
        path = os.path.join(os.path.dirname(self._problem.statement), name)
        if not os.path.isfile(path):
            path += ".tex"
        if not os.path.isfile(path):
            raise UsageError(f"it includes {name}, and there is no such file")
        if not source.may_show(self._problem, path):
            shown = files.display_path(os.path.realpath(path))
            raise UsageError(f"it includes {shown}, which is not in its own folder")
        return path
