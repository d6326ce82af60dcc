"""Folders with a config.yaml, as Frontier-CS, LightCPVerifier and Hydro write them."""

import shutil
from pathlib import Path

import pytest

from harness.formats.config_yaml.line_checker import first_difference
from harness.judging.testlib_messages import read_as_hydro, read_ratio
from tests.support import ADDER, judge, needs, write
from tests.support.loading import SAVED, loaded, refusal

TESTS = {"1.in": "1 2\n", "1.ans": "3\n", "2.in": "2 2\n", "2.ans": "4\n"}
TWO_CASES = "subtasks: [{score: 100, n_cases: 2}]\n"
# Sends the input, and gives half the points for the sum if that is even.
INTERACTOR = """
import sys
numbers = open(sys.argv[1]).read()
print(numbers, end="", flush=True)
got = sys.stdin.readline().strip()
if got != str(sum(map(int, numbers.split()))):
    sys.exit(f"wrong answer found '{got}'")
share = 1 if int(got) % 2 else 0.5
print(f"points {share} Ratio: {share:.4f}, RatioUnbounded: 7", file=sys.stderr)
sys.exit(7)
"""


def frontier(config, **more):
    tests = {f"testdata/{name}": text for name, text in TESTS.items()}
    return write("set/problems/p", {"config.yaml": config, "chk.cc": ""} | tests | more)


def hydro(config, tests=TESTS):
    write("h/testdata", {"config.yaml": config} | tests)
    return write("h", {"problem.yaml": "title: Sums\n"})


def test_an_interactive_problem_scores_the_mean_of_its_ratios():
    config = f"type: interactive\ninteractor: talk.py\nchecker: chk.cc\n{TWO_CASES}"
    folder = frontier(config, **{"talk.py": INTERACTOR}).absolute()
    solutions = {
        "right.py": ADDER,
        "three.py": "print(3)",
        "silent.py": "",
        "boasts.py": "print('Ratio: 1.0')",
        "crashes.py": "import sys; sys.exit('Ratio: 1.0')",
        "peeks.py": f"print(open('{folder}/testdata/1.ans').read())",
    }
    write(".", solutions)
    paths = [Path(name).absolute() for name in solutions]
    outcome = judge("check", ".", *paths, cwd=folder)
    assert {
        name: (result["verdict"], result["score"], result["cases_passed"])
        for name, result in outcome.by_solution.items()
    } == {
        "right.py": ("AC", 75, 1),
        "three.py": ("WA", 50, 1),
        "silent.py": ("WA", 0, 0),
        "boasts.py": ("WA", 0, 0),
        "crashes.py": ("RE", 0, 0),
        "peeks.py": ("RE", 0, 0),
    }
    assert "bundled languages" not in outcome.prose


def test_it_is_no_workspace():
    folder = frontier(TWO_CASES)
    assert "colorgraph" in judge("list", cwd=folder).out
    assert "describes one problem" in judge("list", "--config", folder).prose


def test_its_tests_are_no_plain_samples():
    folder = frontier(TWO_CASES, **{"a.py": ADDER})
    for tests in ([], ["--tests", "testdata"]):
        outcome = judge("test", "a.py", *tests, cwd=folder)
        assert (outcome.status, "use 'judge check" in outcome.prose) == (2, True)


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_however_it_is_saved(save):
    problem = loaded(frontier(save(f"{TWO_CASES}memory: 64m\n")))
    assert (len(problem.tests.cases), problem.limits.memory_mb) == (2, 64)


@needs("g++")
def test_testlib_comes_from_the_judge_beside_the_problems():
    checker = '#include "testlib.h"\nint main() { return REJECTS; }'
    folder = frontier(TWO_CASES, **{"chk.cc": checker})
    assert "chk.cc needs testlib.h" in refusal(folder)
    write(".", {"set/judge/include/testlib.h": "#define REJECTS 1", "a.py": ADDER})
    assert judge("check", folder, "a.py", "--case", "1").verdict == "WA"


@pytest.mark.parametrize(
    ("status", "stderr", "verdict", "fraction"),
    [
        (0, "ok fine", "AC", None),
        (0, "ok Ratio: 0.25", "AC", 0.25),
        (7, "points 0.99996 Ratio: 1.0000", "AC", 1),
        (7, "points 40 Ratio: 0.4, RatioUnbounded: 3", "AC", 0.4),
        (7, "points 0.0 found 'Ratio: 1'", "WA", None),
        (7, "points 0.2 found 'Ratio: 1'. Ratio: 0.2", "AC", 0.2),
        (7, "points 0.00001 Ratio: 0.0000", "WA", None),
        (7, "points 1.0 score=100", "WA", None),
        (1, "wrong answer found 'Ratio: 1'", "WA", None),
        (7, "points 1.5 Ratio: 1.5", "JE", None),
    ],
)
def test_a_ratio(status, stderr, verdict, fraction):
    ruling = read_ratio(status, stderr)
    assert (ruling.verdict, ruling.fraction, ruling.score) == (verdict, fraction, None)


def test_a_failure_of_the_jury_is_no_verdict():
    assert read_ratio(3, "FAIL Ratio: 1") is None
    assert read_as_hydro(3, "FAIL no answer") is None


@pytest.mark.parametrize(
    ("status", "stderr", "verdict", "fraction"),
    [
        (0, "ok fine", "AC", None),
        (0, "", "JE", None),
        (7, "points 0.5 half", "AC", 0.5),
        (7, "points 30 some", "AC", 0.3),
        (30, "partially correct (30) some", "AC", 0.3),
        (7, "points 101", "JE", None),
        (7, "points 1 score(3)", "JE", None),
    ],
)
def test_hydros_points(status, stderr, verdict, fraction):
    ruling = read_as_hydro(status, stderr)
    assert (ruling.verdict, ruling.fraction, ruling.score) == (verdict, fraction, None)


def test_the_limits_and_the_names_of_the_files():
    config = """
        time: 9s
        time_limit: 500ms
        memory: 1g
        input_prefix: in
        input_suffix: .txt
        subtasks:
          - n_cases: 1
          - {cases: [{input: 1.in, output: 1.out}], time: 0.5s}
          - n_cases: 1
    """
    inputs = {"testdata/in1.txt": "", "testdata/in2.txt": ""}
    problem = loaded(frontier(config, **inputs))
    assert (problem.limits.time_s, problem.limits.memory_mb) == (0.5, 1024)
    assert {
        name: Path(case.answer.path).name for name, case in problem.tests.cases.items()
    } == {"in1.txt": "1.ans", "1": "1.ans", "in2.txt": "2.ans"}


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (f"type: leetcode\n{TWO_CASES}", "type: 'leetcode' is not supported"),
        (f"type: interactive\n{TWO_CASES}", "interactor.cc is missing"),
        (f"checker: ../q/chk.cc\n{TWO_CASES}", "outside the problem's folder"),
        (f"time: 2\n{TWO_CASES}", "time: expected a number and its unit"),
        ("subtasks: [{n_cases: 3}]", "no such file 'testdata/3.in'"),
        ("subtasks: []", "lists no case"),
        ("", "lists no case"),
        ("subtasks: [{n_cases: 1}, {n_cases: 1, time: 2s}]", "limits that differ"),
    ],
)
def test_what_frontier_cs_may_say_and_is_refused(config, words):
    assert words in refusal(frontier(config))


def test_hydros_subtasks():
    config = """
        time: 1500
        filename: sum
        subtasks:
          - {id: 1, score: 31, type: sum, cases: [&a {input: 1.in, output: 1.ans}, &b {input: 2.in, output: 2.ans}]}
          - {id: 2, cases: [*b]}
          - {id: 3, if: [1], cases: [*b]}
    """
    write(".", {"four.py": "print('4  ', file=open('sum.out', 'w'))"})
    archive = shutil.make_archive("export", "zip", ".", hydro(config))
    result = judge("check", archive, "four.py").result
    assert [(group["score"], group["max_score"]) for group in result["groups"]] == [
        (16, 31),
        (34, 34),
        (0, 35),
    ]
    assert (result["score"], result["time_limit_s"]) == (50, 1.5)
    assert result["message"] == "line 1: expected '3', got '4'"


def test_hydro_finds_subtasks_by_the_names_of_files():
    stems = ("a1-1", "a1-2", "a2-1")
    tests = {f"{stem}.{ending}": "1\n" for stem in stems for ending in ("in", "out")}
    for folder in (hydro("time: 1s", tests), "h/testdata"):
        _, *groups = loaded(folder).tests.groups()
        assert [
            (group.scoring.mode, group.scoring.maximum, len(group.members))
            for group in groups
        ] == [("min", 50, 2), ("min", 50, 1)]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("type: submit_answer", "'submit_answer' is not supported"),
        ("checker_type: lemon", "'lemon' is not supported"),
        ("checker_type: testlib\nchecker: ncmp", "built-in 'ncmp' is not supported"),
        ("multi_pass: 2", "multi_pass: this setting is not supported"),
        ("subtasks: [{type: max}]", "'max' is not supported"),
        ("subtasks: [{if: [2], cases: [{input: 1.in}]}]", "2 is not the id"),
    ],
)
def test_what_hydro_may_say_and_is_refused(config, words):
    assert words in refusal(hydro(config))


@pytest.mark.parametrize(
    ("output", "lenient", "strict"),
    [
        (b"1 2\r\n3", True, True),
        (b"1 2 \n3\n\n", True, False),
        (b"1  2\n3\n", False, False),
        (b"1 2 3\n", False, False),
        (b"", False, False),
    ],
)
def test_hydros_comparison(output, lenient, strict):
    lines = output.splitlines(keepends=True)
    answer = [b"1 2\n", b"3\n"]
    assert (not first_difference(lines, answer, strict=False)) == lenient
    assert (not first_difference(lines, answer, strict=True)) == strict
