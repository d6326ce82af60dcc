"""The ways in which a command can fail without giving a verdict."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_MACHINE_FAULTS = (
    *DISK_FULL,
    errno.EIO,
    errno.ENOMEM,
    errno.EMFILE,
    errno.EAGAIN,
    errno.EFBIG,
)

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class UsageError(Exception):
    """Bad usage, configuration or input. The command exits with 2."""


class JudgeError(Exception):
    """A jury program or the harness failed. The command exits with 3."""


class MachineFault(JudgeError):
    """The machine failed, say for a full disk. No program is to blame."""


class WorkerLost(MachineFault):
    """A worker is gone, so that nothing more can be judged."""


def is_machine_fault(error: Exception) -> bool:
    """Tells whether the machine, and no program or path, is to blame for an error."""
    if isinstance(error, OSError):
        return error.errno in _MACHINE_FAULTS
    return isinstance(error, MachineFault)


def as_judge_error(error: OSError) -> JudgeError:
    """Converts an error of the system that came up while judging."""
    if is_machine_fault(error):
        return MachineFault(describe_os_error(error))
    return JudgeError(describe_os_error(error))


def as_command_error(error: OSError) -> UsageError | MachineFault:
    """Converts an error of the system that ends a command.

    A path that cannot be used counts as bad usage.
    """
    if is_machine_fault(error):
        return MachineFault(describe_os_error(error))
    return UsageError(describe_os_error(error))


def attempt(
    work: Callable[Arguments, Value],
    *args: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Value | UsageError | JudgeError:
    """Does one piece of work among many, and returns its error in place of raising it.

    A fault that would fail the other pieces too is still raised.
    """
    try:
        return work(*args, **keywords)
    except WorkerLost:
        raise
    except (UsageError, JudgeError) as error:
        return type(error)(str(error))  # without the traceback, which holds much memory
    except OSError as error:
        if is_machine_fault(error):
            raise
        return UsageError(describe_os_error(error))


def suggest(wrong: str, known: Iterable[str], max_listed: int = 12) -> str:
    """Returns a hint for a name that is not among the known ones."""
    from difflib import get_close_matches  # noqa: PLC0415 (slow, and only for errors)

    names = list(dict.fromkeys(known))
    if not names:
        return "there are none to choose from"
    close = get_close_matches(wrong.lower(), names, n=1)
    if close:
        return f"did you mean '{close[0]}'?"
    if len(names) > max_listed:
        names[max_listed:] = ["..."]
    return f"choose from {', '.join(names)}"


def describe_os_error(error: OSError) -> str:
    """Words an error of the system for the user, with advice if a disk is full."""
    if error.filename:
        text = f"{error.filename}: {error.strerror}"
    else:
        text = error.strerror or str(error)
    if error.errno not in DISK_FULL:
        return text
    if isinstance(error.filename, str):
        return f"{text}; {disk_advice(error.filename)}"
    return f"{text}; free some space, or point JUDGE_CACHE and TMPDIR at another disk"


def disk_advice(path: str) -> str:
    """Names the disk that had no room for a path, and any setting that moves it."""
    path = os.path.realpath(path)
    if _is_character_device(path):
        return "write somewhere else"
    disk = path
    while disk != "/" and not os.path.ismount(disk):
        disk = os.path.dirname(disk)
    advice = f"free some space on the disk at {disk}"
    if _is_in_cache(path):
        return (
            f"{advice}, run 'judge cache --clear', or point JUDGE_CACHE at another disk"
        )
    if _is_in_session_folder(path):
        return f"{advice}, or point TMPDIR at another disk"
    return advice


def _is_character_device(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISCHR(os.stat(path).st_mode)


def _is_in_cache(path: str) -> bool:
    if os.environ.get("JUDGE_CACHE"):
        caches = [os.environ["JUDGE_CACHE"]]
    else:
        caches = [os.environ.get("XDG_CACHE_HOME", ""), "~/.cache", "~/Library/Caches"]
    folders = [os.path.realpath(os.path.expanduser(cache)) for cache in caches if cache]
    return any(os.path.commonpath([path, folder]) == folder for folder in folders)


def _is_in_session_folder(path: str) -> bool:
    temporary = os.path.realpath(os.environ.get("TMPDIR") or "/tmp")
    first_name = os.path.relpath(path, temporary).partition("/")[0]
    return bool(re.fullmatch(r"judge-\w{8}", first_name))
