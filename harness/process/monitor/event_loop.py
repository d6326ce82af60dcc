"""The event loop that a worker runs while programs do."""

import fcntl
import os
import select
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from harness.process.sandbox.supervisor import Supervisor

TICK_S = 0.01
# If the judge itself was held up, what it sees now says little about the time that it missed.
_LONGEST_CHARGE_S = 0.05


def unread_bytes(pipe: int) -> int:
    return int.from_bytes(
        fcntl.ioctl(pipe, termios.FIONREAD, b"\0\0\0\0"), sys.byteorder
    )


def rest_of(pipe: int) -> bytes:
    """It never waits, and takes all that the pipe holds."""
    size = unread_bytes(pipe)
    return os.read(pipe, size) if size else b""


class EventLoop:
    def __init__(self) -> None:
        self._poller = select.poll()
        self._handlers: dict[int, Callable[[], object]] = {}
        self._owned: set[int] = set()
        self._supervisors: dict[int, Supervisor] = {}  # by their listeners
        self.done = False

    def __enter__(self) -> "EventLoop":
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self._owned:
            os.close(descriptor)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Closes, when it is left, what the loop has come to own meanwhile."""
        before = set(self._owned)
        try:
            yield
        finally:
            for descriptor in self._owned - before:
                self.close(descriptor)

    def own(self, descriptor: int) -> int:
        """The loop closes what it owns when it is left."""
        self._owned.add(descriptor)
        return descriptor

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self._owned.update(ends)
        return ends

    def watch(
        self, descriptor: int, handler: Callable[[], object], writable: bool = False
    ) -> None:
        self._handlers[descriptor] = handler
        self._poller.register(descriptor, select.POLLOUT if writable else select.POLLIN)

    def supervise(self, supervisor: Supervisor) -> None:
        assert supervisor.listener is not None
        self._supervisors[supervisor.listener] = supervisor
        self._poller.register(supervisor.listener, select.POLLIN)

    def stop_supervising(self, supervisor: Supervisor) -> None:
        if supervisor.listener in self._supervisors:
            del self._supervisors[supervisor.listener]
            self._poller.unregister(supervisor.listener)

    def read(self, descriptor: int, size: int = 1 << 16) -> bytes | None:
        """From a pipe that does not block. None if it is empty for now; at its end it is no longer watched."""
        try:
            data = os.read(descriptor, size)
        except BlockingIOError:
            return None
        if not data:
            self.forget(descriptor)
        return data

    def forget(self, descriptor: int) -> None:
        if self._handlers.pop(descriptor, None):
            self._poller.unregister(descriptor)

    def close(self, descriptor: int) -> None:
        self.forget(descriptor)
        self._owned.remove(descriptor)
        os.close(descriptor)

    def finish(self) -> None:
        self.done = True

    def run(self, tick: Callable[[float], None]) -> None:
        """Handles events until `done` is set. `tick` gets the seconds since its last call."""
        poll, find = self._poller.poll, self._handlers.get
        last = now = monotonic()
        while not self.done:
            for descriptor, events in poll((last + TICK_S - now) * 1000):
                handler = find(descriptor)
                if handler:
                    handler()
                elif descriptor in self._supervisors and events & select.POLLIN:
                    self._supervisors[descriptor].answer_next()
                elif descriptor in self._supervisors and events & select.POLLHUP:
                    # Its launcher has died, and waiting for a call would take for ever.
                    self.stop_supervising(self._supervisors[descriptor])
            now = monotonic()
            if now - last >= TICK_S and not self.done:
                for supervisor in self._supervisors.values():
                    supervisor.retry_postponed()
                tick(min(now - last, _LONGEST_CHARGE_S))
                last = now = monotonic()

    def answer_waiting_calls(self) -> None:
        for supervisor in self._supervisors.values():
            if supervisor.has_waiting_call():
                supervisor.answer_next()
