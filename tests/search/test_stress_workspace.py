"""`judge stress` on the bundled problems, with their shrinkers, and on small and new ones."""

import re
from pathlib import Path

import pytest
import yaml

from tests.search.programs import VALIDATOR, summing
from tests.support import judge, needs, program, short_and_long, workspace, write

TESTS = Path("testdata/p/tests.yaml")
ACCEPTED = Path("contestant/p/accepted/solution.py")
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


def shrunk(problem, solution, seed=1):
    """The lines of the input that is left."""
    path = f"contestant/{problem}/wrong_answer/{solution}"
    words = ["--seed", seed, "--out", "small.in", "--seconds", 120]
    outcome = judge("stress", problem, path, *words)
    assert outcome.status == 1, outcome.prose
    return Path("small.in").read_text().splitlines()


def search_only(problem, call):
    """Replaces the problem's own list of generator calls."""
    tests = {"stress": [call], "groups": [{"name": "g"}]}
    Path(f"testdata/{problem}/tests.yaml").write_text(yaml.safe_dump(tests))
    # Each generator is built and read, whether or not it is called.
    for generator in Path(f"testdata/{problem}/generators").glob("[!_]*.py"):
        if generator.stem != call.split()[0]:
            generator.unlink()


@short_and_long(call=("mix requests=3 only=in_place", None))
def test_stress_leaves_one_request_and_repeats_with_its_seed(bundle, call):
    if call:
        search_only("fix_the_matrix", call)
    (line,) = shrunk("fix_the_matrix", "never_zero.py")
    assert line.startswith(("rows ", "columns "))
    assert shrunk("fix_the_matrix", "never_zero.py") == [line]


def test_stress_leaves_six_vertices(bundle):
    search_only("colorgraph", "planted_cut n=8 bridges=1")
    assert shrunk("colorgraph", "minimum_degree.py")[0] == "6"


@pytest.mark.long
def test_stress_leaves_six_vertices_of_a_large_graph_and_repeats_with_its_seed(bundle):
    lines = shrunk("colorgraph", "minimum_degree.py", seed=2)
    assert lines[0] == "6"
    assert shrunk("colorgraph", "minimum_degree.py", seed=2) == lines


def test_stress_leaves_rules_that_are_mostly_x(bundle):
    d, *rows = shrunk("tile_game", "each_tile_once.py")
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


def last_saved_input():
    return yaml.safe_load(TESTS.read_text())["groups"][-1]["cases"][-1]["input"]


@needs("gcc")
def test_the_generic_shrinker_saves_its_input_and_repeats_with_its_seed(sum_problem):
    faulty = program(MISCOUNTS, "faulty.c")
    words = ["stress", "p", faulty, "--seed", 3, "--seconds", 120]
    first = judge(*words, "--out", "first.in")
    second = judge(*words, "--save", "found")
    assert (first.status, second.status) == (1, 1)
    (call,) = re.findall("gave WA: values .*", first.out)
    assert call in second.out
    assert Path("first.in").read_text() == last_saved_input() == "6 6 6\n"
    assert judge("check", "p", faulty, "--case", "found").verdict == "WA"


@needs("gcc")
def test_a_wrong_answer_that_does_not_repeat_is_flaky(sum_problem):
    is_first_run = f'fopen("{Path.cwd()}/mark", "wx")'
    assert_is_flaky(program(summing(f"{is_first_run} ? 0 : sum"), "once.c"))


def assert_is_flaky(solution):
    outcome = judge("stress", "p", solution, "--no-sandbox", "--jobs", 1)
    assert outcome.status == 1
    assert "flaky: it came again in 0 of" in outcome.prose


@pytest.fixture
def new_problem():
    """An input has a count, and a line of that many values from -1000 to 1000."""
    write(".", {"config.yaml": "problems:\n"})
    assert judge("new", "p").status == 0


# With no list of its own, the search varies the calls of the cases.
@short_and_long(stress_list=("stress: [values n=5]\n", ""), threshold=(0, 900))
def test_the_generic_shrinker_keeps_a_count_with_its_list(
    new_problem, stress_list, threshold
):
    TESTS.write_text(re.sub(r"stress:\n.*\n", stress_list, TESTS.read_text()))
    fault = (
        f"if sum(value > {threshold} for value in [first, *rest]) > 2: print('extra')"
    )
    faulty = program(ACCEPTED.read_text() + fault)
    words = ["--seed", 3, "--save", "found", "--seconds", 120]
    assert judge("stress", "p", faulty, *words).status == 1
    least = threshold + 1
    assert last_saved_input() == f"3\n{least} {least} {least}\n"
    assert judge("check", "p", faulty, "--case", "found").verdict == "WA"


@short_and_long(seconds=(0.1, 0.5))
def test_stress_finds_nothing_in_a_right_solution(new_problem, seconds):
    outcome = judge("stress", "p", ACCEPTED, "--seconds", seconds, "--out", "none.in")
    assert (outcome.status, Path("none.in").exists()) == (0, False)


def test_a_crash_that_does_not_repeat_is_flaky(new_problem):
    mark = str(Path("mark").absolute())
    once = f"import os\nif not os.path.exists({mark!r}): open({mark!r}, 'w'); exit(1)\n"
    assert_is_flaky(program(once + ACCEPTED.read_text()))


def test_stress_blames_the_jury_for_its_own_fault(new_problem):
    ACCEPTED.write_text("raise KeyError('reference words')")
    outcome = judge("stress", "p", "--save", "x", "--", "true")
    assert outcome.status == 3
    assert "fault of the jury" in outcome.prose
    assert "reference words" in outcome.out
    assert "name: x" not in TESTS.read_text()
