"""A worker's handle on one launcher process."""

import os
from contextlib import closing, suppress

from harness import files
from harness.errors import JudgeError
from harness.model.facts import ending_of
from harness.model.limits import MAX_THREADS, SCRATCH_MB
from harness.process.launcher import messages, wire
from harness.process.launcher.messages import Message, Words
from harness.process.watch.boot import Boot
from harness.text import decode, last_lines

_PASSED_ON = ("PATH", "LD_LIBRARY_PATH", "JAVA_HOME", "PYENV_VERSION", "ASAN_OPTIONS", "JUDGE_DISABLE")


class Launcher:
    def __init__(
        self, scratch: str, flags: Words | None, environment: dict[str, str], settings: tuple[int, ...]
    ) -> None:
        """It is a new Python with these flags, or else a fork of this process."""
        self.socket, theirs = wire.pair()
        self._stderr = f"{scratch}-launcher.log"
        self.can_run_scripts = flags is not None
        with closing(theirs), open(os.devnull, "r+b", 0) as nothing, open(self._stderr, "ab", 0) as log:
            boot = Boot(
                environment={**environment, "TMPDIR": scratch, "PYTHONDONTWRITEBYTECODE": "1"},
                streams=(theirs.fileno(), nothing.fileno(), log.fileno()),
                settings=(*settings, os.getpid(), os.getppid()),
            )
            self.pid = boot.as_fork() if flags is None else boot.as_new_python(flags)

    @classmethod
    def for_solutions(cls, scratch: str) -> "Launcher":
        # A leak is no fault in a contest program.
        environment = {"HOME": scratch, "LANG": "C.UTF-8", "ASAN_OPTIONS": "detect_leaks=0"}
        environment |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        if libraries := [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":") if path]:
            environment["PYTHONPATH"] = ":".join(libraries)
        return cls(scratch, ("-SI",), environment, (SCRATCH_MB * files.MB + 1, 4 * MAX_THREADS, 0))

    @classmethod
    def for_jury(cls, scratch: str, for_scripts: bool) -> "Launcher":
        """Jury programs and compilers get the user's environment, less what would change their output."""
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        for name in ("PYTHONUNBUFFERED", "PYTHONOPTIMIZE", "PYTHONPATH", "JUDGE_SEED"):
            environment.pop(name, None)
        return cls(scratch, () if for_scripts else None, environment, (0, 0, int(for_scripts)))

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
