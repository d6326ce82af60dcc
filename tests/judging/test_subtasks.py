"""Groups that include and need others, and partial scores in every report."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

import harness
from harness.judging.collector import CaseOrder, ResultCollector, StopRule
from harness.judging.options import Options
from harness.judging.session import Session
from tests.support import judge, program, short_and_long
from tests.support.docs import walk_through
from tests.support.subtasks import NESTED, scored

NEEDING = NESTED.replace("include:", "need:")


def earning(shares):
    """A solution that earns these shares on these inputs, and all points on the rest."""
    replies = "".join(f"{n}) echo {share};; " for n, share in shares.items())
    return program(f"#!/bin/sh\nread n\ncase $n in {replies}*) echo 1;; esac", "s.sh")


def check(solution, *options):
    return judge("check", "p", solution, *options)


def scores(outcome):
    return {group["name"]: group["score"] for group in outcome.result["groups"]}


def test_an_included_case_runs_once_and_counts_in_each_group():
    scored()
    outcome = check(earning({2: 0.5}), "--keep", "kept")
    assert scores(outcome) == {"small": 10, "medium": 15, "large": 25}
    cases = {case["name"]: case["groups"] for case in outcome.result["cases"]}
    assert (len(outcome.result["cases"]), cases["two"]) == (
        4,
        ["small", "medium", "large"],
    )
    assert "4 cases, 1 s" in outcome.out
    assert "Kept 4 cases" in outcome.out


def test_a_group_says_which_included_case_it_fails():
    scored()
    outcome = check(earning({10: "x"}))
    assert scores(outcome) == {"small": 20, "medium": 0, "large": 0}
    assert "large WA 0/50 3/4 fails ten, a case of medium" in outcome.prose
    assert outcome.out.count("WA on case ten") == 1


def test_a_selected_group_brings_the_cases_that_it_includes():
    scored()
    outcome = check(earning({1: 0.5}), "--group", "medium")
    assert (scores(outcome), len(outcome.result["cases"])) == ({"medium": 15}, 3)


def test_included_cases_have_their_share_of_a_per_case_group():
    scored(NESTED.replace("scoring: min", "scoring: per-case"))
    assert scores(check(earning({1: "x", 100: 0.5})))["large"] == 50 * 2.5 / 4


def test_a_group_that_needs_a_failed_one_says_so_in_every_report():
    scored(NEEDING)
    outcome = check(earning({1: "x"}), "--junit", "j.xml", "--html", "r.html")
    assert [(g["score"], g["blocked_by"]) for g in outcome.result["groups"]] == [
        (0, []),
        (0, ["small"]),
        (0, ["medium"]),
    ]
    for text in (outcome.prose, Path("j.xml").read_text(), Path("r.html").read_text()):
        assert "needs small, which failed" in text


def test_a_partial_score_meets_a_need():
    scored(NEEDING)
    assert scores(check(earning({1: 0.5}))) == {"small": 10, "medium": 30, "large": 50}


def test_a_group_that_never_ran_is_not_blamed():
    scored(NESTED.replace("include: small", "").replace("include:", "need:"))
    outcome = check(earning({1: "x"}), "--fail-fast")
    assert [group["blocked_by"] for group in outcome.result["groups"]] == [[], [], []]


def test_an_included_case_must_meet_both_groups_constraints():
    scored(NESTED.replace("1 99", "2 99"))
    outcome = check(earning({}))
    assert (outcome.status, "case 'one': invalid input" in outcome.prose) == (2, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            "include: smal",
            "tests.yaml:8: include: no group 'smal'; did you mean 'small'?",
        ),
        ("need: large", "group 'large' comes after 'medium'; move it above"),
        ("need: [medium]", "group 'medium' names itself"),
        ("include: small, large", "write a list as [a, b]"),
        (
            "include: small\n    checker_args: strict",
            "group 'small' has other checker_args",
        ),
    ],
)
def test_a_bad_link_is_named(line, said):
    scored(NESTED.replace("include: small", line))
    outcome = judge("list", "p")
    assert (outcome.status, said in outcome.prose) == (2, True), outcome.prose


def test_the_listing_names_links_scoring_and_each_case_once():
    scored(NESTED.replace("scoring: min", "scoring: per-case"))
    outcome = judge("list", "p")
    assert "medium (30 points, 3 cases; includes small)" in outcome.prose
    large = "large (50 points, 4 cases, scored per case; includes small, medium)"
    assert large in outcome.prose
    assert outcome.out.count("two") == 1
    assert judge("show", "p", "zzz").prose.endswith(
        "choose from one, two, ten, hundred"
    )


def test_progress_counts_an_included_case_once():
    with Session(Options(config=str(scored()))) as session:
        tally = ResultCollector(StopRule(), CaseOrder(session.loader.load("p").tests))
    assert [tally.progress for _ in tally.cases_to_run()] == [
        "1/4",
        "2/4",
        "3/4",
        "4/4",
    ]


def test_a_partial_score_is_a_result_of_its_own():
    scored()
    outcome = check(earning({100: 0.85}), "--junit", "j.xml", "--html", "r.html")
    result = outcome.result
    assert (outcome.status, result["verdict"], result["partial"], result["score"]) == (
        0,
        "AC",
        True,
        92.5,
    )
    assert [(c["share"], c["score"], c["max_score"]) for c in result["cases"][2:]] == [
        (1, 30, 30),
        (0.85, 42.5, 50),
    ]
    assert [group["lost_points_on"] for group in result["groups"]] == [
        [],
        [],
        ["hundred"],
    ]
    for said in (
        "s.sh partial 92.5/100",
        "hundred 85% earns 0.85",
        "0 of 1 solution accepted, 1 with a partial",
    ):
        assert said in outcome.prose
    suite = ElementTree.parse("j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("4", "0")
    assert suite.find("*/property[@name='score of large']").get("value") == "42.5/50"
    assert (
        "85% of its points" in suite.find("testcase[@name='hundred']/system-out").text
    )
    page = Path("r.html").read_text()
    assert (page.count("<td class=partial>"), "Score 42.5/50" in page) == (1, True)


def test_a_full_score_is_not_partial():
    scored()
    outcome = check(earning({}))
    assert (outcome.result["partial"], "partial" in outcome.out) == (False, False)


def test_the_api_has_the_scores():
    scored()
    result = harness.check("p", earning({100: 0.5}))
    assert (result.partial, [case.score for case in result.cases]) == (
        True,
        [20, 20, 30, 25],
    )


@short_and_long(verify=("verify coin --repeat 1", "verify coin"))
def test_the_heavy_coin_works_as_the_page_has_it(verify):
    walk_through("subtasks.md", rewrite=("verify coin", verify))
