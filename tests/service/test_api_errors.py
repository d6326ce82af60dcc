"""The Python API raises UsageError where the command exits with 2, and JudgeError where it exits with 3."""

from pathlib import Path

import pytest

import harness
from tests.support import ADDER, judge, workspace, write

ERRORS = {2: harness.UsageError, 3: harness.JudgeError}


@pytest.fixture(autouse=True)
def files(isolated):
    workspace()
    write(
        ".",
        {
            "a.py": ADDER,
            "samples/1.in": "1 2\n",
            "samples/1.out": "3\n",
            "inputs/1.in": "1 2\n",
        },
    )
    write(
        "broken",
        {
            "config.yaml": "problems:\n  p: {checker: c.py}\n",
            "c.py": "raise SystemExit(7)",
        },
    )
    write(
        "broken", {"testdata/p/tests.yaml": Path("testdata/p/tests.yaml").read_text()}
    )
    write("deep", {"d/" * 120 + "main.py": ADDER})


@pytest.mark.parametrize(
    ("problem", "solution", "options", "status"),
    [
        ("p", "deep", {}, 2),
        ("p", "nowhere.py", {}, 2),
        ("a.py", "a.py", {}, 2),
        ("contestant/none", "a.py", {}, 2),
        ("p", "a.py", {"config": "a.py/config.yaml"}, 2),
        ("p", "a.py", {"jobs": 257}, 2),
        ("p", "a.py", {"jobs": 1.5}, 2),
        ("p", "a.py", {"time_limit": 86401}, 2),
        ("p", "a.py", {"time_limit": "soon"}, 2),
        ("p", "a.py", {"memory_limit": 0.5}, 2),
        ("p", "a.py", {"seed": "x"}, 2),
        ("p", "a.py", {"config": "broken/config.yaml"}, 3),
    ],
)
def test_check_fails_as_the_command_does(problem, solution, options, status):
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert judge("check", problem, solution, *words).status == status
    with pytest.raises(ERRORS[status]):
        harness.check(problem, solution, **options)


def test_check_takes_a_folder_of_samples_as_the_command_does():
    assert (
        harness.check("samples", "a.py").verdict
        == judge("check", "samples", "a.py").verdict
        == "AC"
    )
    unchecked = harness.check("inputs", "a.py")
    assert (unchecked.verdict, unchecked.score, unchecked.cases[0].verdict) == (
        "ran",
        None,
        "ran",
    )


@pytest.mark.parametrize(
    ("jobs", "out"),
    [("nowhere.jsonl", "out.jsonl"), ("a.py", "samples"), ("a.py", "samples/1.in")],
)
def test_batch_fails_as_the_command_does(jobs, out):
    assert judge("batch", jobs, "--out", out).status == 2
    with pytest.raises(harness.UsageError):
        list(harness.batch(jobs, out=out))
