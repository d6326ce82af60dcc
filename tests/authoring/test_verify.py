"""What `judge verify` finds in a broken problem."""

from pathlib import Path

import pytest

from tests.support import (
    ADDER,
    judge,
    workspace,
    write,
)
from tests.support.subtasks import earning, scored

TESTS = Path("testdata/p/tests.yaml")

RIGHT = Path("contestant/p/accepted/solution.py")
TWO_CASES = """
groups:
  - name: g
    cases:
      - {name: sample, input: "4\\n3 -1 4 -9"}
      - {name: negative, generate: values n=2 high=-1}
"""


@pytest.fixture
def new_problem():
    write(".", {"config.yaml": "problems:\n"})
    assert judge("new", "p").status == 0
    write(".", {TESTS: TWO_CASES})


def add_case(text):
    TESTS.write_text(TESTS.read_text() + f"      - {{name: extra, input: {text}}}\n")


def use_checker(text):
    config = Path("config.yaml").read_text() + "    checker: c.py\n"
    write(".", {"config.yaml": config, "c.py": "import sys\n" + text})


def assert_finds(status, *phrases):
    outcome = judge("verify", "--verbose")
    assert [phrase for phrase in phrases if phrase not in outcome.prose] == [], (
        outcome.out
    )
    assert outcome.status == status


def test_an_invalid_input(new_problem):
    add_case("0")
    assert_finds(1, "'extra': invalid input: line 1")


def test_a_generator_that_crashes(new_problem):
    write(".", {"testdata/p/generators/values.py": "1 / 0"})
    assert_finds(3, "ZeroDivisionError")


def test_several_faults_are_all_listed(new_problem):
    add_case('"4\\n3 -1 4 -9"')
    unseeded = "import random\nprint(5)\nprint(*random.sample(range(-999, 0), 5))"
    files = {
        "testdata/p/generators/values.py": unseeded,
        "contestant/p/accepted/other.py": "print(6)",
        "contestant/p/wrong_answer/right.py": RIGHT.read_text(),
    }
    write(".", files)
    assert_finds(
        1,
        "failed some inputs are not distinct extra is the same as sample",
        "failed some generator calls do not repeat",
        "failed some accepted solutions get WA accepted/other.py",
        "failed some contestants are not caught as expected",
        "right.py: expected WA, got AC",
    )


def test_a_timeout_is_called_a_timeout():
    workspace("limits: {time: 0.05}", contestant__p__accepted__a_py="while True: pass")
    assert_finds(1, "failed some accepted solutions get TLE accepted/a.py")


def test_a_loss_of_points_is_called_that():
    scored(accepted__a=earning({100: 0.5}))
    assert_finds(1, "failed some accepted solutions lose points accepted/a.py")


def test_an_accepted_solution_near_the_time_limit():
    slow = "import time\nwhile time.process_time() < 0.3: pass\n" + ADDER
    workspace("limits: {time: 0.5}", contestant__p__accepted__a_py=slow)
    assert_finds(1, "failed too little margin")


def test_a_contestant_that_only_one_case_catches_is_a_warning(new_problem):
    rare = RIGHT.read_text() + "if len(rest) == 3: print(0)"
    write(".", {"contestant/p/wrong_answer/rare.py": rare})
    assert_finds(
        0, "only one case catches each of these", "wrong_answer/rare.py: sample"
    )


def test_a_checker_that_crashes_on_empty_output(new_problem):
    use_checker("sys.exit(42 + (int(input()) != int(open(sys.argv[2]).read())))")
    assert_finds(1, "given empty output on case sample, the checker exited")


def test_a_checker_that_accepts_empty_output(new_problem):
    use_checker(
        "output = sys.stdin.buffer.read()\n"
        "sys.exit(42 + (not open(sys.argv[2], 'rb').read().startswith(output)))"
    )
    assert_finds(1, "accepts empty output")
