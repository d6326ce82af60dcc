"""A problem with no points of its own is worth 100 times its least share."""

from pathlib import Path

import pytest

import harness
from tests.support import ADDER, judge, program, workspace, write
from tests.support.batch import batch, by_id, job, python

# The input is the share.
GIVES_A_SHARE = """
import sys
open(sys.argv[3] + "score_multiplier.txt", "w").write(open(sys.argv[1]).read())
sys.exit(42 if sys.stdin.read().strip() == "yes" else 43)
"""
SHARES = ["0.5", "0.07", "1"]
YES = "print('yes')"


def test_a_folder_of_samples_in_every_report():
    write("samples", {f"{number}.in": share for number, share in enumerate(SHARES, 1)})
    reports = ("--html", "r.html", "--junit", "r.xml")
    outcome = judge(
        "check",
        "samples",
        program(YES),
        "--checker",
        program(GIVES_A_SHARE, "check.py"),
        *reports,
    )
    assert (
        outcome.result["score"],
        outcome.result["max_score"],
        outcome.result["partial"],
    ) == (7, 100, True)
    row = next(line for line in outcome.out.splitlines() if "7/100" in line).split()
    assert (row[1], row[-1]) == ("partial", "2")
    assert "0 of 1 solution accepted, 1 with a partial score" in outcome.prose
    assert '<td class="figure total">7/100</td>' in Path("r.html").read_text()
    assert 'name="partial" value="true"' in Path("r.xml").read_text()


def test_an_inline_problem():
    problem = {
        "tests": [{"input": share} for share in SHARES],
        "checker": python(GIVES_A_SHARE),
    }
    batch([job("part", YES, problem), job("wrong", "print('no')", problem)])
    scores = {name: (line["score"], line["partial"]) for name, line in by_id().items()}
    assert scores == {"part": (7, True), "wrong": (0, False)}


def test_a_pass_fail_package_through_the_api():
    data = {
        "data/secret/1.in": "0.25\n",
        "data/secret/1.ans": "yes\n",
        ".timelimit": "2",
    }
    write(
        "pkg",
        data
        | {
            "problem.yaml": "validation: custom",
            "output_validators/check.py": GIVES_A_SHARE,
        },
    )
    result = harness.check("pkg", program(YES))
    assert (result.score, result.partial) == (25, True)


@pytest.mark.parametrize(
    ("file", "value"), [("score_multiplier.txt", "0.25"), ("score.txt", "15")]
)
def test_one_input(file, value):
    tests = (
        "groups: [{name: main, points: 60, cases: [{name: a, input: 1, answer: 1}]}]"
    )
    workspace(
        "checker: check.py",
        tests,
        check_py=GIVES_A_SHARE.replace("score_multiplier.txt", file),
    )
    outcome = judge("check", "p", program(YES), "--input", "-", stdin=value.encode())
    assert (outcome.result["score"], outcome.result["partial"]) == (25, True)


def test_a_share_above_one_is_the_jurys_fault():
    write("samples", {"1.in": "1.5"})
    assert (
        judge(
            "check",
            "samples",
            program(YES),
            "--checker",
            program(GIVES_A_SHARE, "check.py"),
        ).verdict
        == "JE"
    )


def test_samples_that_earn_everything_show_no_score():
    write("samples", {"1.in": "1 2", "1.out": "3"})
    outcome = judge("check", "samples", program(ADDER))
    assert (
        outcome.result["score"],
        outcome.result["partial"],
        "/100" in outcome.out,
    ) == (100, False, False)
