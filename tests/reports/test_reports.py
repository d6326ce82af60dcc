"""The JSON, JUnit and HTML reports, and what all reports must say alike."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from tests.support import (
    ADDER,
    PATIENCE_S,
    check,
    interactive,
    judge,
    workspace,
    write,
)

HOSTILE = b"</script><img src=x onerror=document.title='owned'>{{7*7}}\x1b[2J\x00\xff\xe2\x80\xae]]>"

SHOUT = f"import os\nos.write(2, {HOSTILE})\nos.write(1, {HOSTILE.replace(b' ', b'/')} + b'\\n')"

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))


def test_the_json_contract():
    workspace()
    outcome = check("print(4)", name="a.py")
    result = outcome.result
    assert outcome.report["format"] == 1
    assert {
        "problem": "p",
        "solution": "a.py",
        "verdict": "WA",
        "score": 0,
        "max_score": 100,
    }.items() <= result.items()
    assert (result["expected"], result["as_expected"], result["message"]) == (
        None,
        None,
        outcome.case["message"],
    )
    assert {
        "name": "only",
        "group": "main",
        "verdict": "WA",
    }.items() <= outcome.case.items()
    assert all(outcome.case[figure] > 0 for figure in ("cpu_s", "wall_s", "memory_mb"))
    assert (
        json.loads(judge("check", "p", "a.py", "--json", "-").out)["results"][0][
            "verdict"
        ]
        == "WA"
    )


@pytest.mark.parametrize("set_up", [workspace, interactive])
def test_what_a_solution_prints_stays_text(set_up):
    set_up()
    outcome = check(SHOUT, "--junit", "r.xml", "--html", "r.html", name="<b>\x1b[1m.py")
    for text in (outcome.out, Path("r.xml").read_text(), Path("r.html").read_text()):
        assert not re.search("[\x00\x1b\u202e]", text)
    assert "\\x1b[2J\\x00\\xff" in outcome.out
    assert "\\x1b[2J\\x00\\xff" in ElementTree.parse("r.xml").find(".//system-err").text
    assert "<img" not in Path("r.html").read_text()


def test_junit_fails_exactly_where_the_command_does():
    workspace()
    write(
        "contestant/p",
        {
            "accepted/a.py": ADDER,
            "wrong_answer/w.py": "print(0)",
            "wrong_answer/right.py": ADDER,
        },
    )
    judge("run", "--junit", "out/run.xml")
    failing = [
        suite.get("name")
        for suite in ElementTree.parse("out/run.xml").getroot()
        if suite.get("failures") != "0"
    ]
    assert failing == ["p: wrong_answer/right.py"]
    write(".", {"ce.py": "("})
    judge(
        "check", "p", "contestant/p/wrong_answer/w.py", "ce.py", "--junit", "check.xml"
    )
    assert [
        failure.get("type")
        for failure in ElementTree.parse("check.xml").iter("failure")
    ] == ["WA", "CE"]


def every_report(*words):
    outcome = judge(*words, "--junit", "r.xml", "--html", "r.html")
    return outcome, [
        outcome.prose,
        Path("r.xml").read_text(),
        Path("r.html").read_text(),
    ]


def test_junit_has_only_what_jenkins_allows():
    workspace()
    write("contestant/p", {"accepted/a.py": ADDER, "accepted/b.odd": ""})
    judge("run", "--junit", "r.xml")
    root = ElementTree.parse("r.xml").getroot()
    assert set(root.attrib) == {"name", "tests", "failures", "errors", "time"}
    assert [suite.get("skipped") for suite in root] == ["0", "1"]
    assert judge("run", "--solution", "b.odd", "--junit", "r.xml").status == 2
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"


def test_every_report_says_whose_a_solution_is():
    workspace()
    paths = [
        "class/ann/p.py",
        "class/bob/p.py",
        "class/Carol Example_1234567_assignsubmission_file_/late/p.sh",
    ]
    write(".", dict(zip(paths, [ADDER, ADDER, "#!/bin/sh\necho 3"], strict=True)))
    outcome, texts = every_report("check", "p", *paths)
    assert [path for path in paths for text in texts if path not in text] == []
    assert {
        name: result["path"] for name, result in outcome.by_solution.items()
    } == dict(zip([*paths[:2], "p.sh"], paths, strict=True))
    assert judge("check", "p", "--", "true").result["path"] is None


TWO_GROUPS = """
groups:
  - {name: first, points: 60, cases: [{name: a, input: 1, answer: 1}, {name: b, input: 2, answer: 2}]}
  - {name: second, points: 40, cases: [{name: c, input: 3, answer: 3}, {name: d, input: 4, answer: 4}]}
"""


@pytest.mark.parametrize(
    ("fails_on", "words", "score", "bound"),
    [
        (1, ["check", "p", "solution.py", "--fail-fast"], 0, True),
        (1, ["run", "--fail-fast"], 0, True),
        (1, ["check", "p", "solution.py"], 40, False),
        (1, ["run"], 40, False),
        (3, ["check", "p", "solution.py", "--fail-fast"], 60, False),
        (5, ["check", "p", "solution.py", "--fail-fast"], 100, False),
    ],
)
def test_a_score_that_was_cut_short_is_called_a_lower_bound(
    fails_on, words, score, bound
):
    source = f"n = int(input())\nprint(n * (n != {fails_on}))"
    workspace(
        tests=TWO_GROUPS, solution_py=source, contestant__p__wrong_answer__w_py=source
    )
    outcome, texts = every_report(*words)
    assert (outcome.result["score"], outcome.result["score_is_lower_bound"]) == (
        score,
        bound,
    )
    assert ["lower bound" in text for text in texts] == [bound] * 3
    assert (f">={score}/100" in outcome.out) == bound
    assert (
        harness.check(
            "p", "solution.py", fail_fast="--fail-fast" in words
        ).score_is_lower_bound
        == bound
    )


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
@pytest.mark.parametrize(
    ("set_up", "drawn"),
    [
        (workspace, '<span class="differs">3</span>'),
        (interactive, '<div class="interactor">1</div>'),
    ],
)
def test_the_page_in_a_browser(set_up, drawn, tmp_path):
    set_up()
    check(SHOUT, "--html", "r.html")
    assert not re.search(
        r"""(src|href)=["']|url\(|https?://""", Path("r.html").read_text()
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    flags += [
        f"--user-data-dir={tmp_path}/profile",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    page = subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", Path("r.html").absolute().as_uri()],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    ).stdout
    details = page.partition('<article class="details"')[2].partition("</article>")[0]
    assert drawn in details
    assert "&lt;/script&gt;&lt;img src=x" in details
    assert "Why this case exists: the one case" in details
    assert "<title>Judge report</title>" in page
