"""Languages, builds, and solutions that cannot start."""

import shutil
from pathlib import Path

import pytest

from harness.build.executable import examine
from harness.errors import UsageError
from tests.support import (
    ADDER,
    ONE_CASE,
    check,
    judge,
    program,
    short_and_long,
    workspace,
    write,
)
from tests.support.adders import COMPILED_ADDERS

SOURCES = {
    "s.py": ("python3", ADDER),
    **COMPILED_ADDERS,
    "s.js": (
        "node",
        "const [a, b] = require('fs').readFileSync('/dev/stdin', 'utf8').split(' '); console.log(+a + +b);",
    ),
}
INSTALLED = [name for name, (tool, _) in SOURCES.items() if shutil.which(tool)]


def test_each_language_passes_under_the_default_limits():
    workspace()
    write(".", {name: SOURCES[name][1] for name in INSTALLED})
    results = judge("check", "p", *INSTALLED).by_solution
    verdicts = {name: result["verdict"] for name, result in results.items()}
    assert verdicts == dict.fromkeys(INSTALLED, "AC")


def test_a_compile_error_has_the_compilers_words():
    workspace()
    words = {name: f"telltale{number}" for number, name in enumerate(INSTALLED)}
    write(".", {name: f"{word} ) (" for name, word in words.items()})
    outcome = judge("check", "p", *INSTALLED)
    assert (outcome.status, len(outcome.by_solution)) == (1, len(INSTALLED))
    for name, result in outcome.by_solution.items():
        assert (result["verdict"], result["cases"]) == ("CE", [])
        assert words[name] in result["message"]
        assert words[name] in outcome.out


@pytest.mark.parametrize(
    "language", ["build: no-such-compiler", "build: 'false', version: 'false'"]
)
def test_a_missing_compiler_skips_a_contestant_and_stops_a_check(language):
    workspace()
    with open("config.yaml", "a") as config:
        config.write(
            f"languages:\n  odd: {{extensions: [.odd], {language}, run: cat}}\n"
        )
    write("contestant/p/accepted", {"a.py": ADDER, "b.odd": "x"})
    outcome = judge("run")
    assert (outcome.status, list(outcome.by_solution)) == (0, ["accepted/a.py"])
    assert outcome.report["skipped"][0]["solution"] == "accepted/b.odd"
    assert "1 skipped" in outcome.out
    assert judge("check", "p", "contestant/p/accepted/b.odd").status == 2
    assert judge("run", "--solution", "b.odd").status == 2


TRUE = Path(shutil.which("true")).read_bytes()
# By the words of its message: the content and the mode of a file.
CANNOT_START = {
    "not executable": (TRUE, 0o644),
    "wrong architecture": (TRUE[:18] + b"\x15\x00" + TRUE[20:], 0o755),
    "cut short": (TRUE[:3000], 0o755),
    "Windows": (b"MZ\x90\x00", 0o755),
    "CRLF": (b"#!/bin/sh\r\necho 3\r\n", 0o755),
    "byte-order mark": (b"\xef\xbb\xbf#!/bin/sh\necho 3\n", 0o755),
    "no-such-language": (b"#!/usr/bin/env no-such-language\n", 0o755),
    "#!": (b"echo 3\n", 0o755),
    "empty": (b"", 0o755),
}


def executable_that_fails_with(words):
    content, mode = CANNOT_START[words]
    path = program(content, "a.out")
    path.chmod(mode)
    return path


@pytest.mark.parametrize("words", CANNOT_START)
def test_why_an_executable_cannot_start(words):
    with pytest.raises(UsageError, match=words):
        examine(str(executable_that_fails_with(words)))


@short_and_long(causes=(["cut short"], CANNOT_START))
def test_a_solution_that_cannot_start_gets_no_verdict(causes):
    workspace()
    for words in causes:
        executable_that_fails_with(words)
        outcome = judge("check", "p", "./a.out")
        assert outcome.status == 2
        assert words in outcome.err


def test_a_missing_solution_gets_no_verdict():
    workspace()
    outcome = judge("check", "p", "./missing")
    assert outcome.status == 2
    assert "no such file" in outcome.err


def test_several_solutions_and_a_command_keep_their_names():
    workspace()
    write(
        ".",
        {
            "a/s.py": ADDER,
            "b/s.py": "print(0)",
            "c.py": b"\xef\xbb\xbf#!/usr/bin/python3\r\nprint(3)\r\n",
        },
    )
    outcome = judge(
        "check", "p", "a/s.py", "--jobs", 1, "b/s.py", "c.py", "--", "echo", "3"
    )
    verdicts = {name: result["verdict"] for name, result in outcome.by_solution.items()}
    assert verdicts == {"a/s.py": "AC", "b/s.py": "WA", "c.py": "AC", "echo 3": "AC"}


def test_names_and_arguments_are_never_taken_for_placeholders():
    workspace(tests=ONE_CASE.replace("answer: 3", "answer: '{memory_mb}'"))
    assert (
        check("print('{memory_mb}')", name="{out} {stack_mb} {class} $x.py").verdict
        == "AC"
    )
    assert judge("check", "p", "--", "echo", "{memory_mb}").verdict == "AC"


def test_a_python_jury_program_ends_as_it_would_alone():
    checker = """
        import atexit, sys
        import state
        state.runs += 1
        message = open(sys.argv[3] + "judgemessage.txt", "w")
        atexit.register(message.write, f"{__name__} {state.runs} {sys.stdin.read().strip()}")
        exit(43)
    """
    cases = "".join(f"      - {{name: c{n}, input: 1 2}}\n" for n in range(3))
    workspace(
        "checker: c.py",
        f"groups:\n  - name: g\n    cases:\n{cases}",
        c_py=checker,
        state_py="runs = 0",
    )
    assert [case["message"] for case in check(ADDER, "--jobs", 1).result["cases"]] == [
        "__main__ 1 3"
    ] * 3
