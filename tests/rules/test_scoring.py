"""Scores of groups, under points and under legacy graders."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.errors import JudgeError
from harness.model.results import CaseResult
from harness.model.test_set import CaseRef, Group, Points
from harness.model.verdict import Verdict
from harness.rules.scoring import score_groups
from tests.rules.builders import (
    cases_of,
    graded,
    group,
    legacy,
    moot_after,
    points,
    result,
    score_fault,
    scores,
    seeded,
    stakes,
)

ALL_OR_NOTHING = points("pass-fail", 30, per_case=30)
PER_CASE = points("sum", 30, per_case=10)
WEAKEST = points("min", 30, per_case=30)
UNBOUNDED = points("sum", None)


@pytest.mark.parametrize(
    ("rules", "results", "expected"),
    [
        (ALL_OR_NOTHING, {}, ("AC", 30, 30)),
        (ALL_OR_NOTHING, {"2": "WA", "3": "RE"}, ("WA", 0, 30)),
        (PER_CASE, {}, ("AC", 30, 30)),
        (PER_CASE, {"2": "TLE"}, ("TLE", 20, 30)),
        (PER_CASE, {"3": None}, ("WA", 20, 30)),
        (PER_CASE, {"1": result(fraction=0.25)}, ("AC", 22.5, 30)),
        (PER_CASE, {"1": result(fraction=0)}, ("AC", 20, 30)),
        (PER_CASE, {"1": result(score=4)}, ("AC", 24, 30)),
        (PER_CASE, {"1": result(score=0)}, ("AC", 20, 30)),
        (PER_CASE, {"1": result("WA", score=4)}, ("WA", 20, 30)),
        (WEAKEST, {"1": result(fraction=0.5), "2": result(score=12)}, ("AC", 12, 30)),
        (WEAKEST, {"3": "WA"}, ("WA", 0, 30)),
        (UNBOUNDED, {name: result(score=500) for name in "123"}, ("AC", 1500, None)),
        (points("sum", 50, per_case=10), {}, ("AC", 30, 30)),
        (points("sum", 0.3, per_case=0.1), {}, ("AC", 0.3, 0.3)),
    ],
)
def test_a_group_with_points(rules, results, expected):
    assert graded(group("a", rules, "1", "2", "3"), results) == {"a": expected}


def test_nested_groups_add_up_and_come_after_their_members():
    secret = group(
        "secret",
        UNBOUNDED,
        group("a", ALL_OR_NOTHING, "1"),
        group("b", PER_CASE, "2", "3", "4"),
    )
    assert list(graded(group("", UNBOUNDED, secret), {"3": "RE"}).items()) == [
        ("a", ("AC", 30, 30)),
        ("b", ("RE", 20, 30)),
        ("secret", ("RE", 50, 60)),
        ("", ("RE", 50, 60)),
    ]


@pytest.mark.parametrize(
    ("results", "expected"),
    [({}, {"a": 30, "b": 70, "": 100}), ({"1": "WA"}, {"a": 20, "b": 0, "": 20})],
)
def test_a_group_earns_nothing_unless_the_one_it_requires_passes(results, expected):
    dependent = group("b", points("pass-fail", 70, requires=["a"]), "4")
    assert (
        scores(
            group("", UNBOUNDED, group("a", PER_CASE, "1", "2", "3"), dependent),
            results,
        )
        == expected
    )


@pytest.mark.parametrize(
    ("name", "rules", "message"),
    [
        (
            "a",
            points("sum", 15, per_case=10),
            "group a scored 20, above its maximum of 15",
        ),
        ("a", legacy(accept=10, highest=15), "group a scored 20, above its range"),
        ("", legacy(accept=10, highest=15), "group data scored 20, above its range"),
    ],
)
def test_a_score_above_the_maximum_is_a_judge_error(name, rules, message):
    with pytest.raises(JudgeError, match=message):
        scores(group(name, rules, "1", "2"))


@pytest.mark.parametrize(
    ("flags", "score"),
    [
        ("", 12),
        ("sum", 12),
        ("avg", 4),
        ("min", 1),
        ("max", 8),
        ("max min", 1),
        ("min max", 8),
    ],
)
def test_legacy_score_modes(flags, score):
    results = {"1": result(score=3), "2": result(score=8), "3": result(score=1)}
    assert scores(group("a", legacy(flags), "1", "2", "3"), results) == {"a": score}


@pytest.mark.parametrize(
    ("flags", "verdicts", "expected"),
    [
        ("", "AC AC", "AC"),
        ("", "WA OLE", "OLE"),
        ("", "OLE ILE", "ILE"),
        ("", "ILE TLE", "TLE"),
        ("", "TLE MLE", "MLE"),
        ("", "MLE RE", "RE"),
        ("worst_error", "WA RE TLE", "RE"),
        ("first_error", "AC WA RE", "WA"),
        ("first_error worst_error", "WA RE", "RE"),
        ("always_accept", "WA RE", "AC"),
        ("always_accept", "AC JE", "JE"),
        ("accept_if_any_accepted", "WA AC", "AC"),
        ("accept_if_any_accepted", "WA RE", "RE"),
        ("accept_if_any_accepted first_error", "WA RE", "WA"),
    ],
)
def test_legacy_verdict_modes(flags, verdicts, expected):
    results = {
        f"case{place}": verdict for place, verdict in enumerate(verdicts.split())
    }
    assert graded(group("a", legacy(flags), *results), results)["a"][0] == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (legacy(accept=10), ("RE", 10, 30)),
        (legacy(accept=10, on_reject="break"), ("WA", 10, 30)),
        (legacy(accept=10, reject=2), ("RE", 14, 30)),
        (legacy(accept=10, reject=2, on_reject="break"), ("WA", 12, 30)),
        (legacy("avg", accept=10, on_reject="break"), ("WA", 5, 10)),
        (legacy(accept=10, highest=100), ("RE", 10, 100)),
    ],
)
def test_a_legacy_group_with_rejected_cases(rules, expected):
    assert graded(group("a", rules, "1", "2", "3"), {"2": "WA", "3": "RE"}) == {
        "a": expected
    }


@pytest.mark.parametrize(("flags", "total"), [("", 0), ("always_accept", 10)])
def test_a_rejected_legacy_group_passes_its_score_up_but_a_rejected_root_scores_nothing(
    flags, total
):
    root = group("", legacy(flags), group("a", legacy(accept=10), "1", "2"))
    assert scores(root, {"2": "WA"}) == {"a": 10, "": total}


@pytest.mark.parametrize(
    ("flags", "sample", "expected"),
    [
        ("", "AC", ("AC", 11, 11)),
        ("ignore_sample", "AC", ("AC", 10, 10)),
        ("ignore_sample", "WA", ("AC", 10, 10)),
    ],
)
def test_ignore_sample(flags, sample, expected):
    root = group(
        "",
        legacy(flags),
        group("sample", legacy(), "1"),
        group("secret", legacy(accept=10), "2"),
    )
    assert graded(root, {"1": sample})[""] == expected


def test_ignore_sample_means_nothing_below_the_root():
    assert scores(group("secret", legacy("ignore_sample"), "1", "2")) == {"secret": 2}


def test_only_an_accepted_legacy_case_keeps_its_reported_score_and_one_that_did_not_run_earns_nothing():
    results = {"1": result(score=10), "2": result("WA", score=10), "3": None}
    assert graded(group("a", legacy(reject=2), "1", "2", "3"), results) == {
        "a": ("WA", 12, None)
    }


def test_where_the_validator_gives_scores_a_rejected_case_has_no_known_maximum():
    assert graded(group("a", legacy(needs_score=True), "1"), {"1": "WA"}) == {
        "a": ("WA", 0, None)
    }


def low_ranged(on_reject="continue"):
    return group(
        "",
        legacy("always_accept", lowest=2),
        group("a", legacy(on_reject=on_reject), "1", "2"),
    )


@pytest.mark.parametrize(
    ("root", "results"),
    [(low_ranged(), {"2": "WA"}), (low_ranged("break"), {"1": "WA", "2": None})],
)
def test_a_score_below_the_range_is_a_judge_error(root, results):
    with pytest.raises(
        JudgeError, match=r"group data scored \d, below its range, which ends at 2$"
    ):
        graded(root, results)


def test_a_score_may_be_below_the_range_if_cases_were_left_out_or_the_group_is_rejected():
    assert (
        graded(low_ranged(), {"2": None})[""]
        == graded(low_ranged(), {"2": "WA"}, whole=False)[""]
        == ("AC", 1, 2)
    )
    assert scores(group("a", legacy(lowest=2), "1"), {"1": "WA"}) == {"a": 0}


@pytest.mark.parametrize("score", [0.9999999, 1.0000001])
def test_a_range_allows_for_rounding(score):
    assert scores(
        group("a", legacy(lowest=1, highest=1), "1"), {"1": result(score=score)}
    ) == {"a": score}


def test_a_requirement_passes_down_a_chain_and_into_inner_groups():
    first, second = (
        group("a", points("pass-fail", 20), "1"),
        group("b", points("pass-fail", 30, requires=["a"]), "2"),
    )
    third = group(
        "c", points("sum", None, requires=["b"]), group("inner", ALL_OR_NOTHING, "3")
    )
    assert set(
        scores(group("", UNBOUNDED, first, second, third), {"1": "WA"}).values()
    ) == {0}


@pytest.mark.parametrize(
    ("effect", "expected"), [("passes", 12 + 20), ("caps", 10 + 10), ("fails", 0)]
)
def test_a_partial_score_in_a_group_that_is_required_through_another(effect, expected):
    def requiring(name, rules):
        return rules._replace(requires=(name,), partial_requirement=effect)

    first = group("first", points("min", 10, per_case=10), "a", "b")
    middle = group("middle", requiring("first", points("pass-fail", 0)), "c")
    last = group("last", requiring("middle", points("sum", 40, per_case=20)), "d", "e")
    root = group("", points("sum", None), first, middle, last)
    assert scores(root)["last"] == 40
    assert (
        scores(root, {"b": result(score=5), "d": result(fraction=0.6)})["last"]
        == expected
    )


def test_an_empty_legacy_group_is_accepted_without_points():
    assert graded(group("a", legacy("min", highest=5))) == {"a": ("AC", 0, 5)}


def test_a_custom_grader_gets_the_flags_and_the_results_up_to_the_break():
    calls = []

    def grader(members, flags):
        calls.append((members, flags))
        return "TLE", 7

    root = group(
        "a", legacy("x y", custom=True, accept=3, on_reject="break"), "1", "2", "3"
    )
    assert graded(root, {"2": "WA"}, grader=grader) == {"a": ("TLE", 7, None)}
    assert calls == [([("AC", 3), ("WA", 0)], ["x", "y"])]


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        (UNBOUNDED, PER_CASE, {}),
        (UNBOUNDED, ALL_OR_NOTHING, {"inner": "inner"}),
        (UNBOUNDED, WEAKEST, {"inner": "inner"}),
        (ALL_OR_NOTHING, WEAKEST, {"outer": "outer", "inner": "outer"}),
        (WEAKEST, PER_CASE, {"outer": "outer"}),
        (legacy(), legacy(), {}),
        (legacy(), legacy(on_reject="break"), {"inner": "inner"}),
        (
            legacy(on_reject="break"),
            legacy(on_reject="break"),
            {"outer": "outer", "inner": "outer"},
        ),
        *(
            (legacy(on_reject="break"), forgiving, {"outer": "outer", "inner": "inner"})
            for forgiving in (
                legacy("always_accept", on_reject="break"),
                legacy("accept_if_any_accepted", on_reject="break"),
                legacy(custom=True, on_reject="break"),
            )
        ),
    ],
)
def test_the_group_that_a_failed_case_loses(outer, inner, expected):
    assert stakes(group("outer", outer, group("inner", inner, "1"))) == expected


@pytest.mark.parametrize(
    ("rules", "reported", "fault"),
    [
        (PER_CASE, result(), ""),
        (PER_CASE, result(score=0), ""),
        (PER_CASE, result(score=10.0000001), ""),
        (PER_CASE, result(fraction=0), ""),
        (PER_CASE, result(fraction=1), ""),
        (PER_CASE, result("JE", score=99), ""),
        (UNBOUNDED, result(score=1e9), ""),
        (UNBOUNDED, result("WA"), ""),
        (legacy(), result(score=-5), ""),
        (legacy(), result(), ""),
        (legacy(needs_score=True), result(score=0), ""),
        (legacy(needs_score=True), result("WA"), ""),
        (
            legacy(needs_score=True),
            result(),
            "wrote no score.txt, which 'validation: custom score' calls for",
        ),
        (points("pass-fail", 0), result(score=5), ""),
        (
            PER_CASE,
            result(score=1, fraction=1),
            "reported both a score and a multiplier",
        ),
        (
            PER_CASE,
            result("WA", score=0),
            "reported a score for an output that it rejected",
        ),
        (ALL_OR_NOTHING, result(fraction=1), "reported a score in a pass-fail group"),
        (PER_CASE, result(fraction=1.5), "reported the multiplier 1.5, outside 0 to 1"),
        (
            PER_CASE,
            result(fraction=-0.5),
            "reported the multiplier -0.5, outside 0 to 1",
        ),
        (
            PER_CASE,
            result(score=10.5),
            "reported the score 10.5, outside the case's range",
        ),
        (
            PER_CASE,
            result(score=-0.5),
            "reported the score -0.5, outside the case's range",
        ),
        (UNBOUNDED, result(), "wrote no score.txt in a group without a maximum score"),
    ],
)
def test_faults_in_a_reported_score(rules, reported, fault):
    assert score_fault(rules, reported) == fault


def legacy_rules(*score_modes):
    return st.builds(
        lambda score_mode, verdict_mode, **more: legacy(
            f"{score_mode} {verdict_mode}", **more
        ),
        st.sampled_from(score_modes),
        st.sampled_from(
            ["worst_error", "first_error", "always_accept", "accept_if_any_accepted"]
        ),
        on_reject=st.sampled_from(["break", "continue"]),
        accept=st.integers(1, 9),
    )


points_rules = st.builds(
    points,
    st.sampled_from(["pass-fail", "min", "sum"]),
    st.none(),
    per_case=st.integers(1, 9),
)
points_rules |= st.builds(points, st.just("pass-fail"), st.integers(1, 9))


@st.composite
def judged_trees(draw, rules):
    """A tree of groups, a verdict for each case, and the name of a case that failed."""
    numbers = count()

    def grow(name, depth):
        nested = draw(st.lists(st.booleans(), min_size=2, max_size=3))
        members = [
            grow(f"g{next(numbers)}", depth - 1) if depth and n else f"c{next(numbers)}"
            for n in nested
        ]
        return group(name, draw(rules), *members)

    root = grow("", 2)
    results = {
        name: draw(st.sampled_from(["AC", "AC", "AC", "WA", "TLE"]))
        for name in cases_of(root)
    }
    failed = draw(st.sampled_from(list(results)))
    return root, results | {failed: "WA"}, failed


# After a break, a fix can bring in a member that lowers a minimum or an average.
@seeded
@given(judged_trees(points_rules) | judged_trees(legacy_rules("sum", "max")))
def test_fixing_a_case_never_lowers_a_score(judged):
    root, results, failed = judged
    before, after = scores(root, results), scores(root, results | {failed: "AC"})
    assert [name for name in before if after[name] < before[name]] == []


@seeded
@given(
    judged_trees(points_rules) | judged_trees(legacy_rules("sum", "avg", "min", "max"))
)
def test_cases_that_no_longer_count_cannot_change_the_score(judged):
    root, results, failed = judged
    moot = moot_after(root, failed)
    totals = {
        scores(root, results | dict.fromkeys(moot, verdict))[""]
        for verdict in ("AC", "RE", None)
    }
    assert totals == {scores(root, results)[""]}


@pytest.mark.parametrize(
    "rules", [points("pass-fail", 0), points("sum", 0, per_case=0), legacy(accept=0)]
)
def test_a_group_without_points_earns_none(rules):
    assert graded(group("a", rules, "1", "2")) == {"a": ("AC", 0, 0)}


def test_a_test_set_without_cases_earns_nothing():
    assert graded(group("", UNBOUNDED)) == {"": ("AC", 0, 0)}


def test_a_stated_maximum_bounds_groups_that_have_none():
    root = group("", points("sum", 50), group("a", UNBOUNDED, "1"))
    assert graded(root, {"1": result(score=7)})[""] == ("AC", 7, 50)


def test_a_maximum_is_free_of_binary_rounding():
    assert graded(group("a", legacy(accept=0.1), "1", "2", "3")) == {
        "a": ("AC", 0.3, 0.3)
    }


def test_ignore_sample_where_there_is_none():
    assert graded(group("", legacy("ignore_sample"), group("secret", legacy(), "1")))[
        ""
    ] == ("AC", 1, 1)


def test_a_pass_fail_group_needs_no_reported_score():
    assert score_fault(points("pass-fail", 30), result()) == ""


@pytest.mark.parametrize("total", [100, 1, 10**8])
@pytest.mark.parametrize("parts", [3, 7, 9, 11, 13, 49])
def test_equal_groups_add_up_to_exactly_their_total(total, parts):
    share = total / parts
    groups = tuple(
        Group(
            f"g{n}",
            Points(share, "min", per_case=share),
            (CaseRef(f"c{n}", f"g{n}", f"c{n}"),),
        )
        for n in range(parts)
    )
    results = {f"c{n}": CaseResult(Verdict.AC) for n in range(parts)}
    whole = score_groups(Group("", Points(None, "sum"), groups), results, None)[-1]
    assert (whole.score, whole.maximum) == (total, total)


def test_a_share_is_not_taken_of_rounded_points():
    ninth = 100 / 9
    first = Group("a", Points(ninth, "min", per_case=ninth), (CaseRef("x", "a", "x"),))
    capped = Points(900, "min", ("a",), per_case=900, partial_requirement="caps")
    second = Group("b", capped, (CaseRef("y", "b", "y"),))
    results = {
        "x": CaseResult(Verdict.AC, score=ninth / 2),
        "y": CaseResult(Verdict.AC),
    }
    assert (
        score_groups(Group("", Points(None, "sum"), (first, second)), results, None)[
            1
        ].score
        == 450
    )
