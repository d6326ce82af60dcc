"""The built-in comparison: its flags, its tolerances and what it says."""

import random
import sys
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.rules import compare as comparison
from harness.rules.compare import CompareOptions, compare, parse_flags, to_float
from tests.rules.builders import seeded


def ruling(output, answer, flags="", size=1 << 16):
    def stream(text):
        return lambda: [
            text[at : at + size].encode() for at in range(0, len(text), size)
        ]

    return compare(stream(output), stream(answer), parse_flags(flags.split()))


@pytest.mark.parametrize(
    ("output", "answer", "flags", "verdict"),
    [
        ("0.500001", "0.5", "float_absolute_tolerance 1e-6", "AC"),
        ("0.499999", "0.5", "float_absolute_tolerance 1e-6", "AC"),
        ("0.50000100000000000001", "0.5", "float_absolute_tolerance 1e-6", "WA"),
        ("1.00000100000000000001", "1", "float_absolute_tolerance 1e-6", "WA"),
        ("-0.33", "-0.3", "float_relative_tolerance 0.1", "AC"),
        ("-0.3", "-0.33", "float_relative_tolerance 0.09", "WA"),
        ("0.77", "0.7", "float_tolerance 0.07", "AC"),
        ("1e-7", "0", "float_relative_tolerance 1e-6", "WA"),
        ("2", "1", "float_absolute_tolerance 0", "WA"),
        ("0.10000000000000001", "0.1", "float_tolerance 0", "AC"),
        ("0.10000000000000002", "0.1", "float_tolerance 0", "WA"),
        ("-1e308", "1e308", "float_relative_tolerance 2", "AC"),
        ("-1e308", "1e308", "float_relative_tolerance 1.9", "WA"),
        ("1e-99999999999999999999", "1", "float_absolute_tolerance 1", "AC"),
        ("-1e-99999999999999999999", "1", "float_absolute_tolerance 1", "WA"),
        ("1", "one", "float_tolerance 1", "WA"),
        ("1.0", "1", "", "WA"),
    ],
)
def test_tolerances(output, answer, flags, verdict):
    assert ruling(output, answer, flags).verdict == verdict


@seeded
@given(
    st.decimals("0.001", 10**6, places=3),
    st.sampled_from([1, -1]),
    st.sampled_from([1, -1]),
    st.sampled_from(["1e-6", "0.003", "2.5"]),
    st.sampled_from(["absolute", "relative"]),
)
def test_the_bound_is_inside_and_a_hair_beyond_it_is_outside(
    size, sign, side, tolerance, kind
):
    answer, bound = (
        sign * size,
        Decimal(tolerance) * (size if kind == "relative" else 1),
    )
    outputs = [
        answer + side * (bound + Decimal(hair)) for hair in ("-1e-19", "0", "1e-19")
    ]
    verdicts = [
        ruling(str(output), str(answer), f"float_{kind}_tolerance {tolerance}").verdict
        for output in outputs
    ]
    assert verdicts == ["AC", "AC", "WA"]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", CompareOptions()),
        ("case_sensitive", CompareOptions(case_sensitive=True)),
        ("space_change_sensitive", CompareOptions(space_change_sensitive=True)),
        ("float_tolerance 0", CompareOptions(absolute=0, relative=0)),
        (
            "float_absolute_tolerance 0.5 float_relative_tolerance 2",
            CompareOptions(absolute=0.5, relative=2),
        ),
    ],
)
def test_flags(flags, options):
    assert parse_flags(flags.split()) == options


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("float_tolerance", "float_tolerance needs a number"),
        ("float_tolerance -1", "float_tolerance needs a number"),
        (
            "case_sensitiv",
            "unknown comparison flag 'case_sensitiv'; did you mean 'case_sensitive'",
        ),
    ],
)
def test_bad_flags(flags, message):
    with pytest.raises(ValueError, match=message):
        parse_flags(flags.split())


def test_only_finite_decimals_are_numbers():
    assert [
        to_float(token) for token in (b"-.5E1", b"1_0", b"nan", b"1e999", b"x")
    ] == [-5, None, None, None, None]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("output", "answer", "flags", "offsets", "message"),
    [
        ("a\nb\n\nc d", "a b c e", "", (7, 6), "line 4: expected 'e', got 'd'"),
        (
            "a\n",
            "a\n\nb c",
            "",
            (1, 3),
            "the output ended where 'b' was expected, on line 3",
        ),
        (
            "a\nb c",
            "a\n",
            "",
            (2, 1),
            "line 2: expected the end of the output, got 'b'",
        ),
        (
            "Yes",
            "yes",
            "case_sensitive",
            (0, 0),
            "line 1: expected 'yes', got 'Yes' (letter case counts)",
        ),
        (
            "a\nb  c",
            "a\nb c",
            "space_change_sensitive",
            (3, 3),
            "line 2: expected ' ', got '  '",
        ),
        (
            "1.0 2 4",
            "1 2.0 3",
            "float_tolerance 0",
            (6, 6),
            "line 1: expected '3', got '4'",
        ),
        (
            "x" * 50 + "a",
            "x" * 50 + "b",
            "",
            (50, 50),
            "line 1: expected '...xxxxxxxxxxb', got '...xxxxxxxxxxa'",
        ),
        (
            "x" * 50,
            "x" * 51,
            "",
            (50, 50),
            "line 1: expected '...xxxxxxxxxxx', got '...xxxxxxxxxx'",
        ),
    ],
)
def test_a_wrong_output_is_told_where_it_differs(
    output, answer, flags, offsets, message, size
):
    said = ruling(output, answer, flags, size)
    assert (said.verdict, said.difference, said.message) == ("WA", offsets, message)


@pytest.mark.parametrize("size", [1, 2, 1000])
@pytest.mark.parametrize(
    ("output", "answer", "verdict"),
    [
        ("a b\n", "a b\n", "AC"),
        (" YES\n\n1", "yes 1\n", "AC"),
        ("a b", "a b c", "WA"),
        ("a b c", "a b", "WA"),
    ],
)
def test_only_tokens_count_and_their_letter_case_does_not(
    output, answer, verdict, size
):
    assert ruling(output, answer, size=size).verdict == verdict


def test_the_two_streams_may_be_cut_at_different_places():
    assert (
        compare(
            lambda: [b"a b c d ", b"e f"],
            lambda: [b"a ", b"b c d e f\n"],
            CompareOptions(),
        ).verdict
        == "AC"
    )
    assert (
        compare(lambda: [b"bc"], lambda: [b"a", b"bc"], CompareOptions()).verdict
        == "WA"
    )


def test_the_line_is_that_of_the_token_whatever_surrounds_it():
    assert ruling("\na\nb\nc\n", "a x c").message.startswith("line 3:")


@pytest.mark.parametrize("length", [(1 << 20) - 1, 1 << 20, (1 << 20) + 1, 3 << 20])
def test_very_long_tokens(length):
    token = "x" * length
    assert ruling(f" {token} y", f"{token}\ny\n").verdict == "AC"
    assert ruling(f"{token}x y", f"{token} xy").verdict == "WA"
    assert ruling(f"{token}x", f"{token} x").verdict == "WA"


def test_a_bound_with_many_digits_is_exact():
    answer, output = "1." + "0" * 40 + "1", "3." + "0" * 40 + "3"
    assert [
        ruling(output + more, answer, "float_relative_tolerance 2").verdict
        for more in ("", "1")
    ] == ["AC", "WA"]
    assert ruling("0", answer, "float_relative_tolerance 1").verdict == "AC"


@pytest.mark.parametrize(
    "flag", ["float_absolute_tolerance", "float_relative_tolerance"]
)
def test_numbers_that_are_clearly_close_need_no_exact_arithmetic(flag, monkeypatch):
    monkeypatch.setitem(sys.modules, "decimal", None)
    assert ruling("1.0000009", "1", f"{flag} 1e-6").verdict == "AC"


@pytest.mark.parametrize(
    ("output", "answer", "message"),
    [
        (" 1\t 2 \r\n3\n \n\n", "1 2\n3", ""),
        ("1\n2\n", "1 2\n", "line 1: expected '2', got the end of the line"),
        ("1 2\n", "1\n2\n", "line 1: expected the end of the line, got '2'"),
        ("\n1\n", "1\n", "line 1: expected '1', got the end of the line"),
        ("1\n\n\n2", "1\n", "line 4: expected the end of the output, got '2'"),
        ("1", "1\n\n2\n", "the output ended where '2' was expected, on line 3"),
        ("yes\n", "YES\n", "line 1: expected 'YES', got 'yes' (letter case counts)"),
    ],
)
def test_white_diff_says_what_differs(output, answer, message):
    assert ruling(output, answer, "white_diff").message == message


@seeded
@given(
    st.text("a \n\r", max_size=6),
    st.text("a \n\t", max_size=6),
    st.text("aA \n", max_size=4),
    st.integers(1, 4),
)
def test_white_diff_wants_the_same_tokens_on_each_line(output, answer, start, size):
    def lines(text):
        return [line.split() for line in (start + text).rstrip().split("\n")]

    verdict = ruling(start + output, start + answer, "white_diff", size).verdict
    assert verdict == ("AC" if lines(output) == lines(answer) else "WA")


def test_white_diff_takes_a_tolerance():
    verdicts = [
        ruling(text, "1 2", "white_diff float_tolerance 0.1").verdict
        for text in ("1.01 2", "1.01\n2")
    ]
    assert verdicts == ["AC", "WA"]


NO_NUMBERS = ["nan", "inf", "-inf", "infinity", "1_0", "1e999", "0x10", "1,0", "one"]


def near_the_bound(rng, tolerance):
    """An output and its answer. A few tokens are at the bound, beyond it, or words."""
    exponents = rng.choice([(0, 0), (-3, 3), (-9, 17), (-320, -300), (290, 307)])
    sign = rng.choice([[1], [-1], [1, -1]])
    share = Decimal(rng.choice(["0.001", "0.9"]))
    is_relative = rng.random() < 0.5
    output = []
    answer = []
    for _ in range(rng.randint(1, 12)):
        digits = Decimal(rng.randint(10**5, 10**6)).scaleb(-5)
        target = rng.choice(sign) * digits.scaleb(rng.randint(*exponents))
        error = Decimal(tolerance) * (abs(target) if is_relative else 1)
        if rng.random() < 0.1:
            error *= 1 + Decimal(rng.choice(["0", "1e-17", "-1e-17", "1e-11", "1"]))
        else:
            error *= rng.choice([share, share, 0])
        output.append(str(target + rng.choice([1, -1]) * error))
        answer.append(str(target))
    if rng.random() < 0.2:
        output[0] = rng.choice(NO_NUMBERS)
        answer[0] = rng.choice(["10", "10", output[0], "+" + output[0]])
    return rng.sample([" ".join(output), " ".join(answer)], 2)


def test_accepting_numbers_in_bulk_changes_no_ruling(monkeypatch):
    rng = random.Random(1)
    trials = []
    for _ in range(2000):
        tolerance = rng.choice(["1e-6", "1e-15", "0.5"])
        flag = rng.choice(["float", "float_absolute", "float_relative"])
        trials.append(
            (*near_the_bound(rng, tolerance), f"{flag}_tolerance {tolerance}")
        )
    in_bulk = [ruling(*trial) for trial in trials]
    monkeypatch.setattr(comparison, "_MIN_BYTES_FOR_JSON", 0)
    as_json = [ruling(*trial, size=rng.choice([5, 40, 999])) for trial in trials]
    monkeypatch.setattr(comparison, "_is_plainly_within", lambda *_: False)
    monkeypatch.setattr(comparison, "_are_plainly_close", lambda *_: False)
    assert in_bulk == as_json == [ruling(*trial) for trial in trials]
    assert 500 < [said.verdict for said in in_bulk].count("AC") < 1500


@pytest.mark.parametrize("has_orjson", [True, False])
@pytest.mark.parametrize(
    ("output", "flags", "verdict"),
    [
        ("1.0 \r\n\n2.0\t3.0", "", "AC"),
        ("+1. 02 3e0", "", "AC"),
        ("1.0,2.0 3.0", "", "WA"),
        ("1.0 2.0 3.0,", "", "WA"),
        ("true 2.0 3.0", "", "WA"),
        ("1.0 2.0", "", "WA"),
        pytest.param("1.0 2.0 " + "3" * 400, "", "WA", id="huge"),
        ("1.0 2.0 3.0 3.0", "", "WA"),
        ("", "", "WA"),
        ("1.0\n2.0 3.0", "white_diff", "WA"),
        ("1.0  2.0 3.0", "space_change_sensitive", "WA"),
    ],
)
def test_a_list_of_numbers_is_not_quite_json(
    monkeypatch, output, flags, verdict, has_orjson
):
    monkeypatch.setattr(comparison, "_MIN_BYTES_FOR_JSON", 0)
    if not has_orjson:
        monkeypatch.setitem(sys.modules, "orjson", None)
    for size in (2, 99):
        said = ruling(output, "1 2 3", f"float_tolerance 1e-6 {flags}", size)
        assert said.verdict == verdict


def test_one_wrong_number_among_many_close_ones_is_found():
    answer = [f"{number / 7:.7f}" for number in range(5000)]
    output = [f"{number / 7:.9f}" for number in range(5000)]
    flags = "float_absolute_tolerance 1e-6"
    assert ruling("\n".join(output), " ".join(answer), flags).verdict == "AC"
    output[4900] = "700.000001001"
    said = ruling("\n".join(output), " ".join(answer), flags, size=40_000)
    assert said.message.startswith("line 4901: expected '700.0000000'")
