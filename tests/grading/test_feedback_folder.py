"""The folder of feedback holds a page for each person in the standings, about that person's own work."""

import shutil
from pathlib import Path

from tests.support import snapshot, write
from tests.support.grading import SUM, course, grade, marks


def pages():
    return sorted(path.name for path in Path("pages").iterdir())


def test_a_file_of_doubtful_owner_earns_nobody_a_score_and_is_on_nobody_elses_page():
    course({"Li Wei.py": SUM, "Wu.py": SUM})
    assert marks(grade("class", "two_sum", "--feedback", "pages"))["Li Wei"] == [100]
    write("class", {"Li/README.md": "later"})
    outcome = grade("class", "two_sum", "--feedback", "pages")
    assert marks(outcome) == {"Wu": [100], "Li": ["unclear"], "Li Wei": ["unclear"]}
    assert outcome.report["left_out"] == ["Li Wei.py"]
    assert "Wei" not in Path("pages/Li.html").read_text()
    assert "Total: 0/100 (open)" in Path("pages/Li Wei.html").read_text()


def test_a_regrade_removes_only_the_judges_pages_of_those_who_are_gone():
    course({f"{person}/two_sum.py": SUM for person in ("Li", "O'Neil & Co", "Wu")})
    grade("class", "--feedback", "pages", "--html", "pages/index.html")
    shutil.copy("pages/Li.html", "pages/Li before the appeal.html")
    write(
        "pages",
        {
            "Xu.html": "<!doctype html><title>Feedback for Xu</title>Well done",
            "notes.txt": "mine",
        },
    )
    shutil.rmtree("class/Li")
    shutil.rmtree("class/O'Neil & Co")
    outcome = grade("class", "--feedback", "pages")
    assert pages() == [
        "Li before the appeal.html",
        "Wu.html",
        "Xu.html",
        "index.html",
        "notes.txt",
    ]
    assert "no longer in the standings: Li.html, O'Neil & Co.html" in outcome.prose


def test_a_persons_folder_is_no_place_for_the_pages():
    course({"Li/two_sum.py": SUM, "Wu/two_sum.py": SUM})
    before = snapshot(".")
    outcome = grade("class", "--feedback", "class/Li")
    assert (outcome.status, snapshot(".")) == (2, before)
    for _ in range(2):
        assert list(marks(grade("class", "--feedback", "class/pages"))) == ["Li", "Wu"]


def test_the_standings_do_not_take_the_place_of_a_page():
    course({"Li/two_sum.py": SUM, "Wu/two_sum.py": SUM})
    outcome = grade("class", "--feedback", "pages", "--html", "pages/Li.html")
    assert (outcome.status, Path("pages").exists()) == (2, False)
