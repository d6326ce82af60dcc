"""One run of a program under gdb, on a file or against an interactor. No clock runs while the program lives."""

import os
from collections.abc import Callable
from enum import Enum, auto

from harness.model.facts import Conversation, Run, Transcript
from harness.process.relay import handover
from harness.process.relay.channel import Channel
from harness.process.relay.debugger import Debugger
from harness.process.relay.recorder import Recorder
from harness.process.watch.child import Child
from harness.process.watch.loop import Loop
from harness.process.watch.spawn import Spawn
from harness.process.watch.worker import Worker

_UNMEASURED = Run(status=0, stop=None, cpu_s=0, wall_s=0, memory_mb=0)


class Voice(Enum):
    SOLUTION = auto()
    INTERACTOR = auto()
    STDERR = auto()


# It gets no bytes when the program has stopped, and a line that is still open should be shown too.
Listener = Callable[[Voice, bytes], None]


class _Streams:
    """The program's two outputs, which are shown as they come."""

    def __init__(self, loop: Loop, debugger: Debugger, hear: Listener, on_change: Callable[[], None]) -> None:
        self.loop, self.debugger, self.hear = loop, debugger, hear
        self.stderr = self.channel(Voice.STDERR, on_change)
        self.stderr.discard()
        self.output = self.channel(Voice.SOLUTION, on_change)
        self.output.before_message = self.stderr.pump

    def channel(self, voice: Voice, on_change: Callable[[], None]) -> Channel:
        channel = Channel(self.loop, Recorder(0), voice is Voice.SOLUTION, on_change)
        channel.divert(lambda data: self.hear(voice, data))
        return channel

    def start(self, stdin: int, cwd: str) -> None:
        self.debugger.start((stdin, self.output.writer_end, self.stderr.writer_end), cwd)
        for channel in (self.output, self.stderr):
            self.loop.close(channel.writer_end)

    def follow(self) -> Run | None:
        """Until the program ends. None if gdb ended it, to start it again or to quit."""
        while True:
            self.debugger.await_request(self.loop)
            self.output.pump()
            self.stderr.pump()
            self.hear(Voice.SOLUTION, b"")
            if self.debugger.request != handover.STOPPED:
                status = self.debugger.exit_status
                return None if status is None else _UNMEASURED._replace(status=status)


def debug_batch(debugger: Debugger, cwd: str, stdin: str, hear: Listener) -> Run | None:
    with Loop() as loop:
        streams = _Streams(loop, debugger, hear, lambda: None)
        streams.output.discard()
        streams.start(loop.own(os.open(stdin, os.O_RDONLY)), cwd)
        return streams.follow()


class DebuggedDialogue:
    def __init__(
        self,
        worker: Worker,
        loop: Loop,
        debugger: Debugger,
        interactor: Spawn,
        hear: Listener,
        on_end: Callable[[Conversation], None],
    ) -> None:
        """`on_end` gets the facts so far as soon as the interactor has ended."""
        self._worker, self._loop, self._on_end = worker, loop, on_end
        self._streams = _Streams(loop, debugger, hear, self._pass_on_end)
        self._up, self._down = self._streams.output, self._streams.channel(Voice.INTERACTOR, self._pass_on_end)
        self._jury = Child(worker, loop, interactor, self._up.reader_end, self._down.writer_end, self._jury_ended)
        self._solution: Run | None = None
        self._heard = False

    def run(self, cwd: str) -> Conversation | None:
        """None if the program was not run to its end."""
        self._streams.start(self._down.reader_end, cwd)
        self._solution = self._streams.follow()
        if self._solution is None:
            if self._jury.run is None:
                self._worker.end_all()
            return None
        self._up.drain()
        self._down.discard()
        self._jury.sample()
        self._jury.restart_clock()
        self._loop.done = self._jury.run is not None
        self._loop.run(self._wind_up)
        return self._facts()

    def _facts(self) -> Conversation:
        assert self._jury.run
        return Conversation(
            solution=self._solution or _UNMEASURED,
            interactor=self._jury.run,
            transcript=Transcript(),
            gave_end_of_input=self._up.closed,
            heard=self._heard,
        )

    def _pass_on_end(self) -> None:
        if self._down.ended and not self._down.queue:
            self._down.close()

    def _jury_ended(self) -> None:
        self._heard = self._up.taken > 0
        self._up.discard()
        self._down.drain()
        self._on_end(self._facts())
        if self._solution:
            self._loop.finish()

    def _wind_up(self, seconds: float) -> None:
        """After a crash the interactor first takes all that was written, so that it can still reject that."""
        assert self._solution
        self._jury.sample()
        idle = self._jury.asleep or not self._worker.has_proc
        if not self._up.queue and (self._solution.clean or (idle and not self._up.in_flight)):
            self._up.close()
        self._jury.idle_s += seconds if idle else 0
        self._jury.enforce()
