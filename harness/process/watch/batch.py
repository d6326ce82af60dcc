"""Runs one program from a file to its end."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from harness import files
from harness.model.facts import Run, Stop
from harness.process.launcher import kernel
from harness.process.watch.child import Child
from harness.process.watch.loop import Loop
from harness.process.watch.spawn import Account, Spawn
from harness.process.watch.worker import Worker

_IN_MEMORY = files.MB
_F_SETPIPE_SZ, _F_ADD_SEALS = 1031, 1033
_SEAL_SIZE_AND_CONTENT = 2 | 4 | 8


class Output:
    """A program's standard output: in memory while it is small, then in a file.

    The harness writes the file itself, so that a full disk is its own failure and not the program's.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._pieces: list[bytes] = []
        self._on_disk = False
        self.size = 0

    def add(self, data: bytes) -> None:
        self._pieces.append(data)
        before, self.size = self.size, self.size + len(data)
        if self.size // _IN_MEMORY > before // _IN_MEMORY:
            self.as_file()

    def as_file(self) -> str:
        if not self._on_disk:
            # Truncating instead would make ext4 write the file out on close.
            with suppress(FileNotFoundError):
                os.unlink(self._path)
        try:
            with open(self._path, "ab") as file:
                file.writelines(self._pieces)
        except OSError as error:
            error.filename = self._path
            raise
        self._pieces, self._on_disk = [], True
        return self._path

    def chunks(self) -> Iterator[bytes]:
        if self._on_disk:
            yield from files.chunks(self._path)
        yield from self._pieces

    def read(self) -> bytes:
        return b"".join(self.chunks())


def run_batch(worker: Worker, spawn: Spawn, stdin: str = os.devnull, name: str = "stdout") -> tuple[Run, Output]:
    """The output is good until the next run of the same `name`."""
    worker.cores.share_one(False)
    with Loop() as loop:
        ours, theirs = loop.pipe()
        source = open_input(loop, spawn, stdin)
        return watch_to_end(worker, loop, Child(worker, loop, spawn, source, theirs, loop.finish), ours, name)


def watch_to_end(worker: Worker, loop: Loop, child: Child, stdout: int, name: str) -> tuple[Run, Output]:
    """The child's end must finish the loop."""
    output = Output(f"{worker.folder}/{name}")
    limit = child.spawn.allowance.output_mb * files.MB

    def collect() -> bool:
        if not (data := loop.read(stdout, files.CHUNK)):
            return False
        output.add(data)
        if output.size > limit:
            child.stop(Stop.OUTPUT)
            loop.forget(stdout)
            return False
        if len(data) == 1 << 16:
            _enlarge(stdout)
        return True

    def tick(seconds: float) -> None:
        if child.active:
            child.sample()
            # A program that waits for the harness to take its output is not idle.
            if child.asleep and not collect():
                child.idle_s += seconds
            child.enforce()

    os.set_blocking(stdout, False)
    loop.watch(stdout, collect)
    loop.run(tick)
    while collect():
        pass
    assert child.run
    return child.run._replace(stop=child.run.stop or Stop.OUTPUT) if output.size > limit else child.run, output


def _enlarge(pipe: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, _F_SETPIPE_SZ, files.MB)


def open_input(loop: Loop, spawn: Spawn, path: str) -> int:
    """The descriptor for a program's standard input."""
    source = loop.own(os.open(path, os.O_RDONLY))
    gets_copy = spawn.account is Account.SOLUTION or spawn.program.access
    return private_copy(loop, source) if gets_copy and sys.platform == "linux" else source


def private_copy(loop: Loop, source: int) -> int:
    """A nameless copy can be mapped, or opened again as /dev/stdin, and gives no way to the test data."""
    copy = loop.own(kernel.memory_file())
    left = os.fstat(source).st_size
    while left > 0 and (sent := os.sendfile(copy, source, None, left)):
        left -= sent
    fcntl.fcntl(copy, _F_ADD_SEALS, _SEAL_SIZE_AND_CONTENT)
    os.lseek(copy, 0, os.SEEK_SET)
    return copy
