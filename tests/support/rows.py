"""Divides the rows of a table between `make test` and `make test-long`."""

from tests.support import long


def long_except(rows, *short_rows):
    """The values of one parameter, of which all but these are marked as long."""
    assert all(row in rows for row in short_rows)
    return [row if row in short_rows else long(row) for row in rows]
