"""Runs a program several times over, on Linux, for as long as each run is brief and leaves nothing.

Between two runs the caches are cold, and each Python call or record costs several times what it does otherwise. So the
loop calls the C library itself, and its answers are read afterwards. That saves a twentieth of a tiny dialogue.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import os
import struct
from time import monotonic

from harness.process.launcher.family import ANY_CHILD
from harness.process.launcher.kernel import libc, number_here
from harness.process.launcher.spawning import Begin, Cell

_FSTATAT, _AT_FDCWD = ctypes.c_long(number_here(262, 79)), ctypes.c_long(-100)
_ACCESS_TIME_FROM, _ACCESS_TIME_TO = 72, 88  # in a struct stat
_USAGE = "5l"  # how a struct rusage starts: two timevals, and the peak memory
_Struct = ctypes.c_char * 256  # room for any of them

Usage = tuple[float, int]  # CPU time, and peak memory in the system's unit
Exit = tuple[int, Usage, float, float]  # a run's wait status, its usage, its start and its end
Outcome = tuple[list[Exit], float | None]


class _Record:
    """The place in which a run's exit is noted."""

    def __init__(self) -> None:
        self.status, self.usage = Cell(), _Struct()
        self.started = self.ended = 0.0

    def read(self) -> Exit:
        user_s, user_us, system_s, system_us, peak = struct.unpack_from(_USAGE, self.usage)
        return self.status[0], (user_s + system_s + (user_us + system_us) / 1e6, peak), self.started, self.ended


def run(runs: list[Begin], pid: Cell, streams: list[int], patience_s: float) -> Outcome:
    """Returns those that are over, of which only the last can have left processes, and the start of one that lasts.

    It takes the streams of each run out of the list, and closes them. SIGCHLD must be blocked.
    """
    records, over = [_Record() for _ in runs], 0
    sigchld, patience, stat = _Struct(), _timespec(patience_s), _Struct()
    libc.sigaddset(sigchld, signal.SIGCHLD)
    look_at_folder = _FSTATAT, _AT_FDCWD, b".", stat, None
    os.utime(".", (0, 0))  # so that any new name shows in its time, however coarse the clock
    libc.syscall(*look_at_folder)
    folder = stat.raw
    for begin, its in zip(runs, records, strict=True):
        its.started = monotonic()
        if begin():  # an ordinary run will say why it cannot be started
            break
        for _ in range(3):
            libc.close(streams.pop(0))
        libc.sigtimedwait(sigchld, None, patience)
        while libc.wait4(pid[0], its.status, os.WNOHANG, its.usage) <= 0:
            if (left_s := its.started + patience_s - monotonic()) <= 0:
                return [each.read() for each in records[:over]], its.started
            libc.sigtimedwait(sigchld, None, _timespec(left_s))
        its.ended = monotonic()
        over += 1
        has_left_processes = libc.waitid(*ANY_CHILD) == 0
        if has_left_processes or libc.syscall(*look_at_folder) or (stat.raw != folder and _differ(stat.raw, folder)):
            break
    return [each.read() for each in records[:over]], None


def _differ(stat: bytes, other: bytes) -> bool:
    """Only to read a folder is no change."""
    return stat[:_ACCESS_TIME_FROM] != other[:_ACCESS_TIME_FROM] or stat[_ACCESS_TIME_TO:] != other[_ACCESS_TIME_TO:]


def _timespec(seconds: float) -> bytes:
    return struct.pack("2l", *divmod(round(seconds * 1e9), 10**9))
