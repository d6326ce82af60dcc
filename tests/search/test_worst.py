"""`judge stress --worst`, and what plain `stress` makes of groups and partial scores."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.search.programs import ECHO_ARGUMENTS, GENERATOR, VALIDATOR, summing
from tests.support import (
    JUDGE,
    PATIENCE_S,
    judge,
    needs,
    program,
    short_and_long,
    snapshot,
    wait_until,
    workspace,
    write,
)

pytestmark = needs("gcc")

GROUPS = """
groups:
  - name: few
    points: 30
    validator_args: 1 3
    cases:
      - {name: pair, input: 1 2}
  - name: many
    points: 70
    validator_args: 4 8
    cases:
      - {name: five, generate: values n=5}
"""
# A point in a hundred is lost for each value past the third.
SCORER = r"""
#include <stdio.h>
int main(int argc, char** argv) {
    char path[4096];
    int value, count = 0;
    FILE* input = fopen(argv[1], "r");
    while (fscanf(input, "%d", &value) == 1) count++;
    sprintf(path, "%s/score_multiplier.txt", argv[3]);
    fprintf(fopen(path, "w"), "%g", count > 3 ? 1 - (count - 3) / 100.0 : 1);
    return 42;
}
"""
# The metric that is the answer itself.
ANSWER = r"""
#include <stdio.h>
int main(int argc, char** argv) {
    int answer;
    fscanf(fopen(argv[2], "r"), "%d", &answer);
    printf("%d\n", answer);
}
"""
KIT_GENERATOR = r"""
from harness.kit import generate
generate(lambda rng, n=1: " ".join(str(rng.randint(1, 9)) for _ in range(n)) + "\n")
"""
# However short its time, a climb measures the largest case and one new input.
ONE_NEW_INPUT = 0.01
# The short form measures only a costly input, and the long one must find it.
searches = short_and_long(
    calls=("values n=8", "values n=1..8"), seconds=(ONE_NEW_INPUT, 3)
)


def right_below(goal):
    """It fails on what only edits can make, and that ends the climb, however slow the machine is."""
    return summing(f"sum < {goal} ? sum : 0")


def problem(settings="", calls="values n=1..8", files=None):
    workspace(
        f"validator: v.c, reference: ref.c, {settings}", f"stress: [{calls}]\n{GROUPS}"
    )
    programs = {
        "v.c": VALIDATOR,
        "ref.c": summing(),
        "sol.c": summing(),
        "testdata/p/generators/values.c": GENERATOR,
        "m.c": ANSWER,
    }
    write(".", programs | (files or {}))


def climb(what, *options, seconds=ONE_NEW_INPUT, solution="sol.c"):
    words = ["--worst", what, "--seed", 1, "--seconds", seconds]
    return judge("stress", "p", solution, *words, *options)


def found():
    return list(map(int, Path("found").read_text().split()))


def cases_of(name):
    groups = yaml.safe_load(Path("testdata/p/tests.yaml").read_text())["groups"]
    return next(group["cases"] for group in groups if group["name"] == name)


@short_and_long(goal=(80, 150), seed=(2, 1))
def test_edits_climb_past_the_generator_and_the_seed_repeats_it(goal, seed):
    problem(files={"sol.c": right_below(goal)})
    outcomes = [
        climb("m.c", "--out", name, "--jobs", jobs, "--seed", seed, seconds=200)
        for name, jobs in [("found", 1), ("b", 3)]
    ]
    assert [outcome.status for outcome in outcomes] == [1, 1]
    assert "WA, on an edited input" in outcomes[0].prose
    assert sum(found()) >= goal
    assert max(found()) <= 100
    assert Path("b").read_text() == Path("found").read_text()


@short_and_long(calls=("values n=3", "values n=1..8"), seconds=(0.1, 2))
def test_the_worst_is_saved_in_its_group_and_nothing_else_is_written(calls, seconds):
    problem(calls=calls)
    Path("testdata/p/generators/values.c").unlink()
    program(KIT_GENERATOR, "testdata/p/generators/values.py")
    before = snapshot(".")
    outcome = climb("m.c", "--group", "few", seconds=seconds)
    assert (outcome.status, snapshot(".")) == (0, before)
    assert "Worst of the 1 case: 3, on pair." in outcome.prose
    kept = Path(outcome.out.split()[-1]).read_text().split()
    assert len(kept) <= 3
    assert re.search(rf"new inputs?: {sum(map(int, kept))}, on", outcome.prose)
    assert climb("m.c", "--group", "few", "--save", "top", seconds=seconds).status == 0
    assert re.fullmatch(
        r"found by stress --worst, where m.c prints \d+", cases_of("few")[-1]["why"]
    )


def test_the_worst_is_saved_as_text_if_an_edit_made_it():
    workspace("validator: v.sh, reference: sol.c")
    programs = {
        "v.sh": "#!/bin/sh\nexit 42",
        "sol.c": summing(),
        "is_new.sh": "#!/bin/sh\ngrep -qx '1 2' \"$1\"\necho $?",
    }
    write(".", programs)
    outcome = climb("is_new.sh", "--save", "top")
    assert outcome.status == 0, outcome.prose
    saved = cases_of("main")[-1]
    assert saved["name"] == "top"
    assert saved["input"].split() != ["1", "2"]


def costly(cost):
    """A right solution that also runs a statement, on more than five values."""
    return f"""
    #include <stdio.h>
    #include <time.h>
    volatile char held[30 << 20];
    int main(void) {{
        int value, sum = 0, count = 0;
        for (; scanf("%d", &value) == 1; count++) sum += value;
        if (count > 5) {cost}
        printf("%d\\n", sum);
    }}
    """


COSTS = {
    "time": "while (clock() < CLOCKS_PER_SEC * 0.04);",
    "memory": "for (int i = 0; i < sizeof held; i += 4096) held[i] = 1;",
}


@pytest.mark.parametrize(("what", "least"), [("time", 0.035), ("memory", 29)])
@searches
def test_time_and_memory(what, least, calls, seconds):
    problem(calls=calls, files={"sol.c": costly(COSTS[what])})
    outcome = climb(what, "--out", "found", seconds=seconds)
    assert (outcome.status, len(found()) > 5) == (0, True)
    reading = float(re.search(r"new inputs?: ([\d.]+) .* in 5 runs", outcome.prose)[1])
    assert reading >= least


@pytest.mark.parametrize(
    ("what", "options"),
    [
        ("time", []),
        ("memory", []),
        ("score", ["--checker", "c.c", "--convention", "kattis"]),
    ],
)
def test_the_worst_of_several_inputs_is_picked(what, options):
    # With a range it gets no seed, so the climb ends when it has measured all three.
    generator = "#!/bin/sh\n[ $1 = 2 ] && echo 1 1 1 1 1 1 || echo $1 1"
    solution = costly(COSTS.get(what, ";"))
    write(".", {"sol.c": solution, "gen.sh": generator, "c.c": SCORER})
    words = ["--gen", "gen.sh 1..3", "--worst", what, "--seed", 1, "--out", "found"]
    judge("stress", "sol.c", *words, *options)
    assert found() == [1] * 6


@searches
def test_one_slow_run_is_noise(calls, seconds):
    is_first_run = f'fopen("{Path.cwd()}/mark", "wx")'
    slow_once = f"if ({is_first_run}) while (clock() < CLOCKS_PER_SEC * 0.1);"
    problem(calls=calls, files={"sol.c": costly(slow_once)})
    outcome = climb("time", "--no-sandbox", seconds=seconds)
    assert (outcome.status, Path("mark").exists()) == (0, True)
    assert max(map(float, re.findall(r"([\d.]+) s \(", outcome.prose))) < 0.08


@searches
def test_a_partial_score_is_a_failure_and_the_lowest_is_found(calls, seconds):
    problem("checker: c.c", calls=calls, files={"c.c": SCORER})
    outcome = judge("stress", "p", "sol.c", "--seed", 1, "--out", "found")
    assert (outcome.status, found()) == (1, [1, 1, 1, 1])
    assert "99% of the points" in outcome.prose
    outcome = climb("score", "--out", "found", seconds=seconds)
    assert (outcome.status, len(found()) > 5) == (1, True)
    assert re.search(f"new inputs?: {103 - len(found())}% of the points", outcome.prose)


@short_and_long(
    calls=("values n=5, values n=6, values n=2", "values n=1..8"), seconds=(0.1, 3)
)
def test_a_hunt_covers_every_group_or_the_one_named(calls, seconds):
    problem(calls=calls, files={"sol.c": summing("count == 2 ? 0 : sum")})
    assert judge("stress", "p", "sol.c", "--out", "found").status == 1
    assert found() == [1, 1]
    outcome = judge("stress", "p", "sol.c", "--group", "many", "--seconds", seconds)
    assert (outcome.status, "No failure found" in outcome.prose) == (0, True)


def test_queries_with_loose_files():
    asks = "import sys\nfor _ in range(int(open(sys.argv[1]).read())): input('more\\n')\nprint('stop')"
    replies = "while input() == 'more': print('?', flush=True)"
    write(".", {"sol.py": replies, "j.py": asks, "gen.c": ECHO_ARGUMENTS})
    words = ["--gen", "gen.c 1..6", "--interactor", "j.py", "--worst", "queries"]
    outcome = judge("stress", "sol.py", *words)
    assert (outcome.status, "6 lines sent, on gen.c 6" in outcome.prose) == (0, True)


def test_with_no_validator_and_no_reference_it_keeps_to_the_ranges_and_measures_the_output():
    write(".", {"sol.c": summing(), "m.c": ANSWER, "gen.c": ECHO_ARGUMENTS})
    words = ["--gen", "gen.c 1..4 7 2|5", "--worst", "m.c", "--out", "found"]
    assert judge("stress", "sol.c", *words).status == 0
    assert found() == [4, 7, 5]


@short_and_long(goal=(80, 150))
def test_a_package_without_generators_is_climbed_by_edits(goal):
    package = {
        "problem.yaml": "name: Sum\n",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
        "input_validators/v.c": VALIDATOR,
        "submissions/accepted/a.c": summing(),
    }
    write("p", package)
    write(".", {"sol.c": right_below(goal), "m.c": ANSWER})
    before = snapshot("p")
    assert climb("m.c", "--out", "found", seconds=200).status == 1
    assert (sum(found()) >= goal, snapshot("p")) == (True, before)


def test_an_interrupt_keeps_the_worst_so_far():
    log = Path.cwd() / "log"
    logging_metric = f"""
        import sys
        print(open(sys.argv[2]).read())
        print(file=open({str(log)!r}, "a"))
    """
    problem(files={"m.py": logging_metric})
    words = "stress p sol.c --worst m.py --seed 1 --seconds 600 --no-sandbox"
    words += " --group few --out found --save top"
    run = subprocess.Popen([JUDGE, *words.split()])
    wait_until(lambda: log.exists() and log.stat().st_size > 20)
    run.send_signal(signal.SIGINT)
    assert run.wait(PATIENCE_S) == 130
    assert (sum(found()) > 3, cases_of("few")[-1]["name"]) == (True, "top")


@pytest.mark.parametrize(
    ("what", "status", "message"),
    [
        ("tiem", 2, "give time, memory, queries, score or a program"),
        ("queries", 2, "is for interactive problems"),
        ("score", 2, "needs a checker or an interactor"),
        ("words.py", 3, "must print one number, and printed 'many"),
    ],
)
def test_what_cannot_be_measured_is_named(what, status, message):
    problem()
    program("print('many')", "words.py")
    outcome = climb(what)
    assert (outcome.status, message in outcome.prose) == (status, True)
