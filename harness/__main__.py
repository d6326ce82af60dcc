"""Lets `python -m harness` stand for `judge`."""

from harness.cli.main import console

console()
