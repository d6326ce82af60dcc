"""The statement of an exported package."""

from pathlib import Path

import pytest
from support import judge, workspace

from harness.authoring.latex import statement


@pytest.mark.parametrize(
    ("markdown", "latex"),
    [
        ("**a** and *b*", r"\textbf{a} and \emph{b}"),
        ("__a__ and _b_", r"\textbf{a} and \emph{b}"),
        ("***a***", r"\textbf{\emph{a}}"),
        ("**a *b* c**", r"\textbf{a \emph{b} c}"),
        ("**a *b***", r"\textbf{a \emph{b}}"),
        ("*a **b** c*", r"\emph{a \textbf{b} c}"),
        ("**two\nlines**", "\\textbf{two\nlines}"),
        ("**a\n\nb**", "**a\n\nb**"),
        ("`a*b` and `c*d_`", r"\texttt{a*b} and \texttt{c*d\_}"),
        ("**`*`** 100%", r"\textbf{\texttt{*}} 100\%"),
        ("2 * 3 * 4, a_i + b_j", r"2 * 3 * 4, a\_i + b\_j"),
        (r"\*a\* \n", r"*a* \textbackslash{}n"),
        ("## A *b*\n* c\n* d", "\\section*{A \\emph{b}}\n\n* c\n\n* d"),
        ("| a | b |\n| :-- | --- |\n| 1 | 2 |", "a --- b\n\n1 --- 2"),
        ("```text\n# *a*\n```", "\\begin{verbatim}\n# *a*\n\\end{verbatim}"),
    ],
)
def test_markdown(markdown, latex):
    assert statement("T", f"# T\r\n{markdown}") == f"\\problemname{{T}}\n\n{latex}\n"


def test_export_keeps_bold():
    workspace(**{"testdata__p__statement.md": "Print **one** sum."})
    assert judge("export", "p", "out").status == 0
    assert r"\textbf{one}" in Path("out/problem_statement/problem.en.tex").read_text()
