"""The files that commands write where an option tells them to."""

import os
import re
import sys
from argparse import Namespace
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from harness import files
from harness.errors import UsageError
from harness.reports.console import writing_to

# Removes the reports of an earlier run, which must not pass for those of this one however it ends.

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
    for option, path in (
        *pairwise(words),
        *(word.partition("=")[::2] for word in words),
    ):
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
    values = (
        word.partition("=")[2] if word.startswith("--") else word for word in argv
    )
    mentions = [
        value
        for value in values
        if os.path.exists(value) and os.path.samefile(value, path)
    ]
    if len(mentions) > 1:
        return True
    if has_name_of_report(path):
        return False
    from harness.authoring.protected_files import kind_by_name

    return bool(kind_by_name(path))


def has_name_of_report(path: str) -> bool:
    return path.endswith(_REPORT_ENDINGS) and os.path.realpath(path).endswith(
        _REPORT_ENDINGS
    )


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:  # its folder cannot be written
        os.truncate(path, 0)


if TYPE_CHECKING:
    from harness.authoring.transaction import Transaction

RENDERERS = {"json": "json_report", "junit": "junit", "html": "html"}


def require_writable(option: str, path: str | None) -> None:
    """Finds a bad destination before the work is done, not after."""
    if path is None or path == "-":
        return
    if not path or path.endswith("/") or os.path.isdir(path):
        raise UsageError(f"{option} {path}: expected the name of a file, not a folder")
    if is_file(path):
        require_folder(f"{option} {path}", os.path.dirname(os.path.realpath(path)))


def is_file(path: str) -> bool:
    return path not in STANDARD_OUTPUT and not files.is_stream(path)


def require_folder(given: str, folder: str) -> None:
    """The folder is made only when there is something to put in it."""
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise UsageError(f"{given}: {files.shown(folder)} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"{given}: its folder cannot be written")


def write_output(transaction: "Transaction", path: str, data: bytes) -> None:
    if path in STANDARD_OUTPUT:
        with writing_to(sys.stdout):
            sys.stdout.buffer.write(data)
        return
    if is_file(path) and os.path.exists(transaction.draft(path)):
        raise UsageError(
            f"{path}: two outputs of this command would have that name; give one another"
        )
    if os.path.isfile(path) and not is_own_output(path):
        from harness.authoring.protected_files import kind_by_name

        if kind_by_name(path, by_words_too=True) and files.read(path) != data:
            raise UsageError(
                f"{path} holds other test data, so it was not replaced; name another file to write"
            )
    transaction.write(path, data)


def identity(path: str) -> tuple[int, int] | None:
    """Equal for all the names and links of one file. None if there is no such file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def refusal(option: str, path: str, reason: str) -> UsageError:
    return UsageError(
        f"{option} would replace {path}, but {reason}; give {option} another name to write"
    )


def reports_wanted(arguments: Namespace) -> bool:
    return bool(arguments.transcripts) or any(
        getattr(arguments, name) for name in RENDERERS
    )


def check_destinations(arguments: Namespace) -> bool:
    """Returns whether a report takes standard output."""
    for name in RENDERERS:
        require_writable(f"--{name}", getattr(arguments, name))
    if arguments.transcripts:
        require_folder(
            f"--transcripts {arguments.transcripts}",
            os.path.realpath(arguments.transcripts),
        )
    return any(getattr(arguments, name) in STANDARD_OUTPUT for name in RENDERERS)


def as_path(name: str) -> str:
    """Keeps a name's slashes as folders, and keeps it from leading anywhere else."""
    parts = (
        re.sub(r"[^\w.+-]|^\.", lambda match: f"%{ord(match[0]):02X}", part)
        for part in name.split("/")
    )
    return "/".join(_shortened(part) or "%" for part in parts)


def _shortened(name: str) -> str:
    """Long names that begin alike must not share a file."""
    data = name.encode()
    if len(name) <= 120 and len(data) <= 230:
        return name
    from zlib import crc32

    return f"{data[:110].decode(errors='ignore')}-{crc32(data):08x}"
