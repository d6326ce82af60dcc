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

from harness.process.launcher import confine, family, kernel, messages, series, spawning, wire
from harness.process.launcher.messages import (
    Ended,
    Failed,
    Message,
    Probe,
    Probed,
    Ran,
    Sandbox,
    Start,
    Unconfined,
)
from harness.process.launcher.series import Usage
from harness.process.launcher.spawning import Begin, Cell

_RSS_PER_MB = 1 << 20 if sys.platform == "darwin" else 1 << 10
_LARGEST_THREAD_STACK = 2 << 30

_NOTHING: Usage = 0, 0
End = tuple[int, float, float, float]
Request = tuple[Start | Probe, list[int]]


class Server:
    def __init__(self, socket: wire.Socket, judge: tuple[int, ...], forks: bool) -> None:
        self.socket, self.judge, self.forks = socket, judge, forks
        self.has_proc = kernel.has_proc()
        self.environment = dict(os.environb)
        self.stack_bytes = (0, 0)  # last asked for, and granted
        self.cores: list[int] = []  # of the thread that serves
        self.child, self.started = 0, 0.0
        self.latest = Cell()  # the pid of the program that was started last
        self.pending: Request | None = None
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        # Only the thread that serves takes it. Waking another for each program would cost a tenth of a tiny case.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        self.poller = select.poll()
        self.poller.register(socket, select.POLLIN)
        self.poller.register(self.wakeup, select.POLLIN)

    def serve(self) -> None:
        try:
            self.pending = self._next_request()
            while self.pending:
                request, self.pending = self.pending, None
                if isinstance(request[0], Start) and request[0].script:
                    __import__("harness.process.launcher.warm")  # a mutant's sandbox would not let it be read
                done = confine.held_lock()
                _thread.stack_size(self._thread_for(request[0])[1])
                _thread.start_new_thread(self._serve_from_thread, (request, done))
                done.acquire()
        except EOFError:
            pass
        finally:
            self._end_family()

    def _thread_for(self, message: Start | Probe) -> tuple[bytes, int]:
        """Its sandbox and its stack. A fork goes on in the stack of the thread that made it."""
        if isinstance(message, Start) and (self.forks or message.script):
            return message.sandbox, min(message.stack_bytes, _LARGEST_THREAD_STACK)
        return message.sandbox, confine.SMALL_STACK

    def _serve_from_thread(self, request: Request, done: _thread.LockType) -> None:
        """Leaves the first request that needs another thread in `pending`."""
        try:
            thread = self._thread_for(request[0])
            if refusal := self._enter(request[0].sandbox):
                for descriptor in request[1]:
                    os.close(descriptor)
                wire.send(self.socket, refusal.encode())
                self.pending = self._next_request()
                return
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            self.cores = []
            while self._thread_for(request[0]) == thread:
                wire.send(self.socket, self._answer(*request).encode())
                request = self._next_request()
            self.pending = request
        except (EOFError, ConnectionError):
            pass
        except Exception:
            sys.excepthook(*sys.exc_info())  # before the main thread is let go, and ends the process
        finally:
            done.release()

    def _enter(self, encoded: bytes) -> Unconfined | None:
        try:
            if encoded and isinstance(sandbox := messages.decode(encoded), Sandbox):
                confine.confine(sandbox, self.judge)
        except OSError as error:
            return Unconfined(reason=str(error.strerror))
        return None

    def _next_request(self) -> Request:
        while True:  # a Stop can cross with the program's own end
            payload, descriptors = wire.receive(self.socket)
            if isinstance(message := messages.decode(payload), Start | Probe):
                return message, descriptors

    def _answer(self, message: Start | Probe, streams: list[int]) -> Message:
        if isinstance(message, Probe):
            return Probed(working=confine.protections_at_work(message.forbidden_file))
        try:
            if message.stack_bytes != self.stack_bytes[0]:
                self.stack_bytes = message.stack_bytes, _set_soft_limit(resource.RLIMIT_STACK, message.stack_bytes)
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
        status, cpu_s, wall_s, memory_mb = _figures(status, usage, self._end_family(), self.started, ended)
        return Ended(status=status, cpu_s=cpu_s, wall_s=wall_s, memory_mb=memory_mb, stack_bytes=self.stack_bytes[1])

    def _prepare(self, start: Start, streams: list[int]) -> list[Begin]:
        """Each of its runs."""
        runs = [
            ((*start.argv, *arguments), tuple(streams[3 * place : 3 * place + 3]))
            for place, arguments in enumerate(start.series or [()])
        ]
        if start.script:
            from harness.process.launcher import warm

            return [warm.prepare(*run, start, self._variables(start), self.latest) for run in runs]
        return spawning.prepare(runs, self._variables(start), self.latest)

    def _variables(self, start: Start) -> dict[bytes, bytes]:
        return self.environment | {os.fsencode(name): os.fsencode(value) for name, value in start.env.items()}

    def _run_series(self, start: Start, streams: list[int]) -> Ran:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        try:
            exits, lasting_since = series.run(self._prepare(start, streams), self.latest, streams, start.patience_s)
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        self.child, self.started = self.latest[0], lasting_since or 0
        lasting = lasting_since is not None
        left_by_last = _NOTHING if lasting else self._end_family()
        ends = []
        for place, (status, usage, started, ended) in enumerate(exits, 1):
            ends.append(_figures(status, usage, left_by_last if place == len(exits) else _NOTHING, started, ended))
        return Ran(ends=ends, lasting=lasting, stack_bytes=self.stack_bytes[1])

    def _await_child(self) -> tuple[int, Usage]:
        while True:
            for descriptor, _ in self.poller.poll():
                if descriptor == self.wakeup:
                    os.read(self.wakeup, 4096)
                else:  # only a Stop comes while a program runs
                    wire.receive(self.socket)
                    family.kill(-self.child)
                    family.kill(self.child)
            pid, status, usage = os.wait4(self.child, os.WNOHANG)
            if pid:
                return status, (usage.ru_utime + usage.ru_stime, usage.ru_maxrss)

    def _end_family(self) -> Usage:
        group, self.child = self.child, 0
        if self.has_proc and not family.has_children():
            return _NOTHING
        if group:
            family.kill(-group)
        return family.end_children() if self.has_proc else _NOTHING


def _figures(status: int, own: Usage, of_those_left: Usage, started: float, ended: float) -> End:
    cpu_s, peak = own[0] + of_those_left[0], max(own[1], of_those_left[1])
    return os.waitstatus_to_exitcode(status), cpu_s, ended - started, peak / _RSS_PER_MB


def _within_hard_limit(kind: int, value: int) -> int:
    hard = resource.getrlimit(kind)[1]
    return value if hard == resource.RLIM_INFINITY else min(value, hard)


def _set_soft_limit(kind: int, value: int) -> int:
    """Returns the limit that is then in force."""
    granted = _within_hard_limit(kind, value)
    soft, hard = resource.getrlimit(kind)
    try:
        resource.setrlimit(kind, (granted, hard))
    except ValueError:  # macOS refuses some values below the hard limit
        return soft
    return granted


def _set_limit(kind: int, value: int) -> None:
    resource.setrlimit(kind, (_within_hard_limit(kind, value),) * 2)


def main(file_bytes: int, spare_tasks: int, forks: int, *judge: int) -> None:
    """Takes the largest file and the number of spare tasks (0 for no limit), whether it will be asked for forks,
    and then the judge's pids. Its socket is its standard input."""
    os.setsid()
    socket = wire.Socket(fileno=os.dup(0))
    os.dup2(1, 0)
    wire.make_room_for_descriptors()
    _set_limit(resource.RLIMIT_CORE, 0)
    if file_bytes:
        _set_limit(resource.RLIMIT_FSIZE, file_bytes)
    if spare_tasks and (load := family.read_proc("loadavg").split()):
        # This limit counts all of the user's tasks, so it is only a backstop between two samples.
        _set_limit(resource.RLIMIT_NPROC, int(load[3].split(b"/")[1]) + spare_tasks)
    family.adopt_orphans()
    Server(socket, judge, bool(forks)).serve()
    os._exit(0)
