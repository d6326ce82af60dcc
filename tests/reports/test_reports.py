"""The JSON, JUnit and HTML reports, and what all reports must say alike."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from tests.support import (
    ADDER,
    check,
    interactive,
    judge,
    program,
    workspace,
    write,
)

HOSTILE = b"</script><img src=x onerror=document.title='owned'>{{7*7}}\x1b[2J\x00\xff\xe2\x80\xae]]>"

SHOUT = f"import os\nos.write(2, {HOSTILE})\nos.write(1, {HOSTILE.replace(b' ', b'/')} + b'\\n')"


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


def failing_on(number):
    return f"#!/bin/sh\nread n; echo $((n * (n != {number})))"


@pytest.mark.parametrize("options", [[], ["--fail-fast"]])
@pytest.mark.parametrize("command", ["check", "run"])
def test_a_score_that_was_cut_short_is_called_a_lower_bound(command, options):
    workspace(tests=TWO_GROUPS)
    solution = program(failing_on(1), "contestant/p/wrong_answer/w.sh")
    solutions = [solution] if command == "check" else []
    outcome, texts = every_report(command, "p", *solutions, *options)
    is_bound = bool(options)
    score = 0 if is_bound else 40
    assert outcome.result["score"] == score
    assert outcome.result["score_is_lower_bound"] == is_bound
    assert ["lower bound" in text for text in texts] == [is_bound] * 3
    assert (f">={score}/100" in outcome.out) == is_bound


def test_cases_that_could_earn_nothing_more_make_no_lower_bound():
    workspace(tests=TWO_GROUPS)
    write(".", {"last_group.sh": failing_on(3), "right.sh": failing_on(5)})
    outcome, texts = every_report(
        "check", "p", "last_group.sh", "right.sh", "--fail-fast"
    )
    results = outcome.report["results"]
    assert [result["score"] for result in results] == [60, 100]
    assert not any(result["score_is_lower_bound"] for result in results)
    assert not any("lower bound" in text or ">=60" in text for text in texts)


@pytest.mark.parametrize(
    ("fails_on", "fail_fast", "is_bound"),
    [(1, False, False), (1, True, True), (3, True, False), (5, True, False)],
)
def test_the_api_knows_a_lower_bound(fails_on, fail_fast, is_bound):
    workspace(tests=TWO_GROUPS)
    solution = program(failing_on(fails_on), "w.sh")
    result = harness.check("p", solution, fail_fast=fail_fast)
    assert result.score_is_lower_bound == is_bound


def test_a_partial_score_is_not_called_a_failure():
    half = "from harness.kit import Jury\nj = Jury()\nj.output.integer(0, 9)\nj.accept(score=0.5)"
    workspace("checker: half.py", half_py=half)
    outcome, (_, _, page) = every_report(
        "check", "p", program("#!/bin/sh\necho 3", "s.sh")
    )
    assert re.search(r"Weakest case s.sh partial 50/100 .* only", outcome.prose)
    assert "Fails on" not in outcome.out
    assert "Weakest case" in page and "First failure" not in page
