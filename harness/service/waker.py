"""Wakes a thread that waits for descriptors."""

import socket
from contextlib import suppress


class Waker:
    """A descriptor that any thread can make readable."""

    def __init__(self) -> None:
        self._reading_end, self._writing_end = socket.socketpair()
        self._reading_end.setblocking(False)
        self._writing_end.setblocking(False)
        self.descriptor = self._reading_end.fileno()

    def wake(self) -> None:
        """Makes it readable until the next `reset`."""
        with suppress(OSError):  # it is full of wake-ups already, or closed
            self._writing_end.send(b"\0")

    def reset(self) -> None:
        """Call it before looking for what the wake-ups were about."""
        with suppress(BlockingIOError):
            self._reading_end.recv(1 << 16)

    def close(self) -> None:
        """Closes it. To wake it then does nothing."""
        self._writing_end.close()
        self._reading_end.close()
