"""config.yaml and tests.yaml: what they mean, and what is said of a mistake."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness.formats.workspace.config import open_workspace
from harness.store.store import Store
from tests.support import ADDER, ONE_CASE, check, judge, workspace, write
from tests.support.loading import (
    SAVED,
    check_all,
)

HEAD = "groups:\n  - name: g\n    points: 10\n    cases:\n"
CASE = "      - name: a\n        input: 1 2\n        answer: 3\n"
BOMB = "".join(
    f"x{n}: &x{n} [{', '.join([f'*x{n - 1}' if n else 'a'] * 10)}]\n" for n in range(12)
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            HEAD + CASE.replace("answer", "anwser"),
            ["tests.yaml:7", "'anwser'", "did you mean 'answer'"],
        ),
        (
            HEAD + CASE + "        input: 2\n",
            ["tests.yaml:8", "duplicate key 'input'", "line 6"],
        ),
        (HEAD + CASE + CASE, ["tests.yaml:8", "duplicate case name 'a'", "line 5"]),
        (HEAD + CASE + HEAD[8:], ["tests.yaml:8", "duplicate group name"]),
        (
            HEAD + "      - {name: a, file: tests.yml}\n",
            ["tests.yaml:5", "file", "did you mean 'tests.yaml'"],
        ),
        (HEAD + "      - {name: a, file: empty.in}\n", ["tests.yaml:5", "is empty"]),
        (
            HEAD + "      - {name: a, generate: nothing}\n",
            ["tests.yaml:5", "no generator 'nothing'"],
        ),
        (HEAD + "      - {name: a}\n", ["tests.yaml:5", "has no input"]),
        (
            HEAD + "      - {name: a, input: [1, 2]}\n",
            ["tests.yaml:5", "input", "quotes"],
        ),
        (HEAD.replace("10", "ten") + CASE, ["tests.yaml:3", "points", "'ten'"]),
        (HEAD.replace("10", ".nan") + CASE, ["tests.yaml:3", "points"]),
        (HEAD + "\t- name: a\n", ["tests.yaml:5", "tabs"]),
        (HEAD + "      - name: a\x00\n", ["tests.yaml:5", "control character"]),
        (b"groups:\n  - name: caf\xe9\n", ["tests.yaml:2", "UTF-8"]),
        (
            HEAD.replace("points: ", "points:\xa0") + CASE,
            ["line 3 has a no-break space"],
        ),
        ("```yaml\n" + HEAD, ["tests.yaml:1", "```"]),
        ("", ["tests.yaml:1", "empty"]),
        ("# only a comment\n", ["tests.yaml:1", "empty"]),
        ("format: 2\n" + ONE_CASE, ["tests.yaml:1", "upgrade"]),
        ("groups: " + "[" * 100_000, ["tests.yaml:1", "nest"]),
        ("groups: " + "[" * 60 + "]" * 60, ["tests.yaml:1", "50 levels"]),
        (BOMB, ["aliases"]),
        ("groups: &a [*a]", ["tests.yaml:1", "anchor"]),
        (
            HEAD + "      - {name: a, generate: g, seeds: 999999}\n",
            ["tests.yaml:5", "100,000"],
        ),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_mistake_gets_one_message(workspace_refusal, text, words):
    workspace(tests=text)
    write("testdata/p", {"empty.in": "", "generators/g.py": ""})
    (error,) = workspace_refusal().splitlines()
    assert [word for word in words if word not in error] == []


@pytest.mark.parametrize(
    ("case", "words"),
    [("{name: a}", "has no input"), ("{name: a, input: 1}", "has no answer")],
)
def test_the_command_prints_only_the_mistake(case, words):
    workspace(tests=f"{HEAD}      - {case}\n")
    outcome = check(ADDER)
    (error,) = [line for line in outcome.err.splitlines() if "judging" not in line]
    assert outcome.status == 2
    assert "tests.yaml:5" in error
    assert words in error


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("limits: {time: 0}", "time: must be at least"),
        ("limts: {}", "did you mean 'limits'"),
        ("checker: nowhere.py", "no such file 'nowhere.py'"),
        ("compare: float_tolerence 1", "did you mean 'float_tolerance'"),
        (
            "checker: {program: config.yaml, convention: testlb}",
            "did you mean 'testlib'",
        ),
    ],
)
def test_a_mistake_in_the_configuration(workspace_refusal, settings, words):
    workspace(settings)
    error = workspace_refusal()
    assert "config.yaml:2" in error
    assert words in error


def test_text_stays_text():
    names = ["no", "010", "null", "1e3", "~", "a\u200db"]
    workspace(
        tests=HEAD
        + "".join(
            f"      - {{name: {name}, input: 007, answer: 1.10}}\n" for name in names
        )
    )
    right, wrong = check_all(["assert input() == '007'\nprint('1.10')", "print(1.1)"])
    assert [(case["name"], case["verdict"]) for case in right["cases"]] == [
        (name, "AC") for name in names
    ]
    assert wrong["verdict"] == "WA"


def test_files_as_people_save_them():
    tests = HEAD + (
        "      - {name: a, file: a.in, answer: ok}\n      - name: b\n        answer: ok\n        input: |\n         "
        " 1\n          2\n"
    )
    exact = "import sys\nassert sys.stdin.buffer.read() == b'1\\n2\\n'\nprint('ok')"
    config = "problems:\n" + "".join(f"  {name}:\n" for name in SAVED)
    with closing(Store.open(os.environ["JUDGE_CACHE"])) as store:
        for name, save in SAVED.items():
            write(
                f"testdata/{name}", {"tests.yaml": save(tests), "a.in": save("1\n2\n")}
            )
            write(
                ".",
                {
                    f"contestant/{name}/accepted/exact.py": exact,
                    "config.yaml": save(config),
                },
            )
            assert list(open_workspace(None, store).problems) == list(SAVED)
    assert [result["score"] for result in judge("run").report["results"]] == [10] * len(
        SAVED
    )


def test_a_verbatim_case_keeps_its_blanks():
    workspace(
        tests=HEAD
        + '      - {name: a, input: "x \\r\\n\\n", answer: ok, verbatim: true}\n'
    )
    assert (
        check(
            "import sys\nassert sys.stdin.buffer.read() == b'x \\r\\n\\n'\nprint('ok')"
        ).verdict
        == "AC"
    )


def test_an_invalid_input_stops_the_judge():
    validator = "from harness.kit import Validator\nv = Validator()\nv.integers(2, 0, 1)\nv.accept()"
    workspace("validator: v.py", v_py=validator)
    outcome = check(ADDER)
    assert outcome.status == 2
    assert "tests.yaml:5: case 'only': invalid input: line 1" in outcome.err


def test_a_failing_reference_is_the_jurys_fault():
    workspace(
        "reference: r.py",
        HEAD + "      - {name: a, input: 1}\n",
        r_py="raise KeyError('oops')",
    )
    outcome = check(ADDER)
    assert outcome.status == 3
    assert "reference solution" in outcome.err
    assert "oops" in outcome.err


SCORED = """
groups:
  - name: whole
    points: 40
    cases:
      - &shared {name: a, input: 1, answer: 1}
      - {<<: *shared, name: b, input: slow}
      - {<<: *shared, name: c, input: crash}
  - name: shares
    points: 60
    scoring: per-case
    cases:
      - {name: d, input: 1, answer: 1}
      - {name: e, input: 1, answer: 2}
      - {name: f, input: 1, answer: 1}
"""
UNEVEN_IN_SHELL = "#!/bin/sh\nread word\ncase $word in crash) exit 1;; slow) sleep 0.3;; esac\necho $word"
UNEVEN = "import time\nword = input()\nassert word != 'crash'\ntime.sleep(0.3 * (word == 'slow'))\nprint(word)"


@pytest.mark.parametrize("jobs", [1, 6])
def test_scores_and_the_first_failure_do_not_depend_on_jobs(jobs):
    workspace(tests=SCORED)
    result = check(UNEVEN_IN_SHELL, "--jobs", jobs, name="s").result
    assert (
        result["verdict"],
        result["score"],
        result["max_score"],
        len(result["cases"]),
    ) == ("WA", 40, 100, 6)
    result = check(UNEVEN_IN_SHELL, "--jobs", jobs, "--fail-fast", name="s").result
    assert (result["score"], [case["name"] for case in result["cases"]]) == (
        0,
        ["a", "b"],
    )


def test_selection():
    workspace(tests=SCORED)
    assert [
        case["name"]
        for case in check(UNEVEN, "--group", "shares", "--case", "[a-e]").result[
            "cases"
        ]
    ] == [
        "d",
        "e",
    ]
    outcome = check(UNEVEN, "--group", "share")
    assert outcome.status == 2
    assert "did you mean 'shares'" in outcome.err


def test_run_holds_contestants_to_their_folders():
    workspace(tests=SCORED)
    write(
        "contestant/p",
        {
            "wrong_answer/w.py": "print(0)",
            "run_time_error/r.py": "print(0)",
            "compile_error/c.py": "(",
        },
    )
    outcome = judge("run")
    met = {
        name: (result["expected"], result["as_expected"])
        for name, result in outcome.by_solution.items()
    }
    assert met == {
        "wrong_answer/w.py": ("WA", True),
        "run_time_error/r.py": ("RE", False),
        "compile_error/c.py": ("CE", True),
    }
    assert outcome.status == 1
    assert [
        case["name"] for case in outcome.by_solution["wrong_answer/w.py"]["cases"]
    ] == ["a", "d", "e", "f"]


def test_on_a_selection_a_wrong_contestant_may_pass_but_not_fail_otherwise():
    workspace(tests=SCORED)
    write("contestant/p", {"wrong_answer/w.py": UNEVEN})
    assert [judge("run", "--case", name).status for name in "abc"] == [0, 0, 1]


def test_the_nearest_configuration_is_used_and_seeds_vary_generators():
    workspace(tests=HEAD + "      - {name: a, generate: g, answer: seed=1}\n")
    write("testdata/p/generators", {"g.py": "import sys\nprint(sys.argv[1])"})
    assert check("print(input())", cwd=Path("testdata/p")).verdict == "AC"
    assert check("print(input())", "--seed", 5).verdict == "WA"
