"""Contestants that are held to a score, or to a verdict in each group, and what `verify` makes of subtasks."""

import pytest

from tests.support import judge, write
from tests.support.subtasks import CHECKER, NESTED, earning, scored

APART = NESTED.replace("include: small", "").replace("include: [medium]", "")
# It earns 20 + 15 + 0.
MIXED = "#!/bin/sh\nread n; case $n in 10) echo 0.5;; 100) echo x;; *) echo 1;; esac"


def test_each_rule_is_met_or_missed():
    rules = {
        "{score: 35}": None,
        "{score: 30..40}": None,
        "{score: 34}": "expected a score of 34, got 35",
        "{groups: {small: AC, medium: partial, large: WA}}": None,
        "{groups: {small: 20, medium: 15, large: rejected}}": None,
        "{groups: {small: [AC, TLE], large: [wa, tle]}}": None,
        "{groups: {medium: AC}}": "expected the full score in medium, but ten earned 50%",
        "{groups: {medium: 30}}": "expected a score of 30 in medium, got 15",
        "{groups: {small: WA}}": "no case in small gave WA",
        "{groups: {large: TLE}}": "hundred gave WA, but only AC or TLE is permitted in large",
    }
    stated = "".join(f"  s{n}.sh: {rule}\n" for n, rule in enumerate(rules))
    scored(f"{APART}contestants:\n{stated}")
    contestants = {f"s{n}.sh": MIXED for n in range(len(rules))}
    write("contestant/p/partially_accepted", contestants)
    outcome = judge("run")
    assert outcome.status == 1
    assert [result["unexpected"] for result in outcome.report["results"]] == list(
        rules.values()
    )


def test_a_score_may_be_written_as_it_is_shown():
    tests = NESTED.replace(
        "include: small", "include: small\n    scoring: per-case"
    ).replace("30", "10")
    scored(
        tests + "contestants: {s.py: {score: 26.67}}",
        partially_accepted__s=earning({10: "x"}),
    )
    assert judge("run").result["as_expected"]


def test_an_accepted_contestant_must_earn_everything_unless_its_score_is_stated():
    most = earning({100: 0.5})
    nothing = earning({1: 0})
    tests = NESTED + "contestants: {accepted/stated.py: {score: 75}}"
    scored(
        tests,
        accepted__plain=most,
        accepted__stated=most,
        wrong_answer__w=most,
        partially_accepted__p=nothing,
    )
    assert [
        (result["unexpected"] or "").partition(";")[0]
        for result in judge("run").report["results"]
    ] == [
        "expected the full score, got 75 of 100",
        "",
        "expected a partial score, got 0",
        "expected WA, got a partial score of 75",
    ]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (
            "slo.py: {score: 1}",
            "tests.yaml:17: slo.py: no such contestant; did you mean 'slow.py'?",
        ),
        ("slow.py: {score: 101}", "there are only 100 points to earn"),
        ("slow.py: {score: lots}", "expected a score such as 35"),
        ("slow.py: {groups: {tiny: AC}}", "tiny: no such group"),
        ("slow.py: {groups: {small: fine}}", "give a score, or one of AC,"),
        ("slow.py: {groups: {small: [WA, partial]}}", "a list holds verdicts"),
        ("slow.py:", "give it 'score:' or 'groups:'"),
    ],
)
def test_a_bad_rule_is_named(line, said):
    scored(f"{NESTED}contestants:\n  {line}\n", partially_accepted__slow=earning({}))
    outcome = judge("list", "p")
    assert (outcome.status, said in outcome.prose) == (2, True), outcome.prose


def test_verify_takes_included_cases_and_counts_a_loss_of_points_as_a_catch():
    scored(accepted__a=earning({}), partially_accepted__p=earning({1: 0.5, 2: 0.5}))
    write(
        ".",
        {"c.py": CHECKER.replace('jury.reject("not a share")', "jury.accept(score=0)")},
    )
    outcome = judge("verify", "--time-limit", "20")
    assert outcome.status == 0, outcome.out
    assert "partially_accepted/p.py (2) one, two" in outcome.prose


def test_verify_names_a_copy_and_a_group_without_cases():
    scored(
        APART.replace("input: 10}", "input: 2}") + "  - {name: later, points: 5}\n",
        accepted__a=earning({}),
    )
    outcome = judge("verify", "--time-limit", "20")
    assert outcome.status == 1
    assert (
        "ten is the same as two; group medium can have 'include: small'"
        in outcome.prose
    )
    assert "no case earns the points of these groups later" in outcome.prose


@pytest.mark.parametrize("stated", ["", "contestants: {p.sh: {score: 80}}"])
def test_timeouts_in_one_group_do_not_cost_verify_the_points_of_the_next(stated):
    tests = APART.replace(
        "{name: one, input: 1}",
        ", ".join(f"{{name: c{n}, input: {n}}}" for n in (3, 4, 5, 6)),
    )
    scored(tests + stated)
    # A shell starts so quickly that the time limit can be short.
    slow = "#!/bin/sh\nread n\nwhile [ $n -lt 10 ]; do :; done\necho 1"
    right = "#!/bin/sh\necho 1"
    write("contestant/p", {"accepted/a.sh": right, "partially_accepted/p.sh": slow})
    outcome = judge("verify", "--time-limit", "0.03", "--jobs", "1")
    assert "every wrong contestant is caught" in outcome.prose
    assert "partially_accepted/p.sh (3) c3, c4, c5" in outcome.prose
