"""Answers the system calls that name a file.

Landlock guards the contents of files. It leaves open whether a path exists, its size, and its mode and times, and it
cannot give a program its own /tmp or /proc/self. That is done here.

A call may go ahead in the kernel only if Landlock would stop any harm, since another thread can change the path after
it has been checked. Every other call is made here, on the path that was checked. That includes all that can put a link
in a folder or move one, so no link can change between a check and its use.
"""

import _socket
import ctypes
import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from harness.process.launcher import kernel
from harness.process.launcher.descendants import read_proc
from harness.process.sandbox.file_view import Area, FileView, Location
from harness.process.sandbox.processes import Caller
from harness.process.sandbox.resource_limits import DiskUsage
from harness.process.sandbox.seccomp import Notification, as_int, refusal
from harness.process.sandbox.system_calls import SYSTEM_CALLS

GO_AHEAD = None
Answer = int | None  # the call's result, or GO_AHEAD

_CWD = -100
_NO_FOLLOW, _REMOVE_FOLDER, _FOLLOW, _EMPTY_PATH = 0x100, 0x200, 0x400, 0x1000
_O_PATH, _O_NAMELESS = (
    0o10000000,
    0o20000000,
)  # the second is the bit of its own that O_TMPFILE has
_WRITING = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
_RENAME_WHITEOUT = 4
_STAT_BYTES, _STATX_BYTES, _TWO_TIMES_BYTES = kernel.number_here(144, 128), 256, 32
_PERMISSIONS = 0o1777  # without set-user-ID and set-group-ID

# The arguments of each older call, as those of the newer one that does the same.
OLDER_CALLS: dict[str, tuple[str, Callable[..., tuple[int, ...]]]] = {
    "open": ("openat", lambda path, flags, mode, *_: (_CWD, path, flags, mode)),
    "creat": (
        "openat",
        lambda path, mode, *_: (
            _CWD,
            path,
            os.O_CREAT | os.O_WRONLY | os.O_TRUNC,
            mode,
        ),
    ),
    "stat": ("newfstatat", lambda path, result, *_: (_CWD, path, result, 0)),
    "lstat": ("newfstatat", lambda path, result, *_: (_CWD, path, result, _NO_FOLLOW)),
    "access": ("faccessat2", lambda path, mode, *_: (_CWD, path, mode, 0)),
    "faccessat": ("faccessat2", lambda folder, path, mode, *_: (folder, path, mode, 0)),
    "readlink": ("readlinkat", lambda *arguments: (_CWD, *arguments)),
    "execve": ("execveat", lambda path, *_: (_CWD, path, 0, 0, 0)),
    "mkdir": ("mkdirat", lambda *arguments: (_CWD, *arguments)),
    "mknod": ("mknodat", lambda *arguments: (_CWD, *arguments)),
    "symlink": ("symlinkat", lambda target, path, *_: (target, _CWD, path)),
    "link": ("linkat", lambda old, new, *_: (_CWD, old, _CWD, new, 0)),
    "rename": ("renameat2", lambda old, new, *_: (_CWD, old, _CWD, new, 0)),
    "renameat": ("renameat2", lambda *arguments: (*arguments[:4], 0)),
    "unlink": ("unlinkat", lambda path, *_: (_CWD, path, 0)),
    "rmdir": ("unlinkat", lambda path, *_: (_CWD, path, _REMOVE_FOLDER)),
    "chmod": ("fchmodat", lambda *arguments: (_CWD, *arguments)),
    "chown": ("fchownat", lambda path, *_: (_CWD, path, 0, 0, 0)),
    "lchown": ("fchownat", lambda path, *_: (_CWD, path, 0, 0, _NO_FOLLOW)),
    "fchown": ("fchownat", lambda descriptor, *_: (descriptor, 0, 0, 0, _EMPTY_PATH)),
}


class NotYet(Exception):
    """The call would block, and the worker must not. It is tried again later."""


class FileCall:
    """One call. Each public method is named after the system call that it answers, and takes its arguments."""

    def __init__(
        self,
        call: Notification,
        caller: Caller,
        view: FileView,
        disk: DiskUsage | None,
        is_alone: bool,
    ) -> None:
        """`is_alone`: the program has no other thread or process that could change a path after it is checked."""
        self._call, self._caller, self._view, self._disk = call, caller, view, disk
        self._is_alone = is_alone
        self.is_repeatable = False  # the same call will always get the same answer

    # Opening and looking

    def openat(self, folder: int, path: int, flags: int, mode: int, *_: int) -> Answer:
        flags = as_int(flags)
        if (
            flags & _O_PATH
        ):  # Landlock does not check these, and the kernel cannot hand one over
            flags &= _O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC
        writes = bool(flags & _WRITING)
        must_be_new = flags & os.O_CREAT and flags & os.O_EXCL
        location = self._locate(
            folder, path, not (must_be_new or flags & os.O_NOFOLLOW), writes
        )
        if location.area is Area.PASSAGE:
            raise refusal(errno.EACCES)
        if writes and self._disk:
            self._disk.before_opening(location.path, truncates=bool(flags & os.O_TRUNC))
        # Before Linux 6.2, Landlock lets a file be truncated by opening it only to read.
        truncates_unchecked = flags & os.O_TRUNC and flags & os.O_ACCMODE not in (
            os.O_WRONLY,
            os.O_RDWR,
        )
        beyond_landlock = location.is_moved or location.area is Area.OWN_PROC
        if not (
            beyond_landlock or truncates_unchecked or flags & (_O_PATH | _O_NAMELESS)
        ):
            return GO_AHEAD
        if location.area is Area.DESCRIPTOR or (
            writes and location.area is not Area.WRITABLE
        ):
            raise refusal(errno.EACCES)
        return self._open_here(location.path, flags & ~_O_PATH, mode & _PERMISSIONS)

    def _open_here(self, path: bytes, flags: int, mode: int) -> int:
        descriptor = os.open(
            path, flags | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY, mode
        )
        try:
            os.set_blocking(descriptor, not flags & os.O_NONBLOCK)
            if flags & _O_NAMELESS and self._disk:
                self._disk.hold_nameless(descriptor)
            return self._call.give_descriptor(
                descriptor, close_on_exec=bool(flags & os.O_CLOEXEC)
            )
        finally:
            os.close(descriptor)

    def newfstatat(
        self, folder: int, path: int, result: int, flags: int, *_: int
    ) -> Answer:
        target = self._path_to_look_at(folder, path, flags)
        if target is None:
            return GO_AHEAD
        real, follow_flag = target
        buffer = ctypes.create_string_buffer(_STAT_BYTES)
        _system_call("newfstatat", _CWD, real, ctypes.addressof(buffer), follow_flag)
        self._call.write(result, buffer.raw)
        return 0

    def statx(
        self, folder: int, path: int, flags: int, wanted: int, result: int, *_: int
    ) -> Answer:
        target = self._path_to_look_at(folder, path, flags)
        if target is None:
            return GO_AHEAD
        real, follow_flag = target
        buffer = ctypes.create_string_buffer(_STATX_BYTES)
        _system_call("statx", _CWD, real, follow_flag, wanted, ctypes.addressof(buffer))
        self._call.write(result, buffer.raw)
        return 0

    def _path_to_look_at(
        self, folder: int, path: int, flags: int
    ) -> tuple[bytes, int] | None:
        """And the flag to look with. None if the kernel may look for itself."""
        if self._names_descriptor(path, flags):
            self.is_repeatable = True
            return None if self._is_alone else (self._link_to(folder), 0)
        location = self._locate(folder, path, follow=not flags & _NO_FOLLOW)
        if self._is_alone and not location.is_moved:
            return None
        follows_descriptor = location.area is Area.DESCRIPTOR and not flags & _NO_FOLLOW
        return location.path, 0 if follows_descriptor else _NO_FOLLOW

    def faccessat2(
        self, folder: int, path: int, mode: int, flags: int, *_: int
    ) -> Answer:
        location = self._locate(folder, path, follow=not flags & _NO_FOLLOW)
        if self._is_alone and not location.is_moved and not mode & os.W_OK:
            return GO_AHEAD
        if flags & _NO_FOLLOW and os.path.islink(location.path):
            return 0
        _system_call("faccessat", _CWD, location.path, mode)
        is_read_only = location.area not in (Area.WRITABLE, Area.DESCRIPTOR)
        if (
            mode & os.W_OK
            and is_read_only
            and not stat.S_ISCHR(os.stat(location.path).st_mode)
        ):
            raise refusal(errno.EACCES)
        return 0

    def readlinkat(
        self, folder: int, path: int, result: int, size: int, *_: int
    ) -> Answer:
        if as_int(size) <= 0:
            raise refusal(errno.EINVAL)
        link = self._locate(folder, path, follow=False).path
        target = (self._caller.own_link(link) or os.readlink(link))[: as_int(size)]
        self._call.write(result, target)
        return len(target)

    def statfs(self, path: int, *_: int) -> Answer:
        self._locate(_CWD, path, follow=True)
        return GO_AHEAD

    def chdir(self, path: int, *_: int) -> Answer:
        self._locate(_CWD, path, follow=True)
        return GO_AHEAD

    def execveat(
        self, folder: int, path: int, _words: int, _variables: int, flags: int, *_: int
    ) -> Answer:
        if not self._names_descriptor(path, flags):
            self._locate(folder, path, follow=True)
        return GO_AHEAD

    # Changing a folder

    def mkdirat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        os.mkdir(self._new_name(folder, path), mode & _PERMISSIONS)
        return 0

    def mknodat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        if not stat.S_ISFIFO(mode & 0xFFFF):
            raise refusal(errno.EPERM)
        os.mkfifo(self._new_name(folder, path), mode & _PERMISSIONS)
        return 0

    def symlinkat(self, target: int, folder: int, path: int, *_: int) -> Answer:
        os.symlink(self._call.read_path(target), self._new_name(folder, path))
        return 0

    def linkat(
        self, old_folder: int, old: int, new_folder: int, new: int, flags: int, *_: int
    ) -> Answer:
        source = self._own_name(old_folder, old, follow=bool(flags & _FOLLOW))
        _system_call("linkat", _CWD, source, _CWD, self._new_name(new_folder, new), 0)
        return 0

    def renameat2(
        self, old_folder: int, old: int, new_folder: int, new: int, flags: int, *_: int
    ) -> Answer:
        """Before Linux 5.19, Landlock forbids every move to another folder. The worker is not under it."""
        if flags & _RENAME_WHITEOUT:
            raise refusal(errno.EINVAL)
        source, target = (
            self._own_name(old_folder, old),
            self._own_name(new_folder, new),
        )
        with self._removing(target):
            _system_call("renameat2", _CWD, source, _CWD, target, flags)
        return 0

    def unlinkat(self, folder: int, path: int, flags: int, *_: int) -> Answer:
        target = self._own_name(folder, path)
        with self._removing(target):
            _system_call("unlinkat", _CWD, target, flags)
        return 0

    @contextmanager
    def _removing(self, path: bytes) -> Iterator[None]:
        if self._disk is None:
            yield
            return
        with self._disk.removing(path):
            yield

    # Changing a file

    def truncate(self, path: int, length: int, *_: int) -> Answer:
        with self._own_file(
            self._locate(_CWD, path, follow=True, writes=True).path
        ) as file:
            if self._disk:
                self._disk.before_shrinking(file)
            os.truncate(file, length)
        return 0

    def ftruncate(self, descriptor: int, *_: int) -> Answer:
        if self._disk:
            self._disk.before_shrinking(self._link_to(descriptor))
        return GO_AHEAD

    def fchmodat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        with self._own_file(
            self._locate(folder, path, follow=True, writes=True).path
        ) as file:
            os.chmod(file, mode & _PERMISSIONS)
        return 0

    def fchmod(self, descriptor: int, mode: int, *_: int) -> Answer:
        with self._own_file(self._link_to(descriptor)) as file:
            os.chmod(file, mode & _PERMISSIONS)
        return 0

    def fchownat(
        self, folder: int, path: int, _user: int, _group: int, flags: int, *_: int
    ) -> Answer:
        """Its files are all its user's, and stay so. Programs that copy a file ask for that owner again."""
        with self._file_to_change(folder, path, flags):
            return 0

    def utimensat(
        self, folder: int, path: int, times: int, flags: int, *_: int
    ) -> Answer:
        new_times = (
            self._call.read(times, _TWO_TIMES_BYTES).ljust(_TWO_TIMES_BYTES)
            if times
            else None
        )
        with self._file_to_change(folder, path, flags if path else _EMPTY_PATH) as file:
            if file:
                _system_call("utimensat", _CWD, file, new_times, 0)
        return 0

    def flock(self, descriptor: int, *_: int) -> Answer:
        """A lock on a file that others use could hold them up, or tell them something."""
        with self._own_file(self._link_to(descriptor)):
            return GO_AHEAD

    fcntl = flock  # the filter hands over only its locks

    @contextmanager
    def _file_to_change(
        self, folder: int, path: int, flags: int
    ) -> Iterator[bytes | None]:
        """None for a link of its own, which is left as it is."""
        if self._names_descriptor(path, flags):
            real = self._link_to(folder)
        else:
            location = self._locate(
                folder, path, follow=not flags & _NO_FOLLOW, writes=True
            )
            real = location.path
            if location.area is Area.WRITABLE and os.path.islink(real):
                yield None
                return
        with self._own_file(real) as file:
            yield file

    @contextmanager
    def _own_file(self, path: bytes) -> Iterator[bytes]:
        """A path that stays on the file that was checked, whatever the program does with its descriptors."""
        handle = os.open(path, _O_PATH)
        try:
            pinned = b"/proc/self/fd/%d" % handle
            if not self._view.is_writable(os.readlink(pinned)):
                raise refusal(errno.EACCES)
            yield pinned
        finally:
            os.close(handle)

    # Local sockets

    def bind(self, descriptor: int, address: int, size: int, *_: int) -> Answer:
        path = self._socket_path(address, size, follow=False)
        with closing(_socket.socket(_socket.AF_UNIX)) as ours:
            ours.bind(path)
            return self._replace_socket(descriptor, ours)

    def connect(self, descriptor: int, address: int, size: int, *_: int) -> Answer:
        path = self._socket_path(address, size, follow=True)
        with (
            closing(_socket.socket(_socket.AF_UNIX)) as ours,
            self._own_file(path) as short_path,
        ):
            ours.setblocking(False)
            try:
                ours.connect(short_path)
            except BlockingIOError:  # the listener's queue is full
                raise NotYet from None
            return self._replace_socket(descriptor, ours)

    def _socket_path(self, address: int, size: int, follow: bool) -> bytes:
        """Only in its own folders. An abstract name, which starts with a NUL, would be shared with the machine."""
        path = self._call.read(address, size & 0xFF)[2:].partition(b"\0")[0]
        if not path:
            raise refusal(errno.EACCES)
        location = self._resolve(_CWD, path, follow, writes=True)
        if location.area is not Area.WRITABLE:
            raise refusal(errno.EACCES)
        return location.path

    def _replace_socket(self, descriptor: int, ours: _socket.socket) -> int:
        """Containers forbid taking the program's own socket, with `pidfd_getfd`. So it gets ours in its place."""
        number = as_int(descriptor)
        words = (
            read_proc(f"{self._caller.thread}/fdinfo/{number}")
            .partition(b"flags:")[2]
            .split()
        )
        if not words:
            raise refusal(errno.EBADF)
        flags = int(words[0], 8)
        ours.setblocking(not flags & os.O_NONBLOCK)
        self._call.give_descriptor(
            ours.fileno(), close_on_exec=bool(flags & os.O_CLOEXEC), replacing=number
        )
        return 0

    # From arguments to paths

    def _names_descriptor(self, path: int, flags: int) -> bool:
        return bool(flags & _EMPTY_PATH) and (
            not path or self._call.read(path, 1) == b"\0"
        )

    def _link_to(self, descriptor: int) -> bytes:
        """The link in /proc for one of the caller's descriptors, or for its working folder."""
        number = as_int(descriptor)
        if number == _CWD:
            return b"/proc/%d/cwd" % self._caller.thread
        return b"/proc/%d/fd/%d" % (self._caller.thread, number)

    def _locate(
        self, folder: int, path: int, follow: bool, writes: bool = False
    ) -> Location:
        return self._resolve(folder, self._call.read_path(path), follow, writes)

    def _resolve(
        self, folder: int, path: bytes, follow: bool, writes: bool
    ) -> Location:
        """A hidden path gets one answer, whether it exists or not: a missing file, which programs are ready for."""
        if not path:
            raise refusal(errno.ENOENT)
        start = b"/" if path.startswith(b"/") else os.readlink(self._link_to(folder))
        if not start.startswith(b"/"):  # such as a pipe
            raise refusal(errno.ENOTDIR)
        location = self._view.resolve(self._caller, start, path, follow)
        location = self._view.private_folder(location, writes)
        self.is_repeatable = location.is_repeatable and not writes
        if location.area is Area.HIDDEN:
            raise refusal(errno.EACCES if writes else errno.ENOENT)
        return location

    def _own_name(self, folder: int, path: int, follow: bool = False) -> bytes:
        real = self._locate(folder, path, follow, writes=True).path
        if not self._view.is_inside_writable(real):
            raise refusal(errno.EACCES)
        return real

    def _new_name(self, folder: int, path: int) -> bytes:
        """`mkdir -p` makes each folder on the way, and must hear that it is there."""
        real = self._locate(folder, path, follow=False, writes=True).path
        if not self._view.is_inside_writable(real):
            raise refusal(errno.EEXIST if os.path.lexists(real) else errno.EACCES)
        return real


def _system_call(name: str, *arguments: int | bytes | None) -> None:
    kernel.call("syscall", SYSTEM_CALLS[name].number, *arguments)
