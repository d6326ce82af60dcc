"""Puts the calling thread, and all that it starts from then on, in a sandbox."""

from __future__ import annotations

import _thread
import ctypes
import errno
import os
import struct

from harness.process.launcher import family, kernel, landlock
from harness.process.launcher.messages import LAUNCHERS_PID, LAUNCHERS_THREAD, Sandbox

_KEEP_FILE_ACCESS = 1 << 1 | 1 << 2  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, which the sandbox overrules
_SECCOMP, _SET_FILTER = kernel.number_here(317, 277), 1
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_INSTRUCTION_BYTES = 8


def confine(sandbox: Sandbox) -> int | None:
    """Returns the listener, if the worker is to supervise. No file can be named until it does."""
    if sandbox.uses_namespaces:
        from harness.process.launcher import namespaces

        namespaces.change_root(sandbox)
    # Programs run as the same user as the launcher, and must not be able to look into it.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    if sandbox.uses_namespaces or os.geteuid() == 0:
        _drop_capabilities()
    code = sandbox.filter.replace(struct.pack("I", LAUNCHERS_PID), struct.pack("I", os.getpid()))
    code = code.replace(struct.pack("I", LAUNCHERS_THREAD), struct.pack("I", _thread.get_native_id()))
    if sandbox.landlock_version:
        landlock.restrict(sandbox)
        return install_filter(code, with_listener=True)
    install_filter(code, with_listener=False)
    return None


def _drop_capabilities() -> None:
    """Root keeps the right to read other users' files, as far as the sandbox allows them."""
    permitted = family.read_proc("thread-self/status").partition(b"CapPrm:")[2].split()
    keep = _KEEP_FILE_ACCESS & int(permitted[0], 16) if permitted and os.geteuid() == 0 else 0
    kernel.call("capset", struct.pack("Ii", 0x20080522, 0), struct.pack("6I", keep, keep, 0, 0, 0, 0))


def install_filter(code: bytes, with_listener: bool) -> int:
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // _INSTRUCTION_BYTES, ctypes.addressof(buffer))
    if not with_listener:
        return kernel.call("syscall", _SECCOMP, _SET_FILTER, 0, program)
    try:
        # With this, no signal interrupts a call that the worker has begun to make.
        return kernel.call("syscall", _SECCOMP, _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, program)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return kernel.call("syscall", _SECCOMP, _SET_FILTER, _NEW_LISTENER, program)  # before Linux 5.19


def held_lock() -> _thread.LockType:
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock
