"""Connects a person's keyboard to an interactor, with no clock."""

import os
from collections.abc import Callable

from harness.model.facts import RunResult
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.spawn import Spawn

_KEYBOARD = 0
_ATOMIC_WRITE = 512  # a pipe that polls as writable takes this much


def run_with_keyboard(
    worker: Worker, interactor: Spawn, show: Callable[[bytes], None]
) -> RunResult:
    with EventLoop() as loop:
        (its_input, keys), (voice, its_output) = loop.pipe(), loop.pipe()
        os.set_blocking(voice, False)
        typing = True

        def end_input() -> None:
            nonlocal typing
            if typing:
                typing = False
                loop.forget(_KEYBOARD)
                loop.close(keys)

        def await_keys() -> None:
            loop.forget(keys)
            loop.watch(_KEYBOARD, pass_keys_on)

        def pass_keys_on() -> None:
            if typed := os.read(_KEYBOARD, _ATOMIC_WRITE):
                os.write(keys, typed)
                loop.forget(_KEYBOARD)
                loop.watch(keys, await_keys, writable=True)
            else:
                end_input()

        def listen() -> bool:
            if (data := loop.read(voice)) is None:
                return False
            show(data)
            if (
                not data
            ):  # the interactor has said its last, so the player need not press Ctrl-D
                end_input()
            return bool(data)

        def finish() -> None:
            while listen():
                pass
            loop.done = True

        child = ChildProcess(worker, loop, interactor, its_input, its_output, finish)
        loop.watch(voice, listen)
        await_keys()
        loop.run(lambda _: None)
    assert child.run
    return child.run
