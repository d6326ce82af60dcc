"""Connects a person's keyboard to an interactor.

There is no solution process, no clock and no transcript, so none of the relay's rules
apply. It uses no `Channel`, which would leave the person's terminal non-blocking.
"""

import os
from collections.abc import Callable

from harness.model.facts import RunResult
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn

_KEYBOARD = 0
_ATOMIC_WRITE_BYTES = 512  # a pipe that polls as writable takes this much


def run_with_keyboard(
    worker: Worker, interactor: Spawn, show: Callable[[bytes], None]
) -> RunResult:
    """Run an interactor on what the person types, and `show` what it writes."""
    with EventLoop() as loop:
        connection = _KeyboardConnection(loop, show)
        child = ChildProcess(
            worker,
            loop,
            interactor,
            connection.interactor_stdin,
            connection.interactor_stdout,
            connection.finish,
        )
        loop.run(lambda _seconds: None)
    assert child.run
    return child.run


class _KeyboardConnection:
    """The two pipes between the terminal and an interactor."""

    def __init__(self, loop: EventLoop, show: Callable[[bytes], None]) -> None:
        self._loop = loop
        self._show = show
        self._input_is_open = True
        self.interactor_stdin, self._to_interactor = loop.pipe()
        self._from_interactor, self.interactor_stdout = loop.pipe()
        os.set_blocking(self._from_interactor, False)
        loop.watch(self._from_interactor, self._show_output)
        self._wait_for_keys()

    def finish(self) -> None:
        """Show the last output of an interactor that has ended, and stop the loop."""
        while self._show_output():
            pass
        self._loop.finish()

    def _wait_for_keys(self) -> None:
        self._loop.forget(self._to_interactor)
        self._loop.watch(_KEYBOARD, self._pass_keys_on)

    def _pass_keys_on(self) -> None:
        typed = os.read(_KEYBOARD, _ATOMIC_WRITE_BYTES)
        if not typed:
            self._close_input()
            return
        os.write(self._to_interactor, typed)
        # Read no more until the pipe has room for it.
        self._loop.forget(_KEYBOARD)
        self._loop.watch(self._to_interactor, self._wait_for_keys, writable=True)

    def _show_output(self) -> bool:
        data = self._loop.read(self._from_interactor)
        if data is None:
            return False
        self._show(data)
        if not data:
            # The interactor has said its last, so the person need not press Ctrl-D.
            self._close_input()
        return bool(data)

    def _close_input(self) -> None:
        if self._input_is_open:
            self._input_is_open = False
            self._loop.forget(_KEYBOARD)
            self._loop.close(self._to_interactor)
