"""One running program: how it is started and held to its limits, and its result."""

import errno
import os
import signal
from collections.abc import Callable
from time import monotonic

from harness import log
from harness.errors import JudgeError, MachineFault, describe_os_error
from harness.files import MB
from harness.model.facts import RunResult, StopReason, UpperBound, describe_status
from harness.model.limits import MAX_PROCESSES, MAX_THREADS
from harness.process.launcher import messages
from harness.process.monitor.event_loop import EventLoop, unread_bytes
from harness.process.monitor.launcher_client import LauncherClient
from harness.process.monitor.usage import UsageMeter
from harness.process.monitor.worker import Worker
from harness.process.sandbox.backend import SandboxPolicy
from harness.process.sandbox.resource_limits import CountedUsage
from harness.process.sandbox.scratch import Scratch
from harness.process.spawn import Spawn

_STDERR_BYTES_KEPT = 256 * 1024  # a JVM's whole stack trace fits
_MAX_FINAL_STDERR_READS = 32  # in case a process that has escaped is still writing
# Deep recursion should run into the memory limit before it runs out of stack.
_STACK_MARGIN_MB = 64
_STACK_SLACK_MB = 8  # by which a figure may fall short of a stack that was full
# The worker's time is not a program's own, but must not be had without end.
_SUPERVISION_FACTOR = 10
_ABOVE_ANY_FLOOR_MB = 64  # see `LauncherClient.memory_floor_mb`


class ChildProcess:
    """A program that runs under an event loop.

    Its owner calls `sample` and `enforce_limits` on each tick. After the program ends,
    `run` holds its result, and `on_end` is called.
    """

    def __init__(
        self,
        worker: Worker,
        loop: EventLoop,
        spawn: Spawn,
        stdin: int,
        stdout: int | None,
        on_end: Callable[[], None],
    ) -> None:
        """Starts the program, and closes `stdout`, which the loop must own.

        If `stdout` is None, its output goes to its standard error.
        """
        self.spawn = spawn
        self.run: RunResult | None = None
        self.meter = UsageMeter(spawn.resource_limits.memory_mb)
        self.idle_s = 0.0  # the time asleep that its owner has charged to it
        self.written_bytes = 0  # once it has ended, if `spawn.counts_writes`
        self.on_stderr: Callable[[bytes], None] | None = None
        self._worker = worker
        self._loop = loop
        self._on_end = on_end
        self.launcher = _launcher_for(worker, spawn)
        self._scratch = worker.scratch(spawn.role, spawn.instance)
        self._stderr = bytearray()
        self._stderr_bytes_read = 0
        self._stderr_bytes_to_skip = 0
        self._stop_reason: StopReason | None = None
        self._started = monotonic()

        self._stderr_pipe = self._start(stdin, stdout)
        # What these two stood at when its clock started.
        self._earlier_cpu_s = 0.0
        self._earlier_supervision_s = self._supervision_s()
        os.set_blocking(self._stderr_pipe, False)
        loop.watch(self._stderr_pipe, self._read_stderr)
        self.launcher.watch(loop, self._on_reply)

    @property
    def active(self) -> bool:
        """Whether it is running, and has not been told to stop."""
        return self.run is None and self._stop_reason is None

    @property
    def asleep(self) -> bool:
        """Whether all of its threads were asleep at the last sample."""
        return bool(self.meter.processes) and not self.meter.running

    @property
    def own_time_s(self) -> float:
        """Its wall time, less what it spent waiting for a core or for the worker."""
        if not self._worker.has_proc:
            return self._elapsed_s() / self._worker.jobs_per_core
        return self.meter.cpu_s - self._earlier_cpu_s + self.idle_s

    @property
    def exceeded_wall_limit(self) -> bool:
        """Whether it has exceeded the wall limit, or kept the worker busy too long."""
        wall_s = self.spawn.resource_limits.wall_s
        supervision_s = self._supervision_s() - self._earlier_supervision_s
        return self.own_time_s > wall_s or supervision_s > _SUPERVISION_FACTOR * wall_s

    @property
    def stderr_bytes(self) -> int:
        """How much it has written to its standard error."""
        return self._stderr_bytes_read + unread_bytes(self._stderr_pipe)

    @property
    def stderr_inode(self) -> int:
        """The inode of the pipe for its standard error."""
        return os.fstat(self._stderr_pipe).st_ino

    def sample(self) -> None:
        """Updates `meter`."""
        if not self._worker.has_proc:
            return
        self.meter.sample(self.launcher.parent_of_programs())
        supervisor = self.launcher.supervisor
        if supervisor and not self.meter.running:
            self.meter.running = supervisor.has_waiting_call()

    def enforce_limits(self) -> None:
        """Stops the program if the last sample shows that it has exceeded a limit."""
        reason = self._exceeded_limit()
        if reason:
            self.stop(reason)

    def stop(self, reason: StopReason) -> None:
        """Has the program killed. Only the first reason counts."""
        if self._stop_reason is not None:
            return
        self._stop_reason = reason
        if self.run is None:
            self.launcher.send(messages.Stop())

    def restart_clock(self) -> None:
        """Counts its time towards its limits from now on only."""
        self._started = monotonic()
        self.idle_s = 0.0
        self._earlier_cpu_s = self.meter.cpu_s
        self._earlier_supervision_s = self._supervision_s()

    def result_so_far(self, stop: StopReason) -> RunResult:
        """A result from the last sample, for a program that is still running."""
        self._read_stderr()
        return RunResult(
            status=0,
            stop=stop,
            cpu_s=self.meter.cpu_s,
            wall_s=self._elapsed_s(),
            memory_mb=self.meter.peak_mb,
            stderr=self._stderr_with_user_paths(),
        )

    def catch_up_on_stderr(self) -> None:
        """Reads what it has written to its standard error so far."""
        self._read_stderr()  # one read takes all that a pipe holds

    def skip_repeat_on_stderr(self, count: int) -> None:
        """Ignores so many of the next bytes that it writes there. It must be paused."""
        while self._read_stderr():
            pass
        self._stderr_bytes_to_skip += count

    def _start(self, stdin: int, stdout: int | None) -> int:
        """Starts it, and returns our end of the pipe for its standard error."""
        spawn = self.spawn
        self._scratch.reset(spawn.links, spawn.provided, spawn.fifos)
        self._started = monotonic()
        stderr_pipe, stderr = self._loop.pipe()
        if stdout is None:
            stdout = stderr
        message = start_message(self._worker, spawn)
        send_start(self._worker, spawn, message, (stdin, stdout, stderr))
        for descriptor in {stdout, stderr}:
            self._loop.close(descriptor)
        return stderr_pipe

    def _exceeded_limit(self) -> StopReason | None:
        limits = self.spawn.resource_limits
        meter = self.meter
        peak_mb = meter.peak_mb
        if peak_mb > limits.memory_mb and peak_mb > self._memory_floor_mb(peak_mb):
            return StopReason.MEMORY
        if meter.cpu_s - self._earlier_cpu_s > limits.cpu_s:
            return StopReason.CPU
        if self.exceeded_wall_limit:
            return StopReason.WALL
        if not limits.strict:
            return None
        thread_count = sum(len(process.threads) for process in meter.processes)
        if len(meter.processes) > MAX_PROCESSES or thread_count > MAX_THREADS:
            return StopReason.PROCESSES
        if self._scratch.exceeds_limit(meter.deleted_file_sizes()):
            return StopReason.SCRATCH
        return None

    def _memory_floor_mb(self, peak_mb: float) -> float:
        # Nobody is shown a jury program's figure, and a warm fork's is its own.
        if not self.spawn.resource_limits.strict or self.spawn.program.python_files:
            return 0
        return self.launcher.memory_floor_mb(peak_mb)

    def _supervision_s(self) -> float:
        """The time that the worker has spent on the system calls of this sandbox."""
        if self.launcher.supervisor is None:
            return 0
        return self.launcher.supervisor.busy_s

    def _elapsed_s(self) -> float:
        return monotonic() - self._started

    def _read_stderr(self) -> bool:
        """Returns whether there was anything to read."""
        data = self._loop.read(self._stderr_pipe)
        if not data:
            return False
        self._stderr_bytes_read += len(data)
        skipped = min(len(data), self._stderr_bytes_to_skip)
        self._stderr_bytes_to_skip -= skipped
        data = data[skipped:]
        if data and self.on_stderr:
            self.on_stderr(self.spawn.program.origin.restore(data))
        if self.spawn.stderr_copy:
            with open(self.spawn.stderr_copy, "ab") as copy:
                room = self.spawn.resource_limits.output_mb * MB - copy.tell()
                copy.write(data[: max(0, room)])
        self._stderr += data
        del self._stderr[:-_STDERR_BYTES_KEPT]
        return True

    def _stderr_with_user_paths(self) -> bytes:
        return self.spawn.program.origin.restore(bytes(self._stderr))

    def _on_reply(self, reply: messages.Message) -> None:
        if not isinstance(reply, messages.Ended):
            raise _start_error(self.spawn, reply)
        for _ in range(_MAX_FINAL_STDERR_READS):
            if not self._read_stderr():
                break
        if self._worker.feedback in self.spawn.writable:
            self._worker.drop_links_in_feedback()
        ended_by_itself = reply.status != -signal.SIGKILL
        if self._stop_reason is StopReason.DISMISSED and ended_by_itself:
            self._stop_reason = None
        self.written_bytes = reply.written_bytes
        self.run = self._result(reply)
        self._stop_reason = self.run.stop
        self._on_end()

    def _result(self, ended: messages.Ended) -> RunResult:
        (counted,) = self.launcher.counted_usage() or [CountedUsage()]
        floor_mb = self._memory_floor_mb(max(ended.memory_mb, self.meter.peak_mb))
        memory_mb = counted.memory_mb
        if self.meter.peak_mb > floor_mb:  # until its exec, it shows its launcher's
            memory_mb = max(memory_mb, self.meter.peak_mb)
        seen = CountedUsage(
            stop=counted.stop or self._stop_reason,
            memory_mb=memory_mb,
            cpu_s=max(counted.cpu_s, self.meter.cpu_s),
        )
        ended.memory_mb -= self.meter.overcount_mb
        run = run_result(
            self.spawn,
            self._scratch,
            ended,
            seen,
            floor_mb=floor_mb,
            stderr=self._stderr_with_user_paths(),
        )
        is_strict = self.spawn.resource_limits.strict
        if is_strict and run.stop is None and self.meter.may_have_exceeded_limit:
            raise JudgeError(
                "its processes may together have exceeded the memory limit, but this "
                "system, gVisor, does not say which pages they share; judge it on "
                "Linux, or with a higher --memory-limit"
            )
        return run


def start_message(worker: Worker, spawn: Spawn) -> messages.Start:
    """The message that asks a launcher to start this program."""
    message = messages.Start(
        argv=spawn.argv(),
        env=spawn.environment(),
        cwd=spawn.cwd or worker.scratch(spawn.role, spawn.instance).path,
        stack_bytes=(spawn.resource_limits.stack_mb + _STACK_MARGIN_MB) * MB,
        cores=worker.cores.current,
        script=spawn.program.python_files,
        key=spawn.program.key,
        counts_writes=spawn.counts_writes,
    )
    log.debug(
        "spawn: %s, for the %s, %s",
        message.argv,
        spawn.role.value,
        spawn.resource_limits,
    )
    return message


def send_start(
    worker: Worker, spawn: Spawn, message: messages.Start, streams: tuple[int, ...]
) -> None:
    """Has the program's launcher start it, in its sandbox."""
    policy = _sandbox_policy(spawn, worker.scratch(spawn.role, spawn.instance))
    if policy:
        log.debug("sandbox: reads %s, writes %s", policy.access, policy.writable)
    else:
        log.debug("sandbox: none")
    launcher = _launcher_for(worker, spawn)
    launcher.start(message, policy, streams)
    if launcher.supervisor:
        may_be_below_floor = spawn.resource_limits.memory_mb < _ABOVE_ANY_FLOOR_MB
        launcher.supervisor.measures_every_exit = may_be_below_floor


def run_result(
    spawn: Spawn,
    scratch: Scratch,
    ended: messages.Ended,
    seen: CountedUsage,
    *,
    floor_mb: float,
    stderr: bytes,
    check_files: bool = True,
) -> RunResult:
    """Joins the kernel's figures to those the worker saw, and applies the limits."""
    limits = spawn.resource_limits
    cpu_s = max(ended.cpu_s, seen.cpu_s)
    memory_mb = seen.memory_mb
    is_at_floor = ended.memory_mb <= floor_mb
    if not is_at_floor:
        memory_mb = max(memory_mb, ended.memory_mb)

    stop = seen.stop
    if limits.strict and stop in (None, StopReason.WALL):
        if memory_mb > limits.memory_mb:
            stop = StopReason.MEMORY
        elif cpu_s > limits.cpu_s:
            stop = StopReason.CPU
        elif ended.status == -signal.SIGXFSZ or (
            check_files and scratch.exceeds_limit()
        ):
            stop = StopReason.SCRATCH
    failed_by_itself = ended.status != 0 and stop is None
    if failed_by_itself and limits.strict:
        _rule_out_full_disk(scratch)
    log.debug(
        "spawn: it %s after %.3f s; stopped for %s",
        describe_status(ended.status),
        cpu_s,
        stop,
    )

    short_stack_mb = None
    if ended.stack_bytes // MB < limits.stack_mb:
        short_stack_mb = ended.stack_bytes // MB
        if failed_by_itself and not is_at_floor:
            _rule_out_short_stack(ended.status, short_stack_mb, memory_mb)
    bound_mb = min(floor_mb, limits.memory_mb)
    if is_at_floor and memory_mb < bound_mb:
        memory_mb = UpperBound(bound_mb)
    return RunResult(
        status=ended.status,
        stop=stop,
        cpu_s=cpu_s,
        wall_s=ended.wall_s,
        memory_mb=memory_mb,
        stderr=stderr,
        short_stack_mb=short_stack_mb,
    )


def _launcher_for(worker: Worker, spawn: Spawn) -> LauncherClient:
    return worker.launcher(spawn.role, spawn.instance, bool(spawn.program.python_files))


def _sandbox_policy(spawn: Spawn, scratch: Scratch) -> SandboxPolicy | None:
    access = spawn.program.access
    if access is None:
        return None
    return SandboxPolicy(
        access=access._replace(own=(*access.own, *spawn.readable)),
        writable=(scratch.path, *spawn.writable),
        temporary=scratch.temporary,
        counts_resources=spawn.resource_limits.strict,
    )


def _rule_out_full_disk(scratch: Scratch) -> None:
    """Raises if a solution's failure may be the fault of the machine's disk."""
    if scratch.disk_is_full():
        error = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), scratch.path)
        raise MachineFault(
            f"the solution failed while the disk was full: {describe_os_error(error)}"
        )


def _rule_out_short_stack(status: int, stack_mb: int, memory_mb: float) -> None:
    """Raises if a crash may be due to a smaller stack than the limits promise."""
    may_have_filled_stack = stack_mb <= memory_mb + _STACK_SLACK_MB
    if status == -signal.SIGSEGV and may_have_filled_stack:
        raise JudgeError(
            "it crashed, perhaps because its stack could not be raised above "
            f"{stack_mb} MB, which is all that this system or `ulimit -s` allows"
        )


def _start_error(spawn: Spawn, reply: messages.Message) -> JudgeError:
    if isinstance(reply, messages.SandboxFailed):
        return JudgeError(
            f"the sandbox could not be set up ({reply.reason}); "
            "--no-sandbox runs without it"
        )
    assert isinstance(reply, messages.StartFailed)
    message = f"cannot start {spawn.program.argv[0]}: {os.strerror(reply.errno)}"
    if spawn.program.access and reply.errno in (errno.EACCES, errno.ENOENT):
        message += (
            "; if the sandbox is the cause, use --allow-read PATH or --no-sandbox"
        )
    return JudgeError(message)
