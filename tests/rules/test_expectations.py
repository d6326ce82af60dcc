"""What a folder's name, or a rule of submissions.yaml, asks of a solution."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.rules.expectations import glob_matches, rank
from tests.rules.builders import (
    ANYTHING,
    folder,
    result,
    rule,
    seeded,
    share,
    unexpected,
)

VERDICTS = ("AC", "WA", "TLE", "MLE", "OLE", "RE", "ILE", "CE", "JE")


def satisfying(expectation, **how):
    return " ".join(
        verdict for verdict in VERDICTS if not unexpected(expectation, verdict, **how)
    )


@pytest.mark.parametrize(
    ("name", "in_a_workspace", "in_a_package"),
    [
        ("accepted", "AC", "AC"),
        ("wrong_answer", "WA", "WA"),
        ("time_limit_exceeded", "TLE", "TLE ILE"),
        ("idleness_limit_exceeded", "ILE", "TLE ILE"),
        ("memory_limit_exceeded", "MLE", "MLE OLE RE"),
        ("output_limit_exceeded", "OLE", "MLE OLE RE"),
        ("run_time_error", "RE", "MLE OLE RE"),
        ("compile_error", "CE", "CE"),
        ("rejected", "WA TLE MLE OLE RE ILE", "WA TLE MLE OLE RE ILE"),
        ("brute_force", "TLE MLE OLE RE ILE", "TLE MLE OLE RE ILE"),
    ],
)
def test_the_verdicts_that_satisfy_a_folder(name, in_a_workspace, in_a_package):
    assert satisfying(folder(name)) == in_a_workspace
    assert satisfying(folder(name, package=True)) == in_a_package


def test_an_unknown_folder_expects_nothing():
    assert folder("drafts") is None
    assert satisfying(ANYTHING) == " ".join(VERDICTS)


def test_on_a_selection_nothing_must_fail_but_no_other_failure_is_allowed():
    assert satisfying(folder("wrong_answer"), whole=False) == "AC WA"


@pytest.mark.parametrize(
    ("name", "verdict", "message"),
    [
        ("accepted", "TLE", "expected AC, got TLE"),
        ("wrong_answer", "CE", "expected WA, got CE"),
        ("rejected", "AC", "expected rejected, got AC"),
        ("partially_accepted", "JE", "expected partially_accepted, got JE"),
    ],
)
def test_a_miss_names_both_verdicts(name, verdict, message):
    assert unexpected(folder(name), verdict) == message


@pytest.mark.parametrize(
    ("name", "verdict", "how", "message"),
    [
        ("wrong_answer", "MLE", {}, "expected WA, got MLE"),
        (
            "wrong_answer",
            "WA",
            {"grader_says": "RE", "score": 5},
            "expected WA, but the grader's verdict is RE",
        ),
        (
            "wrong_answer",
            "WA",
            {"grader_says": "AC"},
            "expected WA, but the grader's verdict is AC",
        ),
        ("accepted", "AC", {"cases": {"1": "AC"}}, ""),
        ("wrong_answer", "WA", {"cases": {"1": "WA"}}, ""),
        (
            "accepted",
            "TLE",
            {"grader_says": "AC", "cases": {"1": "AC", "2": "TLE"}},
            "expected AC on every case, but 2 gave TLE, which the grader forgives",
        ),
        (
            "accepted",
            "AC",
            {"grader_says": "WA"},
            "expected AC, but the grader's verdict is WA",
        ),
        (
            "wrong_answer",
            "WA",
            {"grader_says": "AC", "score": 50},
            "expected WA, but the grader's verdict is AC, with a score of 50; move it to partially_accepted",
        ),
    ],
)
def test_a_miss_names_the_grader_where_its_verdict_is_another(
    name, verdict, how, message
):
    assert unexpected(folder(name, package=True), verdict, **how) == message


@pytest.mark.parametrize(("package", "expected"), [(True, "AC"), (False, "WA")])
def test_only_a_package_goes_by_the_verdict_of_its_grader(package, expected):
    folders = {
        "AC": folder("accepted", package=package),
        "WA": folder("wrong_answer", package=package),
    }
    assert [
        name
        for name, each in folders.items()
        if not unexpected(each, "WA", grader_says="AC")
    ] == [expected]


@pytest.mark.parametrize(
    ("verdict", "how", "message"),
    [
        ("WA", {"score": 40}, ""),
        ("AC", {"score": 99.5}, ""),
        ("AC", {"score": 0}, ""),
        ("AC", {"score": 100}, "expected a partial score, got 100"),
        ("WA", {"score": 0}, "expected a partial score, got 0"),
        ("AC", {"score": 100, "minimise": True}, ""),
        (
            "AC",
            {"score": 5, "minimise": True, "lowest": 5},
            "expected a partial score, got 5",
        ),
        ("WA", {"score": 0, "grader_says": "AC"}, "expected a partial score, got 0"),
        ("WA", {"score": 0, "grader_says": "AC", "minimise": True}, ""),
        ("WA", {"score": 0, "minimise": True}, "expected a partial score, got 0"),
        ("AC", {"score": 100, "whole": False}, ""),
        ("WA", {"score": 0, "whole": False}, ""),
    ],
)
def test_partially_accepted(verdict, how, message):
    assert (
        unexpected(folder("partially_accepted", package=True), verdict, **how)
        == message
    )


TRIAL = {
    "cases": {
        "sample/1": "AC",
        "secret/a/1": result("WA", message="off by one", phrases=("far down",)),
        "secret/b/1": "MLE",
    },
    "groups": {"sample": 0, "secret/a": 10, "secret/b": 30, "secret": 40},
    "score": 40,
}


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"permitted": "AC WA RE"}, ""),
        ({"permitted": "WA AC"}, "secret/b/1 gave MLE, but only AC or WA is permitted"),
        ({"scope": "sample", "permitted": "AC"}, ""),
        (
            {"scope": "secret", "permitted": "AC"},
            "secret/a/1 gave WA, but only AC is permitted in secret",
        ),
        ({"required": "RE TLE"}, ""),
        ({"required": "TLE"}, "no case gave TLE"),
        (
            {"scope": "secret/a", "required": "TLE RE"},
            "no case in secret/a gave RE or TLE",
        ),
        ({"scope": "secret/absent", "required": "TLE"}, ""),
        ({"message": "by one"}, ""),
        ({"message": "far down"}, ""),
        (
            {"scope": "sample", "message": "far down"},
            "no judge message in sample holds 'far down'",
        ),
        ({"fault": "no such group"}, "no such group"),
        (
            {"scope": "sample", "message": "by one"},
            "no judge message in sample holds 'by one'",
        ),
        ({"score": (40, 40)}, ""),
        ({"score": (40.0000001, 50)}, ""),
        ({"score": (30, 39.9999999)}, ""),
        ({"score": (41, 41)}, "expected a score of 41, got 40"),
        ({"score": (0, 39.5)}, "expected a score of 0 to 39.5, got 40"),
        ({"scope": "secret", "score": (40, 40)}, ""),
        ({"scope": "secret/*", "score": (10, 30)}, ""),
        (
            {"scope": "secret/*", "score": (10, 20)},
            "expected a score of 10 to 20 in secret/*, got 30",
        ),
    ],
)
def test_rules_of_submissions_yaml(demands, message):
    assert unexpected(rule(**demands), "WA", **TRIAL) == message


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"required": "TLE"}, ""),
        ({"message": "absent"}, ""),
        ({"score": (100, 100)}, ""),
        ({"permitted": "AC"}, "secret/a/1 gave WA, but only AC is permitted"),
    ],
)
def test_on_a_selection_only_permitted_applies(demands, message):
    assert unexpected(rule(**demands), "WA", whole=False, **TRIAL) == message


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("", "secret/1", True),
        ("secret", "secret/a/1", True),
        ("secret/", "secret/1", True),
        ("secret/a", "secret/ab", False),
        ("a", "secret/a", False),
        ("*/big-*", "secret/big-3", True),
        ("*/1", "secret/a/1", False),
        ("secret/{a,b}", "secret/b/1", True),
        ("secret/{a,b}", "secret/c/1", False),
        ("{a,b{c,d}}", "bd", True),
        ("a,b", "a", False),
        ("{a, b} c", "b c", True),
        ("{a", "{a", True),
        ("a.py", "a_py", False),
    ],
)
def test_globs(pattern, path, matches):
    assert glob_matches(pattern, path) is matches


@seeded
@given(st.text("ab.+?[]()\\|^$,", min_size=1, max_size=6))
def test_a_name_without_stars_or_braces_covers_itself_and_its_contents_only(name):
    paths = (name, f"{name}/1", f"{name}x", f"x{name}")
    assert [glob_matches(name, path) for path in paths] == [True, True, False, False]


def test_contestants_are_ordered_by_folder_and_then_by_name():
    names = [
        "accepted/a",
        "accepted/b",
        "partially_accepted/a",
        "wrong_answer/a",
        "rejected/a",
        "drafts/a",
    ]
    assert sorted(names[1:] + names[:1], key=rank) == names


def test_a_contestant_deep_in_a_folder_is_ordered_by_the_top_one():
    assert rank("accepted/team/a")[0] == rank("accepted/a")[0]


def test_rejected_in_a_package_goes_by_the_grader():
    assert unexpected(folder("rejected", package=True), "WA", grader_says="AC")


def test_a_score_of_nothing_is_held_to_the_rule():
    assert (
        unexpected(rule(score=(1, 2)), "WA", score=0)
        == "expected a score of 1 to 2, got 0"
    )


@pytest.mark.parametrize(
    ("least", "as_full", "as_not_full", "as_partial"),
    [
        (
            result(fraction=1),
            "",
            "no case in g lost points",
            "no case in g lost points",
        ),
        (
            result(fraction=0.25),
            "expected the full score in g, but g/2 earned 25%",
            "",
            "",
        ),
        (
            "TLE",
            "expected the full score in g, but g/2 gave TLE",
            "",
            "expected a partial score in g, but g/2 gave TLE",
        ),
    ],
)
def test_what_the_least_case_of_a_group_must_earn(
    least, as_full, as_not_full, as_partial
):
    cases = {"g/1": "AC", "g/2": least, "other/1": "WA"}
    wanted = (
        share(full=True, group="g"),
        share(full=False, group="g"),
        share(partial=True, group="g"),
    )
    assert [unexpected(each, cases=cases) for each in wanted] == [
        as_full,
        as_not_full,
        as_partial,
    ]


def test_no_points_need_be_lost_on_part_of_a_test_set():
    assert unexpected(share(partial=True), cases={"g/1": "AC"}, whole=False) == ""
