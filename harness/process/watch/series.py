"""Runs a brief program on several inputs, one after the other, for one message each way.

A program that ends within a few ticks needs no sampling, since its figures are checked at its exit. Watching it only
adds the cost of waking the worker. A launcher gives each run of a series that long. At a run that lasts it stops, and
hands it over to be watched as any other. It also stops after a run that has changed its folder.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from harness import files, log
from harness.model.facts import Run
from harness.model.programs import Words
from harness.process.launcher import messages
from harness.process.watch.batch import Output, private_copy, watch_to_end
from harness.process.watch.child import Child, finished_run, send_order, start_order
from harness.process.watch.handle import Launcher
from harness.process.watch.loop import Loop, rest_of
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
        launcher = worker.launcher(spawn.account)
        reply = _await_reply(launcher, loop)
        if not isinstance(reply, messages.Ran):  # an ordinary run will say why it cannot be started
            return []
        runs = _finished_runs(worker, spawn, reply, pipes)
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
        stdin = private_copy(loop, source)
        pipes.append(_OutputPipes(stdout, stderr))
        streams += stdin, its_stdout, its_stderr
    if not pipes:
        return []
    scratch = worker.scratch[spawn.account]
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


def _await_reply(launcher: Launcher, loop: Loop) -> messages.Message:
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
) -> list[tuple[Run, Output]]:
    launcher = worker.launcher(spawn.account)
    counted = launcher.counted_usage(still_running=reply.lasting)
    floor_mb = launcher.memory_floor_mb()
    runs = []
    for place, (status, cpu_s, wall_s, memory_mb) in enumerate(reply.ends):
        ended = messages.Ended(
            status=status, cpu_s=cpu_s, wall_s=wall_s, memory_mb=memory_mb, stack_bytes=reply.stack_bytes
        )
        # Only the last run of a series can have left files.
        is_last = place == len(reply.ends) - 1 and not reply.lasting
        run = finished_run(worker, spawn, ended, counted[place], floor_mb, check_files=is_last)
        stderr = spawn.program.origin.restore(rest_of(pipes[place].stderr))
        output = Output(f"{worker.folder}/output")
        output.add(rest_of(pipes[place].stdout))
        runs.append((run._replace(stderr=stderr), output))
    log.debug("series: %d runs have ended", len(runs))
    return runs
