"""Argument parsing, and the calls that each command makes."""
