"""`judge stress` with a generator and a brute force that were written for no judge."""

import re
from pathlib import Path

import pytest

from tests.support import ADDER, ONE_CASE, judge, workspace, write

GEN = "import random, sys\nrandom.seed(int(sys.argv[1]))\nprint(*random.choices(range(1, 10), k=random.randint(1, 30)))"
SHORT_SIGHTED = "print(sum(map(int, input().split()[:4])))"
LOOSE = ("stress", "sol.py", "--seed", 1, "--gen")


def test_the_failing_input_becomes_the_next_sample():
    write(
        ".",
        {
            "sol.py": SHORT_SIGHTED,
            "brute.py": ADDER,
            "gen.py": GEN,
            "test/1.in": "1\n",
            "test/1.out": "1\n",
        },
    )
    assert judge(*LOOSE, "gen.py", "--brute", "brute.py").status == 1
    numbers = list(map(int, Path("test/2.in").read_text().split()))
    assert (len(numbers), int(Path("test/2.out").read_text())) == (5, sum(numbers))
    assert "WA on case 2" in judge("test", "sol.py").prose
    assert "a sample already" in judge(*LOOSE, "gen.py", "--brute", "brute.py").prose
    assert not Path("test/3.in").exists()


@pytest.mark.parametrize(
    ("call", "args"),
    [
        ("gen.py", r"\d+"),
        ("python3 gen.py big", r"\d+ big"),
        ("gen.py -s {seed}", r"-s \d+"),
        ("gen.py 3..5", "[345]"),
    ],
)
def test_how_the_generator_is_called(call, args):
    write(
        ".",
        {
            "sol.py": "print(0)",
            "brute.py": "print(1)",
            "gen.py": "import sys\nprint(*sys.argv[1:])",
        },
    )
    assert (
        judge(
            *LOOSE,
            call,
            "--brute",
            "brute.py",
            "--out",
            "found",
            "--shrink-seconds",
            0.1,
        ).status
        == 1
    )
    assert re.fullmatch(args, Path("found").read_text().strip())


@pytest.mark.parametrize(
    ("option", "jury"),
    [
        (
            "--checker",
            "import sys\na, b = (open(p).read().split() for p in sys.argv[1:3])\nassert sum(map(int, a)) == int(*b)",
        ),
        (
            "--interactor",
            "import sys\nt = open(sys.argv[1]).read()\nassert int(input(t)) == sum(map(int, t.split()))",
        ),
    ],
    ids=["checker", "interactor"],
)
def test_a_checker_or_an_interactor_needs_no_brute_force(option, jury):
    write(".", {"sol.py": ADDER, "gen.py": GEN, "j.py": jury})
    passed = judge(*LOOSE, "gen.py", option, "j.py", "--seconds", 1)
    assert (passed.status, "No failure found" in passed.prose) == (0, True)
    write(".", {"sol.py": SHORT_SIGHTED})
    assert judge(*LOOSE, "gen.py", option, "j.py", "--shrink-seconds", 0.1).status == 1
    assert (Path("1.in").exists(), list(Path().glob("1.[oa]*"))) == (True, [])


def test_a_generator_that_ignores_its_seed_does_not_pass():
    workspace(
        "reference: brute.py",
        brute_py=ADDER,
        sol_py=ADDER,
        testdata__p__generators__gen_py="print(1, 2)",
    )
    for words in (
        ["stress", "p", "sol.py"],
        [*LOOSE, "testdata/p/generators/gen.py", "--brute", "brute.py"],
    ):
        outcome = judge(*words, "--seconds", 0.5)
        assert (outcome.status, "only one distinct input" in outcome.err) == (3, True)


def test_without_a_validator_only_generated_inputs_are_shown():
    chain = "import sys\nn = int(sys.argv[1][2:])\nprint(n)\nfor i in range(1, n): print(i, i + 1)"
    tests = ONE_CASE + "stress: [chain n=2..40]"
    workspace(
        "reference: r.py",
        tests,
        r_py="print(input())",
        sol_py="print(min(2, int(input())))",
    )
    write(".", {"testdata/p/generators/chain.py": chain})
    assert judge("stress", "p", "sol.py", "--out", "found").status == 1
    assert Path("found").read_text() == "3\n1 2\n2 3\n"


def test_a_validator_lets_it_shrink_past_the_generator():
    write(
        ".",
        {
            "sol.py": SHORT_SIGHTED,
            "brute.py": ADDER,
            "gen.py": GEN,
            "v.py": "assert min(map(int, input().split()))",
        },
    )
    assert (
        judge(*LOOSE, "gen.py", "--brute", "brute.py", "--validator", "v.py").status
        == 1
    )
    assert Path("1.in").read_text() == "1 1 1 1 1\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--gen", "sol.py"], "--brute"), (["--brute", "sol.py"], "--gen")],
)
def test_what_is_missing_is_named(flags, words):
    write(".", {"sol.py": ADDER})
    outcome = judge("stress", "sol.py", *flags)
    assert (outcome.status, words in outcome.err) == (2, True)
