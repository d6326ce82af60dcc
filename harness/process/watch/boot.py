"""The two ways in which a launcher process comes to be."""

import gc
import os
import signal
import sys
from typing import NamedTuple

ENDING_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../../..")
# Afterwards the search path is that of any script, less the script's folder.
_BOOT = f"""import sys
standard_path = [folder for folder in sys.path if folder]
sys.path[:] = [*standard_path, {_IMPORT_ROOT!r}]
from harness.process.launcher.server import main
sys.path[:] = standard_path
main(*map(int, sys.argv[1:]))"""


class Boot(NamedTuple):
    """What a launcher starts with."""

    environment: dict[str, str]
    streams: tuple[int, int, int]
    settings: tuple[int, ...]  # the arguments of its `main`

    def as_new_python(self, flags: tuple[str, ...]) -> int:
        return os.posix_spawn(
            sys.executable,
            [sys.executable, *flags, "-c", _BOOT, *map(str, self.settings)],
            self.environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, descriptor, index) for index, descriptor in enumerate(self.streams)],
        )

    def as_fork(self) -> int:
        """It is ready several times sooner, but is larger, and has the caller's modules and hash seed."""
        # Until the fork has lost our handlers, a signal would send it back into the caller's code.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ENDING_SIGNALS)
        try:
            if pid := os.fork():
                return pid
            try:
                self._serve()
            except Exception:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(1)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _serve(self) -> None:
        gc.freeze()  # garbage that held a descriptor must not close a later one of the same number
        for index, descriptor in enumerate(self.streams):
            os.dup2(descriptor, index)
        os.closerange(len(self.streams), os.sysconf("SC_OPEN_MAX"))
        sys.stderr = sys.__stderr__
        os.environ.clear()
        os.environ.update(self.environment)
        for number in ENDING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        from harness.process.launcher import server

        server.main(*self.settings)
