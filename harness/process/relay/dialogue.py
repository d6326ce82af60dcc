"""Runs a solution against an interactor: relays both directions, keeps their clocks, and acts on `phases.step`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from harness.files import MB
from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
)
from harness.process.monitor import waiting
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.waiting import Waiting
from harness.process.monitor.worker import Worker
from harness.process.phases import (
    Action,
    DialogueState,
    DialogueView,
    Phase,
    ProcessSample,
    step,
)
from harness.process.relay.channel import Channel, Recorder
from harness.process.spawn import Spawn

if TYPE_CHECKING:
    from harness.process.deadlock import UnflushedSearch

QUEUE_FOR_SOLUTION = MB
_CHECK_WHILE_TALKING_S = (
    0.04  # reading /proc on every tick would slow a lively dialogue
)
_LIVELY_MESSAGES_PER_TICK = 20


class DialogueSides(NamedTuple):
    """The two programs of a dialogue, and how they are connected."""

    solution: Spawn
    interactor: Spawn
    jury_accepted: Callable[
        [RunResult], bool
    ]  # with the interactor's end; if not, the solution is not left to finish
    transcript_bytes: int
    terminal: bool = False  # the solution writes to one, and not to a pipe


def run_dialogue(worker: Worker, sides: DialogueSides) -> DialogueResult:
    worker.cores.share_one(True)
    with EventLoop() as loop:
        relay = Relay(worker, loop, sides)
        loop.run(relay.tick)
        return relay.facts()


class Relay:
    def __init__(self, worker: Worker, loop: EventLoop, sides: DialogueSides) -> None:
        self.worker, self.loop, self.jury_accepted = worker, loop, sides.jury_accepted
        self.state = DialogueState()
        self.jury_content: bool | None = None
        self.recorder = Recorder(sides.transcript_bytes)
        output_limit = sides.solution.resource_limits.output_mb * MB
        # Up runs from the solution to the interactor, and down the other way.
        self.up = Channel(
            loop,
            self.recorder,
            True,
            self.advance,
            total_limit=output_limit,
            terminal=sides.terminal,
        )
        self.down = Channel(
            loop, self.recorder, False, self.advance, queue_limit=QUEUE_FOR_SOLUTION
        )
        self.jury = self.start_interactor(sides.interactor)
        self.solution = self.start_solution(sides.solution)
        self.record_stderr()
        self.taken = 0  # by the interactor, as of the last look
        self.unchecked_s = 0.0
        self.searches: tuple[UnflushedSearch, ...] = ()
        self.before_searches = Transcript()

    def start_interactor(self, spawn: Spawn) -> ChildProcess:
        return ChildProcess(
            self.worker,
            self.loop,
            spawn,
            self.up.reader_end,
            self.down.writer_end,
            self.jury_ended,
        )

    def start_solution(self, spawn: Spawn) -> ChildProcess:
        return ChildProcess(
            self.worker,
            self.loop,
            spawn,
            self.down.reader_end,
            self.up.writer_end,
            self.solution_ended,
        )

    def record_stderr(self) -> None:
        """What the solution printed before a message is in its pipe by the time that the message is read.

        So looking there before each message gives the order. A lively dialogue that has printed nothing is spared
        those looks. Its first print is then read just after any message that it preceded, and is put back before it.
        """

        def printed(data: bytes) -> None:
            self.recorder.add_stderr(data, may_be_late=not self.up.before_message)
            self.up.before_message = self.solution.catch_up_on_stderr

        self.solution.on_stderr = printed
        self.up.before_message = self.solution.catch_up_on_stderr

    def solution_ended(self) -> None:
        self.up.drain()
        self.down.discard()
        if not self.worker.has_proc:
            self.jury.restart_clock()
        self.advance()

    def jury_ended(self) -> None:
        assert self.jury.run
        self.taken = self.up.taken
        self.jury_content = not self.searches and self.jury_accepted(self.jury.run)
        self.up.discard()
        self.advance()

    def advance(self, look: ProcessSample | None = None) -> None:
        view = DialogueView(
            up=self.up.flow,
            down=self.down.flow,
            solution=self.solution.run,
            jury_content=self.jury_content,
            look=look,
        )
        self.state, actions = step(self.state, view)
        for action in actions:
            self.perform(action)
        self.loop.done = self.state.phase is Phase.OVER

    def perform(self, action: Action) -> None:
        match action:
            case Action.END_SOLUTIONS_INPUT:
                self.down.close()
            case Action.END_JURYS_INPUT:
                self.up.close()
            case Action.DISMISS_SOLUTION:
                self.solution.stop(StopReason.DISMISSED)
            case Action.DISMISS_JURY:
                self.jury.stop(StopReason.DISMISSED)
            case Action.STOP_FLOOD:
                self.solution.stop(StopReason.FLOOD)
            case Action.STOP_OVERFLOW:
                self.solution.stop(StopReason.OUTPUT)
            case Action.PROBE:
                from harness.process.deadlock import UnflushedSearch

                self.before_searches = self.transcript()
                self.searches = (
                    UnflushedSearch(self.solution, self.down, self.up),
                    UnflushedSearch(self.jury, self.up, self.down),
                )

    def tick(self, seconds: float) -> None:
        for search in self.searches:
            search.tick(seconds)
        messages, self.up.messages = self.up.messages, 0
        spared = (
            messages >= _LIVELY_MESSAGES_PER_TICK and not self.recorder.stderr_bytes
        )
        self.up.before_message = None if spared else self.solution.catch_up_on_stderr
        self.unchecked_s += seconds
        if self.searches or (messages and self.unchecked_s < _CHECK_WHILE_TALKING_S):
            return
        seconds, self.unchecked_s = self.unchecked_s, 0
        for child in (self.solution, self.jury):
            if child.active:
                child.sample()
        self.advance(self.look(seconds))
        if self.solution.active and not self.searches:
            self.solution.enforce()

    def look(self, seconds: float) -> ProcessSample:
        """Also charges each side for the time that it slept with nothing to wait for."""
        jury_wait = self.inspect(self.jury, self.up)
        jury_listens = self.jury_listens(jury_wait)
        jury_waits = (
            jury_listens
            or (self.down.full and self.jury.asleep)
            or self.jury.run is not None
        )
        if self.jury.active:
            self.keep_jurys_clock(seconds, jury_waits)
        look = ProcessSample(
            seconds=seconds, jury_listens=jury_listens, proven=jury_wait is not None
        )
        wait = self.inspect(self.solution, self.down)
        listens = bool(wait and wait.for_input)
        served = listens and self.down.in_flight
        if self.solution.active and self.solution.asleep and jury_waits and not served:
            self.solution.idle_s += seconds
        both_listen = listens and jury_listens and self.jury.active
        if (
            not (wait and jury_wait and both_listen)
            or served
            or self.down.closed
            or self.up.in_flight
        ):
            return look
        fingerprint = (
            wait.fingerprint,
            jury_wait.fingerprint,
            self.up.total,
            self.down.total,
        )
        return look._replace(
            standoff=True,
            fingerprint=fingerprint
            if wait.fingerprint and jury_wait.fingerprint
            else None,
            past_wall_limit=self.solution.past_wall_limit,
        )

    def inspect(self, child: ChildProcess, its_input: Channel) -> Waiting | None:
        if not (child.active and child.asleep and self.worker.has_wait_evidence):
            return None
        return waiting.inspect(child.meter.processes, its_input.readers_inode)

    def jury_listens(self, jury_wait: Waiting | None) -> bool:
        """A guess, where there is no evidence."""
        if not self.jury.active or self.up.closed or self.up.in_flight:
            return False
        return (
            jury_wait.for_input
            if jury_wait
            else self.jury.asleep or not self.worker.has_proc
        )

    def keep_jurys_clock(self, seconds: float, jury_waits: bool) -> None:
        """It restarts whenever the interactor takes input, so a long dialogue is never the interactor's fault."""
        taken, self.taken = self.taken, self.up.taken
        if taken != self.taken or (
            not self.worker.has_proc and self.solution.run is None
        ):
            self.jury.restart_clock()
        elif self.jury.asleep and not jury_waits:
            self.jury.idle_s += seconds
        self.jury.enforce()

    def transcript(self) -> Transcript:
        return self.recorder.transcript(self.up.total + self.down.total)

    def facts(self) -> DialogueResult:
        if self.searches:
            of_solution, of_jury = self.searches
            return DialogueResult(
                solution=of_solution.at_deadlock,
                interactor=of_jury.at_deadlock,
                transcript=self.before_searches,
                deadlock=Deadlock(
                    solution=of_solution.finding(), interactor=of_jury.finding()
                ),
            )
        solution, jury, state = (
            self.solution.run,
            self.jury.run or self.jury.so_far(StopReason.DISMISSED),
            self.state,
        )
        assert solution
        self.down.drain()
        if self.up.overflowed and solution.stop is None:
            solution = solution._replace(stop=StopReason.OUTPUT)
        return DialogueResult(
            solution=solution,
            interactor=jury,
            transcript=self.transcript(),
            gave_end_of_input=state.gave_end_of_input,
            backlog=state.backlog,
            heard=self.taken > 0,
        )
