"""How `kit.generate` reads a call, and what `accept` makes of a score."""

import subprocess
import sys
from random import Random

import pytest

from tests.support import program, workspace
from tests.support.solutions import assert_verdicts, check_all

FLAG = "rng, *, tree=True"


def generated(parameters, call, result="dict(list(locals().items())[1:])"):
    source = f"from harness.kit import generate\ndef make({parameters}):\n    return str({result})\ngenerate(make)"
    return subprocess.run(
        [sys.executable, program(source), *call.split()], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("parameters", "call", "values"),
    [
        *(
            (FLAG, f"tree={word}", {"tree": False})
            for word in ("False", "false", "0", "no", "OFF", "")
        ),
        *(
            ("rng, tree=False", f"tree={word}", {"tree": True})
            for word in ("True", "1", "2", "yes", "on")
        ),
        ("rng, n=1, p=0.5, *, s='a'", "s=7 p=1 seed=3", {"n": 1, "p": 1.0, "s": "7"}),
        ("rng, n=1, m=2, /", "m=5", {"n": 1, "m": 5}),
        ("rng=None, n=1", "n=5", {"n": 5}),
        (
            "rng, n: int, s: str, *, tree: bool",
            "n=5 s=5 tree=0",
            {"n": 5, "s": "5", "tree": False},
        ),
        ("rng, p: 'float | None' = None, q=None", "p=2", {"p": 2.0, "q": None}),
        (
            "rng, n, p, s, tree=None",
            "n=5 p=0.5 s=x tree=False",
            {"n": 5, "p": 0.5, "s": "x", "tree": False},
        ),
        ("rng, **more", "n=5 seed=1", {"more": {"n": 5}}),
        ("rng, *, seed=0", "seed=4", {"seed": 0}),
        ("rng, seed", "seed=4", {"seed": 4}),
    ],
)
def test_an_argument_takes_its_parameters_type(parameters, call, values):
    run = generated(parameters, call)
    assert run.stdout == str(values), run.stderr


@pytest.mark.parametrize(
    ("parameters", "call", "said"),
    [
        (FLAG, "tree=flase", "tree needs true or false, not 'flase'"),
        (FLAG, "tree", "tree needs a value, as in tree=true"),
        ("rng, n=1", "n=x", "n needs a value like 1, not 'x'"),
        ("rng, n: int", "n=x", "n needs a value of type int, not 'x'"),
        ("rng, n", "seed=1", "the call lacks n="),
        ("rng, n=1, *, m=2", "rng=1", "unknown argument 'rng'; there are: n, m, seed"),
    ],
)
def test_a_bad_argument_is_named(parameters, call, said):
    run = generated(parameters, call)
    assert (run.returncode, run.stdout, run.stderr.strip()) == (1, "", said)


def test_the_seed_is_the_sorted_call():
    drawn = generated(
        "rng, n=1, *, tree=False", "tree=1 seed=2 n=3", "rng.random()"
    ).stdout
    assert drawn == str(Random("n=3 seed=2 tree=1").random())


# It accepts with the arguments that the solution prints.
ACCEPTS = "from harness.kit import Jury\njury = Jury()\neval(f'jury.accept({jury.output.token()})')"


def test_accept_gives_a_share_of_the_points():
    workspace("checker: c.py", c_py=ACCEPTS)
    scores = {"'fine'": 100, "'',1": 100, "score=0.85": 85, "score=0": 0}
    sources = {
        f"{score}_{len(call)}.py": f"print({call!r})" for call, score in scores.items()
    }
    results = check_all(sources).by_solution
    assert [results[name]["score"] for name in sources] == list(scores.values())


def test_a_bad_score_is_the_jurys_fault():
    workspace("checker: c.py", c_py=ACCEPTS)
    said = {"score=85": "from 0 to 1", "score=1e999*0": "not nan", "0.5": "(score=0.5)"}
    outcome, _ = assert_verdicts([(f"print({call!r})", "JE") for call in said])
    assert outcome.status == 3
    assert all(words in outcome.prose for words in said.values())
