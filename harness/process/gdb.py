"""Runs gdb on the person's terminal, and hears from it when the program starts, stops and ends.

gdb starts the program through `handover.py`, which gets its streams from here, so every `run` has a fresh set. The same
script is called at each stop, and holds gdb back until all that the program wrote has been shown.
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

from harness import files
from harness.model.facts import DialogueResult, RunResult, Transcript
from harness.process import gdb_handover
from harness.process import gdb_handover as handover
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.relay.channel import Channel, Recorder
from harness.process.spawn import Spawn

_PATIENCE_S = 5
_SCRIPT = """
set startup-with-shell on
set exec-wrapper {ask} {run}
define hook-stop
  if $_thread != 0
    shell {ask} {stopped}
  else
    eval "shell {ask_in_format} %d", $_isvoid($_exitcode) ? -$_exitsignal : $_exitcode
  end
end
"""


class Debugger:
    def __init__(
        self, process: subprocess.Popen[bytes], requests: socket.socket, spawn: Spawn
    ) -> None:
        self._process, self._requests, self._spawn = process, requests, spawn
        self._asker: socket.socket | None = None
        self.request = ""  # the one that waits for an answer

    @property
    def gone(self) -> bool:
        return self._process.poll() is not None

    @property
    def exit_status(self) -> int | None:
        """The program's, if gdb has just told it."""
        return (
            None
            if self.request in ("", handover.RUN, handover.STOPPED)
            else int(self.request)
        )

    def await_request(self, loop: EventLoop) -> None:
        """Runs the loop until gdb asks for something, or quits."""
        self.answer()
        loop.done = False
        loop.watch(self._requests.fileno(), loop.finish)
        loop.run(lambda _: loop.finish() if self.gone else None)
        loop.forget(self._requests.fileno())
        with suppress(BlockingIOError):
            request, (descriptor,), _, _ = socket.recv_fds(self._requests, 64, 1)
            os.set_inheritable(
                descriptor, False
            )  # closing it is the answer, so no launcher may hold it too
            self.request, self._asker = (
                request.decode(),
                socket.socket(fileno=descriptor),
            )

    def await_run(self) -> bool:
        """False once gdb has quit."""
        with EventLoop() as loop:
            while self.request != handover.RUN and not self.gone:
                self.await_request(loop)
        return self.request == handover.RUN

    def start(self, streams: tuple[int, int, int], cwd: str) -> None:
        """Answers a request to run."""
        assert self._asker
        stack_bytes = self._spawn.resource_limits.stack_mb * files.MB
        order = json.dumps(
            {"cwd": cwd, "env": self._spawn.environment(), "stack_bytes": stack_bytes}
        ).encode()
        with suppress(ConnectionError):  # it was interrupted, which gdb reports
            socket.send_fds(self._asker, [order[:1]], streams)
            self._asker.sendall(order[1:])
        self.answer()

    def answer(self) -> None:
        if self._asker:
            self._asker.close()
        self.request, self._asker = "", None


@contextmanager
def open_debugger(gdb: str, spawn: Spawn, folder: str) -> Iterator[Debugger]:
    ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
    ours.setblocking(False)
    files.write(
        script := f"{folder}/commands.gdb", os.fsencode(_script(spawn, theirs.fileno()))
    )
    # Ctrl-C is meant for gdb. Unlike an ignored signal, a handler is not inherited.
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    argv, env = (
        [gdb, "--quiet", "--command", script, "--args", *spawn.argv()],
        os.environ | {"SHELL": "/bin/sh"},
    )
    with (
        ours,
        theirs,
        subprocess.Popen(argv, env=env, pass_fds=[theirs.fileno()]) as process,
    ):
        debugger = Debugger(process, ours, spawn)
        try:
            yield debugger
        finally:
            debugger.answer()
            ours.close()
            process.terminate()  # gdb then ends the program, and puts the terminal right
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE_S)
            process.kill()
            signal.signal(signal.SIGINT, on_interrupt)


def _script(spawn: Spawn, descriptor: int) -> str:
    ask = shlex.join([sys.executable, "-I", "-S", handover.__file__, str(descriptor)])
    script = _SCRIPT.format(
        ask=ask,
        ask_in_format=_escaped(ask).replace("%", "%%"),
        run=handover.RUN,
        stopped=handover.STOPPED,
    )
    snapshot, folder = spawn.program.origin.snapshot, spawn.program.origin.folder
    if snapshot and folder.isprintable():
        script += f'set substitute-path "{_escaped(snapshot)}" "{_escaped(folder)}"\nset filename-display basename\n'
    return script


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


# One run of a program under gdb, on a file or against an interactor. No clock runs while the program lives.

_UNMEASURED = RunResult(status=0, stop=None, cpu_s=0, wall_s=0, memory_mb=0)


class Voice(Enum):
    SOLUTION = auto()
    INTERACTOR = auto()
    STDERR = auto()


# It gets no bytes when the program has stopped, and a line that is still open should be shown too.
Listener = Callable[[Voice, bytes], None]


class _Streams:
    """The program's two outputs, which are shown as they come."""

    def __init__(
        self,
        loop: EventLoop,
        debugger: Debugger,
        hear: Listener,
        on_change: Callable[[], None],
    ) -> None:
        self.loop, self.debugger, self.hear = loop, debugger, hear
        self.stderr = self.channel(Voice.STDERR, on_change)
        self.stderr.discard()
        self.output = self.channel(Voice.SOLUTION, on_change)
        self.output.before_message = self.stderr.pump

    def channel(self, voice: Voice, on_change: Callable[[], None]) -> Channel:
        channel = Channel(self.loop, Recorder(0), voice is Voice.SOLUTION, on_change)
        channel.divert(lambda data: self.hear(voice, data))
        return channel

    def start(self, stdin: int, cwd: str) -> None:
        self.debugger.start(
            (stdin, self.output.writer_end, self.stderr.writer_end), cwd
        )
        for channel in (self.output, self.stderr):
            self.loop.close(channel.writer_end)

    def follow(self) -> RunResult | None:
        """Until the program ends. None if gdb ended it, to start it again or to quit."""
        while True:
            self.debugger.await_request(self.loop)
            self.output.pump()
            self.stderr.pump()
            self.hear(Voice.SOLUTION, b"")
            if self.debugger.request != gdb_handover.STOPPED:
                status = self.debugger.exit_status
                return None if status is None else _UNMEASURED._replace(status=status)


def debug_batch(
    debugger: Debugger, cwd: str, stdin: str, hear: Listener
) -> RunResult | None:
    with EventLoop() as loop:
        streams = _Streams(loop, debugger, hear, lambda: None)
        streams.output.discard()
        streams.start(loop.own(os.open(stdin, os.O_RDONLY)), cwd)
        return streams.follow()


class DebuggedDialogue:
    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        debugger: Debugger,
        interactor: Spawn,
        hear: Listener,
        on_end: Callable[[DialogueResult], None],
    ) -> None:
        """`on_end` gets the facts so far as soon as the interactor has ended."""
        self._worker, self._loop, self._on_end = worker, loop, on_end
        self._streams = _Streams(loop, debugger, hear, self._pass_on_end)
        self._up, self._down = (
            self._streams.output,
            self._streams.channel(Voice.INTERACTOR, self._pass_on_end),
        )
        self._jury = ChildProcess(
            worker,
            loop,
            interactor,
            self._up.reader_end,
            self._down.writer_end,
            self._jury_ended,
        )
        self._solution: RunResult | None = None
        self._heard = False

    def run(self, cwd: str) -> DialogueResult | None:
        """None if the program was not run to its end."""
        self._streams.start(self._down.reader_end, cwd)
        self._solution = self._streams.follow()
        if self._solution is None:
            if self._jury.run is None:
                self._worker.end_all()
            return None
        self._up.drain()
        self._down.discard()
        self._jury.sample()
        self._jury.restart_clock()
        self._loop.done = self._jury.run is not None
        self._loop.run(self._wind_up)
        return self._facts()

    def _facts(self) -> DialogueResult:
        assert self._jury.run
        return DialogueResult(
            solution=self._solution or _UNMEASURED,
            interactor=self._jury.run,
            transcript=Transcript(),
            gave_end_of_input=self._up.closed,
            heard=self._heard,
        )

    def _pass_on_end(self) -> None:
        if self._down.ended and not self._down.queue:
            self._down.close()

    def _jury_ended(self) -> None:
        self._heard = self._up.taken > 0
        self._up.discard()
        self._down.drain()
        self._on_end(self._facts())
        if self._solution:
            self._loop.finish()

    def _wind_up(self, seconds: float) -> None:
        """After a crash the interactor first takes all that was written, so that it can still reject that."""
        assert self._solution
        self._jury.sample()
        idle = self._jury.asleep or not self._worker.has_proc
        if not self._up.queue and (
            self._solution.clean or (idle and not self._up.in_flight)
        ):
            self._up.close()
        self._jury.idle_s += seconds if idle else 0
        self._jury.enforce()
