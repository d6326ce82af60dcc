"""The Linux calls that Python does not wrap, and which of them this system offers."""

import ctypes
import os
import sys

PR_SET_DUMPABLE = 4
PR_GET_SECCOMP = 21
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
LANDLOCK_CREATE_RULESET = 444
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_SIGNAL_SET_BYTES = 128

# Column of the system-call tables in this package; None on a machine that they do not cover.
ARCHITECTURE = (
    {"x86_64": 0, "aarch64": 1}.get(os.uname().machine)
    if sys.maxsize > 1 << 32
    else None
)

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    converted = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(libc, function)(*converted)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def prctl(option: int, value: int, pointer: int | bytes = 0) -> int:
    return call("prctl", option, value, pointer, 0, 0)


def number_here(on_x86_64: int, on_aarch64: int) -> int:
    return on_aarch64 if ARCHITECTURE else on_x86_64


def memory_file() -> int:
    """A nameless file that can be sealed. Some builds of Python lack `os.memfd_create` and these constants."""
    return call("memfd_create", b"input", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)


def signal_descriptor(number: int) -> int:
    """From which a blocked signal can be read."""
    signals = (1 << number - 1).to_bytes(_SIGNAL_SET_BYTES, sys.byteorder)
    return call("signalfd", -1, signals, os.O_CLOEXEC)


def is_disabled(feature: str) -> bool:
    """Whether the user has turned off a feature of the system, or one of the judge's fast paths."""
    return feature in os.environ.get("JUDGE_DISABLE", "").split(",")


def _offered(feature: str) -> bool:
    return sys.platform == "linux" and not is_disabled(feature)


def landlock_version() -> int:
    try:
        return (
            call("syscall", LANDLOCK_CREATE_RULESET, None, 0, 1)
            if _offered("landlock")
            else 0
        )
    except OSError:
        return 0


def has_seccomp() -> bool:
    try:
        return (
            _offered("seccomp")
            and ARCHITECTURE is not None
            and prctl(PR_GET_SECCOMP, 0) >= 0
        )
    except OSError:
        return False


def has_proc() -> bool:
    return _offered("proc") and os.path.exists("/proc/thread-self/children")


def has_wait_evidence() -> bool:
    return (
        _offered("syscall")
        and has_proc()
        and ARCHITECTURE is not None
        and os.path.exists("/proc/self/syscall")
    )


def is_gvisor() -> bool:
    """It stands in for Linux in hosted notebooks, and always gives this date as that of its build."""
    return os.uname().version == "#1 SMP Sun Jan 10 15:06:54 PST 2016"
