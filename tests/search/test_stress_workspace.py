"""`judge stress` on the bundled problems, with their shrinkers, and on a small problem."""

import re
from pathlib import Path

import pytest
import yaml

from tests.search.programs import VALIDATOR, summing
from tests.support import judge, needs, program, workspace, write

TESTS = Path("testdata/p/tests.yaml")
# It prints the sum, but is wrong for three values above 5.
MISCOUNTS = r"""
#include <stdio.h>
int main(void) {
    int value, sum = 0, high = 0;
    for (; scanf("%d", &value) == 1; sum += value) high += value > 5;
    printf("%d\n", sum + (high > 2));
}
"""
VALUES = r"""
from harness.kit import generate
def make(rng, *, n=1):
    return " ".join(str(rng.randint(1, 7)) for _ in range(n)) + "\n"
generate(make)
"""


def shrunk(problem, solution, call):
    """The lines of the input that is left, when the search starts from one generator call."""
    tests = {"stress": [call], "groups": [{"name": "g"}]}
    Path(f"testdata/{problem}/tests.yaml").write_text(yaml.safe_dump(tests))
    # Each generator is built and read, whether or not it is called.
    for generator in Path(f"testdata/{problem}/generators").glob("[!_]*.py"):
        if generator.stem != call.split()[0]:
            generator.unlink()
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
def sum_problem():
    workspace(
        "validator: v.c, reference: ref.c",
        "groups: [{name: g, cases: [{name: a, generate: values n=4}]}]",
        testdata__p__generators__values_py=VALUES,
    )
    write(".", {"v.c": VALIDATOR, "ref.c": summing()})


@needs("gcc")
def test_the_generic_shrinker_saves_its_input_and_repeats_with_its_seed(sum_problem):
    faulty = program(MISCOUNTS, "faulty.c")
    words = ["stress", "p", faulty, "--seed", 3, "--seconds", 120]
    first = judge(*words, "--shrink-seconds", 0.001)
    second = judge(*words, "--save", "found")
    assert (first.status, second.status) == (1, 1)
    (call,) = re.findall("gave WA: values .*", first.out)
    assert call in second.out
    assert (
        yaml.safe_load(TESTS.read_text())["groups"][-1]["cases"][-1]["input"]
        == "6 6 6\n"
    )
    assert judge("check", "p", faulty, "--case", "found").verdict == "WA"


@needs("gcc")
def test_stress_finds_nothing_in_a_right_solution(sum_problem):
    outcome = judge("stress", "p", "ref.c", "--seconds", 0.01, "--out", "none.in")
    assert (outcome.status, Path("none.in").exists()) == (0, False)


@needs("gcc")
def test_a_failure_that_does_not_repeat_is_flaky(sum_problem):
    is_first_run = f'fopen("{Path.cwd()}/mark", "wx")'
    once = program(summing(f"{is_first_run} ? 0 : sum"), "once.c")
    outcome = judge("stress", "p", once, "--no-sandbox", "--jobs", 1)
    assert outcome.status == 1
    assert "flaky: it came again in 0 of" in outcome.prose


@needs("gcc")
def test_stress_blames_the_jury_for_its_own_fault(sum_problem):
    write(".", {"ref.py": "raise KeyError('reference words')"})
    config = Path("config.yaml")
    config.write_text(config.read_text().replace("ref.c", "ref.py"))
    outcome = judge("stress", "p", "--save", "x", "--", "true")
    assert outcome.status == 3
    assert "fault of the jury" in outcome.prose
    assert "reference words" in outcome.out
    assert "name: x" not in TESTS.read_text()
