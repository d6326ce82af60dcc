"""Finds out, by trying them, which of the two mechanisms of confinement works on this system."""

import _thread
import ctypes
import os
import select
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

from harness.model.programs import Access, Words
from harness.process.launcher import confine, kernel, messages, namespaces
from harness.process.sandbox import seccomp
from harness.process.sandbox.file_view import FileView
from harness.process.sandbox.seccomp import FilterOptions, Notification, compile_filter
from harness.process.sandbox.system_calls import SYSTEM_CALLS


class Backend(StrEnum):
    """How files and processes are protected. All but the last also filter system calls."""

    LANDLOCK = "Landlock"  # with the worker as supervisor
    NAMESPACES = "namespaces"
    FILTER_ONLY = "seccomp"
    NONE = "nothing"

    @property
    def protects_files(self) -> bool:
        return self in (Backend.LANDLOCK, Backend.NAMESPACES)


@cache
def available_backend() -> Backend:
    """The best that works. Workers are forks, and so inherit the answer."""
    if not kernel.has_seccomp():
        return Backend.NONE
    if not kernel.has_proc():
        return Backend.FILTER_ONLY
    if kernel.landlock_version() and _can_supervise():
        return Backend.LANDLOCK
    if _can_make_namespaces():
        return Backend.NAMESPACES
    return Backend.FILTER_ONLY


def _can_supervise() -> bool:
    """A container may hold the only listener, or forbid a look at another process. Old kernels lack some answers."""
    if kernel.is_disabled("listener"):
        return False
    listeners: list[int] = []
    filtered, finished = confine.held_lock(), confine.held_lock()
    _thread.start_new_thread(_make_supervised_call, (listeners, filtered, finished))
    filtered.acquire()
    try:
        return bool(listeners) and _answer_call(listeners[0])
    finally:
        for listener in listeners:
            os.close(listener)  # this ends a call that got no answer
        finished.acquire()


def _make_supervised_call(
    listeners: list[int], filtered: _thread.LockType, finished: _thread.LockType
) -> None:
    """A filter binds only the thread that installs it."""
    number = SYSTEM_CALLS["getppid"].number
    assert number
    code = seccomp.assemble(seccomp.if_loaded([number], seccomp.NOTIFY) + seccomp.ALLOW)
    try:
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        listeners.append(confine.install_filter(code, with_listener=True))
    except OSError:
        pass
    finally:
        filtered.release()
    kernel.libc.getppid()
    finished.release()


def _answer_call(listener: int) -> bool:
    text = ctypes.create_string_buffer(b"text")
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    try:
        if not poller.poll()[0][1] & select.POLLIN:
            return False
        call = Notification(listener)
        call.write(ctypes.addressof(text), call.read(ctypes.addressof(text), len(text)))
        os.close(call.give_descriptor(listener, close_on_exec=True))
        call.go_ahead()
    except OSError:
        return False
    return True


def _can_make_namespaces() -> bool:
    """Some systems let a user make them, and then refuse every mount."""
    if kernel.is_disabled("namespaces"):
        return False
    pid = os.fork()
    if pid == 0:
        status = 1
        try:
            namespaces.become_first_process()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(pid, 0)[1] == 0


# Turns what a program may read and write into the order from which a launcher builds its sandbox.


class SandboxPolicy(NamedTuple):
    """All that a sandbox is made from."""

    access: Access
    writable: Words
    temporary: str  # the folder that stands in for /tmp
    counts_resources: bool  # it holds a solution

    @property
    def is_supervised(self) -> bool:
        return available_backend() is Backend.LANDLOCK


@lru_cache(maxsize=16)
def file_view(policy: SandboxPolicy) -> FileView:
    return FileView(policy.access, policy.writable, policy.temporary)


def sandbox_order(policy: SandboxPolicy) -> messages.Sandbox:
    view = file_view(policy)
    options = FilterOptions(
        supervised=policy.is_supervised,
        counts_resources=policy.is_supervised and policy.counts_resources,
        isolated=policy.access.isolated,
    )
    return messages.Sandbox(
        landlock_version=kernel.landlock_version() if policy.is_supervised else 0,
        uses_namespaces=available_backend() is Backend.NAMESPACES,
        readable=view.readable,
        listable=view.listable,
        writable=view.writable,
        links=view.links,
        temporary=policy.temporary,
        filter=compile_filter(options),
    )
