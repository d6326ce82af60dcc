"""Checkers and interactors in the manner of testlib and of CMS."""

import shlex

import pytest

from harness.judging.conventions import CONVENTIONS
from tests.support import ADDER, ONE_CASE, check, long, workspace, write
from tests.support.solutions import SmallProblem, run_problems

# Stands in for a program built with testlib.h: it has the header's mark, and treats its arguments as the header does.
HEADER = """#!/usr/bin/env python3
import sys
words = [w for before, w in zip(sys.argv, sys.argv[1:]) if "--group" not in (before, w) or INTERACTOR]
def leave(status, line, outcome="", message=""):
    if len(words) == 4:
        open(words[3], "w").write(message)
    if len(words) == 5:
        open(words[3], "w").write(f"<result outcome = {outcome}>{message}</result>")
    print("See file to check exit message" if len(words) > 3 else line + message, file=sys.stderr)
    sys.exit(status)
if len(words) > 4 and words[4:] != ["-appes"]:
    sys.exit(3)
"""
ENDS = {
    """leave(0, "ok ", '"accepted"', "fine")""": ("AC", 100),
    """leave(1, "wrong answer ", '"wrong-answer"', "too low")""": ("WA", 0),
    """leave(0, "partially correct (0) ", '"partially-correct" pctype = "0"')""": (
        "WA",
        0,
    ),
    """leave(1, "partially correct (1) ", '"partially-correct" pctype = "1"')""": (
        "AC",
        0.5,
    ),
    """leave(7, "points ", '"points" points = "0.5"', "0.5 got points 1")""": (
        "AC",
        50,
    ),
    """leave(3, "FAIL ", '"fail"', "bad answer")""": ("JE", None),
}


def with_header(**programs):
    return {
        name: HEADER.replace("INTERACTOR", str(name == "talk")) + text
        for name, text in programs.items()
    }


def with_jury(settings, tests=ONE_CASE, **programs):
    write(workspace(settings, tests), with_header(**programs))


def printing(text):
    return f"#!/bin/sh\necho {shlex.quote(str(text))}"


def verdicts_and_scores(results):
    return [(result["verdict"], result["score"]) for result in results]


def test_a_verdict_is_read_whatever_comes_with_it():
    long_log = (
        "print('points 1\\n' + 'log\\n' * 9000, end='no line end: ', file=sys.stderr)"
    )
    first_steps = {
        "[strict]": "assert sys.argv[4] == 'strict'",
        "[--group, '2']": "",
        "[]": long_log,
    }
    # The checker ends in the way that the solution asks for.
    problems = [
        SmallProblem(
            f"checker: {{program: @/look, convention: testlib, args: {args}}}",
            with_header(look=f"{first_step}\nexec(open(words[1]).read())"),
            list(map(printing, ENDS)),
        )
        for args, first_step in first_steps.items()
    ]
    for results in run_problems(problems):
        assert verdicts_and_scores(results) == list(ENDS.values())


@pytest.mark.parametrize("args", [("a", "b"), ("/some/file",)])
@pytest.mark.parametrize("convention", ["testlib.h", "IOI testlib.h"])
def test_the_header_takes_one_plain_word(convention, args):
    with pytest.raises(ValueError, match="takes only one word"):
        CONVENTIONS[convention].extra_args(args)


def test_words_that_testlib_cannot_take_are_the_jurys_fault():
    problems = [
        SmallProblem(
            f"checker: {{program: @/look, convention: testlib, args: {args}}}",
            with_header(look=""),
            [printing(3)],
        )
        for args in ("[a, b]", "[/some/file]")
    ]
    for (result,) in run_problems(problems):
        assert result["verdict"] == "JE"
        assert "testlib.h takes only one word" in result["message"]


TALK = """print(open(words[0]).read().strip(), flush=True)
open(words[1], "w").write(input())
leave(0, "ok ", '"accepted"')
"""
LOOK = """same = open(words[1]).read().split() == open(words[2]).read().split()
leave(0, "ok ", '"accepted"') if same else leave(1, "wrong answer ", '"wrong-answer"')
"""
BOTH = "interactor: {program: talk, convention: testlib}, checker: {program: look, convention: testlib}"


def unanswered(checker_args):
    tests = ONE_CASE.replace(", answer: 3", "")
    return tests.replace(
        "points: 100", f"points: 100\n    checker_args: {checker_args}"
    )


def test_the_answer_is_what_the_interactor_writes_with_the_reference():
    problems = [
        SmallProblem(
            BOTH.replace("program: ", "program: @/"),
            with_header(talk=TALK, look=LOOK),
            [printing(3), printing(4)],  # the first is the reference
            unanswered(args),
        )
        for args in ("[]", "[strict]", "[--group, '2']")
    ]
    for results in run_problems(problems):
        assert verdicts_and_scores(results) == [("AC", 100), ("WA", 0)]


@pytest.mark.parametrize("args", ["[]", long("[strict]"), long("[--group, '2']")])
def test_a_missing_or_broken_reference_is_a_judge_error(args):
    with_jury(BOTH, unanswered(args), talk=TALK, look=LOOK)
    assert check(ADDER).verdict == "JE"
    write("contestant/p/accepted", {"right.py": "raise KeyError('oops')"})
    broken = check(ADDER)
    assert broken.status == 3
    assert "the reference solution got" in broken.err


def test_a_groups_arguments_do_not_end_an_interactor_that_has_no_checker():
    tests = ONE_CASE.replace("points: 100", "points: 100\n    checker_args: [a, b]")
    with_jury("interactor: {program: talk, convention: testlib}", tests, talk=TALK)
    assert check(ADDER).verdict == "AC"


SCORER = """#!/usr/bin/env python3
import sys
answer, output = (open(path).read().strip() for path in sys.argv[2:4])
assert answer == "3"
score, words = {"3": (1, "Correct"), "2": (0.25, "Partially Correct"), "9": (0, "Judge Failure"), "8": (2, "")}.get(
    output, (0, "Wrong Answer")
)
print(score)
print(words, file=sys.stderr)
"""


def test_a_checker_that_prints_its_score():
    marks = {"cms": "", "testlib": "# <input-file> <answer-file> <output-file>"}
    expected = {
        3: ("AC", 100),
        2: ("AC", 25),
        1: ("WA", 0),
        9: ("JE", None),
        8: ("JE", None),
    }
    problems = [
        SmallProblem(
            f"checker: {{program: @/look, convention: {convention}}}",
            {"look": SCORER + mark},
            list(map(printing, expected)),
        )
        for convention, mark in marks.items()
    ]
    for results in run_problems(problems):
        assert verdicts_and_scores(results) == list(expected.values())


def test_a_score_under_the_wrong_convention_is_never_an_acceptance():
    workspace(
        "checker: {program: c.py, convention: testlib}",
        c_py="import sys\nprint(0)\nsys.stderr.write('Wrong Answer')",
    )
    outcome = check("print(4)")
    assert (outcome.verdict, "convention: cms" in outcome.message) == ("JE", True)
