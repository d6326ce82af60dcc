"""One running program, held to its limits."""

import errno
import os
import signal
from collections.abc import Callable
from functools import lru_cache
from time import monotonic

from harness import log
from harness.errors import JudgeError, MachineFault, describe_os_error
from harness.files import MB
from harness.model.facts import Run, Stop, ending_of
from harness.model.limits import MAX_PROCESSES, MAX_THREADS, Allowance
from harness.model.programs import Access, Words
from harness.process.launcher import messages
from harness.process.watch.loop import Loop
from harness.process.watch.scratch import Scratch
from harness.process.watch.spawn import Spawn
from harness.process.watch.usage import Meter
from harness.process.watch.worker import Worker

_STDERR_KEPT = 256 * 1024  # a JVM's whole stack trace fits
# Deep recursion should run into the memory limit before it runs out of stack.
_STACK_MARGIN_MB = 64


@lru_cache(maxsize=8)
def encode_sandbox(access: Access | None, writable: Words) -> bytes:
    return messages.Sandbox(writable=writable, **access._asdict()).encode() if access else b""


def start_order(worker: Worker, spawn: Spawn) -> messages.Start:
    program, scratch = spawn.program, worker.scratch_at(spawn.account, spawn.seat).path
    writable = (scratch, *spawn.writable)
    start = messages.Start(
        argv=spawn.argv(),
        env=spawn.environment(),
        cwd=spawn.cwd or scratch,
        stack_bytes=(spawn.allowance.stack_mb + _STACK_MARGIN_MB) * MB,
        cores=worker.cores.current,
        script=program.script,
        key=program.key,
        sandbox=encode_sandbox(program.access, writable),
    )
    if log.enabled():
        log.debug("spawn: %s, for the %s, %s", start.argv, spawn.account.value, spawn.allowance)
        log.debug("sandbox: %s", f"reads {program.access}, writes {writable}" if program.access else "none")
    return start


def limit_passed(allowance: Allowance, cpu_s: float, memory_mb: float, overfull: bool) -> Stop | None:
    """By the figures at its exit."""
    if memory_mb > allowance.memory_mb:
        return Stop.MEMORY
    if cpu_s > allowance.cpu_s:
        return Stop.CPU
    return Stop.SCRATCH if overfull else None


def require_room_on_disk(scratch: Scratch) -> None:
    """For a solution that has failed. A full disk is no fault of its own."""
    if scratch.disk_is_full():
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), scratch.path)
        raise MachineFault(f"the solution failed while the disk was full: {describe_os_error(full)}")


class Child:
    def __init__(
        self, worker: Worker, loop: Loop, spawn: Spawn, stdin: int, stdout: int | None, on_end: Callable[[], None]
    ) -> None:
        """Takes over `stdout`, which the loop must own. With none, it writes that to its standard error."""
        self.spawn, self._worker, self._loop, self._on_end = spawn, worker, loop, on_end
        self._launcher = worker.launcher(spawn.account, spawn.seat, bool(spawn.program.script))
        self._scratch = worker.scratch_at(spawn.account, spawn.seat)
        self._stderr = bytearray()
        self.on_stderr: Callable[[bytes], None] | None = None
        self._stop: Stop | None = None
        self.meter = Meter(self._launcher.pid, spawn.allowance.memory_mb)
        self.idle_s = 0.0
        self._excused_cpu_s = 0.0
        self.run: Run | None = None
        self._started = monotonic()
        self._stderr_pipe = self._start(stdin, stdout)
        os.set_blocking(self._stderr_pipe, False)
        loop.watch(self._stderr_pipe, self._read_stderr)
        loop.watch(self._launcher.socket.fileno(), self._ended)

    def _start(self, stdin: int, stdout: int | None) -> int:
        """Returns the pipe of its standard error."""
        spawn, loop = self.spawn, self._loop
        self._scratch.reset(spawn.links, spawn.provided)
        for name, fifo in spawn.fifos:
            os.link(fifo, f"{self._scratch.path}/{name}")
        self._started = monotonic()
        ours, stderr = loop.pipe()
        self._launcher.send(start_order(self._worker, spawn), (stdin, stderr if stdout is None else stdout, stderr))
        if stdout is not None:
            loop.close(stdout)
        loop.close(stderr)
        return ours

    def stop(self, reason: Stop) -> None:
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
        if self._worker.has_proc:
            self.meter.sample()

    def restart_clock(self) -> None:
        self._started, self.idle_s, self._excused_cpu_s = monotonic(), 0.0, self.meter.cpu_s

    def enforce(self) -> None:
        """Stops the program if the last sample shows it past a limit."""
        allowance, meter = self.spawn.allowance, self.meter
        if meter.peak_mb > allowance.memory_mb:
            self.stop(Stop.MEMORY)
        elif meter.cpu_s - self._excused_cpu_s > allowance.cpu_s:
            self.stop(Stop.CPU)
        elif self.past_wall_limit:
            self.stop(Stop.WALL)
        elif allowance.strict:
            threads = sum(len(process.threads) for process in meter.processes)
            if len(meter.processes) > MAX_PROCESSES or threads > MAX_THREADS:
                self.stop(Stop.PROCESSES)
            elif self._scratch.overfull():
                self.stop(Stop.SCRATCH)

    @property
    def own_time_s(self) -> float:
        """Wall time, less what was spent waiting for a core."""
        if self._worker.has_proc:
            return self.meter.cpu_s - self._excused_cpu_s + self.idle_s
        return self._elapsed_s() / self._worker.crowding

    @property
    def past_wall_limit(self) -> bool:
        return self.own_time_s > self.spawn.allowance.wall_s

    def so_far(self, stop: Stop) -> Run:
        """The facts as of the last sample."""
        self._read_stderr()
        return Run(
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
                copy.write(data[: max(0, self.spawn.allowance.output_mb * MB - copy.tell())])
        del self._stderr[:-_STDERR_KEPT]
        return True

    def _stderr_for_users(self) -> bytes:
        return self.spawn.program.origin.restore(bytes(self._stderr))

    def _ended(self) -> None:
        self._loop.forget(self._launcher.socket.fileno())
        ended = self._launcher.reply()
        if not isinstance(ended, messages.Ended):
            raise self._start_error(ended)
        for _ in range(32):  # bounded, in case a process that escaped is still writing
            if not self._read_stderr():
                break
        allowance = self.spawn.allowance
        cpu_s, memory_mb = max(ended.cpu_s, self.meter.cpu_s), max(ended.memory_mb, self.meter.peak_mb)
        if self._stop is Stop.DISMISSED and ended.status != -signal.SIGKILL:
            self._stop = None
        if allowance.strict and self._stop in (None, Stop.WALL):
            self._stop = limit_passed(allowance, cpu_s, memory_mb, self._scratch.overfull()) or self._stop
        if ended.status and not self._stop and allowance.strict:
            require_room_on_disk(self._scratch)
        stack_mb = ended.stack_bytes // MB
        self.run = Run(
            status=ended.status,
            stop=self._stop,
            cpu_s=cpu_s,
            wall_s=ended.wall_s,
            memory_mb=memory_mb,
            stderr=self._stderr_for_users(),
            short_stack_mb=stack_mb if stack_mb < allowance.stack_mb else None,
        )
        if log.enabled():
            log.debug("spawn: it %s after %.3f s; stopped for %s", ending_of(ended.status), cpu_s, self._stop)
        self._on_end()

    def _start_error(self, reply: messages.Message) -> JudgeError:
        if isinstance(reply, messages.Unconfined):
            return JudgeError(f"the sandbox could not be set up ({reply.reason}); --no-sandbox runs without it")
        assert isinstance(reply, messages.Failed)
        program = self.spawn.program
        denied = program.access and reply.errno == errno.EACCES
        hint = "; if the sandbox is the cause, use --allow-read PATH or --no-sandbox" if denied else ""
        return JudgeError(f"cannot start {program.argv[0]}: {os.strerror(reply.errno)}{hint}")
