"""Runs one program from a file to its end."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from harness import files, log
from harness.model.facts import RunResult, StopReason
from harness.model.programs import Words
from harness.process.launcher import kernel, messages
from harness.process.monitor.child import (
    ChildProcess,
    finished_run,
    send_order,
    start_order,
)
from harness.process.monitor.event_loop import EventLoop, rest_of
from harness.process.monitor.launcher_client import LauncherClient
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn

_IN_MEMORY = files.MB
_F_SETPIPE_SZ, _F_ADD_SEALS = 1031, 1033
_SEAL_SIZE_AND_CONTENT = 2 | 4 | 8


class CapturedOutput:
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


def run_batch(
    worker: Worker, spawn: Spawn, stdin: str = os.devnull, name: str = "stdout"
) -> tuple[RunResult, CapturedOutput]:
    """The output is good until the next run of the same `name`."""
    worker.cores.share_one(False)
    with EventLoop() as loop:
        ours, theirs = loop.pipe()
        source = open_input(loop, spawn, stdin)
        return watch_to_end(
            worker,
            loop,
            ChildProcess(worker, loop, spawn, source, theirs, loop.finish),
            ours,
            name,
        )


def watch_to_end(
    worker: Worker, loop: EventLoop, child: ChildProcess, stdout: int, name: str
) -> tuple[RunResult, CapturedOutput]:
    """The child's end must finish the loop."""
    output = CapturedOutput(f"{worker.folder}/{name}")
    limit = child.spawn.resource_limits.output_mb * files.MB

    def collect() -> bool:
        if not (data := loop.read(stdout, files.CHUNK)):
            return False
        output.add(data)
        if output.size > limit:
            child.stop(StopReason.OUTPUT)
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
    return child.run._replace(
        stop=child.run.stop or StopReason.OUTPUT
    ) if output.size > limit else child.run, output


def _enlarge(pipe: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, _F_SETPIPE_SZ, files.MB)


def open_input(loop: EventLoop, spawn: Spawn, path: str) -> int:
    """The descriptor for a program's standard input."""
    source = loop.own(os.open(path, os.O_RDONLY))
    gets_copy = spawn.role is Role.SOLUTION or spawn.program.access
    return (
        private_copy(loop, source) if gets_copy and sys.platform == "linux" else source
    )


def private_copy(loop: EventLoop, source: int) -> int:
    """A nameless copy can be mapped, or opened again as /dev/stdin, and gives no way to the test data."""
    copy = loop.own(kernel.memory_file())
    left = os.fstat(source).st_size
    while left > 0 and (sent := os.sendfile(copy, source, None, left)):
        left -= sent
    fcntl.fcntl(copy, _F_ADD_SEALS, _SEAL_SIZE_AND_CONTENT)
    os.lseek(copy, 0, os.SEEK_SET)
    return copy


# Runs a brief program on several inputs, one after the other, for one message each way.
#
# A program that ends within a few ticks needs no sampling, since its figures are checked at its exit. Watching it only
# adds the cost of waking the worker. A launcher gives each run of a series that long. At a run that lasts it stops, and
# hands it over to be watched as any other. It also stops after a run that has changed its folder.

_LARGEST_INPUT = files.MB  # all inputs of a series are in memory at once


class _OutputPipes(NamedTuple):
    """The worker's ends of one run's pipes."""

    stdout: int
    stderr: int


class _LastingChild(ChildProcess):
    """A run that has outlasted the launcher's patience, and is still going."""

    def __init__(
        self, worker: Worker, loop: EventLoop, spawn: Spawn, stderr: int
    ) -> None:
        self._stderr_pipe = stderr
        super().__init__(worker, loop, spawn, -1, None, loop.finish)

    def _start(self, stdin: int, stdout: int | None) -> int:
        return self._stderr_pipe


def run_batches(
    worker: Worker, spawn: Spawn, cases: Sequence[tuple[Words, str]], patience_s: float
) -> list[tuple[RunResult, CapturedOutput]]:
    """Each case is its arguments and its input. Returns the runs of the first few; the rest were not started."""
    worker.cores.share_one(False)
    with EventLoop() as loop:
        pipes = _start(worker, loop, spawn, cases, patience_s)
        if not pipes:
            return []
        launcher = worker.launcher(spawn.role)
        reply = _await_reply(launcher, loop)
        if not isinstance(
            reply, messages.Ran
        ):  # an ordinary run will say why it cannot be started
            return []
        runs = _finished_runs(worker, spawn, reply, pipes)
        if reply.lasting:
            lasting = pipes[len(runs)]
            child = _LastingChild(worker, loop, spawn, lasting.stderr)
            runs.append(
                watch_to_end(worker, loop, child, lasting.stdout, "last-output")
            )
    return runs


def _start(
    worker: Worker,
    loop: EventLoop,
    spawn: Spawn,
    cases: Sequence[tuple[Words, str]],
    patience_s: float,
) -> list[_OutputPipes]:
    """Sends the order for the cases up to the first large one."""
    pipes: list[_OutputPipes] = []
    streams: list[int] = []
    for _, path in cases:
        source = loop.own(os.open(path, os.O_RDONLY))
        if os.fstat(source).st_size > _LARGEST_INPUT:
            break
        stdout, its_stdout = loop.pipe()
        stderr, its_stderr = loop.pipe()
        stdin = private_copy(loop, source)
        pipes.append(_OutputPipes(stdout, stderr))
        streams += stdin, its_stdout, its_stderr
    if not pipes:
        return []
    scratch = worker.scratch[spawn.role]
    scratch.reset(spawn.links)
    order = start_order(worker, spawn._replace(args=()))
    order.series = tuple(arguments for arguments, _ in cases[: len(pipes)])
    order.patience_s = patience_s
    order.watched_folders = scratch.path, scratch.temporary
    log.debug("series: it is started for up to %d cases", len(pipes))
    send_order(worker, spawn, order, tuple(streams))
    for descriptor in streams:
        loop.close(descriptor)
    return pipes


def _await_reply(launcher: LauncherClient, loop: EventLoop) -> messages.Message:
    replies = []

    def take(reply: messages.Message) -> None:
        replies.append(reply)
        loop.finish()

    launcher.watch(loop, take)
    loop.run(lambda _: None)
    loop.done = False
    return replies[0]


def _finished_runs(
    worker: Worker, spawn: Spawn, reply: messages.Ran, pipes: list[_OutputPipes]
) -> list[tuple[RunResult, CapturedOutput]]:
    launcher = worker.launcher(spawn.role)
    counted = launcher.counted_usage(still_running=reply.lasting)
    floor_mb = launcher.memory_floor_mb()
    runs = []
    for place, (status, cpu_s, wall_s, memory_mb) in enumerate(reply.ends):
        ended = messages.Ended(
            status=status,
            cpu_s=cpu_s,
            wall_s=wall_s,
            memory_mb=memory_mb,
            stack_bytes=reply.stack_bytes,
        )
        # Only the last run of a series can have left files.
        is_last = place == len(reply.ends) - 1 and not reply.lasting
        run = finished_run(
            worker, spawn, ended, counted[place], floor_mb, check_files=is_last
        )
        stderr = spawn.program.origin.restore(rest_of(pipes[place].stderr))
        output = CapturedOutput(f"{worker.folder}/output")
        output.add(rest_of(pipes[place].stdout))
        runs.append((run._replace(stderr=stderr), output))
    log.debug("series: %d runs have ended", len(runs))
    return runs
