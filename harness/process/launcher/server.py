"""The launcher's main loop, which starts one program at a time.

The launcher outlives whatever a program starts. It kills every descendant when the
program exits, when asked to, and when its socket closes, however the judge died.

Landlock and seccomp bind a thread and its children. So one thread is confined for each
sandbox, and then starts program after program with `posix_spawn`, at less than half the
cost of confining a fork for every case.
"""

import _signal as signal  # type: ignore[import-not-found]
import _thread
import os
import resource
import select
import sys
from time import monotonic

from harness.process.launcher import confine, descendants, kernel, messages, namespaces
from harness.process.launcher.descendants import Usage
from harness.process.launcher.messages import (
    Ended,
    Message,
    Sandbox,
    SandboxFailed,
    SandboxReady,
    SeriesEnded,
    Start,
    StartFailed,
)
from harness.process.launcher.series import run_series
from harness.process.launcher.spawning import UNSUPERVISED_WNOHANG, Spawner

_RSS_UNITS_PER_MB = 1 << 20 if sys.platform == "darwin" else 1 << 10
_SMALL_THREAD_STACK = 1 << 20
_MAX_THREAD_STACK = 2 << 30
_MAX_STACK_IN_GVISOR = 128 << 20


def main(
    in_namespaces: int, max_file_bytes: int, spare_tasks: int, max_open_files: int
) -> None:
    """Runs a launcher, whose socket is its standard input. It never returns.

    The last three arguments are limits for its programs. `max_open_files` may be 0.
    """
    if in_namespaces:
        namespaces.become_first_process()
    os.setsid()
    socket = messages.Socket(fileno=os.dup(0))
    os.dup2(1, 0)
    messages.make_room_for_descriptors()
    _set_rlimits(max_file_bytes, spare_tasks, max_open_files)
    descendants.adopt_orphans()
    LauncherServer(socket).serve()
    os._exit(0)


class _Request:
    """A Start message, and the descriptors that came with it."""

    def __init__(self, start: Start, streams: list[int]) -> None:
        self.start = start
        self.streams = streams

    def close_streams(self) -> None:
        while self.streams:
            os.close(self.streams.pop())


class LauncherServer:
    """Answers one worker's requests."""

    def __init__(self, socket: messages.Socket) -> None:
        self._socket = socket
        self._has_proc = kernel.has_proc()
        # A confined launcher may no longer open this.
        self._io_file: int | None = None
        if os.path.exists("/proc/self/io"):
            self._io_file = os.open("/proc/self/io", os.O_RDONLY)
        self._environment = dict(os.environb)
        self._wanted_stack_bytes = 0
        self._granted_stack_bytes = 0
        self._needs_new_thread: _Request | None = None
        # Of the thread that is serving:
        self._cores: list[int] = []
        self._is_supervised = False
        # Of the program that is running:
        self._pid = 0
        self._started = 0.0

        self._child_events = _watch_for_sigchld()
        self._poller = select.poll()
        self._poller.register(socket, select.POLLIN)
        self._poller.register(self._child_events, select.POLLIN)

    def serve(self) -> None:
        """Starts a thread for each sandbox in turn, until the worker hangs up."""
        try:
            self._needs_new_thread = self._next_request()
            while self._needs_new_thread:
                request = self._needs_new_thread
                self._needs_new_thread = None
                _prepare_for_thread(request.start)
                done = confine.held_lock()
                _thread.start_new_thread(self._thread_main, (request, done))
                done.acquire()
        except EOFError:
            pass
        finally:
            self._kill_descendants()

    def _thread_main(self, request: _Request, done: _thread.LockType) -> None:
        try:
            self._needs_new_thread = self._serve_in_sandbox(request)
        except (EOFError, ConnectionError):
            pass
        except Exception:
            # It must be printed before the main thread goes on, and ends the process.
            sys.excepthook(*sys.exc_info())
        finally:
            done.release()

    def _serve_in_sandbox(self, request: _Request) -> _Request:
        """Confines this thread, and returns the first request that needs another."""
        failure = self._enter_sandbox(request.start)
        if failure:
            request.close_streams()
            self._send(failure)
            return self._next_request()
        self._cores = []
        while True:
            self._send(self._run(request))
            request = self._next_request()
            if request.start.new_thread:
                return request

    def _enter_sandbox(self, start: Start) -> SandboxFailed | None:
        self._is_supervised = False
        if not start.sandbox:
            return None
        sandbox = messages.decode(start.sandbox)
        assert isinstance(sandbox, Sandbox)
        try:
            listener = confine.confine(sandbox, starts_forks=bool(start.script))
        except OSError as error:
            return SandboxFailed(reason=str(error.strerror))
        if listener is not None:
            self._is_supervised = True
            self._send(SandboxReady(thread=_thread.get_native_id()), (listener,))
            os.close(listener)
        return None

    def _send(self, message: Message, descriptors: tuple[int, ...] = ()) -> None:
        messages.send(self._socket, message.encode(), descriptors)

    def _next_request(self) -> _Request:
        while True:
            payload, descriptors = messages.receive(self._socket)
            message = messages.decode(payload)
            # Anything else is a Stop that has crossed with the program's own end.
            if isinstance(message, Start):
                return _Request(message, descriptors)

    def _run(self, request: _Request) -> Message:
        """Runs a program or a series to its end, and returns the last reply."""
        series_ended = None
        written_before = self._written_bytes(request.start)
        try:
            self._set_inherited_state(request.start)
            if request.start.series:
                series_ended = self._run_series(request)
            else:
                self._start_program(request)
        except OSError as error:
            return StartFailed(errno=error.errno or 0)
        finally:
            request.close_streams()
        if series_ended:
            if not series_ended.is_still_running:
                return series_ended
            self._send(series_ended)
        ended = self._wait_for_program()
        ended.written_bytes = self._written_bytes(request.start) - written_before
        return ended

    def _written_bytes(self, start: Start) -> int:
        """What this process has written, with all the children that it has reaped."""
        if self._io_file is None or not start.counts_writes:
            return 0
        _, _, _, written, *_ = os.pread(self._io_file, 1024, 0).split()
        return int(written)

    def _set_inherited_state(self, start: Start) -> None:
        """Sets what a program gets from the thread that starts it."""
        if start.stack_bytes != self._wanted_stack_bytes:
            self._granted_stack_bytes = _set_stack_limit(start.stack_bytes)
            self._wanted_stack_bytes = start.stack_bytes
        if start.cwd:
            os.chdir(start.cwd)
        if start.cores != self._cores:
            os.sched_setaffinity(0, start.cores)
            self._cores = start.cores

    def _environment_for(self, start: Start) -> dict[bytes, bytes]:
        environment = dict(self._environment)
        for name, value in start.env.items():
            environment[os.fsencode(name)] = os.fsencode(value)
        return environment

    def _start_program(self, request: _Request) -> None:
        start = request.start
        streams = tuple(request.streams)
        environment = self._environment_for(start)
        # A supervised program can share the launcher's group: it cannot signal that.
        own_group = not self._is_supervised
        self._started = monotonic()
        if start.script:
            # Solutions' launchers stay small by never importing this.
            from harness.process.launcher import warm_python  # noqa: PLC0415

            self._pid = warm_python.fork(start, streams, environment, own_group)
        else:
            self._pid = Spawner(start.argv, environment, own_group).start(streams)

    def _run_series(self, request: _Request) -> SeriesEnded:
        spawner = Spawner(
            request.start.argv,
            self._environment_for(request.start),
            own_group=not self._is_supervised,
        )
        runs = run_series(spawner, request.start, request.streams)
        finished: list[bytes] = []
        for run in runs:
            self._pid = run.pid
            self._started = run.started
            if run.ended is None:
                return SeriesEnded(runs=finished, is_still_running=True)
            usage = run.usage()
            if run is runs[-1]:
                usage.add(self._kill_descendants())
            ended = self._ended_message(run.wait_status(), usage, run.ended)
            finished.append(ended.encode())
        return SeriesEnded(runs=finished, is_still_running=False)

    def _wait_for_program(self) -> Ended:
        while True:
            for descriptor, _ in self._poller.poll():
                if descriptor == self._child_events:
                    os.read(self._child_events, 4096)
                else:
                    messages.receive(self._socket)  # only Stop comes during a run
                    descendants.kill(-self._pid)
                    descendants.kill(self._pid)
            reaped, wait_status, rusage = os.wait4(self._pid, UNSUPERVISED_WNOHANG)
            if reaped:
                break
        ended = monotonic()
        usage = Usage(rusage.ru_utime + rusage.ru_stime, rusage.ru_maxrss)
        usage.add(self._kill_descendants())
        return self._ended_message(wait_status, usage, ended)

    def _ended_message(self, wait_status: int, usage: Usage, ended: float) -> Ended:
        return Ended(
            status=os.waitstatus_to_exitcode(wait_status),
            cpu_s=usage.cpu_s,
            wall_s=ended - self._started,
            memory_mb=usage.max_rss / _RSS_UNITS_PER_MB,
            stack_bytes=self._granted_stack_bytes,
        )

    def _kill_descendants(self) -> Usage:
        """Kills all that the program has left, and returns what that used."""
        group = self._pid
        self._pid = 0
        if self._has_proc and not descendants.has_children():
            return Usage()
        if group:
            descendants.kill(-group)
        if not self._has_proc:
            return Usage()
        return descendants.kill_all()


def _prepare_for_thread(start: Start) -> None:
    """Does what must be done before the thread for this program starts."""
    if not start.script:
        _thread.stack_size(_SMALL_THREAD_STACK)
        return
    # Solutions' launchers stay small by never importing this.
    from harness.process.launcher import warm_python  # noqa: PLC0415

    warm_python.preload(start)  # the sandbox may not let all of it be read
    # A fork goes on in the stack of the thread that made it.
    _thread.stack_size(min(start.stack_bytes, _MAX_THREAD_STACK))


def _watch_for_sigchld() -> int:
    """Returns a descriptor that becomes readable when a child has ended.

    On Linux, SIGCHLD is blocked from now on.
    """
    if sys.platform == "linux":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        return kernel.signalfd(signal.SIGCHLD)
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    return read_end


def _set_rlimits(max_file_bytes: int, spare_tasks: int, max_open_files: int) -> None:
    _set_rlimit(resource.RLIMIT_CORE, 0)
    _set_rlimit(resource.RLIMIT_FSIZE, max_file_bytes)
    if max_open_files:
        _set_rlimit(resource.RLIMIT_NOFILE, max_open_files)
    load_average = descendants.read_proc("loadavg").split()
    if load_average:
        # This limit counts all of the user's tasks, so it is only a backstop between
        # two samples.
        _running_tasks, all_tasks = load_average[3].split(b"/")
        _set_rlimit(resource.RLIMIT_NPROC, int(all_tasks) + spare_tasks)


def _set_rlimit(kind: int, value: int) -> None:
    limit = _within_hard_limit(kind, value)
    resource.setrlimit(kind, (limit, limit))


def _set_stack_limit(wanted: int) -> int:
    """Returns the size that a program's stack can then reach."""
    granted = _within_hard_limit(resource.RLIMIT_STACK, wanted)
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    try:
        resource.setrlimit(resource.RLIMIT_STACK, (granted, hard))
    except ValueError:  # macOS refuses some values below the hard limit
        return soft
    if kernel.is_gvisor():
        return min(granted, _MAX_STACK_IN_GVISOR)
    return granted


def _within_hard_limit(kind: int, value: int) -> int:
    _, hard = resource.getrlimit(kind)
    if hard == resource.RLIM_INFINITY:
        return value
    return min(value, hard)
