"""Reads from /proc what a program's threads are waiting for."""

import os
import signal
import stat
import struct
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from harness.process.launcher import kernel
from harness.process.launcher.descendants import list_proc, read_proc
from harness.process.monitor.usage import Process


class _Call(Enum):
    READ = auto()
    FUTEX = auto()
    FOR_ANOTHER = auto()
    POLL = auto()
    EPOLL = auto()


# Number on x86-64, number on AArch64, kind, and which argument is the timeout (negative: in milliseconds).
_TABLE = (
    (0, 63, _Call.READ, 0),
    (19, 65, _Call.READ, 0),
    (275, 76, _Call.READ, 0),  # splice
    (202, 98, _Call.FUTEX, 3),
    (61, 260, _Call.FOR_ANOTHER, 0),  # wait4
    (247, 95, _Call.FOR_ANOTHER, 0),  # waitid
    (130, 133, _Call.FOR_ANOTHER, 0),  # rt_sigsuspend, as shells wait
    (7, -2, _Call.POLL, -2),
    (23, -2, _Call.POLL, 4),  # select
    (270, 72, _Call.POLL, 4),  # pselect6
    (271, 73, _Call.POLL, 2),  # ppoll
    (232, -2, _Call.EPOLL, -3),
    (281, 22, _Call.EPOLL, -3),  # epoll_pwait
    (441, 441, _Call.EPOLL, 3),  # epoll_pwait2
)
_CALLS = {row[1] if kernel.ARCHITECTURE else row[0]: row[2:] for row in _TABLE}

# A JVM's own threads wake by the clock, but never to run the program's code.
_JVM_HOUSEKEEPING = (
    *(b"VM ", b"GC ", b"G1 ", b"C1 ", b"C2 ", b"Sweeper", b"Service Thread"),
    *(b"Monitor Deflati", b"Common-Cleaner", b"Notification Th", b"ArchiveWorker"),
)
_ALARM = 1 << signal.SIGALRM - 1
_GO_MARK = b"\4\0\0\0Go\0\0"  # of the note that holds its build ID
_GO_IDLE_S = 60  # Go's monitor thread sleeps this long only when no timer is due sooner


class Waiting(NamedTuple):
    for_input: bool  # some thread waits for the given stream
    # Set if nothing but that input can wake the program. Equal values at two moments prove that it slept between.
    fingerprint: tuple[bytes, ...] | None


def inspect(processes: list[Process], stream_inode: int) -> Waiting | None:
    """None if the evidence cannot be read."""
    for_input, settled, fingerprint = False, True, []
    may_have_timers = []
    for pid, threads in processes:
        statuses = {tid: _status(pid, tid) for tid in threads}
        is_jvm = any(
            status.get(b"Name") == b"VM Thread" for status in statuses.values()
        )
        # Ruby and Go catch every signal, and Ruby keeps a timer, yet a program's own sleep shows as a timed wait.
        catches_alarm = any(
            int(status.get(b"SigCgt", b"0"), 16) & _ALARM
            for status in statuses.values()
        )
        is_ruby = catches_alarm and read_proc(f"{pid}/comm").startswith(b"ruby")
        is_go = catches_alarm and _GO_MARK in _peek(f"{pid}/exe", 0, 4096)
        may_have_timers += [] if is_ruby else [pid]
        for tid, status in statuses.items():
            if status.get(b"State", b"Z").startswith(b"Z"):
                continue
            words = read_proc(f"{pid}/task/{tid}/syscall").split()
            if not words:
                return None
            listens, timed = _classify(pid, words, stream_inode)
            for_input = for_input or listens
            if (
                is_jvm
                and status[b"Name"].startswith(_JVM_HOUSEKEEPING)
                and words[0] != b"running"
            ):
                continue
            timed = timed and not (is_go and _is_idle_monitor(pid, words))
            settled = settled and not timed and (is_ruby or is_go or not catches_alarm)
            fingerprint.append(tid.encode() + b" " + status[b"voluntary_ctxt_switches"])
    settled = settled and for_input and not any(map(_has_timer, may_have_timers))
    return Waiting(for_input, tuple(fingerprint) if settled else None)


def _status(pid: int, tid: str) -> dict[bytes, bytes]:
    lines = read_proc(f"{pid}/task/{tid}/status").split(b"\n")
    return {
        name: value for name, _, value in (line.partition(b":\t") for line in lines)
    }


def _classify(pid: int, words: list[bytes], inode: int) -> tuple[bool, bool]:
    """Whether a thread waits for the stream, and whether it may wake by itself."""
    if words[0] == b"running" or int(words[0]) not in _CALLS:
        return False, True
    kind, timeout_at = _CALLS[int(words[0])]
    arguments = [int(word, 16) for word in words[1:7]]
    timeout = arguments[abs(timeout_at)]
    timed = not timeout & 0x80000000 if timeout_at < 0 else bool(timeout_at and timeout)
    if kind is _Call.READ:
        descriptor = str(arguments[0])
        read = pipe_behind(pid, descriptor)
        return read == inode, read is None and not _link(pid, descriptor).startswith(
            "socket:"
        )
    if kind is _Call.EPOLL:
        return b" ino:%x " % inode in read_proc(f"{pid}/fdinfo/{arguments[0]}"), timed
    # With no descriptors, poll and select only sleep.
    watches_descriptors = kind is _Call.POLL and bool(
        arguments[0] and any(arguments[1:2])
    )
    return watches_descriptors, timed


def _is_idle_monitor(pid: int, words: list[bytes]) -> bool:
    if (
        words[0] == b"running"
        or _CALLS.get(int(words[0]), (None,))[0] is not _Call.FUTEX
    ):
        return False
    return _peek(f"{pid}/mem", int(words[4], 16), 8) == struct.pack("q", _GO_IDLE_S)


def _peek(path: str, offset: int, size: int) -> bytes:
    with (
        suppress(OSError, OverflowError),
        open(f"/proc/{path}", "rb", buffering=0) as file,
    ):
        return os.pread(file.fileno(), size, offset)
    return b""


def pipe_behind(pid: int, descriptor: str) -> int | None:
    """The inode of a pipe or a FIFO."""
    try:
        status = os.stat(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return None
    return status.st_ino if stat.S_ISFIFO(status.st_mode) else None


def _link(pid: int, descriptor: str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return ""


def _has_timer(pid: int) -> bool:
    links = (_link(pid, descriptor) for descriptor in list_proc(f"{pid}/fd"))
    return bool(read_proc(f"{pid}/timers")) or any(
        link.endswith(("[timerfd]", "[signalfd]")) for link in links
    )
