"""Puts the calling thread, and all that it starts from then on, in a sandbox."""

from __future__ import annotations

import _thread
import ctypes
import errno
import os
import stat
import struct

from harness.process.launcher import descendants, kernel
from harness.process.launcher.messages import (
    DEVICES,
    LAUNCHERS_PID,
    LAUNCHERS_THREAD,
    Sandbox,
)

# Restricts the files, ports and processes that the calling thread and its future children can reach.

_ADD_RULE, _RESTRICT_SELF = 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE, _IOCTL_DEVICE = 1 << 14, 1 << 15
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE
_TCP_BIND_AND_CONNECT = 3
_SCOPE_SOCKETS_AND_SIGNALS = 3
_TCP_VERSION, _SCOPE_VERSION = 4, 6


def restrict(sandbox: Sandbox) -> None:
    version = sandbox.landlock_version
    handled = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    attributes = struct.pack(
        "QQQ",
        handled,
        _TCP_BIND_AND_CONNECT if version >= _TCP_VERSION else 0,
        _SCOPE_SOCKETS_AND_SIGNALS if version >= _SCOPE_VERSION else 0,
    )
    rules = [(path, _READ) for path in sandbox.readable]
    rules += [(path, _READ_DIR) for path in sandbox.listable]
    rules += [(path, _FOR_FILES) for path in DEVICES]
    rules += [(path, handled & ~_MAKE_DEVICES) for path in sandbox.writable]
    rules.append(
        ("/proc/self/task", _READ)
    )  # the launcher finds its children there; programs are not shown it

    ruleset = kernel.call(
        "syscall", kernel.LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0
    )
    try:
        for path, rights in rules:
            _allow(ruleset, path, rights & handled)
        kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISDIR(mode):
            rights &= _FOR_FILES
        if rights and not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
            kernel.call(
                "syscall",
                _ADD_RULE,
                ruleset,
                1,
                struct.pack("=Qi", rights, descriptor),
                0,
            )
    finally:
        os.close(descriptor)


_KEEP_FILE_ACCESS = (
    1 << 1 | 1 << 2
)  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, which the sandbox overrules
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
    code = sandbox.filter.replace(
        struct.pack("I", LAUNCHERS_PID), struct.pack("I", os.getpid())
    )
    code = code.replace(
        struct.pack("I", LAUNCHERS_THREAD), struct.pack("I", _thread.get_native_id())
    )
    if sandbox.landlock_version:
        restrict(sandbox)
        return install_filter(code, with_listener=True)
    install_filter(code, with_listener=False)
    return None


def _drop_capabilities() -> None:
    """Root keeps the right to read other users' files, as far as the sandbox allows them."""
    permitted = (
        descendants.read_proc("thread-self/status").partition(b"CapPrm:")[2].split()
    )
    keep = (
        _KEEP_FILE_ACCESS & int(permitted[0], 16)
        if permitted and os.geteuid() == 0
        else 0
    )
    kernel.call(
        "capset",
        struct.pack("Ii", 0x20080522, 0),
        struct.pack("6I", keep, keep, 0, 0, 0, 0),
    )


def install_filter(code: bytes, with_listener: bool) -> int:
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack(
        "HP", len(code) // _INSTRUCTION_BYTES, ctypes.addressof(buffer)
    )
    if not with_listener:
        return kernel.call("syscall", _SECCOMP, _SET_FILTER, 0, program)
    try:
        # With this, no signal interrupts a call that the worker has begun to make.
        return kernel.call(
            "syscall", _SECCOMP, _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, program
        )
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return kernel.call(
            "syscall", _SECCOMP, _SET_FILTER, _NEW_LISTENER, program
        )  # before Linux 5.19


def held_lock() -> _thread.LockType:
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock
