"""A worker's handle on one launcher process."""

import gc
import math
import os
import signal
import site
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.model.facts import ending_of
from harness.model.limits import MAX_OPEN_FILES, MAX_THREADS, SCRATCH_MB
from harness.process.launcher import descendants, kernel, messages
from harness.process.launcher import messages as wire
from harness.process.launcher.messages import Message, Words
from harness.process.monitor.event_loop import EventLoop, rest_of
from harness.process.sandbox import backend
from harness.process.sandbox.backend import Backend, SandboxPolicy, available_backend
from harness.process.sandbox.processes import number_in
from harness.process.sandbox.resource_limits import CountedUsage
from harness.process.sandbox.scratch import Scratch
from harness.process.sandbox.supervisor import Supervisor
from harness.text import decode, last_lines

# The two ways in which a launcher process comes to be.

ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../../..")
# Afterwards the search path is that of any script, less the script's folder.
_BOOT = f"""import sys
standard_path = [folder for folder in sys.path if folder]
sys.path[:] = [*standard_path, {_IMPORT_ROOT!r}]
from harness.process.launcher.server import main
sys.path[:] = standard_path
main(*map(int, sys.argv[1:]))"""


class LauncherStartup(NamedTuple):
    """What a launcher starts with."""

    environment: dict[str, str]
    streams: tuple[int, int, int]
    settings: tuple[int, ...]  # the arguments of its `main`

    def as_new_python(self, flags: tuple[str, ...]) -> int:
        return os.posix_spawn(
            sys.executable,
            [sys.executable, *flags, "-c", _BOOT, *map(str, self.settings)],
            self.environment,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, descriptor, index)
                for index, descriptor in enumerate(self.streams)
            ],
        )

    def as_fork(self) -> int:
        """It is ready several times sooner, but is larger, and has the caller's modules and hash seed."""
        # Until the fork has lost our handlers, a signal would send it back into the caller's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            if pid := os.fork():
                return pid
            try:
                self._serve()
            except Exception:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(1)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _serve(self) -> None:
        gc.freeze()  # garbage that held a descriptor must not close a later one of the same number
        for index, descriptor in enumerate(self.streams):
            os.dup2(descriptor, index)
        os.closerange(len(self.streams), os.sysconf("SC_OPEN_MAX"))
        sys.stderr = sys.__stderr__
        os.environ.clear()
        os.environ.update(self.environment)
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        from harness.process.launcher import server

        server.main(*self.settings)


_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "PYENV_VERSION", "JUDGE_DISABLE")
# Only a backstop between two samples. A write that failed at the limit itself would look like the program's own crash.
_LARGEST_FILE_BYTES = 16 * SCRATCH_MB * files.MB
_SPARE_TASKS = 4 * MAX_THREADS
# The kernel's counts of pages are not exact. gVisor's move in steps of 2 MB, and it keeps no peak.
_FLOOR_MARGIN_MB = 6 if kernel.is_gvisor() else 0.5


def _short_environment(scratch: Scratch) -> dict[str, str]:
    """What every program gets. It holds nothing that could be a secret."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {
        "HOME": scratch.path,
        "TMPDIR": scratch.path,
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    # A leak is no fault in a contest program, and the search for one needs ptrace. The user's own options win.
    for name in ("ASAN_OPTIONS", "LSAN_OPTIONS"):
        environment[name] = f"detect_leaks=0:{os.environ.get(name, '')}".rstrip(":")
    return environment


class LauncherClient:
    """It runs one program at a time, and keeps its sandbox for as long as the next program has the same."""

    def __init__(
        self,
        scratch: Scratch,
        confined: bool,
        flags: Words | None,
        environment: dict[str, str],
        limits: tuple[int, ...],
    ) -> None:
        """It is a new Python with these flags, or else a fork of this process."""
        self.socket, theirs = wire.pair()
        self._scratch = scratch
        # A pipe, since gVisor lets a program open its launcher's descriptors.
        self._stderr, its_stderr = os.pipe()
        self.can_run_scripts = flags is not None
        self.in_namespaces = confined and available_backend() is Backend.NAMESPACES
        self._thread: object = None  # what its current thread was made for
        self.supervisor: Supervisor | None = None
        with closing(theirs), open(its_stderr, "wb", 0):
            boot = LauncherStartup(
                environment=environment,
                streams=(theirs.fileno(), its_stderr, its_stderr),
                settings=(int(self.in_namespaces), *limits),
            )
            self.pid = boot.as_fork() if flags is None else boot.as_new_python(flags)

    @classmethod
    def for_solutions(cls, scratch: Scratch, confined: bool) -> "LauncherClient":
        environment = _short_environment(scratch)
        libraries = [
            os.path.abspath(path)
            for path in os.environ.get("PYTHONPATH", "").split(":")
            if path
        ]
        if libraries:
            environment["PYTHONPATH"] = ":".join(libraries)
        return cls(
            scratch,
            confined,
            ("-SI",),
            environment,
            (_LARGEST_FILE_BYTES, _SPARE_TASKS, MAX_OPEN_FILES),
        )

    @classmethod
    def for_jury(
        cls, scratch: Scratch, confined: bool, for_scripts: bool
    ) -> "LauncherClient":
        """For the jury and compilers. Unconfined, they get the user's variables, less what changes their output."""
        if confined:
            environment = _short_environment(scratch)
            if site.ENABLE_USER_SITE:
                environment["PYTHONUSERBASE"] = site.getuserbase()
        else:
            environment = {
                **os.environ,
                "TMPDIR": scratch.path,
                "PYTHONDONTWRITEBYTECODE": "1",
            }
            for name in (
                "PYTHONUNBUFFERED",
                "PYTHONOPTIMIZE",
                "PYTHONPATH",
                "JUDGE_SEED",
            ):
                environment.pop(name, None)
        environment["PYTHONHASHSEED"] = "0"
        return cls(
            scratch,
            confined,
            () if for_scripts else None,
            environment,
            (_LARGEST_FILE_BYTES, _SPARE_TASKS, 0),
        )

    def parent_of_programs(self) -> int:
        """In namespaces, the launcher proper is a child of the process that the worker started."""
        if not self.in_namespaces:
            return self.pid
        return min(descendants.children(self.pid), default=self.pid)

    def memory_floor_mb(self) -> float:
        """The kernel starts a program's peak memory at that of its launcher. So a figure up to this says nothing."""
        status = descendants.read_proc(f"{self.parent_of_programs()}/status")
        peak_kb = number_in(status, b"VmHWM") or number_in(status, b"VmRSS")
        return math.ceil(peak_kb / 1024 + _FLOOR_MARGIN_MB) if peak_kb else 0

    def start(
        self,
        order: messages.Start,
        policy: SandboxPolicy | None,
        streams: tuple[int, ...],
    ) -> None:
        """Sends the order, with its sandbox if that is a new one. The scratch folder must be ready."""
        thread = (
            policy,
            self._scratch.generation,
            order.script and (order.script[0], order.key, order.stack_bytes),
        )
        # Namespaces put their mount points in the private /tmp, so it is new for each run.
        if thread != self._thread or self.in_namespaces:
            self._leave_sandbox()
            self._thread = thread
            order.new_thread = True
            if policy:
                order.sandbox = backend.sandbox_order(policy).encode()
            if policy and policy.is_supervised:
                self.supervisor = Supervisor(
                    self.pid,
                    backend.file_view(policy),
                    self._scratch,
                    policy.counts_resources,
                )
        self.send(order, streams)

    def watch(self, loop: EventLoop, on_reply: Callable[[Message], None]) -> None:
        """Has the loop answer the program's calls, until the launcher's next reply."""

        def receive() -> None:
            reply = self._receive()
            if isinstance(reply, messages.Confined):
                self.watch(loop, on_reply)
                return
            loop.forget(self.socket.fileno())
            if self.supervisor:
                loop.stop_supervising(self.supervisor)
            if isinstance(reply, messages.Unconfined):
                self._thread = None
            on_reply(reply)

        loop.watch(self.socket.fileno(), receive)
        if self.supervisor and self.supervisor.listener is not None:
            loop.supervise(self.supervisor)

    def counted_usage(self, still_running: bool = False) -> list[CountedUsage]:
        """What the supervisor saw of each run that has ended since the last call. Empty if it was not counting."""
        return self.supervisor.take_usage(still_running) if self.supervisor else []

    def send(self, message: Message, streams: tuple[int, ...] = ()) -> None:
        with suppress(ConnectionError):  # reported when its reply is due
            wire.send(self.socket, message.encode(), streams)

    def _receive(self) -> Message:
        if self.supervisor is None or self.supervisor.listener is not None:
            return self._read_message()[0]
        # A listener that an interrupt left open, and unanswered, would keep the launcher from ever ending.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            reply, descriptors = self._read_message()
            if isinstance(reply, messages.Confined):
                self.supervisor.listen(descriptors[0], reply.thread)
            return reply
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _read_message(self) -> tuple[Message, list[int]]:
        try:
            payload, descriptors = wire.receive(self.socket)
        except EOFError:
            status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            cause = (
                last_lines(decode(rest_of(self._stderr)), 1)
                or f"it {ending_of(status)}"
            )
            raise JudgeError(
                f"the judge's launcher process ended unexpectedly: {cause}"
            ) from None
        return messages.decode(payload), descriptors

    def _leave_sandbox(self) -> None:
        if self.supervisor:
            self.supervisor.close()
            self.supervisor = None

    def hang_up(self) -> None:
        """The launcher then ends all that it started, and itself."""
        self.socket.close()
        self._leave_sandbox()

    def close(self) -> None:
        """Returns when that is done."""
        self.hang_up()
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
        os.close(self._stderr)
