"""The two ways in which a command can fail without giving a verdict."""

import errno
from collections.abc import Iterable

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
DISK_ADVICE = "free some space, or point JUDGE_CACHE and TMPDIR at another disk"


class UsageError(Exception):
    """Bad usage, configuration or input. The command exits with 2."""


class JudgeError(Exception):
    """A jury program or the harness failed. The command exits with 3."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A hint for a name that is not among the known ones."""
    from difflib import get_close_matches

    names = list(known)
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f"did you mean '{close[0]}'?"
    if not names:
        return "there are none to choose from"
    return "choose from " + ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")


def describe_os_error(error: OSError) -> str:
    text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    return f"{text}; {DISK_ADVICE}" if error.errno in DISK_FULL else text
