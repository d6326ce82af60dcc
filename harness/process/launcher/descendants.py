"""Finds and ends the descendants of a process."""

import os

from harness.process.launcher import kernel

SIGKILL = 9
ANY_CHILD = (
    os.P_ALL,
    0,
    None,
    os.WEXITED | os.WNOHANG | os.WNOWAIT,
)  # for `waitid`, only to look


def adopt_orphans() -> None:
    """Makes descendants that lose their parent, daemons included, children of this process."""
    if kernel.has_proc():
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)


def read_proc(path: str) -> bytes:
    """The contents of a file under /proc; nothing if its process is gone or closed to us."""
    try:
        descriptor = os.open("/proc/" + path, os.O_RDONLY)
        try:
            data = b""
            while more := os.read(descriptor, 4096):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def list_proc(path: str) -> list[str]:
    try:
        return os.listdir("/proc/" + path)
    except OSError:
        return []


def children(pid: int, threads: list[str] | None = None) -> list[int]:
    tids = list_proc(f"{pid}/task") if threads is None else threads
    return [
        int(child)
        for tid in tids
        for child in read_proc(f"{pid}/task/{tid}/children").split()
    ]


def has_children() -> bool:
    """After `adopt_orphans`, every descendant is a child or has one above it."""
    return bool(kernel.libc.waitid(*ANY_CHILD) == 0)


def kill(pid: int, signal: int = SIGKILL) -> None:
    try:
        os.kill(pid, signal)
    except (ProcessLookupError, PermissionError):
        return


def end_children(spare: tuple[int, ...] = ()) -> tuple[float, int]:
    """Kills and reaps children until no orphan is left to adopt. Returns their CPU time and peak memory."""
    cpu_s, peak = 0.0, 0
    while victims := [pid for pid in children(os.getpid()) if pid not in spare]:
        for pid in victims:
            kill(-pid)
            kill(pid)
        for pid in victims:
            try:
                usage = os.wait4(pid, 0)[2]
            except ChildProcessError:  # gVisor lists a child's threads as children too
                continue
            cpu_s += usage.ru_utime + usage.ru_stime
            peak = max(peak, usage.ru_maxrss)
    return cpu_s, peak
