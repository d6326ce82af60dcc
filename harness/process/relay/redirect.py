"""Makes the descriptors of a running program stand for another pipe.

The kernel lets a supervisor replace a descriptor only while its owner waits in a
supervised call. So the program is paused with ptrace(2), and one of its threads is made
to ask for its session's id, which the sandbox hands over. It then goes on as it was.

Only the registers of x86-64 are known here.
"""

import ctypes
import errno
import os
import signal
import struct
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic

from harness.errors import JudgeError
from harness.process.launcher import kernel
from harness.process.launcher.descendants import kill, list_proc, read_proc
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.usage import Process
from harness.process.monitor.waiting import peek, pipe_behind
from harness.process.sandbox.listener import Notification, has_notification
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule
from harness.records import NamedTuple

# Requests to ptrace, each named PTRACE_... in the kernel.
_CONT = 7
_GETREGS = 12
_SETREGS = 13
_DETACH = 17
_SYSCALL = 24
_SEIZE = 0x4206
_INTERRUPT = 0x4207
_GETSIGMASK = 0x420A
_SETSIGMASK = 0x420B
_O_TRACESYSGOOD = 1
_EVENT_STOP = 128

_SYSCALL_STOP = signal.SIGTRAP | 0x80
_WAIT_FOR_THREADS = 0x40000000  # __WALL
_NO_CALL = -1
# What the kernel is to do with a call that was interrupted.
_RESTART = -513  # ERESTARTNOINTR
_RESTART_UNLESS_HANDLED = -514  # ERESTARTNOHAND
_CONTINUE_AS_OTHER_CALL = -516  # ERESTART_RESTARTBLOCK
_SYSCALL_INSTRUCTION = b"\x0f\x05"
_PATIENCE_S = 30
_LONG_TIMEOUT_S = 60
_IOVEC = struct.Struct("qq")  # address, size
_REGISTER_NAMES = (
    "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags "
    "rsp ss fs_base gs_base ds es fs gs"
)

_WRITE = SYSTEM_CALLS["write"].x86_64
_WRITEV = SYSTEM_CALLS["writev"].x86_64
_POLL = SYSTEM_CALLS["poll"].x86_64
_FUTEX = SYSTEM_CALLS["futex"].x86_64
_GETSID = SYSTEM_CALLS["getsid"].x86_64
# A thread that sleeps in one of these can be paused at once, is starting no other
# thread, and has no write to be cut short.
_PLAIN_WAITS = {
    b"%d" % call.x86_64
    for call in SYSTEM_CALLS.values()
    if call.rule in (Rule.ALLOW, Rule.WAIT4, Rule.WAITID, Rule.CLOCK)
    and call.x86_64 not in (_WRITE, _WRITEV)
}


class _Registers(ctypes.Structure):
    """The kernel's struct user_regs_struct."""

    _fields_ = tuple((name, ctypes.c_int64) for name in _REGISTER_NAMES.split())


class WritableDescriptor(NamedTuple):
    """A descriptor through which a process can write."""

    pid: int
    number: int
    pipe: int | None  # the inode, if it is a pipe or a FIFO
    flags: int

    @property
    def is_plain(self) -> bool:
        """Whether it only writes, and waits while there is no room."""
        mode = self.flags & (os.O_ACCMODE | os.O_NONBLOCK | os.O_DIRECT)
        return mode == os.O_WRONLY


def writable_descriptors(processes: Sequence[Process]) -> list[WritableDescriptor]:
    """Return all that these processes have open for writing."""
    found = []
    for pid, threads in processes:
        # The first thread may have ended, and then shows no descriptors.
        thread = int(threads[-1])
        for number in list_proc(f"{thread}/fd"):
            flags = _flags_of(thread, number)
            if flags & os.O_ACCMODE != os.O_RDONLY:
                pipe = pipe_behind(thread, number)
                found.append(WritableDescriptor(pid, int(number), pipe, flags))
    return found


def is_watched(pipe: int, descriptors: Sequence[WritableDescriptor]) -> bool:
    """Whether one of the descriptors is an epoll set that holds this pipe."""
    return any(
        b" ino:%x " % pipe in read_proc(f"{descriptor.pid}/fdinfo/{descriptor.number}")
        for descriptor in descriptors
        if descriptor.pipe is None
    )


def sleeps_in_plain_calls(processes: Sequence[Process]) -> bool:
    """Whether every thread sleeps in a call that does not involve the supervisor."""
    for pid, threads in processes:
        for thread in threads:
            number, _, _ = read_proc(f"{pid}/task/{thread}/syscall").partition(b" ")
            if number not in _PLAIN_WAITS:
                return False
    return True


@contextmanager
def paused(child: ChildProcess) -> Iterator["PausedProgram"]:
    """Pause every thread of a supervised program, as last sampled, during a block.

    It raises PermissionError if the system forbids tracing, and ProcessLookupError if
    the program dies meanwhile.
    """
    supervisor = child.launcher.supervisor
    assert supervisor
    assert supervisor.listener is not None
    launcher = child.launcher.parent_of_programs()
    program = PausedProgram(child.meter.processes, supervisor.listener, launcher)
    try:
        program.pause()
        yield program
    finally:
        program.resume()


class PausedProgram:
    """A program whose threads are all traced, and stand still."""

    def __init__(
        self, processes: Sequence[Process], listener: int, launcher: int
    ) -> None:
        self._processes = processes
        self._listener = listener
        self._launcher = launcher
        self._deadline = monotonic() + _PATIENCE_S
        self._pid_of: dict[int, int] = {}  # for each thread that is traced and alive
        self._stops: dict[int, int] = {}  # the wait status of each that stands still

    def pause(self) -> None:
        """Start to trace each thread, and wait until it stands still."""
        try:
            for pid, threads in self._processes:
                for thread in threads:
                    self._interrupt(pid, int(thread))
        finally:
            for traced in list(self._pid_of):
                with suppress(ProcessLookupError):
                    self._wait_for_interrupt(traced)

    def resume(self) -> None:
        """Let every thread go on, untraced."""
        for thread in list(self._pid_of):
            try:
                _ptrace(_DETACH, thread)
                del self._pid_of[thread]
            except ProcessLookupError:
                kill(self._pid_of[thread])  # it is dying, or could not be paused
        # A parent learns of a death only after the tracer has.
        while self._pid_of:
            self._collect_events()

    def writable_descriptors(self) -> list[WritableDescriptor]:
        """Return all that it has open for writing."""
        # A thread that has ended since the sample would show no descriptors.
        living_thread = {pid: thread for thread, pid in self._pid_of.items()}
        return writable_descriptors(
            [Process(pid, [str(thread)]) for pid, thread in living_thread.items()]
        )

    def restart_interrupted_calls(self, pipes: Container[int]) -> list[tuple[int, int]]:
        """Hide the pause from the calls that it has cut short.

        A write to one of these pipes starts again from its beginning. Return the inode
        of each such pipe, and how many bytes will be written to it a second time.
        """
        repeats = []
        for thread in self._pid_of:
            registers = _registers_of(thread)
            if registers.orig_rax == _NO_CALL:
                continue
            pipe = _pipe_of_short_write(thread, registers)
            if _must_wait_anew(thread, registers):
                registers.rax = _RESTART_UNLESS_HANDLED
            elif pipe and pipe in pipes:
                repeats.append((pipe, registers.rax))
                registers.rax = _RESTART
            _ptrace(_SETREGS, thread, 0, ctypes.addressof(registers))
        return repeats

    def redirect(self, descriptor: WritableDescriptor, our_end: int) -> None:
        """Make its descriptor a writing end of the pipe of which we hold this end."""
        threads = [
            thread for thread, pid in self._pid_of.items() if pid == descriptor.pid
        ]
        if not threads:
            raise kernel.os_error(errno.ESRCH)
        # Opened anew, it shares no flags with our end.
        flags = os.O_WRONLY | descriptor.flags & os.O_NONBLOCK
        its_end = os.open(f"/proc/self/fd/{our_end}", flags)
        try:
            with self._supervised_call(threads[0]) as call:
                close_on_exec = bool(descriptor.flags & os.O_CLOEXEC)
                call.give_descriptor(its_end, close_on_exec, descriptor.number)
        finally:
            os.close(its_end)

    def _interrupt(self, pid: int, thread: int) -> None:
        try:
            _ptrace(_SEIZE, thread, 0, _O_TRACESYSGOOD)
            self._pid_of[thread] = pid
            _ptrace(_INTERRUPT, thread)
        except OSError:
            if not _has_ended(thread):
                raise

    @contextmanager
    def _supervised_call(self, thread: int) -> Iterator[Notification]:
        """Have a thread wait in a supervised call for the length of a block."""
        own_registers = _registers_of(thread)
        registers = _registers_of(thread)
        registers.rip = _address_of_syscall_instruction(thread)
        registers.orig_rax = _NO_CALL  # or else the kernel would restart its own call
        registers.rax = _GETSID
        registers.rdi = thread
        own_mask = ctypes.c_int64()
        _ptrace(
            _GETSIGMASK, thread, ctypes.sizeof(own_mask), ctypes.addressof(own_mask)
        )

        _load_state(thread, registers, blocked_signals=ctypes.c_int64(-1))
        try:
            self._run_to_system_call(thread)
            self._continue(thread, _SYSCALL)
            call = self._receive_call(thread)
            try:
                yield call
            finally:
                with suppress(FileNotFoundError):  # it has been killed
                    call.succeed(0)
        finally:
            # Only from this kind of stop does the kernel restart the thread's own call.
            self._wait_for_stop(thread)
            _ptrace(_INTERRUPT, thread)
            self._continue(thread, _CONT)
            self._wait_for_interrupt(thread)
            _load_state(thread, own_registers, own_mask)

    def _run_to_system_call(self, thread: int) -> None:
        self._continue(thread, _SYSCALL)
        while os.WSTOPSIG(self._wait_for_stop(thread)) != _SYSCALL_STOP:
            self._continue(thread, _SYSCALL)

    def _receive_call(self, thread: int) -> Notification:
        while thread in self._pid_of and thread not in self._stops:
            if not has_notification(self._listener):
                self._check_deadline()
                self._collect_events()
                continue
            try:
                call = Notification(self._listener)
            except (FileNotFoundError, InterruptedError):
                continue
            if call.thread == thread:
                return call
            self._answer_other_thread(call)
        raise kernel.os_error(errno.EINTR if thread in self._pid_of else errno.ESRCH)

    def _answer_other_thread(self, call: Notification) -> None:
        """The launcher makes calls to kill what is left of a program that has ended."""
        with suppress(FileNotFoundError):
            if str(call.thread) in list_proc(f"{self._launcher}/task"):
                call.go_ahead()
            else:  # an orphan that the sample has missed, and that is to be killed
                call.fail(errno.EINTR)

    def _wait_for_interrupt(self, thread: int) -> None:
        """Any other stop, as for a signal, takes the place of one that was ordered."""
        while self._wait_for_stop(thread) >> 16 != _EVENT_STOP:
            _ptrace(_INTERRUPT, thread)
            self._continue(thread, _CONT)

    def _continue(self, thread: int, request: int) -> None:
        """Let a thread run, and give it the signal for which it has stopped, if any."""
        status = self._stops.pop(thread)
        signal_number = os.WSTOPSIG(status)
        if status >> 16 == _EVENT_STOP or signal_number == _SYSCALL_STOP:
            signal_number = 0
        _ptrace(request, thread, 0, signal_number)

    def _wait_for_stop(self, thread: int) -> int:
        while thread not in self._stops:
            if thread not in self._pid_of:
                raise kernel.os_error(errno.ESRCH)
            self._check_deadline()
            self._collect_events()
        return self._stops[thread]

    def _check_deadline(self) -> None:
        if monotonic() > self._deadline:
            raise JudgeError("a program of the dialogue could not be paused")

    def _collect_events(self) -> None:
        """Give way to the program, and note which threads have stopped or died.

        It cannot block on one thread: the death of a process's first thread is reported
        only after those of the others have been collected.
        """
        os.sched_yield()
        for thread in list(self._pid_of):
            has_event, status = os.waitpid(thread, os.WNOHANG | _WAIT_FOR_THREADS)
            if has_event and os.WIFSTOPPED(status):
                self._stops[thread] = status
            elif has_event:
                del self._pid_of[thread]
                self._stops.pop(thread, None)


def _ptrace(request: int, thread: int, address: int = 0, data: int = 0) -> None:
    kernel.call("ptrace", request, thread, address, data)


def _registers_of(thread: int) -> _Registers:
    registers = _Registers()
    _ptrace(_GETREGS, thread, 0, ctypes.addressof(registers))
    return registers


def _load_state(
    thread: int, registers: _Registers, blocked_signals: ctypes.c_int64
) -> None:
    size = ctypes.sizeof(blocked_signals)
    _ptrace(_SETSIGMASK, thread, size, ctypes.addressof(blocked_signals))
    _ptrace(_SETREGS, thread, 0, ctypes.addressof(registers))


def _has_ended(thread: int) -> bool:
    _, _, after_name = read_proc(f"{thread}/stat").rpartition(b") ")
    return after_name[:1] in (b"", b"Z", b"X")


def _must_wait_anew(thread: int, registers: _Registers) -> bool:
    """Whether the pause would make a wait fail, or hide what it is for.

    The kernel goes on with some waits through restart_syscall(2), and /proc then shows
    only that. A wait that starts anew has its whole timeout again.
    """
    if registers.rax == -errno.EINTR:  # as from epoll_wait
        return True
    if registers.rax != _CONTINUE_AS_OTHER_CALL:
        return False
    if registers.orig_rax == _POLL:
        descriptor_count: int = registers.rsi
        return descriptor_count != 0
    if registers.orig_rax == _FUTEX:  # a long one shows that a Go program is idle
        timeout_s = peek(f"{thread}/mem", registers.r10, 8)
        return int.from_bytes(timeout_s, "little") >= _LONG_TIMEOUT_S
    return False


def _pipe_of_short_write(thread: int, registers: _Registers) -> int | None:
    """Return the pipe of a write that may be returning early because of the pause."""
    if registers.orig_rax not in (_WRITE, _WRITEV) or registers.rax <= 0:
        return None
    if registers.rax == _size_of_write(thread, registers):
        return None
    # A call that the kernel has just rewound has its own number in place of a result.
    size = len(_SYSCALL_INSTRUCTION)
    if peek(f"{thread}/mem", registers.rip - size, size) != _SYSCALL_INSTRUCTION:
        return None
    number = str(registers.rdi)
    if _flags_of(thread, number) & os.O_NONBLOCK:
        return None
    return pipe_behind(thread, number)


def _size_of_write(thread: int, registers: _Registers) -> int:
    """Return how many bytes a thread has asked to write."""
    count: int = registers.rdx
    if registers.orig_rax == _WRITE:
        return count
    buffers = peek(f"{thread}/mem", registers.rsi, count * _IOVEC.size)
    return sum(size for _, size in _IOVEC.iter_unpack(buffers))


def _flags_of(thread: int, number: str) -> int:
    """Return those of a descriptor, or 0 if it has been closed."""
    _, _, rest = read_proc(f"{thread}/fdinfo/{number}").partition(b"flags:")
    return int(rest.split()[0], 8) if rest else 0


def _address_of_syscall_instruction(thread: int) -> int:
    """Find one in the code that the kernel maps into every process."""
    for line in read_proc(f"{thread}/maps").splitlines():
        if line.endswith(b" [vdso]"):
            start, end = (int(word, 16) for word in line.split()[0].split(b"-"))
            offset = peek(f"{thread}/mem", start, end - start).find(
                _SYSCALL_INSTRUCTION
            )
            if offset >= 0:
                return start + offset
    _registers_of(thread)  # this raises if the cause is that it has been killed
    raise kernel.os_error(errno.ENOEXEC)
