"""Answers the system calls that the filter of one launcher hands to its worker."""

import errno
import os
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from time import thread_time

from harness.process.launcher import descendants
from harness.process.sandbox import processes
from harness.process.sandbox.file_calls import (
    GO_AHEAD,
    OLDER_CALLS,
    Answer,
    FileCall,
    NotYet,
)
from harness.process.sandbox.file_view import FileView
from harness.process.sandbox.processes import Caller, KillSwitches
from harness.process.sandbox.resource_limits import CountedUsage, RunLimiter
from harness.process.sandbox.scratch import Scratch
from harness.process.sandbox.seccomp import (
    CLONE_THREAD,
    Notification,
    as_int,
    prefer_same_core,
    refusal,
)
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule

_NAMES = {call.number: name for name, call in SYSTEM_CALLS.items()}
_FILE_CALLS = {
    name for name in SYSTEM_CALLS if name in OLDER_CALLS or hasattr(FileCall, name)
}
_FORKS = ("clone", "fork", "vfork")
_CLONE_VFORK = 0x4000
_EXECVE = SYSTEM_CALLS["execve"].number
_SIGACTION = struct.Struct(
    "QQ"
)  # how the kernel's struct sigaction starts: the handler and the flags
_SA_RESTART = 0x10000000
_MOST_REMEMBERED = 10_000
# The calls with which every program starts. Of each, the places of its path and of the argument that qualifies it.
_LOOKUPS = {
    SYSTEM_CALLS[name].number: places
    for name, places in {
        "openat": (1, 2),
        "newfstatat": (1, 3),
        "access": (0, 1),
        "execve": (0, None),
    }.items()
}

_Lookup = tuple[int, bytes, int]  # a call's number, its path and its qualifier


class Supervisor:
    """It serves one sandbox, for any number of runs."""

    def __init__(
        self, launcher: int, view: FileView, scratch: Scratch, counts_resources: bool
    ) -> None:
        self._launcher, self._view, self._scratch = launcher, view, scratch
        self._counts_resources = counts_resources
        self.measures_every_exit = False  # for a memory limit that is too low for the kernel's figure to decide
        self.busy_s = 0.0  # the CPU time that answering has taken
        self.listener: int | None = None
        self._launchers_thread = 0
        self._kill_switches = KillSwitches()
        self._postponed: list[Notification] = []
        self._errors_of_lookups: dict[
            _Lookup | None, int
        ] = {}  # 0 for one that may go ahead
        self._is_alone = False  # the program has only ever had one thread, so nothing can change a call's arguments
        # Up to its exec, a spawned child runs the launcher's code, in memory that only root may read.
        self._is_spawning = False
        self._run: RunLimiter | None = None
        self._finished: list[CountedUsage] = []

    def listen(self, listener: int, launchers_thread: int) -> None:
        self.listener, self._launchers_thread = listener, launchers_thread
        prefer_same_core(listener)
        self._kill_switches.arm(self._launcher)  # programs start in its group

    def close(self) -> None:
        """Any call that is handed over from now on fails."""
        self._finish_run()
        self._kill_switches.disarm_all()
        if self.listener is not None:
            os.close(self.listener)
            self.listener = None

    def take_usage(self, still_running: bool = False) -> list[CountedUsage]:
        """Of each run that has ended since the last call."""
        if not still_running:
            self._finish_run()
        finished, self._finished = self._finished, []
        return finished

    def has_waiting_call(self) -> bool:
        """Its caller is asleep, and yet not idle."""
        if self.listener is None:
            return False
        poller = select.poll()
        poller.register(self.listener, select.POLLIN)
        return any(events & select.POLLIN for _, events in poller.poll(0))

    def answer_next(self) -> None:
        assert self.listener is not None
        try:
            call = Notification(self.listener)
            if self._is_spawning and call.thread != self._launchers_thread:
                call.go_ahead()
                self._is_spawning = call.number != _EXECVE
                return
            # Every run loads the same libraries, and most of its calls are for those. So they are decided once.
            lookup = (
                _lookup_of(call) if self._is_alone and call.number in _LOOKUPS else None
            )
            known_error = self._errors_of_lookups.get(lookup)
            if known_error == 0:
                call.go_ahead()
            elif known_error:
                call.fail(known_error)
            else:
                self._answer(call, lookup)
        except (
            FileNotFoundError,
            InterruptedError,
        ):  # the caller has been killed or interrupted meanwhile
            return

    def retry_postponed(self) -> None:
        postponed, self._postponed = self._postponed, []
        for call in postponed:
            with suppress(FileNotFoundError):
                self._answer(call)

    def _answer(self, call: Notification, lookup: _Lookup | None = None) -> None:
        started = thread_time()
        try:
            answer = self._decide(call, lookup)
        except NotYet:
            self._postponed.append(call)
        except OSError as error:
            call.fail(error.errno or errno.EINVAL)
        except (OverflowError, struct.error):  # an argument is out of all range
            call.fail(errno.EINVAL)
        else:
            if answer is GO_AHEAD:
                call.go_ahead()
            else:
                call.succeed(answer)
        self.busy_s += thread_time() - started

    def _decide(self, call: Notification, lookup: _Lookup | None) -> Answer:
        """Raises OSError to make the call fail."""
        name = _NAMES[call.number]
        if call.thread == self._launchers_thread:
            if name in _FORKS:
                self._begin_run()
                self._is_spawning = name == "vfork" or (
                    name == "clone" and bool(call.arguments[0] & _CLONE_VFORK)
                )
            return GO_AHEAD
        if name in _FILE_CALLS:
            return self._decide_on_file(call, name, lookup)
        return self._decide_on_process(call, name)

    def _begin_run(self) -> None:
        self._finish_run()
        self._is_alone = True
        if self._counts_resources:
            self._run = RunLimiter(self._launcher, self._scratch)

    def _finish_run(self) -> None:
        self._postponed.clear()
        if self._run:
            self._finished.append(self._run.finish())
            self._run = None

    def _enforce_limits(self) -> None:
        if self._run and self._run.passed_limit:
            for pid in descendants.children(self._launcher):
                descendants.kill(pid)
            raise refusal(errno.EAGAIN)

    # Files

    def _decide_on_file(
        self, call: Notification, name: str, lookup: _Lookup | None
    ) -> Answer:
        arguments = call.arguments
        if name in OLDER_CALLS:
            name, converted = OLDER_CALLS[name]
            arguments = converted(*arguments)
        disk = self._run.disk if self._run else None
        file_call = FileCall(
            call, Caller(call.thread, self._launcher), self._view, disk, self._is_alone
        )
        method: Callable[..., Answer] = getattr(file_call, name)
        try:
            answer = method(*arguments)
        except FileNotFoundError:
            self._remember(lookup, file_call, errno.ENOENT)
            raise
        if answer is GO_AHEAD:
            self._remember(lookup, file_call, 0)
        self._enforce_limits()
        return answer

    def _remember(
        self, lookup: _Lookup | None, file_call: FileCall, error: int
    ) -> None:
        if (
            lookup
            and file_call.is_repeatable
            and len(self._errors_of_lookups) < _MOST_REMEMBERED
        ):
            self._errors_of_lookups[lookup] = error

    # Processes. These calls may go ahead safely, since no other thread can change a register.

    def _decide_on_process(self, call: Notification, name: str) -> Answer:
        run, thread, arguments = self._run, call.thread, call.arguments
        if name == "exit_group" and run:
            run.before_exit(thread, self.measures_every_exit)
        elif name in _FORKS:
            self._is_alone = False
            if run:
                run.before_clone(
                    thread,
                    makes_thread=name == "clone" and bool(arguments[0] & CLONE_THREAD),
                )
                self._enforce_limits()
        elif name in ("wait4", "waitid") and run:
            run.before_wait_or_signal(thread)
        elif name == "mmap" and run:
            run.before_shared_mapping(
                thread, size=arguments[1], flags=arguments[3], descriptor=arguments[4]
            )
        elif name == "rt_sigaction":
            _make_calls_restart(call)
        elif name == "setsid":
            self._kill_switches.arm(processes.process_of(thread))
        elif name == "setpgid":
            self._before_setpgid(thread, as_int(arguments[0]), as_int(arguments[1]))
        elif name == "kill" and as_int(arguments[0]) <= 0:
            return self._signal_group(
                thread, -as_int(arguments[0]), as_int(arguments[1])
            )
        else:
            target = as_int(arguments[0])
            self._require_own(thread, target)
            if run and SYSTEM_CALLS[name].rule is Rule.SIGNAL:
                run.before_wait_or_signal(target)
        return GO_AHEAD

    def _require_own(self, thread: int, pid: int) -> None:
        """Any other process seems not to exist."""
        if not Caller(thread, self._launcher).is_related_to(pid):
            raise refusal(errno.ESRCH)

    def _members_of(self, group: int) -> list[int]:
        return [
            pid
            for pid, stat in processes.descendants(self._launcher)
            if stat.group == group
        ]

    def _before_setpgid(self, thread: int, pid: int, group: int) -> None:
        if pid:
            self._require_own(thread, pid)
        pid = pid or processes.process_of(thread)
        if group in (0, pid):
            self._kill_switches.arm(pid)
        elif not self._members_of(group):
            raise refusal(errno.EPERM)

    def _signal_group(self, thread: int, group: int, number: int) -> Answer:
        stat = processes.read_stat(thread)
        members = self._members_of(group or (stat.group if stat else 0))
        if not members:
            raise refusal(errno.ESRCH)
        if self._run:
            self._run.before_signal_to_group()
        if group not in (0, self._launcher):
            return GO_AHEAD
        for pid in members:  # one by one, since the launcher may be in the group too
            descendants.kill(pid, number)
        return 0


def _lookup_of(call: Notification) -> _Lookup | None:
    """None if its path cannot be read."""
    path_at, qualifier_at = _LOOKUPS[call.number]
    try:
        path = call.read_path(call.arguments[path_at])
    except OSError:
        return None
    return call.number, path, call.arguments[qualifier_at] if qualifier_at else 0


def _make_calls_restart(call: Notification) -> None:
    """A signal can interrupt a call that waits for the worker, although `fork` and `stat` never fail so elsewhere.

    A shell would then fail whenever a child ended at the wrong moment. So its handler of SIGCHLD gets SA_RESTART.
    """
    address = call.arguments[1]
    handler, flags = _SIGACTION.unpack(
        call.read(address, _SIGACTION.size).ljust(_SIGACTION.size, b"\0")
    )
    with suppress(OSError):  # it lies in read-only memory
        call.write(address, _SIGACTION.pack(handler, flags | _SA_RESTART))
