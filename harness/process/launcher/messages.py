"""The messages between a worker and a launcher, and how they cross a socket."""

from __future__ import annotations

import _socket
import fcntl
import marshal
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import dataclass_transform
else:  # `typing` alone would add megabytes to every solution's memory

    def dataclass_transform(**_):
        """Stands in for the decorator that tells mypy about a message's fields."""
        return lambda record: record


Words = tuple[str, ...]
Socket = _socket.socket

# On this signal a Python jury program in a warm fork flushes its files and exits. It is
# SIGXCPU, which programs leave alone.
FLUSH_AND_EXIT_SIGNAL = 24
# Every program may use these.
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
# In a seccomp filter, these stand for numbers that only the launcher knows: its own
# pid, the thread that it confines, the address of the path that it executes, and the
# page of its C library's `sigaction`.
LAUNCHER_PID = 0x7FFFABC1
LAUNCHER_THREAD = 0x7FFFABC2
LAUNCHER_EXEC_PATH = 0x7FFFABC3
LAUNCHER_SIGACTION_PAGE = 0x7FFFABC4
PAGE_MASK = 0xFFFFF000

_HEADER_BYTES = 4
_DESCRIPTOR_BYTES = 4
_MAX_DESCRIPTORS = 3 * 32
_ANCILLARY_BYTES = _socket.CMSG_SPACE(_MAX_DESCRIPTORS * _DESCRIPTOR_BYTES)
_HIGHEST_DESCRIPTOR = 511
# Saves a system call for each descriptor, on the systems that have it.
_MSG_CMSG_CLOEXEC = getattr(_socket, "MSG_CMSG_CLOEXEC", 0)


@dataclass_transform(kw_only_default=True)
class Message:
    """A record whose fields are given by keyword, and can be marshalled."""

    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields

    def encode(self) -> bytes:
        """The bytes from which `decode` makes it again."""
        return marshal.dumps((type(self).__name__, vars(self)))


# From the worker


class Sandbox(Message):
    """What a program may reach. No path in it passes through a link."""

    landlock_version: int  # 0 if unused; otherwise the worker supervises the program
    uses_namespaces: bool
    readable: Words
    listable: Words
    writable: Words
    links: dict[str, str]  # on the way to those paths, with their targets
    temporary: str  # the writable folder that stands in for TEMPORARY_FOLDERS
    seccomp_filter: bytes


class Start(Message):
    """Starts a program, and brings the descriptors of its three standard streams.

    The reply is Ended, StartFailed or SandboxFailed. A series brings three descriptors
    for each run, and gets SeriesEnded in place of Ended.
    """

    argv: Words
    env: dict[str, str]
    cwd: str  # empty if it is that of the previous program
    stack_bytes: int
    cores: list[int]
    script: Words  # a Python main file and its modules, to be run in a warm fork
    key: str  # names the script's content
    new_thread: bool = False  # it cannot share the previous program's sandbox
    sandbox: bytes = b""  # the new thread's Sandbox, encoded; empty for none
    counts_writes: bool = False  # Ended is to have `written_bytes`
    series: tuple[Words, ...] = ()  # further arguments, for each run of a series
    patience_s: float = 0  # a series ends at a run that takes longer
    watched_folders: Words = ()  # and after a run that changes one of these


class Stop(Message):
    """Kills the program that is running, if any."""


# From the launcher


class SandboxReady(Message):
    """Brings the seccomp listener of a new sandbox, ahead of the reply to Start."""

    thread: int  # the launcher's own thread in that sandbox


class Ended(Message):
    """The program and all of its descendants are gone."""

    status: int
    cpu_s: float
    wall_s: float
    memory_mb: float
    stack_bytes: int  # as much as could be granted
    written_bytes: int = 0  # to any descriptor, as in /proc/PID/io


class SeriesEnded(Message):
    """A series is over, perhaps before its last run."""

    runs: list[bytes]  # an encoded Ended for each finished run
    # The next run is still going. It may be stopped like any other, and Ended follows.
    is_still_running: bool


class StartFailed(Message):
    """The program could not be started."""

    errno: int


class SandboxFailed(Message):
    """The sandbox could not be set up."""

    reason: str


_MESSAGE_TYPES = {kind.__name__: kind for kind in Message.__subclasses__()}


def decode(payload: bytes) -> Message:
    """The inverse of `Message.encode`."""
    name, fields = marshal.loads(payload)
    return _MESSAGE_TYPES[name](**fields)


def pair() -> tuple[Socket, Socket]:
    """Two connected stream sockets."""
    return _socket.socketpair()


def send(socket: Socket, payload: bytes, descriptors: tuple[int, ...] = ()) -> None:
    """Sends the payload after its length, with copies of the descriptors."""
    data = len(payload).to_bytes(_HEADER_BYTES, "little") + payload
    if descriptors:
        packed = struct.pack(f"{len(descriptors)}i", *descriptors)
        rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)
        sent = socket.sendmsg([data], [rights])
        data = data[sent:]
    if data:
        socket.sendall(data)


def receive(socket: Socket) -> tuple[bytes, list[int]]:
    """The next payload and its descriptors. Raises EOFError if the sender is gone."""
    try:
        header, ancillary, _, _ = socket.recvmsg(
            _HEADER_BYTES, _ANCILLARY_BYTES, _MSG_CMSG_CLOEXEC
        )
        header += _receive_exactly(socket, _HEADER_BYTES - len(header))
        payload = _receive_exactly(socket, int.from_bytes(header, "little"))
    except ConnectionError:
        raise EOFError from None
    if not ancillary:
        return payload, []
    _, _, packed = ancillary[0]
    descriptors = list(memoryview(packed).cast("i"))
    if not _MSG_CMSG_CLOEXEC:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
    return payload, descriptors


def make_room_for_descriptors() -> None:
    """Enlarges this process's table of descriptors. Call it before a thread starts.

    Once there are threads, Linux waits tens of milliseconds to enlarge the table.
    """
    try:
        os.close(fcntl.fcntl(0, fcntl.F_DUPFD, _HIGHEST_DESCRIPTOR))
    except OSError:  # the user's limit is lower
        return


def _receive_exactly(socket: Socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        chunk = socket.recv(size - len(data), _socket.MSG_WAITALL)
        if not chunk:
            raise EOFError
        data += chunk
    return data
