"""`harness.check`, the Python API."""

import pytest

import harness
from tests.support import (
    ADDER,
    program,
    workspace,
)


def test_the_python_api():
    workspace()
    result = harness.check("p", program(ADDER))
    assert (result.verdict, result.score, result.cases[0].name) == ("AC", 100, "only")
    assert (
        harness.check("p", ["echo", "4"], cases="only").message
        == "line 1: expected '3', got '4'"
    )
    with pytest.raises(harness.UsageError, match="no such file"):
        harness.check("p", "nowhere.py")
    workspace("checker: c.py", c_py="1 / 0")
    with pytest.raises(harness.JudgeError, match="ZeroDivisionError"):
        harness.check("p", "solution.py")
