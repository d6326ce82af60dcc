"""Starts a Python jury program as a fork of the launcher, with its code compiled and its imports loaded.

The program must not be able to tell. So the fork gets the state of a new interpreter, and `shutdown` ends it as one.
"""

import _signal as signal  # type: ignore[import-not-found]
import gc
import io
import os
import sys
from contextlib import suppress
from errno import EAGAIN
from functools import partial

from harness.process.launcher import kernel, shutdown
from harness.process.launcher.messages import FLUSH_AND_LEAVE, Start, Words
from harness.process.launcher.script import Script
from harness.process.launcher.spawning import Begin, Cell, Streams

_HAS_PRCTL = sys.platform == "linux"
_STREAM_NAMES = ("stdin", "stdout", "stderr")

_scripts: dict[tuple[str, str], Script] = {}


def load(order: Start) -> None:
    """Does all that it can ahead, since a fork has to copy each page that it touches."""
    name = order.script[0], order.key
    if name not in _scripts:
        _scripts[name] = Script(order.script)


def prepare(
    argv: Words, streams: Streams, order: Start, variables: dict[bytes, bytes], pid: Cell, own_group: bool
) -> Begin:
    return partial(_fork, _scripts[order.script[0], order.key], argv, streams, variables, pid, own_group)


def _fork(
    script: Script, argv: Words, streams: Streams, variables: dict[bytes, bytes], pid: Cell, own_group: bool
) -> int:
    try:
        pid[0] = os.fork()
    except OSError as error:
        return error.errno or EAGAIN
    if pid[0]:
        return 0
    try:
        _become_fresh_process(streams, own_group)
        _become_fresh_interpreter(argv, script.path, variables)
        script.install()
        preloaded = sys.modules.keys() - {"__main__"}
        shutdown.exit_like_interpreter(_run_main(script), preloaded)
    finally:
        os._exit(1)


def _become_fresh_process(streams: Streams, own_group: bool) -> None:
    if own_group:
        os.setpgid(0, 0)
    if _HAS_PRCTL:  # as after an exec, so that its worker can see what it waits for
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    signal.signal(FLUSH_AND_LEAVE, _flush_and_leave)
    if signal.set_wakeup_fd(-1) >= 0:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for index, descriptor in enumerate(streams):
        os.dup2(descriptor, index)
    os.closerange(3, max(streams) + 128)


def _become_fresh_interpreter(argv: Words, path: str, variables: dict[bytes, bytes]) -> None:
    gc.freeze()  # whatever is unfrozen at the end is then the program's own
    sys.orig_argv = list(argv)
    sys.argv = list(argv[argv.index(path) :])
    for name, value in variables.items() - os.environb.items():
        os.environb[name] = value
    libraries = os.environ.get("PYTHONPATH", "")
    if libraries:
        sys.path[:0] = dict.fromkeys(os.path.abspath(folder) for folder in libraries.split(":"))
    for descriptor, stream_name in enumerate(_STREAM_NAMES):
        stream = _standard_stream(descriptor)
        setattr(sys, stream_name, stream)
        setattr(sys, f"__{stream_name}__", stream)


def _standard_stream(descriptor: int) -> io.TextIOWrapper:
    """A stream looks at what kind of file it has when it is made, so the launcher's own cannot serve."""
    name = _STREAM_NAMES[descriptor]
    launchers = getattr(sys, name)
    stream: io.TextIOWrapper = open(  # noqa: SIM115
        descriptor,
        launchers.mode,
        buffering=1 if name == "stderr" else -1,
        encoding=launchers.encoding,
        errors=launchers.errors,
        newline="\n",
        closefd=False,
    )
    stream.buffer.raw.name = f"<{name}>"  # type: ignore[attr-defined]
    return stream


def _run_main(script: Script) -> int:
    """Returns the exit status, or minus the signal that it is to die of."""
    namespace = vars(sys.modules["__main__"])
    _discount_launchers_frames()
    try:
        try:
            exec(script.main_code(), namespace)
        finally:
            shutdown.flush_standard_streams()
    except SystemExit as request:
        return _status_of(request)
    except BaseException as error:
        return _report_uncaught(error)
    return 0


def _discount_launchers_frames() -> None:
    """The program's frames lie on top of the launcher's, which must not count towards its recursion limit."""
    depth = 1 if sys.version_info < (3, 12) else 0  # until then the call of `exec` counted too
    frame = sys._getframe().f_back
    while frame:
        depth += 1
        frame = frame.f_back
    get_limit, set_limit = sys.getrecursionlimit, sys.setrecursionlimit
    largest = 2**31 - 1

    def set_programs_limit(limit: int, /) -> None:
        set_limit(min(limit + depth, largest) if 0 < limit <= largest else limit)

    set_programs_limit(get_limit())
    sys.setrecursionlimit = set_programs_limit
    sys.getrecursionlimit = lambda: get_limit() - depth


def _status_of(request: SystemExit) -> int:
    if request.code is None:
        return 0
    if isinstance(request.code, int):
        return request.code & 0xFF
    with suppress(Exception):
        print(request.code, file=sys.stderr)
    return 1


def _report_uncaught(error: BaseException) -> int:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error.with_traceback(frames), frames
    try:
        sys.excepthook(type(error), error, frames)
    except SystemExit as request:
        return _status_of(request)
    return -signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1


def _flush_and_leave(*_: object) -> None:
    """Shows what a deadlocked program holds back, and runs no more of its code."""
    shutdown.flush_files()
    os._exit(0)
