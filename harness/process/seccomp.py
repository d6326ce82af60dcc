"""A system-call filter for what Landlock leaves open: sockets, System V objects, and signals to the judge."""

import ctypes
import errno
import struct

from harness.process import kernel

# Numbers on x86-64 and on AArch64.
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_DENIED = {
    "socket": (41, 198),
    "connect": (42, 203),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "add_key": (248, 217),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
}
_AIMED_AT_A_PROCESS = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "pidfd_open": (434, 434),
}
_SOCKETPAIR, _PRLIMIT, _FCNTL, _PIDFD_SEND_SIGNAL = (53, 199), (302, 261), (72, 25), (424, 424)
_SOCK_DGRAM, _SOCK_RAW = 2, 3
_F_SETOWN, _F_SETSIG, _F_SETOWN_EX = 8, 10, 15
_X32_CALLS = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCH_AT, _ARGUMENTS_AT = 0, 4, 16

Instruction = tuple[int, int, int, int]
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_DENY = (_RETURN, 0, 0, 0x00050000 | errno.EACCES)
_KILL = (_RETURN, 0, 0, 0x80000000)


def install(protected: tuple[int, ...]) -> None:
    """Filters the calling thread and its future children."""
    program = _program(protected)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    kernel.prctl(kernel.PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)))


def _program(protected: tuple[int, ...]) -> list[Instruction]:
    column = kernel.ARCHITECTURE or 0
    program = [(_LOAD, 0, 0, _ARCH_AT), (_IF_EQUAL, 1, 0, _AUDIT_ARCH[column]), _KILL]
    program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _X32_CALLS), _KILL]
    targets = (-1, *protected, *(-pid for pid in protected))
    rules = [(numbers, [_DENY]) for numbers in (*_DENIED.values(), _PIDFD_SEND_SIGNAL)]
    rules += [(numbers, _by_argument(0, targets)) for numbers in _AIMED_AT_A_PROCESS.values()]
    rules += [
        # A datagram pair can be re-addressed to a named socket.
        (_SOCKETPAIR, _by_argument(1, (_SOCK_DGRAM, _SOCK_RAW), mask=0xF)),
        (_FCNTL, _by_argument(1, (_F_SETOWN, _F_SETSIG, _F_SETOWN_EX))),
        (_PRLIMIT, _by_argument(0, (0,), match=_ALLOW, otherwise=_DENY)),
    ]
    for numbers, body in rules:
        program += [(_IF_EQUAL, 0, len(body), numbers[column]), *body]
    return [*program, _ALLOW]


def _by_argument(
    index: int,
    values: tuple[int, ...],
    mask: int = 0xFFFFFFFF,
    match: Instruction = _DENY,
    otherwise: Instruction = _ALLOW,
) -> list[Instruction]:
    body = [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * index), (_AND, 0, 0, mask)]
    for value in values:
        body += [(_IF_EQUAL, 0, 1, value & 0xFFFFFFFF), match]
    return [*body, otherwise]
