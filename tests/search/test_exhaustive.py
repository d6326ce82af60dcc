"""`judge stress --exhaustive`: what it claims, and what it refuses to claim."""

from pathlib import Path

import pytest

from tests.support import judge, program, workspace
from tests.support.exports import contestants, kept

GUESSING = """
from harness.kit import Jury
jury = Jury()
n = jury.input.integer(1, 10**9)
secret = jury.secret(range(n))
jury.send(n)
while jury.output.token() == "?":
    x = jury.output.integer(0, n)
    jury.send(secret.reveal(lambda s: int(s < x)))
guess = jury.output.integer(0, n)
secret.require(lambda s: s == guess, "wrong")
jury.accept()
"""
BISECTS = """
low, high = 0, int(input())
while high - low > 1:
    middle = (low + high) // 2
    print("?", middle, flush=True)
    low, high = (low, middle) if input() == "1" else (middle, high)
print("!", low)
"""
FINE = "#!/bin/sh\necho fine"
GAMES = """
groups:
  - name: main
    points: 100
    cases:
      - {name: five, input: 5}
      - {name: huge, input: 1000000000}
      - {name: long, input: 5000}
"""


def search(text, *options):
    # A shell starts much sooner than Python, and every run of this search is cold.
    name = "solution.sh" if text.startswith("#!/bin/sh") else "solution.py"
    return judge("stress", "p", program(text, name), "--exhaustive", *options)


def guessing_game(tests=GAMES, **files):
    workspace("interactor: jury.py", tests, jury_py=GUESSING, **files)


def generator(draw, **files):
    workspace(
        "checker: c.py, validator: v.py",
        "stress: [g n=2]\nexhaustive: [g n=2..3]\ngroups: [{name: main, cases: []}]",
        c_py="import sys; sys.exit(42 if input() != 'bad' else 43)",
        v_py="import sys; sys.exit(42 if input() != '0 1' else 43)",
        testdata__p__generators__g_py=f"import random, sys\nn = int(sys.argv[1][2:])\nprint(*{draw})",
        **files,
    )


def test_a_right_solution_passes_every_secret():
    guessing_game()
    outcome = search(BISECTS, "--case", "five")
    assert outcome.status == 0
    assert "passes all 5 secrets, with at most 3 queries." in outcome.prose
    assert "proof only if the solution is deterministic" in outcome.prose


def test_a_rare_secret_is_saved_and_fails_in_an_export_too():
    misses_zero = BISECTS.replace('"!", low', '"!", low or 1')
    guessing_game(
        GAMES.partition("      - {name: huge")[0],
        **contestants(accepted__right=BISECTS),
    )
    assert judge("check", "p", program(misses_zero)).verdict == "AC"
    outcome = search(misses_zero, "--case", "five", "--save", "zero")
    assert (outcome.status, "the secret 0 fits" in outcome.prose) == (1, True)
    assert "#secret: 0" in Path("testdata/p/tests.yaml").read_text()
    program(misses_zero, "contestant/p/wrong_answer/misses.py")
    assert kept("p", ["legacy"]) == {"right": ("AC", 100), "misses": ("WA", 0)}


@pytest.mark.parametrize(
    ("text", "options", "status", "said"),
    [
        (BISECTS, ["--case", "long", "--seconds", 0.01], 1, "Time ran out after"),
        (BISECTS, ["--case", "huge"], 2, "too many candidates"),
        (
            # It is right, but opens with a random question.
            "import random\nn = input()\nprint('?', random.randint(1, 4999), flush=True)\ninput()"
            + BISECTS.replace("int(input())", "int(n)"),
            ["--case", "long"],
            1,
            "is not deterministic",
        ),
    ],
    ids=["time", "sample", "random"],
)
def test_nothing_is_claimed_without_a_proof(text, options, status, said):
    guessing_game()
    outcome = search(text, *options)
    assert (outcome.status, said in outcome.prose) == (status, True), outcome.prose
    assert "passes" not in outcome.prose


def test_each_distinct_valid_input_counts_once():
    generator("sorted(random.randint(0, 1) for _ in range(n))")
    outcome = search(FINE)
    assert (outcome.status, "passes all 6 inputs." in outcome.prose) == (0, True)
    assert "the validator refuses them: 2." in outcome.prose


def test_the_last_outcome_is_tried_and_varying_output_is_noticed():
    generator("random.sample(range(n), n)")
    picky = '#!/bin/sh\nread line\n[ "$line" = "2 1 0" ] && echo bad || echo fine'
    assert search(picky, "--out", "found").status == 1
    assert Path("found").read_text() == "2 1 0\n"
    outcome = search("import os; print(os.urandom(8).hex())", "--generate", "g n=1")
    assert (outcome.status, "is not deterministic" in outcome.prose) == (1, True)


@pytest.mark.parametrize(
    ("draw", "call", "said"),
    [
        ("[random.random()]", "g n=1", "a random float"),
        ("[sys.argv[2]]", "g n=1", "the same draws gave two different inputs"),
        ("[n]", "g n=0.1..0.9", "a range of floats"),
    ],
)
def test_choices_that_cannot_be_listed_are_refused(draw, call, said):
    generator(draw)
    outcome = search(FINE, "--generate", call)
    assert (outcome.status, said in outcome.prose) == (2, True), outcome.prose


def test_a_flaky_failure_is_saved_only_by_force():
    generator("[n, random.randint(5, 9)]")
    mark = str(Path("mark").absolute())
    once = f"#!/bin/sh\n[ -e {mark} ] && echo fine || echo bad\n: > {mark}"
    options = ["--no-sandbox", "--jobs", 1, "--save", "x"]
    tests = Path("testdata/p/tests.yaml")
    outcome = judge("stress", "p", program(once, "solution.sh"), *options)
    assert (outcome.status, "The case was not added" in outcome.prose) == (1, True)
    assert "name: x" not in tests.read_text()
    Path(mark).unlink()
    search(once, *options, "--force")
    assert "in some runs" in tests.read_text()
