"""Runs a brief program on several inputs, one after the other, for one message each way.

A program that ends within a few ticks needs no sampling, since its figures are checked at its exit. Watching it only
adds the cost of waking the worker. A launcher gives each run of a series that long. At a run that lasts it stops, and
hands it over to be watched as any other. It also stops after a run that has changed its folder.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from harness import files, log
from harness.model.facts import Run, ending_of
from harness.model.programs import Words
from harness.process.launcher import messages
from harness.process.watch.batch import Output, private_copy, watch_to_end
from harness.process.watch.child import Child, limit_passed, require_room_on_disk, start_order
from harness.process.watch.loop import Loop, unread_bytes
from harness.process.watch.spawn import Spawn
from harness.process.watch.worker import Worker

_LARGEST_INPUT = files.MB  # all inputs of a series are in memory at once


class _OutputPipes(NamedTuple):
    """The worker's ends of one run's pipes."""

    stdout: int
    stderr: int


class _LastingChild(Child):
    """A run that has outlasted the launcher's patience, and is still going."""

    def __init__(self, worker: Worker, loop: Loop, spawn: Spawn, stderr: int) -> None:
        self._stderr_pipe = stderr
        super().__init__(worker, loop, spawn, -1, None, loop.finish)

    def _start(self, stdin: int, stdout: int | None) -> int:
        return self._stderr_pipe


def run_batches(
    worker: Worker, spawn: Spawn, cases: Sequence[tuple[Words, str]], patience_s: float
) -> list[tuple[Run, Output]]:
    """Each case is its arguments and its input. Returns the runs of the first few; the rest were not started."""
    worker.cores.share_one(False)
    with Loop() as loop:
        pipes = _start(worker, loop, spawn, cases, patience_s)
        if not pipes:
            return []
        reply = worker.launcher(spawn.account).reply()
        if not isinstance(reply, messages.Ran):  # an ordinary run will say why it cannot be started
            return []
        runs = [_finished_run(worker, spawn, reply, place, pipes[place]) for place in range(len(reply.ends))]
        if reply.lasting:
            lasting = pipes[len(runs)]
            child = _LastingChild(worker, loop, spawn, lasting.stderr)
            runs.append(watch_to_end(worker, loop, child, lasting.stdout, "last-output"))
    return runs


def _start(
    worker: Worker, loop: Loop, spawn: Spawn, cases: Sequence[tuple[Words, str]], patience_s: float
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
        stdin = source if path == os.devnull else private_copy(loop, source)
        pipes.append(_OutputPipes(stdout, stderr))
        streams += stdin, its_stdout, its_stderr
    if not pipes:
        return []
    worker.scratch[spawn.account].reset(spawn.links, "")
    order = start_order(worker, spawn._replace(args=()))
    order.series = tuple(arguments for arguments, _ in cases[: len(pipes)])
    order.patience_s = patience_s
    log.debug("series: it is started for up to %d cases", len(pipes))
    worker.launcher(spawn.account).send(order, tuple(streams))
    for descriptor in streams:
        loop.close(descriptor)
    return pipes


def _finished_run(
    worker: Worker, spawn: Spawn, reply: messages.Ran, place: int, pipes: _OutputPipes
) -> tuple[Run, Output]:
    status, cpu_s, wall_s, memory_mb = reply.ends[place]
    scratch = worker.scratch[spawn.account]
    # Only the last run of a series can have left files.
    is_last = place == len(reply.ends) - 1 and not reply.lasting
    stop = limit_passed(spawn.allowance, cpu_s, memory_mb, overfull=is_last and scratch.overfull())
    if status and not stop:
        require_room_on_disk(scratch)
    log.debug("series: a run %s after %.3f s; stopped for %s", ending_of(status), cpu_s, stop)
    stack_mb = reply.stack_bytes // files.MB
    run = Run(
        status=status,
        stop=stop,
        cpu_s=cpu_s,
        wall_s=wall_s,
        memory_mb=memory_mb,
        stderr=spawn.program.origin.restore(_rest_of(pipes.stderr)),
        short_stack_mb=stack_mb if stack_mb < spawn.allowance.stack_mb else None,
    )
    output = Output(f"{worker.folder}/output")
    output.add(_rest_of(pipes.stdout))
    return run, output


def _rest_of(pipe: int) -> bytes:
    """It never waits, and takes all that the pipe holds."""
    size = unread_bytes(pipe)
    return os.read(pipe, size) if size else b""
