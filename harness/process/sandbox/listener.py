"""Receives the system calls that a seccomp filter hands over, and answers them. See seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import os
import struct
from contextlib import suppress

from harness.process.launcher import kernel

_RECEIVE, _SEND, _IS_VALID, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40182103, 0x40082104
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
        fields = _NOTIFICATION.unpack(fcntl.ioctl(listener, _RECEIVE, _EMPTY_NOTIFICATION))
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

    def give_descriptor(self, descriptor: int, close_on_exec: bool, replacing: int | None = None) -> int:
        """Returns the number that it has in the caller."""
        flags = 0 if replacing is None else _AT_THIS_NUMBER
        its_flags = os.O_CLOEXEC if close_on_exec else 0
        request = bytearray(struct.pack("QIIII", self._id, flags, descriptor, replacing or 0, its_flags))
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
        length = kernel.libc.process_vm_readv(self.thread, _WHOLE_BUFFER, _ONE, _IOVEC.pack(address, size), _ONE, None)
        if length < 0:
            raise refusal(ctypes.get_errno())
        return _buffer[:length]  # type: ignore[return-value]

    def write(self, address: int, data: bytes) -> None:
        # The thread's number may by now be that of some other process.
        fcntl.ioctl(self._listener, _IS_VALID, struct.pack("Q", self._id))
        _buffer.raw = data
        ours, theirs = _IOVEC.pack(_BUFFER_ADDRESS, len(data)), _IOVEC.pack(address, len(data))
        if kernel.libc.process_vm_writev(self.thread, ours, _ONE, theirs, _ONE, None) < len(data):
            raise refusal(errno.EFAULT)
