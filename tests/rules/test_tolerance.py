"""What the comparison says of a number outside its tolerance."""

import pytest

from harness.rules.compare import compare, parse_flags


@pytest.mark.parametrize(
    ("output", "answer", "flags", "said"),
    [
        (
            "2.1",
            "2",
            "float_absolute_tolerance 1e-6",
            "the difference is 0.1, and the tolerance 1e-06 absolute",
        ),
        (
            "-2.1",
            "-2",
            "float_relative_tolerance 0.01",
            "the difference is 0.1 (relative 0.05), and the tolerance 0.01 relative",
        ),
        (
            "1",
            "0",
            "float_tolerance 0.5",
            "the difference is 1, and the tolerance 0.5 absolute or 0.5 relative",
        ),
        (
            "1.0000010000001",
            "1",
            "float_absolute_tolerance 1e-6",
            "the difference is 1.01e-06, and the tolerance 1e-06 absolute",
        ),
        ("nan", "1", "float_tolerance 0.5", ""),
        ("1", "one", "float_tolerance 0.5", ""),
        ("2", "1", "", ""),
    ],
)
def test_the_difference_and_the_tolerance(output, answer, flags, said):
    ruling = compare(
        lambda: [output.encode()], lambda: [answer.encode()], parse_flags(flags.split())
    )
    assert ruling.message.partition("; ")[2] == said
