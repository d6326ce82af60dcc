"""Starts a program with its three streams, and with every signal as in a new process.

`os.posix_spawn` converts all of its arguments at each call. Here the C library is
called directly, so that the runs of a series convert what they share only once.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import errno
import os
import sys

from harness.process.launcher.kernel import libc, os_error
from harness.process.launcher.messages import Words

Streams = tuple[int, ...]  # standard input, output and error

# These options for wait4 mean no more than WNOHANG here. The seccomp filter lets a wait
# with exactly these pass, without asking the worker.
UNSUPERVISED_WNOHANG = os.WNOHANG
if sys.platform == "linux":
    UNSUPERVISED_WNOHANG |= 0x40000000  # __WALL

_POSIX_SPAWN_SETPGROUP = 2
_POSIX_SPAWN_SETSIGDEF = 4
_POSIX_SPAWN_SETSIGMASK = 8
_OPAQUE_BYTES = 1024  # more than any C library's types for posix_spawn take
_PATH_MAX = 4096

# Every program is started from this buffer, so that the seccomp filter can tell the
# launcher's own exec by its address.
exec_path = ctypes.create_string_buffer(_PATH_MAX)
_file_actions: dict[Streams, object] = {}  # kept, since descriptors' numbers recur


class Spawner:
    """Starts one program, any number of times."""

    def __init__(
        self, argv: Words, environment: dict[bytes, bytes], own_group: bool
    ) -> None:
        self._argv = [os.fsencode(word) for word in argv]
        if len(self._argv[0]) >= _PATH_MAX:
            raise os_error(errno.ENAMETOOLONG)
        self._argv_array = _string_array(self._argv)
        self._environment = _string_array(
            [name + b"=" + value for name, value in environment.items()]
        )
        self._attributes = _IN_OWN_GROUP if own_group else _IN_LAUNCHER_GROUP
        self._pid = (ctypes.c_int * 1)()

    def start(self, streams: Streams, arguments: Words = ()) -> int:
        """Starts it with these further arguments, and returns its pid."""
        argv = self._argv_array
        if arguments:
            argv = _string_array([*self._argv, *map(os.fsencode, arguments)])
        exec_path.value = self._argv[0]
        error = libc.posix_spawn(
            self._pid,
            exec_path,
            _file_actions_for(streams),
            self._attributes,
            argv,
            self._environment,
        )
        _check(error)
        pid: int = self._pid[0]
        return pid


def _string_array(words: list[bytes]) -> object:
    if b"\0" in b"".join(words):
        raise ValueError("an argument or a variable holds a NUL")
    array_type = ctypes.c_char_p * (len(words) + 1)
    return array_type(*words)


def _file_actions_for(streams: Streams) -> object:
    if streams not in _file_actions:
        actions = ctypes.create_string_buffer(_OPAQUE_BYTES)
        _check(libc.posix_spawn_file_actions_init(actions))
        for target, descriptor in enumerate(streams):
            _check(libc.posix_spawn_file_actions_adddup2(actions, descriptor, target))
        _file_actions[streams] = actions
    return _file_actions[streams]


def _check(error: int) -> None:
    if error:
        raise os_error(error)


def _spawn_attributes(group_flag: int) -> object:
    # An exec keeps a signal ignored, so all are reset. That also saves an older glibc
    # from asking about each. But the launcher never ignores SIGCHLD, and a reset of
    # that one may have to wait for the supervisor.
    reset_signals = ctypes.create_string_buffer(_OPAQUE_BYTES)
    libc.sigfillset(reset_signals)
    libc.sigdelset(reset_signals, signal.SIGCHLD)
    blocked_signals = ctypes.create_string_buffer(_OPAQUE_BYTES)
    libc.sigemptyset(blocked_signals)

    attributes = ctypes.create_string_buffer(_OPAQUE_BYTES)
    flags = group_flag | _POSIX_SPAWN_SETSIGDEF | _POSIX_SPAWN_SETSIGMASK
    libc.posix_spawnattr_init(attributes)
    libc.posix_spawnattr_setflags(attributes, flags)
    libc.posix_spawnattr_setsigdefault(attributes, reset_signals)
    libc.posix_spawnattr_setsigmask(attributes, blocked_signals)
    return attributes


_IN_OWN_GROUP = _spawn_attributes(_POSIX_SPAWN_SETPGROUP)
_IN_LAUNCHER_GROUP = _spawn_attributes(0)
