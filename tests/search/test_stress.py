"""`judge stress`, mostly with a generator and a brute force written for no judge."""

import re
from pathlib import Path

import pytest

from tests.search.programs import ECHO_ARGUMENTS, GENERATOR, VALIDATOR, summing
from tests.support import ONE_CASE, judge, needs, short_and_long, workspace, write

pytestmark = needs("gcc")

WRONG_ON_FIVE_VALUES = summing("count > 4 ? 0 : sum")
PROGRAMS = {"sol.c": WRONG_ON_FIVE_VALUES, "brute.c": summing(), "gen.c": GENERATOR}


def stress(*options, gen="gen.c"):
    return judge("stress", "sol.c", "--seed", 1, "--gen", gen, *options)


UP_TO_30_DIGITS = """
import random, sys
random.seed(int(sys.argv[1]))
print(*random.choices(range(1, 10), k=random.randint(1, 30)))
"""


def test_the_failing_input_becomes_the_next_sample():
    write(".", PROGRAMS | {"gen.py": UP_TO_30_DIGITS})
    write("test", {"1.in": "1\n", "1.out": "1\n"})
    assert stress("--brute", "brute.c", gen="gen.py").status == 1
    numbers = list(map(int, Path("test/2.in").read_text().split()))
    assert (len(numbers), int(Path("test/2.out").read_text())) == (5, sum(numbers))
    assert "WA on case 2" in judge("test", "sol.c").prose
    assert "a sample already" in stress("--brute", "brute.c", gen="gen.py").prose
    assert not Path("test/3.in").exists()


@pytest.mark.parametrize(
    ("call", "args"),
    [
        ("gen.c", r"\d+"),
        ("python3 gen.py big", r"\d+ big"),
        ("gen.c -s {seed}", r"-s \d+"),
        ("gen.c 3..5", "[345]"),
        ("gen.py", r"\d+"),
        ("gen.py -s {seed}", r"-s \d+"),
        ("gen.py 3..5", "[345]"),
    ],
)
@short_and_long(shrink_seconds=(0.01, 0.1))
def test_how_the_generator_is_called(call, args, shrink_seconds):
    programs = {
        "sol.c": summing("-1"),
        "brute.c": summing(),
        "gen.c": ECHO_ARGUMENTS,
        "gen.py": "import sys\nprint(*sys.argv[1:])",
    }
    write(".", programs)
    options = [
        "--brute",
        "brute.c",
        "--out",
        "found",
        "--shrink-seconds",
        shrink_seconds,
    ]
    assert stress(*options, gen=call).status == 1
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
            "import sys\nt = open(sys.argv[1]).read()\nassert int(input(t + 'end\\n')) == sum(map(int, t.split()))",
        ),
    ],
    ids=["checker", "interactor"],
)
@short_and_long(seconds=(0.1, 1))
def test_a_checker_or_an_interactor_needs_no_brute_force(option, jury, seconds):
    write(".", {"sol.c": summing(), "gen.c": GENERATOR, "j.py": jury})
    passed = stress(option, "j.py", "--seconds", seconds)
    assert (passed.status, "No failure found" in passed.prose) == (0, True)
    write(".", {"sol.c": WRONG_ON_FIVE_VALUES})
    assert stress(option, "j.py", "--shrink-seconds", 0.1).status == 1
    assert (Path("1.in").exists(), list(Path().glob("1.[oa]*"))) == (True, [])


@short_and_long(seconds=(0.01, 0.5))
def test_a_generator_that_ignores_its_seed_does_not_pass(seconds):
    generator = "testdata/p/generators/gen.py"
    workspace("reference: sol.c")
    write(".", {"sol.c": summing(), generator: "print(1, 2)"})
    for outcome in (
        judge("stress", "p", "sol.c", "--seconds", seconds),
        stress("--brute", "sol.c", "--seconds", seconds, gen=generator),
    ):
        assert (outcome.status, "only one distinct input" in outcome.err) == (3, True)


def test_a_search_gives_up_after_200_identical_inputs():
    write(".", {"sol.c": summing(), "gen.sh": "#!/bin/sh\necho 1 2"})
    outcome = stress("--brute", "sol.c", "--seconds", 3600, gen="gen.sh")
    assert outcome.status == 3
    assert re.search(r"only one distinct input in 2\d\d calls", outcome.prose)


def test_without_a_validator_only_generated_inputs_are_shown():
    chain = r"""
    #include <stdio.h>
    int main(int argc, char** argv) {
        int n;
        sscanf(argv[1], "n=%d", &n);
        printf("%d\n", n);
        for (int i = 1; i < n; i++) printf("%d %d\n", i, i + 1);
    }
    """
    workspace("reference: brute.c", ONE_CASE + "stress: [chain n=2..40]")
    write(".", PROGRAMS | {"testdata/p/generators/chain.c": chain})
    assert judge("stress", "p", "sol.c", "--out", "found").status == 1
    assert Path("found").read_text() == "3\n1 2\n2 3\n"


@short_and_long(most=(3000, 100_000))
def test_a_python_generator_is_steered_and_its_choices_are_simplified(most):
    generator = f"""
    import random, sys
    random.seed(sys.argv[1])
    n = random.randint(1, {most})
    print(*[random.randint(-10**6, 10**6) for _ in range(n)])
    """
    wrong_on_equal_neighbours = r"""
    #include <stdio.h>
    int main(void) {
        int value, last = 0, sum = 0;
        for (; scanf("%d", &value) == 1; last = value) sum += value != last || value < 3 ? value : 0;
        printf("%d\n", sum);
    }
    """
    write(".", PROGRAMS | {"sol.c": wrong_on_equal_neighbours, "gen.py": generator})
    outcome = stress("--brute", "brute.c", "--seconds", 200, gen="gen.py")
    assert (outcome.status, Path("1.in").read_text()) == (1, "3 3\n")


def test_a_validator_lets_it_shrink_past_the_generator():
    write(".", PROGRAMS | {"v.c": VALIDATOR})
    assert stress("--brute", "brute.c", "--validator", "v.c").status == 1
    assert Path("1.in").read_text() == "1 1 1 1 1\n"


def test_a_smaller_input_that_only_starts_like_utf_16_is_skipped():
    programs = {
        "sol.c": summing("-1"),
        "brute.c": summing(),
        "gen.py": r"print('abcd\n1\0ab')",
        "v.c": "int main(void) { return 0; }",
    }
    write(".", programs)
    outcome = stress("--brute", "brute.c", "--validator", "v.c", gen="gen.py")
    assert (outcome.status, "Shrunk from 2 lines" in outcome.prose) == (1, True)


@pytest.mark.parametrize(
    ("flags", "missing"),
    [(["--gen", "sol.c"], "--brute"), (["--brute", "sol.c"], "--gen")],
)
def test_what_is_missing_is_named(flags, missing):
    write(".", {"sol.c": summing()})
    outcome = judge("stress", "sol.c", *flags)
    assert (outcome.status, missing in outcome.err) == (2, True)


# A warm fork still has the modules of its launcher.
IS_WARM = "'harness' in __import__('sys').modules"


def logging_solution(printed):
    """A Python solution that notes whether each run is a warm fork."""
    log = str(Path("log").absolute())
    return f"""
    values = list(map(int, input().split()))
    warm = {IS_WARM}
    print("w" if warm else "c", end="", file=open({log!r}, "a"))
    print({printed})
    exit()
    """


@pytest.mark.parametrize(
    ("printed", "runs", "found"),
    [
        pytest.param("sum(values) + (values == [4])", "cwwwc", 4, id="always"),
        pytest.param("sum(values) + (warm or values == [4])", "cwccc", 4, id="warm"),
        pytest.param(
            "sum(values) + (values[0] > 1 and not warm)", "cwwwwwwwc", 9, id="cold"
        ),
    ],
)
def test_only_a_cold_run_of_a_python_solution_finds_a_failure(printed, runs, found):
    counter = f"""
    import os
    print(file=open({str(Path("calls").absolute())!r}, "a"))
    print(os.path.getsize({str(Path("calls").absolute())!r}))
    """
    programs = {"sol.py": logging_solution(printed), "gen.py": counter}
    write(".", programs | {"brute.c": summing()})
    words = ["--gen", "gen.py", "--brute", "brute.c", "--shrink-seconds", 0.001]
    outcome = judge("stress", "sol.py", *words, "--no-sandbox", "--jobs", 1)
    assert (outcome.status, Path("log").read_text()[: len(runs)]) == (1, runs)
    assert Path("1.in").read_text() == f"{found}\n"


def test_a_generator_and_a_reference_behave_the_same_in_launchers_of_their_own():
    calls = str(Path("calls").absolute())
    generator = f"""
    print(*set("abcdefghij"), sep="", file=open({calls!r}, "a"))
    print(len(open({calls!r}).readlines()))
    """
    copies = 'int n; fscanf(fopen("a.in", "r"), "%d", &n); fprintf(fopen("a.out", "w"), "%d", '
    programs = {
        "gen.py": generator,
        "brute.c": f"#include <stdio.h>\nint main(void) {{ {copies} n); }}",
        "sol.c": f"#include <stdio.h>\nint main(void) {{ {copies} n % 15); }}",
    }
    write(".", programs)
    options = ["--brute", "brute.c", "--files", "a.in", "a.out", "--no-sandbox"]
    options += ["--jobs", 1, "--shrink-seconds", 0.001]
    assert stress(*options, gen="gen.py").status == 1
    assert (Path("1.in").read_text(), Path("1.out").read_text()) == ("15\n", "15\n")
    assert len(set(Path(calls).read_text().split())) == 1
