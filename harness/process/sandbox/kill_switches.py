"""Has the kernel kill a program when its worker ends, even if its launcher dies too."""

import errno
import fcntl
import os
import signal

from harness.model.limits import MAX_PROCESSES
from harness.process.launcher import messages
from harness.process.launcher.kernel import os_error

_F_SETSIG = 10
_MAX_GROUPS = 4 * MAX_PROCESSES


class KillSwitches:
    """A switch for each process group of a sandbox.

    A switch is a pair of sockets that the worker holds. When either is closed, the
    other sends SIGKILL to the group.
    """

    def __init__(self) -> None:
        self._sockets_by_group: dict[int, tuple[messages.Socket, messages.Socket]] = {}

    def arm(self, group: int) -> None:
        """Sets a switch for this group, which need not exist yet."""
        for known_group in list(self._sockets_by_group):
            if not _is_in_use(known_group):
                self._disarm(known_group)
        if len(self._sockets_by_group) >= _MAX_GROUPS:
            raise os_error(errno.EPERM)
        if group not in self._sockets_by_group:
            self._sockets_by_group[group] = messages.pair()
        for socket in self._sockets_by_group[group]:
            fcntl.fcntl(socket, _F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(socket, fcntl.F_SETOWN, -group)
            fcntl.fcntl(socket, fcntl.F_SETFL, os.O_ASYNC)

    def disarm_all(self) -> None:
        """Removes the switches, and kills nothing."""
        for group in list(self._sockets_by_group):
            self._disarm(group)

    def _disarm(self, group: int) -> None:
        sockets = self._sockets_by_group.pop(group)
        for socket in sockets:
            fcntl.fcntl(socket, fcntl.F_SETOWN, 0)
        for socket in sockets:
            socket.close()


def _is_in_use(group: int) -> bool:
    """Whether there is such a group, or a process that may be about to lead it."""
    return _can_signal(-group) or _can_signal(group)


def _can_signal(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
