"""Gives a confined program a /tmp and a /dev/shm of its own, inside its scratch folder.

The C library's `tmpfile` and `sem_open` ignore TMPDIR, and a user without root cannot mount. So seccomp hands the
calls that may name such a file to a thread of the launcher, which makes them again with the path moved. That thread
is under the program's own Landlock rules, so no link can lead it anywhere that the program could not go.
"""

import ctypes
import errno
import fcntl
import os
import select
import struct

from harness.process.launcher import family, kernel
from harness.process.launcher.kernel import number_here

CONNECT = number_here(42, 203)
# By the call's number. OPENING has the place of the flags, which follow the path; CHANGING the places of the paths;
# LOOKING the place of the path, and the place and size of what is written back.
if kernel.ARCHITECTURE:
    OPENING = {56: 2}
    CHANGING = {34: (1,), 35: (1,), 37: (1, 3), 38: (1, 3), 276: (1, 3), 45: (0,), 53: (1,)}
    LOOKING = {79: (1, 2, 128), 291: (1, 4, 256), 48: (1, 0, 0), 439: (1, 0, 0)}
else:
    OPENING = {2: 1, 257: 2}  # open, openat
    CHANGING = {
        **{83: (0,), 258: (1,), 84: (0,), 87: (0,), 263: (1,)},  # mkdir, mkdirat, rmdir, unlink, unlinkat
        **{86: (0, 1), 265: (1, 3), 82: (0, 1), 264: (1, 3), 316: (1, 3)},  # link, rename and their kin
        **{76: (0,), 90: (0,), 268: (1,)},  # truncate, chmod, fchmodat
    }
    LOOKING = {
        **{4: (0, 1, 144), 6: (0, 1, 144), 262: (1, 2, 144), 332: (1, 4, 256)},  # stat and its kin
        **{21: (0, 0, 0), 269: (1, 0, 0), 439: (1, 0, 0)},  # access and its kin
    }

_MOVED = {b"/tmp": b"/.tmp", b"/var/tmp": b"/.var-tmp", b"/dev/shm": b"/.shm"}
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_SET_FLAGS, _WAKE_ON_SAME_CORE = 0x40082104, 1
_REQUEST_BYTES, _GO_AHEAD = 80, 1
_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_LONGEST_PATH = 4096
_NAMELESS = 0o20000000  # the bit of its own that O_TMPFILE has


def serve(listener: int, scratch: str) -> None:
    """Returns when no thread or process is left under the filter."""
    try:  # noqa: SIM105  # contextlib would add to every solution's memory
        fcntl.ioctl(listener, _SET_FLAGS, _WAKE_ON_SAME_CORE)
    except OSError:  # before Linux 6.6
        pass
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    try:
        while poller.poll()[0][1] & select.POLLIN:
            request = bytearray(_REQUEST_BYTES)
            try:
                fcntl.ioctl(listener, _RECEIVE, request)
                _Call(listener, request, os.fsencode(scratch)).answer()
            except OSError:  # the caller has been killed meanwhile
                continue
    finally:
        os.close(listener)


class _Call:
    """A system call that waits for its answer."""

    def __init__(self, listener: int, request: bytearray, scratch: bytes) -> None:
        self._listener, self._scratch = listener, scratch
        self._id, self._thread, self._number, *self._arguments = struct.unpack("QI4xi12x6q", request)

    def answer(self) -> None:
        try:
            result = self._connect() if self._number == CONNECT else self._repeat()
            reply = (0, 0, _GO_AHEAD) if result is None else (result, 0, 0)
        except OSError as error:
            reply = (0, -(error.errno or errno.EACCES), 0)
        fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._id, *reply))

    def _repeat(self) -> int | None:
        """None if the call is no concern of ours."""
        number, arguments = self._number, list[int | bytes](self._arguments)
        flags = self._arguments[OPENING[number]] if number in OPENING else 0
        places = (OPENING[number] - 1,) if number in OPENING else CHANGING.get(number) or LOOKING[number][:1]
        paths = [self._read(self._arguments[place], _LONGEST_PATH).partition(b"\0")[0] for place in places]
        # Most writes go to the worker's own folders, which may well lie in /tmp.
        if all(path.startswith(self._scratch.rpartition(b"/")[0]) for path in paths):
            return None
        moved = [self._moved(path, flags) for path in paths]
        if moved == paths or not all(path.startswith(b"/") for path in paths):
            return None
        for place, path in zip(places, moved, strict=True):
            arguments[place] = path
        if number in OPENING:
            return self._hand_over(kernel.call("syscall", number, *arguments), flags)
        _, result_at, size = LOOKING.get(number, (0, 0, 0))
        result = ctypes.create_string_buffer(size)
        if size:
            arguments[result_at] = ctypes.addressof(result)
        kernel.call("syscall", number, *arguments)
        if size:
            self._copy("process_vm_writev", ctypes.addressof(result), self._arguments[result_at], size)
        return 0

    def _moved(self, path: bytes, flags: int) -> bytes:
        """What is really there keeps its place, and Landlock decides on it. Only a plain file can be overshadowed."""
        normal = os.path.normpath(path)
        for shared, name in _MOVED.items():
            if normal == shared and flags & _NAMELESS:
                return self._scratch
            if normal.startswith(shared + b"/"):
                private, rest = self._scratch + name, normal[len(shared) :]
                top = b"/" + rest.split(b"/")[1]
                replaced = bool(flags & os.O_CREAT) and os.path.isfile(shared + top)
                if os.path.lexists(private + top) or not os.path.lexists(shared + top) or replaced:
                    if self._number not in LOOKING:
                        os.makedirs(private, exist_ok=True)
                    return private + rest
        return path

    def _hand_over(self, descriptor: int, flags: int) -> int:
        try:
            request = bytearray(struct.pack("QIIII", self._id, 0, descriptor, 0, flags & os.O_CLOEXEC))
            return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request))
        finally:
            os.close(descriptor)

    def _connect(self) -> int:
        """Only to a socket in its own scratch folder. The call is made here, so its address cannot change unseen."""
        socket, address, size = self._arguments[:3]
        path = self._read(address, size & 0xFF)[2:].partition(b"\0")[0]
        owner = family.read_proc(f"{self._thread}/status").partition(b"Tgid:")[2].split()
        opened = []
        try:
            opened.append(os.open(os.path.join(b"/proc/%d/cwd" % self._thread, self._moved(path, 0)), os.O_PATH))
            link = b"/proc/self/fd/%d" % opened[0]
            if not owner or not os.readlink(link).startswith(self._scratch + b"/"):
                raise PermissionError(errno.EACCES, "")
            opened.append(kernel.call("syscall", _PIDFD_OPEN, int(owner[0]), 0))
            opened.append(kernel.call("syscall", _PIDFD_GETFD, opened[1], socket, 0))
            return kernel.call("connect", opened[2], b"\1\0" + link, 2 + len(link))
        finally:
            for descriptor in opened:
                os.close(descriptor)

    def _read(self, address: int, size: int) -> bytes:
        """Less than `size` where the memory ends, and nothing where it is closed to us."""
        data = ctypes.create_string_buffer(size)
        try:
            length = self._copy("process_vm_readv", ctypes.addressof(data), address, size)
        except OSError:
            return b""
        return data.raw[:length]

    def _copy(self, function: str, ours: int, theirs: int, size: int) -> int:
        return kernel.call(
            function, self._thread, struct.pack("qq", ours, size), 1, struct.pack("qq", theirs, size), 1, 0
        )
