"""Runs a dialogue: starts both sides, runs their clocks, and obeys `phases.step`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.model.facts import (
    Deadlock,
    DialogueResult,
    RunResult,
    StopReason,
    Transcript,
)
from harness.process import phases
from harness.process.deadlock import UnflushedSearch
from harness.process.launcher import kernel
from harness.process.monitor import waiting
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.waiting import WaitState
from harness.process.monitor.worker import Worker
from harness.process.phases import Action, DialogueView, Phase, ProcessSample
from harness.process.relay.channel import UNLIMITED, Channel
from harness.process.relay.link import Link
from harness.process.spawn import LinkSettings, Spawn
from harness.records import NamedTuple

if TYPE_CHECKING:
    from harness.process.relay.bypass import Bypass

# A dialogue is long, and may bypass the relay, after this many of a process's messages.
_LONG_DIALOGUE_MESSAGES = 500
# Each try costs some time, so the number of messages until the next one grows.
_FIRST_BYPASS_RETRY_MESSAGES = 8
_BYPASS_RETRY_GROWTH = 3
# Reading /proc on every tick would slow a lively dialogue.
_SAMPLE_EVERY_S_WHILE_TALKING = 0.04

# Is told how the jury ended, and says whether it accepted. If it did not, the solution
# is not left to finish.
JuryCallback = Callable[[RunResult], bool]
_Waits = dict[Link, WaitState | None]


def run_dialogue(
    worker: Worker,
    *,
    solution: Spawn,
    interactor: Spawn,
    settings: LinkSettings,
    on_jury_end: JuryCallback,
) -> DialogueResult:
    """Run a solution against an interactor, until both have ended."""
    worker.cores.use_single_core(True)
    with EventLoop() as loop:
        relay = Relay(worker, loop, on_jury_end)
        link = relay.add_link(settings)
        relay.start_interactor(link, interactor)
        relay.start_solution(link, solution)
        relay.run()
        return relay.result(link)


class _DeadlockSearch(NamedTuple):
    """The search of both sides of a deadlocked link for unflushed output."""

    link: Link
    transcripts: dict[Link, Transcript]  # before the search made the programs say more
    solution: UnflushedSearch
    jury: UnflushedSearch


class Relay:
    """Connects one jury program to one or several processes of a solution.

    Bytes move through the links' channels by themselves. Whenever something else
    happens, and on each tick, `advance` asks `phases.step` what to do for each link.
    """

    jury: ChildProcess  # set when it is started
    jury_is_manager = False

    def __init__(
        self, worker: Worker, loop: EventLoop, on_jury_end: JuryCallback
    ) -> None:
        self.worker = worker
        self.loop = loop
        self.links: list[Link] = []
        self.jury_accepted: bool | None = None  # None until it has ended
        self.deadlock: _DeadlockSearch | None = None
        self._on_jury_end = on_jury_end
        self._jury_is_interactor = False
        self._since_sample_s = 0.0
        self._bypass: Bypass | None = None  # while it is open
        self._bypass_retry_messages = _FIRST_BYPASS_RETRY_MESSAGES

    # Starting and finishing.

    def add_link(self, settings: LinkSettings) -> Link:
        """Make the channels for one more process of the solution."""
        link = Link(self.loop, settings, on_change=self.advance)
        self.links.append(link)
        if settings.may_bypass and _can_bypass(self.worker):
            link.may_bypass = True
            link.to_jury.alarm_count = _LONG_DIALOGUE_MESSAGES
            link.to_jury.on_alarm = self._open_bypass
        return link

    def start_interactor(self, link: Link, spawn: Spawn) -> None:
        """Start a jury program that has the link as its standard streams."""
        self._jury_is_interactor = True
        stdin = link.to_jury.reader_end
        stdout = link.to_solution.writer_end
        self.jury = ChildProcess(
            self.worker, self.loop, spawn, stdin, stdout, self.jury_ended
        )

    def start_solution(self, link: Link, spawn: Spawn) -> None:
        """Start a process that has the link as its standard streams."""
        stdin = link.to_solution.reader_end
        stdout = link.to_jury.writer_end
        self.start_solution_with_streams(link, spawn, stdin, stdout)

    def start_solution_with_streams(
        self, link: Link, spawn: Spawn, stdin: int, stdout: int | None
    ) -> None:
        """Start the link's process with the given standard streams."""

        def on_end() -> None:
            assert process.run
            self.solution_ended(link, process.run)

        if link.may_bypass:
            spawn = spawn._replace(counts_writes=True)
        process = ChildProcess(self.worker, self.loop, spawn, stdin, stdout, on_end)
        link.attach(process)

    def run(self) -> None:
        """Relay, with the clocks running, until every program has ended."""
        self.loop.done = self._is_over()
        self.loop.run(self.tick)

    def result(self, link: Link) -> DialogueResult:
        """Return the facts of one link's dialogue, once `run` has returned."""
        link.to_solution.drain()
        deadlock = self.deadlock
        if deadlock and deadlock.link is link:
            return DialogueResult(
                solution=deadlock.solution.run_at_deadlock,
                interactor=deadlock.jury.run_at_deadlock,
                transcript=deadlock.transcripts[link],
                deadlock=Deadlock(
                    solution=deadlock.solution.result(),
                    interactor=deadlock.jury.result(),
                ),
            )

        solution = link.solution_run
        assert solution
        # Only through a bypass can the jury read on where its input should have ended.
        read_past_limit = link.to_jury.is_far_past_limit(link.bytes_read_by_jury)
        if read_past_limit or (link.to_jury.overflowed and solution.stop is None):
            solution = solution._replace(stop=StopReason.OUTPUT)
        return DialogueResult(
            solution=solution,
            # A testing tool lives on when it starts the solution again.
            interactor=self.jury.run or self.jury.result_so_far(StopReason.DISMISSED),
            transcript=deadlock.transcripts[link] if deadlock else link.transcript(),
            gave_end_of_input=link.state.gave_end_of_input or read_past_limit,
            backlog=link.state.backlog,
            interactor_read_output=link.bytes_read_by_jury > 0,
        )

    # Events, and the actions that follow from them.

    def solution_ended(self, link: Link, run: RunResult) -> None:
        """Handle the end of one process of the solution."""
        self._close_bypass()
        link.count_last_output()
        link.solution_run = run
        link.to_jury.drain()
        link.to_solution.discard()
        if not self.worker.has_proc:
            self.jury.restart_clock()
        self.advance()

    def jury_ended(self) -> None:
        """Handle the end of the jury program."""
        assert self.jury.run
        self._close_bypass()
        for link in self.links:
            link.bytes_read_by_jury = link.to_jury.bytes_read
            link.to_jury.discard()
        if self.deadlock:
            self.jury_accepted = False  # the search has ended it, so it has no say
        else:
            self.jury_accepted = self._on_jury_end(self.jury.run)
        self.advance()

    def advance(self, samples: dict[Link, ProcessSample] | None = None) -> None:
        """Take one step of the rules for each link."""
        for link in self.links:
            view = DialogueView(
                to_jury=link.to_jury.state,
                to_solution=link.to_solution.state,
                solution=link.solution_run,
                jury_accepted=self.jury_accepted,
                sample=samples[link] if samples else None,
                jury_is_manager=self.jury_is_manager,
                interactor_got_nothing=(
                    self._jury_is_interactor and not link.to_jury.bytes_written
                ),
            )
            link.state, actions = phases.step(link.state, view)
            for action in actions:
                self.perform(link, action)
        if self._is_over():
            self.loop.finish()

    def perform(self, link: Link, action: Action) -> None:
        """Do what the rules ask for."""
        match action:
            case Action.CLOSE_SOLUTION_INPUT:
                link.to_solution.close()
            case Action.CLOSE_JURY_INPUT:
                link.to_jury.close()
            case Action.STOP_SOLUTION:
                link.stop_solution(StopReason.DISMISSED)
            case Action.STOP_JURY:
                if not self.deadlock:  # on another link, whose search needs the jury
                    self.jury.stop(StopReason.DISMISSED)
            case Action.STOP_FOR_FLOOD:
                link.stop_solution(StopReason.FLOOD)
            case Action.STOP_FOR_OUTPUT_LIMIT:
                link.stop_solution(StopReason.OUTPUT)
            case Action.SEARCH_FOR_UNFLUSHED:
                self._search_both_sides(link)

    def _is_over(self) -> bool:
        if self.jury_accepted is None:
            return False
        return all(link.state.phase is Phase.OVER for link in self.links)

    def _search_both_sides(self, link: Link) -> None:
        assert link.process
        self._close_bypass()
        self.deadlock = _DeadlockSearch(
            link=link,
            transcripts={other: other.transcript() for other in self.links},
            solution=_start_search(link.process, link.to_solution, link.to_jury),
            jury=_start_search(self.jury, link.to_jury, link.to_solution),
        )

    # The bypass, for a long dialogue.

    def _open_bypass(self) -> None:
        from harness.process.relay.bypass import Bypass  # noqa: PLC0415  # seldom needed

        processes = self._running_processes()
        children = [self.jury, *processes.values()]
        if not all(child.active and child.launcher.supervisor for child in children):
            return
        if self.deadlock or not processes:
            return
        for link in self.links:
            link.to_jury.alarm_count = UNLIMITED
        bypass = Bypass(self.loop, self.jury, list(processes))
        if bypass.open():
            self._bypass = bypass
            self.loop.before_next_call(self._close_bypass)
        else:
            self._retry_bypass_later()

    def _close_bypass(self) -> None:
        bypass = self._bypass
        if bypass:
            self._bypass = None
            bypass.close()
            self._retry_bypass_later()

    def _retry_bypass_later(self) -> None:
        for link in self.links:
            channel = link.to_jury
            next_try = channel.message_count + self._bypass_retry_messages
            channel.alarm_count = max(next_try, _LONG_DIALOGUE_MESSAGES)
        self._bypass_retry_messages *= _BYPASS_RETRY_GROWTH

    def _sample_during_bypass(
        self, bypass: "Bypass", seconds: float
    ) -> dict[Link, ProcessSample]:
        """Close it if the sample shows anything but two sides that take turns.

        Only the relay can hold both sides still, and so be sure of a wait.
        """
        processes = self._running_processes().values()
        idle_before_s = sum(process.idle_s for process in processes)
        bypass.count_bytes()
        samples = self._sample(seconds)
        was_idle = sum(process.idle_s for process in processes) > idle_before_s
        if was_idle or not bypass.is_taking_turns():
            self._close_bypass()
        return samples

    # Sampling, and the clocks. A program's wall clock counts its CPU time, and the time
    # that it sleeps while it is its turn.

    def tick(self, seconds: float) -> None:
        """Sample the programs, and hold them to their limits."""
        links_that_talked = [link for link in self.links if link.tick()]
        if self.deadlock:
            self.deadlock.solution.tick(seconds)
            self.deadlock.jury.tick(seconds)
            return

        self._since_sample_s += seconds
        is_talking = links_that_talked or self._bypass
        if is_talking and self._since_sample_s < _SAMPLE_EVERY_S_WHILE_TALKING:
            return
        if self._bypass:
            samples = self._sample_during_bypass(self._bypass, self._since_sample_s)
        else:
            samples = self._sample(self._since_sample_s)
        self._since_sample_s = 0
        self.advance(samples)
        if not self.deadlock:
            self._enforce_solution_limits()

    def inspect(self, child: ChildProcess, input_inode: int) -> WaitState | None:
        """Return what a sleeping program waits for, or None if that is unknown."""
        if child.active and child.asleep and self.worker.has_wait_evidence:
            return waiting.inspect(child.meter.processes, input_inode)
        return None

    def inspect_jury(self, link: Link) -> WaitState | None:
        """Return whether the jury waits for this link, or None if that is unknown."""
        return self.inspect(self.jury, link.to_jury.reader_inode)

    def jury_waits_for(self, link: Link, evidence: WaitState | None) -> bool:
        """Whether the jury has read all of a link and wants more; perhaps a guess."""
        if not self.jury.active or link.to_jury.closed or link.to_jury.in_flight:
            return False
        if evidence:
            return evidence.for_input
        return self.jury.asleep or not self.worker.has_proc

    def _running_processes(self) -> dict[Link, ChildProcess]:
        return {
            link: link.process
            for link in self.links
            if link.process and link.process.active
        }

    def _sample(self, seconds: float) -> dict[Link, ProcessSample]:
        """Look at every program, and move their clocks on."""
        processes = self._running_processes()
        for child in (*processes.values(), self.jury):
            if child.active:
                child.sample()

        jury_waits = {link: self.inspect_jury(link) for link in self.links}
        awaited = [
            link for link in self.links if self.jury_waits_for(link, jury_waits[link])
        ]
        is_solutions_turn = bool(awaited) or self._jury_cannot_go_on()
        if self.jury.active:
            self._run_jury_clock(seconds, is_solutions_turn)

        solution_waits = {
            link: self.inspect(process, link.to_solution.reader_inode)
            for link, process in processes.items()
        }
        blocked = {
            link for link, wait in solution_waits.items() if _is_blocked(link, wait)
        }
        all_blocked = len(blocked) == len(processes)
        for link, process in processes.items():
            wait = solution_waits[link]
            about_to_wake = link.is_about_to_wake(bool(wait and wait.for_input))
            waits_for_other_process = link in blocked and not all_blocked
            is_excused = about_to_wake or waits_for_other_process
            if process.asleep and is_solutions_turn and not is_excused:
                process.idle_s += seconds

        samples = {
            link: ProcessSample(
                seconds, jury_waits=link in awaited, proven=wait is not None
            )
            for link, wait in jury_waits.items()
        }
        if all_blocked and self._jury_waits_in_vain(awaited, blocked):
            link = awaited[0]
            samples[link] = samples[link]._replace(
                both_wait=True,
                fingerprint=self._fingerprint(jury_waits[link], solution_waits),
                exceeded_wall_limit=any(
                    process.exceeded_wall_limit for process in processes.values()
                ),
            )
        return samples

    def _jury_cannot_go_on(self) -> bool:
        """Whether it has ended, or cannot write until the solution reads."""
        if self.jury.run:
            return True
        return self.jury.asleep and any(link.to_solution.full for link in self.links)

    def _jury_waits_in_vain(self, awaited: list[Link], blocked: set[Link]) -> bool:
        """Whether it waits only for processes that wait for it."""
        if not awaited or not self.jury.active:
            return False
        return all(link in blocked and not link.to_jury.in_flight for link in awaited)

    def _fingerprint(
        self, jury_wait: WaitState | None, solution_waits: _Waits
    ) -> object:
        """Return a value that changes when a program wakes; None if a timer may."""
        fingerprints = []
        for wait in (jury_wait, *solution_waits.values()):
            if wait is None or not wait.fingerprint:
                return None
            fingerprints.append(wait.fingerprint)
        return fingerprints, [link.total_bytes for link in self.links]

    def _run_jury_clock(self, seconds: float, is_solutions_turn: bool) -> None:
        """It restarts whenever the jury reads, so a long dialogue is not its fault."""
        has_read = False
        for link in self.links:
            bytes_read = link.to_jury.bytes_read
            if bytes_read != link.bytes_read_by_jury:
                link.bytes_read_by_jury = bytes_read
                has_read = True

        # Without /proc, its waiting cannot be told from its working.
        solution_lives = any(link.solution_run is None for link in self.links)
        if has_read or (solution_lives and not self.worker.has_proc):
            self.jury.restart_clock()
        elif self.jury.asleep and not is_solutions_turn:
            self.jury.idle_s += seconds
        self.jury.enforce_limits()

    def _enforce_solution_limits(self) -> None:
        """The limit on CPU time is for all processes together."""
        total_cpu_s = 0.0
        for link in self.links:
            if link.solution_run:
                total_cpu_s += link.solution_run.cpu_s
            elif link.process:
                total_cpu_s += link.process.meter.cpu_s

        for process in self._running_processes().values():
            process.enforce_limits()
            if total_cpu_s > process.spawn.resource_limits.cpu_s:
                process.stop(StopReason.CPU)


def _can_bypass(worker: Worker) -> bool:
    if kernel.IS_AARCH64 or kernel.is_disabled("bypass"):
        return False
    return worker.has_wait_evidence


def _is_blocked(link: Link, wait: WaitState | None) -> bool:
    """Whether a process waits for input that the jury has not sent, and still may."""
    if wait is None or not wait.for_input:
        return False
    return not link.to_solution.in_flight and not link.to_solution.closed


def _start_search(
    child: ChildProcess, its_input: Channel, its_output: Channel
) -> UnflushedSearch:
    search = UnflushedSearch(child, its_output.writer_fifo)
    its_output.divert_record(search.add_output)
    its_output.discard()
    if search.needs_end_of_input:
        its_input.close()
    return search
