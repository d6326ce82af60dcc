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
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harness import files
from harness.process.relay import handover
from harness.process.watch.loop import Loop
from harness.process.watch.spawn import Spawn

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
    def __init__(self, process: subprocess.Popen[bytes], requests: socket.socket, spawn: Spawn) -> None:
        self._process, self._requests, self._spawn = process, requests, spawn
        self._asker: socket.socket | None = None
        self.request = ""  # the one that waits for an answer

    @property
    def gone(self) -> bool:
        return self._process.poll() is not None

    @property
    def exit_status(self) -> int | None:
        """The program's, if gdb has just told it."""
        return None if self.request in ("", handover.RUN, handover.STOPPED) else int(self.request)

    def await_request(self, loop: Loop) -> None:
        """Runs the loop until gdb asks for something, or quits."""
        self.answer()
        loop.done = False
        loop.watch(self._requests.fileno(), loop.finish)
        loop.run(lambda _: loop.finish() if self.gone else None)
        loop.forget(self._requests.fileno())
        with suppress(BlockingIOError):
            request, (descriptor,), _, _ = socket.recv_fds(self._requests, 64, 1)
            os.set_inheritable(descriptor, False)  # closing it is the answer, so no launcher may hold it too
            self.request, self._asker = request.decode(), socket.socket(fileno=descriptor)

    def await_run(self) -> bool:
        """False once gdb has quit."""
        with Loop() as loop:
            while self.request != handover.RUN and not self.gone:
                self.await_request(loop)
        return self.request == handover.RUN

    def start(self, streams: tuple[int, int, int], cwd: str) -> None:
        """Answers a request to run."""
        assert self._asker
        stack_bytes = self._spawn.allowance.stack_mb * files.MB
        order = json.dumps({"cwd": cwd, "env": self._spawn.environment(), "stack_bytes": stack_bytes}).encode()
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
    files.write(script := f"{folder}/commands.gdb", os.fsencode(_script(spawn, theirs.fileno())))
    # Ctrl-C is meant for gdb. Unlike an ignored signal, a handler is not inherited.
    on_interrupt = signal.signal(signal.SIGINT, lambda *_: None)
    argv, env = [gdb, "--quiet", "--command", script, "--args", *spawn.argv()], os.environ | {"SHELL": "/bin/sh"}
    with ours, theirs, subprocess.Popen(argv, env=env, pass_fds=[theirs.fileno()]) as process:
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
        ask=ask, ask_in_format=_escaped(ask).replace("%", "%%"), run=handover.RUN, stopped=handover.STOPPED
    )
    snapshot, folder = spawn.program.origin.snapshot, spawn.program.origin.folder
    if snapshot and folder.isprintable():
        script += f'set substitute-path "{_escaped(snapshot)}" "{_escaped(folder)}"\nset filename-display basename\n'
    return script


def _escaped(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')
