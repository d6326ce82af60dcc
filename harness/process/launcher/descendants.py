"""Finds and kills the descendants of a process."""

import os

from harness.process.launcher import kernel

SIGKILL = 9
_ONLY_LOOK = os.WEXITED | os.WNOHANG | os.WNOWAIT


class Usage:
    """The CPU time and peak memory of processes that have been reaped."""

    def __init__(self, cpu_s: float = 0, max_rss: int = 0) -> None:
        self.cpu_s = cpu_s
        self.max_rss = max_rss  # in the system's unit, as in getrusage(2)

    def add(self, other: "Usage") -> None:
        """Counts further processes in."""
        self.cpu_s += other.cpu_s
        self.max_rss = max(self.max_rss, other.max_rss)


def adopt_orphans() -> None:
    """Makes this process the parent of any descendant that loses its own."""
    if kernel.has_proc():
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)


def read_proc(path: str) -> bytes:
    """Reads a file under /proc. It is empty if its process is gone or closed to us."""
    try:
        descriptor = os.open("/proc/" + path, os.O_RDONLY)
        try:
            data = b""
            while chunk := os.read(descriptor, 4096):
                data += chunk
            return data
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def list_proc(path: str) -> list[str]:
    """Lists a folder under /proc. It is empty if its process is gone."""
    try:
        return os.listdir("/proc/" + path)
    except OSError:
        return []


def children(pid: int, threads: list[str] | None = None) -> list[int]:
    """The children of a process. `threads` saves listing its threads again."""
    if threads is None:
        threads = list_proc(f"{pid}/task")
    found: list[int] = []
    for thread in threads:
        found += map(int, read_proc(f"{pid}/task/{thread}/children").split())
    return found


def has_children() -> bool:
    """Whether this process has a child, or after `adopt_orphans` any descendant."""
    return bool(kernel.libc.waitid(os.P_ALL, 0, None, _ONLY_LOOK) == 0)


def kill(pid: int, signal: int = SIGKILL) -> None:
    """Signals a process, or a group if `pid` is negative. It may be gone already."""
    try:
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        return


def kill_all() -> Usage:
    """Kills and reaps this process's children, until no orphan is left to adopt."""
    total = Usage()
    while victims := children(os.getpid()):
        for pid in victims:
            kill(-pid)
            kill(pid)
        for pid in victims:
            try:
                _, _, rusage = os.wait4(pid, 0)
            except ChildProcessError:  # gVisor lists a child's threads as children too
                continue
            total.add(Usage(rusage.ru_utime + rusage.ru_stime, rusage.ru_maxrss))
    return total
