"""The settings reader, on JSON."""

import pytest

from harness.errors import UsageError
from harness.formats.settings import JsonNode


def read(value):
    limits = (
        JsonNode(value).entries(required=["limits"]).section("limits", ("time", "name"))
    )
    return limits.number("time", 1, 10, default=None), limits.text("name")


def test_a_null_is_absent_and_other_keys_are_not_looked_into():
    assert read({"limits": {"time": None, "name": "a"}, "own": object()}) == (None, "a")
    assert read({"limits": {"time": 2.5}}) == (2.5, "")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([], "expected an object, found a list"),
        ({"limits": None}, "missing key 'limits'"),
        ({"limits": {"tim": 1}}, "limits: unknown key 'tim'; did you mean 'time'?"),
        ({"limits": {"time": "1"}}, "limits: time: expected a number, found text"),
        (
            {"limits": {"time": True}},
            "limits: time: expected a number, found true or false",
        ),
        (
            {"limits": {"time": float("nan")}},
            "limits: time: must be from 1 to 10, not nan",
        ),
        ({"limits": {"name": 5}}, "limits: name: expected text, found 5"),
    ],
)
def test_an_error_names_the_keys_that_lead_to_it(value, message):
    with pytest.raises(UsageError) as error:
        read(value)
    assert str(error.value) == message
