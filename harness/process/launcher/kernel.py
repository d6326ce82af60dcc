"""The Linux calls that Python does not wrap, and which features this system offers."""

import ctypes
import os
import sys

PR_SET_DUMPABLE = 4
PR_GET_SECCOMP = 21
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
LANDLOCK_CREATE_RULESET = 444
_LANDLOCK_CREATE_RULESET_VERSION = 1
_MFD_CLOEXEC = 1
_MFD_ALLOW_SEALING = 2
_SIGNAL_SET_BYTES = 128

_MACHINE = os.uname().machine
_IS_64_BIT = sys.maxsize > 1 << 32
# The judge has the numbers of the system calls for these two architectures only.
IS_KNOWN_ARCHITECTURE = _IS_64_BIT and _MACHINE in ("x86_64", "aarch64")
IS_AARCH64 = _IS_64_BIT and _MACHINE == "aarch64"

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes | None) -> int:
    """Calls a function of the C library, and raises OSError if it fails."""
    converted: list[object] = []
    for argument in arguments:
        if isinstance(argument, int):
            converted.append(ctypes.c_long(argument))
        else:
            converted.append(argument)
    result: int = getattr(libc, function)(*converted)
    if result < 0:
        raise os_error(ctypes.get_errno())
    return result


def os_error(number: int) -> OSError:
    """The exception for an errno."""
    return OSError(number, os.strerror(number))


def prctl(option: int, value: int) -> int:
    """Calls prctl(2) with one argument."""
    return call("prctl", option, value, 0, 0, 0)


def by_architecture(*, x86_64: int, aarch64: int) -> int:
    """Picks this machine's value of a constant."""
    return aarch64 if IS_AARCH64 else x86_64


def memfd_create() -> int:
    """Opens a nameless file that can be sealed.

    Some builds of Python lack `os.memfd_create` and its constants.
    """
    descriptor: int = libc.memfd_create(b"input", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if descriptor < 0:
        raise os_error(ctypes.get_errno())
    return descriptor


def signalfd(number: int) -> int:
    """Opens a descriptor from which this signal can be read while it is blocked."""
    signal_set = (1 << (number - 1)).to_bytes(_SIGNAL_SET_BYTES, sys.byteorder)
    return call("signalfd", -1, signal_set, os.O_CLOEXEC)


def is_disabled(feature: str) -> bool:
    """Whether JUDGE_DISABLE turns off this feature of the system, or this fast path."""
    return feature in os.environ.get("JUDGE_DISABLE", "").split(",")


def landlock_version() -> int:
    """The version of Landlock's ABI, or 0 if there is no Landlock."""
    if not _may_use("landlock"):
        return 0
    try:
        return call(
            "syscall",
            LANDLOCK_CREATE_RULESET,
            None,
            0,
            _LANDLOCK_CREATE_RULESET_VERSION,
        )
    except OSError:
        return 0


def has_seccomp() -> bool:
    """Whether system calls can be filtered."""
    if not _may_use("seccomp") or not IS_KNOWN_ARCHITECTURE:
        return False
    try:
        prctl(PR_GET_SECCOMP, 0)
    except OSError:
        return False
    return True


def has_proc() -> bool:
    """Whether /proc lists the children of a process."""
    return _may_use("proc") and os.path.exists("/proc/thread-self/children")


def has_wait_evidence() -> bool:
    """Whether /proc shows the system call in which a thread is blocked."""
    return (
        _may_use("syscall")
        and has_proc()
        and IS_KNOWN_ARCHITECTURE
        and os.path.exists("/proc/self/syscall")
    )


def is_gvisor() -> bool:
    """Whether this is gVisor, which stands in for Linux in hosted notebooks.

    It always gives this date as that of its build.
    """
    return os.uname().version == "#1 SMP Sun Jan 10 15:06:54 PST 2016"


def _may_use(feature: str) -> bool:
    return sys.platform == "linux" and not is_disabled(feature)
