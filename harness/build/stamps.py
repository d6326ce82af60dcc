"""Notices a change to a file that is read where it lies."""

import os
from collections.abc import Iterable

from harness import files
from harness.errors import JudgeError
from harness.model.programs import Stamp

MISSING = "missing"


def stamp(path: str) -> Stamp:
    """Take it before reading the file. No edit, not even one that is undone, leaves the time of change as it was."""
    try:
        status = os.stat(path)
    except OSError:
        return Stamp(path, MISSING)
    return Stamp(path, f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}")


def changed(stamps: Iterable[Stamp]) -> str | None:
    return next((each.path for each in stamps if stamp(each.path) != each), None)


def require_unchanged(stamps: Iterable[Stamp]) -> None:
    if path := changed(stamps):
        raise JudgeError(f"{files.shown(path)} changed while the judge was using it; run the command again")
