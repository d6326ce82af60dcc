"""Answers the system calls that name a file.

Landlock guards the contents of files. It leaves open whether a path exists, its size,
its mode and its times, and it cannot give a program its own /tmp or /proc/self. That is
done here.

Another thread can change a path after it has been checked. So a call may go ahead in
the kernel only if the program has no other thread, or if Landlock would stop any harm.
Every other call is made here, on the path that was checked. That includes all that can
put a link in a folder or move one, so no link can change between a check and its use.
"""

import _socket
import ctypes
import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

from harness.process.launcher import kernel
from harness.process.launcher.descendants import read_proc
from harness.process.launcher.kernel import os_error
from harness.process.sandbox.file_view import Area, FileView, Location
from harness.process.sandbox.listener import Notification, as_int
from harness.process.sandbox.processes import Caller
from harness.process.sandbox.resource_limits import DiskUsage
from harness.process.sandbox.system_calls import SYSTEM_CALLS
from harness.records import NamedTuple

GO_AHEAD = None  # the kernel is to make the call
Answer = int | None  # the call's result, or GO_AHEAD

_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_AT_REMOVEDIR = 0x200
_AT_SYMLINK_FOLLOW = 0x400
_AT_EMPTY_PATH = 0x1000
_O_PATH = 0o10000000
_O_TMPFILE_BIT = 0o20000000  # O_TMPFILE is this and O_DIRECTORY
_WRITE_FLAGS = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
_CREAT_FLAGS = os.O_CREAT | os.O_WRONLY | os.O_TRUNC
_RENAME_WHITEOUT = 4
_STAT_BYTES = kernel.by_architecture(x86_64=144, aarch64=128)
_STATX_BYTES = 256
_TWO_TIMESPECS_BYTES = 32
_SA_FAMILY_BYTES = 2
_ALLOWED_MODE_BITS = 0o1777  # all but set-user-ID and set-group-ID

# For each older call: the newer one that does the same, and the arguments for that.
OLDER_CALLS: dict[str, tuple[str, Callable[..., tuple[int, ...]]]] = {
    "open": ("openat", lambda *arguments: (_AT_FDCWD, *arguments)),
    "creat": ("openat", lambda path, mode, *_: (_AT_FDCWD, path, _CREAT_FLAGS, mode)),
    "stat": ("newfstatat", lambda path, result, *_: (_AT_FDCWD, path, result, 0)),
    "lstat": (
        "newfstatat",
        lambda path, result, *_: (_AT_FDCWD, path, result, _AT_SYMLINK_NOFOLLOW),
    ),
    "access": ("faccessat2", lambda path, mode, *_: (_AT_FDCWD, path, mode, 0)),
    "faccessat": ("faccessat2", lambda folder, path, mode, *_: (folder, path, mode, 0)),
    "readlink": ("readlinkat", lambda *arguments: (_AT_FDCWD, *arguments)),
    "execve": ("execveat", lambda path, *_: (_AT_FDCWD, path, 0, 0, 0)),
    "mkdir": ("mkdirat", lambda *arguments: (_AT_FDCWD, *arguments)),
    "mknod": ("mknodat", lambda *arguments: (_AT_FDCWD, *arguments)),
    "symlink": ("symlinkat", lambda target, path, *_: (target, _AT_FDCWD, path)),
    "link": ("linkat", lambda old, new, *_: (_AT_FDCWD, old, _AT_FDCWD, new, 0)),
    "rename": ("renameat2", lambda old, new, *_: (_AT_FDCWD, old, _AT_FDCWD, new, 0)),
    "renameat": ("renameat2", lambda *arguments: (*arguments[:4], 0)),
    "unlink": ("unlinkat", lambda path, *_: (_AT_FDCWD, path, 0)),
    "rmdir": ("unlinkat", lambda path, *_: (_AT_FDCWD, path, _AT_REMOVEDIR)),
    "chmod": ("fchmodat", lambda *arguments: (_AT_FDCWD, *arguments)),
    "chown": ("fchownat", lambda path, *_: (_AT_FDCWD, path, 0, 0, 0)),
    "lchown": (
        "fchownat",
        lambda path, *_: (_AT_FDCWD, path, 0, 0, _AT_SYMLINK_NOFOLLOW),
    ),
    "fchown": (
        "fchownat",
        lambda descriptor, *_: (descriptor, 0, 0, 0, _AT_EMPTY_PATH),
    ),
}


class WouldBlock(Exception):
    """The call would block, which the worker must not. It is tried again later."""


class _StatTarget(NamedTuple):
    """The arguments with which the worker makes a program's stat call."""

    path: bytes
    flags: int


class FileCall:
    """Decides one call, or makes it. A method raises OSError to make the call fail.

    Each public method is named after the system call that it answers, and takes its
    arguments. A path or a buffer is an address in the caller's memory.
    """

    def __init__(
        self,
        call: Notification,
        caller: Caller,
        view: FileView,
        disk: DiskUsage | None,
        is_alone: bool,
    ) -> None:
        """`is_alone`: no other thread or process can change a path once it is read."""
        self._call = call
        self._caller = caller
        self._view = view
        self._disk = disk
        self._is_alone = is_alone
        self.is_cacheable = False  # the same call will always get the same answer
        self.is_common = False  # and so will it in any sandbox with the same runtime

    # Opening and looking

    def openat(self, folder: int, path: int, flags: int, mode: int, *_: int) -> Answer:
        """Opens a file."""
        flags = as_int(flags)
        if flags & _O_PATH:
            # Landlock does not check such a descriptor, and the kernel cannot hand one
            # over. So the file is opened here for reading.
            flags &= _O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC
        writes = bool(flags & _WRITE_FLAGS)
        must_be_new = flags & os.O_CREAT and flags & os.O_EXCL
        follow = not (must_be_new or flags & os.O_NOFOLLOW)
        location = self._locate(folder, path, follow, writes)
        if location.area is Area.PASSAGE:
            raise os_error(errno.EACCES)
        if writes and self._disk:
            self._disk.before_opening(location.path, truncates=bool(flags & os.O_TRUNC))
        if _landlock_can_decide_open(location, flags):
            return GO_AHEAD
        if location.area is Area.DESCRIPTOR:
            raise os_error(errno.EACCES)
        if writes and location.area is not Area.WRITABLE:
            raise os_error(errno.EACCES)
        return self._open_for_caller(location.path, flags & ~_O_PATH, mode)

    def _open_for_caller(self, path: bytes, flags: int, mode: int) -> int:
        safe_flags = flags | os.O_NONBLOCK | os.O_NOFOLLOW | os.O_NOCTTY
        descriptor = os.open(path, safe_flags, mode & _ALLOWED_MODE_BITS)
        try:
            os.set_blocking(descriptor, not flags & os.O_NONBLOCK)
            if flags & _O_TMPFILE_BIT and self._disk:
                self._disk.add_nameless_file(descriptor)
            return self._call.give_descriptor(
                descriptor, close_on_exec=bool(flags & os.O_CLOEXEC)
            )
        finally:
            os.close(descriptor)

    def newfstatat(
        self, folder: int, path: int, result: int, flags: int, *_: int
    ) -> Answer:
        """Gives the status of a file."""
        target = self._stat_target(folder, path, flags)
        if target is None:
            return GO_AHEAD
        buffer = ctypes.create_string_buffer(_STAT_BYTES)
        address = ctypes.addressof(buffer)
        _system_call("newfstatat", _AT_FDCWD, target.path, address, target.flags)
        self._call.write(result, buffer.raw)
        return 0

    def statx(
        self, folder: int, path: int, flags: int, mask: int, result: int, *_: int
    ) -> Answer:
        """Gives the extended status of a file."""
        target = self._stat_target(folder, path, flags)
        if target is None:
            return GO_AHEAD
        buffer = ctypes.create_string_buffer(_STATX_BYTES)
        address = ctypes.addressof(buffer)
        _system_call("statx", _AT_FDCWD, target.path, target.flags, mask, address)
        self._call.write(result, buffer.raw)
        return 0

    def _stat_target(self, folder: int, path: int, flags: int) -> _StatTarget | None:
        """Returns None if the kernel may make the call itself."""
        if self._names_descriptor(path, flags):
            self.is_cacheable = True
            self.is_common = True
            if self._is_alone:
                return None
            return _StatTarget(self._proc_link(folder), flags=0)
        follow = not flags & _AT_SYMLINK_NOFOLLOW
        location = self._locate(folder, path, follow)
        if self._is_alone and not location.is_redirected:
            return None
        if location.area is Area.DESCRIPTOR and follow:
            return _StatTarget(location.path, flags=0)
        return _StatTarget(location.path, flags=_AT_SYMLINK_NOFOLLOW)

    def faccessat2(
        self, folder: int, path: int, mode: int, flags: int, *_: int
    ) -> Answer:
        """Tells whether a file may be used in some way."""
        follow = not flags & _AT_SYMLINK_NOFOLLOW
        asks_to_write = mode & os.W_OK
        location = self._locate(folder, path, follow)
        if self._is_alone and not location.is_redirected and not asks_to_write:
            return GO_AHEAD
        if not follow and os.path.islink(location.path):
            return 0
        _system_call("faccessat", _AT_FDCWD, location.path, mode)
        if asks_to_write and location.area not in (Area.WRITABLE, Area.DESCRIPTOR):
            is_device = stat.S_ISCHR(os.stat(location.path).st_mode)
            if not is_device:
                raise os_error(errno.EACCES)
        return 0

    def readlinkat(
        self, folder: int, path: int, result: int, size: int, *_: int
    ) -> Answer:
        """Reads the target of a link."""
        size = as_int(size)
        if size <= 0:
            raise os_error(errno.EINVAL)
        link = self._locate(folder, path, follow=False)
        if self._is_alone and link.is_stable and not link.is_redirected:
            return GO_AHEAD
        target = self._caller.proc_self_target(link.path) or os.readlink(link.path)
        target = target[:size]
        self._call.write(result, target)
        return len(target)

    def statfs(self, path: int, *_: int) -> Answer:
        """Describes the file system of a path that can be seen."""
        self._locate(_AT_FDCWD, path, follow=True)
        return GO_AHEAD

    def chdir(self, path: int, *_: int) -> Answer:
        """Enters a folder that can be seen."""
        self._locate(_AT_FDCWD, path, follow=True)
        return GO_AHEAD

    def execveat(
        self, folder: int, path: int, _argv: int, _envp: int, flags: int, *_: int
    ) -> Answer:
        """Runs a file that can be seen."""
        if not self._names_descriptor(path, flags):
            self._locate(folder, path, follow=True)
        return GO_AHEAD

    # Changing a folder

    def mkdirat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        """Makes a folder."""
        os.mkdir(self._new_name(folder, path), mode & _ALLOWED_MODE_BITS)
        return 0

    def mknodat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        """Makes a FIFO, and no other kind of special file."""
        if not stat.S_ISFIFO(mode & 0xFFFF):
            raise os_error(errno.EPERM)
        os.mkfifo(self._new_name(folder, path), mode & _ALLOWED_MODE_BITS)
        return 0

    def symlinkat(self, target: int, folder: int, path: int, *_: int) -> Answer:
        """Makes a symbolic link."""
        os.symlink(self._call.read_path(target), self._new_name(folder, path))
        return 0

    def linkat(
        self, old_folder: int, old: int, new_folder: int, new: int, flags: int, *_: int
    ) -> Answer:
        """Gives one of the program's own files another name."""
        follow = bool(flags & _AT_SYMLINK_FOLLOW)
        source = self._own_name(old_folder, old, follow)
        target = self._new_name(new_folder, new)
        _system_call("linkat", _AT_FDCWD, source, _AT_FDCWD, target, 0)
        return 0

    def renameat2(
        self, old_folder: int, old: int, new_folder: int, new: int, flags: int, *_: int
    ) -> Answer:
        """Moves a file, even to another folder, which Landlock forbids before 5.19."""
        if flags & _RENAME_WHITEOUT:
            raise os_error(errno.EINVAL)
        source = self._own_name(old_folder, old)
        target = self._own_name(new_folder, new)
        with self._removing(target):
            _system_call("renameat2", _AT_FDCWD, source, _AT_FDCWD, target, flags)
        return 0

    def unlinkat(self, folder: int, path: int, flags: int, *_: int) -> Answer:
        """Removes a file or a folder."""
        target = self._own_name(folder, path)
        with self._removing(target):
            _system_call("unlinkat", _AT_FDCWD, target, flags)
        return 0

    def _removing(self, path: bytes) -> AbstractContextManager[None]:
        if self._disk is None:
            return nullcontext()
        return self._disk.removing(path)

    # Changing a file

    def truncate(self, path: int, length: int, *_: int) -> Answer:
        """Sets the size of a file."""
        location = self._locate(_AT_FDCWD, path, follow=True, writes=True)
        with self._pin_own_file(location.path) as file:
            if self._disk:
                self._disk.before_truncating(file)
            os.truncate(file, length)
        return 0

    def ftruncate(self, descriptor: int, *_: int) -> Answer:
        """Sets the size of an open file."""
        if self._disk:
            self._disk.before_truncating(self._proc_link(descriptor))
        return GO_AHEAD

    def fchmodat(self, folder: int, path: int, mode: int, *_: int) -> Answer:
        """Sets the mode of a file."""
        location = self._locate(folder, path, follow=True, writes=True)
        with self._pin_own_file(location.path) as file:
            os.chmod(file, mode & _ALLOWED_MODE_BITS)
        return 0

    def fchmod(self, descriptor: int, mode: int, *_: int) -> Answer:
        """Sets the mode of an open file."""
        with self._pin_own_file(self._proc_link(descriptor)) as file:
            os.chmod(file, mode & _ALLOWED_MODE_BITS)
        return 0

    def fchownat(
        self, folder: int, path: int, _user: int, _group: int, flags: int, *_: int
    ) -> Answer:
        """Changes nothing. Programs that copy a file ask for the owner that it has."""
        with self._file_to_change(folder, path, flags):
            return 0

    def utimensat(
        self, folder: int, path: int, times: int, flags: int, *_: int
    ) -> Answer:
        """Sets the times of a file."""
        new_times = None
        if times:
            new_times = self._call.read(times, _TWO_TIMESPECS_BYTES)
            new_times = new_times.ljust(_TWO_TIMESPECS_BYTES)
        if not path:
            flags = _AT_EMPTY_PATH
        with self._file_to_change(folder, path, flags) as file:
            if file:
                _system_call("utimensat", _AT_FDCWD, file, new_times, 0)
        return 0

    def flock(self, descriptor: int, *_: int) -> Answer:
        """Locks only its own files: a lock on another could delay or signal others."""
        with self._pin_own_file(self._proc_link(descriptor)):
            return GO_AHEAD

    fcntl = flock  # the filter hands over only the commands that lock

    @contextmanager
    def _file_to_change(
        self, folder: int, path: int, flags: int
    ) -> Iterator[bytes | None]:
        """Yields a pinned path, or None for a link of its own, which is left alone."""
        if self._names_descriptor(path, flags):
            real_path = self._proc_link(folder)
        else:
            follow = not flags & _AT_SYMLINK_NOFOLLOW
            location = self._locate(folder, path, follow, writes=True)
            real_path = location.path
            if location.area is Area.WRITABLE and os.path.islink(real_path):
                yield None
                return
        with self._pin_own_file(real_path) as file:
            yield file

    @contextmanager
    def _pin_own_file(self, path: bytes) -> Iterator[bytes]:
        """Checks that a file is writable, and yields a path that stays on that file.

        It does so whatever the program does with its descriptors meanwhile.
        """
        handle = os.open(path, _O_PATH)
        try:
            pinned = b"/proc/self/fd/%d" % handle
            if not self._view.is_writable(os.readlink(pinned)):
                raise os_error(errno.EACCES)
            yield pinned
        finally:
            os.close(handle)

    # Local sockets

    def bind(self, descriptor: int, address: int, size: int, *_: int) -> Answer:
        """Gives a socket a name in the program's own folders."""
        path = self._socket_path(address, size, follow=False)
        with closing(_socket.socket(_socket.AF_UNIX)) as socket:
            socket.bind(path)
            self._replace_socket(descriptor, socket)
        return 0

    def connect(self, descriptor: int, address: int, size: int, *_: int) -> Answer:
        """Connects to a socket in the program's own folders."""
        path = self._socket_path(address, size, follow=True)
        with (
            closing(_socket.socket(_socket.AF_UNIX)) as socket,
            self._pin_own_file(path) as pinned,
        ):
            socket.setblocking(False)
            try:
                socket.connect(pinned)
            except BlockingIOError:  # the listening socket's queue is full
                raise WouldBlock from None
            self._replace_socket(descriptor, socket)
        return 0

    def _socket_path(self, address: int, size: int, follow: bool) -> bytes:
        sockaddr = self._call.read(address, size & 0xFF)
        path = sockaddr[_SA_FAMILY_BYTES:].partition(b"\0")[0]
        if not path:  # an abstract name, which the whole machine would share
            raise os_error(errno.EACCES)
        location = self._resolve(_AT_FDCWD, path, follow, writes=True)
        if location.area is not Area.WRITABLE:
            raise os_error(errno.EACCES)
        return location.path

    def _replace_socket(self, descriptor: int, socket: _socket.socket) -> None:
        """Puts our socket in place of the program's.

        Taking the program's own would need `pidfd_getfd`, which containers forbid.
        """
        descriptor = as_int(descriptor)
        fdinfo = read_proc(f"{self._caller.thread}/fdinfo/{descriptor}")
        words = fdinfo.partition(b"flags:")[2].split()
        if not words:
            raise os_error(errno.EBADF)
        flags = int(words[0], 8)
        socket.setblocking(not flags & os.O_NONBLOCK)
        self._call.give_descriptor(
            socket.fileno(),
            close_on_exec=bool(flags & os.O_CLOEXEC),
            replacing=descriptor,
        )

    # From arguments to paths

    def _names_descriptor(self, path: int, flags: int) -> bool:
        """Whether the call is about its descriptor itself, and not a path below it."""
        if not flags & _AT_EMPTY_PATH:
            return False
        return not path or self._call.read(path, 1) == b"\0"

    def _proc_link(self, descriptor: int) -> bytes:
        """The link in /proc for the caller's descriptor, or for its working folder."""
        descriptor = as_int(descriptor)
        if descriptor == _AT_FDCWD:
            return b"/proc/%d/cwd" % self._caller.thread
        return b"/proc/%d/fd/%d" % (self._caller.thread, descriptor)

    def _locate(
        self, folder: int, path: int, follow: bool, writes: bool = False
    ) -> Location:
        return self._resolve(folder, self._call.read_path(path), follow, writes)

    def _resolve(
        self, folder: int, path: bytes, follow: bool, writes: bool
    ) -> Location:
        """Fails for a hidden path in the same way whether or not that exists.

        To a reader it is a missing file, which programs are ready for.
        """
        if not path:
            raise os_error(errno.ENOENT)
        start = b"/"
        if not path.startswith(b"/"):
            start = os.readlink(self._proc_link(folder))
        if not start.startswith(b"/"):  # such as a pipe
            raise os_error(errno.ENOTDIR)
        location = self._view.resolve(self._caller, start, path, follow)
        location = self._view.redirect_folder(location, writes)
        self.is_cacheable = location.is_stable and not writes
        self.is_common = location.is_common
        if location.area is Area.HIDDEN:
            raise os_error(errno.EACCES if writes else errno.ENOENT)
        return location

    def _own_name(self, folder: int, path: int, follow: bool = False) -> bytes:
        """Resolves a name that the program wants to remove, move or link to."""
        real_path = self._locate(folder, path, follow, writes=True).path
        if not self._view.is_inside_writable(real_path):
            raise os_error(errno.EACCES)
        return real_path

    def _new_name(self, folder: int, path: int) -> bytes:
        """Resolves a name that the program wants to create."""
        real_path = self._locate(folder, path, follow=False, writes=True).path
        if self._view.is_inside_writable(real_path):
            return real_path
        if os.path.lexists(real_path):
            # `mkdir -p` makes each folder on the way, and must learn that it is there.
            raise os_error(errno.EEXIST)
        raise os_error(errno.EACCES)


def _landlock_can_decide_open(location: Location, flags: int) -> bool:
    if location.is_redirected or location.area is Area.OWN_PROC:
        return False
    if flags & (_O_PATH | _O_TMPFILE_BIT):
        return False
    # Before Linux 6.2, Landlock lets a file be truncated by opening it only to read.
    opens_to_write = flags & os.O_ACCMODE in (os.O_WRONLY, os.O_RDWR)
    return opens_to_write or not flags & os.O_TRUNC


def _system_call(name: str, *arguments: int | bytes | None) -> None:
    kernel.call("syscall", SYSTEM_CALLS[name].number, *arguments)
