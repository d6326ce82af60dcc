"""Seeded property tests."""

import json
import math
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.rules import compare
from harness.rules.compare import CompareOptions
from tests.support import ROOT, judge, short_and_long, write

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
texts = st.lists(
    st.sampled_from([b"a", b"A", b"1", b" ", b"\n", b"\r", b"\x0b", b"\x00", b"\xff"]),
    max_size=12,
).map(b"".join)


def accepts(output, answer, options, size=1 << 16):
    def pieces(data, size):
        return lambda: [data[i : i + size] for i in range(0, len(data), size)]

    return (
        compare.compare(pieces(output, size), pieces(answer, size + 1), options).verdict
        == "AC"
    )


@seeded
@given(texts, texts, texts, st.integers(1, 5), st.booleans(), st.booleans())
def test_comparison_does_not_depend_on_where_chunks_end(
    shared, first, second, size, case, space
):
    def meaning(data):
        data = data if case else data.lower()
        return data if space else data.split()

    output, answer = shared + first[:3], shared.upper() + second[:3]
    assert accepts(output, answer, CompareOptions(case, space), size) == (
        meaning(output) == meaning(answer)
    )


@seeded
@given(
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(["nan", "inf", "-Infinity", "1e999", "0x1p0", "1_0", "\u0661"]),
)
def test_no_tolerance_lets_through_what_is_no_finite_decimal(answer, output):
    loose = CompareOptions(absolute=1e308, relative=1e308)
    assert not accepts(output.encode(), repr(answer).encode(), loose)
    assert not accepts(repr(answer).encode(), output.encode(), loose)
    assert accepts(
        repr(math.nextafter(answer, 0)).encode(), repr(answer).encode(), loose
    )


H = json.loads(
    (ROOT / "contestant/fix_the_matrix/accepted/nearest_line.py")
    .read_text()
    .partition("H = ")[2]
    .splitlines()[0]
)
STARTS = {
    "fix_the_matrix": ("sample-rows", [*H, "1", *"231456"]),
    "colorgraph": ("sample-1", ["2", "1", "3", "4", "3"]),
    "tile_game": ("sample-1", ["1", "2"]),
}
ODD = [
    b"",
    b"0",
    b"-1",
    b"7",
    b"1e1",
    b"+1",
    b"9" * 5000,
    b"\xff\xfe",
    b"\x00",
    b"\xd9\xa1",
    b"AAAAAA",
    b"x" * 100_000,
    b"\x1c",
]


@short_and_long(count=(40, 120))
@pytest.mark.parametrize("problem", STARTS)
def test_any_bytes_get_a_verdict_that_is_not_the_jurys(problem, count):
    case, right = STARTS[problem]
    rng = Random(problem)
    for index in range(count):
        tokens = [token.encode() for token in right]
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens) + 1)
            tokens[at : at + rng.randint(0, 2)] = [
                rng.choice([*ODD, rng.randbytes(rng.randrange(40))])
            ]
        data = b" ".join(tokens if index else map(str.encode, right))
        write("junk", {f"{index}.sh": b'#!/bin/sh\nexec tail -n +3 "$0"\n' + data})
    outcome = judge(
        "check",
        problem,
        "--case",
        case,
        *sorted(Path("junk").iterdir()),
        "--html",
        "r.html",
        "--junit",
        "r.xml",
    )
    assert {result["verdict"] for result in outcome.report["results"]} == {"AC", "WA"}
    assert outcome.by_solution["0.sh"]["verdict"] == "AC"
