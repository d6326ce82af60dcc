"""What /proc says of the processes that one launcher has started."""

import os
from collections.abc import Iterator

from harness.process.launcher.descendants import children, list_proc, read_proc
from harness.records import NamedTuple

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_PF_FORKNOEXEC = 0x40


class ProcessStat(NamedTuple):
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


class Caller(NamedTuple):
    """A thread of a confined program, and the launcher that started the program."""

    thread: int
    launcher: int

    def is_related_to(self, pid: int) -> bool:
        """Whether that process or thread belongs to the same program."""
        while pid != self.thread:
            if pid <= 0:
                return False
            stat = read_stat(pid)
            if stat is None:
                return False
            if stat.parent == self.launcher:
                return True
            pid = stat.parent
        return True

    def proc_self_target(self, path: bytes) -> bytes | None:
        """Where /proc/self or /proc/thread-self leads for it; None for other paths."""
        if path == b"/proc/self":
            return b"%d" % process_of(self.thread)
        if path == b"/proc/thread-self":
            return b"%d/task/%d" % (process_of(self.thread), self.thread)
        return None


def read_stat(path: int | str) -> ProcessStat | None:
    """Reads the stat of a pid, or of PID/task/TID. Returns None if that is gone."""
    # The name in brackets may hold anything, so the fields are counted from its end.
    _, _, after_name = read_proc(f"{path}/stat").rpartition(b")")
    fields = after_name.split()
    if not fields:
        return None
    return ProcessStat(
        state=fields[0],
        parent=int(fields[1]),
        group=int(fields[2]),
        is_fork=bool(int(fields[6]) & _PF_FORKNOEXEC),
        page_faults=int(fields[7]),
        own_ticks=int(fields[11]) + int(fields[12]),
        reaped_ticks=int(fields[13]) + int(fields[14]),
        thread_count=int(fields[17]),
        start_time=int(fields[19]),
        resident_pages=int(fields[21]),
    )


def number_in(text: bytes, name: bytes) -> int:
    """The number after `NAME:` in a file like /proc/PID/status, or 0 if it has none."""
    _, _, after_name = text.partition(b"\n" + name + b":")
    words = after_name.split(maxsplit=1)
    return int(words[0]) if words else 0


def process_of(thread: int) -> int:
    """The pid of the process that a thread belongs to."""
    return number_in(read_proc(f"{thread}/status"), b"Tgid")


def threads_of(pid: int, stat: ProcessStat) -> list[str]:
    """The ids of a process's threads, as they are named in /proc."""
    if stat.thread_count == 1:
        return [str(pid)]
    return list_proc(f"{pid}/task")


def descendants(ancestor: int) -> Iterator[tuple[int, ProcessStat]]:
    """Yields each descendant, parents first. A zombie is one until it is reaped."""
    queue = children(ancestor)
    seen = set()
    for pid in queue:
        stat = read_stat(pid)
        if stat is None or pid in seen:
            continue
        seen.add(pid)
        if stat.thread_count > 1 and process_of(pid) != pid:
            continue  # gVisor lists a child's threads as children too
        yield pid, stat
        queue += children(pid, threads_of(pid, stat))
