"""Loads problems in the test's own process, and judges many solutions in one command."""

import os
from contextlib import closing

import pytest

from harness.errors import UsageError
from harness.formats.packages import load_package
from harness.formats.workspace.config import open_workspace
from harness.formats.workspace.load import load_problem
from harness.store.store import Store
from tests.support import judge, program

# Ways in which people save a text file.
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blanks": lambda text: text.replace("\n", "  \n").encode() + b"\n\n",
    "unterminated": lambda text: text.rstrip().encode(),
}


def loaded(package="p"):
    """The package as a problem."""
    with closing(Store.open(os.environ["JUDGE_CACHE"])) as store:
        return load_package(str(package), store)


def refusal(package="p"):
    """The message with which the package is refused."""
    with pytest.raises(UsageError) as error:
        loaded(package)
    return str(error.value)


def workspace_refusal():
    """The message with which problem `p` of the current workspace is refused."""
    with (
        closing(Store.open(os.environ["JUDGE_CACHE"])) as store,
        pytest.raises(UsageError) as error,
    ):
        load_problem(open_workspace(None, store), "p", store)
    return str(error.value)


def refusal_by_command(problem="p"):
    """The one message with which `judge check` refuses a package or a workspace's problem."""
    outcome = judge("check", problem, "--", "true")
    assert (outcome.status, outcome.out) == (2, ""), outcome.prose
    assert outcome.err.startswith("judge: error: "), outcome.err
    return outcome.err.removeprefix("judge: error: ").rstrip()


def check_all(texts, *options, problem="p"):
    """The result of each Python solution."""
    names = [program(text, f"s{n}.py").name for n, text in enumerate(texts)]
    results = judge("check", problem, *names, *options).by_solution
    return [results[name] for name in names]


def fields(results, key):
    return [result[key] for result in results]
