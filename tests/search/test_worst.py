"""`judge stress --worst`, and what plain `stress` makes of groups and partial scores."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    judge,
    program,
    snapshot,
    wait_until,
    workspace,
    write,
)

TESTS = """
stress: [values n=1..8]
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
VALIDATOR = """
import sys
values, (low, high) = list(map(int, input().split(" "))), map(int, sys.argv[1:] or (1, 8))
assert low <= len(values) <= high and all(1 <= value <= 100 for value in values) and not sys.stdin.read()
sys.exit(42)
"""
GENERATOR = """
from harness.kit import generate
generate(lambda rng, n=1: " ".join(str(rng.randint(1, 9)) for _ in range(n)) + "\\n")
"""
# A point in a hundred is lost for each value past the third.
SCORER = """
import sys
extra = max(0, len(open(sys.argv[1]).read().split()) - 3)
open(sys.argv[3] + "/score_multiplier.txt", "w").write(str(1 - extra / 100))
sys.exit(42)
"""
ANSWER = "import sys\nprint(min(150, int(open(sys.argv[2]).read())))"


def problem(settings="", **files):
    own = {
        "v_py": VALIDATOR,
        "sol_py": ADDER,
        "testdata__p__generators__values_py": GENERATOR,
        "m_py": ANSWER,
    }
    workspace(
        f"validator: v.py, reference: ref.py, {settings}",
        TESTS,
        ref_py=ADDER,
        **own | files,
    )


def climb(what, *options, seconds=2):
    return judge(
        "stress",
        "p",
        "sol.py",
        "--worst",
        what,
        "--seed",
        1,
        "--seconds",
        seconds,
        *options,
    )


def found():
    return list(map(int, Path("found").read_text().split()))


def cases_of(group):
    groups = yaml.safe_load(Path("testdata/p/tests.yaml").read_text())["groups"]
    return next(each["cases"] for each in groups if each["name"] == group)


# It fails on what only edits can make, and that ends the climb, however slow the machine is.
UP_TO_150 = "total = sum(map(int, input().split()))\nprint(total if total < 150 else 0)"


def test_edits_climb_past_the_generator_and_the_seed_repeats_it():
    problem(sol_py=UP_TO_150)
    outcomes = [
        climb("m.py", "--out", name, "--jobs", jobs, seconds=200)
        for name, jobs in [("found", 1), ("b", 3)]
    ]
    assert [outcome.status for outcome in outcomes] == [1, 1]
    assert "WA, on an edited input" in outcomes[0].prose
    assert sum(found()) >= 150
    assert max(found()) <= 100
    assert Path("b").read_text() == Path("found").read_text()


def test_the_worst_is_saved_in_its_group_and_nothing_else_is_written():
    problem()
    before = snapshot(".")
    outcome = climb("m.py", "--group", "few")
    assert (outcome.status, snapshot(".")) == (0, before)
    assert "Worst of the 1 case: 3, on pair." in outcome.prose
    kept = Path(outcome.out.split()[-1]).read_text().split()
    assert len(kept) <= 3
    assert f"new inputs: {min(150, sum(map(int, kept)))}, on" in outcome.prose
    assert climb("m.py", "--group", "few", "--save", "top").status == 0
    assert re.fullmatch(
        r"found by stress --worst, where m.py prints \d+", cases_of("few")[-1]["why"]
    )


@pytest.mark.parametrize(
    ("what", "cost"),
    [
        ("time", "while time.process_time() < 0.3: pass"),
        ("memory", "held = b'x' * 60_000_000"),
    ],
)
def test_time_and_memory(what, cost):
    problem(
        sol_py=f"import time\nvalues = input().split()\nif len(values) > 5:\n {cost}\nprint(sum(map(int, values)))"
    )
    outcome = climb(what, "--out", "found")
    assert (outcome.status, len(found()) > 5) == (0, True)
    reading = float(re.search(r"new inputs?: ([\d.]+) .* in 5 runs", outcome.prose)[1])
    assert reading >= {"time": 0.29, "memory": 57}[what]


def test_one_slow_run_is_noise():
    slow_once = f"""
        import os, time
        values = input().split()
        if len(values) > 5 and not os.path.exists(mark := {str(Path.cwd() / "mark")!r}):
            open(mark, "w")
            while time.process_time() < 0.5: pass
        print(sum(map(int, values)))
    """
    problem(sol_py=slow_once)
    outcome = climb("time", "--no-sandbox")
    assert (outcome.status, Path("mark").exists()) == (0, True)
    assert max(map(float, re.findall(r"([\d.]+) s \(", outcome.prose))) < 0.4


def test_a_partial_score_is_a_failure_and_the_lowest_is_found():
    problem("checker: c.py", c_py=SCORER)
    outcome = judge("stress", "p", "sol.py", "--seed", 1, "--out", "found")
    assert (outcome.status, found(), "99% of the points" in outcome.prose) == (
        1,
        [1, 1, 1, 1],
        True,
    )
    outcome = climb("score", "--out", "found", seconds=3)
    assert (outcome.status, len(found()) > 5) == (1, True)
    assert f"new inputs: {103 - len(found())}% of the points" in outcome.prose


def test_a_hunt_covers_every_group_or_the_one_named():
    problem(
        sol_py="values = input().split()\nprint(0 if len(values) == 2 else sum(map(int, values)))"
    )
    assert judge("stress", "p", "sol.py", "--out", "found").status == 1
    assert found() == [1, 1]
    outcome = judge(
        "stress", "p", "sol.py", "--group", "many", "--seed", 1, "--seconds", 3
    )
    assert (outcome.status, "No failure found" in outcome.prose) == (0, True)


def test_queries_with_loose_files():
    asks = "import sys\nfor _ in range(int(open(sys.argv[1]).read())): input('more\\n')\nprint('stop')"
    replies = "while input() == 'more': print('?', flush=True)"
    write(
        ".",
        {"sol.py": replies, "j.py": asks, "gen.py": "import sys\nprint(sys.argv[1])"},
    )
    outcome = judge(
        "stress",
        "sol.py",
        "--gen",
        "gen.py 1..6",
        "--interactor",
        "j.py",
        "--worst",
        "queries",
    )
    assert (outcome.status, "6 lines sent, on gen.py 6" in outcome.prose) == (0, True)


def test_with_no_validator_and_no_reference_it_keeps_to_the_ranges_and_measures_the_output():
    write(
        ".",
        {"sol.py": ADDER, "m.py": ANSWER, "gen.py": "import sys\nprint(*sys.argv[1:])"},
    )
    assert (
        judge(
            "stress",
            "sol.py",
            "--gen",
            "gen.py 1..4 7 2|5",
            "--worst",
            "m.py",
            "--out",
            "found",
        ).status
        == 0
    )
    assert found() == [4, 7, 5]


def test_a_package_without_generators_is_climbed_by_edits():
    files = {
        "problem.yaml": "name: Sum\n",
        "data/secret/1.in": "1 2\n",
        "data/secret/1.ans": "3\n",
    }
    write(
        "p",
        files
        | {"input_validators/v.py": VALIDATOR, "submissions/accepted/a.py": ADDER},
    )
    write(".", {"sol.py": UP_TO_150, "m.py": ANSWER})
    before = snapshot("p")
    assert climb("m.py", "--out", "found", seconds=200).status == 1
    assert (sum(found()) >= 150, snapshot("p")) == (True, before)


def test_an_interrupt_keeps_the_worst_so_far():
    log = Path.cwd() / "log"
    problem(m_py=f"{ANSWER}\nprint(file=open({str(log)!r}, 'a'))")
    words = [
        "stress",
        "p",
        "sol.py",
        "--worst",
        "m.py",
        "--seed",
        "1",
        "--seconds",
        "600",
        "--no-sandbox",
    ]
    run = subprocess.Popen(
        [JUDGE, *words, "--group", "few", "--out", "found", "--save", "top"]
    )
    wait_until(lambda: log.exists() and log.stat().st_size > 20)
    run.send_signal(signal.SIGINT)
    assert run.wait(PATIENCE_S) == 130
    assert (sum(found()) > 3, cases_of("few")[-1]["name"]) == (True, "top")


@pytest.mark.parametrize(
    ("what", "status", "said"),
    [
        ("tiem", 2, "give time, memory, queries, score or a program"),
        ("queries", 2, "is for interactive problems"),
        ("score", 2, "needs a checker or an interactor"),
        ("words.py", 3, "must print one number, and printed 'many"),
    ],
)
def test_what_cannot_be_measured_is_named(what, status, said):
    problem()
    program("print('many')", "words.py")
    outcome = climb(what)
    assert (outcome.status, said in outcome.prose) == (status, True)
