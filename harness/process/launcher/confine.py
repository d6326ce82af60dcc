"""Puts the calling thread, and all that it starts from then on, in a sandbox."""

from __future__ import annotations

import _thread
import ctypes
import errno
import os
import stat
import struct

from harness.process.launcher import descendants, kernel, namespaces
from harness.process.launcher.messages import (
    DEVICES,
    LAUNCHER_EXEC_PATH,
    LAUNCHER_PID,
    LAUNCHER_SIGACTION_PAGE,
    LAUNCHER_THREAD,
    PAGE_MASK,
    Sandbox,
)
from harness.process.launcher.spawning import exec_path

# See landlock(7).
_LANDLOCK_ADD_RULE = 445
_LANDLOCK_RESTRICT_SELF = 446
_RULE_PATH_BENEATH = 1
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_MAKE_CHAR = 1 << 6
_MAKE_BLOCK = 1 << 11
_TRUNCATE = 1 << 14
_IOCTL_DEV = 1 << 15
_READ_RIGHTS = _EXECUTE | _READ_FILE | _READ_DIR
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEV
_RIGHT_COUNT_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}
_LATEST_RIGHT_COUNT = 16
_TCP_BIND_AND_CONNECT = 3
_FIRST_VERSION_WITH_TCP = 4
_SCOPE_SOCKETS_AND_SIGNALS = 3
_FIRST_VERSION_WITH_SCOPES = 6

# See capabilities(7).
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_OVERRIDE = 1 << 1
_CAP_DAC_READ_SEARCH = 1 << 2

# See seccomp(2).
_SECCOMP = kernel.by_architecture(x86_64=317, aarch64=277)
_SET_MODE_FILTER = 1
_NEW_LISTENER = 8
_WAIT_KILLABLE_RECV = 32
_INSTRUCTION_BYTES = 8


def confine(sandbox: Sandbox, starts_forks: bool) -> int | None:
    """Enters the sandbox, and returns its listener if the worker is to supervise it.

    This thread can then name no file until the worker has that listener. With
    `starts_forks`, its programs will have the launcher's addresses.
    """
    if sandbox.uses_namespaces:
        namespaces.change_root(sandbox)
    # Programs run as the same user as the launcher, and must not look into it.
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    if sandbox.uses_namespaces or os.geteuid() == 0:
        _drop_capabilities()
    code = _with_launcher_ids(sandbox.seccomp_filter, starts_forks)
    if not sandbox.landlock_version:
        install_filter(code, with_listener=False)
        return None
    _apply_landlock(sandbox)
    return install_filter(code, with_listener=True)


def install_filter(code: bytes, with_listener: bool) -> int:
    """Puts this thread under a seccomp filter. Returns the listener, if any."""
    buffer = ctypes.create_string_buffer(code)
    instruction_count = len(code) // _INSTRUCTION_BYTES
    program = struct.pack("HP", instruction_count, ctypes.addressof(buffer))

    def install(flags: int) -> int:
        return kernel.call("syscall", _SECCOMP, _SET_MODE_FILTER, flags, program)

    if not with_listener:
        return install(0)
    try:
        # With this, no signal interrupts a call that the worker has begun to make.
        return install(_NEW_LISTENER | _WAIT_KILLABLE_RECV)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return install(_NEW_LISTENER)  # before Linux 5.19


def held_lock() -> _thread.LockType:
    """A lock that is already taken, for waiting on a thread without `threading`."""
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock


def _with_launcher_ids(code: bytes, starts_forks: bool) -> bytes:
    sigaction = ctypes.cast(kernel.libc.sigaction, ctypes.c_void_p).value or 0
    ids = {
        LAUNCHER_PID: os.getpid(),
        LAUNCHER_THREAD: _thread.get_native_id(),
        LAUNCHER_EXEC_PATH: ctypes.addressof(exec_path) & 0xFFFFFFFF,
    }
    if not starts_forks:  # or else the placeholder stays, which no page matches
        ids[LAUNCHER_SIGACTION_PAGE] = sigaction & PAGE_MASK
    for placeholder, value in ids.items():
        code = code.replace(struct.pack("I", placeholder), struct.pack("I", value))
    return code


def _drop_capabilities() -> None:
    """Root keeps the right to use other users' files, as far as the sandbox allows."""
    status = descendants.read_proc("thread-self/status")
    permitted = status.partition(b"CapPrm:")[2].split()
    kept = 0
    if permitted and os.geteuid() == 0:
        kept = int(permitted[0], 16) & (_CAP_DAC_OVERRIDE | _CAP_DAC_READ_SEARCH)
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, 0)
    # The effective, permitted and inheritable sets, and then their upper halves.
    sets = struct.pack("6I", kept, kept, 0, 0, 0, 0)
    kernel.call("capset", header, sets)


def _apply_landlock(sandbox: Sandbox) -> None:
    """Restricts the files, ports and processes that this thread can reach."""
    version = sandbox.landlock_version
    all_rights = (1 << _RIGHT_COUNT_BY_VERSION.get(version, _LATEST_RIGHT_COUNT)) - 1
    rules = [
        (sandbox.readable, _READ_RIGHTS),
        (sandbox.listable, _READ_DIR),
        (DEVICES, _FILE_RIGHTS),
        (sandbox.writable, all_rights & ~(_MAKE_CHAR | _MAKE_BLOCK)),
        # The launcher finds its children there. The supervisor hides it from programs.
        (("/proc/self/task",), _READ_RIGHTS),
    ]
    ruleset = _create_ruleset(version, all_rights)
    try:
        for paths, rights in rules:
            for path in paths:
                _add_rule(ruleset, path, rights & all_rights)
        kernel.call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _create_ruleset(version: int, file_rights: int) -> int:
    network_rights = 0
    if version >= _FIRST_VERSION_WITH_TCP:
        network_rights = _TCP_BIND_AND_CONNECT
    scopes = 0
    if version >= _FIRST_VERSION_WITH_SCOPES:
        scopes = _SCOPE_SOCKETS_AND_SIGNALS
    attributes = struct.pack("QQQ", file_rights, network_rights, scopes)
    return kernel.call(
        "syscall", kernel.LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0
    )


def _add_rule(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:
        return
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISDIR(mode):
            rights &= _FILE_RIGHTS
        if not rights or stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            return
        rule = struct.pack("=Qi", rights, descriptor)
        kernel.call("syscall", _LANDLOCK_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
    finally:
        os.close(descriptor)
