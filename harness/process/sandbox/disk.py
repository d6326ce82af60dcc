"""Holds a solution to the limit of its scratch folder at the moments when its files are at their largest.

Files shrink only when they are truncated, or removed and closed. So the folder is measured just before, and a file that
has lost its name is kept here until the program has closed it.
"""

import errno
import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harness.files import MB
from harness.model.limits import MAX_DELETED_FILES
from harness.process.sandbox.scratch import Scratch

# Measuring takes a look at every file, so it waits until this much is about to go.
_BYTES_BETWEEN_LOOKS, _FILES_BETWEEN_LOOKS = MB, 100


class DiskUsage:
    """One run's files."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._nameless: list[int] = []  # handles of the files that are open, and have no name
        self._gone_bytes = self._gone_files = 0  # since the folder was last measured
        self.has_overflowed = False

    def before_opening(self, path: bytes, truncates: bool) -> None:
        """For writing. What the program has closed must not be added to what it writes from now on."""
        for handle in [handle for handle in self._nameless if not _is_open_elsewhere(handle)]:
            self._before_loss(os.fstat(handle).st_size)
            self._nameless.remove(handle)
            os.close(handle)
        if truncates:
            self.before_shrinking(path)

    def before_shrinking(self, path: bytes) -> None:
        with suppress(FileNotFoundError):
            self._before_loss(os.stat(path).st_size)

    def hold_nameless(self, descriptor: int) -> None:
        self._hold(os.open(f"/proc/self/fd/{descriptor}", os.O_PATH))

    @contextmanager
    def removing(self, path: bytes) -> Iterator[None]:
        """For a block that may take away this name."""
        if not os.path.lexists(path):
            yield
            return
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            self._before_loss(os.fstat(handle).st_size)
            yield
            status = os.fstat(handle)
            if stat.S_ISREG(status.st_mode) and status.st_nlink == 0 and _is_open_elsewhere(handle):
                self._hold(os.dup(handle))
        finally:
            os.close(handle)

    def finish(self) -> None:
        """After the run. Its named files are measured then in any case."""
        if self._nameless:
            self._measure()
        while self._nameless:
            os.close(self._nameless.pop())

    def _hold(self, handle: int) -> None:
        self._nameless.append(handle)
        if len(self._nameless) > MAX_DELETED_FILES:
            self.has_overflowed = True

    def _before_loss(self, size: int) -> None:
        self._gone_bytes += size
        self._gone_files += 1
        if self._gone_bytes >= _BYTES_BETWEEN_LOOKS or self._gone_files >= _FILES_BETWEEN_LOOKS:
            self._measure()

    def _measure(self) -> None:
        self._gone_bytes = self._gone_files = 0
        if self._scratch.overfull([os.fstat(handle).st_size for handle in self._nameless]):
            self.has_overflowed = True


def _is_open_elsewhere(handle: int) -> bool:
    """A write lease is granted only to a file's one user. Mappings and descriptors on their way count as users."""
    path = f"/proc/self/fd/{handle}"
    try:
        if not os.access(path, os.R_OK):
            os.chmod(path, 0o600)
        with open(path, "rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError as error:
        # Where the file system has no leases, samples of /proc still find the files that are open.
        return error.errno == errno.EAGAIN
    return False
