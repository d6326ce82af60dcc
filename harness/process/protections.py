"""Finds out which protections this system gives, by trying them."""

import os
from time import monotonic

from harness.errors import UsageError
from harness.model.limits import Limits
from harness.model.programs import SYSTEM_FOLDERS, Access, Program
from harness.process.launcher import kernel
from harness.process.monitor import waiting
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.sandbox.backend import SandboxBackend, available_backend
from harness.process.spawn import Role, Spawn

_REQUIREMENTS = {
    "files": "Landlock or user namespaces",
    "network": "seccomp",
    "signals": "Landlock or user namespaces",
    "live limits": "/proc",
    "clean-up": "/proc",
    "deadlock detection": "/proc/PID/syscall",
}
_PART_OF_SANDBOX = ("files", "network", "signals")
# The script gets a file and a process that should be out of its reach, and prints the
# protections that stopped it. Then it leaves an orphan and ends its line. Both wait for
# a line of input.
_PROBE_SCRIPT = """
true < "$0" || printf 'files '
kill -0 "$1" || printf 'signals '
exec 3<&0; (read line <&3 &); echo; read line
"""
_PATIENCE_S = 5


def can_confine() -> bool:
    """Whether programs can be confined at all.

    Raises UsageError where Landlock is present but cannot be used, since the users of
    such a system expect their files to be safe.
    """
    backend = available_backend()
    if (
        backend is SandboxBackend.FILTER_ONLY
        and kernel.landlock_version()
        and kernel.has_proc()
    ):
        raise UsageError(
            "the sandbox cannot be set up here: this system or container allows "
            "neither a seccomp listener nor user namespaces. --no-sandbox runs "
            "without it"
        )
    return backend is not SandboxBackend.NONE


def require_protected_files(command: str) -> None:
    """Refuses a command that runs other people's programs, if files are unprotected."""
    if not available_backend().protects_files:
        raise UsageError(
            f"{command} runs other people's programs, and your files cannot be "
            "protected from them here: that needs Linux with seccomp, and Landlock or "
            "user namespaces. --no-sandbox runs them all the same"
        )


def probe(worker: Worker, sandbox: bool) -> dict[str, str]:
    """Maps each protection to the reason why it is not active, or to "" if it is."""
    working = _working_protections(worker)
    reasons = {}
    for name, requirement in _REQUIREMENTS.items():
        if name in _PART_OF_SANDBOX and not sandbox:
            reasons[name] = "--no-sandbox"
        elif name in working:
            reasons[name] = ""
        else:
            reasons[name] = f"needs {requirement}"
    if sandbox and available_backend() is not SandboxBackend.LANDLOCK:
        reasons["exact limits"] = "needs Landlock and a seccomp listener"
    return reasons


def _working_protections(worker: Worker) -> set[str]:
    """Runs the probe script as a solution, and watches what happens to it."""
    with EventLoop() as loop:
        its_stdin, to_script = loop.pipe()
        from_script, its_stdout = loop.pipe()
        spawn = _probe_spawn(worker)
        child = ChildProcess(worker, loop, spawn, its_stdin, its_stdout, loop.finish)
        working = set(_read_line(loop, from_script).split())
        _sample_until_asleep(loop, child)
        processes = child.meter.processes
        if worker.has_wait_evidence:
            evidence = waiting.inspect(processes, os.fstat(its_stdin).st_ino)
            if evidence and evidence.for_input:
                working.add("deadlock detection")
        os.write(to_script, b"\n\n")
        loop.done = child.run is not None
        loop.run(lambda _: None)

    if worker.confined:
        # The filter has let it start, and its rules do not depend on the system.
        working.add("network")
    if child.meter.peak_mb > 0:
        working.add("live limits")
    has_survivor = any(os.path.exists(f"/proc/{process.pid}") for process in processes)
    if len(processes) > 1 and not has_survivor:
        working.add("clean-up")
    return working


def _probe_spawn(worker: Worker) -> Spawn:
    forbidden = f"{worker.folder}/forbidden"
    open(forbidden, "wb").close()
    access = None
    if worker.confined:
        access = Access(trees=SYSTEM_FOLDERS, hidden=(forbidden,))
    argv = ("/bin/sh", "-c", _PROBE_SCRIPT, forbidden, str(os.getpid()))
    program = Program(argv, key="", access=access)
    return Spawn(program, Limits().for_solution(), role=Role.SOLUTION)


def _read_line(loop: EventLoop, pipe: int) -> str:
    line = bytearray()

    def read() -> None:
        data = loop.read(pipe)
        line.extend(data or b"")
        if not data or data.endswith(b"\n"):
            loop.finish()

    loop.watch(pipe, read)
    loop.run(lambda _: None)
    loop.forget(pipe)
    return line.decode()


def _sample_until_asleep(loop: EventLoop, child: ChildProcess) -> None:
    deadline = monotonic() + _PATIENCE_S
    child.sample()
    while child.meter.running and monotonic() < deadline:
        loop.answer_waiting_calls()
        os.sched_yield()
        child.sample()
    child.sample()  # a total of memory counts only if two samples show it
