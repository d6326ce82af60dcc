"""What the terminal shows of a run."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pexpect
import pytest

from tests.support import (
    ADDER,
    JUDGE,
    PATIENCE_S,
    check,
    judge,
    workspace,
    write,
)


def test_a_failure_is_explained_and_its_command_runs_it_again():
    workspace(
        tests=(
            "groups:\n  - name: g\n    cases:\n      - {name: fine, input: 1 2, answer: 3}\n      - {name: \"-it's"
            ' [odd] $x", why: a reason, input: 2 2, answer: 4}\n'
        )
    )
    outcome = check(
        "import sys\nprint('debugging', file=sys.stderr)\nprint(3)",
        "--time-limit",
        3,
        name="my file.py",
    )
    assert [
        word
        for word in ("a reason", "expected '4', got '3'", "debugging", "2 2")
        if word not in outcome.out
    ] == []
    command = outcome.out.partition("Run this case again:\n")[2].splitlines()[0]
    assert [
        line for line in outcome.out.splitlines() if len(line) > 80 and line != command
    ] == []
    again = judge(*shlex.split(command)[1:]).result
    assert ([case["name"] for case in again["cases"]], again["time_limit_s"]) == (
        ["-it's [odd] $x"],
        3,
    )


def test_a_missing_compiler_is_reported_with_the_path():
    workspace()
    config = Path("config.yaml")
    config.write_text(
        config.read_text()
        + "languages: {odd: {extensions: odd, run: 'no-such-tool {main}'}}"
    )
    write(".", {"class/ann/p.py": ADDER, "class/bob/p.odd": ""})
    assert (
        "class/bob/p.odd"
        in judge("check", "p", "class/ann/p.py", "class/bob/p.odd").err
    )


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_live_progress_and_colour(env, coloured):
    workspace()
    command = shlex.join([JUDGE, "check", "p", "--", "echo", "3"])
    said = pexpect.run(
        command, env=os.environ | {"TERM": "xterm"} | env, timeout=PATIENCE_S
    )
    assert b"\r\x1b[K" in said
    assert bool(re.search(rb"\x1b\[\d+m", said)) == coloured
    piped = judge("check", "p", "--", "echo", "3")
    assert not re.search("[\x1b\r]", piped.out + piped.err)


def test_a_closed_pipe_loses_neither_the_report_nor_the_status():
    workspace()
    run = subprocess.Popen(
        [JUDGE, "check", "p", "--json", "r.json", "--", "echo", "0"],
        stdout=subprocess.PIPE,
    )
    run.stdout.close()
    assert (run.wait(PATIENCE_S), Path("r.json").exists()) == (1, True)
