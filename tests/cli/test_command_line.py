"""Help, bad usage, completion, and what a command imports."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import harness
from harness.cli.arguments import options_from
from harness.cli.commands import COMMANDS
from harness.cli.parser import parse
from tests.support import (
    ADDER,
    JUDGE,
    judge,
    program,
    workspace,
)
from tests.support.rows import long_except

SLOW_MODULES = {
    "argcomplete",
    "asyncio",
    "dask",
    "dataclasses",
    "decimal",
    "inspect",
    "jinja2",
    "logging",
    "pathlib",
    "subprocess",
    "watchfiles",
    "yaml",
    "zipfile",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit) as exit_:
        parse([command, "--help"])
    assert exit_.value.code == 0
    assert_examples_parse(command, capsys.readouterr().out)


@pytest.mark.parametrize("command", long_except(COMMANDS, "check"))
def test_a_command_prints_its_help(command):
    outcome = judge(command, "--help")
    assert outcome.status == 0
    assert_examples_parse(command, outcome.out)


def assert_examples_parse(command, help_text):
    examples = help_text.partition("examples:\n")[2].splitlines()
    assert examples
    for example in examples:
        without_redirection = re.split(r" [|>]", example)[0]
        chosen, _ = parse(shlex.split(without_redirection)[1:])
        assert chosen is COMMANDS[command]


def test_the_top_level_help_lists_every_command():
    outcome = judge("--help")
    assert outcome.status == 0
    assert re.findall(r"(?m)^    (\w+)", outcome.out) == list(COMMANDS)


def test_a_plain_run_imports_nothing_slow():
    workspace(contestant__p__accepted__a_py=ADDER)
    judge("run")  # the first run parses the YAML files
    for words in (["run"], ["check", "p", "contestant/p/accepted/a.py"]):
        outcome = judge(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
        imported = set(re.findall(r"(?m)^import time:.*\| +(\S+)$", outcome.err))
        assert (outcome.status, "harness.cli.judging" in imported) == (0, True)
        assert imported & SLOW_MODULES == set()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["chek"], "did you mean 'check'"),
        (["run", "--job", "2"], "did you mean '--jobs'"),
        (["run", "--jobs", "0"], "a whole number above 0"),
        (["run", "--time-limit", "nan"], "a number above 0"),
        (["init", "a", "b"], "unrecognized arguments: b"),
        (["run", "--", "true"], "takes no solution after --"),
        (["run", "colourgraph"], "did you mean 'colorgraph'"),
        (["run", "./nowhere"], "no such package"),
        (["run", "--config", "nowhere.yaml"], "no such file"),
        (["run", "--case", "nothing"], "matches nothing"),
        (["run", "--json", "."], "not a folder"),
        (["run", "--json", "r", "--html", "./r"], "the same file"),
        (["run", "--transcripts", "/dev/null/t"], "not a folder"),
        (["check", "tile"], "name a solution"),
        (["check", "tile", "--", "no-such-command"], "no such command"),
        (["play", "tile"], "not interactive"),
        (["replay", "nowhere"], "nowhere"),
    ],
)
def test_bad_usage(words, said):
    outcome = judge(*words)
    assert outcome.status == 2
    assert said in outcome.err


@pytest.mark.parametrize("words", [["play", "p"], ["export", "p", "out"]])
def test_play_and_export_take_the_sandbox_options(words):
    options = options_from(parse([*words, "--no-sandbox", "--allow-read", "data"])[1])
    assert (options.sandbox, options.allow_read) == (False, ("data",))


def test_list_and_version():
    assert judge("--version").out == f"adversarial-judge {harness.__version__}\n"
    assert re.findall(r"(?m)^\w+", judge("list").out) == [
        "fix_the_matrix",
        "tile_game",
        "colorgraph",
    ]
    assert "two-triangles-red" in judge("list", "Color").out


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("judge che", "check"),
        ("judge check col", "colorgraph"),
        ("judge check tile mi", "mine.py"),
        ("judge run --fail", "--fail-fast"),
    ],
)
def test_completion_in_bash(line, offered):
    program("", "mine.py")
    script = (
        f'eval "$(judge completion bash)"; COMP_LINE="{line}" COMP_POINT={len(line)} _python_argcomplete judge; echo'
        " $COMPREPLY"
    )
    env = os.environ | {"PATH": f"{Path(JUDGE).parent}:{os.environ['PATH']}"}
    assert (
        subprocess.run(
            ["bash", "-c", script], env=env, capture_output=True, text=True
        ).stdout.strip()
        == offered
    )
