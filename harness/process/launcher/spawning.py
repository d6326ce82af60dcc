"""Starts a program with its three streams, and with every signal as in a new process.

`os.posix_spawn` converts all of its arguments at each call. Here that is done ahead, for the sake of `series`.
"""

import ctypes
import os
from _collections_abc import Callable  # `collections` and `functools` would add to every solution's memory
from _functools import partial  # type: ignore[import-not-found]

from harness.process.launcher.kernel import libc
from harness.process.launcher.messages import Words

Streams = tuple[int, ...]  # standard input, output and error
Begin = Callable[[], int]  # returns an errno or 0, and leaves the pid in a cell

_SETPGROUP, _SETSIGDEF, _SETSIGMASK = 2, 4, 8
_OPAQUE_BYTES = 1024  # more than any C library's types for these take
_actions: dict[Streams, object] = {}  # by the streams' descriptors, whose numbers recur


class Cell(ctypes.Array[ctypes.c_int]):
    """A place in which the C library can leave a number."""

    _type_, _length_ = ctypes.c_int, 1


def _attributes(group_flag: int) -> object:
    attributes, every_signal, no_signal = (ctypes.create_string_buffer(_OPAQUE_BYTES) for _ in range(3))
    libc.sigfillset(every_signal)
    libc.sigemptyset(no_signal)
    libc.posix_spawnattr_init(attributes)
    libc.posix_spawnattr_setflags(attributes, group_flag | _SETSIGDEF | _SETSIGMASK)
    # An exec keeps a signal ignored. Naming all of them also saves an older glibc from asking about each.
    libc.posix_spawnattr_setsigdefault(attributes, every_signal)
    libc.posix_spawnattr_setsigmask(attributes, no_signal)
    return attributes


_IN_OWN_GROUP, _IN_LAUNCHERS_GROUP = _attributes(_SETPGROUP), _attributes(0)


def prepare(
    runs: list[tuple[Words, Streams]], environment: dict[bytes, bytes], pid: Cell, own_group: bool
) -> list[Begin]:
    """A supervised program needs no process group of its own, since it cannot signal the launcher's."""
    attributes = _IN_OWN_GROUP if own_group else _IN_LAUNCHERS_GROUP
    variables = _strings([b"=".join(pair) for pair in environment.items()])
    encoded = [([os.fsencode(word) for word in argv], streams) for argv, streams in runs]
    return [
        partial(libc.posix_spawn, pid, argv[0], _actions_for(streams), attributes, _strings(argv), variables)
        for argv, streams in encoded
    ]


def _strings(words: list[bytes]) -> object:
    if b"\0" in b"".join(words):
        raise ValueError("an argument or a variable holds a NUL")
    return (ctypes.c_char_p * (len(words) + 1))(*words)


def _actions_for(streams: Streams) -> object:
    if streams not in _actions:
        actions = ctypes.create_string_buffer(_OPAQUE_BYTES)
        require_success(libc.posix_spawn_file_actions_init(actions))
        for index, descriptor in enumerate(streams):
            require_success(libc.posix_spawn_file_actions_adddup2(actions, descriptor, index))
        _actions[streams] = actions
    return _actions[streams]


def require_success(error: int) -> None:
    if error:
        raise OSError(error, os.strerror(error))
