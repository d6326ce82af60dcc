"""What /proc says of the processes that one launcher has started."""

import errno
import fcntl
import os
import signal
from collections.abc import Iterator
from typing import NamedTuple

from harness.model.limits import MAX_PROCESSES
from harness.process.launcher import messages
from harness.process.launcher.descendants import children, list_proc, read_proc
from harness.process.sandbox.seccomp import refusal

_FORKED_WITHOUT_EXEC = 0x40


class Stat(NamedTuple):
    """The fields of /proc/PID/stat that the judge uses. Times are in clock ticks."""

    state: bytes
    parent: int
    group: int
    is_fork: bool  # it still runs its parent's program
    page_faults: int
    own_ticks: int
    reaped_ticks: int  # of the children that it has waited for
    thread_count: int
    start_time: int
    resident_pages: int


def read_stat(path: int | str) -> Stat | None:
    """`path` is a pid, or PID/task/TID. None if that is gone."""
    # The name in brackets may hold anything, so the fields are counted from its end.
    fields = read_proc(f"{path}/stat").rpartition(b")")[2].split()
    if not fields:
        return None
    return Stat(
        state=fields[0],
        parent=int(fields[1]),
        group=int(fields[2]),
        is_fork=bool(int(fields[6]) & _FORKED_WITHOUT_EXEC),
        page_faults=int(fields[7]),
        own_ticks=int(fields[11]) + int(fields[12]),
        reaped_ticks=int(fields[13]) + int(fields[14]),
        thread_count=int(fields[17]),
        start_time=int(fields[19]),
        resident_pages=int(fields[21]),
    )


def number_in(text: bytes, name: bytes) -> int:
    """The number after `NAME:` in a file such as /proc/PID/status; 0 if it has no such line."""
    rest = text.partition(b"\n" + name + b":")[2].split(maxsplit=1)
    return int(rest[0]) if rest else 0


def process_of(thread: int) -> int:
    return number_in(read_proc(f"{thread}/status"), b"Tgid")


def threads_of(pid: int, stat: Stat) -> list[str]:
    return [str(pid)] if stat.thread_count == 1 else list_proc(f"{pid}/task")


def descendants(ancestor: int) -> Iterator[tuple[int, Stat]]:
    """Parents come before their children. Those that have ended are here until they are waited for."""
    queue = children(ancestor)
    seen = set()
    for pid in queue:
        stat = read_stat(pid)
        if stat is None or pid in seen:
            continue
        seen.add(pid)
        if (
            stat.thread_count > 1 and process_of(pid) != pid
        ):  # gVisor lists a child's threads as children too
            continue
        yield pid, stat
        queue += children(pid, threads_of(pid, stat))


class Caller(NamedTuple):
    """A thread of a confined program, and the launcher that started the program."""

    thread: int
    launcher: int

    def is_related_to(self, pid: int) -> bool:
        """Whether that process or thread belongs to the same program."""
        while pid != self.thread:
            stat = read_stat(pid) if pid > 0 else None
            if stat is None:
                return False
            if stat.parent == self.launcher:
                break
            pid = stat.parent
        return True

    def own_link(self, path: bytes) -> bytes | None:
        """The target of a link that leads somewhere else for each reader."""
        if path == b"/proc/self":
            return b"%d" % process_of(self.thread)
        if path == b"/proc/thread-self":
            return b"%d/task/%d" % (process_of(self.thread), self.thread)
        return None


# Has the kernel kill a program when its worker ends, even if its launcher is killed at the same moment.

_F_SETSIG = 10
_MOST_GROUPS = 4 * MAX_PROCESSES


class KillSwitches:
    """One for each process group. It is a pair of sockets, of which either sends SIGKILL when the other is closed."""

    def __init__(self) -> None:
        self._pairs: dict[int, tuple[messages.Socket, messages.Socket]] = {}  # by group

    def arm(self, group: int) -> None:
        """The group need not exist yet."""
        for ended in [each for each in self._pairs if not _is_in_use(each)]:
            self._disarm(ended)
        if len(self._pairs) >= _MOST_GROUPS:
            raise refusal(errno.EPERM)
        if group not in self._pairs:
            self._pairs[group] = messages.pair()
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
