"""Reads from /proc what a program's threads are waiting for."""

import os
import signal
import stat
import struct
from enum import Enum, auto

from harness.process.launcher.descendants import list_proc, read_proc
from harness.process.monitor.usage import Process
from harness.process.sandbox.system_calls import SYSTEM_CALLS
from harness.records import NamedTuple

# A JVM's own threads wake by the clock, but never to run the program's code.
_JVM_HOUSEKEEPING_THREADS = (
    b"VM ",
    b"GC ",
    b"G1 ",
    b"C1 ",
    b"C2 ",
    b"Sweeper",
    b"Service Thread",
    b"Monitor Deflati",
    b"Common-Cleaner",
    b"Notification Th",
    b"ArchiveWorker",
)
_SIGALRM_BIT = 1 << (signal.SIGALRM - 1)
_GO_BUILD_ID_NOTE = b"\4\0\0\0Go\0\0"
_GO_IDLE_S = 60  # Go's monitor thread sleeps this long only if no timer is due sooner
_SIGN_BIT = 0x80000000


class WaitState(NamedTuple):
    """What a sleeping program is waiting for."""

    for_input: bool  # some thread waits for the given stream
    # Set if nothing but that input can wake the program. If it is the same at two
    # moments, the program has slept in between.
    fingerprint: tuple[bytes, ...] | None


class _Kind(Enum):
    READ = auto()
    FUTEX = auto()
    CHILD = auto()
    POLL = auto()
    EPOLL = auto()


class _BlockingCall(NamedTuple):
    """A kind of wait, and the position of the argument that can end it by the clock."""

    kind: _Kind
    timeout_pointer: int | None = None  # a null pointer means no timeout
    timeout_ms: int | None = None  # a negative number means no timeout

    def has_timeout(self, arguments: list[int]) -> bool:
        if self.timeout_pointer is not None:
            return arguments[self.timeout_pointer] != 0
        if self.timeout_ms is not None:
            return not arguments[self.timeout_ms] & _SIGN_BIT
        return False


_BLOCKING_CALLS_BY_NAME = {
    "read": _BlockingCall(_Kind.READ),
    "readv": _BlockingCall(_Kind.READ),
    "splice": _BlockingCall(_Kind.READ),
    "futex": _BlockingCall(_Kind.FUTEX, timeout_pointer=3),
    "wait4": _BlockingCall(_Kind.CHILD),
    "waitid": _BlockingCall(_Kind.CHILD),
    "rt_sigsuspend": _BlockingCall(_Kind.CHILD),  # shells wait with this
    "poll": _BlockingCall(_Kind.POLL, timeout_ms=2),
    "select": _BlockingCall(_Kind.POLL, timeout_pointer=4),
    "pselect6": _BlockingCall(_Kind.POLL, timeout_pointer=4),
    "ppoll": _BlockingCall(_Kind.POLL, timeout_pointer=2),
    "epoll_wait": _BlockingCall(_Kind.EPOLL, timeout_ms=3),
    "epoll_pwait": _BlockingCall(_Kind.EPOLL, timeout_ms=3),
    "epoll_pwait2": _BlockingCall(_Kind.EPOLL, timeout_pointer=3),
}
_BLOCKING_CALLS = {
    SYSTEM_CALLS[name].number: call for name, call in _BLOCKING_CALLS_BY_NAME.items()
}


class _ThreadState(NamedTuple):
    """What one thread is doing, from /proc/PID/task/TID/syscall."""

    is_running: bool
    call: _BlockingCall | None  # None unless it is in a call of the table
    arguments: list[int]


class _Runtime(NamedTuple):
    """What must be known of a process's language to interpret its waits.

    Ruby and Go catch every signal, and Ruby keeps a timer. Neither wakes the program by
    itself, whose own sleep shows as a wait with a timeout.
    """

    catches_alarm: bool
    is_jvm: bool
    is_ruby: bool
    is_go: bool

    @property
    def may_wake_by_alarm(self) -> bool:
        return self.catches_alarm and not (self.is_ruby or self.is_go)


_Status = dict[bytes, bytes]  # the fields of /proc/PID/task/TID/status


def inspect(processes: list[Process], stream_inode: int) -> WaitState | None:
    """Finds what these processes wait for. Returns None if /proc does not show it."""
    for_input = False
    may_wake = False
    fingerprint = []
    may_have_timers = []
    for pid, threads in processes:
        statuses = {thread: _read_status(pid, thread) for thread in threads}
        runtime = _runtime_of(pid, list(statuses.values()))
        if not runtime.is_ruby:
            may_have_timers.append(pid)
        for thread, status in statuses.items():
            if status.get(b"State", b"Z").startswith(b"Z"):
                continue
            state = _read_thread_state(pid, thread)
            if state is None:
                return None
            if _waits_for_stream(pid, state, stream_inode):
                for_input = True
            if runtime.is_jvm and _is_idle_jvm_thread(status, state):
                continue
            if _may_wake_by_itself(pid, state, runtime):
                may_wake = True
            switches = status[b"voluntary_ctxt_switches"]
            fingerprint.append(thread.encode() + b" " + switches)
    if not for_input or may_wake or any(map(_has_timer, may_have_timers)):
        return WaitState(for_input, fingerprint=None)
    return WaitState(for_input, tuple(fingerprint))


def expects_timer_signal(pid: int) -> bool:
    """Whether a timer of the program's own may send it a signal."""
    runtime = _runtime_of(pid, [_read_status(pid, str(pid))])
    return runtime.may_wake_by_alarm or bool(read_proc(f"{pid}/timers"))


def pipe_behind(pid: int, descriptor: str) -> int | None:
    """The inode of the pipe or FIFO behind a process's descriptor, if it is one."""
    try:
        status = os.stat(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return None
    if not stat.S_ISFIFO(status.st_mode):
        return None
    return status.st_ino


def _read_status(pid: int, thread: str) -> _Status:
    status = {}
    for line in read_proc(f"{pid}/task/{thread}/status").split(b"\n"):
        name, _, value = line.partition(b":\t")
        status[name] = value
    return status


def _read_thread_state(pid: int, thread: str) -> _ThreadState | None:
    words = read_proc(f"{pid}/task/{thread}/syscall").split()
    if not words:
        return None
    if words[0] == b"running":
        return _ThreadState(is_running=True, call=None, arguments=[])
    return _ThreadState(
        is_running=False,
        call=_BLOCKING_CALLS.get(int(words[0])),
        arguments=[int(word, 16) for word in words[1:7]],
    )


def _runtime_of(pid: int, statuses: list[_Status]) -> _Runtime:
    catches_alarm = any(
        int(status.get(b"SigCgt", b"0"), 16) & _SIGALRM_BIT for status in statuses
    )
    return _Runtime(
        catches_alarm=catches_alarm,
        is_jvm=any(status.get(b"Name") == b"VM Thread" for status in statuses),
        is_ruby=catches_alarm and read_proc(f"{pid}/comm").startswith(b"ruby"),
        is_go=catches_alarm and _GO_BUILD_ID_NOTE in peek(f"{pid}/exe", 0, 4096),
    )


def _waits_for_stream(pid: int, state: _ThreadState, inode: int) -> bool:
    if state.call is None:
        return False
    first, second = state.arguments[:2]
    if state.call.kind is _Kind.READ:
        return pipe_behind(pid, str(first)) == inode
    if state.call.kind is _Kind.EPOLL:
        return b" ino:%x " % inode in read_proc(f"{pid}/fdinfo/{first}")
    if state.call.kind is _Kind.POLL:
        # With no descriptors to watch, poll and select only sleep.
        return first != 0 and second != 0
    return False


def _may_wake_by_itself(pid: int, state: _ThreadState, runtime: _Runtime) -> bool:
    if state.call is None or runtime.may_wake_by_alarm:
        return True
    if state.call.kind is _Kind.READ:
        descriptor = str(state.arguments[0])
        if pipe_behind(pid, descriptor) is not None:
            return False
        return not _descriptor_target(pid, descriptor).startswith("socket:")
    if not state.call.has_timeout(state.arguments):
        return False
    return not (runtime.is_go and _is_idle_go_monitor(pid, state))


def _is_idle_jvm_thread(status: _Status, state: _ThreadState) -> bool:
    return not state.is_running and status[b"Name"].startswith(
        _JVM_HOUSEKEEPING_THREADS
    )


def _is_idle_go_monitor(pid: int, state: _ThreadState) -> bool:
    if state.call is None or state.call.kind is not _Kind.FUTEX:
        return False
    timeout_address = state.arguments[3]
    return peek(f"{pid}/mem", timeout_address, 8) == struct.pack("q", _GO_IDLE_S)


def _has_timer(pid: int) -> bool:
    if read_proc(f"{pid}/timers"):
        return True
    return any(
        _descriptor_target(pid, descriptor).endswith(("[timerfd]", "[signalfd]"))
        for descriptor in list_proc(f"{pid}/fd")
    )


def _descriptor_target(pid: int, descriptor: str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}")
    except OSError:
        return ""


def peek(path: str, offset: int, size: int) -> bytes:
    """Reads a part of a file under /proc, or nothing if that fails."""
    try:
        with open(f"/proc/{path}", "rb", buffering=0) as file:
            return os.pread(file.fileno(), size, offset)
    except (OSError, OverflowError):
        return b""
