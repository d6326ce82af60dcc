"""The two ways in which a command can fail without giving a verdict."""

import errno
import os
import re
from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
DISK_ADVICE = "free some space, or point JUDGE_CACHE and TMPDIR at another disk"  # where no path is known
MACHINE_FAULTS = (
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
    """The machine failed, say for a full disk. That tells nothing of the solution or the jury."""


class WorkerLost(MachineFault):
    """Nothing more can be judged."""


def is_machine_fault(error: Exception) -> bool:
    return isinstance(error, MachineFault) or (
        isinstance(error, OSError) and error.errno in MACHINE_FAULTS
    )


def as_judge_error(error: OSError) -> JudgeError:
    kind = MachineFault if is_machine_fault(error) else JudgeError
    return kind(describe_os_error(error))


def as_command_error(error: OSError) -> UsageError | MachineFault:
    """What an error of the system means when it ends a command: a path that cannot be used is bad usage."""
    kind = MachineFault if is_machine_fault(error) else UsageError
    return kind(describe_os_error(error))


def attempt(
    work: Callable[Arguments, Value],
    *args: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Value | UsageError | JudgeError:
    """Returns the error of one piece of work among many. A fault that would fail the others too is raised."""
    try:
        return work(*args, **keywords)
    except WorkerLost:
        raise
    except (UsageError, JudgeError) as error:
        return type(error)(str(error))  # without the frames, which hold much
    except OSError as error:
        if is_machine_fault(error):
            raise
        return UsageError(describe_os_error(error))


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A hint for a name that is not among the known ones."""
    from difflib import get_close_matches

    names = list(dict.fromkeys(known))
    if close := get_close_matches(wrong.lower(), names, n=1):
        return f"did you mean '{close[0]}'?"
    if not names:
        return "there are none to choose from"
    return "choose from " + ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")


def describe_os_error(error: OSError) -> str:
    text = (
        f"{error.filename}: {error.strerror}"
        if error.filename
        else error.strerror or str(error)
    )
    if error.errno not in DISK_FULL:
        return text
    return f"{text}; {disk_advice(error.filename) if isinstance(error.filename, str) else DISK_ADVICE}"


def disk_advice(path: str) -> str:
    """Names the disk that had no room for a path, and the setting, if any, that would put the path elsewhere."""
    from pathlib import Path

    place = Path(path).resolve()
    if place.is_char_device():
        return "write somewhere else"
    disk = next(folder for folder in (place, *place.parents) if os.path.ismount(folder))
    advice = f"free some space on the disk at {disk}"
    chosen = os.environ.get("JUDGE_CACHE")
    caches = (
        [chosen]
        if chosen
        else [os.environ.get("XDG_CACHE_HOME"), "~/.cache", "~/Library/Caches"]
    )
    if any(
        place.is_relative_to(os.path.realpath(os.path.expanduser(cache)))
        for cache in caches
        if cache
    ):
        return (
            f"{advice}, run 'judge cache --clear', or point JUDGE_CACHE at another disk"
        )
    temporary = Path(os.environ.get("TMPDIR") or "/tmp").resolve()
    if any(
        folder.parent == temporary and re.fullmatch(r"judge-\w{8}", folder.name)
        for folder in (place, *place.parents)
    ):
        return f"{advice}, or point TMPDIR at another disk"
    return advice
