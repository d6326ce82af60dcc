"""The launcher: a small process that starts one program at a time and outlives whatever that program starts.

It ends every descendant when the program exits, when asked to, and when its socket closes, however the judge died.

Landlock and seccomp bind a thread and its children. So one thread is confined for each sandbox, and then starts
program after program with `posix_spawn`, at less than half the cost of confining a fork for every case.
"""

import _signal as signal  # type: ignore[import-not-found]
import _thread
import os
import resource
import select
import sys
import time

from harness.process.launcher import confine, descendants, kernel, messages, spawning
from harness.process.launcher import messages as wire
from harness.process.launcher import spawning as series
from harness.process.launcher.messages import (
    Confined,
    Ended,
    Failed,
    Message,
    Ran,
    Sandbox,
    Start,
    Unconfined,
)
from harness.process.launcher.spawning import WAIT_WITHOUT_NOTICE, Begin, Cell, Usage

_RSS_PER_MB = 1 << 20 if sys.platform == "darwin" else 1 << 10
_SMALL_THREAD_STACK, _LARGEST_THREAD_STACK = 1 << 20, 2 << 30
_LARGEST_STACK_IN_GVISOR = 128 << 20
_NOTHING: Usage = 0, 0

End = tuple[int, float, float, float]
Request = tuple[Start, list[int]]


class LauncherServer:
    def __init__(self, socket: wire.Socket) -> None:
        self.socket = socket
        self.has_proc = kernel.has_proc()
        self.environment = dict(os.environb)
        self.stack_bytes = (0, 0)  # last asked for, and granted
        self.cores: list[int] = []  # of the thread that serves
        self.child, self.started = 0, 0.0
        self.latest = Cell()  # the pid of the program that was started last
        self.pending: Request | None = None
        self.is_supervised = False  # the thread that serves
        self.wakeup = _watch_for_children()
        self.poller = select.poll()
        self.poller.register(socket, select.POLLIN)
        self.poller.register(self.wakeup, select.POLLIN)

    def serve(self) -> None:
        try:
            self.pending = self._next_request()
            while self.pending:
                request, self.pending = self.pending, None
                self._prepare_thread(request[0])
                done = confine.held_lock()
                _thread.start_new_thread(self._serve_from_thread, (request, done))
                done.acquire()
        except EOFError:
            pass
        finally:
            self._end_family()

    def _prepare_thread(self, start: Start) -> None:
        if not start.script:
            _thread.stack_size(_SMALL_THREAD_STACK)
            return
        from harness.process.launcher import warm_python

        warm_python.load(start)  # the sandbox may not let all of it be read
        # A fork goes on in the stack of the thread that made it.
        _thread.stack_size(min(start.stack_bytes, _LARGEST_THREAD_STACK))

    def _serve_from_thread(self, request: Request, done: _thread.LockType) -> None:
        """Leaves the first request that needs another thread in `pending`."""
        try:
            refusal = self._enter(request[0].sandbox)
            if refusal:
                for descriptor in request[1]:
                    os.close(descriptor)
                wire.send(self.socket, refusal.encode())
                self.pending = self._next_request()
                return
            self.cores = []
            while self.pending is None:
                wire.send(self.socket, self._answer(*request).encode())
                request = self._next_request()
                if request[0].new_thread:
                    self.pending = request
        except (EOFError, ConnectionError):
            pass
        except Exception:
            sys.excepthook(
                *sys.exc_info()
            )  # before the main thread is let go, and ends the process
        finally:
            done.release()

    def _enter(self, encoded: bytes) -> Unconfined | None:
        self.is_supervised = False
        if not encoded:
            return None
        sandbox = messages.decode(encoded)
        assert isinstance(sandbox, Sandbox)
        try:
            listener = confine.confine(sandbox)
        except OSError as error:
            return Unconfined(reason=str(error.strerror))
        if listener is not None:
            self.is_supervised = True
            wire.send(
                self.socket,
                Confined(thread=_thread.get_native_id()).encode(),
                (listener,),
            )
            os.close(listener)
        return None

    def _next_request(self) -> Request:
        while True:  # a Stop can cross with the program's own end
            payload, descriptors = wire.receive(self.socket)
            message = messages.decode(payload)
            if isinstance(message, Start):
                return message, descriptors

    def _answer(self, message: Start, streams: list[int]) -> Message:
        try:
            if message.stack_bytes != self.stack_bytes[0]:
                self.stack_bytes = (
                    message.stack_bytes,
                    _set_stack_limit(message.stack_bytes),
                )
            os.chdir(message.cwd)
            if message.cores != self.cores:
                os.sched_setaffinity(0, message.cores)
                self.cores = message.cores
            if message.series:
                ran = self._run_series(message, streams)
            else:
                (begin,) = self._prepare(message, streams)
                self.started = time.monotonic()
                spawning.require_success(begin())
                self.child = self.latest[0]
        except OSError as error:
            return Failed(errno=error.errno or 0)
        finally:
            for descriptor in streams:
                os.close(descriptor)
        if message.series:
            if not ran.lasting:
                return ran
            wire.send(self.socket, ran.encode())
        status, usage = self._await_child()
        ended = time.monotonic()
        status, cpu_s, wall_s, memory_mb = _figures(
            status, usage, self._end_family(), self.started, ended
        )
        return Ended(
            status=status,
            cpu_s=cpu_s,
            wall_s=wall_s,
            memory_mb=memory_mb,
            stack_bytes=self.stack_bytes[1],
        )

    def _prepare(self, start: Start, streams: list[int]) -> list[Begin]:
        """Each of its runs."""
        runs = [
            ((*start.argv, *arguments), tuple(streams[3 * place : 3 * place + 3]))
            for place, arguments in enumerate(start.series or [()])
        ]
        own_group = not self.is_supervised
        if start.script:
            from harness.process.launcher import warm_python

            return [
                warm_python.prepare(
                    *run, start, self._variables(start), self.latest, own_group
                )
                for run in runs
            ]
        return spawning.prepare(runs, self._variables(start), self.latest, own_group)

    def _variables(self, start: Start) -> dict[bytes, bytes]:
        return self.environment | {
            os.fsencode(name): os.fsencode(value) for name, value in start.env.items()
        }

    def _run_series(self, start: Start, streams: list[int]) -> Ran:
        exits, lasting_since = series.run(
            self._prepare(start, streams), self.latest, streams, start
        )
        self.child, self.started = self.latest[0], lasting_since or 0
        lasting = lasting_since is not None
        left_by_last = _NOTHING if lasting else self._end_family()
        ends = []
        for place, (status, usage, started, ended) in enumerate(exits, 1):
            ends.append(
                _figures(
                    status,
                    usage,
                    left_by_last if place == len(exits) else _NOTHING,
                    started,
                    ended,
                )
            )
        return Ran(ends=ends, lasting=lasting, stack_bytes=self.stack_bytes[1])

    def _await_child(self) -> tuple[int, Usage]:
        while True:
            for descriptor, _ in self.poller.poll():
                if descriptor == self.wakeup:
                    os.read(self.wakeup, 4096)
                else:  # only a Stop comes while a program runs
                    wire.receive(self.socket)
                    descendants.kill(-self.child)
                    descendants.kill(self.child)
            pid, status, usage = os.wait4(self.child, WAIT_WITHOUT_NOTICE)
            if pid:
                return status, (usage.ru_utime + usage.ru_stime, usage.ru_maxrss)

    def _end_family(self) -> Usage:
        group, self.child = self.child, 0
        if self.has_proc and not descendants.has_children():
            return _NOTHING
        if group:
            descendants.kill(-group)
        return descendants.end_children() if self.has_proc else _NOTHING


def _watch_for_children() -> int:
    """A descriptor that becomes readable when a child has ended. On Linux, SIGCHLD is blocked from now on."""
    if sys.platform == "linux":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        return kernel.signal_descriptor(signal.SIGCHLD)
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    return wakeup


def _figures(
    status: int, own: Usage, of_those_left: Usage, started: float, ended: float
) -> End:
    cpu_s, peak = own[0] + of_those_left[0], max(own[1], of_those_left[1])
    return os.waitstatus_to_exitcode(status), cpu_s, ended - started, peak / _RSS_PER_MB


def _within_hard_limit(kind: int, value: int) -> int:
    hard = resource.getrlimit(kind)[1]
    return value if hard == resource.RLIM_INFINITY else min(value, hard)


def _set_stack_limit(wanted: int) -> int:
    """Returns the size that a program's stack can then reach."""
    granted = _within_hard_limit(resource.RLIMIT_STACK, wanted)
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    try:
        resource.setrlimit(resource.RLIMIT_STACK, (granted, hard))
    except ValueError:  # macOS refuses some values below the hard limit
        return soft
    return min(granted, _LARGEST_STACK_IN_GVISOR) if kernel.is_gvisor() else granted


def _set_limit(kind: int, value: int) -> None:
    resource.setrlimit(kind, (_within_hard_limit(kind, value),) * 2)


def main(
    in_namespaces: int, file_bytes: int, spare_tasks: int, open_files: int
) -> None:
    """Its socket is its standard input. The last three are limits for its programs; `open_files` may be 0."""
    if in_namespaces:
        from harness.process.launcher import namespaces

        namespaces.become_first_process()
    os.setsid()
    socket = wire.Socket(fileno=os.dup(0))
    os.dup2(1, 0)
    wire.make_room_for_descriptors()
    _set_limit(resource.RLIMIT_CORE, 0)
    _set_limit(resource.RLIMIT_FSIZE, file_bytes)
    if open_files:
        _set_limit(resource.RLIMIT_NOFILE, open_files)
    load = descendants.read_proc("loadavg").split()
    if load:
        # This limit counts all of the user's tasks, so it is only a backstop between two samples.
        _set_limit(resource.RLIMIT_NPROC, int(load[3].split(b"/")[1]) + spare_tasks)
    descendants.adopt_orphans()
    LauncherServer(socket).serve()
    os._exit(0)
