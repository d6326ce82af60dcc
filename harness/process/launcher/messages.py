"""What a worker and a launcher say to each other."""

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
        return lambda record: record


Words = tuple[str, ...]
FLUSH_AND_LEAVE = 24  # the signal on which a script in a fork does so: SIGXCPU, which programs leave alone
DEVICES = (
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
)  # every program may use these
# In a filter, these stand for numbers that only the launcher knows: its own pid, and the thread that it confines.
LAUNCHERS_PID, LAUNCHERS_THREAD = 0x7FFFABC1, 0x7FFFABC2
TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


@dataclass_transform(kw_only_default=True)
class Message:
    def __init__(self, **fields: object) -> None:
        self.__dict__ = fields

    def encode(self) -> bytes:
        return marshal.dumps((type(self).__name__, vars(self)))


class Sandbox(Message):
    """What a program may reach. Its paths hold no links."""

    landlock_version: (
        int  # 0 if it is not used; otherwise the worker supervises the program too
    )
    uses_namespaces: bool
    readable: Words
    listable: Words
    writable: Words
    links: dict[str, str]  # on the way to those, with their targets
    temporary: str  # the writable folder that stands in for TEMPORARY_FOLDERS
    filter: bytes  # for seccomp


class Start(Message):
    """Comes with three descriptors: the program's standard streams. Answered by Ended, Failed or Unconfined."""

    argv: Words
    env: dict[str, str]
    cwd: str
    stack_bytes: int
    cores: list[int]
    script: (
        Words  # a Python main file and its helpers, to be run in a fork of the launcher
    )
    key: str  # names the script's content
    new_thread: bool = False  # it is not started from the thread of the program before, but in this sandbox:
    sandbox: bytes = b""  # an encoded Sandbox; empty for none
    # With these it is run once for each, and comes with three descriptors for each. Ran is then the answer.
    series: tuple[Words, ...] = ()  # further arguments
    patience_s: float = 0  # for each run
    watched_folders: Words = ()  # the series ends with a run that changes one


class Stop(Message):
    """Kills the program that is running, if any."""


class Confined(Message):
    """Comes before the answer to a Start that has made a supervised sandbox, and brings its listener."""

    thread: int  # the launcher's own in it


class Ended(Message):
    """The program and all of its descendants are gone."""

    status: int
    cpu_s: float
    wall_s: float
    memory_mb: float
    stack_bytes: int  # what could be granted


class Ran(Message):
    """A series is over, perhaps before its last run."""

    ends: list[
        tuple[int, float, float, float]
    ]  # status, CPU time, wall time and memory
    lasting: bool  # the next run is still going. It may be stopped as any other, and Ended follows
    stack_bytes: int


class Failed(Message):
    """The program could not be started."""

    errno: int


class Unconfined(Message):
    """The sandbox could not be set up."""

    reason: str


_KINDS = {kind.__name__: kind for kind in Message.__subclasses__()}


def decode(payload: bytes) -> Message:
    name, fields = marshal.loads(payload)
    return _KINDS[name](**fields)


# Length-prefixed messages on a stream socket, with file descriptors alongside.

_HEADER = 4
_DESCRIPTOR = 4
# Setting it afterwards costs a call for each descriptor, and only some systems can do without.
_CLOSE_ON_EXEC = getattr(_socket, "MSG_CMSG_CLOEXEC", 0)
_MOST_DESCRIPTORS = 3 * 32
_LAST_DESCRIPTOR = 511
_ROOM_FOR_DESCRIPTORS = _socket.CMSG_SPACE(_MOST_DESCRIPTORS * _DESCRIPTOR)

Socket = _socket.socket


def pair() -> tuple[Socket, Socket]:
    return _socket.socketpair()


def make_room_for_descriptors() -> None:
    """Call it before a thread starts. From then on, Linux waits some tens of milliseconds to enlarge their table."""
    try:
        os.close(fcntl.fcntl(0, fcntl.F_DUPFD, _LAST_DESCRIPTOR))
    except OSError:  # the user's limit is lower
        return


def send(socket: Socket, payload: bytes, descriptors: tuple[int, ...] = ()) -> None:
    data = len(payload).to_bytes(_HEADER, "little") + payload
    if descriptors:
        packed = struct.pack(f"{len(descriptors)}i", *descriptors)
        data = data[
            socket.sendmsg([data], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)]) :
        ]
    if data:
        socket.sendall(data)


def receive(socket: Socket) -> tuple[bytes, list[int]]:
    """Raises EOFError once the other end is gone."""
    try:
        header, extras, _, _ = socket.recvmsg(
            _HEADER, _ROOM_FOR_DESCRIPTORS, _CLOSE_ON_EXEC
        )
        header += _exactly(socket, _HEADER - len(header))
        payload = _exactly(socket, int.from_bytes(header, "little"))
    except ConnectionError:
        raise EOFError from None
    descriptors = list(memoryview(extras[0][2]).cast("i")) if extras else []
    for descriptor in () if _CLOSE_ON_EXEC else descriptors:
        os.set_inheritable(descriptor, False)
    return payload, descriptors


def _exactly(socket: Socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = socket.recv(size - len(data), _socket.MSG_WAITALL)
        if not more:
            raise EOFError
        data += more
    return data
