"""An input is judged once, as it was saved."""

import re
from pathlib import Path

import pytest

from harness.formats.case_text import describe_hidden_blanks
from tests.support import ADDER, ONE_CASE, judge, program, workspace, write
from tests.support.adders import SHELL_ADDER

SPLITS_AT_SPACES = "print(sum(map(int, input().split(' '))))"
PRINTS_WHAT_IT_READ = "import sys\nprint(sys.stdin.buffer.read().hex())"
# Wrong on its first run only. It runs unconfined, so that it can leave a mark.
WRONG_ONCE = """
import os
first = not os.path.exists({mark!r})
open({mark!r}, "a").write("x")
print(0 if first else 3)
"""


def wrong_once():
    return WRONG_ONCE.format(mark=str(Path("runs").absolute()))


SAVED_AND_READ = {
    b"1 2 \n\n": b"1 2 \n\n",
    b"0\r\n\r\n": b"0\n\n",
    b"1\t\n2": b"1\t\n2\n",
    "1 2 \r\n".encode("utf-16"): b"1 2 \n",
    "1 2\n".encode("utf-8-sig"): b"1 2\n",
}


def test_a_sample_changes_only_in_its_encoding_and_line_ends():
    for number, (saved, read) in enumerate(SAVED_AND_READ.items()):
        write("samples", {f"{number}.in": saved, f"{number}.out": read.hex()})
    cases = judge("check", "samples", program(PRINTS_WHAT_IT_READ)).result["cases"]
    assert [case["verdict"] for case in cases] == ["AC"] * len(SAVED_AND_READ)


def test_a_failure_gets_no_second_run():
    write("samples", {"1.in": b"1 2 \n\n", "1.out": "3\n"})
    outcome = judge("check", "samples", program(wrong_once()), "--no-sandbox")
    assert (outcome.verdict, Path("runs").read_text()) == ("WA", "x")
    assert "line 1 of the input has blanks at its end" in outcome.message


def test_a_failure_while_the_time_limit_is_inferred_stands():
    files = {
        "problem.yaml": "",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
    }
    write("pkg", files | {"submissions/accepted/lucky.py": wrong_once()})
    assert (judge("run", "pkg", "--no-sandbox").verdict, Path("runs").read_text()) == (
        "WA",
        "x",
    )


@pytest.mark.parametrize("size", [1, 2, 100])
@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"1\n2 3\n", ""),
        (b"1\n\n2\n", ""),
        (b"1\n2\n3 \n4 \n", "line 3 of the input has blanks at its end"),
        (b"1\t\n", "line 1 of the input has blanks at its end"),
        (b"1\n\n", "the input ends with an empty line"),
    ],
)
def test_unseen_blanks_are_named(data, words, size):
    assert (
        describe_hidden_blanks(
            data[start : start + size] for start in range(0, len(data), size)
        )
        == words
    )


def generator(line_end):
    return f"import sys\nprint(sys.argv[1].removeprefix('seed='), 2, end={line_end!r})"


def test_a_solution_fails_the_sample_that_stress_saved_against_it():
    write(
        ".",
        {"sol.py": SPLITS_AT_SPACES, "brute.py": ADDER, "gen.py": generator(" \r\n")},
    )
    hunt = judge(
        "stress",
        "sol.py",
        "--gen",
        "gen.py",
        "--brute",
        "brute.py",
        "--shrink-seconds",
        0.1,
    )
    assert (hunt.status, "has blanks at its end" in hunt.prose) == (1, True)
    assert re.fullmatch(rb"\d+ 2 \n", Path("1.in").read_bytes())
    again = judge("test", "sol.py")
    assert (again.status, "RE on case 1" in again.prose) == (1, True)


@pytest.mark.parametrize("line_end", ["", "\r\n"])
def test_stress_blames_no_solution_for_line_ends_that_a_sample_would_not_have(line_end):
    picky = "import sys\nline = sys.stdin.buffer.read()\nassert line.endswith(b'2\\n')\nprint(sum(map(int, line.split())))"
    write(".", {"sol.py": picky, "brute.py": ADDER, "gen.py": generator(line_end)})
    assert (
        judge(
            "stress",
            "sol.py",
            "--gen",
            "gen.py",
            "--brute",
            "brute.py",
            "--seconds",
            0.3,
        ).status
        == 0
    )


def test_a_case_that_stress_adds_keeps_the_blanks_that_cause_the_failure():
    workspace(
        "reference: r.py",
        ONE_CASE,
        r_py=ADDER,
        testdata__p__generators__gen_py=generator(" \n"),
    )
    program(SPLITS_AT_SPACES)
    assert (
        judge(
            "stress",
            "p",
            "solution.py",
            "--save",
            "found",
            "--out",
            "found.in",
            "--shrink-seconds",
            0.1,
        ).status
        == 1
    )
    assert judge("check", "p", "solution.py", "--case", "found").verdict == "RE"
    assert judge("check", "p", "solution.py", "--input", "found.in").verdict == "RE"


GROUPS = """
groups:
  - {name: samples, validator_args: 0 999, cases: [{name: s, input: 1 2}]}
  - {name: small, points: 40, validator_args: 0 9, cases: [{name: a, input: 1 3}]}
  - {name: large, points: 60, validator_args: 10 99, cases: [{name: b, input: 10 20}]}
"""
IN_RANGE = """
import sys
low, high = map(int, sys.argv[1:])
numbers = sys.stdin.read().removesuffix("\\n").split(" ")
sys.exit(42 if all(number.isdigit() and low <= int(number) <= high for number in numbers) else 43)
"""


@pytest.mark.parametrize(
    ("text", "group"),
    [
        (b"4 5\n", "small"),
        (b"40 50\n", "large"),
        (b"4 5 \r\n\r\n", "small"),
        (b"4 500\n", "samples"),
    ],
)
def test_one_input_is_judged_in_a_group_whose_constraints_it_meets(text, group):
    workspace("reference: r.py, validator: v.py", GROUPS, r_py=ADDER, v_py=IN_RANGE)
    outcome = judge(
        "check", "p", program(SHELL_ADDER, "s.sh"), "--input", "-", stdin=text
    )
    assert (outcome.verdict, f"as a case of group {group}" in outcome.prose) == (
        "AC",
        True,
    )


def test_one_input_that_no_group_takes_is_refused():
    workspace("reference: r.py, validator: v.py", GROUPS, r_py=ADDER, v_py=IN_RANGE)
    outcome = judge("check", "p", program(ADDER), "--input", "-", stdin=b"4 5000\n")
    assert (outcome.status, "invalid input" in outcome.err) == (2, True)
