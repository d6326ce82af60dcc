"""Restricts the files, ports and processes that the calling thread and its future children can reach."""

import os
import stat
import struct

from harness.process.launcher import kernel
from harness.process.launcher.messages import DEVICES, Sandbox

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
    rules.append(("/proc/self/task", _READ))  # the launcher finds its children there; programs are not shown it

    ruleset = kernel.call("syscall", kernel.LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)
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
            kernel.call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
    finally:
        os.close(descriptor)
