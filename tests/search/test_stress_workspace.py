"""`judge stress` on the bundled problems, with their shrinkers, and on a new problem."""

import re
from pathlib import Path

import pytest
import yaml

from tests.support import (
    judge,
    needs,
    program,
    write,
)

TESTS = Path("testdata/p/tests.yaml")
# With no negative value the answer is the sum. It is wrong for three values above 5.
MISCOUNTS = r"""
#include <stdio.h>
int main(void) {
    int value, sum = 0, high = 0;
    for (scanf("%*d"); scanf("%d", &value) == 1; sum += value) high += value > 5;
    printf("%d\n", sum + (high > 2));
}
"""


def shrunk(problem, solution, call):
    """The lines of the input that is left, when the search starts from one generator call."""
    tests = {"stress": [call], "groups": [{"name": "g"}]}
    Path(f"testdata/{problem}/tests.yaml").write_text(yaml.safe_dump(tests))
    path = f"contestant/{problem}/{solution}"
    outcome = judge(
        "stress", problem, path, "--seed", 1, "--out", "small.in", "--seconds", 120
    )
    assert outcome.status == 1, outcome.prose
    return Path("small.in").read_text().splitlines()


def test_stress_leaves_one_request(bundle):
    (line,) = shrunk(
        "fix_the_matrix", "wrong_answer/never_zero.py", "mix requests=3 only=in_place"
    )
    assert line.startswith(("rows ", "columns "))


def test_stress_leaves_six_vertices(bundle):
    lines = shrunk(
        "colorgraph", "wrong_answer/minimum_degree.py", "planted_cut n=8 bridges=1"
    )
    assert lines[0] == "6"


def test_stress_leaves_rules_that_are_mostly_x(bundle):
    d, *rows = shrunk(
        "tile_game", "wrong_answer/each_tile_once.py", "puzzle d=2 want=again"
    )
    rules = "".join(rows[2 * int(d) :])
    assert rules.count("X") > len(rules) / 2


@pytest.fixture
def new_problem():
    write(".", {"config.yaml": "problems:\n"})
    assert judge("new", "p").status == 0


@needs("gcc")
def test_the_generic_shrinker_saves_its_input_and_repeats_with_its_seed(new_problem):
    TESTS.write_text(
        "groups: [{name: g, cases: [{name: a, generate: values n=4 high=9}]}]"
    )
    generator = Path("testdata/p/generators/values.py")
    generator.write_text(generator.read_text().replace("-1000", "0"))
    faulty = program(MISCOUNTS, "faulty.c")
    words = ["stress", "p", faulty, "--seed", 3, "--seconds", 120]
    first = judge(*words, "--shrink-seconds", 0.001)
    second = judge(*words, "--save", "found")
    assert (first.status, second.status) == (1, 1)
    (call,) = re.findall("gave WA: values .*", first.out)
    assert call in second.out
    assert (
        yaml.safe_load(TESTS.read_text())["groups"][-1]["cases"][-1]["input"]
        == "3\n6 6 6\n"
    )
    assert judge("check", "p", faulty, "--case", "found").verdict == "WA"


def test_stress_finds_nothing_in_a_right_solution(new_problem):
    outcome = judge(
        "stress",
        "p",
        "contestant/p/accepted/solution.py",
        "--seconds",
        0.2,
        "--out",
        "none.in",
    )
    assert (outcome.status, Path("none.in").exists()) == (0, False)


def test_a_failure_that_does_not_repeat_is_flaky(new_problem):
    once = f"import os\nif not os.path.exists(mark := {str(Path.cwd() / 'mark')!r}): open(mark, 'w'); exit(1)\n"
    outcome = judge(
        "stress",
        "p",
        program(once + Path("contestant/p/accepted/solution.py").read_text()),
        "--no-sandbox",
        "--jobs",
        1,
    )
    assert outcome.status == 1
    assert "flaky: it came again in 0 of" in outcome.prose


def test_stress_blames_the_jury_for_its_own_fault(new_problem):
    write("contestant/p/accepted", {"solution.py": "raise KeyError('reference words')"})
    outcome = judge("stress", "p", "--save", "x", "--", "true")
    assert outcome.status == 3
    assert "fault of the jury" in outcome.prose
    assert "reference words" in outcome.out
    assert "name: x" not in TESTS.read_text()
