"""Expected and Got show the tokens around the first difference, wherever in the two texts it lies."""

import re
from itertools import product
from pathlib import Path

import pytest

from harness.judging.evidence import excerpt_around
from tests.support import judge, program

NUMBERS = [str(number) for number in range(1000, 1400)]
WRONG = [number.replace("1300", "9999") for number in NUMBERS]
SAME_BYTES = '#!/bin/sh\ncmp -s "$2" "$3"'


def expected_and_got(pairs, *options):
    """Returns what is shown for each pair of an answer and an output."""
    for number, (answer, output) in enumerate(pairs):
        Path(f"{number}.in").write_text(output + "\n")
        Path(f"{number}.out").write_text(answer + "\n")
    outcome = judge("test", *options, "--", "cat")
    assert outcome.status == 1
    pattern = r"WA on case (\d+).*?Expected \(the jury's answer\):(.*?)Got:(.*?)(?=Run this|cat: WA|$)"
    shown = sorted(re.findall(pattern, outcome.prose))
    assert len(shown) == len(pairs), outcome.out
    return [(expected, got) for _, expected, got in shown]


def test_however_the_lines_are_broken():
    pairs = [
        (in_answer.join(NUMBERS), in_output.join(WRONG))
        for in_answer, in_output in product(" \n", repeat=2)
    ]
    for expected, got in expected_and_got(pairs, "--show"):
        assert "1298 1299 1300 1301 1302" in expected
        assert "1298 1299 9999 1301 1302" in got


def test_inside_one_long_token_and_where_one_of_them_ends_early():
    padding = "a" * 500
    short = "\n".join(NUMBERS[:300]) + "\n" * 50
    whole = " ".join(NUMBERS)
    pairs = [
        (f"{padding}RIGHT{padding}", f"{padding}WRONG{padding}"),
        (whole, short),
        (short, whole),
    ]
    in_token, short_output, short_answer = expected_and_got(pairs, "--show")
    assert "aaaRIGHTaaa" in in_token[0] and "aaaWRONGaaa" in in_token[1]
    assert "1299 1300 1301" in short_output[0] and "1298 1299" in short_output[1]
    assert "1298 1299" in short_answer[0] and "1299 1300 1301" in short_answer[1]


def test_when_a_checker_rejects():
    checker = program(SAME_BYTES, "check.sh")
    pair = (" ".join(NUMBERS), " ".join(WRONG))
    ((expected, got),) = expected_and_got([pair], "--checker", checker)
    assert "1299 1300 1301" in expected
    assert "1299 9999 1301" in got


@pytest.mark.parametrize("size", [7, 1000, 1 << 20])
def test_an_excerpt_does_not_depend_on_where_chunks_end(size):
    data = ("first\nsecond\nthird\nfourth\n" + "é" * 100 + "x HERE\nlast\n").encode()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    text, _, place = excerpt_around(chunks, data.index(b"HERE"))
    assert text == "[from line 3]\nthird\nfourth\n..." + "é" * 17 + "x HERE\nlast"
    assert text[place:].startswith("HERE")
