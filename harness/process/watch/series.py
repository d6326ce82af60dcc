"""Runs a brief program on several inputs, one after the other, for one message each way.

A program that ends within a few ticks needs no sampling, since its figures are checked at its exit. Watching it only
adds the cost of waking the worker. A launcher gives each run of a series that long. At a run that lasts it stops, and
hands it over to be watched as any other. It also stops after a run that has changed its folder.
"""

import os
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NamedTuple

from harness import files
from harness.model.facts import Run, Stop
from harness.model.programs import Words
from harness.process.launcher import messages
from harness.process.watch.batch import Output, private_copy, watch_to_end
from harness.process.watch.child import Child, limit_passed, start_order
from harness.process.watch.loop import Loop, unread_bytes
from harness.process.watch.spawn import Spawn
from harness.process.watch.worker import Worker

_LARGEST_INPUT = files.MB  # all inputs of a series are in memory at once


class Finished(NamedTuple):
    """One run of a series."""

    run: Run
    at_s: float  # just after its end, on the monotonic clock


class _Lasting(Child):
    """It is running already."""

    def __init__(
        self, worker: Worker, loop: Loop, spawn: Spawn, stderr: int, said: bytes, on_end: Callable[[], None]
    ) -> None:
        self._stderr_pipe = stderr
        super().__init__(worker, loop, spawn, -1, None, on_end)
        self._stderr += said

    def _start(self, stdin: int, stdout: int | None) -> int:
        return self._stderr_pipe


class Series:
    def __init__(self, worker: Worker, loop: Loop, spawn: Spawn) -> None:
        self._worker, self._loop, self._spawn = worker, loop, spawn
        self._arguments: list[Words] = []
        self._streams: list[int] = []
        self.stderrs: list[int] = []
        self.said: dict[int, bytes] = {}  # by place, what has been read from those
        self.lasting: int | None = None  # the place of a run that must be adopted or dismissed

    def add(self, arguments: Words, stdin: int, stdout: int) -> None:
        """Takes over `stdout`, which the loop must own."""
        ours, theirs = self._loop.pipe()
        self._arguments.append(arguments)
        self._streams += stdin, stdout, theirs
        self.stderrs.append(ours)

    def start(self, patience_s: float) -> None:
        worker, spawn = self._worker, self._spawn
        worker.scratch[spawn.account].reset(spawn.links, "")
        order = start_order(worker, spawn._replace(args=()))
        order.series, order.patience_s = tuple(self._arguments), patience_s
        worker.launcher(spawn.account, for_script=bool(order.script)).send(order, tuple(self._streams))
        for descriptor in (*self._streams[1::3], *self._streams[2::3]):
            self._loop.close(descriptor)

    def finish(self) -> list[Finished]:
        """Waits for the brief runs. There are none if the program could not be started."""
        spawn, scratch = self._spawn, self._worker.scratch[self._spawn.account]
        reply = self._worker.launcher(spawn.account).reply()
        if not isinstance(reply, messages.Ran):
            return []
        self.lasting = len(reply.ends) if reply.lasting else None
        stack_mb, finished = reply.stack_bytes // files.MB, []
        disk_is_full = scratch.disk_is_full()
        for place, (status, cpu_s, wall_s, memory_mb, at_s) in enumerate(reply.ends):
            if status and disk_is_full:  # that is no fault of the program, and an ordinary run says so
                self.dismiss()
                break
            overfull = place == len(reply.ends) - 1 and not reply.lasting and scratch.overfull()
            run = Run(
                status=status,
                stop=limit_passed(spawn.allowance, cpu_s, memory_mb, overfull) if spawn.allowance.strict else None,
                cpu_s=cpu_s,
                wall_s=wall_s,
                memory_mb=memory_mb,
                stderr=spawn.program.origin.restore(self.said.get(place, b"") + rest_of(self.stderrs[place])),
                short_stack_mb=stack_mb if stack_mb < spawn.allowance.stack_mb else None,
            )
            finished.append(Finished(run, at_s))
        return finished

    def adopt(self, loop: Loop, on_end: Callable[[], None]) -> Child:
        place, self.lasting = self.lasting, None
        assert place is not None
        return _Lasting(self._worker, loop, self._spawn, self.stderrs[place], self.said.get(place, b""), on_end)

    def dismiss(self) -> list[Finished]:
        """The run that lasts, if there is one."""
        if self.lasting is None:
            return []
        with Loop() as loop:
            child = self.adopt(loop, loop.finish)
            child.stop(Stop.DISMISSED)
            loop.run(lambda _: None)
        assert child.run
        return [Finished(child.run, monotonic())]


def rest_of(pipe: int) -> bytes:
    """It never waits, and takes all that the pipe holds."""
    return os.read(pipe, size) if (size := unread_bytes(pipe)) else b""


def run_batches(
    worker: Worker, spawn: Spawn, cases: Sequence[tuple[Words, str]], patience_s: float
) -> list[tuple[Run, Output]]:
    """Each case is its arguments and its input. Returns the runs of the first few."""
    worker.cores.share_one(True)
    with Loop() as loop:
        series, printed = Series(worker, loop, spawn), []
        for arguments, path in cases:
            source = loop.own(os.open(path, os.O_RDONLY))
            if os.fstat(source).st_size > _LARGEST_INPUT:
                break
            ours, theirs = loop.pipe()
            series.add(arguments, source if path == os.devnull else private_copy(loop, source), theirs)
            printed.append(ours)
        if not printed:
            return []
        series.start(patience_s)
        runs = [(each.run, Output(f"{worker.folder}/output")) for each in series.finish()]
        for (_, output), pipe in zip(runs, printed, strict=False):
            output.add(rest_of(pipe))
        if series.lasting is not None:
            runs.append(watch_to_end(worker, loop, series.adopt(loop, loop.finish), printed[len(runs)], "last-output"))
    return runs
