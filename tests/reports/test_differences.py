"""Expected and Got show the tokens around the first difference, wherever in the two texts it lies."""

from pathlib import Path

import pytest

from harness.judging.evidence import excerpt_around
from tests.support import judge, program

NUMBERS = [str(number) for number in range(1000, 1400)]
WRONG = [number.replace("1300", "9999") for number in NUMBERS]
SAME_BYTES = '#!/bin/sh\ncmp -s "$2" "$3"'


def expected_and_got(answer, output, *options):
    Path("1.in").write_text(output + "\n")
    Path("1.out").write_text(answer + "\n")
    outcome = judge("test", *options, "--", "cat")
    assert outcome.status == 1
    shown = outcome.out.partition("Expected (the jury's answer):")[2].partition(
        "Run this case again"
    )[0]
    expected, got = shown.split("Got:")
    return " ".join(expected.split()), " ".join(got.split())


@pytest.mark.parametrize("in_output", [" ", "\n"])
@pytest.mark.parametrize("in_answer", [" ", "\n"])
def test_however_the_lines_are_broken(in_answer, in_output):
    expected, got = expected_and_got(in_answer.join(NUMBERS), in_output.join(WRONG))
    assert "1298 1299 1300 1301 1302" in expected
    assert "1298 1299 9999 1301 1302" in got


def test_inside_one_long_token():
    expected, got = expected_and_got(
        "a" * 500 + "RIGHT" + "a" * 500, "a" * 500 + "WRONG" + "a" * 500
    )
    assert "aaaRIGHTaaa" in expected
    assert "aaaWRONGaaa" in got


def test_where_one_of_them_ends_early():
    short, whole = "\n".join(NUMBERS[:300]) + "\n" * 50, " ".join(NUMBERS)
    expected, got = expected_and_got(whole, short)
    assert "1299 1300 1301" in expected and "1298 1299" in got
    expected, got = expected_and_got(short, whole)
    assert "1298 1299" in expected and "1299 1300 1301" in got


def test_when_a_checker_rejects():
    checker = program(SAME_BYTES, "check.sh")
    expected, got = expected_and_got(
        " ".join(NUMBERS), " ".join(WRONG), "--checker", checker
    )
    assert "1299 1300 1301" in expected
    assert "1299 9999 1301" in got


@pytest.mark.parametrize("size", [7, 1000, 1 << 20])
def test_an_excerpt_does_not_depend_on_where_chunks_end(size):
    data = ("first\nsecond\nthird\nfourth\n" + "é" * 100 + "x HERE\nlast\n").encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    text, place = excerpt_around(chunks, data.index(b"HERE"))
    assert text == "[from line 3]\nthird\nfourth\n..." + "é" * 17 + "x HERE\nlast"
    assert text[place:].startswith("HERE")
