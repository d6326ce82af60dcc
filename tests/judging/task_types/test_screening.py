"""Exit status 0 is acceptance only from a program that has been seen to reject."""

import json
from pathlib import Path

import pytest

from tests.support import judge, needs_proc, program, short_and_long, write
from tests.support.adders import SHELL_ADDER
from tests.support.batch import batch, by_id, job, python
from tests.support.solutions import assert_verdicts, file_name

SAMPLES = {
    "samples/1.in": "1 2\n",
    "samples/1.out": "3\n",
    "samples/2.in": "5 5\n",
    "samples/2.out": "10\n",
}
GEN = "#!/bin/sh\necho $1 2"
READS = (
    "import sys\ngot, wanted = (open(path).read().split() for path in sys.argv[2:4])\n"
)
PRINTS_A_SCORE = READS + "print(int(got == wanted))"
HONEST = READS + "print('ok' if got == wanted else 'wrong')\nsys.exit(got != wanted)"


def solution(source):
    return program(source, file_name("solution", source))


def check(source, *options):
    return judge("check", "samples", solution(source), *options)


def assert_sample_verdicts(rows, *options):
    return assert_verdicts(rows, *options, problem="samples")


@pytest.mark.parametrize(
    ("checker", "words"),
    [
        (
            PRINTS_A_SCORE,
            "given junk, it ended with the exit status that accepts, and printed '0'",
        ),
        (
            READS + "print('Yep' if int(got[0]) == int(wanted[0]) else 'Nope')",
            "printed 'Nope'",
        ),
        (
            READS + "assert all(a == b for a, b in zip(got, wanted))",
            "given an empty output",
        ),
        (
            "# unlike harness.kit, no judgemessage.txt, exit 42 or exit 43\n"
            + PRINTS_A_SCORE,
            "printed '0'",
        ),
        ("import sys\nsys.exit(42 if open(sys.argv[1]).read() else 43)", "given junk"),
        ("#!/bin/sh\n# See file to check exit message\necho Nope\n", "printed"),
    ],
    ids=[
        "score",
        "crashes on junk",
        "stops with the output",
        "words of kattis",
        "statuses of kattis",
        "of testlib",
    ],
)
def test_a_checker_that_accepts_what_cannot_be_right_is_refused(checker, words):
    write(".", SAMPLES)
    outcome = check(
        SHELL_ADDER,
        "--checker",
        program(checker, "check" if checker.startswith("#!") else "check.py"),
    )
    assert (outcome.status, outcome.report) == (2, None)
    assert words in outcome.prose
    assert "--convention" in outcome.prose


def test_once_its_convention_is_named_it_is_believed():
    write(".", SAMPLES | {"check.py": PRINTS_A_SCORE})
    rows = [(SHELL_ADDER, "AC"), ("print(3)", "WA")]
    assert_sample_verdicts(rows, "--checker", "check.py", "--convention", "cms")


def test_a_word_in_a_comment_does_not_spoil_an_honest_checker():
    comment = "# no judgemessage.txt, exit 42 or exit 43\n"
    write(".", SAMPLES | {"check.py": comment + HONEST})
    assert_sample_verdicts(
        [(SHELL_ADDER, "AC"), ("print(3)", "WA")], "--checker", "check.py"
    )


def test_a_checker_is_screened_again_after_an_edit():
    write(".", SAMPLES)
    statuses = [
        check(SHELL_ADDER, "--checker", program(text, "check.py")).status
        for text in (HONEST, READS, HONEST)
    ]
    assert statuses == [0, 2, 0]


def test_an_empty_output_may_be_the_right_one():
    write("samples", {"1.in": "0\n", "1.out": "\n"})
    assert check("pass", "--checker", program(HONEST, "check.py")).verdict == "AC"
    assert check("pass", "--checker", program(PRINTS_A_SCORE, "check.py")).status == 2


def test_cases_with_an_empty_answer_do_not_hide_a_checker_that_accepts_silence():
    quiet = {
        f"{number}.{ending}": text
        for number in range(5)
        for ending, text in (("in", "0"), ("out", ""))
    }
    write("samples", quiet | {"9.in": "1", "9.out": "7"})
    checker = program(READS + "assert got == wanted[: len(got)]", "check.py")
    assert check("pass", "--checker", checker).status == 2
    assert check("pass", "--checker", checker, "--case", 1).status == 2


def test_a_verdict_that_is_only_printed_is_no_acceptance_after_the_screening_either():
    write(
        ".",
        SAMPLES
        | {
            "check.py": READS
            + "assert 0 < int(got[0]) < 100\nprint(int(got == wanted))"
        },
    )
    outcome = check("print(4)", "--checker", "check.py")
    assert (
        outcome.verdict,
        "printed '0'" in outcome.message,
        "--convention" in outcome.message,
    ) == ("JE", True, True)


def test_the_checker_is_screened_when_the_output_is_a_named_file():
    write(".", SAMPLES)
    assert (
        check(
            SHELL_ADDER,
            "--checker",
            program(READS, "check.py"),
            "--files",
            "a.in",
            "a.out",
        ).status
        == 2
    )


GUESSING = """
for _ in range(7):
    if int(input()) == 40:
        print("yes", flush=True)
        break
    print("no", flush=True)
else:
    print("you lose", flush=True)
"""


@pytest.mark.parametrize(
    ("interactor", "words"),
    [
        (GUESSING, "you lose"),
        (
            "import sys\nfor line in sys.stdin:\n    sys.exit(line != '40\\n')",
            "an empty output",
        ),
    ],
)
def test_an_interactor_that_accepts_what_cannot_be_right_is_refused(interactor, words):
    outcome = judge(
        "test", program("print(40)"), "--interactor", program(interactor, "jury.py")
    )
    assert (
        outcome.status,
        words in outcome.prose,
        "--convention" in outcome.prose,
    ) == (2, True, True)


def test_stress_screens_its_checker():
    write(".", {"gen.sh": GEN, "brute.sh": SHELL_ADDER, "check.py": PRINTS_A_SCORE})
    outcome = judge(
        "stress",
        program("print(0)"),
        "--gen",
        "gen.sh",
        "--brute",
        "brute.sh",
        "--checker",
        "check.py",
    )
    assert (outcome.status, "--convention" in outcome.prose) == (2, True)


def test_batch_screens_an_inline_checker():
    problem = {
        "tests": [{"input": "1 2", "answer": "3"}],
        "checker": python(PRINTS_A_SCORE),
    }
    outcome = batch(
        [
            job("unnamed", "print(0)", problem),
            job("named", "print(0)", problem | {"convention": "cms"}),
        ]
    )
    lines = by_id()
    assert (outcome.status, lines["unnamed"]["status"], lines["named"]["verdict"]) == (
        2,
        2,
        "WA",
    )
    assert "printed '0'" in lines["unnamed"]["error"]


TOOL = """
import subprocess, sys
number = int(input().split()[0])
reply = subprocess.run(sys.argv[1:], input=f"{{number}}\\n", capture_output=True, text=True).stdout
if {is_right}:
    print("Well done")
else:
    {rejects}
"""
DOUBLES = "#!/bin/sh\nread n\necho $((2 * n))"
RIGHT_ON_ONE = "#!/bin/sh\necho 2"
WRONG = "#!/bin/sh\necho 0"


def tool(rejects, is_right="reply == f'{2 * number}\\n'"):
    return program(TOOL.format(rejects=rejects, is_right=is_right), "tool.py")


@needs_proc
def test_a_tool_that_always_exits_with_0_accepts_nothing():
    write(".", SAMPLES)
    # The tool rejects in the words that the solution gives it.
    phrases = ["FAILED", "Query limit exceeded", "Nope"]
    outcome, results = assert_sample_verdicts(
        [(f"#!/bin/sh\necho {words}", None) for words in phrases],
        *("--tool", tool("print(reply[:30])"), "--junit", "r.xml"),
    )
    for words, result in zip(phrases, results, strict=True):
        assert (result["score"], result["unchecked_cases"]) == (None, 2)
        assert result["cases"][0]["message"].startswith(words)
        assert words in outcome.out
        assert words in Path("r.xml").read_text()
    assert "--tool-accepts" in outcome.out
    assert " AC " not in outcome.out
    assert "accepted" not in outcome.out


@needs_proc
def test_tool_accepts_must_match_on_every_case():
    write(".", SAMPLES)
    options = ("--tool", tool("print('Nope')"), "--tool-accepts", "^Well done$")
    assert check(DOUBLES, *options).verdict == "AC"
    outcome, (partly,) = assert_sample_verdicts([(RIGHT_ON_ONE, None)], *options)
    assert [case["verdict"] for case in partly["cases"]] == ["AC", None]
    assert partly["score"] is None
    assert "no verdict" in outcome.prose


@needs_proc
def test_a_tool_that_rejects_by_its_status_is_believed():
    write(".", SAMPLES)
    rows = [(DOUBLES, "AC"), (RIGHT_ON_ONE, "WA")]
    assert_sample_verdicts(rows, "--tool", tool("sys.exit(1)"))


@needs_proc
@pytest.mark.parametrize(
    ("rejects", "is_right"),
    [
        ("print('Nope')", "int(reply) == 2 * number"),
        (
            "print('FAILED') if len(reply) < 4 and reply else sys.exit(1)",
            "reply == f'{2 * number}\\n'",
        ),
    ],
    ids=["crashes on junk", "has a status for junk only"],
)
def test_a_tool_that_rejects_only_junk_by_its_status_is_not(rejects, is_right):
    write(".", SAMPLES)
    assert check(WRONG, "--tool", tool(rejects, is_right)).verdict is None


@needs_proc
@short_and_long(seconds=(0.1, 0.5))
def test_stress_gives_no_all_clear_on_inputs_that_only_ran(seconds):
    words = (
        "--gen",
        program(GEN, "gen.sh"),
        "--tool",
        tool("print('Nope')"),
        "--seconds",
        seconds,
    )
    said = judge("stress", solution(WRONG), *words).prose
    assert "No verdict" in said and "Nope" in said and "passed" not in said
    assert (
        "No failure found"
        in judge(
            "stress", solution(DOUBLES), *words, "--tool-accepts", "Well done"
        ).prose
    )


def runs(secret, count):
    asks = f"import os\nsecret = {secret}\nprint(secret, flush=True)\nassert int(input()) == 2 * secret"
    outcome = judge(
        "test",
        solution(DOUBLES),
        "--interactor",
        program(asks, "jury.py"),
        "--runs",
        count,
        "--json",
        "-",
    )
    outcome.report = json.loads(outcome.out)
    return outcome


def test_runs_that_all_draw_one_secret_give_no_all_clear():
    outcome = runs("7", 5)
    assert (outcome.status, outcome.verdict, outcome.result["distinct_dialogues"]) == (
        3,
        "JE",
        1,
    )
    assert "the 5 runs had only 1 distinct dialogue" in outcome.prose


def test_distinct_dialogues_are_counted():
    outcome = runs("int(os.environ['JUDGE_SEED']) % 3", 6)
    assert (outcome.verdict, outcome.result["distinct_dialogues"]) == ("AC", 3)
    assert "3 distinct dialogues in 6 runs" in outcome.prose
    assert (
        "accepted, but on only 2 distinct dialogues"
        in runs("int(os.environ['JUDGE_SEED']) % 2", 20).prose
    )
