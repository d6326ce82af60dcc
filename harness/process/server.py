"""The launcher: a small process that starts one program at a time and outlives whatever that program starts.

A child's peak memory starts at its parent's, so this process imports as little as it can. It ends every
descendant when the program exits, when asked to, and when its socket closes, however the judge died.

Landlock and seccomp bind a thread and its children. So one thread is confined once per solution and then
starts it with `posix_spawn`, at less than half the cost of confining a fork for every case.
"""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]
import _thread
import marshal
import os
import resource
import select
import struct
import sys
import time

from harness.process import family, kernel, landlock, seccomp, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Request = tuple[dict[str, Any], list[int]]

_KEEP_FILE_ACCESS = 1 << 1 | 1 << 2  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, which Landlock overrules
_RSS_PER_MB = 1 << 20 if sys.platform == "darwin" else 1 << 10
_SIGNALS = tuple(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})


class Server:
    def __init__(self, socket: wire.Socket, judge: tuple[int, ...]) -> None:
        self.socket = socket
        self.judge = judge
        self.has_proc = kernel.has_proc()
        self.environment = dict(os.environ)
        self.child = 0
        self.pending: Request | None = None
        self.wakeup, alarm = os.pipe()
        os.set_blocking(alarm, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        self.poller = select.poll()
        self.poller.register(socket, select.POLLIN)
        self.poller.register(self.wakeup, select.POLLIN)

    def serve(self) -> None:
        try:
            self.pending = self._next_request()
            while self.pending:
                if self.pending[0]["sandbox"] is None:
                    self._serve_while_unchanged()
                    continue
                done = _thread.allocate_lock()
                done.acquire()
                _thread.start_new_thread(self._serve_confined, (done,))
                done.acquire()
        except (EOFError, ConnectionError):
            pass
        finally:
            self._end_family()

    def _serve_confined(self, done: _thread.LockType) -> None:
        assert self.pending
        try:
            try:
                self._confine(self.pending[0]["sandbox"])
            except OSError as error:
                self._reply(("unconfined", error.strerror))
                self.pending = None
                return
            self._serve_while_unchanged()
        except (EOFError, ConnectionError):
            pass
        finally:
            done.release()

    def _confine(self, sandbox: tuple[landlock.Paths, ...]) -> None:
        # Programs share this thread's Landlock domain, so they are kept from tracing it by other means.
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        if version := kernel.landlock_version():
            landlock.restrict(version, *sandbox)
        if os.geteuid() == 0:
            permitted = family.read_proc("thread-self/status").partition(b"CapPrm:")[2].split()
            keep = _KEEP_FILE_ACCESS & int(permitted[0], 16) if permitted else 0
            kernel.call("capset", struct.pack("Ii", 0x20080522, 0), struct.pack("6I", keep, keep, 0, 0, 0, 0))
        if kernel.has_seccomp():
            seccomp.install((*self.judge, os.getpid(), _thread.get_native_id()))

    def _serve_while_unchanged(self) -> None:
        assert self.pending
        request, self.pending = self.pending, None
        sandbox = request[0]["sandbox"]
        while request[0]["sandbox"] == sandbox:
            self._reply(self._run(*request))
            request = self._next_request()
        self.pending = request

    def _next_request(self) -> Request:
        while True:
            payload, descriptors = wire.receive(self.socket)
            if payload != wire.STOP:  # one can cross with the program's own end
                return marshal.loads(payload), descriptors

    def _reply(self, message: tuple[str | float | None, ...]) -> None:
        wire.send(self.socket, marshal.dumps(message))

    def _run(self, order: dict[str, Any], streams: list[int]) -> tuple[str | float | None, ...]:
        started = time.monotonic()
        try:
            self.child = self._start(order, streams)
        except OSError as error:
            return "failed", error.errno
        finally:
            for descriptor in streams:
                os.close(descriptor)
        while True:
            for descriptor, _ in self.poller.poll():
                if descriptor == self.wakeup:
                    os.read(self.wakeup, 4096)
                else:
                    wire.receive(self.socket)
                    family.kill(-self.child)
            pid, status, usage = os.wait4(self.child, os.WNOHANG)
            if pid:
                break
        wall_s = time.monotonic() - started
        cpu_s, peak = self._end_family()
        cpu_s += usage.ru_utime + usage.ru_stime
        return ("ended", os.waitstatus_to_exitcode(status), cpu_s, wall_s, max(peak, usage.ru_maxrss) / _RSS_PER_MB)

    def _start(self, order: dict[str, Any], streams: list[int]) -> int:
        os.chdir(order["cwd"])
        _set_soft_limit(resource.RLIMIT_STACK, order["stack"])
        if order["cores"]:
            os.sched_setaffinity(0, order["cores"])
        if order["script"]:
            from harness.process import warm

            return warm.start(order["script"], order["key"], order["argv"], order["env"], streams)
        return os.posix_spawn(
            order["argv"][0],
            order["argv"],
            self.environment | order["env"],
            file_actions=[(os.POSIX_SPAWN_DUP2, descriptor, index) for index, descriptor in enumerate(streams)],
            setsid=True,
            setsigmask=(),
            setsigdef=_SIGNALS,
        )

    def _end_family(self) -> tuple[float, int]:
        if self.child:
            family.kill(-self.child)
            self.child = 0
        if not self.has_proc:
            return 0, 0
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return 0, 0
        return family.end_children()


def _within_hard_limit(kind: int, value: int) -> int:
    hard = resource.getrlimit(kind)[1]
    return value if hard == resource.RLIM_INFINITY else min(value, hard)


def _set_soft_limit(kind: int, value: int) -> None:
    try:
        resource.setrlimit(kind, (_within_hard_limit(kind, value), resource.getrlimit(kind)[1]))
    except ValueError:  # macOS refuses some values below the hard limit
        return


def _set_limit(kind: int, value: int) -> None:
    resource.setrlimit(kind, (_within_hard_limit(kind, value),) * 2)


def main() -> None:
    """Arguments: the largest file and the number of spare tasks (0 for no limit), then the judge's pids."""
    file_bytes, spare_tasks, *judge = map(int, sys.argv[1:])
    socket = wire.Socket(fileno=os.dup(0))
    os.dup2(1, 0)
    _set_limit(resource.RLIMIT_CORE, 0)
    if file_bytes:
        _set_limit(resource.RLIMIT_FSIZE, file_bytes)
    if spare_tasks and (load := family.read_proc("loadavg").split()):
        # This limit counts all of the user's tasks, so it is only a backstop between two samples.
        _set_limit(resource.RLIMIT_NPROC, int(load[3].split(b"/")[1]) + spare_tasks)
    family.adopt_orphans()
    _thread.stack_size(1 << 20)
    Server(socket, tuple(judge)).serve()
    os._exit(0)
