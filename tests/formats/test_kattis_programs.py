"""How a package's programs are put together, where they run, and how often."""

import os
from pathlib import Path

import pytest

from tests.formats.together import of_each, run_together
from tests.support import ADDER, TRACED, judge, needs, program, write

MODERN = "problem_format_version: 2025-09\nlimits: {time_limit: 2}\n"
ONE = {"data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"}


def package(meta=MODERN, **files):
    named = {
        name.replace("__", "/").replace("_py", ".py"): text
        for name, text in files.items()
    }
    return write(Path.cwd() / "pkg", {"problem.yaml": meta, **ONE, **named})


INCLUDED = [
    ("lib.py", "if __name__ == '__main__': print(0)", "AC"),
    ("lib.py", "if __name__ == '__main__':\n    import s\n    print(0)", "AC"),
    ("a.py", "def main(): pass\nprint(0)", "AC"),
    ("tool/__main__.py", "print(0)", "AC"),
    ("__main__.py", "print(0)", "WA"),
    ("main.py", "print(0)", "WA"),
]


def test_only_its_name_makes_an_included_file_the_driver():
    results = run_together(
        write(
            package(submissions__other__s_py=ADDER), {f"include/python3/{name}": text}
        )
        for name, text, _ in INCLUDED
    )
    assert of_each(results, "s.py", "verdict") == [verdict for *_, verdict in INCLUDED]


@needs("javac")
def test_an_included_class_with_a_main_is_no_driver_either():
    java = "public class {} {{ public static void main(String[] a) {{ System.out.println({}); }} }}"
    write(package(), {"include/java/Lib.java": java.format("Lib", 0)})
    assert (
        judge("check", "pkg", program(java.format("Sum", 3), "mine.java")).verdict
        == "AC"
    )


def test_validators_get_the_working_folder_of_the_format():
    folder = package(submissions__accepted__a_py=ADDER)
    holds = "import os, sys\nsys.exit(42 if sorted(os.listdir()) == {} {} else 43)"
    files = {
        "input_validators/v/__main__.py": holds.format(
            ["__main__.py", "case.txt", "own.txt"], ""
        ),
        "input_validators/v/own.txt": "",
        "data/secret/1.files/case.txt": "",
        "include/python3/lib.py": "",
        "output_validator/check.py": holds.format(
            ["a.py", "lib.py"], "and 'input' in open('a.py').read()"
        ),
    }
    write(folder, files)
    assert judge("run", "pkg").status == 0
    assert "all 1 inputs are valid" in judge("verify", "pkg").prose


def test_a_message_rule_sees_the_whole_message():
    talks = "import sys\nopen(sys.argv[3] + 'judgemessage.txt', 'w').write('x' * 100000 + 'the very end')\nexit(43)"
    folder = package(
        output_validator__v_py=talks,
        submissions__wrong_answer__a_py="",
        submissions__wrong_answer__b_py="",
    )
    rules = "wrong_answer/a.py: {message: the very end}\nwrong_answer/b.py: {message: never said}"
    write(folder, {"submissions/submissions.yaml": rules})
    results = run_together([folder], status=1)[0]
    assert (results["a.py"]["as_expected"], results["b.py"]["as_expected"]) == (
        True,
        False,
    )


def test_a_group_may_name_the_one_validator_that_judges_it():
    folder = package(
        "validation: custom\n",
        output_validators__yes_py="exit(42)",
        output_validators__no_py="exit(43)",
    )
    verdicts = []
    for name in ("'yes'", "no.py"):
        write(
            folder,
            {
                "data/secret/testdata.yaml": f"output_validator_flags: {{name: {name}, flags: ''}}"
            },
        )
        verdicts.append(
            judge("check", "pkg", program(ADDER), "--time-limit", 2).verdict
        )
    assert verdicts == ["AC", "WA"]


@pytest.mark.parametrize(
    ("source", "verdict", "score"), [(ADDER, "AC", 100), ("print(0)", "WA", 0)]
)
def test_a_case_runs_once_however_many_groups_hold_it(source, verdict, score):
    folder = write(
        Path.cwd() / "pkg",
        {"problem.yaml": MODERN + "type: scoring", "one.in": "1 2\n", "one.ans": "3\n"},
    )
    for group in "abcd":
        write(folder, {f"data/secret/{group}/test_group.yaml": "max_score: 25"})
        for ending in ("in", "ans"):
            os.symlink(
                f"../../../one.{ending}", folder / f"data/secret/{group}/1.{ending}"
            )
    outcome = judge("check", "pkg", program(source), env=TRACED)
    assert (
        [case["verdict"] for case in outcome.result["cases"]],
        outcome.result["score"],
    ) == ([verdict] * 4, score)
    assert outcome.err.count("/src/solution.py'), for the solution") == 1


@pytest.mark.parametrize(("text", "status"), [("x\n", 0), ("5 6\n", 1)])
def test_verify_tries_the_invalid_inputs(text, status):
    folder = package(
        submissions__accepted__a_py=ADDER,
        input_validators__v_py="a, b = input().split()\nexit(42)",
    )
    write(folder, {"data/invalid_input/bad.in": text})
    outcome = judge("verify", "pkg")
    assert outcome.status == status
    assert ["reject 1 invalid input", "accept some invalid inputs invalid_input/bad"][
        status
    ] in outcome.prose


SPINS = "import time\nwhile time.process_time() < {}: pass\n" + ADDER


@pytest.mark.parametrize(
    ("multipliers", "rules", "words"),
    [
        ("ac_to_time_limit: 1.1, time_limit_to_tle: 1.1", "", []),
        (
            "ac_to_time_limit: 10, time_limit_to_tle: 4",
            "",
            [
                "failed too little margin: over 1/10 of the 0.3 s limit",
                "failed too little margin: under 4 times the 0.3 s limit",
            ],
        ),
        (
            "ac_to_time_limit: 1.1, time_limit_to_tle: 4",
            "time_limit_exceeded: {use_for_time_limit: false}",
            [],
        ),
    ],
)
def test_verify_holds_a_package_to_its_own_margins(multipliers, rules, words):
    folder = package(
        f"problem_format_version: 2025-09\nlimits: {{time_limit: 0.3, time_multipliers: {{{multipliers}}}}}",
        submissions__accepted__a_py=SPINS.format(0.1),
        submissions__time_limit_exceeded__t_py=SPINS.format(0.45),
    )
    write(folder, {"submissions/submissions.yaml": rules})
    outcome = judge("verify", "pkg")
    assert outcome.status == bool(words)
    for phrase in words or ["the slowest takes 0.1"]:
        assert phrase in outcome.prose
