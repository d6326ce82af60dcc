"""Compiles the table of system calls into a seccomp filter.

libseccomp is not used: it is missing on some systems, and the table needs only these few instructions.
"""

import _socket
import ctypes
import errno
import fcntl
import os
import signal
import struct
import termios
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from harness.process.launcher import kernel
from harness.process.launcher.messages import LAUNCHERS_PID, LAUNCHERS_THREAD
from harness.process.launcher.spawning import WAIT_WITHOUT_NOTICE
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule

Code = list[
    tuple[int, int, int, int]
]  # of each instruction: the operation, the jumps if true and if false, a value

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = (
    0x20,
    0x54,
    0x15,
    0x35,
    0x45,
    0x06,
)
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_AUDIT_ARCHITECTURE = kernel.number_here(0xC000003E, 0xC00000B7)
_ALL_BITS = 0xFFFFFFFF

ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
NOTIFY: Code = [(_RETURN, 0, 0, 0x7FC00000)]
_KILL: Code = [(_RETURN, 0, 0, 0x80000000)]

CLONE_THREAD = 0x10000
_CLONE_NEW_NAMESPACES, _CLONE_PARENT = 0x7E020000, 0x8000
_MAP_SHARED = 1
_MADV_COLD, _MADV_PAGEOUT = 20, 21  # they move memory to swap, where it is not counted
_FIONCLEX, _FIOCLEX, _TCGETS2 = 0x5450, 0x5451, 0x802C542A
_IOCTLS = (
    termios.FIONREAD,
    termios.FIONBIO,
    _FIONCLEX,
    _FIOCLEX,
    termios.TCGETS,
    _TCGETS2,
    termios.TIOCGWINSZ,
)
# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC, F_SETPIPE_SZ, F_GETPIPE_SZ and F_GET_SEALS
_FCNTLS = (0, 1, 2, 3, 4, 1030, 1031, 1032, 1034)
_FCNTL_LOCKS = (
    5,
    6,
    7,
    36,
    37,
    38,
)  # F_GETLK, F_SETLK, F_SETLKW, and their F_OFD_ forms
_PRCTLS = {
    "PR_SET_PDEATHSIG": 1,
    "PR_GET_DUMPABLE": 3,
    "PR_SET_NAME": 15,
    "PR_GET_NAME": 16,
    "PR_SET_TIMERSLACK": 29,
    "PR_SET_NO_NEW_PRIVS": 38,
    "PR_SET_THP_DISABLE": 41,
    "PR_SET_VMA": 0x53564D41,
}
# A negative clock is that of a process. These are the caller's own, and the bit marks one of its threads.
_FIRST_NEGATIVE, _FIRST_OWN_CLOCK, _THREAD_CLOCK = 0x80000000, -8, 4


class FilterOptions(NamedTuple):
    """What differs between sandboxes."""

    supervised: bool  # a worker answers the calls that the filter hands over
    counts_resources: bool  # and it keeps count of processes, memory and files
    isolated: (
        bool  # no lock may carry a message to another process of the same solution
    )


@cache
def compile_filter(options: FilterOptions) -> bytes:
    """The program for the kernel."""
    code: Code = []
    # The kernel remembers which calls are always allowed, so only the others need to be found quickly.
    for call in sorted(SYSTEM_CALLS.values(), key=lambda call: call.rule is Rule.ALLOW):
        if call.number is not None:
            body = _code_for(call.rule, options)
            code += [(_IF_EQUAL, 0, len(body), call.number), *body]
    return assemble(code + _fail(errno.ENOSYS))


def assemble(code: Code) -> bytes:
    """`code` starts with the call's number loaded. Another architecture has other numbers, and so is refused."""
    start = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCHITECTURE),
        *_KILL,
        (_LOAD, 0, 0, _NUMBER_AT),
    ]
    return b"".join(
        struct.pack("HBBI", *instruction) for instruction in (*start, *code)
    )


def if_loaded(values: Iterable[int], then: Code) -> Code:
    """Runs `then`, which must return, if the loaded number is one of these."""
    code: Code = []
    for value in values:
        code += [(_IF_EQUAL, 0, len(then), value & _ALL_BITS), *then]
    return code


def _code_for(rule: Rule, options: FilterOptions) -> Code:
    supervised = NOTIFY if options.supervised else ALLOW
    counted = NOTIFY if options.counts_resources else ALLOW
    match rule:
        case Rule.ALLOW:
            return ALLOW
        case Rule.UNSUPPORTED:
            return _fail(errno.EOPNOTSUPP)
        case Rule.PATH | Rule.SUPERVISED:
            return supervised
        case Rule.SIGNAL:
            # Linux shields process 1 of a namespace from the others, and gVisor does not.
            return (
                _if_argument(
                    0, [-1, LAUNCHERS_PID, LAUNCHERS_THREAD], _fail(errno.EPERM)
                )
                + supervised
            )
        case Rule.SETPGID:
            # From the launcher's group, a program could signal it without naming it.
            return _if_argument(1, [LAUNCHERS_PID], _fail(errno.EPERM)) + supervised
        case Rule.RESOURCE:
            return counted
        case Rule.OWN_PROCESS:
            return _if_argument(0, [0], ALLOW) + _code_for(Rule.SIGNAL, options)
        case Rule.PRIORITY:
            only_itself = _if_argument(1, [0], ALLOW) + _fail(errno.EPERM)
            return _if_argument(0, [os.PRIO_PROCESS], only_itself) + _fail(errno.EPERM)
        case Rule.CLONE:
            return (
                _if_any_bit(
                    0, _CLONE_NEW_NAMESPACES | _CLONE_PARENT, _fail(errno.EPERM)
                )
                + supervised
            )
        case Rule.WAIT4:
            return _if_argument(2, [WAIT_WITHOUT_NOTICE], ALLOW) + counted
        case Rule.WAITID:
            return _if_any_bit(3, os.WNOWAIT, ALLOW) + counted
        case Rule.MMAP:
            return _if_any_bit(3, _MAP_SHARED, counted) + ALLOW
        case Rule.MADVISE:
            return (
                _if_argument(2, [_MADV_COLD, _MADV_PAGEOUT], _fail(errno.EINVAL))
                + ALLOW
            )
        case Rule.SIGACTION:
            sets_handler = _if_argument(1, [0], ALLOW) + supervised
            return _if_argument(0, [signal.SIGCHLD], sets_handler) + ALLOW
        case Rule.IOCTL:
            return _if_argument(1, _IOCTLS, ALLOW) + _fail(errno.ENOTTY)
        case Rule.FCNTL:
            locks = if_loaded(_FCNTL_LOCKS, _code_for(Rule.LOCK, options))
            return _if_argument(1, _FCNTLS, ALLOW) + locks + _fail(errno.EINVAL)
        case Rule.LOCK:
            return (
                _fail(errno.ENOLCK)
                if options.isolated and not options.supervised
                else supervised
            )
        case Rule.PRCTL:
            # The worker could no longer look into a process that made itself undumpable.
            stays_dumpable = _if_argument(1, [1], ALLOW) + _fail(errno.EINVAL)
            dumpable = if_loaded([kernel.PR_SET_DUMPABLE], stays_dumpable)
            return (
                _if_argument(0, _PRCTLS.values(), ALLOW)
                + dumpable
                + _fail(errno.EINVAL)
            )
        case Rule.SOCKET:
            # A datagram socket could be addressed anew with each message.
            kinds = _socket.SOCK_STREAM, _socket.SOCK_SEQPACKET
            connected = _if_argument(1, kinds, ALLOW, mask=0xF) + _fail(errno.EACCES)
            return _if_argument(0, [_socket.AF_UNIX], connected) + _fail(errno.EACCES)
        case Rule.CLOCK:
            own_process = [(_IF_AT_LEAST, 0, 1, _FIRST_OWN_CLOCK & _ALL_BITS), *ALLOW]
            of_process = (
                _if_any_bit(0, _THREAD_CLOCK, ALLOW) + own_process + _fail(errno.EINVAL)
            )
            return _if_any_bit(0, _FIRST_NEGATIVE, of_process) + ALLOW


def _fail(number: int) -> Code:
    return [(_RETURN, 0, 0, 0x00050000 | number)]


def _load_argument(index: int) -> Code:
    """Its lower 32 bits, which are all that the kernel looks at in the arguments that are checked here."""
    return [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * index)]


def _if_argument(
    index: int, values: Iterable[int], then: Code, mask: int = _ALL_BITS
) -> Code:
    return [*_load_argument(index), (_AND, 0, 0, mask), *if_loaded(values, then)]


def _if_any_bit(index: int, bits: int, then: Code) -> Code:
    return [*_load_argument(index), (_IF_ANY_BIT, 0, len(then), bits), *then]


# Receives the system calls that a seccomp filter hands over, and answers them. See seccomp_unotify(2).

_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR, _SET_FLAGS = (
    0xC0502100,
    0xC0182101,
    0x40082102,
    0x40182103,
    0x40082104,
)
_WAKE_ON_SAME_CORE = 1
_CONTINUE = 1
_AT_THIS_NUMBER = 1
_NOTIFICATION = struct.Struct("QI4xi12x6q")
_RESPONSE = struct.Struct("QqiI")
_EMPTY_NOTIFICATION = bytes(_NOTIFICATION.size)
_IOVEC = struct.Struct("qq")
_USUAL_PATH, LONGEST_PATH = 256, 4096

_buffer = ctypes.create_string_buffer(LONGEST_PATH)
_BUFFER_ADDRESS = ctypes.addressof(_buffer)
_WHOLE_BUFFER = _IOVEC.pack(_BUFFER_ADDRESS, LONGEST_PATH)
_ONE = ctypes.c_long(1)


def refusal(number: int) -> OSError:
    """Raised by whoever answers a call, it makes that call fail with this errno."""
    return OSError(number, os.strerror(number))


def as_int(argument: int) -> int:
    """An argument of type `int`, of which the kernel ignores the upper half."""
    return (argument + 0x80000000 & 0xFFFFFFFF) - 0x80000000


def prefer_same_core(listener: int) -> None:
    """The caller only waits, so its core is the quickest place to answer on."""
    with suppress(OSError):  # before Linux 6.6
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_SAME_CORE)


class Notification:
    """A system call that waits for its answer. Every method raises OSError if the caller has been killed."""

    __slots__ = ("_id", "_listener", "arguments", "number", "thread")

    def __init__(self, listener: int) -> None:
        """Takes the next one from the listener."""
        self._listener = listener
        fields = _NOTIFICATION.unpack(
            fcntl.ioctl(listener, _RECEIVE, _EMPTY_NOTIFICATION)
        )
        self._id: int = fields[0]
        self.thread: int = fields[1]
        self.number: int = fields[2]
        self.arguments: tuple[int, ...] = fields[3:]

    def go_ahead(self) -> None:
        """The kernel makes the call. It reads the caller's memory again, which another thread may have changed."""
        fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(self._id, 0, 0, _CONTINUE))

    def succeed(self, result: int) -> None:
        fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(self._id, result, 0, 0))

    def fail(self, number: int) -> None:
        fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(self._id, 0, -number, 0))

    def give_descriptor(
        self, descriptor: int, close_on_exec: bool, replacing: int | None = None
    ) -> int:
        """Returns the number that it has in the caller."""
        flags = 0 if replacing is None else _AT_THIS_NUMBER
        its_flags = os.O_CLOEXEC if close_on_exec else 0
        request = bytearray(
            struct.pack("QIIII", self._id, flags, descriptor, replacing or 0, its_flags)
        )
        return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request))

    def read_path(self, address: int) -> bytes:
        path, terminator, _ = self.read(address, _USUAL_PATH).partition(b"\0")
        if not terminator:
            path, terminator, _ = self.read(address, LONGEST_PATH).partition(b"\0")
        if not terminator:
            raise refusal(errno.ENAMETOOLONG)
        return path

    def read(self, address: int, size: int) -> bytes:
        """Up to LONGEST_PATH bytes. Less than `size` where the caller's memory ends."""
        length = kernel.libc.process_vm_readv(
            self.thread, _WHOLE_BUFFER, _ONE, _IOVEC.pack(address, size), _ONE, None
        )
        if length < 0:
            raise refusal(ctypes.get_errno())
        return _buffer[:length]  # type: ignore[return-value]

    def write(self, address: int, data: bytes) -> None:
        # The thread's number may by now be that of some other process.
        fcntl.ioctl(self._listener, _IS_VALID, struct.pack("Q", self._id))
        _buffer.raw = data
        ours, theirs = (
            _IOVEC.pack(_BUFFER_ADDRESS, len(data)),
            _IOVEC.pack(address, len(data)),
        )
        if kernel.libc.process_vm_writev(
            self.thread, ours, _ONE, theirs, _ONE, None
        ) < len(data):
            raise refusal(errno.EFAULT)
