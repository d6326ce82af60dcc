"""The statement of an exported package."""

import subprocess
from base64 import b64decode
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from harness.export import latex
from harness.statements import olymp
from tests.support import judge, needs, workspace, write
from tests.support.exports import exported

PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
CONVERSIONS = [
    ("**a** and _b_", r"\textbf{a} and \emph{b}"),
    ("~~c~~", latex._STRIKE_OUT + "\n\n\\sout{c}"),
    ("**a *b***", r"\textbf{a \emph{b}}"),
    ("**a\n\nb**", "**a\n\nb**"),
    ("`a*b` and `--d_$`", r"\texttt{a*b} and \texttt{-{}-d\_\$}"),
    ("2 * 3, a_i + b_j, 100% & #1", r"2 * 3, a\_i + b\_j, 100\% \& \#1"),
    (r"\*a\* \n, n ≤ 10^9", r"*a* \textbackslash{}n, n $\le$ 10\textasciicircum{}9"),
    (
        r"$1 \le n \le 10^5$ and $a_i * b_j * c$",
        r"$1 \le n \le 10^5$ and $a_i * b_j * c$",
    ),
    ("$n ≤ 5$ costs $5 or $6", r"$n \le  5$ costs \$5 or \$6"),
    ("$$\n\\sum_i a_i\n$$", r"\[ \sum_i a_i \]"),
    ("## A *b*\n### c", "\\section*{A \\emph{b}}\n\n\\subsection*{c}"),
    ("* [c]\n* d", "\\begin{itemize}\n\\item {[}c{]}\n\\item d\n\\end{itemize}"),
    ("3. c", "\\begin{enumerate}\n\\setcounter{enumi}{2}\n\\item c\n\\end{enumerate}"),
    ("```text\n# *a* $\\\n```", "\\begin{verbatim}\n# *a* $\\\n\\end{verbatim}"),
    ("> a", "\\begin{quote}\na\n\\end{quote}"),
    (
        "[a_b](https://example.org/a%20b#c)",
        r"\href{https://example.org/a\%20b\#c}{a\_b}",
    ),
    (
        "## a[^1]\n\n[^1]: *b*",
        r"\section*{a\footnotemark[1]}\footnotetext[1]{\emph{b}}",
    ),
    ("\"a\" and `'b'`", r"“a” and \texttt{\textquotesingle{}b\textquotesingle{}}"),
    ("A ⊆ B, $Δ ≤ λ$", r"A $\subseteq$ B, $\Delta  \le  \lambda$"),
    (
        "10<sup>9</sup>, vector<int><!-- no -->",
        r"10\textsuperscript{9}, vector\textless{}int\textgreater{}",
    ),
    (
        "| a | b |\n| :-: | --: |\n| $x_1$ | `\\|` |",
        "\\begin{center}\n\\begin{tabular}{|c|r|}\n\\hline\n\\textbf{a} & \\textbf{b} \\\\ \\hline\n"
        "$x_1$ & \\texttt{\\textbar{}} \\\\ \\hline\n\\end{tabular}\n\\end{center}",
    ),
]


@pytest.mark.parametrize(("markdown", "expected"), CONVERSIONS)
def test_markdown(markdown, expected):
    assert (
        latex.from_markdown("T", markdown, str) == f"\\problemname{{T}}\n\n{expected}\n"
    )


STATEMENT = "# Sum\n\n$1 \\le n$ ![a sketch](pictures/a.b.png) ![far](https://example.org/x.png) ![gone](gone.png)\n"


def illustrated(text=STATEMENT):
    return write(
        workspace("title: Sums & more"),
        {"testdata/p/statement.md": text, "testdata/p/pictures/a.b.png": PIXEL},
    )


def test_a_legacy_statement_is_latex_with_its_images():
    illustrated()
    said = judge("export", "p", "out").prose
    text = Path("out/problem_statement/problem.en.tex").read_text()
    assert text.startswith(
        "\\problemname{Sums \\& more}\n%% plainproblemname: Sums & more\n\n$1 \\le n$ \\includeg"
    )
    assert text.endswith("{a_b.png} far gone\n")
    assert Path("out/problem_statement/a_b.png").read_bytes() == PIXEL
    assert (
        "x.png is left out: it is no local file" in said
        and "gone.png is left out: there is no such" in said
    )


def test_a_sign_that_latex_would_drop_is_named():
    illustrated("a ⊗ b ≤ c")
    assert "may not print the statement's ⊗;" in judge("export", "p", "out").prose


def test_2025_carries_the_markdown_as_it_is_and_nothing_else_of_its_folder():
    illustrated(BOM_UTF8 + STATEMENT.replace("\n", "\r\n").encode())
    folder = exported("p", "2025-09") / "statement"
    found = {
        str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.*")
    }
    text = STATEMENT.removeprefix("# Sum\n\n")
    assert found == {"problem.en.md": text.encode(), "pictures/a.b.png": PIXEL}


@needs("pdflatex")
@needs("pdftotext")
def test_the_latex_compiles():
    wide = "| a | b |\n|---|---|\n| " + "word " * 30 + "| x |"
    wide += "\n| y[^cell] | z |\n\n[^cell]: from a cell"
    illustrated(
        "\n\n---\n\n".join(
            [STATEMENT, wide, *(markdown for markdown, _ in CONVERSIONS)]
        )
    )
    folder = exported("p") / "problem_statement"
    start = r"\documentclass{article}\usepackage{amsmath,graphicx,hyperref,ulem}\let\problemname\section"
    write(
        folder,
        {"all.tex": start + r"\begin{document}\input{problem.en.tex}\end{document}"},
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all.tex"],
        cwd=folder,
        capture_output=True,
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout.decode()
    assert (
        b"from a cell"
        in subprocess.run(
            ["pdftotext", folder / "all.pdf", "-"], capture_output=True
        ).stdout
    )


POLYGON = r"""\begin{problem}{A {\it b}}{standard input}{standard output}{1 second}{256 megabytes}
Print \t{YES} if $\t{a} \to b$.
\InputFile
\begin{shortitems}\item \Notebook\end{shortitems}
\begin{verbatim}\t{x} \Note\end{verbatim}
\Examples
\begin{example}
\exmpfile{example.01}{example.01.a}%
\end{example}
\Note
None.
\end{problem}
"""
KATTIS = r"""
Print \texttt{YES} if $\mathtt{a} \to b$.
\section*{Input}
\begin{itemize}\item \Notebook\end{itemize}
\begin{verbatim}\t{x} \Note\end{verbatim}

\section*{Note}
None.
"""


def test_the_macros_of_polygon_are_mapped():
    assert olymp.as_kattis(POLYGON).strip() == KATTIS.strip()


@pytest.mark.parametrize(
    ("name", "content"),
    [("sv.tex", b"\\problemname{T}\n\\illustration{1}{a}{b}\n"), ("sv.pdf", b"%\r\n")],
)
def test_a_packages_statement_is_carried_over(name, content):
    files = {
        "problem.yaml": "name: T",
        ".timelimit": "1",
        "data/secret/1.in": "1\n",
        "data/secret/1.ans": "1\n",
    }
    write(
        "kattis",
        {
            **files,
            f"problem_statement/problem.{name}": content,
            "problem_statement/a.png": PIXEL,
        },
    )
    folder = exported("./kattis", "2025-09")
    assert (folder / f"statement/problem.{name}").read_bytes() == content
    assert (folder / "statement/a.png").exists() == name.endswith("tex")
    assert "name:\n  sv: T" in (folder / "problem.yaml").read_text()
