"""Compiles the table of system calls into a seccomp filter.

libseccomp is not used: some systems lack it, and the table needs only a few of BPF's
instructions.
"""

import _socket
import errno
import os
import signal
import struct
import termios
from collections.abc import Iterable
from functools import cache

from harness.process.launcher import kernel
from harness.process.launcher.messages import (
    LAUNCHER_EXEC_PATH,
    LAUNCHER_PID,
    LAUNCHER_SIGACTION_PAGE,
    LAUNCHER_THREAD,
    PAGE_MASK,
)
from harness.process.launcher.spawning import UNSUPERVISED_WNOHANG
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule
from harness.records import NamedTuple

# A piece of a filter. Each instruction is its operation, the number of instructions to
# skip if it is true and if it is false, and a value.
Code = list[tuple[int, int, int, int]]

_LOAD = 0x20
_AND = 0x54
_JUMP = 0x05
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_ALL_BITS = 0xFFFFFFFF
_LONGEST_SKIP = 255

# Offsets in the kernel's struct seccomp_data.
_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_INSTRUCTION_POINTER_OFFSET = 8
_ARGUMENTS_OFFSET = 16
_AUDIT_ARCH = kernel.by_architecture(x86_64=0xC000003E, aarch64=0xC00000B7)

ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
NOTIFY: Code = [(_RETURN, 0, 0, 0x7FC00000)]  # hands the call to the supervisor
_KILL: Code = [(_RETURN, 0, 0, 0x80000000)]
_RETURN_ERRNO = 0x00050000

_CLONE_NEW_NAMESPACES = 0x7E020000
_CLONE_PARENT = 0x8000
_MAP_SHARED = 1
_SOCKET_TYPE_MASK = 0xF
# They move memory to swap, where it is not counted.
_DENIED_ADVICE = {"MADV_COLD": 20, "MADV_PAGEOUT": 21}
_ALLOWED_IOCTLS = {
    "FIONREAD": termios.FIONREAD,
    "FIONBIO": termios.FIONBIO,
    "FIONCLEX": 0x5450,
    "FIOCLEX": 0x5451,
    "TCGETS": termios.TCGETS,
    "TCGETS2": 0x802C542A,
    "TIOCGWINSZ": termios.TIOCGWINSZ,
}
_ALLOWED_FCNTLS = {
    "F_DUPFD": 0,
    "F_GETFD": 1,
    "F_SETFD": 2,
    "F_GETFL": 3,
    "F_SETFL": 4,
    "F_DUPFD_CLOEXEC": 1030,
    "F_SETPIPE_SZ": 1031,
    "F_GETPIPE_SZ": 1032,
    "F_GET_SEALS": 1034,
}
_LOCKING_FCNTLS = {
    "F_GETLK": 5,
    "F_SETLK": 6,
    "F_SETLKW": 7,
    "F_OFD_GETLK": 36,
    "F_OFD_SETLK": 37,
    "F_OFD_SETLKW": 38,
}
_ALLOWED_PRCTLS = {
    "PR_SET_PDEATHSIG": 1,
    "PR_GET_DUMPABLE": 3,
    "PR_SET_NAME": 15,
    "PR_GET_NAME": 16,
    "PR_SET_TIMERSLACK": 29,
    "PR_SET_NO_NEW_PRIVS": 38,
    "PR_SET_THP_DISABLE": 41,
    "PR_SET_VMA": 0x53564D41,
}
# A negative clock is the CPU clock of some process. Those from -8 up are the caller's
# own, and one bit marks the clock of one of the caller's threads.
_SIGN_BIT = 0x80000000
_LOWEST_OWN_CLOCK = -8
_THREAD_CLOCK_BIT = 4


class FilterOptions(NamedTuple):
    """What differs between the filters of two sandboxes."""

    supervised: bool  # a worker answers the calls that the filter hands over
    counts_resources: bool  # that worker also counts processes, memory and files
    isolated: bool  # no lock may carry a message to another run of the same solution


class _CallRange(NamedTuple):
    """Calls that the filter treats alike. The range ends where the next one starts."""

    first_number: int
    code: Code


@cache
def compile_filter(options: FilterOptions) -> bytes:
    """The filter's program, as the kernel takes it."""
    code_by_rule = _code_by_rule(options)
    code_by_number = {}
    for call in SYSTEM_CALLS.values():
        if call.number is not None:
            code_by_number[call.number] = code_by_rule[call.rule]

    unlisted = fail(errno.ENOSYS)
    ranges: list[_CallRange] = []
    for number in range(max(code_by_number) + 2):
        code = code_by_number.get(number, unlisted)
        if not ranges or code != ranges[-1].code:
            ranges.append(_CallRange(number, code))
    return assemble(_binary_search(ranges))


def _binary_search(ranges: list[_CallRange]) -> Code:
    """Code that runs the code of the range in which the loaded number lies.

    The kernel tries a new filter on every number. If that compared the number with each
    call in turn, it would take most of the time of making a sandbox.
    """
    if len(ranges) == 1:
        return ranges[0].code
    middle = len(ranges) // 2
    boundary = ranges[middle].first_number
    lower = _binary_search(ranges[:middle])
    upper = _binary_search(ranges[middle:])
    if len(lower) <= _LONGEST_SKIP:
        return [(_IF_AT_LEAST, len(lower), 0, boundary), *lower, *upper]
    return [(_IF_AT_LEAST, 0, 1, boundary), (_JUMP, 0, 0, len(lower)), *lower, *upper]


def assemble(code: Code) -> bytes:
    """Makes a whole program of code that expects the call's number to be loaded.

    A call of another architecture kills the caller, since it has other numbers.
    """
    prologue = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH),
        *_KILL,
        (_LOAD, 0, 0, _NUMBER_OFFSET),
    ]
    return b"".join(
        struct.pack("HBBI", *instruction) for instruction in prologue + code
    )


def fail(error_number: int) -> Code:
    """Code that makes the call fail with this errno."""
    return [(_RETURN, 0, 0, _RETURN_ERRNO | error_number)]


def if_loaded(values: Iterable[int], then: Code) -> Code:
    """Code that runs `then`, which must return, if one of the values is loaded."""
    code: Code = []
    for value in values:
        code += [(_IF_EQUAL, 0, len(then), value & _ALL_BITS), *then]
    return code


def if_argument(
    index: int, values: Iterable[int], then: Code, mask: int = _ALL_BITS
) -> Code:
    """Code that runs `then`, which must return, if an argument is one of the values."""
    return [*_load_argument(index), (_AND, 0, 0, mask), *if_loaded(values, then)]


def _if_any_bit(index: int, bits: int, then: Code) -> Code:
    return [*_load_argument(index), (_IF_ANY_BIT, 0, len(then), bits), *then]


def _load_argument(index: int) -> Code:
    """Loads its lower 32 bits: all that the kernel uses of those checked here."""
    return [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * index)]


def _code_by_rule(options: FilterOptions) -> dict[Rule, Code]:
    supervise = NOTIFY if options.supervised else ALLOW
    count = NOTIFY if options.counts_resources else ALLOW
    lock = supervise
    if options.isolated and not options.supervised:
        lock = fail(errno.ENOLCK)
    return {
        Rule.ALLOW: ALLOW,
        Rule.UNSUPPORTED: fail(errno.EOPNOTSUPP),
        Rule.PATH: supervise,
        Rule.SUPERVISED: supervise,
        Rule.RESOURCE: count,
        Rule.SIGNAL: _signal_rule(supervise),
        Rule.OWN_PROCESS: if_argument(0, [0], ALLOW) + _signal_rule(supervise),
        Rule.CLOCK: _clock_rule(),
        Rule.CLONE: _clone_rule(supervise),
        Rule.EXECVE: _execve_rule(supervise),
        Rule.FCNTL: _fcntl_rule(lock),
        Rule.IOCTL: _ioctl_rule(),
        Rule.LOCK: lock,
        Rule.MADVISE: _madvise_rule(),
        Rule.MMAP: _if_any_bit(3, _MAP_SHARED, count) + ALLOW,
        Rule.PRCTL: _prctl_rule(),
        Rule.PRIORITY: _priority_rule(),
        Rule.SETPGID: _setpgid_rule(supervise),
        Rule.SIGACTION: _sigaction_rule(supervise),
        Rule.SOCKET: _socket_rule(),
        Rule.WAIT4: if_argument(2, [UNSUPERVISED_WNOHANG], ALLOW) + count,
        Rule.WAITID: _if_any_bit(3, os.WNOWAIT, ALLOW) + count,
    }


def _signal_rule(supervise: Code) -> Code:
    # Linux shields process 1 of a namespace from the others, but gVisor does not.
    protected = [-1, LAUNCHER_PID, LAUNCHER_THREAD]
    return if_argument(0, protected, fail(errno.EPERM)) + supervise


def _clock_rule() -> Code:
    if_own_clock = [(_IF_AT_LEAST, 0, 1, _LOWEST_OWN_CLOCK & _ALL_BITS), *ALLOW]
    cpu_clock = (
        _if_any_bit(0, _THREAD_CLOCK_BIT, ALLOW) + if_own_clock + fail(errno.EINVAL)
    )
    return _if_any_bit(0, _SIGN_BIT, cpu_clock) + ALLOW


def _clone_rule(supervise: Code) -> Code:
    denied_flags = _CLONE_NEW_NAMESPACES | _CLONE_PARENT
    return _if_any_bit(0, denied_flags, fail(errno.EPERM)) + supervise


def _execve_rule(supervise: Code) -> Code:
    # The launcher's own exec needs no check. A program that guesses this address still
    # runs only what Landlock lets it.
    return if_argument(0, [LAUNCHER_EXEC_PATH], ALLOW) + supervise


def _fcntl_rule(lock: Code) -> Code:
    return (
        if_argument(1, _ALLOWED_FCNTLS.values(), ALLOW)
        + if_loaded(_LOCKING_FCNTLS.values(), lock)
        + fail(errno.EINVAL)
    )


def _ioctl_rule() -> Code:
    return if_argument(1, _ALLOWED_IOCTLS.values(), ALLOW) + fail(errno.ENOTTY)


def _madvise_rule() -> Code:
    return if_argument(2, _DENIED_ADVICE.values(), fail(errno.EINVAL)) + ALLOW


def _prctl_rule() -> Code:
    # The worker could no longer look into a process that made itself undumpable.
    only_to_dumpable = if_argument(1, [1], ALLOW) + fail(errno.EINVAL)
    return (
        if_argument(0, _ALLOWED_PRCTLS.values(), ALLOW)
        + if_loaded([kernel.PR_SET_DUMPABLE], only_to_dumpable)
        + fail(errno.EINVAL)
    )


def _priority_rule() -> Code:
    only_its_own = if_argument(1, [0], ALLOW) + fail(errno.EPERM)
    return if_argument(0, [os.PRIO_PROCESS], only_its_own) + fail(errno.EPERM)


def _setpgid_rule(supervise: Code) -> Code:
    # From the launcher's group, a program could signal the launcher without naming it.
    return if_argument(1, [LAUNCHER_PID], fail(errno.EPERM)) + supervise


def _sigaction_rule(supervise: Code) -> Code:
    # An older glibc resets SIGCHLD in every `posix_spawn`. That may pass,
    # since the supervisor only adds a flag for a program's own good.
    if_from_launcher = [
        (_LOAD, 0, 0, _INSTRUCTION_POINTER_OFFSET),
        (_AND, 0, 0, PAGE_MASK),
        *if_loaded([LAUNCHER_SIGACTION_PAGE], ALLOW),
    ]
    if_it_sets_an_action = if_argument(1, [0], ALLOW) + if_from_launcher + supervise
    return if_argument(0, [signal.SIGCHLD], if_it_sets_an_action) + ALLOW


def _socket_rule() -> Code:
    # A datagram socket could be addressed anew with each message.
    connected_types = [_socket.SOCK_STREAM, _socket.SOCK_SEQPACKET]
    if_connected = if_argument(1, connected_types, ALLOW, mask=_SOCKET_TYPE_MASK)
    local_socket = if_connected + fail(errno.EACCES)
    return if_argument(0, [_socket.AF_UNIX], local_socket) + fail(errno.EACCES)
