"""The pages as a browser shows them. One browser looks at all of them."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import DOUBLER, ONE_CASE, PATIENCE_S, judge, write
from tests.support.grading import COURSE, MAX, SMALL_SUM, SUM, grade

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")

MARKUP = "</script><img/src=x/onerror=document.title='owned'>"
SHOUT = f"#!/bin/sh\necho {shlex.quote(MARKUP)}\n"
ODD_CASE = "it's $(touch owned) <b>"
ODD_SOLUTION = "wrong_answer/a;touch owned\x1b.sh"
LONG = "a_name_that_is_long_enough_to_fill_a_phone"
TESTS = f"""
groups:
  - name: first
    points: 60
    cases:
      - {{name: "{ODD_CASE}", why: the odd one, input: 1, answer: 3}}
      - {{name: later, input: 2, answer: 4}}
  - {{name: {LONG}, points: 30, cases: [{{name: c, input: 3, answer: 5}}]}}
  - {{name: last, points: 10, cases: [{{name: d, input: 4, answer: 6}}]}}
"""
MANY_CASES = ", ".join(f"{{name: n{n}, input: {n}, answer: 0}}" for n in range(40))
WORKSPACE = {
    "config.yaml": "problems: {p: {}, q: {interactor: jury.py}, wide: {}}",
    "jury.py": DOUBLER,
    "testdata/p/tests.yaml": TESTS,
    "testdata/wide/tests.yaml": f"groups: [{{name: all, cases: [{MANY_CASES}]}}]",
    "testdata/q/tests.yaml": ONE_CASE,
    "contestant/p/accepted/right.py": "n = int(input())\nif n > 9:\n    n = 0\nprint(n + 2)",
    f"contestant/p/compile_error/{LONG}.py": "(",
    "contestant/p/run_time_error/crash.sh": "#!/bin/sh\nexit 1",
    f"contestant/p/{ODD_SOLUTION}": SHOUT,
    f"contestant/p/wrong_answer/{LONG}.sh": "#!/bin/sh\necho 6",
    "contestant/q/wrong_answer/w.sh": SHOUT,
}
TWO_SAMPLES = COURSE["testdata/two_sum/tests.yaml"].replace(
    "answer: 3}", "answer: 3}\n              - {name: second, input: 2 2, answer: 4}"
)
CLASS = {
    "b/two_sum.py": SUM,
    "b/largest.py": "",
    "c/two_sum.py": SUM,
    "c/largest.py": MAX,
    "a/two_sum.py": SMALL_SUM,
    "<img src=x onerror=document.title=1>d/two_sum.py": "print('</pre><img src=x>')\nassert input() == '1 2'",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pages")


@pytest.fixture(scope="module")
def seen(folder, shared_cache):
    """What look_at_pages.js saw."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGE_CACHE", str(shared_cache))
        patch.chdir(write(folder, WORKSPACE))
        judge("run", "p", "q", "--seed", -7, "--jobs", 1, "--html", "run.html")
        crash = "contestant/p/run_time_error/crash.sh"
        judge("check", "wide", crash, "--fail-fast", "--html", "fail_fast.html")
        judge("harden", "p", "--case", ODD_CASE, "--html", "hardening.html")

        course = COURSE | {"testdata/two_sum/tests.yaml": TWO_SAMPLES}
        patch.chdir(write(folder / "course", course))
        write("class", CLASS)
        grade("class", "--html", "../standings.html", "--feedback", "pages")
        (page,) = Path("pages").glob("*d.html")
        page.rename(folder / "feedback.html")
    return look_at(folder)


def look_at(folder):
    frames = [
        f'<iframe id={page.stem} width=360 height=200 srcdoc="{html.escape(page.read_text())}"></iframe>'
        for page in folder.glob("*.html")
    ]
    script = Path(__file__).with_name("look_at_pages.js").read_text()
    host = folder / "host.htm"
    host.write_text(f"<meta charset=utf-8>{''.join(frames)}<script>{script}</script>")
    command = [
        CHROMIUM,
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        f"--user-data-dir={folder}/profile",
        "--dump-dom",
        host.as_uri(),
    ]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    body = re.search(r"<body>(\{.*\})</body>", done.stdout)
    assert body, done.stderr
    return json.loads(html.unescape(body[1]))


def cells_of(seen, solution):
    return seen["run"]["grids"][0][solution.replace("\x1b", "\\x1b")]


def test_no_page_needs_the_network_and_what_anyone_wrote_stays_text(seen, folder):
    for page in folder.glob("*.html"):
        assert not re.search(
            r"""(src|href)=["'][^#]|url\(|https?://|<img""", page.read_text()
        )
    assert (seen["run"]["title"], seen["standings"]["title"]) == (
        "Judge report",
        "Standings",
    )
    assert MARKUP in cells_of(seen, ODD_SOLUTION)[0]["text"]
    assert "</pre><img src=x>" in seen["feedback"]["text"]


def test_the_first_failure_is_picked_and_shows_its_difference_or_dialogue(seen):
    batch, dialogue = seen["run"]["firstPicks"]
    assert "Why this case exists: the odd one" in batch
    assert '<span class="differs">3</span>' in batch
    assert "Why this case exists: the one case" in dialogue
    assert '<div class="interactor">1</div>' in dialogue
    assert '<div class="solution">&lt;/script&gt;&lt;img' in dialogue


@pytest.mark.parametrize(("column", "case"), [(0, ODD_CASE), (1, "later")])
def test_a_cells_command_runs_that_case_with_its_seed(seen, folder, column, case):
    command = cells_of(seen, ODD_SOLUTION)[column]["command"]
    assert command.endswith(" --seed=-7")
    shell = ["bash", "-c", f"{command} --json - --jobs 1"]
    done = subprocess.run(shell, cwd=folder, capture_output=True, timeout=PATIENCE_S)
    (result,) = json.loads(done.stdout)["results"]
    assert result["solution"] == ODD_SOLUTION
    assert [ran["name"] for ran in result["cases"]] == [case]
    assert not (folder / "owned").exists()


def test_a_cell_says_why_it_was_not_run(seen):
    skipped = cells_of(seen, "run_time_error/crash.sh")[1]["text"]
    assert f"After RE on case {ODD_CASE}, the rest of group first" in skipped
    assert "--all-cases" in skipped
    assert "does not compile" in cells_of(seen, f"compile_error/{LONG}.py")[3]["text"]
    last = seen["failFast"]["cells"]["crash.sh"][39]["text"]
    assert "--fail-fast left the solution after RE on case n0" in last


def test_all_cases_leaves_none_out(seen, folder):
    words = ["run", "p", "--solution", "crash.sh", "--all-cases"]
    assert len(judge(*words, cwd=folder).result["cases"]) == 4
    refused = judge(*words, "--fail-fast", cwd=folder)
    assert (refused.status, "exclude each other" in refused.err) == (2, True)


def test_each_kind_of_cell_has_a_sign_that_the_legend_explains(seen):
    meanings = dict(seen["run"]["legend"])
    cells = [
        *cells_of(seen, f"wrong_answer/{LONG}.sh"),
        cells_of(seen, "run_time_error/crash.sh")[0],
    ]
    assert [meanings[cell["sign"]] for cell in cells] == [
        "WA: wrong answer",
        "not run",
        "WA: wrong answer",
        "AC: accepted",
        "RE: run-time error",
    ]


def test_wide_tables_keep_their_names_totals_and_headings_in_view(seen):
    name = f"compile_error/{LONG}.py"
    assert seen["run"]["tables"] == [
        {"isWide": True, "texts": [name, "0/100", "Score"]},
        {"isWide": True, "texts": ["run_time_error/crash.sh", "0/100", "Total"]},
    ]
    assert seen["failFast"]["scrolled"] == {
        "isWide": True,
        "texts": ["crash.sh", "all"],
    }
    assert seen["standings"]["scrolled"] == {
        "isWide": True,
        "texts": ["<img src=x onerror=document.title=1>d", "0", "Total\nof 200"],
    }


def test_the_standings_sort_and_lead_to_the_failures(seen):
    standings = seen["standings"]
    assert standings["orders"] == ["cbad", "cbad", "bcad", "dabc", "cbad"]
    (failure,) = standings["failures"]
    assert standings["shownAtFirst"] == 0
    for text in ("a on Add Them", "731001", "736001", "hidden-name", "hidden reason"):
        assert text in failure


def test_feedback_explains_its_verdicts_its_total_and_a_skipped_sample(seen):
    text = " ".join(seen["feedback"]["text"].split())
    assert "Total: 0/200" in text
    assert "WA wrong answer, 0/100" in text and "WA: Your program's output" in text
    assert "large RE run-time error 0/60" in text and "RE: Your program crashed" in text
    assert "Sample second: not run It was skipped, because an earlier case" in text
    assert "missing worth 100" in text


def test_the_hardening_page_advises_on_survivors(seen):
    text = seen["hardening"]["text"]
    assert (
        "no selected case reaches it" in text
        and "Add a case that runs this code" in text
    )
    assert "The hunt made no input" in text
    assert [shlex.split(command)[1:] for command in seen["hardening"]["commands"]] == [
        ["harden", "p", "--seconds", "120"],
        ["add", "p", "--name", "NAME", "--input", "FILE"],
    ]
