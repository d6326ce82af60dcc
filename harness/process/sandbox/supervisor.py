"""Answers the system calls that the filter of one sandbox hands over to the worker."""

import errno
import os
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from time import thread_time

from harness.process.launcher import descendants
from harness.process.launcher.kernel import os_error
from harness.process.sandbox import processes
from harness.process.sandbox.file_calls import (
    GO_AHEAD,
    OLDER_CALLS,
    Answer,
    FileCall,
    WouldBlock,
)
from harness.process.sandbox.file_view import FileView, LookupKey
from harness.process.sandbox.kill_switches import KillSwitches
from harness.process.sandbox.listener import (
    Notification,
    as_int,
    has_notification,
    prefer_same_core,
)
from harness.process.sandbox.processes import Caller
from harness.process.sandbox.resource_limits import CountedUsage, RunLimiter
from harness.process.sandbox.scratch import Scratch
from harness.process.sandbox.system_calls import SYSTEM_CALLS, Rule
from harness.records import NamedTuple

_CALL_NAMES = {call.number: name for name, call in SYSTEM_CALLS.items()}
_FILE_CALLS = {
    name for name in SYSTEM_CALLS if name in OLDER_CALLS or hasattr(FileCall, name)
}
_FORK_CALLS = ("clone", "fork", "vfork")
_EXIT_GROUP = SYSTEM_CALLS["exit_group"].number
_CLONE_THREAD = 0x10000
_SIGACTION_START = struct.Struct("QQ")  # the handler and the flags
_SA_RESTART = 0x10000000
_MAX_CACHED_LOOKUPS = 10_000


class _LookupArguments(NamedTuple):
    """The positions of the arguments on which the answer to a call depends."""

    path: int
    flags: int | None


# Every run loads the same libraries with these calls, so their answers are cached.
_LOOKUP_CALLS = {
    SYSTEM_CALLS["openat"].number: _LookupArguments(path=1, flags=2),
    SYSTEM_CALLS["newfstatat"].number: _LookupArguments(path=1, flags=3),
    SYSTEM_CALLS["access"].number: _LookupArguments(path=0, flags=1),
    SYSTEM_CALLS["readlink"].number: _LookupArguments(path=0, flags=2),
    SYSTEM_CALLS["readlinkat"].number: _LookupArguments(path=1, flags=3),
    SYSTEM_CALLS["execve"].number: _LookupArguments(path=0, flags=None),
}


class Supervisor:
    """Supervises one sandbox, for any number of runs."""

    def __init__(
        self, launcher: int, view: FileView, scratch: Scratch, counts_resources: bool
    ) -> None:
        self._launcher = launcher
        self._view = view
        self._scratch = scratch
        self._counts_resources = counts_resources
        self.listener: int | None = None
        # Set for a memory limit that is too low for the kernel's figure to decide.
        self.measures_every_exit = False
        self.busy_s = 0.0  # the CPU time that deciding has taken
        self._launcher_thread = 0
        self._kill_switches = KillSwitches()
        # The errno of each call that always gets the same answer, or 0 to go ahead.
        self._cached_errors: dict[LookupKey, int] = dict.fromkeys(
            view.common.allowed_lookups, 0
        )
        self._finished_runs: list[CountedUsage] = []

        # Of the current run:
        self._limiter: RunLimiter | None = None
        self._postponed: list[Notification] = []
        # It has only ever had one thread, so nothing can change a call's arguments.
        self._is_alone = False

    def listen(self, listener: int, launcher_thread: int) -> None:
        """Takes over the listener of the sandbox that the launcher has made."""
        self.listener = listener
        self._launcher_thread = launcher_thread
        prefer_same_core(listener)
        self._kill_switches.arm(self._launcher)  # programs start in its group

    def close(self) -> None:
        """Ends the supervision. Any call that is handed over from now on fails."""
        self._finish_run()
        self._kill_switches.disarm_all()
        if self.listener is not None:
            os.close(self.listener)
            self.listener = None

    def take_usage(self, still_running: bool = False) -> list[CountedUsage]:
        """Returns the usage of each run that has ended since the last call."""
        if not still_running:
            self._finish_run()
        finished = self._finished_runs
        self._finished_runs = []
        return finished

    def has_waiting_call(self) -> bool:
        """Whether a call awaits its answer. Its caller is asleep, but is not idle."""
        return self.listener is not None and has_notification(self.listener)

    def answer_next(self) -> None:
        """Answers one call, which must be waiting."""
        assert self.listener is not None
        try:
            call = Notification(self.listener)
            if call.thread == self._launcher_thread:
                self._answer_launcher(call)
            elif self._is_alone and call.number in _LOOKUP_CALLS:
                self._answer_lookup(call)
            elif call.number == _EXIT_GROUP and self._is_plain_run():
                call.go_ahead()
            else:
                self._answer(call)
        except (FileNotFoundError, InterruptedError):
            return  # the caller has been killed or interrupted meanwhile

    def answer_until_readable(self, descriptor: int) -> None:
        """Answers calls until a descriptor is readable, with no other work between.

        It is quicker than an event loop, for as long as no limit has to be sampled.
        """
        assert self.listener is not None
        poller = select.poll()
        poller.register(self.listener, select.POLLIN)
        poller.register(descriptor, select.POLLIN)
        only_a_call = [(self.listener, select.POLLIN)]
        interrupted = [(self.listener, select.POLLERR)]
        while True:
            events = poller.poll()
            if events == only_a_call:
                self.answer_next()
            elif events != interrupted:
                return

    def retry_postponed(self) -> None:
        """Tries again the calls that would have blocked."""
        postponed = self._postponed
        self._postponed = []
        for call in postponed:
            with suppress(FileNotFoundError):
                self._answer(call)

    def _is_plain_run(self) -> bool:
        """Whether the kernel's figures say all that there is to say of this run."""
        if self.measures_every_exit:
            return False
        return self._limiter is None or not self._limiter.counts_memory

    def _answer_launcher(self, call: Notification) -> None:
        if _CALL_NAMES[call.number] in _FORK_CALLS:
            self._begin_run()
        call.go_ahead()

    def _answer_lookup(self, call: Notification) -> None:
        path_index, flags_index = _LOOKUP_CALLS[call.number]
        try:
            path = call.read_path(call.arguments[path_index])
        except OSError:
            self._answer(call)
            return
        flags = 0 if flags_index is None else call.arguments[flags_index]
        key = (call.number, path, flags)
        cached_error = self._cached_errors.get(key)
        if cached_error is None:
            self._answer(call, cache_key=key)
        elif cached_error:
            call.fail(cached_error)
        else:
            call.go_ahead()

    def _answer(self, call: Notification, cache_key: LookupKey | None = None) -> None:
        started = thread_time()
        try:
            answer = self._decide(call, cache_key)
        except WouldBlock:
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

    def _decide(self, call: Notification, cache_key: LookupKey | None) -> Answer:
        """Returns the answer, or raises OSError to make the call fail."""
        name = _CALL_NAMES[call.number]
        if name in _FILE_CALLS:
            return self._decide_file_call(call, name, cache_key)
        return self._decide_process_call(call, name)

    def _begin_run(self) -> None:
        self._finish_run()
        self._is_alone = True
        if self._counts_resources:
            self._limiter = RunLimiter(self._launcher, self._scratch)

    def _finish_run(self) -> None:
        self._postponed.clear()
        if self._limiter:
            self._finished_runs.append(self._limiter.finish())
            self._limiter = None

    def _kill_if_over_limit(self) -> None:
        if self._limiter and self._limiter.exceeded_limit:
            for pid in descendants.children(self._launcher):
                descendants.kill(pid)
            raise os_error(errno.EAGAIN)

    # Calls that name a file

    def _decide_file_call(
        self, call: Notification, name: str, cache_key: LookupKey | None
    ) -> Answer:
        arguments = call.arguments
        if name in OLDER_CALLS:
            name, convert_arguments = OLDER_CALLS[name]
            arguments = convert_arguments(*arguments)
        file_call = FileCall(
            call,
            caller=Caller(call.thread, self._launcher),
            view=self._view,
            disk=self._limiter.disk if self._limiter else None,
            is_alone=self._is_alone,
        )
        method: Callable[..., Answer] = getattr(file_call, name)
        try:
            answer = method(*arguments)
        except FileNotFoundError:
            if file_call.is_cacheable:
                self._cache(cache_key, errno.ENOENT)
            raise
        if answer is GO_AHEAD and file_call.is_cacheable:
            self._cache(cache_key, 0)
            if cache_key and file_call.is_common:
                self._view.common.allow(cache_key)
        self._kill_if_over_limit()
        return answer

    def _cache(self, key: LookupKey | None, error: int) -> None:
        if key and len(self._cached_errors) < _MAX_CACHED_LOOKUPS:
            self._cached_errors[key] = error

    # Calls that concern processes. They can go ahead safely once they are checked,
    # since their arguments are in registers, which no other thread can change.

    def _decide_process_call(self, call: Notification, name: str) -> Answer:
        if name in ("exit_group", "wait4", "waitid", "mmap"):
            self._count_memory(call, name)
        elif name in ("splice", "tee", "vmsplice"):
            pass  # only the relay must know of these, since /proc does not count them
        elif name in _FORK_CALLS:
            self._before_fork(call, name)
        elif name == "rt_sigaction":
            _make_calls_restart(call)
        elif name == "setsid":
            self._kill_switches.arm(processes.process_of(call.thread))
        elif name == "setpgid":
            self._before_setpgid(call)
        elif name == "kill" and as_int(call.arguments[0]) <= 0:
            return self._signal_group(call)
        else:
            target = as_int(call.arguments[0])
            self._require_own_process(call.thread, target)
            if self._limiter and SYSTEM_CALLS[name].rule is Rule.SIGNAL:
                self._limiter.before_wait_or_signal(target)
        return GO_AHEAD

    def _count_memory(self, call: Notification, name: str) -> None:
        if self._limiter is None:
            return
        if name == "exit_group":
            self._limiter.before_exit(call.thread)
        elif name == "mmap":
            _address, size, _protection, flags, descriptor, _offset = call.arguments
            self._limiter.before_shared_mapping(call.thread, size, flags, descriptor)
        else:
            self._limiter.before_wait_or_signal(call.thread)

    def _before_fork(self, call: Notification, name: str) -> None:
        self._is_alone = False
        if self._limiter:
            makes_thread = name == "clone" and bool(call.arguments[0] & _CLONE_THREAD)
            self._limiter.before_clone(call.thread, makes_thread)
            self._kill_if_over_limit()

    def _before_setpgid(self, call: Notification) -> None:
        pid = as_int(call.arguments[0])
        group = as_int(call.arguments[1])
        if pid:
            self._require_own_process(call.thread, pid)
        else:
            pid = processes.process_of(call.thread)
        if group in (0, pid):
            self._kill_switches.arm(pid)
        elif not self._members_of(group):
            raise os_error(errno.EPERM)

    def _signal_group(self, call: Notification) -> Answer:
        group = -as_int(call.arguments[0])  # 0 stands for the caller's own
        signal_number = as_int(call.arguments[1])
        members = self._members_of(group or _group_of(call.thread))
        if not members:
            raise os_error(errno.ESRCH)
        if self._limiter:
            self._limiter.before_signal_to_group()
        if group not in (0, self._launcher):
            return GO_AHEAD
        for pid in members:  # one by one, since the launcher may be in the group too
            descendants.kill(pid, signal_number)
        return 0

    def _require_own_process(self, thread: int, pid: int) -> None:
        """Makes any process that is not the program's seem not to exist."""
        if not Caller(thread, self._launcher).is_related_to(pid):
            raise os_error(errno.ESRCH)

    def _members_of(self, group: int) -> list[int]:
        return [
            pid
            for pid, process in processes.descendants(self._launcher)
            if process.group == group
        ]


def _group_of(thread: int) -> int:
    process = processes.read_stat(thread)
    return process.group if process else 0


def _make_calls_restart(call: Notification) -> None:
    """Adds SA_RESTART to the action that a program is setting for SIGCHLD.

    A signal can interrupt a call that waits for the worker, although `fork` and `stat`
    never fail like that elsewhere. A shell would fail whenever a child ended at the
    wrong moment.
    """
    address = call.arguments[1]
    size = _SIGACTION_START.size
    handler, flags = _SIGACTION_START.unpack(
        call.read(address, size).ljust(size, b"\0")
    )
    with suppress(OSError):  # it lies in read-only memory
        call.write(address, _SIGACTION_START.pack(handler, flags | _SA_RESTART))
