"""Which cases `add` and `stress --save` keep, and how generator calls are passed."""

from itertools import islice
from pathlib import Path

import pytest
import yaml

from harness.model.limits import MAX_CASES
from harness.model.test_set import GeneratedData
from harness.search.generator_calls import CallTemplate, draw_calls
from tests.support import (
    ADDER,
    TRACED,
    check,
    judge,
    program,
    snapshot,
    workspace,
    write,
)

TESTS = Path("testdata/p/tests.yaml")
FAILS_ON_NINE = "a, b = map(int, input().split())\nprint(0 if a == 9 else a + b)"
# `stress` runs its find a dozen times, and a shell starts much sooner than Python.
SHELL_FAILS_ON_NINE = "#!/bin/sh\nread a b; echo $((a == 9 ? 0 : a + b))"
SHELL_ADDER = "#!/bin/sh\nread a b; echo $((a + b))"
CRASHES_ON_NINE = "import sys\nassert open(sys.argv[1]).read()[0] != '9'\nsys.exit(42)"
# Like a testlib generator, it dies of a word that it does not expect.
STRICT = "import sys\n_, flag, n = sys.argv\nprint(n, 1)"
ECHO = "import sys\nprint(sys.argv[1:])"


def problem(*cases, settings="", stress=(), **files):
    listed = [
        {"name": f"c{n}", **case} for n, case in enumerate(cases or [{"input": "1 2"}])
    ]
    tests = {"stress": list(stress), "groups": [{"name": "g", "cases": listed}]}
    files = {
        "contestant__p__accepted__a_py": ADDER,
        "testdata__p__generators__gen_py": STRICT,
    } | files
    workspace(settings, yaml.safe_dump(tests), **files)


def last_case():
    return yaml.safe_load(TESTS.read_text())["groups"][-1]["cases"][-1]


def refused(*words, **more):
    before = snapshot(".")
    outcome = judge(*words, **more)
    assert snapshot(".") == before
    return outcome


@pytest.mark.parametrize(
    ("setting", "status", "said"),
    [
        ({"contestant__p__accepted__b_py": FAILS_ON_NINE}, 1, "accepted/b.py: WA"),
        ({"contestant__p__accepted__b_py": "("}, 1, "accepted/b.py: CE"),
        ({"contestant__p__accepted__a_py": "1 / 0"}, 3, "ZeroDivisionError"),
        ({"settings": "checker: c.py", "c_py": CRASHES_ON_NINE}, 3, "AssertionError"),
        (
            {"settings": "interactor: c.py", "c_py": CRASHES_ON_NINE},
            3,
            "AssertionError",
        ),
        ({"settings": "checker: c.py", "c_py": "("}, 3, "SyntaxError"),
    ],
)
def test_a_case_that_the_jury_or_an_accepted_solution_fails_needs_force(
    setting, status, said
):
    problem(**setting)
    outcome = refused("add", "p", "--name", "new", stdin=b"9 1\r\n")
    assert outcome.status == status
    assert [
        words for words in (said, "not added", "--force") if words not in outcome.prose
    ] == []
    assert judge("add", "p", "--name", "new", "--force", stdin=b"9 1\r\n").status == 0
    assert last_case() == {"name": "new", "input": "9 1\n"}


GENERATED_TWIN = {"generate": "gen -n 7", "word_for_word": True}
OTHER_CALL = ["--generate", "gen -m 7", "--word-for-word"]


@pytest.mark.parametrize(
    ("twin", "words"),
    [
        ({"input": "7 1"}, []),
        ({"input": "7 1"}, ["--force"]),
        ({"input": "7 1"}, OTHER_CALL),
        ({"file": "old.in"}, []),
        ({"file": "old.in"}, ["--force"]),
        ({"file": "old.in"}, OTHER_CALL),
        (GENERATED_TWIN, []),
        (GENERATED_TWIN, ["--force"]),
        (GENERATED_TWIN, OTHER_CALL),
    ],
)
def test_a_duplicate_is_refused(twin, words):
    problem({"input": "1 2"}, twin, **{"testdata__p__old.in": b"7 1\r\n\r\n"})
    outcome = refused("add", "p", "--name", "new", *words, stdin=b"7 1  ")
    assert outcome.status == 2
    assert "the same as that of case 'c1'" in outcome.err


def test_a_broken_case_does_not_keep_others_out():
    problem(
        {"generate": "gen too many words"},
        {"generate": "gen -n 7", "word_for_word": True},
    )
    assert refused("add", "p", "--name", "new", stdin=b"7 1").status == 2
    outcome = judge("add", "p", "--name", "new", stdin=b"7 11")
    assert (outcome.status, "only 1 of the 2 generated cases" in outcome.err) == (
        0,
        True,
    )


def test_a_large_test_set_is_not_run_to_learn_that_its_last_case_catches_the_same():
    problem(
        {"generate": "gen 1", "seeds": 26},
        {"input": "9 1"},
        contestant__p__wrong_answer__w_py=FAILS_ON_NINE,
        **{"testdata/p/generators/gen.sh": '#!/bin/sh\necho "$1 ${2#seed=}"'},
    )
    Path("testdata/p/generators/gen.py").unlink()
    outcome = judge("add", "p", "--name", "new", stdin=b"9 2", env=TRACED)
    assert "It catches nothing new." in outcome.out
    assert outcome.err.count(", for the solution,") < 10


def test_no_case_is_added_past_the_limit():
    problem({"generate": "gen 1", "seeds": MAX_CASES})
    outcome = refused("add", "p", "--name", "new", "--force", stdin=b"7 1")
    assert (outcome.status, "100,000 cases" in outcome.err) == (2, True)


def test_no_case_is_added_that_would_keep_the_problem_from_loading():
    workspace(
        tests="groups: [{name: g, checker_args: bogus}]",
        contestant__p__accepted__a_py=ADDER,
    )
    outcome = refused("add", "p", "--name", "new", "--force", stdin=b"7 1")
    assert (outcome.status, "unknown comparison flag 'bogus'" in outcome.err) == (
        2,
        True,
    )


HUNT = [{"generate": "gen -n 1..9", "word_for_word": True}]


def test_stress_saves_what_an_accepted_solution_fails_only_with_force():
    problem(stress=HUNT, **{"contestant/p/accepted/b.sh": SHELL_FAILS_ON_NINE})
    words = [
        "stress",
        "p",
        "contestant/p/accepted/b.sh",
        "--seed",
        1,
        "--save",
        "new",
        "--out",
        "out/found.in",
    ]
    outcome = refused(*words)
    assert (outcome.status, "not added" in outcome.out, Path("out").exists()) == (
        1,
        True,
        False,
    )
    assert judge(*words, "--force").status == 1
    assert last_case()["input"] == Path("out/found.in").read_text()


def test_stress_saves_what_the_jury_fails_on_only_with_force():
    problem(stress=HUNT, settings="checker: c.py", c_py=CRASHES_ON_NINE)
    words = ["stress", "p", program(ADDER), "--seed", 1, "--save", "new"]
    assert refused(*words).status == 3
    assert (judge(*words, "--force").status, last_case()["input"]) == (3, "9 1\n")


def test_stress_does_not_save_a_case_twice():
    problem(stress=HUNT)
    words = [
        "stress",
        "p",
        program(SHELL_FAILS_ON_NINE, "wrong.sh"),
        "--seed",
        1,
        "--save",
    ]
    assert judge(*words, "first").status == 1
    assert "the same as that of case 'first'" in refused(*words, "second").err


@pytest.mark.parametrize(
    ("case", "options", "words"),
    [
        ({"generate": "gen -n 5"}, [], ["-n", "5", "seed=1"]),
        (
            {"generate": "gen -n 5", "word_for_word": False},
            ["--seed", 2],
            ["-n", "5", "seed=2000001"],
        ),
        ({"generate": "gen -n 5", "word_for_word": True}, [], ["-n", "5"]),
        (
            {"generate": "gen 'a b' '' {seed}", "word_for_word": True},
            ["--seed", 2],
            ["a b", "", "{seed}"],
        ),
    ],
)
def test_what_a_generator_is_given(case, options, words):
    problem(case | {"answer": str(words)}, testdata__p__generators__gen_py=ECHO)
    assert check("print(input())", *options).verdict == "AC"


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ({"generate": "gen 1", "seeds": 2}, "gets no seed"),
        ({"input": "1 2"}, "only a case with 'generate'"),
        ({"generate": "gen -n 5 > $"}, "leave out '> $'"),
        ({"generate": "gen -n 5 >12"}, "leave out '>12'"),
    ],
)
def test_mistakes_with_word_for_word(case, said):
    problem(case | {"word_for_word": True})
    outcome = judge("list", "p")
    assert (outcome.status, said in outcome.err) == (2, True)


@pytest.mark.parametrize("flow", [False, True])
def test_add_keeps_a_call_word_for_word(flow):
    problem()
    TESTS.write_text(
        yaml.safe_dump(yaml.safe_load(TESTS.read_text()), default_flow_style=flow)
    )
    words = ["add", "p", "--name", "new", "--generate", "gen '' 5"]
    assert "give --word-for-word" in refused(*words).err
    assert judge(*words, "--word-for-word").status == 0
    assert last_case() == {"name": "new", "generate": "gen '' 5", "word_for_word": True}
    assert judge("verify").status == 0


def test_stress_scales_down_a_call_and_keeps_it_word_for_word():
    problem({"generate": "gen -n 20", "word_for_word": True})
    write(".", {"right.sh": SHELL_ADDER, "wrong.sh": SHELL_FAILS_ON_NINE})
    assert "gave WA: gen -n 9\n" in judge("stress", "p", "wrong.sh", "--seed", 1).out
    assert (
        "passed 20 inputs"
        in judge("stress", "p", "right.sh", "--seed", 1, "--seconds", 120).out
    )


def drawn(*args):
    return (
        call.args
        for call in draw_calls(
            [CallTemplate(GeneratedData("gen", args, word_for_word=True), False)],
            seed=1,
        )
    )


def test_a_word_for_word_call_is_drawn_once_unless_it_asks_for_a_seed():
    assert sorted(drawn("-n=1..2", "-sorted|")) == [
        ("-n=1",),
        ("-n=1", "-sorted"),
        ("-n=2",),
        ("-n=2", "-sorted"),
    ]
    assert len({int(seed) for _, seed in islice(drawn("5", "{seed}"), 50)}) == 50
