"""Removes the reports of an earlier run, which must not pass for those of this one however it ends."""

import os
import re
from contextlib import suppress
from itertools import pairwise

from harness import files

STANDARD_OUTPUT = ("-", "/dev/stdout")
_REPORT_ENDINGS = (".json", ".xml", ".html", ".csv", ".xlsx")
_OPTIONS = ("--json", "--junit", "--html")
_STARTS_OF_REPORTS = (
    rb'\{\s*"format": \d+,\s*"version"',
    rb'<\?xml[^>]*>\s*<testsuites name="judge"',
    rb"(?s)<!doctype.*default-src 'none'.*<title>(Judge report<|Standings<|Hardening )",
)
_START_OF_MARKS = "rank,person,".encode("utf-8-sig")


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
                if _is_report(path) and not _has_another_use(path, argv):
                    modes[path] = os.stat(path).st_mode
                    _remove(os.path.realpath(path))
    return modes


def is_own_output(path: str) -> bool:
    """Whether a file is a report, or a spreadsheet of marks, that the judge wrote."""
    if _is_report(path) or files.read(path, len(_START_OF_MARKS)) == _START_OF_MARKS:
        return True
    from zipfile import BadZipFile, ZipFile

    with suppress(BadZipFile, KeyError), ZipFile(path) as spreadsheet:
        return b'<sheet name="Standings"' in spreadsheet.read("xl/workbook.xml")
    return False


def _is_report(path: str) -> bool:
    start = files.read(path, 1024)
    return any(re.match(pattern, start) for pattern in _STARTS_OF_REPORTS)


def _has_another_use(path: str, argv: list[str]) -> bool:
    """Whether another word names it too, or it has the name of a source or of test data."""
    values = (word.partition("=")[2] if word.startswith("--") else word for word in argv)
    mentions = [value for value in values if os.path.exists(value) and os.path.samefile(value, path)]
    if len(mentions) > 1:
        return True
    if has_name_of_report(path):
        return False
    from harness.authoring.protected_files import kind_by_name

    return bool(kind_by_name(path))


def has_name_of_report(path: str) -> bool:
    return path.endswith(_REPORT_ENDINGS) and os.path.realpath(path).endswith(_REPORT_ENDINGS)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # its folder cannot be written
        os.truncate(path, 0)
