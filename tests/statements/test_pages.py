"""`judge statement`, on workspaces and on packages."""

import re
from base64 import b64decode
from html import unescape
from pathlib import Path

import pytest
from pypdf import PdfReader

from harness.model.problem import PackageOrigin, Problem
from harness.statements import source
from tests.support import DOUBLER, ROOT, judge, snapshot, workspace, write

PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
MARKDOWN = r"""# Sums & <more>

At most $n \le {{max_n.tex}}$ of vector<int>, for $5 or $6, and 10<sup>9</sup>.

Text <script>alert(1)</script> #panic("x") `--flag` a-?b [link](javascript:alert(2))
<img src="pixel.png" onerror="alert(3)" width="40%">

{{nextsample}}

<!-- not typeset -->
## hidden-copy
<!-- end not typeset -->

| Group | Bound | Last |
|---|---|---|
| 1 | $|s| \le 7$ | `a|b` kept |

## Notes

The end.
"""
LATEX = r"""\problemname{Kept}
\newcommand{\maxn}{77}
\illustration{0.3}{pixel}{A credit}
Up to $\maxn$ and \constant{k}, as in Figure~\ref{f}.\vspace{1em}
\begin{figure}[h]\centering
\begin{subfigure}{0.4\textwidth}\includegraphics{pixel}\caption{Part}\end{subfigure}
\caption{Whole}\label{f}\end{figure}
\begin{Input}\input{more} % \input{missing}
\begin{itemize}\item[first)] item\end{itemize}\end{Input}
"""
FILES = {
    "config.yaml": """
        problems:
          sums: {constants: {max_n: 2e5}, limits: {time: 2.5}}
          talk: {interactor: jury.py}
    """,
    "jury.py": DOUBLER,
    "testdata/sums/statement.md": MARKDOWN.replace("\n", "\r\n").encode("utf-16"),
    "testdata/sums/pixel.png": PIXEL,
    "testdata/sums/tests.yaml": """
        groups:
          - name: samples
            cases:
              - {name: a, input: "{{max_n}}  </pre>", answer: "#one"}
              - {name: b, input: second, answer: two}
          - {name: main, cases: [{name: c, input: hidden-case, answer: hidden-answer}]}
    """,
    "testdata/talk/statement.md": "# Talk\n",
    "testdata/talk/tests.yaml": """
        groups:
          - name: samples
            cases:
              - {name: shown, input: hidden-input, interaction: "<ping\\n>pong\\n<bye"}
              - {name: silent, input: hidden-too}
    """,
    "kattis/problem.yaml": "{type: interactive, constants: {k: 88}}",
    "kattis/output_validator/jury.py": DOUBLER,
    "kattis/statement/problem.en.tex": LATEX,
    "kattis/statement/more.tex": "From another file.",
    "kattis/statement/pixel.png": PIXEL,
    "kattis/data/sample/1.in": "hidden-sample\n",
    "kattis/data/sample/2.interaction": "<alone\n>too\n",
    "kattis/data/secret/1.in": "hidden-secret\n",
}


def words_of(html):
    body = re.sub(r"(?s)<(style|annotation)\b.*?</\1>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def assert_in_order(text, *phrases):
    assert re.search(".*".join(map(re.escape, phrases)), text), text


def test_a_booklet():
    write(".", FILES)
    words = ["sums", "talk", "./kattis", "--title", "#Cup <1>"]
    outcome = judge("statement", *words, "--html", "b.html", "--pdf", "b.pdf")
    assert outcome.status == 0, outcome.err
    assert "sample silent is not shown" in outcome.prose
    assert "kattis: no time limit is shown" in outcome.prose

    html = Path("b.html").read_text()
    pages = PdfReader("b.pdf").pages
    assert [len(page.images) > 0 for page in pages] == [False, True, False, True]
    printed = " ".join(" ".join(page.extract_text() for page in pages).split())
    for text in (words_of(html), printed):
        assert_in_order(
            text,
            "#Cup <1>",
            "Problem A: Sums & <more>",
            "Time limit: 2.5 seconds",
            "Memory limit: 256 MB",
            "vector<int>, for $5 or $6",
            "<script>alert(1)</script> #panic(“x”)",
            "--flag",
            "a-?b",
            "200000",
            "</pre>",
            "#one",
            "a|b",
            "Sample Input 2",
            "Notes",
            "Problem B: Talk",
            "Sample Interaction 1",
            "Problem C: Kept",
            "88, as in Figure 1.",
            "(a) Part",
            "Figure 1: Whole",
            "From another file.",
            "first) item",
            "alone",
        )
        assert "hidden" not in text and text.count("Time limit") == 2

    assert "<msup><mn>10</mn><mn>5</mn></msup>" in html and "<mn>77</mn>" in html
    assert "<sup>9</sup>" in html
    assert not re.search("<script|onerror|javascript:", html)
    assert {address[:15] for address in re.findall('src="([^"]*)', html)} == {
        "data:image/png;"
    }
    rows = re.findall(r"(?s)<tr>(<td.*?</td>)(<td.*?</td>)</tr>", html)
    assert [(words_of(left), words_of(right)) for left, right in rows[2:5]] == [
        ("ping", ""),
        ("", "pong"),
        ("bye", ""),
    ]


def test_every_part_that_would_be_lost_is_named_and_nothing_is_written():
    images = "![](gone.png) ![](../../far.png) ![](link.png) ![](tests.yaml) ![](http://example.org/a.png)"
    latex = r"\mystery{text} \begin{tikzpicture}\end{tikzpicture} \ref{nothing}"
    write(".", FILES)
    write(
        ".",
        {
            "far.png": PIXEL,
            "testdata/talk/statement.md": images,
            "testdata/sums/statement.md": b"\n\nAt most {{max_m}}.",
            "kattis/statement/problem.en.tex": latex,
            "thief/problem.yaml": "",
            "thief/data/secret/1.in": "1",
            "thief/statement/problem.tex": r"\input{../data/secret/1.in}",
        },
    )
    Path("testdata/talk/link.png").symlink_to("../../far.png")
    before = snapshot(".")
    outcome = judge(
        "statement", "sums", "talk", "./kattis", "./thief", "--pdf", "b.pdf"
    )
    assert (outcome.status, snapshot(".")) == (2, before)
    assert_in_order(
        outcome.prose,
        "statement.md:3: no constant 'max_m' in config.yaml; did you mean 'max_n'",
        "gone.png is missing",
        "far.png is not in the statement's folder",
        "link.png is not in the statement's folder",
        "tests.yaml is no PNG",
        "a.png is no local file",
        r"\mystery{text} is not supported",
        "a TikZ picture needs LaTeX",
        r"\ref{nothing} names no figure",
        "thief/data/secret/1.in, which is not in its own folder",
    )


@pytest.mark.parametrize(
    ("text", "option", "said"),
    [
        (r"$\nonsense{x}$", "--html", r"the formula $\nonsense{x}$ is not understood"),
        (b"caf\xe9 noir", "--html", "save it as UTF-8"),
        ("x" * 5001, "--pdf", "over 5,000 characters with no space"),
        ("\U00016ad0", "--pdf", "no font on this machine has \U00016ad0"),
        (
            "a\n\n<!-- not typeset -->\nb",
            "--html",
            "statement.md:3: <!-- not typeset --> and",
        ),
    ],
    ids=["formula", "encoding", "word", "font", "mark"],
)
def test_what_a_writer_cannot_show_is_refused(text, option, said):
    write(workspace(), {"testdata/p/statement.md": text})
    outcome = judge("statement", "p", option, "page")
    assert (outcome.status, said in outcome.prose) == (2, True), outcome.err
    assert not Path("page").exists()


@pytest.mark.parametrize(
    ("problem", "limits", "sample"),
    [
        ("colorgraph", "1 second, 128 MB", "0 1 1 / 1 0 0"),
        ("fix_the_matrix", "2 seconds, 256 MB", ""),
        ("tile_game", "1 second, 256 MB", "BB / WW"),
    ],
)
def test_a_bundled_statement_repeats_its_limits_and_samples_only_as_text(
    problem, limits, sample
):
    path = str(ROOT / "testdata" / problem / "statement.md")
    loaded = Problem("p", "p", PackageOrigin(""), None, None, None, statement=path)
    shown = judge("show", problem).out
    typeset = source.markdown_body(loaded)
    assert "<!--" not in shown + typeset
    for copy in filter(None, (limits, sample)):
        assert (copy in shown, copy in typeset) == (True, False)


def test_a_word_is_too_long_however_it_is_put_together():
    texts = {
        "spaces/statement/problem.md": "xxxxxxxxx\N{NO-BREAK SPACE}" * 501,
        "macros/statement/problem.tex": r"\newcommand{\ten}{xxxxxxxxxx}"
        + r"\ten " * 501,
    }
    for name in ("spaces", "macros"):
        write(name, {"problem.yaml": "", "data/secret/1.in": "1"})
    write(".", texts)
    outcome = judge("statement", "./spaces", "./macros", "--pdf", "b.pdf")
    assert outcome.prose.count("over 5,000 characters with no space") == 2


def test_a_page_does_not_replace_an_image():
    write(
        workspace(), {"testdata/p/statement.md": "Text", "testdata/p/map.pdf": "%PDF-"}
    )
    outcome = judge("statement", "p", "--pdf", "testdata/p/map.pdf")
    assert (outcome.status, Path("testdata/p/map.pdf").read_text()) == (2, "%PDF-")


@pytest.mark.parametrize(
    ("name", "text", "stated", "title"),
    [
        ("s.md", "\n# A *b*\nc", "p", "A b"),
        ("s.md", "A\n===\n", "p", "A"),
        ("s.md", "# A", "Stated", "Stated"),
        ("s.md", "## Input", "p", "p"),
        ("s.tex", r"\problemname{A b}", "p", "A b"),
    ],
)
def test_the_title(name, text, stated, title):
    write(".", {name: text.encode()})
    problem = Problem("p", stated, PackageOrigin(""), None, None, None, statement=name)
    assert source.title_of(problem) == title
