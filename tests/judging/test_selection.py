"""What --case, --group and --solution select."""

import json
import shlex
import subprocess

import pytest
import yaml

from harness.judging.options import matching
from tests.support import ADDER, PATIENCE_S, check, judge, needs, workspace, write

NAMES = ["n[1]", "n1", "a", "deep/a", "deep/b", "deep/m[1]", "deep/m1", "*", "n?"]


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [
        *(([name], {name}) for name in NAMES),
        ([], set(NAMES)),
        (["b"], {"deep/b"}),
        (["m[1]"], {"deep/m[1]"}),
        (["n[0-9]"], {"n1"}),
        (["[ab]"], {"a", "deep/a", "deep/b"}),
        (["deep/m*", "n1"], {"deep/m[1]", "deep/m1", "n1"}),
        (["other"], set()),
    ],
)
def test_a_name_comes_before_a_glob(patterns, chosen):
    assert matching(NAMES, patterns) == chosen


def lookalikes():
    def group(name, *cases):
        return {
            "name": name,
            "cases": [{"name": case, "input": "1 2", "answer": 3} for case in cases],
        }

    workspace(
        tests=yaml.safe_dump(
            {"groups": [group("g[1]", "n[1]", "x/n[1]"), group("g1", "n1")]}
        )
    )


def test_the_repeat_command_runs_one_solution_on_one_case():
    lookalikes()
    write("contestant/p/accepted", {"s[1].py": "print(0)", "s1.py": ADDER})
    command = judge("run").out.partition("Run this case again:\n")[2].splitlines()[0]
    again = judge(*shlex.split(command)[1:]).result
    assert (again["solution"], [case["name"] for case in again["cases"]]) == (
        "accepted/s[1].py",
        ["n[1]"],
    )


def test_a_group_is_selected_by_its_name():
    lookalikes()
    assert {
        case["group"] for case in check(ADDER, "--group", "g[1]").result["cases"]
    } == {"g[1]"}


@needs("bash")
def test_the_repeat_command_spells_out_what_cannot_be_shown():
    name = "it's\u00a01 \\n"
    workspace(
        tests=yaml.safe_dump(
            {
                "groups": [
                    {"name": "g", "cases": [{"name": name, "input": 1, "answer": 1}]}
                ]
            }
        )
    )
    command = (
        check("print(0)").out.partition("Run this case again:\n")[2].splitlines()[0]
    )
    again = subprocess.run(
        ["bash", "-c", f"{command} --json -"], capture_output=True, timeout=PATIENCE_S
    )
    assert json.loads(again.stdout)["results"][0]["cases"][0]["name"] == name
