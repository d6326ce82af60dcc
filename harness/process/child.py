"""One running program, held to its limits."""

import errno
import os
import signal
from collections.abc import Callable, Iterator
from time import monotonic
from typing import NamedTuple

from harness.errors import DISK_ADVICE, JudgeError
from harness.files import MB
from harness.model.facts import Run, Stop
from harness.model.limits import MAX_PROCESSES, MAX_THREADS, Limits
from harness.model.programs import Pairs, Program, Words, slot
from harness.process.loop import Loop
from harness.process.station import Station
from harness.process.usage import Meter

_STDERR_KEPT = 8192
# Deep recursion should run into the memory limit before it runs out of stack.
_STACK_MARGIN_MB = 64
_LARGEST_JVM_STACK_MB = 1024


class Launch(NamedTuple):
    program: Program
    limits: Limits
    args: Words = ()
    is_solution: bool = False
    confined: bool = False
    cwd: str = ""  # of a jury program; a solution always starts in its scratch folder
    env: Pairs = ()


def command_line(launch: Launch) -> Words:
    return (*_with_limits(launch.program.argv, launch.limits), *launch.args)


def _with_limits(words: Words, limits: Limits) -> Iterator[str]:
    stack = min(limits.memory_mb, _LARGEST_JVM_STACK_MB)
    values = (("memory_mb", limits.memory_mb), ("stack_mb", stack), ("stack_kb", stack * 1024))
    for word in words:
        for name, value in values if "\0" in word else ():
            word = word.replace(slot(name), str(value))
        yield word


class Child:
    def __init__(
        self, station: Station, loop: Loop, launch: Launch, stdin: int, stdout: int, on_end: Callable[[], None]
    ) -> None:
        """Takes over `stdout`, which the loop must own."""
        self._station, self._loop, self._launch, self._on_end = station, loop, launch, on_end
        self._launcher = station.solutions if launch.is_solution else station.jury
        self._stderr = b""
        self._stop: Stop | None = None
        self._started = monotonic()
        self.meter = Meter(self._launcher.pid)
        self.idle_s = 0.0
        self._excused_cpu_s = 0.0
        self.run: Run | None = None
        self._stderr_pipe, stderr = loop.pipe()
        program = launch.program
        order = {
            "argv": command_line(launch),
            "env": dict(
                (*launch.env, *(pair.partition("=")[::2] for pair in _with_limits(program.env, launch.limits)))
            ),
            "cwd": station.scratch.path if launch.is_solution else launch.cwd or station.folder,
            "stack": (launch.limits.memory_mb + _STACK_MARGIN_MB) * MB if launch.is_solution else 256 * MB,
            "script": () if launch.is_solution else program.script,
            "key": program.key,
            "cores": station.cores.current,
            "sandbox": (*program.access, (station.scratch.path,)) if launch.confined else None,
        }
        self._launcher.start(order, (stdin, stdout, stderr))
        loop.close(stdout)
        loop.close(stderr)
        os.set_blocking(self._stderr_pipe, False)
        loop.watch(self._stderr_pipe, self._read_stderr)
        loop.watch(self._launcher.socket.fileno(), self._ended)

    def stop(self, reason: Stop) -> None:
        if self._stop is None:
            self._stop = reason
            if self.run is None:
                self._launcher.stop()

    @property
    def active(self) -> bool:
        return self.run is None and self._stop is None

    @property
    def asleep(self) -> bool:
        return bool(self.meter.processes) and not self.meter.running

    def sample(self) -> None:
        if self._station.has_proc:
            self.meter.sample()

    def restart_clock(self) -> None:
        self._started, self.idle_s, self._excused_cpu_s = monotonic(), 0.0, self.meter.cpu_s

    def enforce(self) -> None:
        """Stops the program if the last sample shows it past a limit."""
        limits, meter = self._launch.limits, self.meter
        if meter.peak_mb > limits.memory_mb:
            self.stop(Stop.MEMORY)
        elif meter.cpu_s - self._excused_cpu_s > limits.time_s:
            self.stop(Stop.CPU)
        elif self.past_wall_limit:
            self.stop(Stop.WALL)
        elif self._launch.is_solution:
            threads = sum(len(process.threads) for process in meter.processes)
            if len(meter.processes) > MAX_PROCESSES or threads > MAX_THREADS:
                self.stop(Stop.PROCESSES)
            elif self._station.scratch.overfull():
                self.stop(Stop.SCRATCH)

    @property
    def past_wall_limit(self) -> bool:
        if self._station.has_proc:  # time spent waiting for a core is not the program's
            wall_s = self.meter.cpu_s - self._excused_cpu_s + self.idle_s
        else:
            wall_s = self._elapsed_s() / self._station.crowding
        return wall_s > (self._launch.limits.wall_s if self._launch.is_solution else self._launch.limits.time_s)

    def so_far(self, stop: Stop) -> Run:
        """The facts as of the last sample."""
        self._read_stderr()
        return Run(0, stop, self.meter.cpu_s, self._elapsed_s(), self.meter.peak_mb, self._stderr)

    def _elapsed_s(self) -> float:
        return monotonic() - self._started

    def _read_stderr(self) -> bool:
        try:
            data = os.read(self._stderr_pipe, 1 << 16)
        except BlockingIOError:
            return False
        if not data:
            self._loop.forget(self._stderr_pipe)
        self._stderr = (self._stderr + data)[-_STDERR_KEPT:]
        return bool(data)

    def _ended(self) -> None:
        self._loop.forget(self._launcher.socket.fileno())
        kind, *figures = self._launcher.reply()
        if kind != "ended":
            raise self._launch_error(kind, figures[0])
        for _ in range(32):  # bounded, in case a process that escaped is still writing
            if not self._read_stderr():
                break
        status, cpu_s, wall_s, memory_mb = figures
        cpu_s, memory_mb = max(cpu_s, self.meter.cpu_s), max(memory_mb, self.meter.peak_mb)
        if self._stop is Stop.DISMISSED and status != -signal.SIGKILL:
            self._stop = None
        if self._launch.is_solution and self._stop in (None, Stop.WALL):
            self._stop = self._limit_passed(cpu_s, memory_mb) or self._stop
        if status and not self._stop and self._launch.is_solution and self._station.scratch.disk_is_full():
            raise JudgeError(f"the solution failed while the disk was full; {DISK_ADVICE}")
        self.run = Run(status, self._stop, cpu_s, wall_s, memory_mb, self._stderr)
        self._on_end()

    def _limit_passed(self, cpu_s: float, memory_mb: float) -> Stop | None:
        if memory_mb > self._launch.limits.memory_mb:
            return Stop.MEMORY
        if cpu_s > self._launch.limits.time_s:
            return Stop.CPU
        return Stop.SCRATCH if self._station.scratch.overfull() else None

    def _launch_error(self, kind: str, detail: int | str) -> JudgeError:
        if kind == "unconfined":
            return JudgeError(f"the sandbox could not be set up ({detail}); --no-sandbox runs without it")
        denied = self._launch.confined and detail == errno.EACCES
        hint = "; if the sandbox is the cause, use --allow-read PATH or --no-sandbox" if denied else ""
        return JudgeError(f"cannot start {self._launch.program.argv[0]}: {os.strerror(int(detail))}{hint}")
