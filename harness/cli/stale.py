"""Removes the reports of an earlier run, which must not pass for those of this one however it ends."""

import os
import re
from contextlib import suppress
from itertools import pairwise

from harness import files

STANDARD_OUTPUT = ("-", "/dev/stdout")
_OPTIONS = ("--json", "--junit", "--html")
_START_OF_A_REPORT = (
    rb'(?s)\{\s*"format": \d+,\s*"version"|<\?xml[^>]*>\s*<testsuites name="judge"|<!doctype.*<title>Judge report<'
)


def remove_reports(argv: list[str]) -> dict[str, int]:
    """Returns the mode that each had. It reads the bare words, since they may be too wrong to parse.

    Any other file is spared: in `--json mine.py`, the report's name was most likely forgotten.
    """
    words = argv[: argv.index("--")] if "--" in argv else argv
    if "-h" in words or "--help" in words:
        return {}
    modes = {}
    for option, path in (*pairwise(words), *(word.partition("=")[::2] for word in words)):
        if option in _OPTIONS and path not in STANDARD_OUTPUT and os.path.isfile(path):
            with suppress(OSError):
                if re.match(_START_OF_A_REPORT, files.read(path, 1024)):
                    modes[path] = os.stat(path).st_mode
                    _remove(os.path.realpath(path))
    return modes


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # its folder cannot be written
        os.truncate(path, 0)
