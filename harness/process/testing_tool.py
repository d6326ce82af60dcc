"""Runs a testing tool, which starts the solution itself, once or several times in turn.

What the tool starts is a stand-in. It announces itself on a FIFO, and the worker opens
its two pipes through /proc. The real solution then starts from its own launcher, under
its own limits, and is relayed to those pipes as in any dialogue. At last the stand-in
is told the solution's status, and exits with it.
"""

import os
import select
import shlex
import stat
import sys
from collections.abc import Callable
from contextlib import suppress

from harness import files
from harness.errors import JudgeError
from harness.model.facts import DialogueResult, RunResult, StopReason
from harness.process.monitor import waiting
from harness.process.monitor.batch import open_input
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.waiting import WaitState
from harness.process.monitor.worker import Worker
from harness.process.phases import Action, Phase, ProcessSample
from harness.process.relay.dialogue import Relay
from harness.process.relay.link import Link
from harness.process.spawn import LinkSettings, Spawn
from harness.records import NamedTuple

# It announces the inode and the descriptor of a pipe on which it takes two orders: any
# byte to let go of its standard streams, and then the status to exit with.
_STAND_IN_SCRIPT = """
import os, sys
orders, to_itself = os.pipe()
announcement = b"%d %d\\n" % (os.fstat(to_itself).st_ino, to_itself)
os.write(os.open(sys.argv[1], os.O_WRONLY), announcement)
os.read(orders, 1)
os.closerange(0, 2)
os._exit(os.read(orders, 1)[0])
"""
_MOST_STARTS = 1000
_STDOUT_KEPT = 1 << 16
_LONGEST_EXIT_DELAY_S = 0.25  # of the stand-in, for a tool that never sleeps


class TestingToolSetup(NamedTuple):
    """A testing tool and a solution, and how what the tool prints is understood."""

    tool: Spawn  # the stand-in's path is added to its arguments
    stdin: str  # the tool's
    solution: Spawn
    settings: LinkSettings
    has_accepted: Callable[[RunResult, bytes], bool]  # given its end and its stdout
    has_rejected: Callable[[bytes], bool]  # given its stderr so far


class TestingToolResult(NamedTuple):
    """How a tool ended, and each run of the solution that it asked for."""

    tool: RunResult
    stdout: bytes  # only its end
    dialogues: list[DialogueResult]


def run_testing_tool(worker: Worker, setup: TestingToolSetup) -> TestingToolResult:
    """Run a testing tool to its end, and the solution each time that it asks."""
    if not worker.has_proc:
        raise JudgeError("a testing tool can be used only where there is /proc")
    worker.cores.use_single_core(True)
    with EventLoop() as loop:
        return _ToolRunner(worker, loop, setup).run()


class _ToolRunner:
    """Watches the tool, and makes a relay for each stand-in that it starts."""

    def __init__(
        self, worker: Worker, loop: EventLoop, setup: TestingToolSetup
    ) -> None:
        self.worker = worker
        self.loop = loop
        self.setup = setup
        self.announcements: list[bytes] = []  # of stand-ins that wait for their turn
        self._stdout = b""
        self._relay: _ToolRelay | None = None

        fifo = f"{worker.feedback}/starts"
        os.mkfifo(fifo)
        self._announcement_pipe = loop.own(os.open(fifo, os.O_RDWR | os.O_NONBLOCK))
        self._stdout_pipe, stdout = loop.pipe()
        os.set_blocking(self._stdout_pipe, False)

        stand_in = _write_stand_in(worker, fifo)
        spawn = setup.tool._replace(args=(*setup.tool.args, stand_in))
        stdin = open_input(loop, spawn, setup.stdin)
        self.tool = ChildProcess(worker, loop, spawn, stdin, stdout, self._tool_ended)
        loop.watch(self._announcement_pipe, self._read_announcements)
        loop.watch(self._stdout_pipe, self._read_stdout)

    def run(self) -> TestingToolResult:
        """Serve one stand-in after another, until the tool has ended."""
        dialogues: list[DialogueResult] = []
        while self.tool.run is None:
            if not self.announcements:
                self.loop.done = False
                self.loop.run(self._tick_without_solution)
                continue
            if len(dialogues) == _MOST_STARTS:
                raise JudgeError(
                    f"the tool starts the solution more than {_MOST_STARTS} times"
                )
            dialogue = self._run_solution(self.announcements.pop(0))
            if dialogue:
                dialogues.append(dialogue)
        return TestingToolResult(self.tool.run, self._stdout, dialogues)

    def has_accepted(self, run: RunResult) -> bool:
        """Whether the tool, which has ended like this, accepted."""
        return self.setup.has_accepted(run, self._stdout)

    def _run_solution(self, announcement: bytes) -> DialogueResult | None:
        """Return None if the tool has killed the stand-in already."""
        inode, descriptor = map(int, announcement.split())
        pid = self._find_stand_in(inode, descriptor)
        if pid is None:
            return None
        with self.loop.scope():
            try:
                relay = _ToolRelay(self, _StandIn(self.loop, pid, descriptor))
            except FileNotFoundError:
                return None
            self._relay = relay
            relay.run()
            self._relay = None
            return relay.result(relay.link)

    def _find_stand_in(self, inode: int, descriptor: int) -> int | None:
        """Find it by its pipe, since in a namespace it knows itself by another pid."""
        self.tool.sample()
        for process in self.tool.meter.processes:
            if waiting.pipe_behind(process.pid, str(descriptor)) == inode:
                return process.pid
        return None

    def _tick_without_solution(self, seconds: float) -> None:
        if self.tool.active:
            self.tool.sample()
            if self.tool.asleep:
                self.tool.idle_s += seconds
            self.tool.enforce_limits()

    def _read_announcements(self) -> None:
        self.announcements += os.read(self._announcement_pipe, 4096).splitlines()
        if self._relay:
            self._relay.advance()
        else:
            self.loop.finish()

    def _read_stdout(self) -> bool:
        data = self.loop.read(self._stdout_pipe)
        if not data:
            return False
        self._stdout = (self._stdout + data)[-_STDOUT_KEPT:]
        return True

    def _tool_ended(self) -> None:
        while self._read_stdout():
            pass
        if self._relay:
            self._relay.jury_ended()
        else:
            self.loop.finish()


def _write_stand_in(worker: Worker, fifo: str) -> str:
    """Write the command that the tool takes for the solution, and return its path."""
    path = f"{worker.folder}/the-solution"
    # Tools join their arguments into a shell command, without quotes.
    if shlex.quote(path) != path:
        raise JudgeError(
            f"a testing tool cannot start {path}; "
            "point TMPDIR at a folder with a plain name"
        )
    command = shlex.join([sys.executable, "-S", "-I", "-c", _STAND_IN_SCRIPT, fifo])
    files.write(path, f"#!/bin/sh\nexec {command}\n".encode())
    os.chmod(path, 0o700)
    return path


class _StandIn:
    """The process that the tool has started in place of the solution."""

    def __init__(self, loop: EventLoop, pid: int, orders_descriptor: int) -> None:
        self._descriptors = f"/proc/{pid}/fd"
        path = f"{self._descriptors}/{orders_descriptor}"
        self._orders = loop.own(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
        self.orders_inode = os.fstat(self._orders).st_ino
        self._is_told_to_exit = False

    def hand_streams_to(self, link: Link) -> None:
        """Join the link to the tool's two pipes, and have the stand-in let them go."""
        stdin = f"{self._descriptors}/0"
        stdout = f"{self._descriptors}/1"
        if not all(stat.S_ISFIFO(os.stat(path).st_mode) for path in (stdin, stdout)):
            raise JudgeError("the tool does not talk to the solution over two pipes")
        link.to_solution.read_from(stdin)
        link.to_jury.write_to(stdout)
        self._send_order(0)

    def exit_like(self, run: RunResult) -> None:
        """Have it exit with the status that a shell would report for this run."""
        if self._is_told_to_exit:
            return
        self._is_told_to_exit = True
        if run.clean or run.status > 0:
            self._send_order(run.status)
        else:
            self._send_order((128 - run.status) & 0xFF)

    def is_gone(self) -> bool:
        """Whether it has exited, or the tool has killed it."""
        poller = select.poll()
        poller.register(self._orders, select.POLLERR)
        return bool(poller.poll(0))

    def _send_order(self, byte: int) -> None:
        with suppress(BrokenPipeError):
            os.write(self._orders, bytes([byte]))


class _ToolRelay(Relay):
    """The relay for one run of the solution, with the tool as its jury."""

    def __init__(self, runner: _ToolRunner, stand_in: _StandIn) -> None:
        super().__init__(runner.worker, runner.loop, runner.has_accepted)
        self._runner = runner
        self._stand_in = stand_in
        self._tool_has_rejected = False
        self._since_end_of_input_s: float | None = None

        self.jury = runner.tool
        self.link = self.add_link(runner.setup.settings)
        stand_in.hand_streams_to(self.link)
        self.jury.restart_clock()
        self.start_solution(self.link, runner.setup.solution)

    def result(self, link: Link) -> DialogueResult:
        """A tool that rejected and then waited did not reject for the end of input."""
        result = super().result(link)
        if self._tool_has_rejected:
            return result._replace(gave_end_of_input=False)
        return result

    def advance(self, samples: dict[Link, ProcessSample] | None = None) -> None:
        """A tool that goes on to its next pass has accepted this one."""
        run = self.link.solution_run
        is_undecided = self.jury_accepted is None and not self.deadlock
        if run and is_undecided and self._runner.announcements:
            self.jury_accepted = True
            self._stand_in.exit_like(run)
        super().advance(samples)

    def perform(self, link: Link, action: Action) -> None:
        """Note whether the tool had rejected before an action that may upset it."""
        if action is Action.CLOSE_JURY_INPUT:
            self._check_for_rejection()
            self._since_end_of_input_s = 0
        elif action is Action.SEARCH_FOR_UNFLUSHED:
            self._check_for_rejection()
            # The tool is to be searched, and not the stand-in below it.
            del self.jury.meter.processes[1:]
        super().perform(link, action)

    def tick(self, seconds: float) -> None:
        """Also watch what the tool does with the stand-in."""
        super().tick(seconds)
        if self.link.state.phase is Phase.TALKING:
            if self._check_for_rejection() or self._stand_in.is_gone():
                self.link.stop_solution(StopReason.DISMISSED)
            elif self._runner.announcements and self.jury.asleep:
                raise JudgeError(
                    "the tool runs two copies of the solution at once, "
                    "which is not supported"
                )

        # Tools check that the solution is alive before they read what it wrote, so it
        # must seem alive until they wait.
        run = self.link.solution_run
        if run and self._since_end_of_input_s is not None:
            self._since_end_of_input_s += seconds
            if self.jury.asleep or self._since_end_of_input_s > _LONGEST_EXIT_DELAY_S:
                self._stand_in.exit_like(run)

    def inspect_jury(self, link: Link) -> WaitState | None:
        """A tool that waits for the stand-in's exit waits for the solution too."""
        wait_for_output = super().inspect_jury(link)
        if wait_for_output is None:
            return None
        wait_for_exit = self.inspect(self.jury, self._stand_in.orders_inode)
        if wait_for_exit and wait_for_exit.fingerprint:
            return wait_for_exit
        return wait_for_output

    def jury_waits_for(self, link: Link, evidence: WaitState | None) -> bool:
        """A tool that only the solution can wake waits, even with output unread."""
        if evidence and evidence.fingerprint and not link.to_jury.closed:
            return True
        return super().jury_waits_for(link, evidence)

    def _check_for_rejection(self) -> bool:
        """Tools give their verdict first, and then wait for the solution to end."""
        if not self._tool_has_rejected:
            stderr = self.jury.result_so_far(StopReason.DISMISSED).stderr
            self._tool_has_rejected = self._runner.setup.has_rejected(stderr)
        return self._tool_has_rejected
