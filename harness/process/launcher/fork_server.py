"""Runs a series of a compiled interactor as forks of one copy, since loading it is most of its time in a tiny dialogue.

`fork_server.c` is the part that runs inside that copy. No solution starts in this way: it would change its figures.
"""

import os
import select
import struct

from harness.process.launcher import family, spawning
from harness.process.launcher.messages import Start
from harness.process.launcher.series import Exit, Outcome
from harness.process.launcher.spawning import Cell

_RUN = "6d"
_READY_WITHIN_S, _STALLED_AFTER_S = 1, 10
_NO_RUNS: Outcome = [], None
_refusing: set[str] = set()  # programs in which it has not come up


def run(order: Start, variables: dict[bytes, bytes], pid: Cell, streams: list[int]) -> Outcome | None:
    """As `series.run`. None, with the streams untouched, if the program cannot be served."""
    if order.argv[0] in _refusing:
        return None
    report, reporting = os.pipe()
    try:
        if not _start(order, variables, pid, reporting, streams):
            return None
        try:
            if not (ready := _read(report, 1, _READY_WITHIN_S)):
                _refusing.add(order.argv[0])
                is_only_late = ready is None  # it may then yet begin a run, and so spoil the streams
                return _NO_RUNS if is_only_late else None
            while streams:
                os.close(streams.pop())
            runs = _read(report, select.PIPE_BUF, len(order.series) * order.patience_s + _STALLED_AFTER_S)
        finally:
            # What it has left running becomes a child of the launcher.
            family.kill(pid[0])
            os.waitpid(pid[0], 0)
    finally:
        os.close(report)
    exits: list[Exit] = []
    for status, cpu_s, peak, started, ended, lasting_pid in struct.iter_unpack(_RUN, runs or b""):
        if lasting_pid:
            pid[0] = int(lasting_pid)
            return exits, started
        exits.append((int(status), (cpu_s, int(peak)), started, ended))
    return exits, None


def _start(order: Start, variables: dict[bytes, bytes], pid: Cell, reporting: int, streams: list[int]) -> bool:
    """Closes `reporting`."""
    words = [order.argv[0], str(reporting), str(order.patience_s)]
    for place, further in enumerate(order.series):
        argv = (*order.argv, *further)
        words += *map(str, streams[3 * place : 3 * place + 3]), str(len(argv)), *argv
    held = [reporting]
    try:
        held.append(os.open(order.fork_server, os.O_RDONLY))
        preloading = {b"LD_PRELOAD": b"/proc/self/fd/%d" % held[1]}  # its own path may hold a blank or a colon
        (begin,) = spawning.prepare([(tuple(words), (0, 1, 1, *held, *streams))], variables | preloading, pid)
        return not begin()
    except OSError:
        return False
    finally:
        for descriptor in held:
            os.close(descriptor)


def _read(report: int, size: int, within_s: float) -> bytes | None:
    """None if the time runs out."""
    poller = select.poll()
    poller.register(report, select.POLLIN)
    return os.read(report, size) if poller.poll(1000 * within_s) else None
