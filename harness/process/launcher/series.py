"""Runs a program on input after input, while each run is brief and leaves nothing.

This is for Linux only. Between two runs the processor's caches are cold, and a Python
call costs several times what it does otherwise. So the loop does little but call the C
library, and the results are unpacked afterwards.
"""

import _signal as signal  # type: ignore[import-not-found]
import ctypes
import os
import struct
from time import monotonic

from harness.process.launcher.descendants import Usage, has_children
from harness.process.launcher.kernel import by_architecture, libc
from harness.process.launcher.messages import Start
from harness.process.launcher.spawning import UNSUPERVISED_WNOHANG, Spawner

# The C library's fstat makes another system call, which would wait for the supervisor.
_FSTAT = ctypes.c_long(by_architecture(x86_64=5, aarch64=80))
_RUSAGE_START = struct.Struct("5l")  # two timevals, and the peak memory
_TIMESPEC = struct.Struct("2l")
_Buffer = ctypes.c_char * 256  # room for any of the structures that are used here
_Int = ctypes.c_int * 1

_status = _Buffer()
_SIGCHLD_ONLY = _Buffer()
libc.sigaddset(_SIGCHLD_ONLY, signal.SIGCHLD)


class SeriesRun:
    """One run of a series."""

    def __init__(self) -> None:
        self.pid = 0
        self.started = 0.0
        self.ended: float | None = None
        self._status = _Int()
        self._rusage = _Buffer()

    def wait(self, patience_s: float, timeout: bytes) -> bool:
        """Reaps it, and returns False if it has not ended that long after its start.

        `timeout` is the same time, as a timespec.
        """
        while True:
            libc.sigtimedwait(_SIGCHLD_ONLY, None, timeout)
            reaped = libc.wait4(
                self.pid, self._status, UNSUPERVISED_WNOHANG, self._rusage
            )
            if reaped > 0:
                self.ended = monotonic()
                return True
            left_s = self.started + patience_s - monotonic()
            if left_s <= 0:
                return False
            timeout = _timespec(left_s)

    def wait_status(self) -> int:
        """How it ended, as from wait(2)."""
        status: int = self._status[0]
        return status

    def usage(self) -> Usage:
        """What it used."""
        fields = _RUSAGE_START.unpack_from(self._rusage)
        user_s, user_us, system_s, system_us, max_rss = fields
        return Usage(user_s + system_s + (user_us + system_us) / 1e6, max_rss)


def run_series(spawner: Spawner, start: Start, streams: list[int]) -> list[SeriesRun]:
    """Returns the runs that were started. SIGCHLD must be blocked.

    Only the last can still be running, or have left a process or a file. The streams of
    each run that starts are taken out of the list, and closed.
    """
    folders = [os.open(path, os.O_RDONLY) for path in start.watched_folders]
    try:
        return _run_while_brief(spawner, start, streams, folders)
    finally:
        for folder in folders:
            os.close(folder)


def _run_while_brief(
    spawner: Spawner, start: Start, streams: list[int], folders: list[int]
) -> list[SeriesRun]:
    runs = [SeriesRun() for _ in start.series]
    timeout = _timespec(start.patience_s)
    untouched = _stat_all(folders)
    for run, arguments in zip(runs, start.series, strict=True):
        own_streams = tuple(streams[:3])
        run.started = monotonic()
        try:
            run.pid = spawner.start(own_streams, arguments)
        except OSError:  # an ordinary run will say why it cannot be started
            break
        del streams[:3]
        for descriptor in own_streams:
            os.close(descriptor)
        if not run.wait(start.patience_s, timeout):
            break
        if has_children() or _stat_all(folders) != untouched:
            break
    return [run for run in runs if run.pid]


def _stat_all(folders: list[int]) -> list[bytes]:
    results = []
    for folder in folders:
        libc.syscall(_FSTAT, folder, _status)
        results.append(_status.raw)
    return results


def _timespec(seconds: float) -> bytes:
    whole_seconds, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return _TIMESPEC.pack(whole_seconds, nanoseconds)
