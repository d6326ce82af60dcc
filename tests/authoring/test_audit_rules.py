"""The pure rules of `judge verify`: bounds, spoilt inputs and time limits."""

import pytest

from harness.authoring.verify import bounds
from harness.authoring.verify.findings import SolutionTiming
from harness.authoring.verify.time_margins import gap_between
from harness.authoring.verify.validators import DEFECTS
from harness.model import test_set
from harness.model.problem import TimeMargins
from harness.model.test_set import Case, CaseRef, Group, InlineData, Points

TESTLIB_LOG = """\
"a_i": min-value-hit
"n": min-value-hit max-value-hit
"x":
feature "tree": hit
constant-bounds "a_i": 1 ?
constant-bounds "n": 1 1000000000000000000
constant-bounds "x": -0.500000 0.500000
variable "n"
"""


def by_name(found):
    return {(name.name, name.side): tuple(use) for name, use in found.items()}


def kit_log(name, high, greatest):
    return bounds.parse_kit_log(
        "v.py",
        f'other output\n#bounds: {{"name": "{name}", "line": 3, "low": 1, '
        f'"high": {high}, "least": 2, "greatest": {greatest}, "low_reached": false, '
        f'"high_reached": {str(high == greatest).lower()}}}\n',
    )


def test_testlibs_overview_log():
    assert by_name(bounds.parse_testlib_log("v.cpp", TESTLIB_LOG)) == {
        ("a_i", "minimum"): (1, None, True),
        ("a_i", "maximum"): (None, None, False),
        ("n", "minimum"): (1, None, True),
        ("n", "maximum"): (10**18, None, True),
        ("x", "minimum"): (-0.5, None, False),
        ("x", "maximum"): (0.5, None, False),
    }


def test_a_bound_that_varies_is_reached_by_any_input():
    together = bounds.merged([kit_log("k", 5, 5), kit_log("k", 90, 7)])
    assert by_name(together) == {
        ("k", "minimum"): (1, 2, False),
        ("k", "maximum"): (None, 7, True),
    }


def test_an_unknown_maximum_is_not_taken_for_that_of_another_subtask():
    groups = [
        Group(name, Points(1, "min"), (CaseRef(name, name, name),), (), (("", (n,)),))
        for name, n in [("small", "10"), ("large", "1000"), ("more", "10")]
    ]
    cases = {group.name: Case(group.name, InlineData("")) for group in groups}
    tests = test_set.TestSet(cases, Group("", Points(None, "sum"), tuple(groups)))
    logs = {
        "small": '"n": min-value-hit max-value-hit',
        "large": '"n": min-value-hit',
        "more": '"n": min-value-hit',
    }
    found = {group: bounds.parse_testlib_log("v", log) for group, log in logs.items()}
    assert [
        (bound.group, bound.reached_elsewhere)
        for bound in bounds.unreached_bounds(tests, found)
    ] == [("large", False), ("more", True)]


def test_a_tilde_waives_a_bound():
    assert list(by_name(kit_log("~k", 5, 4))) == [("k", "maximum")]
    assert list(by_name(kit_log("k~", 5, 4))) == [("k", "minimum")]


@pytest.mark.parametrize(
    ("valid", "excused"),
    [
        (b"2\n1 2\n3 4\n", set()),
        (b"5 6\n7 8\n9 9\n", {"an input without its last line"}),
        (b"1\n1  2 \n", {"two spaces between numbers", "a space at the end of a line"}),
        (b"1\n1 2\r\n", {"Windows line ends"}),
        (b"1\n1 2", {"an input without its last line", "a last line with no line end"}),
        (
            b"0110 1\n1\n",
            {
                "an empty input",
                "30 digits as the first number",
                "a leading zero in the first number",
            },
        ),
    ],
)
def test_what_a_valid_input_shows_to_be_allowed(valid, excused):
    assert excused == {
        defect.description for defect in DEFECTS if not defect.is_expected(valid)
    }


def test_every_defect_gives_another_copy():
    valid = b"2\n1 2\n3 -4\n"
    assert (
        len({valid, *(defect.spoil(valid) for defect in DEFECTS)}) == len(DEFECTS) + 1
    )


@pytest.mark.parametrize(
    ("seconds", "limit", "proposed"),
    [
        ({"right": 0.2, "slow": 3}, 1, 1),
        ({"right": 0.1, "slow": 1.05}, 1, 0.5),
        ({"right": 0.1, "slow": 1.05, "other": 0.5}, 1, 0.6),
        ({"right": 0.1, "slow": 1.05, "other": 0.9}, 1, None),
        ({"right": 0.9, "slow": 12}, 1, 4),
        ({"right": 0.9}, 1, 2),
        ({"right": 0.1, "other": 0.99}, 1, 1),
        ({"right": 0.5, "slow": 1.5}, 2, 1),
        ({"right": 0.4, "slow": 1.05}, 1, None),
        ({"right": 0, "slow": 0.05}, 1, 0.01),
    ],
)
def test_the_proposed_limit(seconds, limit, proposed):
    timings = [
        SolutionTiming(role, role, "", time, "case", (time,), False)
        for role, time in seconds.items()
    ]
    assert gap_between(timings, TimeMargins(), limit).proposed_limit_s == proposed


def test_no_limit_is_proposed_for_a_right_solution_that_was_stopped():
    stopped = SolutionTiming("a", "right", "", 10, "case", (10,), is_lower_bound=True)
    assert gap_between([stopped], TimeMargins(), 1).proposed_limit_s is None
