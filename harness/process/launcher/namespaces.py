"""Gives a launcher's programs their own processes and files, on systems where Landlock cannot be used."""

import os
import re

from harness.process.launcher import descendants, kernel
from harness.process.launcher.messages import DEVICES, TEMPORARY_FOLDERS, Sandbox

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = (
    0x20000,
    0x8000000,
    0x10000000,
    0x20000000,
    0x40000000,
)
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 1, 0x20, 0x1000, 0x4000, 0x40000
_LOCKED_OPTIONS = {
    b"nosuid": 2,
    b"nodev": 4,
    b"noexec": 8,
}  # a user may not lift these, so a remount repeats them
_SHARED_MEMORY, _SHARED_MEMORY_OPTIONS = (
    "/dev/shm",
    b"size=67108864,mode=700",
)  # 64 MB, as in a container
_STANDARD_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}


def become_first_process() -> None:
    """Returns in a child, which is process 1 of new namespaces. The caller only waits for it, and exits as it does.

    When that child ends, however it does, the kernel kills all that it has started.
    """
    user, group = os.geteuid(), os.getegid()
    kernel.call(
        "unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_PIDS | _NEW_NETWORK | _NEW_IPC
    )
    if os.path.exists("/proc/self/setgroups"):  # gVisor has none
        _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"{user} {user} 1")
    _write("/proc/self/gid_map", f"{group} {group} 1")
    pid = os.fork()
    if pid:
        os.closerange(0, 2)  # the worker must see its socket close when the child ends
        os._exit(1 if os.waitpid(pid, 0)[1] else 0)
    _mount(None, "/", None, _RECURSIVE | _PRIVATE)
    _mount("proc", "/proc", "proc", sum(_LOCKED_OPTIONS.values()))


def change_root(sandbox: Sandbox) -> None:
    """Gives the calling thread a root that holds only the sandbox's files."""
    kernel.call("unshare", _NEW_MOUNTS)
    root = f"{sandbox.temporary}.root"
    os.makedirs(root, exist_ok=True)
    _mount("tmpfs", root, "tmpfs", 0)
    sources = {
        folder: sandbox.temporary
        for folder in TEMPORARY_FOLDERS
        if folder != _SHARED_MEMORY
    }
    for path in _outermost(("/proc", *DEVICES, *sandbox.readable)):
        sources[path] = path
    for path in sandbox.writable:
        sources[path] = path
    # Under gVisor, a semaphore in a file on disk wakes no other process.
    os.makedirs(root + _SHARED_MEMORY)
    _mount("tmpfs", root + _SHARED_MEMORY, "tmpfs", 0, _SHARED_MEMORY_OPTIONS)
    for path in sorted(sources):
        _bind(sources[path], root + path)
    for link, target in (sandbox.links | _STANDARD_LINKS).items():
        if not os.path.lexists(root + link):
            os.makedirs(os.path.dirname(root + link), exist_ok=True)
            os.symlink(target, root + link)
    for folder in sandbox.listable:
        os.makedirs(root + folder, exist_ok=True)
    _make_read_only(
        root, {root + path for path in (*sandbox.writable, *TEMPORARY_FOLDERS)}
    )
    os.chroot(root)
    os.chdir("/")


def _outermost(paths: tuple[str, ...]) -> list[str]:
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.split("/")):
        if not kept or not f"{path}/".startswith(kept[-1].rstrip("/") + "/"):
            kept.append(path)
    return kept


def _bind(source: str, target: str) -> None:
    if not os.path.exists(source):
        return
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _write(target, "")
    _mount(source, target, None, _BIND | _RECURSIVE)


def _make_read_only(root: str, writable: set[str]) -> None:
    """Each mount has its own flags, those that came along with a folder too."""
    for line in descendants.read_proc("thread-self/mountinfo").splitlines():
        escaped, options = line.split(b" ")[4:6]
        path = os.fsdecode(
            re.sub(rb"\\([0-7]{3})", lambda match: bytes([int(match[1], 8)]), escaped)
        )
        if (
            f"{path}/".startswith(f"{root}/")
            and path not in writable
            and os.path.exists(path)
        ):
            locked = sum(
                _LOCKED_OPTIONS.get(option, 0) for option in options.split(b",")
            )
            _mount(None, path, None, _REMOUNT | _BIND | _READ_ONLY | locked)


def _mount(
    source: str | None,
    target: str,
    kind: str | None,
    flags: int,
    options: bytes | None = None,
) -> None:
    words = [
        None if word is None else os.fsencode(word) for word in (source, target, kind)
    ]
    try:
        kernel.call("mount", *words, flags, options)
    except OSError as error:
        raise OSError(error.errno, f"cannot mount {target}: {error.strerror}") from None


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
