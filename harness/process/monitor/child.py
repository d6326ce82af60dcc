"""One running program, held to its limits."""

import errno
import os
import signal
from collections.abc import Callable
from time import monotonic

from harness import log
from harness.errors import JudgeError, MachineFault, describe_os_error
from harness.files import MB
from harness.model.facts import RunResult, StopReason, UpperBound, ending_of
from harness.model.limits import MAX_PROCESSES, MAX_THREADS
from harness.process.launcher import messages
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.launcher_client import LauncherClient
from harness.process.monitor.usage import UsageMeter
from harness.process.monitor.worker import Worker
from harness.process.sandbox.backend import SandboxPolicy
from harness.process.sandbox.resource_limits import CountedUsage
from harness.process.spawn import Spawn

_STDERR_KEPT = 256 * 1024  # a JVM's whole stack trace fits
# Deep recursion should run into the memory limit before it runs out of stack.
_STACK_MARGIN_MB = 64
_ABOVE_ANY_FLOOR_MB = 64
_STACK_SLACK_MB = 8  # by which a figure may fall short of a stack that was full


def start_order(worker: Worker, spawn: Spawn) -> messages.Start:
    start = messages.Start(
        argv=spawn.argv(),
        env=spawn.environment(),
        cwd=spawn.cwd or worker.scratch_at(spawn.role, spawn.seat).path,
        stack_bytes=(spawn.resource_limits.stack_mb + _STACK_MARGIN_MB) * MB,
        cores=worker.cores.current,
        script=spawn.program.script,
        key=spawn.program.key,
    )
    log.debug(
        "spawn: %s, for the %s, %s", start.argv, spawn.role.value, spawn.resource_limits
    )
    return start


def send_order(
    worker: Worker, spawn: Spawn, order: messages.Start, streams: tuple[int, ...]
) -> LauncherClient:
    """Has the spawn's launcher start it, in its sandbox."""
    launcher = worker.launcher(spawn.role, spawn.seat, bool(spawn.program.script))
    scratch = worker.scratch_at(spawn.role, spawn.seat)
    policy = None
    if spawn.program.access:
        policy = SandboxPolicy(
            access=spawn.program.access._replace(
                own=(*spawn.program.access.own, *spawn.readable)
            ),
            writable=(scratch.path, *spawn.writable),
            temporary=scratch.temporary,
            counts_resources=spawn.resource_limits.strict,
        )
        log.debug("sandbox: reads %s, writes %s", policy.access, policy.writable)
    else:
        log.debug("sandbox: none")
    launcher.start(order, policy, streams)
    if launcher.supervisor:
        launcher.supervisor.measures_every_exit = (
            spawn.resource_limits.memory_mb < _ABOVE_ANY_FLOOR_MB
        )
    return launcher


def finished_run(
    worker: Worker,
    spawn: Spawn,
    ended: messages.Ended,
    seen: CountedUsage,
    floor_mb: float,
    check_files: bool = True,
) -> RunResult:
    """Joins the kernel's figures to what the worker has seen, and holds them to the limits. It has no stderr yet."""
    resource_limits, scratch = (
        spawn.resource_limits,
        worker.scratch_at(spawn.role, spawn.seat),
    )
    cpu_s = max(ended.cpu_s, seen.cpu_s)
    is_at_floor = ended.memory_mb <= floor_mb
    memory_mb = seen.memory_mb if is_at_floor else max(ended.memory_mb, seen.memory_mb)
    stop = seen.stop
    if resource_limits.strict and stop in (None, StopReason.WALL):
        if memory_mb > resource_limits.memory_mb:
            stop = StopReason.MEMORY
        elif cpu_s > resource_limits.cpu_s:
            stop = StopReason.CPU
        elif ended.status == -signal.SIGXFSZ or (check_files and scratch.overfull()):
            stop = StopReason.SCRATCH
    if resource_limits.strict and ended.status and not stop and scratch.disk_is_full():
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), scratch.path)
        raise MachineFault(
            f"the solution failed while the disk was full: {describe_os_error(full)}"
        )
    log.debug(
        "spawn: it %s after %.3f s; stopped for %s",
        ending_of(ended.status),
        cpu_s,
        stop,
    )

    bound_mb = min(floor_mb, resource_limits.memory_mb)
    if is_at_floor and memory_mb < bound_mb:
        memory_mb = UpperBound(bound_mb)
    stack_mb = ended.stack_bytes // MB
    has_filled_stack = not is_at_floor and stack_mb <= memory_mb + _STACK_SLACK_MB
    if (
        ended.status == -signal.SIGSEGV
        and not stop
        and stack_mb < resource_limits.stack_mb
        and has_filled_stack
    ):
        raise JudgeError(
            f"it crashed, perhaps because its stack could not be raised above {stack_mb} MB, which is all that this "
            "system or `ulimit -s` allows"
        )
    return RunResult(
        status=ended.status,
        stop=stop,
        cpu_s=cpu_s,
        wall_s=ended.wall_s,
        memory_mb=memory_mb,
        short_stack_mb=stack_mb if stack_mb < resource_limits.stack_mb else None,
    )


class ChildProcess:
    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        spawn: Spawn,
        stdin: int,
        stdout: int | None,
        on_end: Callable[[], None],
    ) -> None:
        """Takes over `stdout`, which the loop must own. With none, it writes that to its standard error."""
        self.spawn, self._worker, self._loop, self._on_end = spawn, worker, loop, on_end
        self._launcher = worker.launcher(
            spawn.role, spawn.seat, bool(spawn.program.script)
        )
        self._scratch = worker.scratch_at(spawn.role, spawn.seat)
        self._stderr = bytearray()
        self.on_stderr: Callable[[bytes], None] | None = None
        self._stop: StopReason | None = None
        self.meter = UsageMeter(spawn.resource_limits.memory_mb)
        self.idle_s = 0.0
        self._excused_cpu_s = 0.0
        self.run: RunResult | None = None
        self._started = monotonic()
        self._stderr_pipe = self._start(stdin, stdout)
        os.set_blocking(self._stderr_pipe, False)
        loop.watch(self._stderr_pipe, self._read_stderr)
        self._excused_answers_s = self._answers_s()
        self._launcher.watch(loop, self._ended)

    def _start(self, stdin: int, stdout: int | None) -> int:
        """Returns the pipe of its standard error."""
        spawn, loop = self.spawn, self._loop
        self._scratch.reset(spawn.links, spawn.provided, spawn.fifos)
        self._started = monotonic()
        ours, stderr = loop.pipe()
        streams = stdin, stderr if stdout is None else stdout, stderr
        send_order(self._worker, spawn, start_order(self._worker, spawn), streams)
        if stdout is not None:
            loop.close(stdout)
        loop.close(stderr)
        return ours

    def stop(self, reason: StopReason) -> None:
        if self._stop is None:
            self._stop = reason
            if self.run is None:
                self._launcher.send(messages.Stop())

    @property
    def active(self) -> bool:
        return self.run is None and self._stop is None

    @property
    def asleep(self) -> bool:
        return bool(self.meter.processes) and not self.meter.running

    def sample(self) -> None:
        if not self._worker.has_proc:
            return
        self.meter.sample(self._launcher.parent_of_programs())
        supervisor = self._launcher.supervisor
        if supervisor and not self.meter.running:
            self.meter.running = supervisor.has_waiting_call()

    def restart_clock(self) -> None:
        self._started, self.idle_s, self._excused_cpu_s = (
            monotonic(),
            0.0,
            self.meter.cpu_s,
        )
        self._excused_answers_s = self._answers_s()

    def _floor_mb(self) -> float:
        """A warm fork's figure is its own, and nobody is shown that of a jury program."""
        is_measured = (
            self.spawn.resource_limits.strict and not self.spawn.program.script
        )
        return self._launcher.memory_floor_mb() if is_measured else 0

    def _answers_s(self) -> float:
        """The time for which the worker has been making calls for this launcher's programs."""
        return self._launcher.supervisor.busy_s if self._launcher.supervisor else 0

    def enforce(self) -> None:
        """Stops the program if the last sample shows it past a limit."""
        resource_limits, meter = self.spawn.resource_limits, self.meter
        if (
            meter.peak_mb > resource_limits.memory_mb
            and meter.peak_mb > self._floor_mb()
        ):
            self.stop(StopReason.MEMORY)
        elif meter.cpu_s - self._excused_cpu_s > resource_limits.cpu_s:
            self.stop(StopReason.CPU)
        elif self.past_wall_limit:
            self.stop(StopReason.WALL)
        elif resource_limits.strict:
            threads = sum(len(process.threads) for process in meter.processes)
            if len(meter.processes) > MAX_PROCESSES or threads > MAX_THREADS:
                self.stop(StopReason.PROCESSES)
            elif self._scratch.overfull(meter.deleted_file_sizes()):
                self.stop(StopReason.SCRATCH)

    @property
    def own_time_s(self) -> float:
        """Wall time, less what was spent waiting for a core."""
        if self._worker.has_proc:
            answers_s = self._answers_s() - self._excused_answers_s
            return self.meter.cpu_s - self._excused_cpu_s + self.idle_s + answers_s
        return self._elapsed_s() / self._worker.crowding

    @property
    def past_wall_limit(self) -> bool:
        return self.own_time_s > self.spawn.resource_limits.wall_s

    def so_far(self, stop: StopReason) -> RunResult:
        """The facts as of the last sample."""
        self._read_stderr()
        return RunResult(
            status=0,
            stop=stop,
            cpu_s=self.meter.cpu_s,
            wall_s=self._elapsed_s(),
            memory_mb=self.meter.peak_mb,
            stderr=self._stderr_for_users(),
        )

    def catch_up_on_stderr(self) -> None:
        """One read takes all that a pipe holds."""
        self._read_stderr()

    def _elapsed_s(self) -> float:
        return monotonic() - self._started

    def _read_stderr(self) -> bool:
        if not (data := self._loop.read(self._stderr_pipe)):
            return False
        if self.on_stderr:
            self.on_stderr(self.spawn.program.origin.restore(data))
        self._stderr += data
        if self.spawn.stderr_copy:
            with open(self.spawn.stderr_copy, "ab") as copy:
                copy.write(
                    data[
                        : max(
                            0, self.spawn.resource_limits.output_mb * MB - copy.tell()
                        )
                    ]
                )
        del self._stderr[:-_STDERR_KEPT]
        return True

    def _stderr_for_users(self) -> bytes:
        return self.spawn.program.origin.restore(bytes(self._stderr))

    def _ended(self, ended: messages.Message) -> None:
        if not isinstance(ended, messages.Ended):
            raise self._start_error(ended)
        for _ in range(32):  # bounded, in case a process that escaped is still writing
            if not self._read_stderr():
                break
        if self._worker.feedback in self.spawn.writable:
            self._worker.drop_links_in_feedback()
        if self._stop is StopReason.DISMISSED and ended.status != -signal.SIGKILL:
            self._stop = None
        (counted,) = self._launcher.counted_usage() or [CountedUsage()]
        floor_mb = self._floor_mb()
        # Until its exec, a program shows its launcher's memory.
        sampled_mb = self.meter.peak_mb if self.meter.peak_mb > floor_mb else 0
        seen = CountedUsage(
            stop=counted.stop or self._stop,
            memory_mb=max(counted.memory_mb, sampled_mb),
            cpu_s=max(counted.cpu_s, self.meter.cpu_s),
        )
        ended.memory_mb -= self.meter.overcount_mb
        run = finished_run(self._worker, self.spawn, ended, seen, floor_mb)
        if (
            self.meter.may_have_passed_limit
            and self.spawn.resource_limits.strict
            and run.stop is None
        ):
            raise JudgeError(
                "its processes may together have passed the memory limit, but this system, gVisor, does not say which "
                "pages they share; judge it on Linux, or with a higher --memory-limit"
            )
        self.run = run._replace(stderr=self._stderr_for_users())
        self._stop = run.stop
        self._on_end()

    def _start_error(self, reply: messages.Message) -> JudgeError:
        if isinstance(reply, messages.Unconfined):
            return JudgeError(
                f"the sandbox could not be set up ({reply.reason}); --no-sandbox runs without it"
            )
        assert isinstance(reply, messages.Failed)
        program = self.spawn.program
        denied = program.access and reply.errno in (errno.EACCES, errno.ENOENT)
        hint = (
            "; if the sandbox is the cause, use --allow-read PATH or --no-sandbox"
            if denied
            else ""
        )
        return JudgeError(
            f"cannot start {program.argv[0]}: {os.strerror(reply.errno)}{hint}"
        )
