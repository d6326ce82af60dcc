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
# If the judge itself was held up, what it sees now says little about the time that it
# missed. So a tick never stands for more than this.
_MAX_TICK_S = 0.05


class EventLoop:
    """Calls handlers for ready descriptors, answers supervised calls, and ticks.

    As a context manager, it closes the descriptors that it owns when it is left.
    """

    def __init__(self) -> None:
        self._poller = select.poll()
        self._handlers: dict[int, Callable[[], object]] = {}
        self._supervisors: dict[int, Supervisor] = {}  # by their listeners
        self._owned: set[int] = set()
        self._before_next_call: Callable[[], None] | None = None
        self.done = False

    def __enter__(self) -> "EventLoop":
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self._owned:
            os.close(descriptor)

    def run(self, tick: Callable[[float], None]) -> None:
        """Handles events until `done`. `tick` gets the seconds since its last call."""
        poll = self._poller.poll
        handler_for = self._handlers.get
        last_tick = now = monotonic()
        while not self.done:
            for descriptor, events in poll((last_tick + TICK_S - now) * 1000):
                handler = handler_for(descriptor)
                if handler:
                    handler()
                elif descriptor in self._supervisors:
                    if self._before_next_call:
                        self._announce_call(self._before_next_call)
                        break  # the call may have been withdrawn since the poll
                    supervisor = self._supervisors[descriptor]
                    if events & select.POLLIN:
                        supervisor.answer_next()
                    elif events & select.POLLHUP:
                        # Its launcher has died, so no call will ever come.
                        self.stop_supervising(supervisor)
            now = monotonic()
            if now - last_tick >= TICK_S and not self.done:
                for supervisor in self._supervisors.values():
                    supervisor.retry_postponed()
                tick(min(now - last_tick, _MAX_TICK_S))
                last_tick = now = monotonic()

    def finish(self) -> None:
        """Makes `run` return."""
        self.done = True

    def watch(
        self, descriptor: int, handler: Callable[[], object], writable: bool = False
    ) -> None:
        """Calls the handler whenever the descriptor is readable, or else writable."""
        self._handlers[descriptor] = handler
        self._poller.register(descriptor, select.POLLOUT if writable else select.POLLIN)

    def forget(self, descriptor: int) -> None:
        """Stops watching a descriptor, if it is watched."""
        if self._handlers.pop(descriptor, None):
            self._poller.unregister(descriptor)

    def read(self, descriptor: int, size: int = 1 << 16) -> bytes | None:
        """Reads from a pipe that does not block, and stops watching it at its end.

        Returns None if it is empty for now.
        """
        try:
            data = os.read(descriptor, size)
        except BlockingIOError:
            return None
        if not data:
            self.forget(descriptor)
        return data

    def supervise(self, supervisor: Supervisor) -> None:
        """Has the supervisor answer each call that comes to its listener."""
        assert supervisor.listener is not None
        self._supervisors[supervisor.listener] = supervisor
        self._poller.register(supervisor.listener, select.POLLIN)

    def before_next_call(self, handler: Callable[[], None]) -> None:
        """Has `run` call the handler once, before it next answers a supervised call."""
        self._before_next_call = handler

    def _announce_call(self, handler: Callable[[], None]) -> None:
        self._before_next_call = None
        handler()

    def stop_supervising(self, supervisor: Supervisor) -> None:
        """Undoes `supervise`."""
        if supervisor.listener in self._supervisors:
            del self._supervisors[supervisor.listener]
            self._poller.unregister(supervisor.listener)

    def answer_waiting_calls(self) -> None:
        """Lets each supervisor answer a call that is waiting, outside of `run`."""
        for supervisor in self._supervisors.values():
            if supervisor.has_waiting_call():
                supervisor.answer_next()

    def own(self, descriptor: int) -> int:
        """Takes over the duty to close a descriptor, and returns it."""
        self._owned.add(descriptor)
        return descriptor

    def pipe(self) -> tuple[int, int]:
        """Makes a pipe that the loop owns. Returns its reading and writing ends."""
        ends = os.pipe()
        self._owned.update(ends)
        return ends

    def close(self, descriptor: int) -> None:
        """Closes a descriptor that the loop owns, now."""
        self.forget(descriptor)
        self._owned.remove(descriptor)
        os.close(descriptor)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Closes, at the end of a block, what the loop has come to own within it."""
        owned_before = set(self._owned)
        try:
            yield
        finally:
            for descriptor in self._owned - owned_before:
                self.close(descriptor)


def unread_bytes(pipe: int) -> int:
    """How many bytes a pipe holds."""
    count = bytearray(4)
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return int.from_bytes(count, sys.byteorder)


def read_available(pipe: int) -> bytes:
    """Reads all that a pipe holds, and never waits."""
    size = unread_bytes(pipe)
    if not size:
        return b""
    return os.read(pipe, size)
