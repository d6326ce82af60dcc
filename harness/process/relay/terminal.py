"""Reads a solution's output from a terminal, for `--pty`."""

import tty
from collections.abc import Callable

from pexpect import EOF, TIMEOUT
from pexpect.fdpexpect import fdspawn


def raw_reader(ours: int, theirs: int) -> Callable[[int, int], bytes]:
    """Make a terminal pass bytes unchanged, and return a stand-in for `os.read`."""
    # Any other mode turns LF into CRLF, and gives control characters a meaning.
    tty.setraw(theirs)
    terminal: fdspawn[bytes] = fdspawn(ours, use_poll=True)

    def read(_descriptor: int, size: int) -> bytes:
        try:
            return terminal.read_nonblocking(size, timeout=0)
        except TIMEOUT:
            raise BlockingIOError from None
        except EOF:
            return b""

    return read
