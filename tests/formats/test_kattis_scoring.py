"""How a package's settings decide scores, and what is expected of its submissions."""

import re

import pytest

from tests.support import ADDER, check, judge, write
from tests.support.kattis import (
    ECHO,
    EXACT,
    NEW,
    echoes,
    failing_on,
    package,
)
from tests.support.loading import (
    check_all,
    fields,
    loaded,
)

CUSTOM_SCORE = "type: scoring\nvalidation: custom score"
ALWAYS_TEN = "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write('10')\n" + EXACT
FORGIVING = "on_reject: continue\ngrader_flags: accept_if_any_accepted\n"
TWO = echoes("secret/1", "secret/2")


@pytest.mark.parametrize(("more", "score"), [("", 10), ("reject_score: 3", 13)])
def test_a_rejected_case_loses_the_points_in_its_score_file(more, score):
    settings = {"data/testdata.yaml": f"{FORGIVING}range: 0 20\n{more}"}
    package(CUSTOM_SCORE, TWO, **settings, **{"output_validators/v.py": ALWAYS_TEN})
    result = check(failing_on("secret/2")).result
    assert (result["score"], result["max_score"]) == (score, 20)


def test_custom_score_needs_the_file_only_for_an_accepted_output():
    package(CUSTOM_SCORE, **{"output_validators/v.py": EXACT})
    outcome = check(ADDER)
    assert (outcome.verdict, outcome.status, "no score.txt" in outcome.message) == (
        "JE",
        3,
        True,
    )
    assert check("print(0)").verdict == "WA"


def test_a_score_from_the_validator_is_not_taken_for_the_highest():
    package(
        CUSTOM_SCORE,
        TWO,
        **{
            "output_validators/v.py": ALWAYS_TEN,
            "submissions/partially_accepted/s.py": ECHO,
        },
    )
    result = judge("run", "p").result
    assert (result["score"], result["max_score"], result["as_expected"]) == (
        20,
        None,
        True,
    )


def test_the_low_end_of_a_range_holds_only_when_every_case_was_judged():
    package(
        "type: scoring", TWO, **{"data/secret/testdata.yaml": FORGIVING + "range: 2 5"}
    )
    assert check(ECHO).result["score"] == 2
    assert (
        check(failing_on("secret/2")).message
        == "group secret scored 1, below its range, which ends at 2"
    )
    assert check(ECHO, "--case", "secret/1").verdict == "AC"


@pytest.mark.parametrize("bounds", ["5 1", "nan 1", "1"])
def test_a_range_that_holds_no_score_is_refused(refusal, bounds):
    package("type: scoring", **{"data/testdata.yaml": f"range: {bounds}"})
    assert "testdata.yaml:1: range: expected" in refusal()


def test_no_grader_gives_points_to_a_program_that_does_not_compile():
    files = {
        "data/testdata.yaml": "grading: custom",
        "graders/g.py": "print('AC 7')",
        "graders/README": "words",
    }
    package("type: scoring", **files)
    assert [
        (each["verdict"], each["score"])
        for each in (check(ADDER).result, check("(").result)
    ] == [
        ("AC", 7),
        ("CE", 0),
    ]


def test_the_lowest_score_is_not_partial_where_it_is_the_best():
    files = {
        "data/testdata.yaml": "range: 1 9",
        "submissions/partially_accepted/s.py": ADDER,
    }
    package("type: scoring\ngrading: {objective: min}", **files)
    assert judge("run", "p").result["unexpected"] == "expected a partial score, got 1"


def with_two_validators(flags, kind="custom"):
    validators = {
        "output_validators/one.py": EXACT,
        "output_validators/two/v.py": EXACT,
    }
    package(
        f"validation: {kind}",
        **validators,
        **{"data/secret/testdata.yaml": f"output_validator_flags: {flags}"},
    )


@pytest.mark.parametrize(
    ("flags", "checker", "args"),
    [
        ("{name: one, flags: a b}", "one.py", ("a", "b")),
        ("{name: one.py}", "one.py", ()),
        ("{name: NULL, flags: a}", "", ("a",)),
        ("two", "two", ()),
        ("strict", "", ("strict",)),
    ],
)
def test_a_group_names_its_output_validator(flags, checker, args):
    with_two_validators(flags)
    case = loaded().tests.cases["secret/1"]
    assert (case.checker, case.checker_args) == (checker, args)


def test_a_group_names_the_interactor():
    with_two_validators("{name: two}", "custom interactive")
    assert loaded().task_type.interactor.source.path.endswith("/two")


def test_a_name_that_is_no_output_validator_is_refused(refusal):
    with_two_validators("{name: onne}")
    assert "'onne' is no output validator in use; did you mean 'one'?" in refusal()


def test_a_name_that_is_no_input_validator_is_noted():
    package("", **{"data/testdata.yaml": "input_validator_flags: {name: v, flags: x}"})
    assert "the arguments for 'v' are ignored" in check(ADDER).prose


def two_subtasks(folder):
    files = {
        "data/testdata.yaml": FORGIVING + "accept_score: 50",
        f"submissions/{folder}/s.py": failing_on("secret/b/1"),
    }
    package("type: scoring", echoes("secret/a/1", "secret/b/1"), **files)
    return judge("run", "p")


def test_an_accepted_submission_must_pass_every_case_whatever_the_grader_forgives():
    outcome = two_subtasks("accepted")
    assert (outcome.status, outcome.result["score"]) == (1, 50)
    assert "expected AC on every case, but secret/b/1 gave WA" in outcome.prose


def test_a_miss_gives_the_verdict_of_the_grader_as_its_reason():
    assert (
        "expected WA, but the grader's verdict is AC, with a score of 50"
        in two_subtasks("wrong_answer").prose
    )


@pytest.mark.parametrize("top", ["secret", "secret/all"])
def test_the_table_lists_subtasks_and_not_the_groups_inside_them(top):
    files = {"graders/g.py": "import sys\nprint('AC', sys.argv[1])"}
    for name, points in (("a", 30), ("b", 70)):
        files[f"data/{top}/{name}/testdata.yaml"] = (
            f"grading: custom\ngrader_flags: {points}\nrange: 0 {points}"
        )
        files[f"data/{top}/{name}/q/testdata.yaml"] = (
            "grading: default\ngrader_flags: max\naccept_score: 4\nrange: 0 2000"
        )
    package(
        "type: scoring",
        echoes("sample/1", f"{top}/a/q/1", f"{top}/a/q/2", f"{top}/b/q/1"),
        **files,
    )
    assert re.findall(r"(?m)^  (s[ae]\S+) +AC +(\S+) +(\S+)$", check(ECHO).out) == [
        ("sample", "1/1", "1/1"),
        (f"{top}/a", "30/30", "2/2"),
        (f"{top}/b", "70/70", "1/1"),
    ]


def chained(**requirements):
    files = {
        f"data/secret/{name}/test_group.yaml": f"max_score: {points}\nrequire_pass: {requirements.get(name, '[]')}"
        for name, points in (("a", 20), ("b", 30), ("c", 50))
    }
    package(
        NEW + "type: scoring", echoes("secret/a/1", "secret/b/1", "secret/c/1"), **files
    )


def test_require_pass_is_transitive():
    chained(b="secret/a", c="[secret/b]")
    results = check_all(
        failing_on(f"secret/{name}/1") for name in ("none", "a", "b", "c")
    )
    assert fields(results, "score") == [100, 0, 20, 50]


@pytest.mark.parametrize("name", ["secret/x", "secret/c", "secret/b", "secret", "a"])
def test_require_pass_must_name_an_earlier_group(refusal, name):
    chained(b=name)
    assert (
        f"b/test_group.yaml:2: require_pass: '{name}' is no group that comes before secret/b"
        in refusal()
    )


RULES_AND_MISSES = [
    ("secret/nope: {permitted: [AC]}", "'secret/nope' matches no group or case"),
    ("secret/nope: {required: [WA]}", "'secret/nope' matches no group or case"),
    ("secret/*-hard: {score: 1}", "'secret/*-hard' matches no group or case"),
    ("secret/1: {score: 1}", "'secret/1' is no group, so it has no score"),
    ("sample: {required: [AC]}", "'sample' matches no group or case"),
    ("secret: {use_for_time_limit: upper}", "no case in secret gave TLE"),
    ("sample: {permitted: [AC]}", ""),
    ("'secret/{0, 1}': {required: [AC]}", ""),
]


def test_a_rule_must_be_about_something():
    rules = ""
    for number, (rule, _) in enumerate(RULES_AND_MISSES):
        rules += f"accepted/s{number}.py:\n  {rule}\n"
        write("p", {f"submissions/accepted/s{number}.py": ECHO})
    package(NEW + "type: scoring", TWO, **{"submissions/submissions.yaml": rules})
    outcome = judge("run", "p")
    assert outcome.status == 1
    for number, (_, miss) in enumerate(RULES_AND_MISSES):
        result = outcome.by_solution[f"accepted/s{number}.py"]
        assert result["as_expected"] == (not miss)
        assert miss in (result["unexpected"] or "")


@pytest.mark.parametrize(
    ("settings", "margins"),
    [
        ("", (5, 2)),
        ("limits: {time_multiplier: 3, time_safety_margin: 4}", (3, 4)),
        (NEW, (2, 1.5)),
        ("problem_format_version: 2023-07-draft", (2, 1.5)),
        (
            NEW
            + "limits: {time_limit: 3, time_multipliers: {ac_to_time_limit: 1.25, time_limit_to_tle: 3}}",
            (1.25, 3),
        ),
    ],
)
def test_margins(settings, margins):
    package(settings)
    assert loaded().margins == (*margins, True)


@pytest.mark.parametrize("folder", ["invalid_input", "invalid_inputs"])
def test_invalid_inputs_keep_their_bytes_and_get_their_arguments(folder):
    files = {
        f"data/{folder}/test_group.yaml": "input_validator_args: [shared]",
        f"data/{folder}/crlf.in": b"1 2\r\n",
        f"data/{folder}/deep/own.in": "1",
        f"data/{folder}/deep/own.yaml": "input_validator_args: [own]",
        "data/invalid_output/1.in": "1",
        "data/valid_output/1.in": "1",
    }
    root = package(NEW, **files).absolute()
    problem = loaded()
    assert [
        (case.name, case.input.path, case.validations)
        for case in problem.tools.invalid_inputs
    ] == [
        (f"{folder}/crlf", f"{root}/data/{folder}/crlf.in", ((("", ("shared",)),),)),
        (
            f"{folder}/deep/own",
            f"{root}/data/{folder}/deep/own.in",
            ((("", ("own",)),),),
        ),
    ]
    assert list(problem.tests.cases) == ["secret/1"]
    assert [note.partition(":")[0] for note in problem.notes] == [
        "each of data/invalid_output, data/valid_output is not checked"
    ]
