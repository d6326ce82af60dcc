"""Runs a testing tool, which starts the solution itself, once or several times in turn.

What the tool starts is a stand-in. It announces itself on a FIFO, and the worker opens its two pipes through /proc.
The real solution then starts from its own launcher, under its own limits, and is relayed to those pipes as in any
dialogue. At last the stand-in is told the solution's status, and exits with it.
"""

import os
import select
import shlex
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from harness import files
from harness.errors import JudgeError
from harness.model.facts import DialogueResult, RunResult, StopReason
from harness.process.monitor import waiting
from harness.process.monitor.batch import open_input
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.waiting import Waiting
from harness.process.monitor.worker import Worker
from harness.process.phases import Action, Phase, ProcessSample
from harness.process.relay.channel import Channel
from harness.process.relay.dialogue import DialogueSides, Relay
from harness.process.spawn import Spawn

_STAND_IN = """
import os, sys
orders, to_itself = os.pipe()
os.write(os.open(sys.argv[1], os.O_WRONLY), b"%d %d\\n" % (os.fstat(to_itself).st_ino, to_itself))
os.read(orders, 1)
os.closerange(0, 2)
os._exit(os.read(orders, 1)[0])
"""
_MOST_STARTS = 1000
_PRINTED_KEPT = 1 << 16
_LONGEST_HOLD_S = 0.25  # of the stand-in's exit, for a tool that never sleeps


class TestingToolResult(NamedTuple):
    """How a tool ended, and each run of the solution that it asked for."""

    tool: RunResult
    printed: bytes  # the end of its standard output
    conversations: tuple[DialogueResult, ...]


class ToolOutputReader(NamedTuple):
    """How what a tool says is understood."""

    jury_accepted: Callable[
        [RunResult, bytes], bool
    ]  # given its end, and what it printed
    has_rejected: Callable[[bytes], bool]  # given its standard error so far


def run_driven(
    worker: Worker, sides: DialogueSides, stdin: str, hearing: ToolOutputReader
) -> TestingToolResult:
    """`sides.interactor` is the tool. The stand-in's path is added to its arguments."""
    if not worker.has_proc:
        raise JudgeError("a testing tool can be used only where there is /proc")
    worker.cores.share_one(True)
    with EventLoop() as loop:
        return _Driver(worker, loop, sides, stdin, hearing).run()


def _write_stand_in(worker: Worker, fifo: str) -> str:
    path = f"{worker.folder}/the-solution"
    files.write(
        path,
        f"#!/bin/sh\nexec {shlex.join([sys.executable, '-S', '-I', '-c', _STAND_IN, fifo])}\n".encode(),
    )
    os.chmod(path, 0o700)
    if (
        shlex.quote(path) != path
    ):  # tools join their arguments into a shell command, without quotes
        raise JudgeError(
            f"a testing tool cannot start {path}; point TMPDIR at a folder with a plain name"
        )
    return path


class _Driver:
    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        sides: DialogueSides,
        stdin: str,
        hearing: ToolOutputReader,
    ) -> None:
        self.worker, self.loop = worker, loop
        self.sides = sides._replace(
            jury_accepted=lambda run: hearing.jury_accepted(run, self.printed)
        )
        self.has_rejected = hearing.has_rejected
        self.relay: _Pass | None = None
        self.calls: list[bytes] = []
        self.printed = b""
        os.mkfifo(fifo := f"{worker.feedback}/starts")
        self.starts = loop.own(os.open(fifo, os.O_RDWR | os.O_NONBLOCK))
        self.voice, its_output = loop.pipe()
        os.set_blocking(self.voice, False)
        spawn = sides.interactor._replace(
            args=(*sides.interactor.args, _write_stand_in(worker, fifo))
        )
        self.tool = ChildProcess(
            worker,
            loop,
            spawn,
            open_input(loop, spawn, stdin),
            its_output,
            self.tool_ended,
        )
        loop.watch(self.starts, self.called)
        loop.watch(self.voice, self.listen)

    def run(self) -> TestingToolResult:
        conversations: list[DialogueResult] = []
        while self.tool.run is None:
            self.loop.done, self.relay = bool(self.calls), None
            self.loop.run(self.tick_alone)
            if self.calls and self.tool.run is None:
                if len(conversations) == _MOST_STARTS:
                    raise JudgeError(
                        f"the tool starts the solution more than {_MOST_STARTS} times"
                    )
                conversations += self.converse(self.calls.pop(0))
        return TestingToolResult(self.tool.run, self.printed, tuple(conversations))

    def converse(self, call: bytes) -> list[DialogueResult]:
        inode, orders = map(int, call.split())
        # In a namespace the stand-in does not know its pid as we do, so it is told by its pipe.
        self.tool.sample()
        holders = [
            pid
            for pid, _ in self.tool.meter.processes
            if waiting.pipe_behind(pid, str(orders)) == inode
        ]
        if not holders:  # the tool has killed it already
            return []
        with self.loop.scope():
            try:
                self.relay = relay = _Pass(self, f"/proc/{holders[0]}/fd", orders)
            except FileNotFoundError:  # the tool has killed it already
                return []
            self.loop.done = False
            self.loop.run(relay.tick)
            return [relay.facts()]

    def tick_alone(self, seconds: float) -> None:
        if self.tool.active:
            self.tool.sample()
            self.tool.idle_s += seconds if self.tool.asleep else 0
            self.tool.enforce()

    def called(self) -> None:
        self.calls += os.read(self.starts, 4096).splitlines()
        if self.relay:
            self.relay.advance()
        else:
            self.loop.finish()

    def listen(self) -> bool:
        data = self.loop.read(self.voice) or b""
        self.printed = (self.printed + data)[-_PRINTED_KEPT:]
        return bool(data)

    def tool_ended(self) -> None:
        while self.listen():
            pass
        if self.relay:
            self.relay.jury_ended()
        else:
            self.loop.finish()


class _Pass(Relay):
    """One run of the solution, with the tool as its interactor."""

    def __init__(self, driver: _Driver, descriptors: str, orders: int) -> None:
        self.driver, self.descriptors = driver, descriptors
        self.orders = driver.loop.own(
            os.open(f"{descriptors}/{orders}", os.O_WRONLY | os.O_NONBLOCK)
        )
        self.held_s: float | None = None  # since the tool was given end of input
        self.released = self.rejected = False
        super().__init__(driver.worker, driver.loop, driver.sides)

    def start_interactor(self, spawn: Spawn) -> ChildProcess:
        if not all(
            stat.S_ISFIFO(os.stat(f"{self.descriptors}/{number}").st_mode)
            for number in (0, 1)
        ):
            raise JudgeError("the tool does not talk to the solution over two pipes")
        self.down.join_writer(f"{self.descriptors}/0")
        self.up.join_reader(f"{self.descriptors}/1")
        self.tell(0)
        self.driver.tool.restart_clock()
        return self.driver.tool

    def tell(self, byte: int) -> None:
        with suppress(BrokenPipeError):
            os.write(self.orders, bytes([byte]))

    def perform(self, action: Action) -> None:
        if action in (Action.END_JURYS_INPUT, Action.PROBE):
            self.heed_tool()
        if (
            action is Action.PROBE
        ):  # it is the tool that is searched, and not the stand-in below it
            del self.jury.meter.processes[1:]
        super().perform(action)
        if action is Action.END_JURYS_INPUT:
            self.held_s = 0

    def advance(self, look: ProcessSample | None = None) -> None:
        if (
            self.driver.calls
            and self.solution.run
            and self.jury_content is None
            and not self.searches
        ):
            self.jury_content = True  # the tool has gone on to its next pass
            self.release()
        super().advance(look)

    def release(self) -> None:
        if not self.released and (run := self.solution.run):
            self.released = True
            self.tell(
                0
                if run.clean
                else run.status
                if run.status > 0
                else (128 - run.status) & 0xFF
            )

    def tick(self, seconds: float) -> None:
        super().tick(seconds)
        if self.state.phase is Phase.TALKING and (
            self.heed_tool() or self.stand_in_is_gone()
        ):
            self.solution.stop(StopReason.DISMISSED)
        elif (
            self.state.phase is Phase.TALKING and self.driver.calls and self.jury.asleep
        ):
            raise JudgeError(
                "the tool runs two copies of the solution at once, which is not supported"
            )
        # Tools check that the solution is alive before they read what it wrote, so it must seem so until they wait.
        if self.held_s is not None:
            self.held_s += seconds
            if self.jury.asleep or self.held_s > _LONGEST_HOLD_S:
                self.release()

    def heed_tool(self) -> bool:
        """Tools give their verdict and then wait for the solution, whose end is by then no cause of it."""
        self.rejected = self.rejected or self.driver.has_rejected(
            self.jury.so_far(StopReason.DISMISSED).stderr
        )
        return self.rejected

    def facts(self) -> DialogueResult:
        facts = super().facts()
        return facts._replace(gave_end_of_input=False) if self.rejected else facts

    def stand_in_is_gone(self) -> bool:
        poller = select.poll()
        poller.register(self.orders, select.POLLERR)
        return bool(poller.poll(0))

    def inspect(self, child: ChildProcess, its_input: Channel) -> Waiting | None:
        """A tool that waits for the solution's exit is waiting for the solution too."""
        found = super().inspect(child, its_input)
        if found and child is self.jury:
            settled = waiting.inspect(
                child.meter.processes, os.fstat(self.orders).st_ino
            )
            return settled if settled and settled.fingerprint else found
        return found

    def jury_listens(self, jury_wait: Waiting | None) -> bool:
        return bool(
            jury_wait and jury_wait.fingerprint and not self.up.closed
        ) or super().jury_listens(jury_wait)
