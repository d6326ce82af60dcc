"""The walk-through from an empty folder to a contest."""

from io import BytesIO
from zipfile import ZipFile

from pypdf import PdfReader

from tests.support.docs import walk_through


def test_set_a_contest():
    walk_through("set-a-contest.md")

    cover, first, second = (
        page.extract_text() for page in PdfReader("booklet.pdf").pages
    )
    assert "Spring Contest" in cover
    assert "Problem A: Best days" in first and "3 -1 4 -9" in first
    assert "Sample Interaction 1" in second and "lower" in second

    with ZipFile("contest.zip") as contest:
        total, guess = (
            ZipFile(BytesIO(contest.read(f"{name}.zip"))) for name in ("sum", "guess")
        )
    inputs = [total.read(name) for name in total.namelist() if name.endswith(".in")]
    assert max(int(data.split()[0]) for data in inputs) == 20_000
    assert rb"n \le 2 \cdot 10^{4}" in total.read("problem_statement/problem.en.tex")
    assert b"name: Best days" in total.read("problem.yaml")
    assert (
        "Best days"
        in PdfReader(BytesIO(total.read("problem_statement/problem.pdf")))
        .pages[0]
        .extract_text()
    )

    assert "attachments/testing_tool.py" in guess.namelist()
    for_teams = [
        name
        for name in guess.namelist()
        if name.startswith("data/sample/") and name[-1] != "/"
    ]
    assert [guess.read(name) for name in for_teams] == [
        b"<3\n>3\n<lower\n>1\n<correct\n"
    ]
