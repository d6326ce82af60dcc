"""Chooses the mechanism of confinement, and turns a policy into settings for it."""

import _thread
import ctypes
import os
from enum import StrEnum
from functools import cache, lru_cache

from harness.model.programs import Access, Strings
from harness.process.launcher import confine, kernel, messages, namespaces
from harness.process.sandbox import seccomp
from harness.process.sandbox.file_view import FileView
from harness.process.sandbox.listener import Notification, has_notification
from harness.process.sandbox.system_calls import SYSTEM_CALLS
from harness.records import NamedTuple


class SandboxBackend(StrEnum):
    """How files and processes are protected. All but the last filter system calls."""

    LANDLOCK = "Landlock"  # with the worker as supervisor
    NAMESPACES = "namespaces"
    FILTER_ONLY = "seccomp"
    NONE = "nothing"

    @property
    def protects_files(self) -> bool:
        """Whether it keeps a program from the user's files."""
        return self in (SandboxBackend.LANDLOCK, SandboxBackend.NAMESPACES)


class SandboxPolicy(NamedTuple):
    """All that one sandbox is made from."""

    access: Access
    writable: Strings
    temporary: str  # the folder that stands in for /tmp
    counts_resources: bool  # it holds a solution

    @property
    def is_supervised(self) -> bool:
        """Whether the worker has to answer some of the program's system calls."""
        return available_backend() is SandboxBackend.LANDLOCK


@cache
def available_backend() -> SandboxBackend:
    """Finds the best backend by trying them. Forked workers inherit the answer."""
    if not kernel.has_seccomp():
        return SandboxBackend.NONE
    if not kernel.has_proc():
        return SandboxBackend.FILTER_ONLY
    if kernel.landlock_version() and _can_supervise():
        return SandboxBackend.LANDLOCK
    if _can_make_namespaces():
        return SandboxBackend.NAMESPACES
    return SandboxBackend.FILTER_ONLY


@lru_cache(maxsize=16)
def file_view(policy: SandboxPolicy) -> FileView:
    """The files that a program can see under this policy."""
    return FileView(policy.access, policy.writable, policy.temporary)


def sandbox_message(policy: SandboxPolicy) -> messages.Sandbox:
    """The message from which a launcher builds the sandbox."""
    view = file_view(policy)
    options = seccomp.FilterOptions(
        supervised=policy.is_supervised,
        counts_resources=policy.is_supervised and policy.counts_resources,
        isolated=policy.access.isolated,
    )
    return messages.Sandbox(
        landlock_version=kernel.landlock_version() if policy.is_supervised else 0,
        uses_namespaces=available_backend() is SandboxBackend.NAMESPACES,
        readable=view.readable,
        listable=view.listable,
        writable=view.writable,
        links=view.links,
        temporary=policy.temporary,
        seccomp_filter=seccomp.compile_filter(options),
    )


def _can_supervise() -> bool:
    """Tries to supervise one call of a thread of this process.

    A container may hold the only listener, or forbid a look into another process. Old
    kernels lack some kinds of answer.
    """
    if kernel.is_disabled("listener"):
        return False
    listeners: list[int] = []
    filtered = confine.held_lock()
    finished = confine.held_lock()
    _thread.start_new_thread(_make_supervised_call, (listeners, filtered, finished))
    filtered.acquire()
    try:
        return bool(listeners) and _can_answer_call(listeners[0])
    finally:
        for listener in listeners:
            os.close(listener)  # this ends a call that got no answer
        finished.acquire()


def _make_supervised_call(
    listeners: list[int], filtered: _thread.LockType, finished: _thread.LockType
) -> None:
    """Runs in a thread of its own, since a filter binds the thread that installs it."""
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


def _can_answer_call(listener: int) -> bool:
    """Does everything to one call that the supervisor may have to do."""
    text = ctypes.create_string_buffer(b"text")
    address = ctypes.addressof(text)
    try:
        if not has_notification(listener, timeout_ms=None):
            return False
        call = Notification(listener)
        call.write(address, call.read(address, len(text)))
        os.close(call.give_descriptor(listener, close_on_exec=True))
        call.go_ahead()
    except OSError:
        return False
    return True


def _can_make_namespaces() -> bool:
    """Tries it in a fork: some systems allow namespaces, and then refuse any mount."""
    if kernel.is_disabled("namespaces"):
        return False
    pid = os.fork()
    if pid == 0:
        try:
            namespaces.become_first_process()
            os._exit(0)
        finally:
            os._exit(1)
    _, status = os.waitpid(pid, 0)
    return status == 0
