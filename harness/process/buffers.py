"""Finds out whether a deadlocked solution has output in a buffer that it never flushed.

Closing its input usually brings such output out. But a program that was merely reading out of turn also
writes once its read fails, so the two are told apart: Python is interrupted instead, which flushes and runs
no more of the program, and for anything else the output must have been in its memory beforehand.
"""

import os
import signal
from contextlib import suppress

from harness.files import MB
from harness.process import family
from harness.process.usage import Process

_LARGEST_SNAPSHOT = 32 * MB
_COMPARED_BYTES = 64


class BufferProbe:
    def __init__(self, processes: list[Process]) -> None:
        last = processes[-1].pid  # the innermost, behind any wrapper
        self.interrupted = family.read_proc(f"{last}/comm").startswith((b"python", b"pypy"))
        self._memory = None if self.interrupted else _writable_memory(last)
        if self.interrupted:
            family.kill(last, signal.SIGINT)

    def conclude(self, output: bytes, exited: bool) -> bytes | None:
        """The held-back output; b"" if there was none; None if that cannot be told."""
        if self.interrupted:
            return output or (b"" if exited else None)
        if not output or self._memory is None:
            return None
        first_line = output[:_COMPARED_BYTES].splitlines(keepends=True)[0]
        return output if any(first_line in region for region in self._memory) else b""


def _writable_memory(pid: int) -> list[bytes] | None:
    regions = []
    for line in family.read_proc(f"{pid}/maps").splitlines():
        span, permissions = line.split()[:2]
        if permissions.startswith(b"rw"):
            regions.append(tuple(int(address, 16) for address in span.split(b"-")))
    if sum(end - start for start, end in regions) <= _LARGEST_SNAPSHOT:
        with suppress(OSError, OverflowError), open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            return [os.pread(memory.fileno(), end - start, start) for start, end in regions]
    return None
