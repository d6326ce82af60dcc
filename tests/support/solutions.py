"""Judges many solutions in one command, which costs far less than one for each."""

import shutil
from operator import itemgetter
from typing import NamedTuple

from tests.support import ONE_CASE, judge, program, write


class Expected(NamedTuple):
    """A solution, its verdict, and words that its message must hold."""

    source: str
    verdict: str
    words: str = ""
    name: str = ""  # needed only for a language other than Python and the shell


def file_name(stem, source):
    """Name a source, which is in Python unless it is a shell script."""
    if source.startswith("#!/bin/sh"):
        return f"{stem}.sh"
    return f"{stem}.py"


def check_all(sources, *options, problem="p", **more):
    """Judge the sources, which are given by file name, in one `judge check`."""
    paths = [program(text, name) for name, text in sources.items()]
    return judge("check", problem, *paths, *options, **more)


def assert_verdicts(rows, *options, **more):
    """Judge rows of `Expected` together. Return the outcome, and each row's result."""
    named = {}
    for number, row in enumerate(rows):
        expected = Expected(*row)
        named[expected.name or file_name(f"s{number}", expected.source)] = expected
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


class SmallProblem(NamedTuple):
    """A problem for `run_problems`. In its settings, @ stands for its files' folder."""

    settings: str
    files: dict[str, str]
    solutions: list[str]  # in Python or the shell
    tests: str = ONE_CASE


def write_problems(problems):
    """Write a workspace whose problems are named p0, p1 and so on."""
    config = "problems:\n"
    for number, problem in enumerate(problems):
        name = f"p{number}"
        config += f"  {name}: {{{problem.settings.replace('@', f'jury/{name}')}}}\n"
        write(f"jury/{name}", problem.files)
        write(f"testdata/{name}", {"tests.yaml": problem.tests})
        for position, source in enumerate(problem.solutions):
            stem = f"contestant/{name}/accepted/s{position}"
            program(source, file_name(stem, source))
    write(".", {"config.yaml": config})


def run_problems(problems):
    """Judge the problems in one `judge run`. Return the results of each, in order."""
    write_problems(problems)
    outcome = judge("run")
    assert outcome.report, outcome.err
    results = [[] for _ in problems]
    for result in sorted(outcome.report["results"], key=itemgetter("solution")):
        results[int(result["problem"].removeprefix("p"))].append(result)
    assert list(map(len, results)) == [len(problem.solutions) for problem in problems]
    return results
