"""Finds out, by trying them, which protections this system gives."""

import os
from time import monotonic

from harness import files
from harness.errors import UsageError
from harness.model.limits import Limits
from harness.model.programs import SYSTEM_FOLDERS, Access, Program, Words
from harness.process.launcher import kernel
from harness.process.monitor import waiting
from harness.process.monitor.child import ChildProcess
from harness.process.monitor.event_loop import EventLoop
from harness.process.monitor.worker import Worker
from harness.process.sandbox.backend import Backend, available_backend
from harness.process.spawn import Role, Spawn

_NEEDS = {
    "files": "Landlock or user namespaces",
    "network": "seccomp",
    "signals": "Landlock or user namespaces",
    "live limits": "/proc",
    "clean-up": "/proc",
    "deadlock detection": "/proc/PID/syscall",
}
_SANDBOXED = ("files", "network", "signals")
# It is given a file and a process that should be out of its reach, and names what stopped it.
# Then it leaves an orphan, ends its line, and waits for input, as the orphan does.
_TRIAL = """
true < "$0" || printf 'files '
kill -0 "$1" || printf 'signals '
exec 3<&0; (read line <&3 &); echo; read line
"""
_PATIENCE_S = 5


def can_confine() -> bool:
    """Raises UsageError where Landlock is there and cannot be used, since its users expect their files to be safe."""
    backend = available_backend()
    if (
        backend is Backend.FILTER_ONLY
        and kernel.landlock_version()
        and kernel.has_proc()
    ):
        raise UsageError(
            "the sandbox cannot be set up here: this system or container allows neither a seccomp listener nor user "
            "namespaces. --no-sandbox runs without it"
        )
    return backend is not Backend.NONE


def require_protected_files(command: str) -> None:
    """For a command that runs other people's programs unattended."""
    if not available_backend().protects_files:
        raise UsageError(
            f"{command} runs other people's programs, and your files cannot be protected from them here: that needs "
            "Linux with seccomp, and Landlock or user namespaces. --no-sandbox runs them all the same"
        )


def probe(worker: Worker, sandbox: bool) -> dict[str, str]:
    """Each protection, with the reason why it is not active, or "" if it is."""
    working = _try_protections(worker)
    found = {}
    for name, need in _NEEDS.items():
        if name in _SANDBOXED and not sandbox:
            found[name] = "--no-sandbox"
        else:
            found[name] = "" if name in working else f"needs {need}"
    if sandbox and available_backend() is not Backend.LANDLOCK:
        found["exact limits"] = "needs Landlock and a seccomp listener"
    return found


def _try_protections(worker: Worker) -> Words:
    forbidden = f"{worker.folder}/forbidden"
    files.write(forbidden, b"")
    access = (
        Access(trees=SYSTEM_FOLDERS, hidden=(forbidden,)) if worker.confined else None
    )
    program = Program(
        ("/bin/sh", "-c", _TRIAL, forbidden, str(os.getpid())), key="", access=access
    )
    spawn = Spawn(program, Limits().for_solution(), role=Role.SOLUTION)
    with EventLoop() as loop:
        (its_input, keys), (voice, its_output) = loop.pipe(), loop.pipe()
        child = ChildProcess(
            worker, loop, spawn, its_input, its_output, on_end=loop.finish
        )
        stopped_by = _read_line(loop, voice)
        deadline = monotonic() + _PATIENCE_S
        child.sample()
        while child.meter.running and monotonic() < deadline:
            loop.answer_waiting_calls()
            os.sched_yield()
            child.sample()
        child.sample()  # a total of memory counts only if two samples show it
        seen = child.meter.processes
        evidence = (
            waiting.inspect(seen, os.fstat(its_input).st_ino)
            if worker.has_wait_evidence
            else None
        )
        os.write(keys, b"\n\n")
        loop.done = child.run is not None
        loop.run(lambda _: None)
    outcomes = {
        "network": worker.confined,  # the filter has let it start, and has no rule that depends on the system
        "live limits": child.meter.peak_mb > 0,
        "clean-up": len(seen) > 1
        and not any(os.path.exists(f"/proc/{process.pid}") for process in seen),
        "deadlock detection": bool(evidence and evidence.for_input),
    }
    return (*stopped_by.split(), *(name for name, works in outcomes.items() if works))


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
