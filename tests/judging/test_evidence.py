"""An excerpt says whether it is the whole text, whatever that text looks like."""

import pytest

from harness.judging.evidence import excerpt, excerpt_around


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        ("...#\n...", False),
        ("[from line 3]\n1", False),
        ("é" * 200, False),
        ("é" * 201, True),
        ("1\n" * 40, False),
        ("1\n" * 41, True),
    ],
)
def test_the_start_of_a_text(text, is_cut):
    assert excerpt([text.encode()]).is_cut is is_cut


@pytest.mark.parametrize(
    ("before", "after", "is_cut"),
    [
        ("...\n...\n", "...", False),
        ("1\n2\n3\n", "", True),
        ("x" * 73 + "\n", "", True),
        ("x" * 36, "", False),
        ("x" * 37, "", True),
        ("", "1\n" * 41, True),
    ],
)
def test_around_a_difference(before, after, is_cut):
    assert excerpt_around([(before + after).encode()], len(before)).is_cut is is_cut
