"""Recognises the judge's own reports, and removes those that a command will rewrite.

They go before anything is judged, so that an old report cannot pass for the result of
this run, however it ends.
"""

import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import pairwise

from harness import files

STANDARD_OUTPUT = ("-", "/dev/stdout")

_REPORT_OPTIONS = ("--json", "--junit", "--html")
_REPORT_EXTENSIONS = (".json", ".xml", ".html", ".csv", ".xlsx")
_REPORT_STARTS = (
    rb'\{\s*"format": \d+,\s*"version"',
    rb'<\?xml[^>]*>\s*<testsuites name="judge"',
    rb"(?s)<!doctype.*default-src 'none'.*"
    rb"<title>(Judge report<|Judge audit<|Standings<|Hardening )",
)
_STATEMENT_MARK = rb'(content="|/Keywords ?\()adversarial-judge'
_STANDINGS_CSV_START = BOM_UTF8 + b"rank,person,"


def remove(argv: list[str]) -> dict[str, int]:
    """Removes the reports that a command line names, and returns their file modes.

    It reads the bare words, since they may be too wrong to parse. A file that is no
    report stays: in `--json mine.py`, the report's name was most likely forgotten.
    """
    words = argv
    if "--" in argv:
        words = argv[: argv.index("--")]
    if "-h" in words or "--help" in words:
        return {}

    modes = {}
    for path in _report_paths(words):
        if path in STANDARD_OUTPUT or not os.path.isfile(path):
            continue
        with suppress(OSError):
            if _is_report(path) and not _has_another_use(path, argv):
                modes[path] = os.stat(path).st_mode
                _remove_or_empty(os.path.realpath(path))
    return modes


def has_name_of_report(path: str) -> bool:
    """Whether a path, and the target if it is a link, have a report's extension."""
    names = (path, os.path.realpath(path))
    return all(name.endswith(_REPORT_EXTENSIONS) for name in names)


def is_written_by_judge(path: str) -> bool:
    """Whether a file is a report, a statement or a spreadsheet by the judge."""
    if _is_report(path) or _is_statement(path):
        return True
    if files.read(path, len(_STANDINGS_CSV_START)) == _STANDINGS_CSV_START:
        return True
    return _is_standings_spreadsheet(path)


def _report_paths(words: list[str]) -> list[str]:
    paths = [value for option, value in pairwise(words) if option in _REPORT_OPTIONS]
    for word in words:
        option, _, value = word.partition("=")
        if option in _REPORT_OPTIONS:
            paths.append(value)
    return paths


def _is_report(path: str) -> bool:
    start = files.read(path, 1024)
    return any(re.match(pattern, start) for pattern in _REPORT_STARTS)


def _is_statement(path: str) -> bool:
    if not path.endswith((".pdf", ".html")):
        return False
    # A PDF has its keywords near its end.
    return bool(re.search(_STATEMENT_MARK, files.read(path)))


def _is_standings_spreadsheet(path: str) -> bool:
    import zipfile  # noqa: PLC0415  # slow to import, and a plain report is no zip

    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as spreadsheet:
        return b'<sheet name="Standings"' in spreadsheet.read("xl/workbook.xml")
    return False


def _has_another_use(path: str, argv: list[str]) -> bool:
    """Whether another word names it too, or it is named like a source or test data."""
    mentions = 0
    for word in argv:
        value = word.partition("=")[2] if word.startswith("--") else word
        if os.path.exists(value) and os.path.samefile(value, path):
            mentions += 1
    if mentions > 1:
        return True
    if has_name_of_report(path):
        return False

    # Slow to import, and a report with a usual name does without it.
    from harness.authoring.protected_files import kind_by_name  # noqa: PLC0415

    return bool(kind_by_name(path))


def _remove_or_empty(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # its folder cannot be written
        os.truncate(path, 0)
