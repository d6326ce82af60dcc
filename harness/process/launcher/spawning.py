"""Starts a program with its three streams, and with every signal as in a new process.

`os.posix_spawn` converts all of its arguments at each call. Here that is done ahead, for the sake of `series`.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import os
import struct
import sys
from _collections_abc import (
    Callable,  # `collections` and `functools` would add to every solution's memory
)
from _functools import partial  # type: ignore[import-not-found]
from time import monotonic

from harness.process.launcher.descendants import ANY_CHILD
from harness.process.launcher.kernel import libc, number_here
from harness.process.launcher.messages import Start, Words

Streams = tuple[int, ...]  # standard input, output and error
Begin = Callable[[], int]  # returns an errno or 0, and leaves the pid in a cell

_SETPGROUP, _SETSIGDEF, _SETSIGMASK = 2, 4, 8
_OPAQUE_BYTES = 1024  # more than any C library's types for these take
_actions: dict[Streams, object] = {}  # by the streams' descriptors, whose numbers recur


class Cell(ctypes.Array[ctypes.c_int]):
    """A place in which the C library can leave a number."""

    _type_, _length_ = ctypes.c_int, 1


def _attributes(group_flag: int) -> object:
    attributes, every_signal, no_signal = (
        ctypes.create_string_buffer(_OPAQUE_BYTES) for _ in range(3)
    )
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
    runs: list[tuple[Words, Streams]],
    environment: dict[bytes, bytes],
    pid: Cell,
    own_group: bool,
) -> list[Begin]:
    """A supervised program needs no process group of its own, since it cannot signal the launcher's."""
    attributes = _IN_OWN_GROUP if own_group else _IN_LAUNCHERS_GROUP
    variables = _strings([b"=".join(pair) for pair in environment.items()])
    encoded = [
        ([os.fsencode(word) for word in argv], streams) for argv, streams in runs
    ]
    return [
        partial(
            libc.posix_spawn,
            pid,
            argv[0],
            _actions_for(streams),
            attributes,
            _strings(argv),
            variables,
        )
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
            require_success(
                libc.posix_spawn_file_actions_adddup2(actions, descriptor, index)
            )
        _actions[streams] = actions
    return _actions[streams]


def require_success(error: int) -> None:
    if error:
        raise OSError(error, os.strerror(error))


# Runs a program several times over, on Linux, for as long as each run is brief and leaves nothing.
#
# Between two runs the caches are cold, and each Python call or record costs several times what it does otherwise. So the
# loop calls the C library itself, and its answers are read afterwards. That saves a twentieth of a tiny dialogue.

# Options that mean no more than WNOHANG here. The filter lets a wait with just these pass, without asking the worker.
WAIT_WITHOUT_NOTICE = os.WNOHANG | (0x40000000 if sys.platform == "linux" else 0)

_FSTAT = ctypes.c_long(
    number_here(5, 80)
)  # the C library's function makes a call that the worker would be asked about
_USAGE = "5l"  # how a struct rusage starts: two timevals, and the peak memory
_Struct = ctypes.c_char * 256  # room for any of them

Usage = tuple[float, int]  # CPU time, and peak memory in the system's unit
Exit = tuple[
    int, Usage, float, float
]  # a run's wait status, its usage, its start and its end
Outcome = tuple[list[Exit], float | None]


class _Record:
    """The place in which a run's exit is noted."""

    def __init__(self) -> None:
        self.status, self.usage = Cell(), _Struct()
        self.started = self.ended = 0.0

    def read(self) -> Exit:
        user_s, user_us, system_s, system_us, peak = struct.unpack_from(
            _USAGE, self.usage
        )
        return (
            self.status[0],
            (user_s + system_s + (user_us + system_us) / 1e6, peak),
            self.started,
            self.ended,
        )


def run(runs: list[Begin], pid: Cell, streams: list[int], order: Start) -> Outcome:
    """Returns those that are over, of which only the last can have left anything, and the start of one that lasts.

    It takes the streams of each run out of the list, and closes them. SIGCHLD must be blocked.
    """
    folders = [os.open(path, os.O_RDONLY) for path in order.watched_folders]
    try:
        return _run_briefly(runs, pid, streams, order.patience_s, folders)
    finally:
        for folder in folders:
            os.close(folder)


def _run_briefly(
    runs: list[Begin],
    pid: Cell,
    streams: list[int],
    patience_s: float,
    folders: list[int],
) -> Outcome:
    records, over = [_Record() for _ in runs], 0
    sigchld, patience = _Struct(), _timespec(patience_s)
    libc.sigaddset(sigchld, signal.SIGCHLD)
    untouched = _states_of(folders)
    for begin, record in zip(runs, records, strict=True):
        record.started = monotonic()
        if begin():  # an ordinary run will say why it cannot be started
            break
        for _ in range(3):
            libc.close(streams.pop(0))
        libc.sigtimedwait(sigchld, None, patience)
        while libc.wait4(pid[0], record.status, WAIT_WITHOUT_NOTICE, record.usage) <= 0:
            left_s = record.started + patience_s - monotonic()
            if left_s <= 0:
                return [finished.read() for finished in records[:over]], record.started
            libc.sigtimedwait(sigchld, None, _timespec(left_s))
        record.ended = monotonic()
        over += 1
        has_left_processes = libc.waitid(*ANY_CHILD) == 0
        if has_left_processes or _states_of(folders) != untouched:
            break
    return [finished.read() for finished in records[:over]], None


def _states_of(folders: list[int]) -> list[bytes]:
    states = []
    for folder in folders:
        stat = _Struct()
        libc.syscall(_FSTAT, folder, stat)
        states.append(stat.raw)
    return states


def _timespec(seconds: float) -> bytes:
    return struct.pack("2l", *divmod(round(seconds * 1e9), 10**9))
