"""The files that `judge grade` writes."""

import csv
import os
from pathlib import Path

import openpyxl
import pytest

from tests.support import interactive, needs, needs_landlock, write
from tests.support.grading import SMALL_SUM, SUM, course, grade, marks
from tests.support.subtasks import earning, scored

ODD_NAMES = [
    "+1",
    "-1",
    "007",
    '<img src=x onerror="document.title=1">',
    "=1+1",
    "@A1",
    'a, "b"',
    "Ученик",
]
SECRETS = ("731001", "736001", "hidden-name", "hidden reason")
# It fails every case, and tells the input in every way that it can.
TELLS = """
import sys
line = input()
print('out', line, flush=True)
print('err', line, file=sys.stderr)
if len(line) > 6:
    sys.exit(173)
"""


def test_spreadsheets_keep_names_as_text_and_scores_as_numbers():
    course(
        {f"{name}/two_sum.py": SMALL_SUM for name in ODD_NAMES}
        | {"best/two_sum.py": SUM, "best/largest.py": ""}
    )
    assert grade("class", "--csv", "m.csv", "--xlsx", "m.xlsx").status == 0
    assert (
        Path("m.csv")
        .read_bytes()
        .startswith(
            b"\xef\xbb\xbfrank,person,two_sum,largest,total\r\n1,best,100,0,100\r\n"
        )
    )
    with open("m.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[2:]
    assert rows == [
        ["2", "'" * (name[0] in "=+-@") + name, "40", "", "40"] for name in ODD_NAMES
    ]
    book = openpyxl.load_workbook("m.xlsx")
    assert list(book["Standings"].values)[1:] == [
        (1, "best", 100, 0, 100),
        *((2, n, 40, None, 40) for n in ODD_NAMES),
    ]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {
        "s",
        "n",
    }
    assert list(book["Subtasks"].values)[:2] == [
        ("person", "two_sum: small", "two_sum: large"),
        ("best", 40, 60),
    ]
    assert ("+1", "two_sum") in [
        row[:2] for row in book["Notes"].values if row[2].startswith("identical")
    ]


@needs_landlock
def test_feedback_shows_samples_and_nothing_secret():
    course(
        {
            "student1/two_sum.py": TELLS,
            "student2/two_sum.py": TELLS,
            "student3/two_sum.py": SMALL_SUM,
        }
    )
    grade("class", "--feedback", "pages", "--html", "all.html")
    assert sorted(os.listdir("pages")) == [
        "student1.html",
        "student2.html",
        "student3.html",
    ]
    page, teachers = (
        Path("pages/student1.html").read_text(),
        Path("all.html").read_text(),
    )
    told = [*SECRETS, "10 20", "173", "student2", "dentical"]
    assert [word for word in told if word not in teachers] == []
    assert [word for word in told if word in page] == []
    assert [
        word
        for word in ("out 1 2", "err 1 2", "got &#39;out&#39;", "0/60")
        if word not in page
    ] == []
    assert page.count("s CPU") == 1
    assert "40/100" in Path("pages/student3.html").read_text()


def test_feedback_has_no_secret_dialogue_and_no_words_of_a_failing_jury():
    tests = "groups:\n  - {name: sample, cases: [{name: a, input: 55501}]}\n"
    tests += "  - {name: main, points: 100, cases: [{name: b, input: 731001}]}\n"
    jury = """
        from harness.kit import Jury
        jury = Jury()
        jury.send(secret := jury.input.token())
        if jury.output.token("a reply") == "crash":
            raise ValueError(secret)
        jury.reject(f"it was {secret}")
        """
    interactive(jury, tests=tests)
    write(
        "class",
        {
            "student1.py": "print(input())",
            "student2.py": "print('no' if input() == '55501' else 'crash')",
        },
    )
    outcome = grade("class", "--feedback", "pages", "--html", "all.html")
    assert marks(outcome) == {"student1": [0], "student2": ["judge error"]}
    pages = [path.read_text() for path in sorted(Path("pages").iterdir())]
    assert "731001" in Path("all.html").read_text()
    assert "731001" not in "".join(pages)
    assert "not a zero" in pages[1]


@needs("gcc")
@pytest.mark.parametrize("option", [["--no-sandbox"], ["--allow-read", "testdata"]])
def test_where_a_program_may_read_the_tests_feedback_has_none_of_its_words(option):
    tests = Path("testdata/two_sum/tests.yaml").absolute()
    course(
        {
            "student1.c": f'#include "{tests}"\n',
            "student2.py": f"print(open('{tests}').read())",
        }
    )
    outcome = grade("class", "two_sum", "--feedback", "pages", *option)
    assert "hidden-name" in outcome.report["results"][0]["message"] + str(
        outcome.report["results"][1]["cases"][0]
    )
    pages = "".join(path.read_text() for path in Path("pages").iterdir())
    assert [word for word in (*SECRETS, "groups:") if word in pages] == []
    assert "feedback leaves out all that they printed" in outcome.prose


def test_a_partial_score_is_called_so_and_an_included_case_is_listed_once():
    scored()
    write("class", {"some.py": earning({100: 0.5}), "none.py": "print('x')"})
    outcome = grade("class", "--html", "all.html", "--feedback", "pages")
    assert marks(outcome) == {"some": [75], "none": [0]}
    assert "some partial 75 20 30 25" in outcome.prose
    teachers, own = Path("all.html").read_text(), Path("pages/some.html").read_text()
    assert (
        teachers.count("Case one"),
        teachers.count("Case hundred"),
        "earns 0.5" in teachers,
    ) == (1, 1, True)
    assert ('class="badge partial"' in own, "25/50" in own, "hundred" in own) == (
        True,
        True,
        False,
    )
