"""Runs a solution under gdb on the person's terminal, on a file or with an interactor.

gdb starts the program through `gdb_handover.py`, which gets its streams from here, so
every `run` has a fresh set. The same script is called at each stop, and holds gdb back
until all that the program wrote has been shown. No clock runs while the program lives.
"""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from functools import partial

from harness import files
from harness.model.facts import NO_RUN, DialogueResult, RunResult, Transcript
from harness.process import gdb_handover
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.relay.channel import UNLIMITED, Channel
from harness.process.relay.dialogue import Relay
from harness.process.relay.recorder import Recorder
from harness.process.spawn import LinkSettings, Spawn

_QUIT_PATIENCE_S = 5
_LONGEST_REQUEST = 64
_GDB_SCRIPT = """
set startup-with-shell on
set exec-wrapper {handover} {run}
define hook-stop
  if $_thread != 0
    shell {handover} {stopped}
  else
    eval "shell {quoted_handover} %d", $_isvoid($_exitcode) ? -$_exitsignal : $_exitcode
  end
end
"""


class OutputStream(Enum):
    """The stream that a piece of output comes from."""

    SOLUTION = auto()
    INTERACTOR = auto()
    STDERR = auto()


# Shows output as it comes. It is called with no bytes when the program has stopped, so
# that it can show a line that is still unfinished.
OutputListener = Callable[[OutputStream, bytes], None]


class Debugger:
    """A running gdb, and the requests that it makes through the handover script."""

    def __init__(
        self, process: subprocess.Popen[bytes], requests: socket.socket, spawn: Spawn
    ) -> None:
        self._process = process
        self._requests = requests
        self._spawn = spawn
        self._request = ""  # the one that waits for an answer
        self._answer_socket: socket.socket | None = None

    @property
    def is_stopped(self) -> bool:
        """Whether the program has just stopped, as at a breakpoint."""
        return self._request == gdb_handover.STOPPED

    @property
    def exit_status(self) -> int | None:
        """The program's exit status, if gdb has just reported it."""
        if self._request in ("", gdb_handover.RUN, gdb_handover.STOPPED):
            return None
        return int(self._request)

    def wait_for_run(self) -> bool:
        """Wait until the person starts the program. Return False if gdb quits."""
        with EventLoop() as loop:
            while self._request != gdb_handover.RUN and not self._has_quit():
                self.wait_for_request(loop)
        return self._request == gdb_handover.RUN

    def wait_for_request(self, loop: EventLoop) -> None:
        """Let gdb go on, and run the loop until it asks for something or quits."""

        def finish_if_quit(_seconds: float) -> None:
            if self._has_quit():
                loop.finish()

        self.release()
        loop.done = False
        loop.watch(self._requests.fileno(), loop.finish)
        loop.run(finish_if_quit)
        loop.forget(self._requests.fileno())
        try:
            request, (descriptor,), _, _ = socket.recv_fds(
                self._requests, _LONGEST_REQUEST, 1
            )
        except BlockingIOError:
            return
        # Closing it is the answer, so no launcher may hold it too.
        os.set_inheritable(descriptor, False)
        self._request = request.decode()
        self._answer_socket = socket.socket(fileno=descriptor)

    def start_program(self, streams: tuple[int, int, int], cwd: str) -> None:
        """Answer a request to run, with the program's streams and surroundings."""
        assert self._answer_socket
        order = {
            "cwd": cwd,
            "env": self._spawn.environment(),
            "stack_bytes": self._spawn.resource_limits.stack_mb * files.MB,
        }
        message = json.dumps(order).encode()
        with suppress(ConnectionError):  # it was interrupted, which gdb reports
            socket.send_fds(self._answer_socket, [message[:1]], streams)
            self._answer_socket.sendall(message[1:])
        self.release()

    def release(self) -> None:
        """Let gdb go on from its last request."""
        if self._answer_socket:
            self._answer_socket.close()
        self._request = ""
        self._answer_socket = None

    def _has_quit(self) -> bool:
        return self._process.poll() is not None


@contextmanager
def open_debugger(gdb: str, spawn: Spawn, folder: str) -> Iterator[Debugger]:
    """Start gdb on a program, and end it afterwards. Its script goes in `folder`."""
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    ours.setblocking(False)
    script = f"{folder}/commands.gdb"
    files.write(script, os.fsencode(_gdb_script(spawn, theirs.fileno())))
    argv = [gdb, "--quiet", "--command", script, "--args", *spawn.argv()]

    # Ctrl-C is meant for gdb. Unlike an ignored signal, a handler is not inherited.
    interrupt_handler = signal.signal(signal.SIGINT, lambda *_: None)
    with (
        ours,
        theirs,
        subprocess.Popen(
            argv, env=_gdb_environment(), pass_fds=[theirs.fileno()]
        ) as process,
    ):
        debugger = Debugger(process, ours, spawn)
        try:
            yield debugger
        finally:
            debugger.release()
            ours.close()
            process.terminate()  # gdb then ends the program, and resets the terminal
            with suppress(subprocess.TimeoutExpired):
                process.wait(_QUIT_PATIENCE_S)
            process.kill()
            signal.signal(signal.SIGINT, interrupt_handler)


def _gdb_environment() -> dict[str, str]:
    environment = os.environ | {"SHELL": "/bin/sh"}
    # With this, the Python inside gdb turns off gdb's own buffering. gdb then writes a
    # line and its end apart, and a line of the dialogue can land between the two.
    environment.pop("PYTHONUNBUFFERED", None)
    return environment


def _gdb_script(spawn: Spawn, descriptor: int) -> str:
    handover = shlex.join(
        [sys.executable, "-I", "-S", gdb_handover.__file__, str(descriptor)]
    )
    script = _GDB_SCRIPT.format(
        handover=handover,
        quoted_handover=_escape(handover).replace("%", "%%"),
        run=gdb_handover.RUN,
        stopped=gdb_handover.STOPPED,
    )
    origin = spawn.program.origin
    if origin.snapshot and origin.folder.isprintable():
        # Show the person's own source files, and not the copies that were compiled.
        snapshot = _escape(origin.snapshot)
        folder = _escape(origin.folder)
        script += f'set substitute-path "{snapshot}" "{folder}"\n'
        script += "set filename-display basename\n"
    return script


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def debug_batch(
    debugger: Debugger, *, cwd: str, stdin: str, show: OutputListener
) -> RunResult | None:
    """Follow one run on an input file. Return None if it was not run to its end."""
    with EventLoop() as loop:
        stdout = Channel(loop, Recorder(0), by_solution=True)
        stdout.discard()
        input_file = loop.own(os.open(stdin, os.O_RDONLY))
        return _follow_program(debugger, loop, cwd, input_file, stdout, show)


def debug_dialogue(
    worker: Worker,
    debugger: Debugger,
    *,
    cwd: str,
    interactor: Spawn,
    show: OutputListener,
    on_interactor_end: Callable[[DialogueResult], None],
) -> DialogueResult | None:
    """Follow one run against an interactor. Return None if it was not run to its end.

    `on_interactor_end` gets the facts so far, perhaps while the program still lives.
    """
    with EventLoop() as loop:
        relay = _DebuggedRelay(worker, loop, on_interactor_end)
        link = relay.link
        link.to_solution.divert_record(partial(show, OutputStream.INTERACTOR))
        relay.start_interactor(link, interactor)

        # The relay gets no ticks meanwhile, so its clocks stand still.
        stdin = link.to_solution.reader_end
        run = _follow_program(debugger, loop, cwd, stdin, link.to_jury, show)
        if run is None:
            if relay.jury.run is None:
                worker.end_all()
            return None

        relay.jury.sample()
        relay.jury.restart_clock()
        relay.solution_ended(link, run)
        relay.run()
        return relay.result(link)


class _DebuggedRelay(Relay):
    """A relay whose one solution process belongs to gdb, and so is never stopped."""

    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        on_interactor_end: Callable[[DialogueResult], None],
    ) -> None:
        super().__init__(worker, loop, on_jury_end=lambda _run: True)
        self._on_interactor_end = on_interactor_end
        self.link = self.add_link(
            LinkSettings(transcript_bytes=0, output_limit=UNLIMITED)
        )

    def jury_ended(self) -> None:
        """Show the interactor's last output, and then report its end."""
        super().jury_ended()
        link = self.link
        link.to_solution.drain()
        assert self.jury.run
        so_far = DialogueResult(
            solution=link.solution_run or NO_RUN,
            interactor=self.jury.run,
            transcript=Transcript(),
            gave_end_of_input=link.state.gave_end_of_input,
            interactor_read_output=link.bytes_read_by_jury > 0,
        )
        self._on_interactor_end(so_far)


def _follow_program(
    debugger: Debugger,
    loop: EventLoop,
    cwd: str,
    stdin: int,
    stdout: Channel,
    show: OutputListener,
) -> RunResult | None:
    """Start the program, and show its output until it ends.

    Return None if gdb ended it, to start it again or to quit.
    """
    stderr = Channel(loop, Recorder(0), by_solution=True)
    stderr.discard()
    stderr.divert_record(partial(show, OutputStream.STDERR))
    stdout.divert_record(partial(show, OutputStream.SOLUTION))
    stdout.before_message = stderr.pump

    debugger.start_program((stdin, stdout.writer_end, stderr.writer_end), cwd)
    loop.close(stdout.writer_end)
    loop.close(stderr.writer_end)
    while True:
        debugger.wait_for_request(loop)
        stdout.pump()
        stderr.pump()
        show(OutputStream.SOLUTION, b"")
        if not debugger.is_stopped:
            break

    if debugger.exit_status is None:
        return None
    return NO_RUN._replace(status=debugger.exit_status)
