"""Joins a manager to the processes of a solution, through FIFOs and the relay.

Each side has FIFOs of its own, with the relay at their far ends. So no `open` waits for
the other side, in whatever order the two open them, and a side that never opens one
holds nobody up.

The manager starts first. By convention it reads the first FIFO of each pair and a
process writes its second, but older tasks have both reversed. The manager shows which
by its first write or its first wait. Only then are the processes linked and started.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from harness import files
from harness.model.facts import DialogueResult, StopReason
from harness.process.monitor.batch import CapturedOutput, open_input
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.monitor.worker import Worker
from harness.process.phases import UNPROVEN_WAIT_S
from harness.process.relay.channel import Channel
from harness.process.relay.dialogue import JuryCallback, Relay
from harness.process.relay.link import Link
from harness.process.spawn import LinkSettings, Spawn
from harness.records import NamedTuple


class ManagerSetup(NamedTuple):
    """A manager, and the processes that it talks to.

    Each program gets the paths of its FIFOs before its own arguments.
    """

    manager: Spawn
    stdin: str  # the manager's
    stdout: CapturedOutput  # takes what the manager prints
    processes: tuple[Spawn, ...]
    standard_streams: bool  # a process has those in place of FIFOs
    settings: LinkSettings


def run_with_manager(
    worker: Worker, setup: ManagerSetup, on_jury_end: JuryCallback
) -> list[DialogueResult]:
    """Run a manager and a solution's processes. Return a result for each process."""
    worker.cores.use_single_core(True)
    with EventLoop() as loop:
        relay = _ManagerRelay(worker, loop, setup, on_jury_end)
        relay.run()
        return [relay.result(link) for link in relay.links]


class _ManagerRelay(Relay):
    """A relay that makes its links once it knows which way the FIFOs go."""

    jury_is_manager = True

    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        setup: ManagerSetup,
        on_jury_end: JuryCallback,
    ) -> None:
        super().__init__(worker, loop, on_jury_end)
        self._setup = setup
        self._folder = worker.fresh_folder("fifos")
        self._reader_fifos: dict[Channel, str] = {}
        self._unproven_wait_s = 0.0

        # The first and the second FIFO of each of the manager's pairs.
        self._firsts: list[_UndirectedFifo] = []
        self._seconds: list[_UndirectedFifo] = []
        paths: list[str] = []
        for spawn in setup.processes:
            worker.launcher(
                spawn.role, spawn.instance
            )  # it starts while the manager does
        for spawn in setup.processes:
            first, second = self._make_fifo_pair(f"manager-{spawn.instance}")
            self._firsts.append(_UndirectedFifo(loop, first))
            self._seconds.append(_UndirectedFifo(loop, second))
            paths += [first, second]
        for fifo in self._firsts + self._seconds:
            loop.watch(fifo.descriptor, self._link_by_first_write)
        self._start_manager(_with_fifos(worker, setup.manager, paths))

    def tick(self, seconds: float) -> None:
        """Before there are links, watch for the manager's first wait."""
        if self.links:
            self._pass_on_ends_of_fifos()
            super().tick(seconds)
        elif self.jury.active:
            self._link_by_first_wait(seconds)

    def jury_ended(self) -> None:
        """A manager may give its verdict without ever using its FIFOs."""
        while self._read_manager_stdout():
            pass
        if not self.links:
            self._link_by_first_write()
        super().jury_ended()

    def _start_manager(self, spawn: Spawn) -> None:
        self._stdout_pipe, stdout = self.loop.pipe()
        os.set_blocking(self._stdout_pipe, False)
        self.loop.watch(self._stdout_pipe, self._read_manager_stdout)
        stdin = open_input(self.loop, spawn, self._setup.stdin)
        self.jury = ChildProcess(
            self.worker, self.loop, spawn, stdin, stdout, self.jury_ended
        )

    def _read_manager_stdout(self) -> bool:
        data = self.loop.read(self._stdout_pipe, files.CHUNK)
        if not data:
            return False
        stdout = self._setup.stdout
        stdout.add(data)
        if stdout.size > self._setup.manager.resource_limits.output_mb * files.MB:
            self.jury.stop(StopReason.OUTPUT)
        return True

    def _link_by_first_write(self) -> None:
        writes_first = any(fifo.has_data for fifo in self._firsts)
        self._link_processes(reverse=writes_first)

    def _link_by_first_wait(self, seconds: float) -> None:
        manager = self.jury
        manager.sample()
        first_waits = [self.inspect(manager, fifo.inode) for fifo in self._firsts]
        second_waits = [self.inspect(manager, fifo.inode) for fifo in self._seconds]
        reads_first = any(wait and wait.for_input for wait in first_waits)
        reads_second = any(wait and wait.for_input for wait in second_waits)

        if manager.asleep:
            manager.idle_s += seconds
        lacks_evidence = manager.asleep and None in first_waits + second_waits
        if lacks_evidence or not self.worker.has_proc:
            self._unproven_wait_s += seconds

        if reads_first or reads_second or self._unproven_wait_s > UNPROVEN_WAIT_S:
            self._link_processes(reverse=reads_second and not reads_first)
        else:
            manager.enforce_limits()

    def _link_processes(self, reverse: bool) -> None:
        read_fifos = self._seconds if reverse else self._firsts
        written_fifos = self._firsts if reverse else self._seconds
        for read_fifo, written_fifo in zip(read_fifos, written_fifos, strict=True):
            link = self.add_link(self._setup.settings)
            written_fifo.let_manager_write(link.to_solution)
            read_fifo.let_manager_read(link.to_jury)
            self._reader_fifos[link.to_jury] = read_fifo.path

        for link, spawn in zip(self.links, self._setup.processes, strict=True):
            if self._setup.standard_streams:
                self.start_solution(link, spawn)
            else:
                self._start_solution_with_fifos(link, spawn, reverse)

    def _start_solution_with_fifos(
        self, link: Link, spawn: Spawn, reverse: bool
    ) -> None:
        pair = self._make_fifo_pair(f"process-{spawn.instance}")
        read_fifo, written_fifo = reversed(pair) if reverse else pair
        link.to_solution.write_to(read_fifo)
        link.to_jury.read_from_fifo(written_fifo)
        self._reader_fifos[link.to_solution] = read_fifo
        self.start_solution_with_streams(
            link,
            _with_fifos(self.worker, spawn, pair),
            stdin=open_input(self.loop, spawn, os.devnull),
            stdout=None,
        )

    def _make_fifo_pair(self, name: str) -> tuple[str, str]:
        pair = (f"{self._folder}/{name}-a", f"{self._folder}/{name}-b")
        for path in pair:
            os.mkfifo(path, 0o600)
        return pair

    def _pass_on_ends_of_fifos(self) -> None:
        """A FIFO that its writer never opened reports no end by itself."""
        if self.jury.run:
            for link in self.links:
                link.to_solution.end_if_empty()
        for channel, path in self._reader_fifos.items():
            if channel.closed:
                _wake_reader(path)


class _UndirectedFifo:
    """One of a manager's FIFOs, held at both ends until its direction is known."""

    def __init__(self, loop: EventLoop, path: str) -> None:
        self._loop = loop
        self.path = path
        self.descriptor = loop.own(os.open(path, os.O_RDWR | os.O_NONBLOCK))
        self.inode = os.fstat(self.descriptor).st_ino

    @property
    def has_data(self) -> bool:
        """Whether the manager has written to it."""
        return unread_bytes(self.descriptor) > 0

    def let_manager_read(self, channel: Channel) -> None:
        """Make it the output of a channel."""
        channel.write_to(self.path)
        self._loop.close(self.descriptor)

    def let_manager_write(self, channel: Channel) -> None:
        """Make it the input of a channel.

        A FIFO reports its end only once a writer has come since it was opened, so our
        own writing end must be gone before the channel opens it.
        """
        # It keeps the manager's writes from meeting SIGPIPE meanwhile.
        reader = self._loop.own(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK))
        self._loop.close(self.descriptor)
        channel.read_from_fifo(self.path)
        if unread_bytes(reader):  # the manager has come, and may have gone already
            _wake_reader(self.path)
        self._loop.close(reader)


def _wake_reader(fifo: str) -> None:
    """Come and go as a writer, so that a reader gets the rest, and end of input."""
    # A program that took away its own right to the FIFO is left waiting.
    with suppress(OSError):
        os.close(os.open(fifo, os.O_WRONLY | os.O_NONBLOCK))


def _with_fifos(worker: Worker, spawn: Spawn, paths: Sequence[str]) -> Spawn:
    """Give a program the FIFOs in its scratch folder, and as its first arguments."""
    scratch = worker.scratch(spawn.role, spawn.instance).path
    fifos = tuple((os.path.basename(path), path) for path in paths)
    arguments = [f"{scratch}/{name}" for name, _ in fifos]
    return spawn._replace(fifos=fifos, args=(*arguments, *spawn.args))
