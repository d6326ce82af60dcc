"""One process of a solution, and the two channels between it and the jury."""

from collections.abc import Callable

from harness.files import MB
from harness.model.facts import RunResult, StopReason, Transcript
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.phases import DialogueState
from harness.process.relay.channel import Channel
from harness.process.relay.recorder import Recorder
from harness.process.spawn import LinkSettings

_QUEUE_FOR_SOLUTION = MB
_LIVELY_MESSAGES_PER_TICK = 20


class Link:
    """The dialogue between the jury and one process of a solution."""

    def __init__(
        self, loop: EventLoop, settings: LinkSettings, on_change: Callable[[], None]
    ) -> None:
        self._recorder = Recorder(settings.transcript_bytes)
        self.to_jury = Channel(
            loop,
            self._recorder,
            by_solution=True,
            on_change=on_change,
            output_limit=settings.output_limit,
            terminal=settings.terminal,
        )
        self.to_solution = Channel(
            loop,
            self._recorder,
            by_solution=False,
            on_change=on_change,
            queue_limit=_QUEUE_FOR_SOLUTION,
        )
        self.may_bypass = False  # set by the relay, if the system allows it too
        self.state = DialogueState()
        self.process: ChildProcess | None = None  # it stays None if gdb runs it
        self.solution_run: RunResult | None = None  # once it has ended
        self.bytes_read_by_jury = 0  # as of the last sample, or of the jury's end
        # Set if the process died during a bypass, before its output was counted: what
        # is to be added to its launcher's count.
        self.output_offset: int | None = None
        self._messages_at_tick = 0
        self._unread_input: tuple[int, int] | None = None  # as of the last sample

    def attach(self, process: ChildProcess) -> None:
        """Take the started process, and record its stderr among its messages.

        What it printed before a message is in its pipe by the time that the message is
        read. So looking there before each message gives the true order.
        """
        self.process = process
        process.on_stderr = self._record_stderr
        self._look_at_stderr_before_messages()

    def count_last_output(self) -> None:
        """Count what a process that has ended wrote past the relay, if that is due."""
        if self.process and self.output_offset is not None:
            written = self.process.written_bytes - self.process.stderr_bytes
            uncounted = written + self.output_offset - self.to_jury.bytes_written
            self.to_jury.bytes_written += uncounted
            self.bytes_read_by_jury += uncounted

    def tick(self) -> bool:
        """Return whether the solution has sent anything since the last tick."""
        has_talked = self.to_jury.message_count > self._messages_at_tick
        if not self._is_lively():
            self._look_at_stderr_before_messages()
        self._messages_at_tick = self.to_jury.message_count
        return has_talked

    def stop_solution(self, reason: StopReason) -> None:
        """Stop the process, unless gdb runs it."""
        if self.process:
            self.process.stop(reason)

    def is_about_to_wake(self, waits_for_input: bool) -> bool:
        """Whether the solution waits for input that is on its way. Call once a sample.

        If the same input was on its way at the last sample, the solution is really
        waiting for something else.
        """
        before = self._unread_input
        channel = self.to_solution
        if not (waits_for_input and channel.in_flight):
            self._unread_input = None
            return False
        self._unread_input = (channel.bytes_written, channel.bytes_read)
        return self._unread_input != before

    @property
    def total_bytes(self) -> int:
        """How much the two sides have written."""
        return self.to_jury.bytes_written + self.to_solution.bytes_written

    def transcript(self) -> Transcript:
        """Return the transcript so far."""
        return self._recorder.transcript(self.total_bytes)

    def _record_stderr(self, data: bytes) -> None:
        may_be_late = self.to_jury.before_message is None
        self._recorder.add_stderr(data, may_be_late)
        self._look_at_stderr_before_messages()

    def _is_lively(self) -> bool:
        messages = self.to_jury.message_count - self._messages_at_tick
        return messages >= _LIVELY_MESSAGES_PER_TICK

    def _look_at_stderr_before_messages(self) -> None:
        if self.process:
            self.to_jury.before_message = self._look_at_stderr

    def _look_at_stderr(self) -> None:
        assert self.process
        self.process.catch_up_on_stderr()
        # A lively dialogue that has printed nothing is spared the looks at stderr. Its
        # first print may then be read late, and the recorder puts it back in its place.
        if self._is_lively() and not self._recorder.stderr_bytes:
            self.to_jury.before_message = None
