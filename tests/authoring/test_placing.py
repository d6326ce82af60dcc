"""Which group takes a new case, and what `add` says that it catches."""

from pathlib import Path

import pytest
import yaml

from tests.support import judge, program, snapshot, write
from tests.support.rows import long_except
from tests.support.subtasks import NESTED, earning, scored

DISJOINT = """
groups:
  - {name: samples, cases: [{name: sample, input: 55}]}
  - {name: low, points: 40, validator_args: 1 9, cases: [{name: one, input: 1}]}
  - {name: high, points: 60, validator_args: 100 999, cases: [{name: hundred, input: 100}]}
"""


def add(number, *options):
    return judge("add", "p", "--name", "new", *options, stdin=b"%d\n" % number)


NEEDING = NESTED.replace("include", "need")
# The test set, the new input, and the group that takes it.
PLACES = {
    "low": (DISJOINT, 7, "low"),
    "high": (DISJOINT, 700, "high"),
    "included twice": (NESTED, 7, "small"),
    "included": (NESTED, 70, "medium"),
    "including": (NESTED, 700, "large"),
    "needed twice": (NEEDING, 7, "small"),
    "needed": (NEEDING, 70, "medium"),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_case_goes_to_a_group_whose_constraints_it_meets(place):
    tests, number, group = PLACES[place]
    scored(tests)
    assert f"Added new to group {group} in" in add(number).prose
    groups = yaml.safe_load(Path("testdata/p/tests.yaml").read_text())["groups"]
    holders = [found["name"] for found in groups if found["cases"][-1]["name"] == "new"]
    assert holders == [group]


@pytest.mark.parametrize("place", long_except(PLACES, "included twice"))
def test_an_added_case_is_judged_once_in_its_group(place):
    tests, number, group = PLACES[place]
    scored(tests)
    assert add(number).status == 0
    outcome = judge("check", "p", "--case", "new", "--", "echo", "1")
    assert [case["group"] for case in outcome.result["cases"]] == [group]


def test_a_case_that_fits_no_scored_group_is_refused_with_each_reason():
    before = snapshot(scored(DISJOINT))
    outcome = add(50)
    assert (outcome.status, snapshot(Path.cwd())) == (2, before)
    assert "it meets the constraints of no group" in outcome.prose
    assert [line.split(":")[0] for line in outcome.err.splitlines()[-2:]] == [
        "  high",
        "  low",
    ]


def test_a_named_group_refuses_what_breaks_its_constraints_even_by_force():
    before = snapshot(scored(DISJOINT))
    outcome = add(700, "--group", "low", "--force")
    assert (outcome.status, snapshot(Path.cwd())) == (2, before)
    assert (
        "It breaks the constraints of group low, and meets those of high."
        in outcome.prose
    )


def test_a_dry_run_says_what_is_new_and_writes_nothing():
    contestants = {
        "accepted__right": earning({}),
        "wrong_answer__known": earning({1: "x", 7: "x"}),
        "wrong_answer__unseen": earning({7: "x"}),
        "partially_accepted__held": earning({100: "x", 7: 0.5}),
    }
    before = snapshot(
        scored(NESTED + "contestants: {held.py: {score: 50}}", **contestants)
    )
    outcome = add(7, "--dry-run")
    assert (outcome.status, snapshot(Path.cwd())) == (0, before)
    said, _, news = outcome.prose.partition("no other case does:")
    assert "Would add new to group small" in said
    assert (
        "It counts in medium and large too. It defeats 3 of 4 contestants: 50% partially"
        in said
    )
    assert "unseen.py passed every other case, and falls from 100 points to 0" in news
    assert "held.py falls from 50 points to 25" in news
    assert "misses its expectation: expected a score of 50, got 25" in news
    assert "known.py" not in news


def test_a_case_that_only_repeats_a_catch_says_so():
    scored(wrong_answer__known=earning({1: "x", 7: "x"}))
    assert "It catches nothing new." in add(7).prose


def test_new_shares_of_a_per_case_group_can_break_a_stated_score():
    tests = (
        NESTED.replace("scoring: min", "scoring: per-case")
        + "contestants: {p.py: {score: 87.5}}"
    )
    scored(tests, partially_accepted__p=earning({100: "x"}))
    outcome = add(700)
    assert "It catches nothing new." in outcome.prose
    assert "expected a score of 87.5, got 90" in outcome.prose


def test_a_case_on_which_an_accepted_solution_loses_points_is_refused():
    before = snapshot(scored(accepted__a=earning({7: 0.5})))
    outcome = add(7)
    assert (outcome.status, snapshot(Path.cwd())) == (1, before)
    assert "an accepted solution loses points on it" in outcome.prose


def test_stress_saves_into_a_group_that_fits():
    scored(DISJOINT + "stress: [same n=2..9]")
    write(".", {"testdata/p/generators/same.py": "import sys\nprint(sys.argv[1][2:])"})
    outcome = judge(
        "stress",
        "p",
        program("#!/bin/sh\necho x", "wrong.sh"),
        "--save",
        "found",
        "--shrink-seconds",
        "0.01",
        "--seed",
        "1",
    )
    assert "Added found to group low" in outcome.prose
