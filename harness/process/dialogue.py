"""Runs a solution against an interactor so that the facts do not depend on which of them is quicker.

1. Both directions are relayed and drained.
2. The interactor's end of output reaches the solution at once.
3. The solution's end of output reaches the interactor only when the solution is dead, and the interactor has
   taken all that it wrote and waits for more. So a rejection before then is about what the solution wrote.
"""

import os
from collections.abc import Callable

from harness.files import MB
from harness.model.facts import Conversation, Run, Stop, Transcript
from harness.process import waiting
from harness.process.buffers import BufferProbe
from harness.process.channel import Channel
from harness.process.child import Child, Launch
from harness.process.loop import Loop
from harness.process.recorder import Recorder
from harness.process.station import Station

_QUEUE_FOR_SOLUTION = MB
_FLOOD_BYTES = 8 * MB  # written ahead by a solution that has let its own queue fill
_PROBE_S = 0.15
_FLOOD_GRACE_S = 0.5  # for the interactor to find a wrong answer at the start of a flood
_BLIND_GRACE_S = 0.25  # stands in for the evidence that the interactor waits, where that cannot be read
_CHECK_WHILE_TALKING_S = 0.04  # reading /proc on every tick would slow a lively dialogue
_LIVELY_MESSAGES_PER_TICK = 20


def run_dialogue(
    station: Station,
    solution: Launch,
    interactor: Launch,
    is_content: Callable[[Run], bool],
    transcript_bytes: int,
    terminal: bool = False,
) -> Conversation:
    """The solution is left to finish only if `is_content` holds for the interactor's end."""
    station.cores.share_one(True)
    with Loop() as loop:
        talk = _Talk(station, loop, solution, interactor, is_content, transcript_bytes, terminal)
        loop.run(talk.tick)
        return talk.facts()


class _Talk:
    def __init__(
        self,
        station: Station,
        loop: Loop,
        solution: Launch,
        interactor: Launch,
        is_content: Callable[[Run], bool],
        transcript_bytes: int,
        terminal: bool,
    ) -> None:
        self.station, self.loop, self.is_content = station, loop, is_content
        self.recorder = Recorder(transcript_bytes)
        output_limit = solution.limits.output_mb * MB
        # Up runs from the solution to the interactor, and down the other way.
        self.up = Channel(loop, self.recorder, True, self.advance, total_limit=output_limit, terminal=terminal)
        self.down = Channel(loop, self.recorder, False, self.advance, queue_limit=_QUEUE_FOR_SOLUTION)
        self.jury = Child(station, loop, interactor, self.up.reader_end, self.down.writer_end, self.jury_ended)
        self.solution = Child(station, loop, solution, self.down.reader_end, self.up.writer_end, self.solution_ended)
        self.gave_end_of_input = self.was_over = self.backlog = False
        self.taken = 0
        self.since_death_s = self.drained_s = self.probed_s = self.unchecked_s = 0.0
        self.last_look: object = None
        self.probe: BufferProbe | None = None
        self.at_deadlock = (Run(0, None, 0, 0, 0), Transcript())

    def solution_ended(self) -> None:
        self.was_over = self.down.ended
        self.up.drain()
        self.backlog = bool(self.up.queue)
        self.down.discard()
        if not self.station.has_proc:
            self.jury.restart_clock()
        self.advance()

    def jury_ended(self) -> None:
        assert self.jury.run
        self.up.discard()
        if not self.probe and not self.is_content(self.jury.run):
            self.solution.stop(Stop.DISMISSED)
        self.advance()

    def advance(self) -> None:
        if self.up.overflowed:
            self.solution.stop(Stop.FLOOD if self.down.queue else Stop.OUTPUT)
        if self.down.ended and not self.down.queue and not self.probe:
            self.down.close()
        run = self.solution.run
        # After a clean exit a rejection means the same before end of input as after it, so there is no need to wait.
        if run and run.clean and self.up.ended and not self.up.queue and not self.up.overflowed:
            self.give_end_of_input()
        if run and self.jury.run:
            self.loop.done = True

    def give_end_of_input(self) -> None:
        if self.jury.run is None and not self.probe:
            self.gave_end_of_input = True
            self.up.close()

    def tick(self, seconds: float) -> None:
        if self.probe:
            self.probed_s += seconds
            if self.probed_s > _PROBE_S or self.up.total:
                self.solution.stop(Stop.DEADLOCK)
            return
        messages, self.up.messages = self.up.messages, 0
        self.unchecked_s += seconds
        if messages and self.unchecked_s < _CHECK_WHILE_TALKING_S:
            return
        seconds, self.unchecked_s = self.unchecked_s, 0
        for child in (self.solution, self.jury):
            if child.active:
                child.sample()
        taking_turns = bool(messages) and not (self.up.queue or self.down.queue)
        if not taking_turns or messages >= _LIVELY_MESSAGES_PER_TICK:
            self.station.cores.share_one(taking_turns, self.solution.meter.processes + self.jury.meter.processes)
        jury_wait = self.inspect(self.jury, self.up)
        jury_listens = self.jury_listens(jury_wait)
        jury_waits = jury_listens or (self.down.full and self.jury.asleep) or self.jury.run is not None
        if self.jury.active:
            self.tend_jury(seconds, jury_waits)
        if self.solution.active:
            self.tend_solution(seconds, jury_waits, jury_wait if jury_listens else None)
        elif self.solution.run:
            self.wind_up(seconds, self.solution.run, jury_listens, proven=jury_wait is not None)

    def jury_listens(self, jury_wait: waiting.Waiting | None) -> bool:
        """Whether the interactor has taken all that there is and waits for more; a guess without evidence."""
        if not self.jury.active or self.up.closed or self.up.in_flight:
            return False
        return jury_wait.for_input if jury_wait else self.jury.asleep or not self.station.has_proc

    def wind_up(self, seconds: float, run: Run, jury_listens: bool, proven: bool) -> None:
        """The solution is dead, and the interactor is not."""
        self.since_death_s += seconds
        self.drained_s = self.drained_s + seconds if jury_listens else 0
        if jury_listens and (proven or self.drained_s > _BLIND_GRACE_S):
            self.give_end_of_input()
        elif self.backlog and self.since_death_s > _FLOOD_GRACE_S and (run.stop or self.up.overflowed):
            self.jury.stop(Stop.DISMISSED)

    def inspect(self, child: Child, its_input: Channel) -> waiting.Waiting | None:
        if not (child.active and child.asleep and self.station.has_wait_evidence):
            return None
        return waiting.inspect(child.meter.processes, os.fstat(its_input.reader_end).st_ino)

    def tend_jury(self, seconds: float, jury_waits: bool) -> None:
        """The interactor's clock restarts whenever it takes input, so a long dialogue is never its fault."""
        taken, self.taken = self.taken, self.up.taken
        if taken != self.taken or (not self.station.has_proc and self.solution.run is None):
            self.jury.restart_clock()
        elif self.jury.asleep and not jury_waits:
            self.jury.idle_s += seconds
        self.jury.enforce()

    def tend_solution(self, seconds: float, jury_waits: bool, jury_wait: waiting.Waiting | None) -> None:
        wait = self.inspect(self.solution, self.down)
        listens = bool(wait and wait.for_input)
        served = listens and self.down.in_flight
        if self.solution.asleep and jury_waits and not served:
            self.solution.idle_s += seconds
        look = None
        if wait and jury_wait and listens and not served and not self.down.closed and not self.up.in_flight:
            look = (wait.fingerprint, jury_wait.fingerprint, self.up.total, self.down.total)
            # Where a timer might still end the wait, only the wall limit settles that it will not.
            if (look == self.last_look and all(look[:2])) or self.solution.past_wall_limit:
                self.start_probe()
                return
        self.last_look = look
        if self.down.full and len(self.up.queue) > _FLOOD_BYTES:
            self.solution.stop(Stop.FLOOD)
        self.solution.enforce()

    def start_probe(self) -> None:
        self.at_deadlock = (self.solution.so_far(Stop.DEADLOCK), self.transcript())
        self.jury.stop(Stop.DEADLOCK)
        self.up.discard()
        self.up.total = 0
        self.recorder.restart()
        self.probe = BufferProbe(self.solution.meter.processes)
        if not self.probe.interrupted:
            self.down.close()

    def transcript(self) -> Transcript:
        return self.recorder.transcript(self.up.total + self.down.total)

    def facts(self) -> Conversation:
        solution, jury = self.solution.run, self.jury.run
        assert solution and jury
        if self.probe:
            held_back = self.probe.conclude(self.recorder.transcript(0).solution_start, exited=solution.stop is None)
            run, transcript = self.at_deadlock
            return Conversation(run, jury, transcript, gave_end_of_input=False, held_back=held_back)
        self.down.drain()
        if self.up.overflowed and solution.stop is None:
            solution = solution._replace(stop=Stop.OUTPUT)
        return Conversation(solution, jury, self.transcript(), self.gave_end_of_input, self.was_over, self.backlog)
