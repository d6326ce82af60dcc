"""Gives a launcher's programs their own processes and files, without Landlock."""

import os

from harness.process.launcher import descendants, kernel
from harness.process.launcher.messages import DEVICES, TEMPORARY_FOLDERS, Sandbox

_CLONE_NEWNS = 0x20000
_CLONE_NEWIPC = 0x8000000
_CLONE_NEWUSER = 0x10000000
_CLONE_NEWPID = 0x20000000
_CLONE_NEWNET = 0x40000000

_MS_RDONLY = 1
_MS_REMOUNT = 0x20
_MS_BIND = 0x1000
_MS_REC = 0x4000
_MS_PRIVATE = 0x40000
# A user may not lift these options of a mount, so a remount repeats their flags.
_LOCKED_FLAGS = {b"nosuid": 2, b"nodev": 4, b"noexec": 8}

_SHARED_MEMORY = "/dev/shm"
_SHARED_MEMORY_OPTIONS = b"size=67108864,mode=700"  # 64 MB, as in a container
_STANDARD_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}


def become_first_process() -> None:
    """Forks, and returns only in the child, which is process 1 of new namespaces.

    The parent waits for it, and exits as it does. When that child ends, however it
    does, the kernel kills all that it has started.
    """
    user = os.geteuid()
    group = os.getegid()
    kernel.call(
        "unshare",
        _CLONE_NEWUSER | _CLONE_NEWNS | _CLONE_NEWPID | _CLONE_NEWNET | _CLONE_NEWIPC,
    )
    if os.path.exists("/proc/self/setgroups"):  # gVisor has none
        _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"{user} {user} 1")
    _write("/proc/self/gid_map", f"{group} {group} 1")
    pid = os.fork()
    if pid:
        os.closerange(0, 2)  # the worker must see its socket close when the child ends
        _, status = os.waitpid(pid, 0)
        os._exit(1 if status else 0)
    _mount("/", flags=_MS_REC | _MS_PRIVATE)
    _mount("/proc", file_system="proc", flags=sum(_LOCKED_FLAGS.values()))


def change_root(sandbox: Sandbox) -> None:
    """Gives the calling thread a root that holds only the sandbox's files."""
    kernel.call("unshare", _CLONE_NEWNS)
    root = f"{sandbox.temporary}.root"
    os.makedirs(root, exist_ok=True)
    _mount(root, file_system="tmpfs")
    # Under gVisor, a semaphore in a file on disk wakes no other process.
    os.makedirs(root + _SHARED_MEMORY)
    _mount(root + _SHARED_MEMORY, file_system="tmpfs", options=_SHARED_MEMORY_OPTIONS)

    for path, source in sorted(_bind_mounts(sandbox).items()):
        _bind(source, root + path)
    for link, target in (sandbox.links | _STANDARD_LINKS).items():
        if not os.path.lexists(root + link):
            os.makedirs(os.path.dirname(root + link), exist_ok=True)
            os.symlink(target, root + link)
    for folder in sandbox.listable:
        os.makedirs(root + folder, exist_ok=True)

    writable = {root + path for path in (*sandbox.writable, *TEMPORARY_FOLDERS)}
    _make_read_only(root, except_for=writable)
    os.chroot(root)
    os.chdir("/")


def _bind_mounts(sandbox: Sandbox) -> dict[str, str]:
    """For each path in the new root, the real path that is shown there."""
    sources = {}
    for folder in TEMPORARY_FOLDERS:
        if folder != _SHARED_MEMORY:
            sources[folder] = sandbox.temporary
    readable = _outermost(("/proc", *DEVICES, *sandbox.readable))
    for path in (*readable, *sandbox.writable):
        sources[path] = path
    return sources


def _outermost(paths: tuple[str, ...]) -> list[str]:
    """The paths that lie within no other."""
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.split("/")):
        if not kept or not _is_within(path, kept[-1]):
            kept.append(path)
    return kept


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _bind(source: str, target: str) -> None:
    if not os.path.exists(source):
        return
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _write(target, "")
    _mount(target, source=source, flags=_MS_BIND | _MS_REC)


def _make_read_only(root: str, except_for: set[str]) -> None:
    """Remounts one by one, since a mount within a bound folder has its own flags."""
    for line in descendants.read_proc("thread-self/mountinfo").splitlines():
        escaped_path, options = line.split(b" ")[4:6]
        path = _unescape(escaped_path)
        if _is_within(path, root) and path not in except_for and os.path.exists(path):
            flags = _MS_REMOUNT | _MS_BIND | _MS_RDONLY
            for option in options.split(b","):
                flags |= _LOCKED_FLAGS.get(option, 0)
            _mount(path, flags=flags)


def _unescape(escaped: bytes) -> str:
    """Reads a path in mountinfo, where a backslash starts three octal digits."""
    path, *pieces = escaped.split(b"\\")
    for piece in pieces:
        path += bytes([int(piece[:3], 8)]) + piece[3:]
    return os.fsdecode(path)


def _mount(
    target: str,
    *,
    source: str = "",
    file_system: str = "",
    flags: int = 0,
    options: bytes | None = None,
) -> None:
    try:
        kernel.call(
            "mount",
            os.fsencode(source or file_system) or None,
            os.fsencode(target),
            os.fsencode(file_system) or None,
            flags,
            options,
        )
    except OSError as error:
        raise OSError(error.errno, f"cannot mount {target}: {error.strerror}") from None


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
