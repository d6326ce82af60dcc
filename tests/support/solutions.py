"""Judges many solutions in one command, which costs far less than one for each."""

import shutil
from typing import NamedTuple

from tests.support import judge, program


class Expected(NamedTuple):
    """A solution, its verdict, and words that its message must hold."""

    source: str
    verdict: str
    words: str = ""
    name: str = ""  # needed only for a language other than Python


def check_all(sources, *options, problem="p", **more):
    """Judge the sources, which are given by file name, in one `judge check`."""
    paths = [program(text, name) for name, text in sources.items()]
    return judge("check", problem, *paths, *options, **more)


def assert_verdicts(rows, *options, **more):
    """Judge rows of `Expected` together. Return the outcome, and each row's result."""
    named = {}
    for number, row in enumerate(rows):
        expected = Expected(*row)
        named[expected.name or f"s{number}.py"] = expected
    assert len(named) == len(rows), "two solutions have the same name"

    sources = {name: expected.source for name, expected in named.items()}
    outcome = check_all(sources, *options, **more)
    results = [outcome.by_solution[name] for name in named]
    for expected, result in zip(named.values(), results, strict=True):
        assert result["verdict"] == expected.verdict, (expected, result["message"])
        assert expected.words in result["message"], expected
    return outcome, results


def if_installed(tool, *rows):
    """Return the rows, or none if their language's tool is missing."""
    return rows if shutil.which(tool) else ()
