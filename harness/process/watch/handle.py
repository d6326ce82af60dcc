"""A worker's handle on one launcher process."""

import os
import sys
from contextlib import suppress

from harness import files
from harness.errors import JudgeError
from harness.model.facts import ending_of
from harness.model.limits import MAX_THREADS, SCRATCH_MB
from harness.process.launcher import messages, wire
from harness.process.launcher.messages import Message
from harness.text import decode, last_lines

_IMPORT_ROOT = os.path.abspath(f"{__file__}/../../../..")
_BOOT = f"import sys; sys.path.append({_IMPORT_ROOT!r}); from harness.process.launcher.server import main; main()"
_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "PYENV_VERSION", "ASAN_OPTIONS", "JUDGE_DISABLE")


class Launcher:
    def __init__(self, scratch: str, flags: list[str], environment: dict[str, str], settings: tuple[int, ...]) -> None:
        self.socket, theirs = wire.pair()
        self._stderr = f"{scratch}-launcher.log"
        self.pid = os.posix_spawn(
            sys.executable,
            [sys.executable, *flags, "-c", _BOOT, *map(str, (*settings, os.getpid(), os.getppid()))],
            {**environment, "TMPDIR": scratch, "PYTHONDONTWRITEBYTECODE": "1"},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_RDWR, 0),
                (os.POSIX_SPAWN_OPEN, 2, self._stderr, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            ],
        )
        theirs.close()

    @classmethod
    def for_solutions(cls, scratch: str) -> "Launcher":
        # A leak is no fault in a contest program.
        environment = {"HOME": scratch, "LANG": "C.UTF-8", "ASAN_OPTIONS": "detect_leaks=0"}
        environment |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        if libraries := [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]:
            environment["PYTHONPATH"] = ":".join(libraries)
        return cls(scratch, ["-S", "-I"], environment, (SCRATCH_MB * files.MB + 1, 4 * MAX_THREADS, 0))

    @classmethod
    def for_jury(cls, scratch: str) -> "Launcher":
        """Jury programs and compilers get the user's environment, less what would change their output."""
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        for name in ("PYTHONUNBUFFERED", "PYTHONOPTIMIZE", "JUDGE_SEED"):
            environment.pop(name, None)
        return cls(scratch, ["-P"], environment, (0, 0, 1))

    def send(self, message: Message, streams: tuple[int, ...] = ()) -> None:
        with suppress(ConnectionError):  # reported when its reply is due
            wire.send(self.socket, message.encode(), streams)

    def reply(self) -> Message:
        try:
            return messages.decode(wire.receive(self.socket)[0])
        except EOFError:
            status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            cause = last_lines(decode(files.read(self._stderr)), 1) or f"it {ending_of(status)}"
            raise JudgeError(f"the judge's launcher process ended unexpectedly: {cause}") from None

    def close(self) -> None:
        """Returns when the launcher has ended all that it started."""
        self.socket.close()
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)
