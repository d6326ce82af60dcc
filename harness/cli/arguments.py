"""The arguments that commands take, as data, and the readers of their values."""

import argparse
import re
import shlex
from collections.abc import Callable
from typing import Any

from harness.model.limits import MAX_CASES
from harness.model.task_types import CONVENTION_NAMES


def _positive(kind: type[int] | type[float], most: int) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if 0 < (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise argparse.ArgumentTypeError(
            f"expected a {whole}number above 0 and up to {most}, not '{text}'"
        )

    return convert


def _encoding(text: str) -> str:
    try:
        if b"a/b".decode(text) == "a/b":
            return text
    except (LookupError, ValueError):
        pass
    raise argparse.ArgumentTypeError(
        f"expected a code page such as cp866, cp932 or gbk, not '{text}'"
    )


def _tolerance(text: str) -> str:
    return text if text == "0" else str(_positive(float, 10**9)(text))


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{str(error).lower()} in {text}") from None


def _pattern(text: str) -> str:
    try:
        matches_nothing_printed = re.search(text, "")
    except re.error as error:
        raise argparse.ArgumentTypeError(
            f"'{text}' is no regular expression: {error}"
        ) from None
    if matches_nothing_printed:
        raise argparse.ArgumentTypeError(
            f"'{text}' matches even when the tool prints nothing"
        )
    return text


def _option(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": text, **more}


def _repeatable(metavar: str, text: str) -> dict[str, Any]:
    return _option(metavar, f"{text}; may be repeated", action="append", default=[])


def _switch(text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": text}


_PROBLEM = "a name, a unique prefix of one, or the path of a Kattis, Polygon, TPS or CMS package"
_SOLUTION = "a source file or an executable; or give a command after --"
_SECONDS = _positive(float, 86400)

# What follows a space in a key tells apart arguments of the same name.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "problem": _option("PROBLEM", _PROBLEM),
    "problem optional": _option("PROBLEM", _PROBLEM, nargs="?"),
    "problems": _option("PROBLEM", f"{_PROBLEM} (default: all)", nargs="*", default=[]),
    "solutions": _option("SOLUTION", _SOLUTION, nargs="*", default=[]),
    "folder": _option("DIR", "a folder that is new or empty"),
    "name": _option("NAME", "letters, digits and underscores"),
    "transcript": _option("FILE", "a dialogue in .interaction notation", nargs="?"),
    "shell": {"choices": ("bash", "zsh", "fish")},
    "--config": _option(
        "FILE",
        "the workspace's config.yaml (default: the nearest one upward, else the bundled one)",
    ),
    "--jobs": _option(
        "N",
        "cases to run at once (default: one for each core)",
        type=_positive(int, 256),
    ),
    "--group": _repeatable("NAME", "only this group"),
    "--case": _repeatable("GLOB", "only cases of this name"),
    "--solution": _repeatable("GLOB", "only contestants of this name"),
    "--seed": _option("N", "draw other generated cases and other requests", type=int),
    "--fail-fast": _switch("leave each solution at its first failure"),
    "--time-limit": _option("SECONDS", "CPU time for a case", type=_SECONDS),
    "--memory-limit": _option("MB", "memory for a case", type=_positive(int, 1 << 20)),
    "--no-sandbox": _switch("do not confine solutions, builds or jury programs"),
    "--pass-env": _repeatable(
        "NAME", "give jury programs this environment variable; NAME=VALUE sets it"
    ),
    "--allow-read": _repeatable(
        "PATH", "let solutions, builds and jury programs read this file or folder"
    ),
    "--pty": _switch(
        "give an interactive solution a terminal to write to; contest judges use pipes"
    ),
    "--json": _option("FILE", "write a JSON report; - for standard output"),
    "--junit": _option("FILE", "write a JUnit XML report"),
    "--html": _option("FILE", "write a self-contained HTML report"),
    "--transcripts": _option("DIR", "save every dialogue in this folder"),
    "--verbose": _switch("list every case, and explain expected failures too"),
    "--interactive": _switch("with an interactor instead of fixed answers"),
    "--name": _option("NAME", "the new case's name", required=True),
    "--input": _option("FILE", "the case's input; - or nothing for standard input"),
    "--generate": _option("CALL", "a generator and its arguments, in quotes"),
    "--word-for-word": _switch(
        "add no seed=N to the generator call, as testlib generators need"
    ),
    "--force": _switch(
        "add the case even if an accepted solution or the jury fails on it"
    ),
    "--force export": _switch(
        "write the package even if a solution misses its expectation or the answers are in doubt"
    ),
    "--why": _option("TEXT", "why the case exists"),
    "--group into": _option(
        "NAME",
        "the group that takes the case (default: one whose constraints it meets)",
        dest="into",
    ),
    "--seconds": _option(
        "N", "how long to hunt (default: 30)", type=_SECONDS, default=30
    ),
    "--shrink-seconds": _option(
        "N", "how long to shrink at most (default: 60)", type=_SECONDS, default=60
    ),
    "--seed hunt": _option("N", "repeat an earlier hunt", type=int, dest="hunt_seed"),
    "--out": _option("FILE", "write the shrunk input here"),
    "--save": _option("NAME", "add the shrunk input to tests.yaml under this name"),
    "--debug": _switch(
        "build with sanitizers and the checked standard library, and relax the limits"
    ),
    "--flags": _repeatable(
        "FLAGS", "more flags for the solution's compiler, such as '-DLOCAL'"
    )
    | {"type": _words},
    "--language": _option(
        "NAME", "the solution's language, where its extension does not tell"
    ),
    "--show": _switch(
        "show what every case printed, on both streams, even if it passed"
    ),
    "--tests": _option(
        "DIR|ZIP", "the samples (default: those beside the solution, or here)"
    ),
    "--checker": _option(
        "PROGRAM",
        "judges an output: called with INPUT OUTPUT ANSWER, it exits with 0 to accept",
    ),
    "--tolerance": _option(
        "X",
        "let numbers differ by this much, absolutely or relatively",
        type=_tolerance,
    ),
    "--files": _option(
        "FILE", "the files that it reads and writes; - for a standard stream", nargs=2
    ),
    "--brute": _option(
        "PROGRAM", "a right solution, which gives the answers that are missing"
    ),
    "--gen": _option(
        "PROGRAM",
        "prints an input; it gets a seed as its first argument, or as {seed}; 1..50 is a range",
    ),
    "--validator": _option(
        "PROGRAM",
        "exits with 0 if the input is valid; with it, a failing input is shrunk further",
    ),
    "--interactor": _option(
        "PROGRAM",
        "talks to the solution, and exits with 0 to accept; 'tool.py 0' gives arguments",
    ),
    "--tool": _option(
        "PROGRAM",
        "a testing tool, which starts the solution itself; {input} is a sample's file",
    ),
    "--tool-accepts": _option(
        "REGEX",
        "what the testing tool prints when it accepts, such as '^Success'",
        type=_pattern,
    ),
    "--convention": _option(
        "NAME",
        "how to call the interactor or checker: %(choices)s",
        choices=CONVENTION_NAMES,
    ),
    "--runs": _option(
        "N",
        "repeat an interactor that draws its own secrets",
        type=_positive(int, MAX_CASES),
    ),
    "--input one": _option(
        "FILE",
        "try only this input, without adding it; - for standard input",
        dest="one_input",
    ),
    "--keep": _option(
        "DIR", "write each case's whole input, output, answer and standard error here"
    ),
    "--watch": _switch("judge again whenever a file is saved"),
    "--last": _switch("take the dialogue that failed last, in place of FILE"),
    "--port": _option(
        "N",
        "the port to listen on (default: the first free one of the extension's)",
        type=int,
    ),
    "--once": _switch("end after one problem or contest"),
    "folder optional": _option(
        "DIR", "where problems are written (default: here)", nargs="?", default="."
    ),
    "wanted": _option("CASE", "a case's name (default: show the statement)", nargs="?"),
    "--out cases": _option(
        "DIR",
        "write the input and the answer of the case, or of every case, in this folder",
    ),
    "--dry-run": _switch("say what adding the case would do, and write nothing"),
    "--format": _option(
        "NAME",
        "%(choices)s (default: legacy)",
        choices=("legacy", "2025-09"),
        default="legacy",
    ),
    "--worst": _option(
        "WHAT",
        "climb toward the worst time, memory, queries or score, or a program's highest number",
    ),
    "solutions wrong": _option(
        "SOLUTION",
        "a wrong solution to catch, beside the mutants",
        nargs="*",
        default=[],
    ),
    "--seconds harden": _option(
        "N", "how long to work at most (default: 120)", type=_SECONDS, default=120
    ),
    "--save found": _switch("add the cases that it finds to tests.yaml"),
    "--out found": _option(
        "DIR", "write the inputs and answers that it finds in this folder"
    ),
    "--solution mutated": _repeatable(
        "GLOB", "mutate only the accepted solutions of this name"
    ),
    "class": _option("FOLDER|ZIP", "everyone's solutions"),
    "--csv": _option("FILE", "write the standings as CSV"),
    "--xlsx": _option("FILE", "write the standings as a spreadsheet"),
    "--feedback": _option(
        "DIR", "write a page for each person, which shows the data of samples only"
    ),
    "--zip-encoding": _option(
        "NAME",
        "the code page of names in zips that do not state theirs",
        type=_encoding,
    ),
    "jobs_file": _option("JOBS.jsonl", "one job on each line; - for standard input"),
    "--out results": _option(
        "RESULTS.jsonl",
        "gets a line for each job; jobs that it holds are skipped",
        required=True,
    ),
    "--retry": _switch("judge again the jobs that ended in an error"),
    "--cluster": _option(
        "ADDRESS", "judge on the workers of this Dask scheduler; 'local' starts one"
    ),
    "--clear": _switch("remove all that no running judge uses"),
    "--interactor-side": _option(
        "FILE", "write what the interactor sent as a plain file; - for standard output"
    ),
}
