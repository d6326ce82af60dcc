"""A worker's handle on one launcher process."""

import marshal
import os
import sys
from contextlib import suppress
from typing import Any

from harness.errors import JudgeError
from harness.files import MB
from harness.model.limits import MAX_THREADS, SCRATCH_MB
from harness.process import wire

IMPORT_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_BOOT = f"import sys; sys.path.append({IMPORT_ROOT!r}); from harness.process.server import main; main()"
_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "PYENV_VERSION", "ASAN_OPTIONS", "JUDGE_DISABLE")


class Launcher:
    def __init__(self, flags: list[str], environment: dict[str, str], limits: tuple[int, int]) -> None:
        self.socket, theirs = wire.pair()
        numbers = (*limits, os.getpid(), os.getppid())
        self.pid = os.posix_spawn(
            sys.executable,
            [sys.executable, *flags, "-c", _BOOT, *map(str, numbers)],
            environment,
            file_actions=[
                (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_RDWR, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setsid=True,
        )
        theirs.close()

    @classmethod
    def for_solutions(cls, scratch: str) -> "Launcher":
        # A leak is no fault in a contest program.
        environment = {"HOME": scratch, "TMPDIR": scratch, "LANG": "C.UTF-8", "ASAN_OPTIONS": "detect_leaks=0"}
        environment |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        return cls(["-S", "-I"], environment, (SCRATCH_MB * MB + 1, 4 * MAX_THREADS))

    @classmethod
    def for_jury(cls) -> "Launcher":
        """Jury programs and compilers get the user's environment, less what would change their output."""
        environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
        for name in ("PYTHONUNBUFFERED", "PYTHONOPTIMIZE", "JUDGE_SEED"):
            environment.pop(name, None)
        return cls(["-P"], environment, (0, 0))

    def start(self, order: dict[str, Any], streams: tuple[int, int, int]) -> None:
        try:
            wire.send(self.socket, marshal.dumps(order), streams)
        except ConnectionError:
            raise _lost() from None

    def stop(self) -> None:
        with suppress(ConnectionError):
            wire.send(self.socket, wire.STOP)

    def reply(self) -> Any:
        try:
            return marshal.loads(wire.receive(self.socket)[0])
        except EOFError:
            raise _lost() from None

    def close(self) -> None:
        """Returns when the launcher has ended all that it started."""
        self.socket.close()
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)


def _lost() -> JudgeError:
    return JudgeError("the judge's launcher process ended unexpectedly")
