"""Each setting, from where the user writes it to its effect on a result."""

from pathlib import Path

import pytest

from tests.formats.together import of_each, run_together
from tests.support import ADDER, check, judge, workspace, write
from tests.support.loading import (
    check_all,
    fields,
)


def test_the_memory_limit_option_replaces_the_limit_of_the_problem():
    workspace("limits: {memory: 256, time: 5}")
    hungry = "held = b'x' * (80 << 20)\n" + ADDER
    results = [
        check(hungry, *options).result for options in ((), ("--memory-limit", 48))
    ]
    assert [(each["verdict"], each["memory_limit_mb"]) for each in results] == [
        ("AC", 256),
        ("MLE", 48),
    ]


def test_an_answer_file_beside_the_tests_counts_before_the_reference():
    tests = "groups: [{name: main, cases: [{name: only, input: 1 2, answer_file: answers/only.txt}]}]"
    workspace(tests=tests, contestant__p__accepted__adder_py=ADDER)
    write("testdata/p", {"answers/only.txt": "three\n"})
    assert fields(check_all(["print('three')", ADDER]), "verdict") == ["AC", "WA"]


def plain_and_lenient_groups(checker_args):
    return f"""
    groups:
      - name: plain
        cases: [{{name: plain, input: 1 2, answer: 3.0}}]
      - name: lenient
        checker_args: {checker_args}
        cases: [{{name: lenient, input: 2 1, answer: 3.0}}]
    """


def verdicts_by_case(outcome):
    return {case["name"]: case["verdict"] for case in outcome.result["cases"]}


def test_checker_args_reach_the_comparison_for_their_group_only():
    workspace(tests=plain_and_lenient_groups("float_tolerance 0.1"))
    assert verdicts_by_case(check("print(3.01)")) == {"plain": "WA", "lenient": "AC"}


REPORTS_ITS_ARGS = "from harness.kit import Jury\njury = Jury()\njury.reject('got ' + ','.join(jury.args))\n"


@pytest.mark.parametrize("role", ["checker", "interactor"])
def test_checker_args_reach_a_jury_program_after_its_own_for_their_group_only(role):
    tests = plain_and_lenient_groups("[within, 5]")
    workspace(
        f"{role}: {{program: jury.py, args: [own]}}", tests, jury_py=REPORTS_ITS_ARGS
    )
    assert [case["message"] for case in check("print(3)").result["cases"]] == [
        "got own",
        "got own,within,5",
    ]


def package(settings, inputs, files):
    """Each case's answer is its input."""
    data = {
        f"data/secret/{place}.{end}": f"{text}\n"
        for place, text in enumerate(inputs)
        for end in ("in", "ans")
    }
    return write("p", {"problem.yaml": settings, **data, **files})


ECHO = "print(input())"
OBEDIENT = (
    "word = input()\nassert word != 'crash'\nprint('no' if word == 'wrong' else word)"
)
OUTPUT_IS_SCORE = (
    "import sys\nopen(sys.argv[3] + '/score.txt', 'w').write(input())\nsys.exit(42)"
)
OUTPUT_IS_SCORE_IN_SHELL = '#!/bin/sh\nread n; echo $n > "$3/score.txt"; exit 42'
ACCEPTED_ECHO = {"submissions/accepted/s.sh": "#!/bin/sh\nread line; echo $line"}


def test_legacy_score_modes():
    scores = {"sum": 12, "avg": 4, "min": 1, "max": 8}
    files = {".timelimit": "5", "output_validators/v.py": OUTPUT_IS_SCORE}
    for mode in scores:
        files[f"data/secret/{mode}/testdata.yaml"] = f"grader_flags: {mode}"
        for value in "381":
            files[f"data/secret/{mode}/{value}.in"] = value
            files[f"data/secret/{mode}/{value}.ans"] = value
    package("type: scoring\nvalidation: custom score", [], files)
    by_group = {group["name"]: group["score"] for group in check(ECHO).result["groups"]}
    assert {mode: by_group[f"secret/{mode}"] for mode in scores} == scores


def test_the_legacy_score_mode_of_secret_decides_the_final_score():
    def build(mode):
        files = {
            ".timelimit": "5",
            "output_validators/v/run": OUTPUT_IS_SCORE_IN_SHELL,
            "data/secret/testdata.yaml": f"grader_flags: {mode}",
        }
        settings = "type: scoring\nvalidation: custom score"
        return package(settings, [3, 8, 1], files | ACCEPTED_ECHO)

    results = run_together(map(build, ("sum", "avg", "min", "max")))
    assert of_each(results, "s.sh", "score") == [12, 4, 1, 8]


VERDICT_MODES = [
    ("worst_error", "right wrong crash", "run_time_error", 0),
    ("first_error", "right wrong crash", "wrong_answer", 0),
    ("always_accept", "wrong crash", "accepted", 0),
    ("accept_if_any_accepted", "wrong right crash", "accepted", 1),
    ("accept_if_any_accepted", "wrong crash", "run_time_error", 0),
]


def test_legacy_verdict_modes_decide_where_a_submission_belongs():
    def build(mode, inputs, folder, _):
        files = {
            ".timelimit": "5",
            "data/secret/testdata.yaml": f"on_reject: continue\ngrader_flags: {mode}",
            f"submissions/{folder}/s.py": OBEDIENT,
        }
        return package("type: scoring", inputs.split(), files)

    found = run_together((build(*row) for row in VERDICT_MODES), status=1)
    for results, (_, _, folder, score) in zip(found, VERDICT_MODES, strict=True):
        result = results["s.py"]
        assert (result["verdict"], result["as_expected"], result["score"]) == (
            "WA",
            folder != "accepted",
            score,
        )
        assert (
            folder != "accepted" or "which the grader forgives" in result["unexpected"]
        )


OBJECTIVES = [
    ("", False),
    ("grading: {objective: max}", False),
    ("grading: {objective: min}", True),
    ("scoring: {objective: min}", True),
]


def test_the_highest_score_is_partial_only_where_the_objective_is_min():
    files = {
        ".timelimit": "5",
        "data/testdata.yaml": "range: 0 1",
        "submissions/partially_accepted/s.py": ECHO,
    }
    folders = (
        package(f"type: scoring\n{setting}", [1], files) for setting, _ in OBJECTIVES
    )
    results = run_together(folders, status=1)
    assert {
        *of_each(results, "s.py", "score"),
        *of_each(results, "s.py", "max_score"),
    } == {1}
    assert of_each(results, "s.py", "as_expected") == [met for _, met in OBJECTIVES]


INI_LIMITS = [
    ("timelimit='2.5'", {}, 2.5),
    ('timelimit = "3"', {}, 3),
    ("timelimit=4", {}, 4),
    ("timelimit=4", {".timelimit": "6"}, 6),
]


def test_the_time_limit_in_domjudge_problem_ini():
    def build(line, other_files):
        files = {"domjudge-problem.ini": f"probid='A'\n{line}\ncolor='red'\n"}
        return package("", [1], files | other_files | ACCEPTED_ECHO)

    results = run_together(build(line, files) for line, files, _ in INI_LIMITS)
    limits = of_each(results, "s.sh", "time_limit_s")
    assert limits == [seconds for *_, seconds in INI_LIMITS]


def test_export_writes_the_time_limit():
    workspace("limits: {time: 2.5}")
    assert judge("export", "p", "out").status == 0
    assert Path("out/.timelimit").read_text() == "2.5\n"
