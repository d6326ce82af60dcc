"""Has the kernel kill a program when its worker ends, even if its launcher is killed at the same moment."""

import errno
import fcntl
import os
import signal

from harness.model.limits import MAX_PROCESSES
from harness.process.launcher import wire
from harness.process.sandbox.listener import refusal

_F_SETSIG = 10
_MOST_GROUPS = 4 * MAX_PROCESSES


class KillSwitches:
    """One for each process group. It is a pair of sockets, of which either sends SIGKILL when the other is closed."""

    def __init__(self) -> None:
        self._pairs: dict[int, tuple[wire.Socket, wire.Socket]] = {}  # by group

    def arm(self, group: int) -> None:
        """The group need not exist yet."""
        for ended in [each for each in self._pairs if not _is_in_use(each)]:
            self._disarm(ended)
        if len(self._pairs) >= _MOST_GROUPS:
            raise refusal(errno.EPERM)
        if group not in self._pairs:
            self._pairs[group] = wire.pair()
        for end in self._pairs[group]:
            fcntl.fcntl(end, _F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def disarm_all(self) -> None:
        for group in list(self._pairs):
            self._disarm(group)

    def _disarm(self, group: int) -> None:
        pair = self._pairs.pop(group)
        for end in pair:
            fcntl.fcntl(end, fcntl.F_SETOWN, 0)
        for end in pair:
            end.close()


def _is_in_use(group: int) -> bool:
    """Whether there is such a group, or a process that may be about to lead it."""
    for target in (-group, group):
        try:
            os.kill(target, 0)
        except OSError:
            continue
        return True
    return False
