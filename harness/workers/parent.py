"""Makes a process end when its parent does, however the parent dies."""

import _thread
import os
import signal
from typing import NoReturn

from harness.process.monitor.launcher_client import ENDING_SIGNALS


def end_with_parent(lifeline: int) -> None:
    """Raises SystemExit in the calling main thread when the parent ends.

    `lifeline` is the reading end of a pipe that only the parent holds open, and never
    writes to. SIGINT, SIGTERM and SIGHUP have the same effect. All signals are
    unblocked, so a caller may keep those three blocked until now.
    """
    for number in ENDING_SIGNALS:
        signal.signal(number, _exit_on_signal)
    _thread.start_new_thread(_watch_lifeline, (lifeline, _thread.get_ident()))
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def ignore_ending_signals() -> None:
    """Keeps SIGINT, SIGTERM and SIGHUP from cutting the clean-up short."""
    signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    for number in ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _exit_on_signal(*_: object) -> NoReturn:
    ignore_ending_signals()
    raise SystemExit


def _watch_lifeline(lifeline: int, main_thread: int) -> None:
    os.read(lifeline, 1)
    signal.pthread_kill(main_thread, signal.SIGTERM)
