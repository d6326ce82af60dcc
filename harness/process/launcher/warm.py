"""Starts a Python jury program as a fork of the launcher, with its code compiled and its imports loaded."""

import _signal as signal  # type: ignore[import-not-found]
import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from errno import EAGAIN
from functools import partial

from harness.process.launcher import kernel
from harness.process.launcher.messages import FLUSH_AND_LEAVE, Start, Words
from harness.process.launcher.script import Script, compiled
from harness.process.launcher.spawning import Begin, Cell, Streams

_FILES = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom
_HAS_PRCTL = sys.platform == "linux"
_OBJECTS_BETWEEN_COLLECTIONS = 5000  # more than a brief run makes
# A fork replaces these. To free them it would have to copy the pages that they lie on.
_LAUNCHERS_OWN = sys.stdin, sys.stdout, sys.stderr, sys.modules["__main__"]
_scripts: dict[tuple[str, str], Script] = {}
_replaced: dict[str, str | None] = {}  # the launcher's own values of the latest program's variables


def prepare(runs: list[tuple[Words, Streams]], order: Start, pid: Cell) -> list[Begin]:
    """It does all that it can ahead, since a fork has to copy each page that it touches."""
    if (name := (order.script[0], order.key)) not in _scripts:
        _set_variables({})
        _scripts[name] = Script(order.script)
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    script = _scripts[name]
    _set_variables(order.env)
    shadowed = script.shadowed_modules()
    standard = _standard_streams(like=runs[0][1])

    def begin(argv: list[str], streams: Streams) -> int:
        try:
            pid[0] = os.fork()
        except OSError as error:
            return error.errno or EAGAIN
        if pid[0]:
            return 0
        status = 1
        try:
            _become_fresh_process(streams)
            vars(sys).update(standard, argv=argv)
            status = _run_main(script, shadowed)
        finally:
            os._exit(status)

    return [partial(begin, list(argv[argv.index(script.path) :]), streams) for argv, streams in runs]


def _set_variables(variables: dict[str, str]) -> None:
    """In place of those that the program before had."""
    for name, before in _replaced.items():
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before
    _replaced.clear()
    _replaced.update({name: os.environ.get(name) for name in variables})
    os.environ.update(variables)


def _standard_streams(like: Streams) -> dict[str, object]:
    """By their names in `sys`. Each looks, when it is made, at what kind of file its descriptor is."""
    launchers = tuple(os.dup(descriptor) for descriptor in range(3))
    try:
        _make_standard(like)
        made = {
            "stdin": _text_stream(0, "r", -1, "surrogateescape"),
            "stdout": _text_stream(1, "w", -1, "surrogateescape"),
            "stderr": _text_stream(2, "w", 1, "backslashreplace"),
        }
    finally:
        _make_standard(launchers)
        for descriptor in launchers:
            os.close(descriptor)
    return made | {f"__{name}__": stream for name, stream in made.items()}


def _text_stream(descriptor: int, mode: str, buffering: int, errors: str) -> object:
    return open(descriptor, mode, buffering, encoding="utf-8", errors=errors, newline="\n", closefd=False)


def _make_standard(streams: Streams) -> None:
    for index, descriptor in enumerate(streams):
        os.dup2(descriptor, index)


def _become_fresh_process(streams: Streams) -> None:
    os.setpgid(0, 0)
    if _HAS_PRCTL:  # as after an exec, so that its worker can see what it waits for
        kernel.prctl(kernel.PR_SET_DUMPABLE, 1)
    signal.signal(FLUSH_AND_LEAVE, _flush_and_leave)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    _make_standard(streams)
    os.closerange(3, max(streams) + 128)  # the streams of a series' later runs are among these


def _run_main(script: Script, shadowed: list[str]) -> int:
    for name in shadowed:
        del sys.modules[name]
    main = script.install()
    status = 0
    try:
        exec(script.codes.get(script.path) or compiled(script.path), vars(main))
    except SystemExit as request:
        if isinstance(request.code, int):
            status = request.code & 0xFF
        elif request.code is not None:
            print(request.code, file=sys.stderr)
            status = 1
    except BaseException as error:
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(own_frames), own_frames)
        status = 1
    _finish()
    return status


def _finish() -> None:
    """Does the parts of an interpreter's exit that a program can notice."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    _flush_files()


def _flush_and_leave(*_: object) -> None:
    """Shows what a deadlocked program holds back, and runs no more of its code."""
    _flush_files()
    os._exit(0)


def _flush_files() -> None:
    for item in gc.get_objects():
        if isinstance(item, _FILES):
            with suppress(OSError, ValueError, RuntimeError):
                item.flush()
