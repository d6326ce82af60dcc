"""Helps to test the bundled problems, in the copy that the `bundle` fixture makes."""

import io
import runpy
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import yaml

from tests.support import ROOT, judge

COMPILERS = {".c": "gcc", ".cpp": "g++"}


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
