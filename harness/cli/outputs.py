"""Checks and writes the files that options such as --json and --out name."""

import os
import re
import sys
from argparse import Namespace
from binascii import crc32
from collections.abc import Callable, Iterable, Mapping

from harness import files
from harness.authoring.transaction import Transaction
from harness.cli.earlier_reports import STANDARD_OUTPUT, is_written_by_judge
from harness.errors import UsageError
from harness.reports.console import Console, writing_to


def requested_reports(arguments: Namespace, formats: Iterable[str]) -> dict[str, str]:
    """Returns the path of each report that was asked for, by its option's name."""
    paths = {name: getattr(arguments, name) for name in formats}
    return {name: path for name, path in paths.items() if path is not None}


def prepare_for_reports(console: Console, paths: Mapping[str, str]) -> None:
    """Checks where the reports go, and leaves standard output to one that takes it."""
    for name, path in paths.items():
        require_writable(f"--{name}", path)
        if path in STANDARD_OUTPUT:
            console.out = sys.stderr


def require_writable(option: str, path: str | None) -> None:
    """Refuses a file that cannot be written, before the work is done and not after."""
    if path is None or path == "-":
        return
    if not path or path.endswith("/") or os.path.isdir(path):
        raise UsageError(f"{option} {path}: expected the name of a file, not a folder")
    if _is_plain_file(path):
        require_folder(f"{option} {path}", os.path.dirname(os.path.realpath(path)))


def require_writable_folder(option: str, folder: str) -> None:
    """Refuses an option's folder if it can be neither written nor made."""
    require_folder(f"{option} {folder}", os.path.realpath(folder))


def require_folder(as_typed: str, folder: str) -> None:
    """Refuses an absolute path at which no folder can be written.

    It makes nothing: the folder appears only when there is something to put in it.
    """
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise UsageError(f"{as_typed}: {files.display_path(folder)} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise UsageError(f"{as_typed}: its folder cannot be written")


def write_reports(
    transaction: Transaction,
    paths: Mapping[str, str],
    render: Callable[[str], bytes],
    modes: Mapping[str, int],
) -> None:
    """Writes `render(name)` to each path, with the mode of the report it replaces."""
    # What goes to a stream cannot be taken back, so the files come first.
    for name in sorted(paths, key=lambda name: not _is_plain_file(paths[name])):
        path = paths[name]
        write_output(transaction, path, render(name))
        if path in modes:
            os.chmod(transaction.draft(path), modes[path])


def write_output(transaction: Transaction, path: str, data: bytes) -> None:
    """Writes to a file or to standard output, but never over other test data."""
    if path in STANDARD_OUTPUT:
        with writing_to(sys.stdout):
            sys.stdout.buffer.write(data)
        return
    if _is_plain_file(path) and os.path.exists(transaction.draft(path)):
        raise UsageError(
            f"{path}: two outputs of this command would have that name; "
            "give one another"
        )
    if _holds_other_test_data(path, data):
        raise UsageError(
            f"{path} holds other test data, so it was not replaced; "
            "name another file to write"
        )
    transaction.write(path, data)


def _holds_other_test_data(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or is_written_by_judge(path):
        return False

    # Slow to import, and needed only when someone else's file is in the way.
    from harness.authoring.protected_files import kind_by_name  # noqa: PLC0415

    return bool(kind_by_name(path, by_words_too=True)) and files.read(path) != data


def _is_plain_file(path: str) -> bool:
    """Whether what is written there ends in a file, and not in a pipe or a device."""
    return path not in STANDARD_OUTPUT and not files.is_stream(path)


def overwrite_error(option: str, path: str, reason: str) -> UsageError:
    """Returns the error for an output that may not replace a file."""
    return UsageError(
        f"{option} would replace {path}, but {reason}; "
        f"give {option} another name to write"
    )


def file_identity(path: str) -> tuple[int, int] | None:
    """Returns what all names and links of one file share, or None if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def case_stem(folder: str, problem: str, solution: str, case: str) -> str:
    """Returns the path, less its extension, of one solution's files on one case."""
    return os.path.join(folder, as_path(problem), as_path(solution), as_path(case))


def as_path(name: str) -> str:
    """Turns a name into a relative path that stays within its folder.

    The name's slashes become folders.
    """
    parts = []
    for part in name.split("/"):
        escaped = re.sub(r"[^\w.+-]|^\.", _percent_escape, part)
        parts.append(_shortened(escaped) or "%")
    return "/".join(parts)


def _percent_escape(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


def _shortened(name: str) -> str:
    data = name.encode()
    if len(name) <= 120 and len(data) <= 230:
        return name
    # The checksum keeps long names that begin alike from sharing a file.
    return f"{data[:110].decode(errors='ignore')}-{crc32(data):08x}"
