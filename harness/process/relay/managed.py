"""Runs a manager and the processes of a solution. Each process has a dialogue of its own, in the phases of any other.

The manager starts first. By convention it reads the first FIFO of each pair and a process writes its second, but
older tasks have both the other way round. The manager shows which by its first write or its first wait, and only
then are the two sides joined and the processes started.
"""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness import files
from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
)
from harness.process.deadlock import UnflushedSearch
from harness.process.monitor import waiting
from harness.process.monitor.batch import CapturedOutput, open_input
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.waiting import Waiting
from harness.process.monitor.worker import Worker
from harness.process.phases import (
    BLIND_GRACE_S,
    Action,
    DialogueState,
    DialogueView,
    Phase,
    ProcessSample,
    step,
)
from harness.process.relay import fifos
from harness.process.relay.channel import Channel, Recorder
from harness.process.relay.dialogue import QUEUE_FOR_SOLUTION
from harness.process.spawn import Spawn


class Team(NamedTuple):
    """A manager, and the processes that it talks to."""

    manager: Spawn
    stdin: str  # the manager's
    processes: tuple[Spawn, ...]
    standard_streams: bool  # a process has those in place of FIFOs
    transcript_bytes: int
    jury_accepted: Callable[
        [RunResult, CapturedOutput], bool
    ]  # with the manager's end and what it printed


def run_managed(worker: Worker, team: Team) -> tuple[DialogueResult, ...]:
    """One for each process. Each side gets the paths of its FIFOs before its own arguments."""
    worker.cores.share_one(True)
    with EventLoop() as loop:
        hub = _Hub(worker, loop, team)
        loop.run(hub.tick)
        return tuple(map(hub.facts, hub.links))


def _with_fifos(worker: Worker, spawn: Spawn, paths: Sequence[str]) -> Spawn:
    scratch = worker.scratch_at(spawn.role, spawn.seat).path
    named = tuple((os.path.basename(path), path) for path in paths)
    return spawn._replace(
        fifos=named, args=(*(f"{scratch}/{name}" for name, _ in named), *spawn.args)
    )


class _Link:
    """One process, and the two directions between it and the manager."""

    def __init__(
        self,
        hub: "_Hub",
        spawn: Spawn,
        from_manager: fifos.Undirected,
        to_manager: fifos.Undirected,
    ) -> None:
        self.number, self.state, self.recorder = (
            spawn.seat,
            DialogueState(),
            Recorder(hub.team.transcript_bytes),
        )
        self._hub, self._spawn = hub, spawn
        output_limit = spawn.resource_limits.output_mb * files.MB
        self.up = Channel(
            hub.loop, self.recorder, True, hub.advance, total_limit=output_limit
        )
        self.down = Channel(
            hub.loop, self.recorder, False, hub.advance, queue_limit=QUEUE_FOR_SOLUTION
        )
        from_manager.let_manager_write(self.down)
        to_manager.let_manager_read(self.up)
        self.read_by_name = {self.up: to_manager.path}
        self.taken = 0  # by the manager, as of the last look

    def start(self, reverse: bool) -> None:
        hub, spawn = self._hub, self._spawn
        if hub.team.standard_streams:
            self.child = ChildProcess(
                hub.worker,
                hub.loop,
                spawn,
                self.down.reader_end,
                self.up.writer_end,
                self._ended,
            )
        else:
            pair = fifos.make_pair(hub.folder, f"process-{self.number}")
            self.read_by_name[self.down], written = pair[::-1] if reverse else pair
            self.down.join_reader(self.read_by_name[self.down])
            self.up.join_writers_fifo(written)
            nothing = open_input(hub.loop, spawn, os.devnull)
            self.child = ChildProcess(
                hub.worker,
                hub.loop,
                _with_fifos(hub.worker, spawn, pair),
                nothing,
                None,
                self._ended,
            )
        self.child.on_stderr = self.recorder.add_stderr
        self.up.before_message = self.child.catch_up_on_stderr

    def _ended(self) -> None:
        self.up.drain()
        self.down.discard()
        self._hub.advance()

    def transcript(self) -> Transcript:
        return self.recorder.transcript(self.up.total + self.down.total)._replace(
            process=self.number
        )


class _Standoff(NamedTuple):
    """A deadlock, and the search of its two sides."""

    link: _Link
    transcripts: tuple[
        Transcript, ...
    ]  # of all processes, before the search made them say more
    of_process: UnflushedSearch
    of_manager: UnflushedSearch


class _Hub:
    def __init__(self, worker: Worker, loop: EventLoop, team: Team) -> None:
        self.worker, self.loop, self.team = worker, loop, team
        self.folder = worker.fresh_folder("fifos")
        self.links: list[_Link] = []
        self.content: bool | None = None
        self.standoff: _Standoff | None = None
        self.awaited: list[_Link] = []  # by the manager, as of the last look
        self.undecided_s = 0.0
        for spawn in team.processes:
            worker.launcher(spawn.role, spawn.seat)
        paths = [
            path
            for spawn in team.processes
            for path in fifos.make_pair(self.folder, f"manager-{spawn.seat}")
        ]
        self.held = [fifos.Undirected(loop, path) for path in paths]
        for each in self.held:
            loop.watch(each.descriptor, self.join_by_writes)
        self.printed = CapturedOutput(f"{worker.folder}/manager-output")
        self.printed_pipe, stdout = loop.pipe()
        os.set_blocking(self.printed_pipe, False)
        loop.watch(self.printed_pipe, self.collect)
        stdin = open_input(loop, team.manager, team.stdin)
        self.manager = ChildProcess(
            worker,
            loop,
            _with_fifos(worker, team.manager, paths),
            stdin,
            stdout,
            self.manager_ended,
        )

    def collect(self) -> bool:
        if data := self.loop.read(self.printed_pipe, files.CHUNK):
            self.printed.add(data)
        if self.printed.size > self.team.manager.resource_limits.output_mb * files.MB:
            self.manager.stop(StopReason.OUTPUT)
        return bool(data)

    def join_by_writes(self) -> None:
        self.join(reverse=any(each.is_written_to for each in self.held[::2]))

    def join_by_waits(self, seconds: float) -> None:
        manager = self.manager
        manager.sample()
        waits = [self.inspect(manager, each.inode) for each in self.held]
        first, second = (
            any(wait and wait.for_input for wait in waits[start::2]) for start in (0, 1)
        )
        manager.idle_s += seconds if manager.asleep else 0
        blind = not self.worker.has_proc or (manager.asleep and None in waits)
        self.undecided_s += seconds if blind else 0
        if first or second or self.undecided_s > BLIND_GRACE_S:
            self.join(reverse=second and not first)
        else:
            manager.enforce()

    def join(self, reverse: bool) -> None:
        for spawn, first, second in zip(
            self.team.processes, self.held[::2], self.held[1::2], strict=True
        ):
            self.links.append(
                _Link(self, spawn, *((first, second) if reverse else (second, first)))
            )
        for link in self.links:
            link.start(reverse)

    def manager_ended(self) -> None:
        assert self.manager.run
        while self.collect():
            pass
        if not self.links:
            self.join_by_writes()
        for link in self.links:
            link.taken = link.up.taken
            link.up.discard()
        self.content = not self.standoff and self.team.jury_accepted(
            self.manager.run, self.printed
        )
        self.advance()

    def advance(self, looks: dict[_Link, ProcessSample] | None = None) -> None:
        for link in self.links:
            view = DialogueView(
                link.up.flow,
                link.down.flow,
                link.child.run,
                self.content,
                looks.get(link) if looks else None,
            )
            link.state, actions = step(link.state, view)
            for action in actions:
                self.perform(link, action)
        self.loop.done = all(link.state.phase is Phase.OVER for link in self.links)

    def perform(self, link: _Link, action: Action) -> None:
        match action:
            case Action.END_SOLUTIONS_INPUT:
                link.down.close()
            case Action.END_JURYS_INPUT if link.child.run and link.child.run.clean:
                link.up.close()
            case Action.END_JURYS_INPUT | Action.DISMISS_JURY if not self.standoff:
                # The process has failed, and nothing that it wrote was rejected. No ruling can change that.
                self.manager.stop(StopReason.DISMISSED)
            case Action.DISMISS_SOLUTION if not (
                self.standoff and self.standoff.link is link
            ):
                link.child.stop(StopReason.DISMISSED)
            case Action.STOP_FLOOD:
                link.child.stop(StopReason.FLOOD)
            case Action.STOP_OVERFLOW:
                link.child.stop(StopReason.OUTPUT)
            case Action.PROBE:
                self.standoff = _Standoff(
                    link=link,
                    transcripts=tuple(each.transcript() for each in self.links),
                    of_process=UnflushedSearch(link.child, link.down, link.up),
                    of_manager=UnflushedSearch(self.manager, link.up, link.down),
                )

    def tick(self, seconds: float) -> None:
        if not self.links:
            if self.manager.active:
                self.join_by_waits(seconds)
            return
        for link in self.links:
            if (
                self.manager.run
            ):  # it may never have opened the FIFO, which then reports no end
                link.down.end_if_empty()
            for channel, fifo in link.read_by_name.items():
                if channel.closed:
                    fifos.pulse(fifo)
        if self.standoff:
            self.standoff.of_process.tick(seconds)
            self.standoff.of_manager.tick(seconds)
            return
        living = [
            child
            for child in (self.manager, *(link.child for link in self.links))
            if child.active
        ]
        for child in living:
            child.sample()
        self.advance(self.look(seconds))
        if not self.standoff:
            self.enforce()

    def enforce(self) -> None:
        """The limit on CPU time is for all processes together."""
        children = [link.child for link in self.links]
        used_s = sum(
            child.run.cpu_s if child.run else child.meter.cpu_s for child in children
        )
        for child in (child for child in children if child.active):
            child.enforce()
            if used_s > child.spawn.resource_limits.cpu_s:
                child.stop(StopReason.CPU)

    def inspect(self, child: ChildProcess, inode: int) -> Waiting | None:
        if not (child.active and child.asleep and self.worker.has_wait_evidence):
            return None
        return waiting.inspect(child.meter.processes, inode)

    def look(self, seconds: float) -> dict[_Link, ProcessSample]:
        """Also charges each side for the time that it slept with nothing to wait for."""
        manager = self.manager
        of_manager = {
            link: self.inspect(manager, link.up.readers_inode) for link in self.links
        }
        guess = manager.asleep or not self.worker.has_proc
        self.awaited = [
            link
            for link, wait in of_manager.items()
            if manager.active
            and not (link.up.closed or link.up.in_flight)
            and (wait.for_input if wait else guess)
        ]
        held_up = manager.asleep and any(link.down.full for link in self.links)
        manager_waits = bool(self.awaited or held_up or manager.run)
        if manager.active:
            self.keep_managers_clock(seconds, manager_waits)
        waits = {
            link: self.inspect(link.child, link.down.readers_inode)
            for link in self.links
            if link.child.active
        }
        listening = {link for link, wait in waits.items() if wait and wait.for_input}
        stuck = {
            link for link in listening if not (link.down.in_flight or link.down.closed)
        }
        # A process that waits for its turn is idle only when all do.
        for link in waits:
            is_idle = link not in listening or len(stuck) == len(waits)
            if link.child.asleep and manager_waits and is_idle:
                link.child.idle_s += seconds
        looks = {
            link: ProcessSample(
                seconds, link in self.awaited, proven=bool(of_manager[link])
            )
            for link in self.links
        }
        if self.awaited and len(stuck) == len(waits) and stuck.issuperset(self.awaited):
            link = self.awaited[0]
            if link.up.ended:  # it has closed its FIFO and lives on, so the manager waits only to hear that
                link.up.close()
            elif of_manager[link]:
                prints = [
                    wait and wait.fingerprint
                    for wait in (of_manager[link], *waits.values())
                ]
                totals = [(each.up.total, each.down.total) for each in self.links]
                looks[link] = looks[link]._replace(
                    standoff=True,
                    fingerprint=(prints, totals) if all(prints) else None,
                    past_wall_limit=any(each.child.past_wall_limit for each in waits),
                )
        return looks

    def keep_managers_clock(self, seconds: float, manager_waits: bool) -> None:
        """It restarts whenever the manager takes input, so a long dialogue is never the manager's fault."""
        before = [link.taken for link in self.links]
        for link in self.links:
            link.taken = link.up.taken
        unwatched = not self.worker.has_proc and any(
            link.child.run is None for link in self.links
        )
        if unwatched or before != [link.taken for link in self.links]:
            self.manager.restart_clock()
        elif self.manager.asleep and not manager_waits:
            self.manager.idle_s += seconds
        self.manager.enforce()

    def transcript_of(self, link: _Link) -> Transcript:
        return (
            self.standoff.transcripts[link.number]
            if self.standoff
            else link.transcript()
        )

    def facts(self, link: _Link) -> DialogueResult:
        if self.standoff and self.standoff.link is link:
            _, _, of_process, of_manager = self.standoff
            return DialogueResult(
                solution=of_process.at_deadlock,
                interactor=of_manager.at_deadlock,
                transcript=self.transcript_of(link),
                deadlock=Deadlock(
                    solution=of_process.finding(), interactor=of_manager.finding()
                ),
            )
        process, manager, state = link.child.run, self.manager.run, link.state
        assert process and manager
        link.down.drain()
        return DialogueResult(
            solution=process._replace(stop=process.stop or StopReason.OUTPUT)
            if link.up.overflowed
            else process,
            interactor=manager,
            transcript=self.transcript_of(link),
            gave_end_of_input=state.gave_end_of_input,
            backlog=state.backlog,
            heard=link.taken > 0,
        )
