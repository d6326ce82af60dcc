"""A worker's end of a launcher: it starts that process, and exchanges its messages."""

import gc
import math
import os
import signal
import site
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NoReturn

from harness import files
from harness.errors import JudgeError
from harness.model.facts import describe_status
from harness.model.limits import MAX_OPEN_FILES, MAX_THREADS, SCRATCH_MB
from harness.process.launcher import descendants, kernel, messages, server
from harness.process.launcher.messages import Message, Words
from harness.process.monitor.event_loop import EventLoop, read_available
from harness.process.sandbox import backend
from harness.process.sandbox.backend import (
    SandboxBackend,
    SandboxPolicy,
    available_backend,
)
from harness.process.sandbox.processes import number_in
from harness.process.sandbox.resource_limits import CountedUsage
from harness.process.sandbox.scratch import Scratch
from harness.process.sandbox.supervisor import Supervisor
from harness.records import NamedTuple
from harness.text import decode, last_lines

ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}

_INHERITED_VARIABLES = (
    "PATH",
    "LD_LIBRARY_PATH",
    "JAVA_HOME",
    "PYENV_VERSION",
    "JUDGE_DISABLE",
)
# Even an unconfined jury program does not get these, since they change its output.
_WITHHELD_VARIABLES = ("PYTHONUNBUFFERED", "PYTHONOPTIMIZE", "PYTHONPATH", "JUDGE_SEED")
# These two are only backstops between two samples. A write that failed at the real
# limit would look like the program's own crash.
_MAX_FILE_BYTES = 16 * SCRATCH_MB * files.MB
_SPARE_TASKS = 4 * MAX_THREADS
# The kernel's counts of pages are not exact. gVisor's move in steps of 2 MB, and it
# keeps no peak.
_FLOOR_MARGIN_MB = 6 if kernel.is_gvisor() else 0.5
_MAX_KB_TO_FORK = 16 * 1024

_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../../..")
# It leaves the search path as that of any script, without the script's folder.
_BOOT_CODE = f"""import sys
standard_path = [folder for folder in sys.path if folder]
sys.path[:] = [*standard_path, {_IMPORT_ROOT!r}]
from harness.process.launcher.server import main
sys.path[:] = standard_path
main(*map(int, sys.argv[1:]))"""


class LauncherClient:
    """Has one launcher run one program at a time.

    The sandbox is kept for as long as the next program has the same one.
    """

    def __init__(
        self,
        scratch: Scratch,
        confined: bool,
        *,
        python_flags: Words | None,
        environment: dict[str, str],
        max_open_files: int,
    ) -> None:
        """Starts a new Python with these flags or, if they are None, a fork."""
        self._scratch = scratch
        self.can_run_scripts = python_flags is not None
        self.supervisor: Supervisor | None = None
        self._in_namespaces = (
            confined and available_backend() is SandboxBackend.NAMESPACES
        )
        self._thread_key: object = None  # what its current thread was made for
        self._is_in_scratch = False  # its last program ran there
        self._floor_mb = 0
        self._socket, its_socket = messages.pair()
        # A pipe, since gVisor lets a program open its launcher's descriptors.
        self._stderr, its_stderr = os.pipe()
        with closing(its_socket), open(its_stderr, "wb", 0):
            startup = _Startup(
                environment=environment,
                streams=(its_socket.fileno(), its_stderr, its_stderr),
                main_arguments=(
                    int(self._in_namespaces),
                    _MAX_FILE_BYTES,
                    _SPARE_TASKS,
                    max_open_files,
                ),
            )
            if python_flags is None:
                self.pid = _start_as_fork(startup)
            else:
                self.pid = _start_as_new_python(startup, python_flags)

    @classmethod
    def for_solutions(
        cls, scratch: Scratch, confined: bool, for_scripts: bool
    ) -> "LauncherClient":
        """Starts a launcher that is small, since it sets the floor of peak memory."""
        python_flags: Words | None = ("-SI",)
        if not for_scripts and _may_fork_for_solutions():
            python_flags = None
        environment = _minimal_environment(scratch)
        libraries = [
            path for path in os.environ.get("PYTHONPATH", "").split(":") if path
        ]
        if libraries:
            environment["PYTHONPATH"] = ":".join(map(os.path.abspath, libraries))
        return cls(
            scratch,
            confined,
            python_flags=python_flags,
            environment=environment,
            max_open_files=MAX_OPEN_FILES,
        )

    @classmethod
    def for_jury(
        cls, scratch: Scratch, confined: bool, for_scripts: bool, hash_seed: int
    ) -> "LauncherClient":
        """Starts a launcher for jury programs and compilers."""
        return cls(
            scratch,
            confined,
            python_flags=() if for_scripts else None,
            environment=_jury_environment(scratch, confined, hash_seed),
            max_open_files=0,
        )

    def start(
        self,
        message: messages.Start,
        policy: SandboxPolicy | None,
        streams: tuple[int, ...],
    ) -> None:
        """Sends Start, and any new sandbox. The scratch folder must be ready."""
        script = None
        if message.script:
            script = (message.script[0], message.key, message.stack_bytes)
        thread_key = (policy, self._scratch.generation, script)
        # Namespaces put their mount points in the private /tmp, so it serves one run.
        if thread_key != self._thread_key or self._in_namespaces:
            self._close_supervisor()
            self._thread_key = thread_key
            message.new_thread = True
            if policy:
                message.sandbox = backend.sandbox_message(policy).encode()
            if policy and policy.is_supervised:
                view = backend.file_view(policy)
                self.supervisor = Supervisor(
                    self.pid, view, self._scratch, policy.counts_resources
                )
        was_in_scratch = self._is_in_scratch and not message.new_thread
        self._is_in_scratch = message.cwd == self._scratch.path
        if was_in_scratch and self._is_in_scratch:
            message.cwd = ""  # a change of folder would wait for the supervisor
        self.send(message, streams)

    def send(self, message: Message, streams: tuple[int, ...] = ()) -> None:
        """Sends a message. A launcher that is gone shows when its reply is due."""
        with suppress(ConnectionError):
            messages.send(self._socket, message.encode(), streams)

    def watch(self, loop: EventLoop, on_reply: Callable[[Message], None]) -> None:
        """Has the loop answer the program's calls, until the launcher's next reply."""

        def on_readable() -> None:
            reply = self._receive()
            if isinstance(reply, messages.SandboxReady):
                self.watch(loop, on_reply)
                return
            loop.forget(self._socket.fileno())
            if self.supervisor:
                loop.stop_supervising(self.supervisor)
            on_reply(reply)

        loop.watch(self._socket.fileno(), on_readable)
        if self.supervisor and self.supervisor.listener is not None:
            loop.supervise(self.supervisor)

    def wait_for_reply(self) -> Message:
        """Answers the program's calls, and does nothing else, until the next reply."""
        while True:
            if self.supervisor and self.supervisor.listener is not None:
                self.supervisor.answer_until_readable(self._socket.fileno())
            reply = self._receive()
            if not isinstance(reply, messages.SandboxReady):
                return reply

    def counted_usage(self, still_running: bool = False) -> list[CountedUsage]:
        """What the supervisor counted for each run that has ended since the last call.

        It is empty if nothing was being counted.
        """
        if self.supervisor is None:
            return []
        return self.supervisor.take_usage(still_running)

    def parent_of_programs(self) -> int:
        """The pid of the launcher proper. In namespaces, that is a child of `pid`."""
        if not self._in_namespaces:
            return self.pid
        return min(descendants.children(self.pid), default=self.pid)

    def memory_floor_mb(self, peak_mb: float) -> float:
        """The figure up to which a program's peak memory, such as this, says nothing.

        The kernel starts a program's peak at that of its launcher, which only grows.
        """
        if peak_mb > self._floor_mb:
            self._floor_mb = self._measure_floor_mb()
        return self._floor_mb

    def _measure_floor_mb(self) -> int:
        status = descendants.read_proc(f"{self.parent_of_programs()}/status")
        peak_kb = number_in(status, b"VmHWM") or number_in(status, b"VmRSS")
        if not peak_kb:
            return 0
        return math.ceil(peak_kb / 1024 + _FLOOR_MARGIN_MB)

    def hang_up(self) -> None:
        """Makes the launcher kill all that it started, and exit."""
        self._socket.close()
        self._close_supervisor()

    def close(self) -> None:
        """Hangs up, and waits until the launcher has exited."""
        self.hang_up()
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
        os.close(self._stderr)

    def _receive(self) -> Message:
        if self.supervisor is None or self.supervisor.listener is not None:
            reply, _ = self._read_message()
            return reply
        # A listener that an interrupt left open and unanswered would keep the launcher
        # from ever ending.
        with ending_signals_blocked():
            reply, descriptors = self._read_message()
            if isinstance(reply, messages.SandboxReady):
                self.supervisor.listen(descriptors[0], reply.thread)
        return reply

    def _read_message(self) -> tuple[Message, list[int]]:
        try:
            payload, descriptors = messages.receive(self._socket)
        except EOFError:
            raise JudgeError(
                f"the judge's launcher process ended unexpectedly: {self._reap()}"
            ) from None
        reply = messages.decode(payload)
        if isinstance(reply, messages.SandboxFailed):
            self._thread_key = None
        elif isinstance(reply, messages.StartFailed):
            self._is_in_scratch = False
        return reply, descriptors

    def _reap(self) -> str:
        """Waits for a launcher that has died, and returns the cause."""
        _, status = os.waitpid(self.pid, 0)
        last_line = last_lines(decode(read_available(self._stderr)), 1)
        return last_line or f"it {describe_status(os.waitstatus_to_exitcode(status))}"

    def _close_supervisor(self) -> None:
        if self.supervisor:
            self.supervisor.close()
            self.supervisor = None


@contextmanager
def ending_signals_blocked() -> Iterator[None]:
    """Holds back SIGINT, SIGTERM and SIGHUP for the length of a block."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _may_fork_for_solutions() -> bool:
    """Whether a fork of this worker is nearly as small as a new Python, and as safe.

    Without a supervisor, a solution could read the judge's command line in its parent.
    """
    if available_backend() is not SandboxBackend.LANDLOCK:
        return False
    own_kb = number_in(descendants.read_proc("self/status"), b"RssAnon")
    return own_kb <= _MAX_KB_TO_FORK


def _minimal_environment(scratch: Scratch) -> dict[str, str]:
    """The variables that every program gets. None of them could be a secret."""
    environment = {
        name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ
    }
    environment |= {
        "HOME": scratch.path,
        "TMPDIR": scratch.path,
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    # A leak is no fault in a contest program, and the search for one needs ptrace. The
    # user's own options come later, and so win.
    for name in ("ASAN_OPTIONS", "LSAN_OPTIONS"):
        environment[name] = f"detect_leaks=0:{os.environ.get(name, '')}".rstrip(":")
    return environment


def _jury_environment(
    scratch: Scratch, confined: bool, hash_seed: int
) -> dict[str, str]:
    if confined:
        environment = _minimal_environment(scratch)
        if site.ENABLE_USER_SITE:
            environment["PYTHONUSERBASE"] = site.getuserbase()
    else:
        environment = dict(os.environ, TMPDIR=scratch.path, PYTHONDONTWRITEBYTECODE="1")
        for name in _WITHHELD_VARIABLES:
            environment.pop(name, None)
    environment["PYTHONHASHSEED"] = str(hash_seed)
    return environment


class _Startup(NamedTuple):
    """What a launcher process starts with."""

    environment: dict[str, str]
    streams: tuple[int, int, int]
    main_arguments: tuple[int, ...]  # for `server.main`


def _start_as_new_python(startup: _Startup, flags: Words) -> int:
    argv = [sys.executable, *flags, "-c", _BOOT_CODE, *map(str, startup.main_arguments)]
    redirections = [
        (os.POSIX_SPAWN_DUP2, descriptor, target)
        for target, descriptor in enumerate(startup.streams)
    ]
    return os.posix_spawn(
        sys.executable, argv, startup.environment, file_actions=redirections
    )


def _start_as_fork(startup: _Startup) -> int:
    """A fork is ready much sooner, but is larger, and has our modules and hash seed."""
    # Until the fork has dropped our handlers, a signal would send it back into the
    # caller's code.
    with ending_signals_blocked():
        pid = os.fork()
        if pid == 0:
            _become_launcher(startup)
    return pid


def _become_launcher(startup: _Startup) -> NoReturn:
    try:
        # Garbage that held a descriptor must not close a later one of the same number.
        gc.freeze()
        for target, descriptor in enumerate(startup.streams):
            os.dup2(descriptor, target)
        os.closerange(len(startup.streams), os.sysconf("SC_OPEN_MAX"))
        sys.stderr = sys.__stderr__
        os.environ.clear()
        os.environ.update(startup.environment)
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        server.main(*startup.main_arguments)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
