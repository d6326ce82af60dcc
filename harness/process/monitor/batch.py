"""Runs a program from an input file to its end, and captures its output."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from harness import files, log
from harness.model.facts import RunResult, StopReason
from harness.model.programs import Strings
from harness.process.launcher import kernel, messages
from harness.process.monitor.child import (
    ChildProcess,
    run_result,
    send_start,
    start_message,
)
from harness.process.monitor.event_loop import EventLoop, read_available
from harness.process.monitor.worker import Worker
from harness.process.spawn import Role, Spawn
from harness.records import NamedTuple

_OUTPUT_BYTES_IN_MEMORY = files.MB
_MAX_INPUT_BYTES_IN_SERIES = files.MB  # all inputs of a series are in memory at once
_DEFAULT_PIPE_BYTES = 1 << 16
_F_SETPIPE_SZ = 1031
_F_ADD_SEALS = 1033
_SEAL_SIZE_AND_CONTENT = 2 | 4 | 8


class CapturedOutput:
    """A program's standard output: in memory while it is small, and then in a file.

    The harness writes the file itself, so that a full disk is its own failure and not
    the program's.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._unwritten: list[bytes] = []
        self._has_file = False
        self.size = 0

    def add(self, data: bytes) -> None:
        """Appends to it."""
        blocks_before = self.size // _OUTPUT_BYTES_IN_MEMORY
        self._unwritten.append(data)
        self.size += len(data)
        if self.size // _OUTPUT_BYTES_IN_MEMORY > blocks_before:
            self.as_file()

    def as_file(self) -> str:
        """Writes all of it to its file, and returns the path."""
        if not self._has_file:
            # Truncating instead would make ext4 write the file out on close.
            with suppress(FileNotFoundError):
                os.unlink(self._path)
        try:
            with open(self._path, "ab") as file:
                file.writelines(self._unwritten)
        except OSError as error:
            error.filename = self._path
            raise
        self._unwritten = []
        self._has_file = True
        return self._path

    def chunks(self) -> Iterator[bytes]:
        """Yields its content in pieces."""
        if self._has_file:
            yield from files.chunks(self._path)
        yield from self._unwritten

    def read(self) -> bytes:
        """Returns its whole content."""
        return b"".join(self.chunks())


def run_batch(
    worker: Worker, spawn: Spawn, stdin: str = os.devnull, name: str = "stdout"
) -> tuple[RunResult, CapturedOutput]:
    """Runs a program once. Its output lasts until the next run with the same `name`."""
    worker.cores.use_single_core(False)
    with EventLoop() as loop:
        stdout_pipe, its_stdout = loop.pipe()
        its_stdin = open_input(loop, spawn, stdin)
        child = ChildProcess(worker, loop, spawn, its_stdin, its_stdout, loop.finish)
        return _watch_to_end(loop, child, stdout_pipe, f"{worker.folder}/{name}")


def run_series(
    worker: Worker,
    spawn: Spawn,
    cases: Sequence[tuple[Strings, str]],
    patience_s: float,
) -> list[tuple[RunResult, CapturedOutput]]:
    """Runs a brief program on several cases as a series, with one message each way.

    Each case is its arguments and the path of its input. Returns the runs of the first
    few cases; the rest were not started.

    A program that ends within `patience_s` needs no sampling, since its figures are
    checked at its exit. At a run that lasts longer the launcher stops, and hands that
    run over to be watched like any other. It also stops after a run that has left a
    process or changed a folder.
    """
    worker.cores.use_single_core(False)
    with EventLoop() as loop:
        pipes = _start_series(worker, loop, spawn, cases, patience_s)
        if not pipes:
            return []
        reply = worker.launcher(spawn.role).wait_for_reply()
        if not isinstance(reply, messages.SeriesEnded):
            return []  # an ordinary run will say why it cannot be started
        runs = _series_results(worker, spawn, reply, pipes)
        if reply.is_still_running:
            stdout_pipe, stderr_pipe = pipes[len(runs)]
            child = _HandedOverChild(worker, loop, spawn, stderr_pipe)
            output_path = f"{worker.folder}/last-output"
            runs.append(_watch_to_end(loop, child, stdout_pipe, output_path))
    return runs


def open_input(loop: EventLoop, spawn: Spawn, path: str) -> int:
    """Opens a file as a program's standard input. The loop owns the descriptor."""
    source = loop.own(os.open(path, os.O_RDONLY))
    needs_copy = spawn.role is Role.SOLUTION or spawn.program.access is not None
    if needs_copy and sys.platform == "linux":
        return _private_copy(loop, source, os.fstat(source).st_size)
    return source


def _private_copy(loop: EventLoop, source: int, size: int) -> int:
    """Copies a file to a sealed, nameless one, which gives no way to the test data.

    Unlike a pipe, it can be mapped, or opened again as /dev/stdin.
    """
    copy = loop.own(kernel.memfd_create())
    while size > 0:
        copied = os.sendfile(copy, source, None, size)
        if not copied:
            break
        size -= copied
    fcntl.fcntl(copy, _F_ADD_SEALS, _SEAL_SIZE_AND_CONTENT)
    os.lseek(copy, 0, os.SEEK_SET)
    return copy


def _watch_to_end(
    loop: EventLoop, child: ChildProcess, stdout_pipe: int, output_path: str
) -> tuple[RunResult, CapturedOutput]:
    """Takes a child's output and enforces its limits. Its end must finish the loop."""
    output = CapturedOutput(output_path)
    max_output_bytes = child.spawn.resource_limits.output_mb * files.MB

    def read_output() -> bool:
        """Returns whether it got any, and may read more."""
        data = loop.read(stdout_pipe, files.CHUNK)
        if not data:
            return False
        output.add(data)
        if output.size > max_output_bytes:
            child.stop(StopReason.OUTPUT)
            loop.forget(stdout_pipe)
            return False
        if len(data) == _DEFAULT_PIPE_BYTES:
            _enlarge_pipe(stdout_pipe)
        return True

    def tick(seconds: float) -> None:
        if not child.active:
            return
        child.sample()
        # A program that waits for the harness to take its output is not idle.
        if child.asleep and not read_output():
            child.idle_s += seconds
        child.enforce_limits()

    os.set_blocking(stdout_pipe, False)
    loop.watch(stdout_pipe, read_output)
    loop.run(tick)
    while read_output():
        pass
    run = child.run
    assert run
    if output.size > max_output_bytes and run.stop is None:
        run = run._replace(stop=StopReason.OUTPUT)
    return run, output


def _enlarge_pipe(pipe: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, _F_SETPIPE_SZ, files.MB)


class _OutputPipes(NamedTuple):
    """The worker's ends of the pipes of one run of a series."""

    stdout: int
    stderr: int


class _HandedOverChild(ChildProcess):
    """A run of a series that has outlasted its patience, and so is running already."""

    def __init__(
        self, worker: Worker, loop: EventLoop, spawn: Spawn, stderr_pipe: int
    ) -> None:
        self._stderr_pipe = stderr_pipe
        super().__init__(worker, loop, spawn, -1, None, loop.finish)

    def _start(self, stdin: int, stdout: int | None) -> int:
        return self._stderr_pipe


def _start_series(
    worker: Worker,
    loop: EventLoop,
    spawn: Spawn,
    cases: Sequence[tuple[Strings, str]],
    patience_s: float,
) -> list[_OutputPipes]:
    """Starts a series of the cases before the first large one."""
    pipes: list[_OutputPipes] = []
    streams: list[int] = []
    for _, input_path in cases:
        source = loop.own(os.open(input_path, os.O_RDONLY))
        size = os.fstat(source).st_size
        if size > _MAX_INPUT_BYTES_IN_SERIES:
            break
        stdout_pipe, its_stdout = loop.pipe()
        stderr_pipe, its_stderr = loop.pipe()
        pipes.append(_OutputPipes(stdout_pipe, stderr_pipe))
        streams += [_private_copy(loop, source, size), its_stdout, its_stderr]
    if not pipes:
        return []

    scratch = worker.scratch(spawn.role)
    scratch.reset(spawn.links)
    message = start_message(worker, spawn._replace(args=()))
    message.series = tuple(arguments for arguments, _ in cases[: len(pipes)])
    message.patience_s = patience_s
    message.watched_folders = (scratch.path, scratch.temporary)
    log.debug("series: it is started for up to %d cases", len(pipes))
    send_start(worker, spawn, message, tuple(streams))
    for descriptor in streams:
        loop.close(descriptor)
    return pipes


def _series_results(
    worker: Worker, spawn: Spawn, reply: messages.SeriesEnded, pipes: list[_OutputPipes]
) -> list[tuple[RunResult, CapturedOutput]]:
    """The results of the runs that have ended."""
    launcher = worker.launcher(spawn.role)
    scratch = worker.scratch(spawn.role)
    counted = launcher.counted_usage(still_running=reply.is_still_running)
    results = []
    for index, encoded in enumerate(reply.runs):
        ended = messages.decode(encoded)
        assert isinstance(ended, messages.Ended)
        is_last = index == len(reply.runs) - 1 and not reply.is_still_running
        run = run_result(
            spawn,
            scratch,
            ended,
            counted[index],
            floor_mb=launcher.memory_floor_mb(ended.memory_mb),
            stderr=spawn.program.origin.restore(read_available(pipes[index].stderr)),
            check_files=is_last,  # no other run of a series can have left any
        )
        output = CapturedOutput(f"{worker.folder}/output")
        output.add(read_available(pipes[index].stdout))
        results.append((run, output))
    log.debug("series: %d runs have ended", len(results))
    return results
