"""Receives the system calls that a seccomp filter hands over, and answers them.

See seccomp_unotify(2). A program waits while this code runs, many times as it starts.
"""

import ctypes
import errno
import os
import select
import struct
from contextlib import suppress
from fcntl import ioctl

from harness.process.launcher.kernel import libc, os_error

# Requests to a listener, each named SECCOMP_IOCTL_NOTIF_... in the kernel.
_RECV = 0xC0502100
_SEND = 0xC0182101
_ID_VALID = 0x40082102
_ADDFD = 0x40182103
_SET_FLAGS = 0x40082104
_FLAG_SYNC_WAKE_UP = 1
_FLAG_CONTINUE = 1
_FLAG_SETFD = 1

_NOTIFICATION = struct.Struct("QI4xi12x6q")  # id, thread, call number, arguments
_RESPONSE = struct.Struct("QqiI")  # id, result, minus errno, flags
_ADDFD_REQUEST = struct.Struct("QIIII")  # id, flags, our number, its number, its flags
_IOVEC = struct.Struct("qq")  # address, size
_USUAL_PATH_BYTES = 256
_PATH_MAX = 4096

_response = bytearray(_RESPONSE.size)  # `ioctl` is slower with bytes
_buffer = ctypes.create_string_buffer(_PATH_MAX)
_BUFFER_ADDRESS = ctypes.addressof(_buffer)
_WHOLE_BUFFER = _IOVEC.pack(_BUFFER_ADDRESS, _PATH_MAX)
_ONE = ctypes.c_long(1)


class Notification:
    """A system call that is waiting for its answer.

    Every method raises OSError if the caller has been killed.
    """

    __slots__ = ("_id", "_listener", "arguments", "number", "thread")

    def __init__(self, listener: int) -> None:
        """Takes the next call from the listener."""
        buffer = bytearray(_NOTIFICATION.size)
        ioctl(listener, _RECV, buffer)
        fields = _NOTIFICATION.unpack(buffer)
        self._listener = listener
        self._id: int = fields[0]
        self.thread: int = fields[1]
        self.number: int = fields[2]
        self.arguments: tuple[int, ...] = fields[3:]

    def go_ahead(self) -> None:
        """Lets the kernel make the call.

        It reads the caller's memory again, which another thread may have changed.
        """
        _RESPONSE.pack_into(_response, 0, self._id, 0, 0, _FLAG_CONTINUE)
        ioctl(self._listener, _SEND, _response)

    def succeed(self, result: int) -> None:
        """Makes the call return this value, without the kernel making it."""
        _RESPONSE.pack_into(_response, 0, self._id, result, 0, 0)
        ioctl(self._listener, _SEND, _response)

    def fail(self, error_number: int) -> None:
        """Makes the call fail with this errno."""
        _RESPONSE.pack_into(_response, 0, self._id, 0, -error_number, 0)
        ioctl(self._listener, _SEND, _response)

    def give_descriptor(
        self, descriptor: int, close_on_exec: bool, replacing: int | None = None
    ) -> int:
        """Copies one of our descriptors to the caller, and returns its number there."""
        flags = 0 if replacing is None else _FLAG_SETFD
        its_flags = os.O_CLOEXEC if close_on_exec else 0
        request = _ADDFD_REQUEST.pack(
            self._id, flags, descriptor, replacing or 0, its_flags
        )
        return int(ioctl(self._listener, _ADDFD, bytearray(request)))

    def read_path(self, address: int) -> bytes:
        """Reads a string from the caller's memory."""
        for size in (_USUAL_PATH_BYTES, _PATH_MAX):
            path, terminator, _ = self.read(address, size).partition(b"\0")
            if terminator:
                return path
        raise os_error(errno.ENAMETOOLONG)

    def read(self, address: int, size: int) -> bytes:
        """Reads up to 4,096 bytes of the caller's memory, or fewer where that ends."""
        length = libc.process_vm_readv(
            self.thread, _WHOLE_BUFFER, _ONE, _IOVEC.pack(address, size), _ONE, None
        )
        if length < 0:
            raise os_error(ctypes.get_errno())
        return _buffer[:length]  # type: ignore[return-value]

    def write(self, address: int, data: bytes) -> None:
        """Writes up to 4,096 bytes to the caller's memory."""
        # The thread's number may by now be that of some other process.
        ioctl(self._listener, _ID_VALID, struct.pack("Q", self._id))
        _buffer.raw = data
        source = _IOVEC.pack(_BUFFER_ADDRESS, len(data))
        target = _IOVEC.pack(address, len(data))
        written = libc.process_vm_writev(self.thread, source, _ONE, target, _ONE, None)
        if written < len(data):
            raise os_error(errno.EFAULT)


def has_notification(listener: int, timeout_ms: int | None = 0) -> bool:
    """Whether a call is waiting to be received."""
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    return any(events & select.POLLIN for _, events in poller.poll(timeout_ms))


def prefer_same_core(listener: int) -> None:
    """Has calls answered on the caller's core, which is free while the caller waits."""
    with suppress(OSError):  # before Linux 6.6
        ioctl(listener, _SET_FLAGS, _FLAG_SYNC_WAKE_UP)


def as_int(argument: int) -> int:
    """The value of an argument of type `int`, whose upper half the kernel ignores."""
    return ((argument + 0x80000000) & 0xFFFFFFFF) - 0x80000000
