"""Helps to test the bundled problems, in the copy that the `bundle` fixture makes."""

import io
import runpy
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from tests.support import ROOT, judge

COMPILERS = {".c": "gcc", ".cpp": "g++"}


@pytest.fixture
def bundled_cache(isolated, run_folder, monkeypatch):
    """The cache of test_problems.py, which makes every bundled case and build.

    Other files hold no dialogue in it, since a walk-through there replays the last one.
    """
    (run_folder / "bundled").mkdir(exist_ok=True)
    monkeypatch.setenv("JUDGE_CACHE", str(run_folder / "bundled/cache"))


def keep_only(problem, contestants, case_names):
    """Leaves these contestants, and one case in each group: a named one, or its first."""
    for path in Path(f"contestant/{problem}").glob("*/*"):
        if path.name not in contestants:
            path.unlink()
    path = Path(f"testdata/{problem}/tests.yaml")
    tests = yaml.load(path.read_text(), yaml.CSafeLoader)
    for group in tests["groups"]:
        named = [case for case in group["cases"] if case["name"] in case_names]
        group["cases"] = named or group["cases"][:1]
    path.write_text(yaml.safe_dump(tests))


def use_cases(problem, cases):
    """Replaces a problem's test set with inputs and answers that were found here."""
    listed = [
        {"name": f"c{n}", "input": given, "answer": answer}
        for n, (given, answer) in enumerate(cases)
    ]
    Path(f"testdata/{problem}/tests.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "g", "cases": listed}]})
    )


def assert_accepted_solutions_pass(problem):
    """Judges every accepted solution whose compiler is installed."""
    solutions = [
        path
        for path in Path(f"contestant/{problem}/accepted").iterdir()
        if path.suffix not in COMPILERS or shutil.which(COMPILERS[path.suffix])
    ]
    results = judge("check", problem, *solutions, "--time-limit", 10).report["results"]
    verdicts = [(result["verdict"], result["message"]) for result in results]
    assert verdicts == [("AC", "")] * len(solutions) != []


def generated(problem, generator, *arguments):
    """What a bundled generator prints. It runs in this process, which is quicker."""
    folder = ROOT / f"testdata/{problem}/generators"
    with (
        patch.object(sys, "argv", [generator, *arguments]),
        patch.object(sys, "path", [str(folder), *sys.path]),
        patch.object(sys, "dont_write_bytecode", True),
        redirect_stdout(io.StringIO()) as output,
    ):
        runpy.run_path(folder / f"{generator}.py")
    return output.getvalue()
