"""The FIFOs through which a manager and a solution's processes reach the relay.

Each side has FIFOs of its own, with the relay at their far ends. So no `open` waits for the other side, in whatever
order the two open them, and a side that never opens one holds nobody up.
"""

import os
from contextlib import suppress

from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.relay.channel import Channel


def make_pair(folder: str, name: str) -> tuple[str, str]:
    for path in (pair := (f"{folder}/{name}-a", f"{folder}/{name}-b")):
        os.mkfifo(path, 0o600)
    return pair


def pulse(fifo: str) -> None:
    """Comes and goes as a writer. A reader that is stuck in `open` then gets what is left, and end of input."""
    with suppress(
        OSError
    ):  # a program that took away its own right to the FIFO is left waiting
        os.close(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK))


class Undirected:
    """One of a manager's FIFOs, held at both ends while it is not known which way the manager uses it."""

    def __init__(self, loop: EventLoop, path: str) -> None:
        self._loop, self.path = loop, path
        self.descriptor = loop.own(os.open(path, os.O_RDWR | os.O_NONBLOCK))
        self.inode = os.fstat(self.descriptor).st_ino

    @property
    def is_written_to(self) -> bool:
        return unread_bytes(self.descriptor) > 0

    def let_manager_read(self, channel: Channel) -> None:
        channel.join_reader(self.path)
        self._loop.close(self.descriptor)

    def let_manager_write(self, channel: Channel) -> None:
        """A FIFO reports its end only once a writer has come since it was opened, so ours must be gone by then."""
        reader = self._loop.own(
            os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        )  # no write meets SIGPIPE meanwhile
        self._loop.close(self.descriptor)
        channel.join_writers_fifo(self.path)
        if unread_bytes(reader):  # the manager has come, and may have gone already
            pulse(self.path)
        self._loop.close(reader)
