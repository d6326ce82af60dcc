"""Finds out, by trying them, which protections this system gives."""

import os
import select
from time import monotonic

from harness import files
from harness.model.limits import Limits
from harness.model.programs import SYSTEM_FOLDERS, Access, Program, Words
from harness.process.launcher import kernel, landlock, messages
from harness.process.watch import waiting
from harness.process.watch.child import Child, encode_sandbox
from harness.process.watch.loop import Loop
from harness.process.watch.spawn import Account, Spawn
from harness.process.watch.worker import Worker

_NEEDS = {
    "files": "Landlock",
    "network": "seccomp",
    "signals": "seccomp",
    "live limits": "/proc",
    "clean-up": "/proc",
    "deadlock detection": "/proc",
}
_SANDBOXED = ("files", "network", "signals")
# Leaves an orphan, says so, and then waits for input, as the orphan does.
_WAITER = ("/bin/sh", "-c", "exec 3<&0; (read line <&3 &); echo; read line")
_PATIENCE_S = 5


def can_confine() -> bool:
    return kernel.landlock_version() > 0 or kernel.has_seccomp()


def probe(worker: Worker, sandbox: bool) -> dict[str, str]:
    """Each protection, with the reason why it is not active, or "" if it is."""
    files.write(forbidden := f"{worker.folder}/forbidden", b"")
    access = Access(trees=SYSTEM_FOLDERS, hidden=(forbidden,)) if sandbox and can_confine() else None
    working = (*_confining(worker, access, forbidden), *_watching(worker, access))
    version, seccomp = kernel.landlock_version(), kernel.has_seccomp()
    offered = {"Landlock": version > 0, "seccomp": seccomp, "/proc": worker.has_wait_evidence}
    found = {}
    for name, need in _NEEDS.items():
        if name in _SANDBOXED and not sandbox:
            found[name] = "--no-sandbox"
        elif name in working and (offered[need] or name not in _SANDBOXED):
            found[name] = ""
        else:
            found[name] = f"{need} does not work here" if offered[need] else f"needs {need}"
    if not found["files"] and "file truncation" not in working:
        found["file truncation"] = "needs Linux 6.2"
    if not found["signals"] and version < landlock.SIGNAL_VERSION:
        found["signals to other programs"] = "needs Landlock in Linux 6.12"
    return found


def _confining(worker: Worker, access: Access | None, forbidden: str) -> Words:
    if access is None:
        return ()
    launcher = worker.launcher(Account.SOLUTION)
    sandbox = encode_sandbox(access, (worker.scratch[Account.SOLUTION].path,))
    launcher.send(messages.Probe(sandbox=sandbox, forbidden_file=forbidden))
    reply = launcher.reply()
    return reply.working if isinstance(reply, messages.Probed) else ()


def _watching(worker: Worker, access: Access | None) -> Words:
    if not worker.has_proc:
        return ()
    spawn = Spawn(Program(_WAITER, key="", access=access), Limits().for_solution(), account=Account.SOLUTION)
    with Loop() as loop:
        (its_input, keys), (voice, its_output) = loop.pipe(), loop.pipe()
        child = Child(worker, loop, spawn, its_input, its_output, on_end=loop.finish)
        select.select([voice], [], [])
        deadline = monotonic() + _PATIENCE_S
        child.sample()
        while child.meter.running and monotonic() < deadline:
            os.sched_yield()
            child.sample()
        seen = child.meter.processes
        evidence = waiting.inspect(seen, os.fstat(its_input).st_ino) if worker.has_wait_evidence else None
        os.write(keys, b"\n\n")
        loop.run(lambda _: None)
    outcomes = {
        "live limits": child.meter.peak_mb > 0,
        "clean-up": len(seen) > 1 and not any(os.path.exists(f"/proc/{process.pid}") for process in seen),
        "deadlock detection": bool(evidence and evidence.for_input),
    }
    return tuple(name for name, works in outcomes.items() if works)
